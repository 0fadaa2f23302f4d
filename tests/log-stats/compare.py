"""Finds what differs between an answer of `log_stats` and DuckDB's."""

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from itertools import pairwise
from typing import Any

from oracle import Key, Oracle, Totals, Values
from queries import INTERVALS, Query

DEFAULT_LIMIT = 20


def differences(query: Query, answer: dict[str, Any], oracle: Oracle) -> Iterator[str]:
    oracle.select(query)
    yield from unequal("complete", answer["complete"], True)
    yield from unequal("total", answer["total"], oracle.count())
    yield from unequal("columns", answer["columns"], query.columns())
    if query.compare:
        yield from unequal("before.total", answer["before"]["total"], oracle.count_before())
    yield from gap_differences(query, answer, oracle)

    groups = with_empty_groups(query, oracle)
    width = bool(query.interval) + len(query.group_by)
    shown = {key_of(query, row[:width]): row[width:] for row in answer["rows"]}
    count = min(len(groups), query.limit or DEFAULT_LIMIT)
    yield from unequal("groups", answer["groups"], len(groups))
    yield from unequal("rows, and distinct rows", (len(answer["rows"]), len(shown)), (count, count))
    if strangers := [key for key in shown if key not in groups]:
        yield f"DuckDB has no groups {strangers}"
        return
    for key, values in shown.items():
        yield from metric_differences(f"row {key}", query, values, groups[key].values)
    yield from order_differences(query, list(shown), groups)

    if len(groups) > 1 and [metric.cubby for metric in query.metrics] != ["count"]:
        values = [answer["overall"][name] for name in query.columns()[width:]]
        yield from metric_differences("overall", query, values, oracle.rest(query, []).values)

    left_out = answer.get("left_out")
    yield from unequal("whether rows are left out", left_out is not None, len(shown) < len(groups))
    if left_out:
        rest = oracle.rest(query, shown)
        yield from unequal("left_out.groups", left_out["groups"], len(groups) - len(shown))
        yield from unequal("left_out.entries", left_out["entries"], rest.entries)
        values = [left_out["metrics"][name] for name in query.columns()[width:]]
        yield from metric_differences("left_out", query, values, rest.values)


def unequal(what: str, found: object, wanted: object) -> Iterator[str]:
    if found != wanted:
        yield f"{what}: Cubby has {found}, and DuckDB {wanted}"


def gap_differences(query: Query, answer: dict[str, Any], oracle: Oracle) -> Iterator[str]:
    measured = sorted({metric.measured for metric in query.metrics if metric.measured})
    for field in query.group_by + measured:
        yield from unequal(f"missing {field}", answer["missing"].get(field), oracle.count(f'"{field}" IS NULL'))
    for field in measured:
        skipped = oracle.count(f'"{field}" IS NOT NULL AND "#{field}" IS NULL')
        yield from unequal(f"not_numbers {field}", answer.get("not_numbers", {}).get(field, 0), skipped)


def with_empty_groups(query: Query, oracle: Oracle) -> dict[Key, Totals]:
    """With no `group_by`, there is a row even for no entries, and for each quiet bucket between the others."""
    groups = oracle.groups(query)
    if query.group_by:
        return groups
    keys: list[Key] = [()]
    if query.interval:
        times = [time for (time,) in groups if isinstance(time, int)]
        keys = [(time,) for time in range(min(times, default=0), max(times, default=0), INTERVALS[query.interval])]
    return dict.fromkeys(keys, oracle.nothing(query)) | groups


def key_of(query: Query, cells: list[Any]) -> Key:
    texts = [None if cell is None else str(cell) for cell in cells]
    if query.interval:
        return (int(datetime.fromisoformat(cells[0]).timestamp()), *texts[1:])
    return tuple(texts)


def metric_differences(what: str, query: Query, found: Values, wanted: Values) -> Iterator[str]:
    metrics = query.metrics * (2 if query.compare else 1)
    for metric, ours, theirs in zip(metrics, found, wanted, strict=True):
        if ours is None or theirs is None or abs(ours - theirs) > abs(theirs) * Decimal(metric.tolerance):
            yield from unequal(f"{what}, {metric.cubby}", ours, theirs)


def order_differences(query: Query, shown: list[Key], groups: dict[Key, Totals]) -> Iterator[str]:
    """By DuckDB's values, no row belongs before the one above it, and none that was left out before the last."""
    name, is_descending = query.sorting()
    column = query.columns().index(name)
    tolerances = {metric.cubby: Decimal(metric.tolerance) for metric in query.metrics}
    tolerance = tolerances.get(name.removeprefix("before:"), Decimal(0))
    values = {key: sortable([*key, *totals.values][column]) for key, totals in groups.items()}
    left_out = [(last, key) for last in shown[-1:] for key in groups if key not in shown]
    for above, below in [*pairwise(shown), *left_out]:
        if not is_in_order(values[above], values[below], is_descending, tolerance):
            yield f"order: {above} with {values[above]} is above {below} with {values[below]}"


def sortable(value: Decimal | int | str | None) -> Decimal | str | None:
    if isinstance(value, str) and not re.fullmatch(r"-?\d+(\.\d+)?", value):
        return value
    return None if value is None else Decimal(value)


def is_in_order(above: Decimal | str | None, below: Decimal | str | None, is_descending: bool, slack: Decimal) -> bool:
    """Missing values come last either way, as in DuckDB. Numbers are less than text."""
    if above is None or below is None:
        return below is None
    low, high = (below, above) if is_descending else (above, below)
    if isinstance(low, Decimal) and isinstance(high, Decimal):
        return low - high <= slack * (abs(low) + abs(high))
    if isinstance(low, str) and isinstance(high, str):
        return low <= high
    return isinstance(low, Decimal)
