"""What only the servers know, read from their logs with no help from Cubby."""

import re
import time
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path

ACCESS = re.compile(r'\[(.+?)\] "\w+ ([^ ?]+)\S* HTTP/1.1" (\d+) .* rt=(\S+) ')


@dataclass(frozen=True)
class Access:
    second: int
    route: str
    status: int
    seconds_taken: Decimal


def accesses(logs: Path, count: int) -> list[Access]:
    """nginx logs a request after it has answered, so this waits for all `count` of them."""
    for _ in range(100):
        found = ACCESS.findall((logs / "nginx/access.log").read_text())
        if len(found) == count:
            return [access(*groups) for groups in found]
        time.sleep(0.1)
    raise RuntimeError(f"nginx logged {len(found)} of {count} requests")


def access(stamp: str, path: str, status: str, taken: str) -> Access:
    second = int(datetime.strptime(stamp, "%d/%b/%Y:%H:%M:%S %z").timestamp())
    return Access(second, re.sub(r"\d+$", "*", path), int(status), Decimal(taken))


def slowest_statements(logs: Path) -> dict[str, Decimal]:
    """The most milliseconds that each statement took to execute."""
    slowest: dict[str, Decimal] = {}
    for line in (logs / "postgresql.log").read_text().splitlines():
        # A statement that `log_statement` has logged already gets a duration with no text.
        if " LOG:  duration: " in line and not line.endswith(" ms"):
            _, _, duration, sql = line.split(": ", 3)
            milliseconds, _, step = duration.split(maxsplit=2)
            if step.startswith(("statement", "execute")):
                slowest[sql] = max(Decimal(milliseconds), slowest.get(sql, Decimal(0)))
    return slowest
