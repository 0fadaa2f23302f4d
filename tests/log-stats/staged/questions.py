"""An on-call engineer's questions, each as one call, with the answer that an independent count gives.

The calls of `query_logs` pass a `limit`, since its default page may take 8 KB. One traceback here takes 2 KB.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from .raw_logs import Access
from .traffic import BROKEN_VERSION, Exchange

Result = dict[str, Any]


@dataclass(frozen=True)
class Question:
    words: str
    tool: str
    arguments: dict[str, Any]
    # The part of the result that must equal `wanted`.
    found: Callable[[Result], object]
    wanted: object


@dataclass(frozen=True, eq=False)
class About:
    """Equal to any number that differs from `value` by at most the share `tolerance` of it."""

    value: Decimal
    tolerance: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | Decimal) and abs(other - self.value) <= self.value * Decimal(self.tolerance)


def stamp(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def by_first_column(result: Result) -> dict[object, list[object]]:
    return {key: values for key, *values in result["rows"]}


def by_service(result: Result) -> object:
    return result["total"], result["summary"]["by_service"]


def share(part: int, whole: int, tolerance: str) -> About:
    return About(Decimal(part) / whole, tolerance)


def failures(record: list[Exchange]) -> list[Exchange]:
    failed = [exchange for exchange in record if exchange.status >= 500]
    if not failed:
        raise RuntimeError("the staged fault made no request fail")
    return failed


def failing_clients(record: list[Exchange]) -> Question:
    counts = Counter(exchange.request.client for exchange in failures(record))
    arguments = {"service": "nginx", "where": "status >= 500", "group_by": ["client"]}
    wanted = {client: [count] for client, count in counts.items()}
    return Question("Which clients cause the 5xx?", "log_stats", arguments, by_first_column, wanted)


def slow_route(accesses: list[Access], start: int, seconds: int) -> Question:
    def p95(route: str, first: int) -> About | None:
        times = sorted(a.seconds_taken for a in accesses if a.route == route and first <= a.second < first + seconds)
        return About(times[math.ceil(len(times) * Decimal("0.95")) - 1], "0.01") if times else None

    routes = {access.route for access in accesses if start - seconds <= access.second < start + seconds}
    arguments = {"service": "nginx", "group_by": ["route"], "metrics": ["p95(rt)"], "compare": True}
    window = {"start": stamp(start), "end": stamp(start + seconds)}
    wanted = {route: [p95(route, start), p95(route, start - seconds)] for route in routes}
    return Question("Which route got slow, against before?", "log_stats", arguments | window, by_first_column, wanted)


def failed_share(accesses: list[Access], seconds: int) -> Question:
    buckets = defaultdict(list)
    for access in accesses:
        buckets[access.second // seconds * seconds].append(access.status >= 500)
    wanted = [
        [stamp(start), share(sum(buckets[start]), len(buckets[start]), "1e-11") if start in buckets else None]
        for start in range(min(buckets), max(buckets) + 1, seconds)
    ]
    interval = "1m" if seconds == 60 else f"{seconds}s"
    arguments = {"service": "nginx", "metrics": ["share(status >= 500)"], "interval": interval}
    return Question("What share of requests failed, over time?", "log_stats", arguments, lambda r: r["rows"], wanted)


def users_reached(record: list[Exchange]) -> Question:
    users = {exchange.request.user for exchange in failures(record)}
    arguments = {"service": "api", "keyword": "CheckViolation", "metrics": ["distinct(user_id)"]}
    return Question("How many users did this error reach?", "log_stats", arguments, lambda r: r["rows"], [[len(users)]])


def slowest_statement(slowest: dict[str, Decimal]) -> Question:
    extract = r"duration: (?P<ms>[\d.]+) ms\s+(?:statement|execute [^:]+): (?P<sql>.*)"
    arguments = {"service": "postgresql", "extract": extract, "group_by": ["sql"], "metrics": ["max(ms)"]}

    def found(result: Result) -> object:
        return result["rows"][0][1], {sql: most for sql, most in result["rows"] if sql is not None}

    wanted = max(slowest.values()), slowest
    return Question("What was the slowest SQL statement?", "log_stats", arguments, found, wanted)


def in_common(record: list[Exchange]) -> Question:
    def found(result: Result) -> object:
        best = result["standouts"][:3]
        return [(s["count"], s["share"], s["rest_share"]) for s in best if s["value"] == f"ShopApp/{BROKEN_VERSION}"]

    failed = failures(record)
    others = [exchange for exchange in record if exchange.status < 500]
    among_failed, among_others = (sum(e.request.version == BROKEN_VERSION for e in part) for part in (failed, others))
    wanted = [(among_failed, share(among_failed, len(failed), "0.001"), share(among_others, len(others), "0.001"))]
    arguments = {"service": "nginx", "where": "status >= 500"}
    return Question("What do the failing requests have in common?", "list_log_fields", arguments, found, wanted)


def apart_from_noise(record: list[Exchange]) -> Question:
    count = len(failures(record))
    arguments = {"service": "api", "where": "level >= 'error' AND message NOT LIKE '%synonyms%'", "limit": 1}
    return Question("Errors, apart from the known noise", "query_logs", arguments, by_service, (count, {"api": count}))


def two_services(record: list[Exchange]) -> Question:
    count = len(failures(record))
    noise = sum(exchange.request.route == "/api/search" for exchange in record)
    arguments = {"where": "service IN ('api', 'postgresql') AND level = 'error'", "limit": 1}
    wanted = 2 * count + noise, {"api": count + noise, "postgresql": count}
    return Question("Errors of two services at once", "query_logs", arguments, by_service, wanted)


def failed_or_slow(accesses: list[Access]) -> Question:
    count = sum(access.status >= 500 or access.seconds_taken > Decimal("0.02") for access in accesses)
    arguments = {"service": "nginx", "where": "status >= 500 OR rt > 0.02", "limit": 5}
    return Question("Requests that failed or were slow", "query_logs", arguments, by_service, (count, {"nginx": count}))


# The call before the fix, whose `next_since` is passed after it.
PROBLEMS: dict[str, Any] = {"service": "api", "log_levels": ["warn", "error"], "limit": 5}


def what_is_new(record_since: list[Exchange], since: str | None) -> Question:
    refused = sum(exchange.status == 422 for exchange in record_since)
    noise = sum(exchange.request.route == "/api/search" for exchange in record_since)
    words = "I changed the code and ran it again: what is new?"
    wanted = {"warn": refused, "error": noise}
    return Question(words, "query_logs", PROBLEMS | {"since": since}, lambda r: r["summary"]["by_level"], wanted)
