"""Tries a Cubby binary on the system that it was built for, or a Windows one under Wine.

Usage: smoke.py BINARY [WINE_PREFIX]

Each check gets a new Cubby folder. Every check runs, even after one has failed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
TIMEOUT = 300
LOG = "2026-03-12T10:00:00Z INFO started\r\n2026-03-12T10:00:01Z ERROR payment declined\r\n"


class Trial:
    """A binary, and a home folder to run it in."""

    def __init__(self, binary: Path, home: Path, drive: Path | None) -> None:
        self.drive = drive
        self.is_windows = bool(drive) or sys.platform == "win32"
        self.command = ["wine", str(binary)] if drive else [str(binary)]
        self.home = home
        self.env = dict(os.environ, CUBBY_HOME=self.spell(".cubby"))
        if not drive:
            self.env.update(HOME=str(home), USERPROFILE=str(home))

    def reset(self) -> None:
        """Keeps the cache, so that each plugin is compiled once."""
        (self.home / ".cubby/config.toml").unlink(missing_ok=True)
        for folder in [".cubby/plugins", ".cubby/data", ".cursor", "Shop Logs", "Project", "Private"]:
            shutil.rmtree(self.home / folder, ignore_errors=True)
        self.write("Shop Logs/App.log", LOG)
        self.write("Project/Notes.txt", "notes")
        self.write("Private/key.txt", "hunter2")

    def write(self, name: str, text: str) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_bytes(text.encode())

    def spell(self, name: str) -> str:
        """A path in the home folder, as the system under test writes it."""
        path = self.home / name
        return str(PureWindowsPath("C:/", path.relative_to(self.drive))) if self.drive else str(path)

    def as_guest(self, name: str) -> str:
        """The same path as a plugin sees it. A plugin cannot split a path at backslashes to find its parent."""
        return "/" + self.spell(name).replace("\\", "/").lstrip("/")

    def other_case(self, name: str) -> str:
        ignores_case = self.is_windows or sys.platform == "darwin"
        return self.spell(name).swapcase() if ignores_case else self.spell(name)

    def run(self, *arguments: str, fails: bool = False, stdin: str = "") -> str:
        done = subprocess.run(
            [*self.command, *arguments],
            input=stdin.encode(),
            capture_output=True,
            env=self.env,
            cwd=self.home,
            timeout=TIMEOUT,
            check=False,
        )
        output = (done.stdout + done.stderr).decode(errors="replace")
        assert (done.returncode != 0) == fails, f"cubby {arguments} exited with {done.returncode}: {output}"
        return output

    def add(self, fixture: str, name: str | None = None) -> None:
        file = f"{fixture}.wasm"
        shutil.copy(FIXTURES / f"{fixture}.wasm", self.home / file)
        self.run("add", self.spell(file), "--name", name or fixture, "--yes")

    def files(self, action: str, path: str, other: str = "", fails: bool = False) -> str:
        """Calls the test plugin that tries any file operation."""
        return self.run(
            "call", "files", "-", stdin=json.dumps({"action": action, "path": path, "with": other}), fails=fails
        )

    def grant_project(self) -> None:
        self.add("rogue")
        self.run("grant", "rogue", "--write", self.spell("Project"))

    @contextmanager
    def serve(self, *arguments: str) -> Iterator["Client"]:
        command = [*self.command, "serve", *arguments]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self.env, cwd=self.home
        ) as server:
            watchdog = threading.Timer(TIMEOUT, server.kill)
            watchdog.start()
            try:
                yield Client(server)
                server.communicate()
                assert server.returncode == 0, f"the server exited with {server.returncode}"
            finally:
                watchdog.cancel()
                server.kill()


class Client:
    """An MCP client on a server's pipes."""

    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self.requests = server.stdin
        self.replies = server.stdout
        self.roots: list[str] = []
        info = {"name": "smoke", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={"roots": {}}, clientInfo=info)
        self.send(method="notifications/initialized")

    def send(self, **message: object) -> None:
        self.requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.requests.flush()

    def request(self, method: str, **params: object) -> dict[str, Any]:
        self.send(id=1, method=method, params=params)
        for line in self.replies:
            reply = json.loads(line)
            if reply.get("method") == "roots/list":
                self.send(id=reply["id"], result={"roots": [{"uri": uri} for uri in self.roots]})
            elif "id" in reply:
                assert "result" in reply, reply
                return reply["result"]
        raise AssertionError("the server closed its output")

    def call(self, tool: str, **arguments: object) -> str:
        return self.request("tools/call", name=tool, arguments=arguments)["content"][0]["text"]

    def wait_for(self, tool: str) -> None:
        """The watchdog ends the wait if the tool never appears."""
        while tool not in [listed["name"] for listed in self.request("tools/list")["tools"]]:
            time.sleep(0.2)


