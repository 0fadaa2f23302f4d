"""Chooses the files of `src/` that go into the plugin, where anyone who has it can read them.

The build's sandbox can neither run Git nor print. So `cubby build` leaves a list of the files that Git ignores beside
the entry module, and prints the report that it finds there afterwards.
"""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

# The sandbox cannot load a library that was compiled for the author's machine.
UNUSABLE_ENDINGS = (".pyc", ".pyi", ".so", ".pyd", ".dylib", ".dll")
_IGNORED_LIST = "cubby_ignored"
_REPORT = "cubby_report"
_BACKUP = re.compile(r".*(~|\.(bak|backup|old|orig|rej|save|swp|swo|tmp))|#.*#", re.IGNORECASE)
_ENV_FILE = re.compile(r".*\.env(\..*)?", re.IGNORECASE)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")


@dataclass
class Selection:
    """Each path is relative to `src/`. A packed folder's ends with a slash."""

    packed: list[str] = field(default_factory=list)
    # The reason for each.
    left_out: dict[str, str] = field(default_factory=dict)


def select(folder: str) -> Selection:
    selection = Selection()
    _visit(Path(folder), "", _git_ignored(), selection)
    return selection


def report(selection: Selection) -> None:
    lines = [f"Left out src/{path}: {reason}" for path, reason in selection.left_out.items()]
    data_files = [f"src/{path}" for path in selection.packed if not path.endswith((".py", "/"))]
    if data_files:
        lines.append("Packed these files, which anyone who has the plugin can read:")
        lines += [f"  {path}" for path in data_files]
    if exchange := _exchange_folder():
        (exchange / _REPORT).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", errors="replace")


def _visit(root: Path, prefix: str, ignored: set[str], selection: Selection) -> None:
    for name in sorted(os.listdir(root / prefix)):
        relative = prefix + name
        path = root / relative
        if name.startswith(".") or name == "__pycache__" or name.endswith(UNUSABLE_ENDINGS):
            continue
        if reason := _reason_to_leave_out(path, relative in ignored):
            selection.left_out[relative] = reason
        elif os.path.isdir(path):
            selection.packed.append(f"{relative}/")
            _visit(root, f"{relative}/", ignored, selection)
        elif os.path.isfile(path):
            selection.packed.append(relative)


def _reason_to_leave_out(path: Path, is_ignored: bool) -> str | None:
    # The build's sandbox cannot follow such a link.
    if os.path.islink(path) and not os.path.exists(path):
        return "it is a link that is absolute, is broken or leaves src/. Copy its target instead"
    if is_ignored:
        return "Git ignores it"
    if path.suffix == ".py":
        return None
    if _BACKUP.fullmatch(path.name):
        return "it looks like a backup"
    if _ENV_FILE.fullmatch(path.name):
        return "it looks like an env file"
    if os.path.isfile(path) and _PRIVATE_KEY.search(path.read_bytes()):
        return "it holds a private key"
    return None


def _git_ignored() -> set[str]:
    exchange = _exchange_folder()
    paths = set(os.fsdecode((exchange / _IGNORED_LIST).read_bytes()).split("\0")) if exchange else set()
    # A repository that ignores the whole project says nothing about its files.
    return set() if "plugin.py" in paths else paths


def _exchange_folder() -> Path | None:
    """There is none if componentize-py was not started by `cubby build`."""
    folders = (Path(folder) for folder in sys.path if os.path.isabs(folder))
    return next((folder for folder in folders if os.path.isfile(folder / _IGNORED_LIST)), None)
