"""Takes time zones from the `tzdata` package, if it is installed. A plugin cannot see the system's."""

import importlib
import importlib.util
import zoneinfo


def adapt() -> None:
    if importlib.util.find_spec("tzdata"):
        # `zoneinfo` would import it only when a zone is asked for, too late for its files to be kept.
        importlib.import_module("tzdata")
        zoneinfo.reset_tzpath([])
