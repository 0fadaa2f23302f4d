"""Prepares the interpreter to be frozen. Of the build's files, only those that `_kept_files` holds remain."""

import asyncio
import importlib
import importlib.util
import linecache
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from . import _adapters, _kept_files, _source_files

# The standard library imports these only when they are first used, which would compile them in each call.
_LATE_IMPORTS = (
    "_strptime copy heapq unicodedata warnings encodings.ascii encodings.cp1252 encodings.cp437 encodings.idna "
    "encodings.latin_1 encodings.unicode_escape encodings.utf_16 encodings.utf_16_be encodings.utf_16_le "
    "encodings.utf_8_sig importlib.readers importlib.resources._adapters"
)
_PLUMBING = (
    os.path.dirname(__file__),
    os.path.dirname(asyncio.__file__),
    os.path.dirname(importlib.__file__),
    contextmanager.__code__.co_filename,
    "<frozen",
)
_MAX_FRAMES = 20

# For each of the author's files, its name in the project and its lines.
_sources: dict[str, tuple[str, list[str]]] = {}


class _NoMoreImports:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        advice = "Install its package, and import it at the top of a file, not only inside a function."
        raise ModuleNotFoundError(f"{name} is not in the built plugin. {advice}", name=name)


@contextmanager
def building() -> Iterator[None]:
    """Runs the author's top-level code, and shows only their own frames if it fails."""
    main = importlib.util.find_spec("plugin")
    folder = os.path.dirname(main.origin) if main and main.origin else "src"
    selection = _source_files.select(folder)
    for path in selection.packed:
        if path.endswith(".py"):
            _sources[f"{folder}/{path}"] = (f"src/{path}", linecache.getlines(f"{folder}/{path}"))
    _kept_files.install()
    _adapters.install(folder)
    try:
        yield
    except Exception as error:
        sys.tracebacklimit = 0
        for line in _describe(error)[1:]:
            error.add_note(line)
        if isinstance(error, SyntaxError) and error.filename in _sources:
            error.filename = _sources[error.filename][0]
        raise
    for name in _LATE_IMPORTS.split():
        importlib.import_module(name)
    _kept_files.collect(folder, selection.packed)
    _source_files.report(selection)


def seal() -> None:
    """Runs as a call starts. componentize-py imports modules of its own after the author's."""
    _kept_files.activate()
    sys.meta_path.append(_NoMoreImports())
    # `logging` and `warnings` quote source lines too, and each attempt would be reported as a denial.
    setattr(linecache, "getlines", lambda path, module_globals=None: _sources.get(path, ("", []))[1])  # noqa: B010
    setattr(linecache, "checkcache", lambda path=None: None)  # noqa: B010


def explain(error: BaseException) -> str:
    """An exception's message, then its traceback without the SDK's frames, then the same for its cause."""
    lines = _describe(error)
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    if cause:
        lines += ["Caused by:", *_describe(cause)]
    return "\n".join(lines)


def _describe(error: BaseException) -> list[str]:
    frames = [(frame.f_code, number) for frame, number in traceback.walk_tb(error.__traceback__)]
    frames = [(code, number) for code, number in frames if not code.co_filename.startswith(_PLUMBING)]
    lines = [f"{type(error).__name__}: {error}"]
    if frames:
        lines.append("Traceback (most recent call last):")
    if len(frames) > _MAX_FRAMES:
        lines.append(f"  ... {len(frames) - _MAX_FRAMES} earlier frames")
    for code, number in frames[-_MAX_FRAMES:]:
        name, source = _sources.get(code.co_filename, (code.co_filename, []))
        lines.append(f'  File "{name}", line {number}, in {code.co_name}')
        lines += [f"    {line.strip()}" for line in source[number - 1 : number]]
    return lines
