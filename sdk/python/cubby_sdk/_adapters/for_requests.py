"""Stops requests from looking for `~/.netrc` at each request. Cubby would report that as a denial."""

import importlib

import requests.utils


def adapt() -> None:
    # It imports this module first in any case, which is faster during the build.
    importlib.import_module("netrc")
    vars(requests.utils)["NETRC_FILES"] = ()