CHECKS: list[Callable[[Trial], None]] = []
check = CHECKS.append


def has(output: str, *parts: str) -> None:
    for part in parts:
        assert part in output, f"{part!r} is not in: {output}"


@check
def query_logs(trial: Trial) -> None:
    has(trial.run("call", "query_logs", "--logs", trial.spell("Shop Logs"), "log_levels=error"), "payment declined")


@check
def query_logs_in_another_case(trial: Trial) -> None:
    has(trial.run("call", "query_logs", "--logs", trial.other_case("Shop Logs")), "payment declined")


@check
def logs_command_on_a_file_in_another_case(trial: Trial) -> None:
    has(trial.run("logs", trial.other_case("Shop Logs/App.log")), "payment declined")


@check
def logs_command_on_standard_input(trial: Trial) -> None:
    has(trial.run("logs", "-", stdin=LOG), "payment declined")


@check
def grant_is_saved(trial: Trial) -> None:
    trial.run("grant", "logs", "--read", "~/Shop Logs")
    has(trial.run("call", "query_logs"), "payment declined")


@check
def server_reads_logs_across_a_rotation(trial: Trial) -> None:
    with trial.serve("--logs", trial.spell("Shop Logs")) as client:
        has(client.call("query_logs"), "payment declined")
        (trial.home / "Shop Logs/App.log").rename(trial.home / "Shop Logs/App.log.1")
        trial.write("Shop Logs/App.log", "2026-03-12T11:00:00Z WARN disk filling\r\n")
        has(client.call("query_logs"), "payment declined", "disk filling")


@check
def server_reads_the_clients_root(trial: Trial) -> None:
    trial.run("grant", "logs", "--roots")
    with trial.serve() as client:
        # Editors based on VS Code escape the drive's colon.
        client.roots = ["file://" + quote(trial.as_guest("Shop Logs"))]
        has(client.call("query_logs"), "payment declined")


@check
def plugin_is_added_and_replaced_while_a_server_runs(trial: Trial) -> None:
    with trial.serve() as client:
        trial.add("echo", "changing")
        client.wait_for("echo")
        assert client.call("echo", text="héllo 日志") == "héllo 日志"
        shutil.copy(FIXTURES / "rogue.wasm", trial.home)
        trial.run("update", "changing", "--from", trial.spell("rogue.wasm"), "--yes")
        client.wait_for("files")
        trial.run("remove", "changing")


@check
def plugin_writes_renames_and_deletes(trial: Trial) -> None:
    trial.grant_project()
    trial.files("make_folders", trial.as_guest("Project/a/b"))
    trial.files("write", trial.spell("Project/a/b/new.txt"), "new")
    trial.files("rename", trial.spell("Project/a/b/new.txt"), trial.spell("Project/Moved.txt"))
    trial.files("remove", trial.spell("Project/Notes.txt"))
    has(trial.files("list", trial.spell("Project")), "Moved.txt a")
    assert (trial.home / "Project/Moved.txt").read_text() == "new"


@check
def plugin_reads_a_granted_path_in_another_case(trial: Trial) -> None:
    trial.grant_project()
    has(trial.files("read", trial.other_case("Project/Notes.txt")), "notes")


