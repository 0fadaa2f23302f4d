"""Takes time zones from the `tzdata` package. A plugin cannot see the system's."""

import importlib
import importlib.util
import sys
import zoneinfo
from typing import NoReturn


def adapt() -> None:
    # A look at the system's folders would be reported as a denial.
    zoneinfo.reset_tzpath([])
    if importlib.util.find_spec("tzdata"):
        # `zoneinfo` would import it only when a zone is asked for, too late for its files to be kept.
        importlib.import_module("tzdata")
    else:
        vars(zoneinfo)["available_timezones"] = _need_tzdata
        vars(sys.modules["zoneinfo._common"])["load_tzdata"] = _need_tzdata


def _need_tzdata(key: str | None = None) -> NoReturn:
    raise zoneinfo.ZoneInfoNotFoundError("A plugin's time zones come from tzdata. Run `pip install tzdata`, and build.")
