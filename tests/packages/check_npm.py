"""The npm packages, as npx and npm install them."""

import json
import os
import select
import shutil
import signal
import subprocess
from pathlib import Path

from packages import Packages
from user import ERROR, User


def npx_with_one_file(user: User, packages: Packages) -> None:
    printed = user.install_in_cursor("npx", "--yes", user.download(packages.npm_binary))
    assert f"export PATH={user.copy.parent}:" in printed, printed
    shutil.rmtree(user.home / ".npm")
    user.expect_cursor_to_answer()


def npx_with_the_launcher(user: User, packages: Packages) -> None:
    cubby = ["npx", "--yes", f"--package={packages.launcher}", f"--package={packages.npm_binary}", "cubby"]
    with user.serve(*cubby) as server:
        server.expect_errors(ERROR)
    user.install_in_cursor(*cubby)
    shutil.rmtree(user.home / ".npm")
    user.expect_cursor_to_answer()


def global_install(user: User, packages: Packages) -> None:
    prefix = user.home / ".nvm/versions/node/v24"
    user.run("npm", "install", "--global", "--prefix", prefix, packages.launcher, packages.npm_binary)
    user.environment["PATH"] += f":{prefix}/bin"
    user.install_in_cursor("cubby")
    expect_status_and_signals(user)
    shutil.rmtree(user.home / ".nvm")
    user.expect_cursor_to_answer()


def expect_status_and_signals(user: User) -> None:
    assert user.attempt("cubby", "serve", "--no-such-flag").returncode == 2

    # Stdin stays open, so only the signal can stop Cubby. It exits with 0 on the first two, and SIGHUP kills it.
    for sent, status in [(signal.SIGTERM, 0), (signal.SIGINT, 0), (signal.SIGHUP, -signal.SIGHUP)]:
        with user.serve("cubby") as server:
            server.process.send_signal(sent)
            assert server.process.wait(60) == status, (sent, server.process.returncode)
            # The end of stdout shows that the binary has exited too.
            assert server.process.stdout
            assert select.select([server.process.stdout], [], [], 60)[0], "the binary is still running"


def launcher_errors(user: User, packages: Packages) -> None:
    binary_package = f"cubby-mcp-{packages.platform}"
    project = user.home / "shop"
    project.mkdir()
    launcher = project / "node_modules/.bin/cubby"

    def expect_error(*words: str, pretend: str = "") -> None:
        preload = user.home / "pretend.cjs"
        preload.write_text(pretend)
        expect_failure(user.attempt("node", "--require", preload, launcher, "serve"), words)

    user.run("npm", "install", "--prefix", project, packages.launcher)
    expect_error(f"{binary_package}, which contains the binary, is not installed", packages.npm_binary.name)
    expect_error("needs glibc", "musl", "cargo install", pretend="process.report.getReport = () => ({ header: {} });")
    riscv = "Object.defineProperty(process, 'arch', { value: 'riscv64' });"
    expect_error("no binary for linux-riscv64", "darwin-arm64", "win32-x64", "cargo install", pretend=riscv)

    # The override stands in for a registry: the binary arrives only as the launcher's optional dependency.
    manifest = {
        "dependencies": {"cubby-mcp": f"file:{packages.launcher}"},
        "overrides": {binary_package: f"file:{packages.npm_binary}"},
    }
    reinstall(user, project, manifest, "--omit=optional")
    expect_error("is not installed", "--include=optional", "package-lock.json")
    reinstall(user, project, manifest, "--include=optional")
    assert user.run(launcher, "--version").startswith("cubby ")

    installed = project / "node_modules" / binary_package
    os.chmod(installed / "bin/cubby", 0o644)
    expect_error("cannot start the binary", "EACCES", "Reinstall")
    (installed / "package.json").write_text(json.dumps({"name": binary_package, "version": "0.0.1"}))
    expect_error("is version 0.0.1", "same version")


def reinstall(user: User, project: Path, manifest: object, flag: str) -> None:
    shutil.rmtree(project)
    project.mkdir()
    (project / "package.json").write_text(json.dumps(manifest))
    user.run("npm", "install", flag, folder=project)


def expect_failure(ran: subprocess.CompletedProcess[str], words: tuple[str, ...]) -> None:
    assert ran.returncode == 1 and ran.stdout == "", ran
    for word in words:
        assert word in ran.stderr, (word, ran.stderr)
