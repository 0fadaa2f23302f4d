use cubby_sdk::{Access, Error, Result, arguments, call, http, tool};
use serde::Deserialize;

const MAX_PAGES: u32 = 5;

#[arguments]
#[serde(default)]
pub struct Settings {
    /// The address of the API.
    base_url: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self { base_url: "https://api.github.com".into() }
    }
}

#[arguments]
pub struct Repository {
    /// The user or organisation that owns the repository.
    owner: String,
    /// The repository's name.
    repo: String,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    title: String,
}

/// Lists a repository's open issues. Pick it to see what has been reported. Returns a line for each issue,
/// with its number and title.
#[tool(read_only, open_world)]
pub fn list_issues(Repository { owner, repo }: Repository) -> Result<String> {
    let Settings { base_url } = call::settings()?;
    let url =
        format!("{}/repos/{}/{}/issues", base_url.trim_end_matches('/'), http::escape(&owner), http::escape(&repo));
    let mut lines = Vec::new();
    for page in 1..=MAX_PAGES {
        // Cubby adds the token after the request has left the sandbox, so this code never sees it.
        let response = http::get(&url).query("page", page).header("user-agent", "cubby-plugin").send()?;
        if response.status == 401 {
            return Err(Error::failed("The API refused the token. Grant the plugin a valid one."));
        }
        let response = response.success()?;
        lines.extend(response.json::<Vec<Issue>>()?.iter().map(|issue| format!("#{} {}", issue.number, issue.title)));
        if !response.header("link").is_some_and(|links| links.contains(r#"rel="next""#)) {
            return Ok(if lines.is_empty() { "No open issues.".into() } else { lines.join("\n") });
        }
    }
    Ok(lines.join("\n") + "\nThere are more.")
}

cubby_sdk::export!(
    tools: [list_issues],
    settings: Settings,
    // The host comes from the `base_url` setting. If the user has not set that, the host named here is used.
    access: [
        Access::http("Looks up issues").host("api.github.com").setting("base_url"),
        Access::secret("token", "Signs in to the API").bearer().host("api.github.com").setting("base_url"),
    ],
);
