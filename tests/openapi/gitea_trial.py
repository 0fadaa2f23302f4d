"""Gitea as tools, from its own Swagger document: reads, a granted write, files, and a login.

usage: gitea_trial.py CUBBY
"""

import re
import subprocess
import sys
import time
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer

from checks import Checks, expect, expect_equal, expect_error, expect_short_list
from client import Client, Cubby, Failure, Json
from gitea import TOKEN_SECONDS, USER, Gitea, start
from questions import check_search

PUBLIC = {"owner": USER, "repo": "public"}
PRIVATE = {"owner": USER, "repo": "private"}
ISSUES = f"/repos/{USER}/public/issues"
TITLES = [f"Issue {number}" for number in range(7, 0, -1)]
BYTES = bytes(range(256)) * 4
RACERS = 5
LOGIN_SECONDS = 120
# Gitea's access and refresh tokens are both JWTs.
JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]+")

checks = Checks("Gitea")


def fill(gitea: Gitea) -> None:
    gitea.api("POST", "/user/repos", {"name": "public", "auto_init": True})
    gitea.api("POST", "/user/repos", {"name": "private", "private": True})
    gitea.api("POST", f"/repos/{USER}/private/issues", {"title": "Private plans"})
    gitea.api("POST", f"/repos/{USER}/public/contents/data/all.bin", {"content": b64encode(BYTES).decode()})
    for title in reversed(TITLES):
        gitea.api("POST", ISSUES, {"title": title})


def titles(gitea: Gitea) -> list[str]:
    return sorted((issue["title"] for issue in gitea.api("GET", ISSUES)), reverse=True)


def try_reads(client: Client) -> None:
    with checks.that("the tool list is three tools and under 4 KB"):
        expect_short_list(client)

    with checks.that("search finds the operation that lists issues, and the call returns them"):
        found = client.search("list a repository's issues")[0]
        expect_equal((found["method"], found["path"]), ("GET", "/repos/{owner}/{repo}/issues"))
        described = client.tool("describe_operation", {"operation": found["operation"]}).ok().json()
        expect_equal(sorted(described["arguments"]["required"]), ["owner", "repo"])
        issues = client.call(found["operation"], PUBLIC).body()
        expect_equal(sorted((issue["title"] for issue in issues), reverse=True), TITLES)

    with checks.that("`next` pages through the issues"):
        pages = [client.call("issue_list_issues", PUBLIC | {"limit": 3}, select=["title"]).ok().json()]
        while "next" in pages[-1] and len(pages) < len(TITLES):
            pages.append(client.call("issue_list_issues", pages[-1]["next"]["arguments"]).ok().json())
        expect_equal([len(page["body"]) for page in pages], [3, 3, 1])
        expect_equal(sorted((issue["title"] for page in pages for issue in page["body"]), reverse=True), TITLES)

    with checks.that("a raw binary file in a folder comes as a blob"):
        result = client.call("repo_get_raw_file", PUBLIC | {"filepath": "data/all.bin"})
        expect_equal(b64decode(result.block("resource")["resource"]["blob"]), BYTES)

    with checks.that("a private repository does not read without a login"):
        expect_error(client.call("issue_list_issues", PRIVATE), 404, "not found")

    with checks.that("search answers plain questions"):
        check_search(client, "Gitea")


def expect_refused(gitea: Gitea, client: Client, operation: str, arguments: Json) -> None:
    before = len(gitea.access_log())
    result = client.call(operation, arguments)
    expect_equal([line for line in gitea.access_log()[before:] if not line.startswith("GET ")], [])
    expect(result.is_error and "cubby grant" in result.text, f"it does not name the grant: {result.text}")


def try_writes(gitea: Gitea, cubby: Cubby) -> None:
    # With a key that Gitea would accept, so that only Cubby stands in the way.
    key = gitea.api("POST", f"/users/{USER}/tokens", {"name": "trial", "scopes": ["all"]})["sha1"]
    cubby.run("grant", "gitea", "--secret", "AuthorizationHeaderToken", stdin=f"token {key}")
    create: Json = {**PUBLIC, "body": {"title": "New", "body": "Ünïcode\nand a second line"}}

    with cubby.serve() as client:
        with checks.that("the document's API key signs in"):
            expect_equal(client.call("user_get_current", {}).body()["login"], USER)
        with checks.that("no write is listed before its grant"):
            expect_equal({found["method"] for found in client.search("create an issue", limit=20)}, {"GET"})
        with checks.that("creating an issue is refused before its grant"):
            expect_refused(gitea, client, "issue_create_issue", create)
            expect_equal(titles(gitea), TITLES)

    cubby.grant(gitea.origin, "POST /api/v1/repos/*/*/issues")
    with cubby.serve() as client:
        with checks.that("the granted write is listed, and no other"):
            found = client.search("create an issue", limit=20)
            expect_equal([entry["operation"] for entry in found if entry["method"] != "GET"], ["issue_create_issue"])
        with checks.that("creating an issue works once it is granted"):
            number = client.call("issue_create_issue", create).body()["number"]
            expect_equal(gitea.api("GET", f"{ISSUES}/{number}")["body"], "Ünïcode\nand a second line")
            expect_equal(titles(gitea), ["New", *TITLES])
        with checks.that("other writes stay refused"):
            expect_refused(gitea, client, "issue_delete", {**PUBLIC, "index": 1})
            expect_refused(gitea, client, "issue_create_comment", {**PUBLIC, "index": 1, "body": {"body": "No"}})

    cubby.grant(gitea.origin, "POST /api/v1/repos/*/*/issues/*/assets")
    with cubby.serve() as client, checks.that("an attachment is uploaded whole"):
        file = {"base64": b64encode(BYTES).decode(), "filename": "all.zip"}
        attachment = client.call("issue_create_issue_attachment", {**PUBLIC, "index": 1, "attachment": file}).body()
        expect_equal(attachment["name"], "all.zip")
        expect_equal(gitea.client.get(f"{gitea.origin}/attachments/{attachment['uuid']}").content, BYTES)

    cubby.run("revoke", "gitea", "--secret", "AuthorizationHeaderToken")
    with checks.that("the API key is in no result, log or audit file"):
        expect_unseen(cubby, {key})


