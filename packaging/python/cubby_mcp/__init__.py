"""The `cubby-mcp` command, which starts the `cubby` binary. uvx and pipx look for a command with the package's name."""

import os
import signal
import subprocess
import sys
from importlib.metadata import files


def main() -> None:
    command = [_binary(), *sys.argv[1:]]
    if sys.platform == "win32":
        # Windows cannot replace a process. Its console sends Ctrl-C to the child too, which decides what to do.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def _binary() -> str:
    """The installer's record says where it put the binary, which differs between a venv, --user and the system."""
    for file in files("cubby-mcp") or []:
        if file.name in ("cubby", "cubby.exe") and os.path.isfile(str(file.locate())):
            return os.path.realpath(str(file.locate()))
    sys.exit("cubby-mcp: the cubby binary is missing from this environment. Reinstall the cubby-mcp wheel.")
