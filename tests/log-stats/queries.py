"""Seeded queries, each written both for Cubby and as SQL over the table that oracle.py makes.

A condition has the same shape in both, so that DuckDB's own parser decides precedence and missing values.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from random import Random
from typing import Any

import entries

NUMBERS: dict[str, Sequence[float]] = {
    "status": [200, 201, 404, 499.5, 500, 503],
    "rt": [0, 12, 54.6, 100, 1000, 1500, 60000],
    "balance": [-50.25, -1, -0.1, 0, 0.3, 20],
    "user": [1, 2, 7, 100],
    "order": entries.LONG_IDS,
    "http.response.bytes": [0, 100, 5000, 20000],
    "upstream.status": [200, 500, 504],
    "version": [1.1, 2, 7],
}
TEXTS = {
    **entries.WORDS,
    "status": ["200", "500", "timeout", "-", "5xx"],
    "message": entries.MESSAGES,
}
PATTERNS = {
    "route": ["/health%", "/cart", "%a_t%", "/caf_", "/café", "/a.b", "/a_b", "%", "_", "%s"],
    "region": ["eu-%", "%east", "__", "% %", "%'%", '%"%', "a\\b", ""],
    "status": ["5%", "_0_", "%x"],
    "message": ["%miss%", "cache%", "%took%ms%", "%599%"],
}
DURATIONS = ["12ms", "100ms", "0.5s", "1s", "1.1s", "1m", "500us"]
SEVERITIES = ["trace", "debug", "info", "warn", "error", "fatal"]
OPERATORS = ["=", "!=", "<>", "<", "<=", ">", ">="]
MEASURED = ["rt", "rt", "balance", "status", "user", "http.response.bytes"]
GROUPED = ["service", "level", "status", "user", "order", "cached", "upstream.status", *entries.WORDS]
INTERVALS = {"30s": 30, "1m": 60, "5m": 300, "15m": 900, "1h": 3600}
EXTRACT = r"took (?P<took>\S+) on shard (?P<shard>\d)"


@dataclass(frozen=True)
class Expression:
    cubby: str
    sql: str

    def within(self, template: str) -> "Expression":
        return Expression(template.format(self.cubby), template.format(self.sql))


@dataclass(frozen=True)
class Metric:
    cubby: str
    # Its `{rows}` is the condition that picks the window.
    sql: str
    # How far from the true value the answer may be, as a share of it.
    tolerance: str = "0"
    # The field whose values must be numbers.
    measured: str | None = None


@dataclass(frozen=True)
class Query:
    where: Expression | None
    group_by: list[str]
    metrics: list[Metric]
    window: tuple[datetime, datetime] | None
    interval: str | None
    compare: bool
    # A column, and whether the largest comes first.
    order_by: tuple[str, bool] | None
    limit: int | None

    def columns(self) -> list[str]:
        names = [metric.cubby for metric in self.metrics]
        before = [f"before:{name}" for name in names] if self.compare else []
        return ["time"] * bool(self.interval) + self.group_by + names + before

    def sorting(self) -> tuple[str, bool]:
        return self.order_by or (("time", False) if self.interval else (self.metrics[0].cubby, True))

    def filters(self) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        if self.where:
            arguments["where"] = self.where.cubby
        if self.window:
            arguments["start"], arguments["end"] = map(entries.stamp, self.window)
        return arguments

    def arguments(self) -> dict[str, Any]:
        names = [metric.cubby for metric in self.metrics]
        needs_extract = "shard" in self.group_by or any("(took)" in name for name in names)
        optional = {
            "group_by": self.group_by,
            "metrics": None if names == ["count"] else names,
            "extract": EXTRACT if needs_extract else None,
            "interval": self.interval,
            "compare": self.compare,
            "order_by": self.order_by and f"{self.order_by[0]} {'desc' if self.order_by[1] else 'asc'}",
            "limit": self.limit,
        }
        return self.filters() | {name: value for name, value in optional.items() if value}


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def as_text(field: str) -> Expression:
    return Expression(field, f'"{field}"')


def as_number(field: str) -> Expression:
    return Expression(field, f'"#{field}"')


def same(text: object) -> Expression:
    return Expression(str(text), str(text))


def join(*parts: Expression | str, separator: str = " ") -> Expression:
    expressions = [same(part) if isinstance(part, str) else part for part in parts]
    return Expression(separator.join(e.cubby for e in expressions), separator.join(e.sql for e in expressions))


def comparison(rng: Random, field: Expression, values: list[Expression], is_ordered: bool = True) -> Expression:
    operator = rng.choice(OPERATORS if is_ordered else OPERATORS[:3])
    negation = rng.choice(["", "NOT "])
    listed = rng.choices(values, k=rng.randint(1, 3)) + ([same("NULL")] if rng.random() < 0.1 else [])
    forms = [
        join(field, operator, rng.choice(values)),
        join(field, operator, rng.choice(values)),
        join(rng.choice(values), operator, field),
        join(field, f"{negation}IN", join(*listed, separator=", ").within("({})")),
    ]
    if is_ordered:
        low, high = sorted(rng.choices(range(len(values)), k=2))
        forms.append(join(field, f"{negation}BETWEEN", values[low], "AND", values[high]))
    return rng.choice(forms)


def predicate(rng: Random) -> Expression:
    numeric, textual, searched = (rng.choice(list(fields)) for fields in (NUMBERS, TEXTS, PATTERNS))
    negation = rng.choice(["", "NOT "])
    like = negation + rng.choice(["LIKE", "ILIKE"])
    match rng.randrange(15):
        case 0 | 1 | 2:
            return comparison(rng, as_number(numeric), [same(value) for value in NUMBERS[numeric]])
        case 3 | 4:
            values = [same(quoted(text)) for text in TEXTS[textual]]
            return comparison(rng, as_text(textual), values, is_ordered=textual not in NUMBERS)
        case 5:
            values = [Expression(rng.choice([text, quoted(text)]), f"number('{text}')") for text in DURATIONS]
            if rng.random() < 0.5:
                return join(as_number("rt"), rng.choice(OPERATORS[3:]), rng.choice(values))
            # A value that is no number is unequal to every length of time.
            field = Expression("rt", 'coalesce("#rt", if(rt IS NULL, NULL, -1))')
            return comparison(rng, field, values, is_ordered=False)
        case 6:
            value = rng.choice(NUMBERS[numeric])
            return join(as_number(numeric), rng.choice(OPERATORS[3:]), Expression(f"'{value}'", str(value)))
        case 7:
            values = [Expression(quoted(name), f"severity('{name}')") for name in SEVERITIES]
            return comparison(rng, Expression("level", "severity(level)"), values)
        case 8:
            values = [Expression(quoted(name), quoted(name.lower())) for name in ["api", "Api", "WORKER", "billing"]]
            return comparison(rng, Expression("service", "lower(service)"), values, is_ordered=False)
        case 9:
            values = [Expression(word, quoted(word.lower())) for word in ["true", "FALSE"]]
            return comparison(rng, Expression("cached", "lower(cached)"), values, is_ordered=False)
        case 10 | 11:
            return join(as_text(searched), like, quoted(rng.choice(PATTERNS[searched])))
        case 12:
            return join(as_text("route"), like, rng.choice(["'%!%'", "'/a!_b'", "'%!!%'"]), "ESCAPE '!'")
        case 13:
            return join(as_text(rng.choice([*GROUPED, *MEASURED])), f"IS {negation}NULL")
        case _:
            # Two fields are compared as numbers if both are, and otherwise as text.
            operator = rng.choice(OPERATORS)
            sql = f'coalesce("#status" {operator} "#upstream.status", status {operator} "upstream.status")'
            return Expression(f"status {operator} upstream.status", sql)


def condition(rng: Random, depth: int) -> Expression:
    if depth == 0 or rng.random() < 0.3:
        return predicate(rng)
    if rng.random() < 0.25:
        return condition(rng, depth - 1).within(rng.choice(["NOT ({})", "NOT {}"]))
    joined = join(condition(rng, depth - 1), rng.choice(["AND", "OR", "and", "or"]), condition(rng, depth - 1))
    return joined.within(rng.choice(["({})", "{}"]))


def metric(rng: Random, has_extract: bool) -> Metric:
    field = "took" if has_extract and rng.random() < 0.5 else rng.choice(MEASURED)
    rows = "FILTER ({rows})"
    # Cubby rounds a quotient to twelve digits.
    quotient = "1e-11"
    match rng.choice(
        ["count", "count_if", "distinct", "sum", "avg", "min", "max", "percentile", "percentile", "share"]
    ):
        case "count":
            return Metric("count", f"count(*) {rows}")
        case "count_if":
            inside = condition(rng, 1)
            return Metric(f"count({inside.cubby})", f"count(*) FILTER ({{rows}} AND ({inside.sql}))")
        case "distinct":
            field = rng.choice([field, *GROUPED])
            return Metric(f"distinct({field})", f'count(DISTINCT "{field}") {rows}')
        case "avg":
            return Metric(f"avg({field})", f'avg("#{field}") {rows}', quotient, field)
        case "percentile":
            percent = rng.choice([1, 25, 50, 50, 75, 90, 95, 95, 99, 99.9])
            return Metric(
                f"p{percent}({field})", f'quantile_disc("#{field}", {percent / 100:.3f}) {rows}', "0.01", field
            )
        case "share":
            inside = condition(rng, 1)
            return Metric(f"share({inside.cubby})", f"avg(one_if({inside.sql})) {rows}", quotient)
        case function:
            field = field if function == "sum" else rng.choice([field, field, field, "order"])
            return Metric(f"{function}({field})", f'{function}("#{field}") {rows}', measured=field)


def query(rng: Random) -> Query:
    has_extract = rng.random() < 0.15
    group_by = rng.sample(GROUPED + ["shard"] * has_extract, rng.choice([0, 1, 1, 1, 2, 2, 3]))
    drawn = [metric(rng, has_extract) for _ in range(rng.randint(1, 4))]
    metrics = list({metric.cubby: metric for metric in drawn}.values())
    window = None
    if rng.random() < 0.5:
        step = rng.choice([1, 60, 900])
        start = entries.START + timedelta(seconds=rng.randrange(0, entries.SECONDS, step))
        window = (start, start + timedelta(seconds=rng.choice([20, 300, 777, 1800, 3600])))
    interval = rng.choice(list(INTERVALS)) if rng.random() < 0.3 else None
    compare = window is not None and rng.random() < 0.5
    unsorted = Query(
        where=condition(rng, 3) if rng.random() < 0.8 else None,
        group_by=group_by,
        metrics=metrics,
        window=window,
        interval=interval,
        compare=compare,
        order_by=None,
        limit=rng.choice([None, None, 1, 5, 50]),
    )
    if rng.random() < 0.4:
        return replace(unsorted, order_by=(rng.choice(unsorted.columns()), rng.random() < 0.5))
    return unsorted