def log_in(gitea: Gitea, cubby: Cubby) -> None:
    application = {"name": "Cubby", "redirect_uris": ["http://127.0.0.1/callback"], "confidential_client": False}
    client_id = gitea.api("POST", "/user/applications/oauth2", application)["client_id"]
    flags = ["--secret", "token", "--issuer", gitea.origin, "--client-id", client_id, "--no-browser", "--yes"]
    command = [cubby.binary, "login", "gitea", *flags]
    with subprocess.Popen(
        command, env=cubby.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as login:
        assert login.stdout
        watchdog = Timer(LOGIN_SECONDS, login.kill)
        watchdog.start()
        printed = ""
        try:
            for line in login.stdout:
                printed += line
                if url := re.search(r"http://\S+code_challenge=\S+", line):
                    page = gitea.consent(url[0])
                    cubby.output.append(page.text)
                    expect(page.is_success, f"the browser ended at {page.url.path} with {page.status_code}")
            expect(login.wait() == 0, printed)
        finally:
            watchdog.cancel()
            login.kill()
            cubby.output.append(printed)
    expect(f"{gitea.origin}/login/oauth/access_token" in printed, f"the token's address was not shown: {printed}")


def read_private(client: Client) -> None:
    expect_equal([issue["title"] for issue in client.call("issue_list_issues", PRIVATE).body()], ["Private plans"])


def exchanges(log: list[str]) -> list[str]:
    """The status of each request for a token."""
    return [line.split()[2] for line in log if line.startswith("POST /login/oauth/access_token ")]


def stored_tokens(cubby: Cubby) -> set[str]:
    files = [path for path in (cubby.home / "data").rglob("*") if path.is_file()]
    files.append(cubby.home / "config.toml")
    return {token for path in files for token in JWT.findall(path.read_text("latin-1"))}


def expect_unseen(cubby: Cubby, secrets: set[str]) -> None:
    audit = [path.read_text("latin-1") for path in (cubby.home / "data/audit").rglob("*") if path.is_file()]
    expect(any('"call"' in text for text in audit), "the audit log has no call")
    for text in [*cubby.output, *audit, (cubby.home / "config.toml").read_text()]:
        if any(secret in text for secret in secrets):
            raise Failure(f"a secret is in: {text[:200]}")


def race(gitea: Gitea, clients: list[Client]) -> None:
    """Once the token has expired, every client reads at the same moment."""
    time.sleep(TOKEN_SECONDS + 1)
    before = len(gitea.access_log())
    begun = time.monotonic()
    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(read_private, clients))
    # On a slow machine, the new token may itself be due before the last call.
    most = 1 + (time.monotonic() - begun) // (TOKEN_SECONDS / 2)
    statuses = exchanges(gitea.access_log()[before:])
    expect(set(statuses) == {"200"} and len(statuses) <= most, f"the refreshes got {statuses}")


def try_login(gitea: Gitea, cubby: Cubby) -> None:
    with checks.that("the login completes, and a private repository then reads"):
        log_in(gitea, cubby)
        with cubby.serve() as client:
            read_private(client)
    tokens = stored_tokens(cubby)

    with ExitStack() as stack:
        clients = [stack.enter_context(cubby.serve()) for _ in range(RACERS)]
        for client in clients:
            client.search("issues")
        with checks.that("an expired token is refreshed"):
            race(gitea, clients[:1])
        tokens |= stored_tokens(cubby)
        with checks.that("processes that race refresh once, with the rotated refresh token"):
            race(gitea, clients)
        tokens |= stored_tokens(cubby)
        with checks.that("the login survives the race"):
            race(gitea, clients[-1:])
        tokens |= stored_tokens(cubby)

        with checks.that("`revoke` forgets the tokens, in a running server too"):
            expect(stored_tokens(cubby), "no token is stored")
            cubby.run("revoke", "gitea", "--secret", "token")
            expect_equal(stored_tokens(cubby), set())
            expect_error(clients[0].call("issue_list_issues", PRIVATE), 404, "not found")

    with checks.that("no token is in a result, a log or an audit file"):
        sent = set(JWT.findall("\n".join(gitea.access_log())))
        expect(sent and tokens - sent, "the trial did not see both an access token and a refresh token")
        cubby.run("audit", "--all")
        cubby.run("inspect", "gitea")
        expect_unseen(cubby, tokens | sent)


def main() -> None:
    with start() as gitea, TemporaryDirectory() as home:
        fill(gitea)
        cubby = Cubby(sys.argv[1], Path(home), "gitea")
        cubby.environment["CUBBY_LOG"] = "debug"
        cubby.add(f"{gitea.origin}/swagger.v1.json")
        cubby.grant(gitea.origin)
        with cubby.serve() as client:
            try_reads(client)
        try_writes(gitea, cubby)
        try_login(gitea, cubby)
    checks.finish()


if __name__ == "__main__":
    main()