@check
def plugin_writes_a_long_path(trial: Trial) -> None:
    trial.grant_project()
    folder = "Project" + "/a-long-folder-name" * 16
    (trial.home / folder).mkdir(parents=True)
    trial.files("write", trial.spell(f"{folder}/deep.txt"), "far down")
    has(trial.files("read", trial.spell(f"{folder}/deep.txt")), "far down")


@check
def root_leads_to_the_grants(trial: Trial) -> None:
    trial.grant_project()
    first_name = trial.as_guest("Project").split("/")[1]
    assert first_name in trial.files("list", "/").splitlines()[0].split()
    trial.files("list", "/no-such-folder", fails=True)


@check
def denial_suggests_a_grant(trial: Trial) -> None:
    trial.grant_project()
    path = trial.spell("Private/key.txt")
    denial = trial.files("read", path, fails=True)
    assert "hunter2" not in denial
    assert denial.split("cubby grant rogue --read ")[1].splitlines()[0].strip("'\"") == path, denial


@check
def protected_paths_are_refused_in_another_case(trial: Trial) -> None:
    trial.add("rogue")
    has(trial.run("grant", "rogue", "--read", trial.other_case(".cubby/data"), fails=True), "overlaps")
    (trial.home / ".cursor").mkdir()
    has(trial.run("grant", "rogue", "--write", trial.other_case(".cursor/mcp.json"), fails=True), "overlaps")


@check
def project_config_cannot_be_written_by_another_name(trial: Trial) -> None:
    trial.grant_project()
    # At the top of the granted folder, the file would cancel the whole grant.
    trial.write("Project/app/.mcp.json", "{}")
    trial.files("write", trial.spell("Project/app/other.json"), "changed")
    for name in [".MCP.JSON", ".mcp.json.", ".mcp.json::$DATA"]:
        trial.files("write", trial.spell(f"Project/app/{name}"), "changed", fails=True)
    assert (trial.home / "Project/app/.mcp.json").read_text() == "{}"


@check
def unsupported_paths_are_explained(trial: Trial) -> None:
    wildcard = trial.run("logs", trial.spell("Shop Logs/*.log"), fails=True)
    has(wildcard, "wildcards are not expanded" if trial.is_windows else "does not exist")
    stream = trial.run("logs", trial.spell("Shop Logs/App.log") + ":stream", fails=True)
    has(stream, "App.log:stream")


@check
def trap_and_stack_overflow_fail_only_the_call(trial: Trial) -> None:
    trial.add("rogue")
    with trial.serve("--logs", trial.spell("Shop Logs")) as client:
        has(client.call("misbehave", how="overflow"), "stack")
        has(client.call("misbehave", how="panic"), "panic")
        has(client.call("query_logs"), "payment declined")


@check
def calls_are_audited(trial: Trial) -> None:
    trial.add("echo")
    trial.run("call", "echo", "text=hello")
    has(trial.run("audit", "--json"), '"call"')


@check
def install_and_doctor(trial: Trial) -> None:
    trial.run("install", "cursor", "--logs", trial.spell("Shop Logs"))
    entry = json.loads((trial.home / ".cursor/mcp.json").read_text())["mcpServers"]["cubby"]
    assert trial.spell("Shop Logs") in entry["args"], entry
    has(trial.run("doctor"), "Cursor")


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    drive = Path(sys.argv[2], "drive_c") if len(sys.argv) > 2 else None
    failures = 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Wine chooses the home folder itself.
        home = drive / "users" / Path.home().owner() if drive else Path(scratch).resolve()
        trial = Trial(binary, home, drive)
        for run_check in CHECKS:
            trial.reset()
            try:
                run_check(trial)
                print("ok    ", run_check.__name__, flush=True)
            except (AssertionError, LookupError, OSError, subprocess.TimeoutExpired):
                failures += 1
                print("FAILED", run_check.__name__, traceback.format_exc(limit=-2), flush=True)
    print(f"{len(CHECKS) - failures} of {len(CHECKS)} checks passed")
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
