"""A new user's machine: an empty home, some logs, Node, Python and uv, no Rust and no registry."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import server

PROGRAMS = ["node", "npm", "npx", "uv", "uvx", "mcpb", "sh", "chmod", "dirname", "realpath"]
ERROR = "card declined for order 7731"


class User:
    def __init__(self, root: Path) -> None:
        self.home = root / "home"
        self.logs = self.write_logs("shop logs", ERROR)
        self.copy = self.home / ".cubby/bin/cubby"

        programs = root / "programs"
        programs.mkdir()
        for name in PROGRAMS:
            if found := shutil.which(name):
                (programs / name).symlink_to(found)
        (programs / "python3").symlink_to(Path(sys.executable).resolve())
        (root / "tmp").mkdir()
        self.environment = {
            "HOME": str(self.home),
            "PATH": str(programs),
            # Cubby copies any binary that is in the temporary folder. The home must not count as that.
            "TMPDIR": str(root / "tmp"),
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
            "PIP_NO_INDEX": "1",
            "UV_OFFLINE": "1",
        }

    def write_logs(self, folder: str, error: str) -> Path:
        logs = self.home / folder
        logs.mkdir(parents=True)
        (logs / "shop.log").write_text(f"2025-03-12T10:00:00Z INFO started\n2025-03-12T10:00:01Z ERROR {error}\n")
        return logs

    def attempt(self, *command: str | Path, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            env=self.environment,
            cwd=folder or self.home,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    def run(self, *command: str | Path, folder: Path | None = None) -> str:
        ran = self.attempt(*command, folder=folder)
        assert ran.returncode == 0, ran
        return ran.stdout

    def download(self, package: Path) -> str:
        """Puts a package in the home, and returns the relative path that the user would type."""
        shutil.copy(package, self.home)
        return f"./{package.name}"

    def install_in_cursor(self, *cubby: str | Path) -> str:
        return self.run(*cubby, "install", "cursor", "--logs", self.logs)

    def serve(self, *cubby: str | Path) -> AbstractContextManager[server.Server]:
        return server.start([*map(str, cubby), "serve", "--logs", str(self.logs)], self.environment)

    def start_as_cursor(self) -> AbstractContextManager[server.Server]:
        """An app that is started from the desktop may have neither Node nor Python on its PATH."""
        entry = json.loads((self.home / ".cursor/mcp.json").read_text())["mcpServers"]["cubby"]
        environment = {"HOME": str(self.home), "PATH": "/nonexistent", **entry.get("env", {})}
        return server.start([entry["command"], *entry["args"]], environment)

    def expect_cursor_to_answer(self) -> None:
        with self.start_as_cursor() as cubby:
            cubby.expect_errors(ERROR)


@contextmanager
def new_user(compile_cache: Path | None = None) -> Iterator[User]:
    """Users that share a `compile_cache` compile the logs plugin once between them."""
    with tempfile.TemporaryDirectory() as root:
        user = User(Path(root).resolve())
        if compile_cache:
            (user.home / ".cubby").mkdir(mode=0o700)
            (user.home / ".cubby/cache").symlink_to(compile_cache)
        yield user
