"""Finds this machine's packages in a folder that `cargo xtask dist` wrote."""

import platform
from pathlib import Path


class Packages:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        cpu = platform.machine()
        self.platform = {"x86_64": "linux-x64", "aarch64": "linux-arm64"}[cpu]
        self.launcher = self.only("cubby-mcp-[0-9]*.tgz")
        self.npm_binary = self.only(f"cubby-mcp-{self.platform}-*.tgz")
        self.wheel = self.only(f"cubby_mcp-*-manylinux_*_{cpu}.whl")
        self.bundle = self.only(f"cubby-mcp-{self.platform}-*.mcpb")
        self.archive = self.only(f"cubby-{cpu}-unknown-linux-gnu.tar.gz")

    def only(self, pattern: str) -> Path:
        found = list(self.folder.glob(pattern))
        assert len(found) == 1, f"expected one {pattern} in {self.folder}, and found {len(found)}"
        return found[0]
