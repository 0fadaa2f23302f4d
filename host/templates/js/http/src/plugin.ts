import { Failed, access, definePlugin, defineSettings, http } from "cubby-sdk";

const MAX_PAGES = 5;

interface Settings {
  /** The address of the API. */
  base_url: string;
}

const settings = defineSettings<Settings>({ base_url: "https://api.github.com" });

interface Repository {
  /** The user or organisation that owns the repository. */
  owner: string;
  /** The repository's name. */
  repo: string;
}

interface Issue {
  number: number;
  title: string;
}

/**
 * Lists a repository's open issues. Pick it to see what has been reported. Returns a line for each issue,
 * with its number and title.
 * @readOnly
 * @openWorld
 */
async function listIssues({ owner, repo }: Repository): Promise<string> {
  const url = `${settings().base_url.replace(/\/$/, "")}/repos/${http.escape(owner)}/${http.escape(repo)}/issues`;
  const lines: string[] = [];
  for (let page = 1; page <= MAX_PAGES; page++) {
    // Cubby adds the token after the request has left the sandbox, so this code never sees it.
    const response = await http.get(url, { query: { page }, headers: { "user-agent": "cubby-plugin" } });
    if (response.status === 401) {
      throw new Failed("The API refused the token. Grant the plugin a valid one.");
    }
    lines.push(...response.success().json<Issue[]>().map((issue) => `#${issue.number} ${issue.title}`));
    if (!response.headers.get("link")?.includes('rel="next"')) {
      return lines.join("\n") || "No open issues.";
    }
  }
  return [...lines, "There are more."].join("\n");
}

export default definePlugin({
  tools: { list_issues: listIssues },
  settings,
  // The host comes from the `base_url` setting. If the user has not set that, the host named here is used.
  access: [
    access.http("Looks up issues", { host: "api.github.com", setting: "base_url" }),
    access.secret("token", "Signs in to the API", { scheme: "bearer", host: "api.github.com", setting: "base_url" }),
  ],
});
