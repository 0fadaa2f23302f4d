"""The plugin's own key-value store. It needs no grant, and outlives calls and restarts.

A value is anything that has a JSON form. `None` stands for an absent key.
"""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from componentize_py_types import Err
from wit_world.imports import store as host

from ._dialogue import require_answers
from ._errors import Failed
from ._types import dump

T = TypeVar("T")

_KEYS_PER_REQUEST = 1000


def get(key: str) -> Any:
    """The value under `key`."""
    return _decode(_ask(host.get, key))


def set(key: str, value: object) -> None:
    """Stores `value` under `key`. Once this returns, the value survives a crash."""
    require_answers()
    _ask(host.set, key, dump(value).encode())


def delete(key: str) -> None:
    """Removes `key`, if it is there."""
    require_answers()
    _ask(host.delete, key)


def update(key: str, change: Callable[[Any], T]) -> T:
    """Stores and returns `change(old value)`. If another call gets in between, `change` runs again."""
    while True:
        old = _ask(host.get, key)
        new = change(_decode(old))
        require_answers()
        if _ask(host.compare_and_swap, key, old, None if new is None else dump(new).encode()):
            return new


def keys(prefix: str = "") -> list[str]:
    """Every key that starts with `prefix`, in byte order."""
    found: list[str] = []
    while page := _ask(host.keys, prefix, found[-1] if found else None, _KEYS_PER_REQUEST):
        found += page
    return found


def _decode(stored: bytes | None) -> Any:
    return None if stored is None else json.loads(stored)


def _ask(function: Callable[..., T], key: str, *arguments: object) -> T:
    if not isinstance(key, str):
        raise TypeError(f"a key must be a str, not {type(key).__name__}")
    try:
        return function(key, *arguments)
    except Err as error:
        raise Failed(error.value.value) from None
