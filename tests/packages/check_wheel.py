"""The wheel, as uvx and pip install it."""

import shutil
import sys

from packages import Packages
from user import ERROR, User


def uvx(user: User, packages: Packages) -> None:
    wheel = user.download(packages.wheel)
    with user.serve("uvx", "--from", packages.wheel, "cubby") as server:
        server.expect_errors(ERROR)
    assert user.attempt("uvx", wheel, "serve", "--no-such-flag").returncode == 2
    printed = user.install_in_cursor("uvx", wheel)
    assert f"export PATH={user.copy.parent}:" in printed, printed
    user.run("uv", "cache", "clean")
    assert not list((user.home / ".cache").rglob("cubby")), "uv kept the binary"
    user.expect_cursor_to_answer()


def pip_in_a_venv(user: User, packages: Packages) -> None:
    venv = user.home / "shop/.venv"
    user.run("python3", "-m", "venv", "--without-pip", venv)
    user.run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", packages.wheel)
    user.environment["PATH"] += f":{venv}/bin"
    assert user.run("cubby-mcp", "--version") == user.run("cubby", "--version")
    user.install_in_cursor("cubby")
    shutil.rmtree(venv)
    user.expect_cursor_to_answer()
