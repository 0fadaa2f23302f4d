"""The bundle, as mcpb unpacks it and expands its manifest."""

import json
import os
from contextlib import AbstractContextManager
from pathlib import Path

import server
from packages import Packages
from user import ERROR, User


def unpack(user: User, bundle: Path) -> Path:
    folder = user.home / "Claude Extensions" / bundle.stem
    user.run("mcpb", "unpack", bundle, folder)
    user.run("mcpb", "validate", folder / "manifest.json")
    return folder


def command(user: User, folder: Path, settings: object) -> list[str]:
    script = Path(os.environ["TOOLS"]) / "packaging/bundle-command.mjs"
    config = json.loads(user.run("node", script, folder, json.dumps(settings)))
    return [config["command"], *config["args"]]


def start(user: User, folder: Path, settings: object) -> AbstractContextManager[server.Server]:
    return server.start(command(user, folder, settings), user.environment)


def bundle(user: User, packages: Packages) -> None:
    folder = unpack(user, packages.bundle)
    # Some versions of Claude Desktop unpack every file with this mode.
    (folder / "server/cubby").chmod(0o600)
    more = user.write_logs("more logs", "disk 3 is full")
    with start(user, folder, {"log_folders": [str(user.logs), str(more)]}) as cubby:
        cubby.expect_errors(ERROR, "disk 3 is full")
    for folders in (None, [], [""]):
        with start(user, folder, {} if folders is None else {"log_folders": folders}) as cubby:
            result = cubby.query_errors()
            assert "no_logs" in json.dumps(result), result


def other_platforms_bundles(user: User, packages: Packages) -> None:
    for file in packages.folder.glob("*.mcpb"):
        if file != packages.bundle:
            folder = unpack(user, file)
            (binary,) = (folder / "server").iterdir()
            words = command(user, folder, {"log_folders": ["a", "b"]})
            assert words[-5:] == [str(binary), "serve", "--logs-list", "a", "b"], words
