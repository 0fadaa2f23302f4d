"""DuckDB's answers. It reads the JSON lines itself, and shares no code with Cubby."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from queries import EXTRACT, GROUPED, INTERVALS, MEASURED, Query, quoted

# A bucket's start in seconds since 1970 if there is an interval, and then each field's text.
Key = tuple[int | str | None, ...]
Values = list[Decimal | None]


@dataclass(frozen=True)
class Totals:
    entries: int
    # Each metric, and then each for the window before if it is compared.
    values: Values


class Oracle:
    def __init__(self, folder: Path, changed_rule: str = "") -> None:
        self.database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        self.database.execute(Path(__file__).with_name("rules.sql").read_text("utf-8"))
        if changed_rule:
            self.database.execute(f"CREATE OR REPLACE MACRO {changed_rule}")
        texts = {
            name: f"""text_of(coalesce(json -> '$.{name}', json -> '$."{name}"'))""" for name in GROUPED + MEASURED
        }
        texts["level"] = "level_of(json ->> 'level')"
        texts["message"] = "json ->> 'msg'"
        for group, name in enumerate(["took", "shard"], 1):
            texts[name] = f"nullif(regexp_extract(json ->> 'msg', {quoted(EXTRACT)}, {group}), '')"
        self.database.execute(f"""
            CREATE TABLE entries AS
            SELECT *, {", ".join(f'number("{name}") AS "#{name}"' for name in texts)}
            FROM (
                SELECT
                    epoch_ms((json ->> 'time')::TIMESTAMP) AS time,
                    {", ".join(f'{sql} AS "{name}"' for name, sql in texts.items())}
                FROM read_ndjson_objects({quoted(str(folder / "*.log"))})
            )
        """)

    def rows(self, sql: str, parameters: list[Any] | None = None) -> list[tuple[Any, ...]]:
        return self.database.execute(sql, parameters).fetchall()

    def select(self, query: Query) -> None:
        """Makes `matches`: the entries of both windows, each with its group's key."""
        is_now, is_before, shift = "true", "false", 0
        if query.window:
            start, end = (round(moment.timestamp() * 1000) for moment in query.window)
            is_now, shift = f"is_within(time, {start}, {end})", end - start
            if query.compare:
                is_before = f"is_within(time, {start - shift}, {start})"
        key = [f'"{field}"' for field in query.group_by]
        if query.interval:
            seconds = INTERVALS[query.interval]
            # An entry of the window before is counted beside the bucket that is one window later.
            key.insert(0, f"(time + if(is_now, 0, {shift})) // {seconds * 1000} * {seconds}")
        self.database.execute(f"""
            CREATE OR REPLACE TABLE matches AS
            SELECT *, json_array({", ".join(key)})::VARCHAR AS key
            FROM (SELECT *, {is_now} AS is_now FROM entries)
            WHERE (is_now OR {is_before}) AND ({query.where.sql if query.where else "true"})
        """)

    def count(self, condition: str = "true") -> int:
        """How many matches in the window meet the condition."""
        return int(self.rows(f"SELECT count(*) FROM matches WHERE is_now AND {condition}")[0][0])

    def count_before(self) -> int:
        return int(self.rows("SELECT count(*) FROM matches WHERE NOT is_now")[0][0])

    def groups(self, query: Query) -> dict[Key, Totals]:
        rows = self.rows(f"SELECT key, {aggregates(query)} FROM matches GROUP BY key")
        return {tuple(json.loads(key)): totals(rest) for key, *rest in rows}

    def rest(self, query: Query, shown: Collection[Key]) -> Totals:
        """All groups but these, taken together."""
        keys = [json.dumps(key, ensure_ascii=False, separators=(",", ":")) for key in shown]
        sql = f"SELECT {aggregates(query)} FROM matches WHERE key NOT IN (SELECT unnest(?::VARCHAR[]))"
        return totals(list(self.rows(sql, [keys])[0]))

    def nothing(self, query: Query) -> Totals:
        return totals(list(self.rows(f"SELECT {aggregates(query)} FROM matches WHERE false")[0]))


def aggregates(query: Query) -> str:
    windows = ["is_now", "NOT is_now"] if query.compare else ["is_now"]
    metrics = [metric.sql.replace("{rows}", window) for window in windows for metric in query.metrics]
    return ", ".join(["count(*) FILTER (is_now)", *metrics])


def totals(row: list[Any]) -> Totals:
    return Totals(row[0], [None if value is None else Decimal(str(value)) for value in row[1:]])
