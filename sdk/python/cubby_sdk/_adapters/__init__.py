"""Fits modules that expect sockets or system files to the sandbox, as soon as each is imported."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# For each module, the file of this package whose `adapt` is run after it.
_ADAPTERS = {
    "asyncio": "for_asyncio",
    "http.client": "for_http_client",
    "httpx": "for_httpx",
    "requests": "for_requests",
    "socket": "for_socket",
    "urllib3": "for_urllib3",
    "zoneinfo": "for_zoneinfo",
}


class _AdaptingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _adapt(self.name)


class _Finder:
    def __init__(self, source_folder: str) -> None:
        self._source_folder = source_folder

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name not in _ADAPTERS:
            return None
        spec = PathFinder.find_spec(name, path)
        if not spec or not isinstance(spec.loader, SourceFileLoader):
            return spec
        # The author's own module may share a library's name.
        if not spec.loader.path.startswith(f"{self._source_folder}/"):
            spec.loader = _AdaptingLoader(name, spec.loader.path)
        return spec


def install(source_folder: str) -> None:
    for name in _ADAPTERS:
        if name in sys.modules:
            _adapt(name)
    sys.meta_path.insert(0, _Finder(source_folder))


def _adapt(name: str) -> None:
    importlib.import_module(f".{_ADAPTERS[name]}", __name__).adapt()
