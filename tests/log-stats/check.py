"""Seeded random queries through the real binary, each compared with DuckDB's answer."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from random import Random
from typing import Any

import entries
import queries
from client import Client, ToolError, serve
from compare import differences, unequal
from oracle import Oracle
from queries import Query

# DuckDB is given each of these wrong rules in turn, to show that the queries would notice such a fault.
WRONG_RULES = {
    "units of time are ignored": "milliseconds_in(unit) AS if(unit IN ('us', 'µs', 'ms', 's', 'm'), 1, NULL)",
    "a share counts unknown as false": "one_if(condition) AS coalesce(condition, false)::INTEGER",
    "levels are ordered by name": "severity(level) AS level",
    "a window includes its end": "is_within(time, first, last) AS time >= first AND time <= last",
}
MOST_SHOWN = 3

Answered = list[tuple[Query, dict[str, Any]]]


def ask_all(client: Client, asked: list[Query], oracle: Oracle, layout: str) -> Answered:
    """Prints each disagreement, and gives the queries that agreed."""
    agreed = []
    for number, query in enumerate(asked):
        try:
            answer = client.call("log_stats", query.arguments()).data
            found = list(differences(query, answer, oracle))
            # `query_logs` reads the same filters by another path.
            if number % 4 == 0:
                total = client.call("query_logs", query.filters() | {"limit": 0}).data["total"]
                found.extend(unequal("query_logs' total", total, oracle.count()))
        except ToolError as error:
            found = [f"error: {error}"]
        if found:
            print(f"{layout}, query {number}: {json.dumps(query.arguments(), ensure_ascii=False)}")
            print(*(f"    {difference}" for difference in found[:MOST_SHOWN]), sep="\n")
        else:
            agreed.append((query, answer))
    matching = sum(answer["total"] > 0 for _, answer in agreed)
    print(f"{layout}: {len(agreed)} of {len(asked)} queries agree with DuckDB, and {matching} of those match entries")
    return agreed


def is_noticed(rule: str, folder: Path, agreed: Answered) -> bool:
    oracle = Oracle(folder, rule)
    return any(any(differences(query, answer, oracle)) for query, answer in agreed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--queries", type=int, default=200, help="for each of JSON lines and logfmt")
    parser.add_argument("--entries", type=int, default=6000)
    parser.add_argument("--home", type=Path, help="Cubby's home, to keep the compiled plugin between runs")
    parser.add_argument("cubby")
    parser.add_argument("flags", nargs=argparse.REMAINDER, help="for `cubby serve`")
    options = parser.parse_args()

    rng = Random(options.seed)
    agreed: Answered = []
    with tempfile.TemporaryDirectory() as work:
        folders = {"JSON lines": Path(work, "json"), "logfmt": Path(work, "logfmt")}
        entries.write(rng, options.entries, *folders.values())
        oracle = Oracle(folders["JSON lines"])
        for layout, folder in folders.items():
            asked = [queries.query(rng) for _ in range(options.queries)]
            flags = [*options.flags, "--logs", str(folder)]
            with serve(options.cubby, flags, options.home or Path(work, "home")) as client:
                agreed += ask_all(client, asked, oracle, layout)
        missed = [name for name, rule in WRONG_RULES.items() if not is_noticed(rule, folders["JSON lines"], agreed)]
    print(
        f"{len(WRONG_RULES) - len(missed)} of {len(WRONG_RULES)} wrong rules were noticed", *missed, sep="\n    not: "
    )
    return int(bool(missed) or len(agreed) < len(folders) * options.queries)


if __name__ == "__main__":
    sys.exit(main())
