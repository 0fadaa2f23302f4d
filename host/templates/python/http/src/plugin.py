from dataclasses import dataclass

from cubby_sdk import Access, Failed, Plugin, http

MAX_PAGES = 5


@dataclass
class Settings:
    """What the user may set in Cubby's config.

    Attributes:
        base_url: The address of the API.
    """

    base_url: str = "https://api.github.com"


plugin = Plugin(
    settings=Settings,
    # The host comes from the `base_url` setting. If the user has not set that, the host named here is used.
    access=[
        Access.http("Looks up issues", host="api.github.com", setting="base_url"),
        Access.secret("token", "Signs in to the API", scheme="bearer", host="api.github.com", setting="base_url"),
    ],
)


@plugin.tool(read_only=True, open_world=True)
def list_issues(owner: str, repo: str) -> str:
    """Lists a repository's open issues. Pick it to see what has been reported. Returns a line for each issue,
    with its number and title.

    Args:
        owner: The user or organisation that owns the repository.
        repo: The repository's name.
    """
    url = f"{plugin.settings().base_url.rstrip('/')}/repos/{http.escape(owner)}/{http.escape(repo)}/issues"
    lines: list[str] = []
    for page in range(1, MAX_PAGES + 1):
        # Cubby adds the token after the request has left the sandbox, so this code never sees it.
        response = http.get(url, query={"page": page}, headers={"user-agent": "cubby-plugin"})
        if response.status == 401:
            raise Failed("The API refused the token. Grant the plugin a valid one.")
        lines += [f"#{issue['number']} {issue['title']}" for issue in response.success().json()]
        if 'rel="next"' not in response.headers.get("link", ""):
            return "\n".join(lines) or "No open issues."
    return "\n".join([*lines, "There are more."])
