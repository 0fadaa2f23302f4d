"""Keeps `src/`, the standard library and each imported package in the snapshot, and serves them at their old paths.

The build sees each folder of `sys.path` at a path such as `/0`, which a call does not have. With the functions below
in place, `open`, `pathlib`, `importlib.resources`, `importlib.metadata` and late imports still find them.
"""

import errno
import functools
import io
import os
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import IO, Any, Self

from wit_world.imports import call as host

from ._source_files import UNUSABLE_ENDINGS

_METADATA_FILES = ("METADATA", "entry_points.txt", "top_level.txt")


@dataclass(frozen=True)
class _File:
    size: int
    compressed: bytes


# A folder is the set of its names.
_kept: dict[str, _File | set[str]] = {}
_roots: list[str] = []
_is_active = False


def install() -> None:
    """Runs before the author's imports, since a library may take its own reference to one of these functions."""
    replacements: list[tuple[str, str, Callable[..., object]]] = [
        ("builtins io", "open", _open),
        ("_io io", "open_code", functools.partial(_open, mode="rb")),
        ("os posix", "stat", _stat),
        ("os posix", "lstat", _stat),
        ("os posix", "listdir", _listdir),
        ("os", "scandir", _Listing),
        ("os", "access", _access),
    ]
    for modules, name, replacement in replacements:
        for module in (sys.modules[module] for module in modules.split()):
            setattr(module, name, _Overlay(getattr(module, name), replacement))


def collect(source_folder: str, source_paths: list[str]) -> None:
    """Runs after the author's imports. `source_paths` is what `_source_files` chose."""
    _roots.extend(folder for folder in sys.path if os.path.isabs(folder))
    for path in source_paths:
        if path.endswith("/"):
            _add(f"{source_folder}/{path[:-1]}", set())
        else:
            _keep(f"{source_folder}/{path}")
    _keep(sys.prefix)
    imported = {name.partition(".")[0] for name in sys.modules} - {"cubby_sdk", "wit_world"}
    for root in _roots:
        if root == source_folder or root.startswith(sys.prefix) or not os.path.isdir(root):
            continue
        for name in os.listdir(root):
            if name in imported:
                _keep(f"{root}/{name}")
            elif name.endswith(".dist-info") and imported & _packages_of(f"{root}/{name}"):
                for file in _METADATA_FILES:
                    _keep(f"{root}/{name}/{file}")


def activate() -> None:
    global _is_active
    _is_active = True
    sys.dont_write_bytecode = True


def _packages_of(metadata_folder: str) -> set[str]:
    """The top-level names that an installed distribution holds."""
    try:
        with open(f"{metadata_folder}/RECORD", encoding="utf-8") as record:
            return {line.partition(",")[0].partition("/")[0].removesuffix(".py") for line in record}
    except FileNotFoundError:
        return set()


def _keep(path: str) -> None:
    if os.path.isdir(path):
        _add(path, set())
        for name in os.listdir(path):
            # A hidden file, such as `.env`, is not meant to be published.
            if not (name.startswith(".") or name == "__pycache__" or name.endswith(UNUSABLE_ENDINGS)):
                _keep(f"{path}/{name}")
    elif os.path.isfile(path):
        with open(path, "rb") as file:
            data = file.read()
        _add(path, _File(len(data), zlib.compress(data, 1)))


def _add(path: str, node: _File | set[str]) -> None:
    _kept.setdefault(path, node)
    parent, name = os.path.split(path)
    if parent != "/":
        _add(parent, set())
        _folder(parent).add(name)


class _Overlay:
    """Stands in for a built-in function that takes a path. Like one, it does not turn into a method in a class."""

    def __init__(self, real: Callable[..., object], replacement: Callable[..., object]) -> None:
        functools.update_wrapper(self, real)
        self._real = real
        self._replacement = replacement

    def __call__(self, *arguments: object, **keywords: object) -> object:
        given = arguments[0] if arguments else keywords.get("file", keywords.get("path"))
        path = _build_path(given) if _is_active else None
        if path is None:
            return self._real(*arguments, **keywords)
        others = {name: value for name, value in keywords.items() if name not in ("file", "path")}
        return self._replacement(path, *arguments[1:], **others)


def _build_path(given: object) -> str | None:
    """The path in its normal form, if it names a place in the build's folders and not one that the user granted."""
    if not isinstance(given, str | bytes | os.PathLike):
        return None
    path = os.path.normpath(os.fsdecode(given))
    if path in _kept:
        return path
    if not any(path == root or path.startswith(f"{root}/") for root in _roots):
        return None
    is_granted = any(PurePath(path).is_relative_to(granted.path) for granted in host.granted_paths())
    return None if is_granted else path


def _error(code: int, path: str) -> OSError:
    return OSError(code, os.strerror(code), path)


def _node(path: str) -> _File | set[str]:
    if path not in _kept:
        raise _error(errno.ENOENT, path)
    return _kept[path]


def _folder(path: str) -> set[str]:
    node = _node(path)
    if isinstance(node, _File):
        raise _error(errno.ENOTDIR, path)
    return node


def _open(
    path: str,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    *_: object,
    **__: object,
) -> IO[Any]:
    if set(mode) & set("wax+"):
        raise OSError(errno.EROFS, "The plugin's own files are read-only. Use the store or a granted folder", path)
    node = _node(path)
    if not isinstance(node, _File):
        raise _error(errno.EISDIR, path)
    data = io.BytesIO(zlib.decompress(node.compressed))
    data.name = path
    return data if "b" in mode else io.TextIOWrapper(data, encoding, errors, newline)


def _stat(path: str, **_: object) -> os.stat_result:
    node = _node(path)
    mode = stat.S_IFREG | 0o444 if isinstance(node, _File) else stat.S_IFDIR | 0o555
    size = node.size if isinstance(node, _File) else 0
    # `os.path.samefile` tells files apart by their inode numbers.
    return os.stat_result((mode, id(node), 0, 1, 0, 0, size, 0, 0, 0))


def _listdir(path: str) -> list[str]:
    return sorted(_folder(path))


def _access(path: str, mode: int, **_: object) -> bool:
    return path in _kept and not mode & os.W_OK


@dataclass(frozen=True)
class _Entry:
    """Like `os.DirEntry`, which Python code cannot make."""

    name: str
    path: str

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return not self.is_file()

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return isinstance(_kept[self.path], _File)

    def is_symlink(self) -> bool:
        return False

    def is_junction(self) -> bool:
        return False

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return _stat(self.path)


class _Listing(Iterator[_Entry]):
    """Like what `os.scandir` returns."""

    def __init__(self, path: str) -> None:
        self._entries = iter([_Entry(name, f"{path}/{name}") for name in _listdir(path)])

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter([])
