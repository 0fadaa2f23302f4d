"""What the package files contain, for every platform in the folder."""

import hashlib
import json
import os
import re
import subprocess
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from packages import Packages

REPOSITORY = Path(__file__).resolve().parents[2]
OLDEST_GLIBC = (2, 17)
BINARY_NAMES = {"cubby", "cubby.exe"}
LICENSES = [REPOSITORY / "LICENSE", *REPOSITORY.glob("plugins/dist/runtimes/*.licenses.txt")]


def members(package: Path) -> Iterator[tuple[str, int, bytes]]:
    """Each file's name without its folder, its mode and its bytes."""
    if package.suffix in (".tgz", ".gz"):
        with tarfile.open(package) as tar:
            for member in tar:
                if file := tar.extractfile(member):
                    yield PurePosixPath(member.name).name, member.mode, file.read()
    else:
        with zipfile.ZipFile(package) as archive:
            for info in archive.infolist():
                yield PurePosixPath(info.filename).name, info.external_attr >> 16, archive.read(info)


def expect_no_build_paths(data: bytes, where: str) -> None:
    cargo_home = os.environ.get("CARGO_HOME", Path.home() / ".cargo")
    rustup_home = os.environ.get("RUSTUP_HOME", Path.home() / ".rustup")
    for folder in (f"{REPOSITORY}/", f"{cargo_home}/", f"{rustup_home}/", f"{tempfile.gettempdir()}/.tmp"):
        start = data.find(folder.encode())
        assert start < 0, f"{where} contains a path of this machine: {data[start : start + 200]!r}"


def glibc_needed(binary: bytes) -> tuple[int, int]:
    """By objdump, so that xtask's own reading is checked."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(binary)
        file.flush()
        headers = subprocess.check_output(["objdump", "--private-headers", file.name], text=True)
    return max((int(major), int(minor)) for major, minor in re.findall(r"GLIBC_(\d+)\.(\d+)", headers))


def check_package(package: Path) -> bytes | None:
    """Returns its binary, if it has one."""
    binary = None
    others = {}
    for name, mode, data in members(package):
        if name in BINARY_NAMES:
            assert mode & 0o111 == 0o111, f"{name} in {package.name} is not executable"
            binary = data
        else:
            expect_no_build_paths(data, f"{name} in {package.name}")
            others[name] = data
    for file in LICENSES:
        assert others.get(file.name) == file.read_bytes(), f"{package.name} lacks {file.name}"
    for notice in [b"\nwasmtime ", b"LLVM Exceptions", b"\nsqlparser "]:
        assert notice in others["crates.licenses.txt"], f"{package.name} lacks the notice {notice!r}"
    if package.suffix == ".tgz":
        assert "scripts" not in json.loads(others["package.json"]), f"{package.name} has a script"
    return binary


def check(packages: Packages, is_dist: bool) -> None:
    files = sorted(file for file in packages.folder.iterdir() if file.name != "SHA256SUMS")
    verified = subprocess.check_output(["sha256sum", "--check", "SHA256SUMS"], cwd=packages.folder, text=True)
    assert sorted(verified.splitlines()) == sorted(f"{file.name}: OK" for file in files), verified

    digests = {}
    for file in files:
        binary = check_package(file)
        assert (binary is None) == (file == packages.launcher), f"{file.name} has the wrong files"
        digests[file] = hashlib.sha256(binary or b"").digest()
        if binary and file == packages.wheel:
            major, minor = max(glibc_needed(binary), OLDEST_GLIBC)
            assert f"manylinux_{major}_{minor}_" in file.name, f"{file.name} needs glibc {major}.{minor}"
            if is_dist:
                assert (major, minor) == OLDEST_GLIBC, f"the binary needs glibc {major}.{minor}"
                expect_no_build_paths(binary, "the binary")
    same = [packages.npm_binary, packages.wheel, packages.bundle, packages.archive]
    assert len({digests[file] for file in same}) == 1, "the packages contain different binaries"
