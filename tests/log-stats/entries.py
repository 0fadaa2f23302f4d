"""Seeded entries with missing values and mixed types, written both as JSON lines and as logfmt."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

START = datetime(2026, 3, 1, 23, 0, tzinfo=UTC)
SECONDS = 2 * 3600
FILES = 3

SERVICES = ["api", "api", "api", "API", "billing", "worker"]
LEVELS = ["trace", "debug", "info", "info", "INFO", "notice", "warn", "WARNING", "error", "ERROR", "fatal", "critical"]
NOT_NUMBERS = ["timeout", "-", "N/A", "", "NaN", "Infinity", "12abc", "1.2.3", "0x1F", "5xx"]
WORDS = {
    "route": ["/", "/cart", "/Cart", "/cart/items", "/health", "/healthz", "/100%", "/a_b", "/a.b", "/café", "/CAFÉ"],
    "region": [
        "eu-west",
        "eu-north",
        "us-east",
        "US-EAST",
        "ap south",
        "東京",
        "o'hare",
        'say "hi"',
        "a\\b",
        "",
        "null",
    ],
    "version": ["1.1", "1.10", "1.9", "2", "2.0", "007", "7", "v3"],
    "http.method": ["GET", "GET", "POST", "PUT", "get"],
}
MESSAGES = ["request done", "cache miss", "Cache Miss again", 'upstream said {"status":599}', "disk 95% full"]
# A float cannot tell these apart.
LONG_IDS = [2**53 + offset for offset in range(4)]


def stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def duration(rng: Random) -> str:
    amount = rng.choice([rng.randrange(1, 30), rng.randrange(1, 999), rng.randrange(1, 400) / 10])
    return f"{amount}{rng.choice(['ms', 'ms', 'ms', 's', 's', 'us', 'µs', 'm'])}"


def disguised(rng: Random, number: float) -> object:
    """Usually the number, and sometimes the same as text, as a float, or a word in its place."""
    return rng.choices([number, str(number), float(number), rng.choice(NOT_NUMBERS)], [75, 15, 4, 6])[0]


def latency(rng: Random) -> object:
    milliseconds = round(rng.lognormvariate(4, 1.5), rng.choice([0, 1, 3]))
    return duration(rng) if rng.random() < 0.3 else disguised(rng, milliseconds)


def entry(rng: Random, moment: datetime) -> dict[str, Any]:
    """Its keys are dotted paths."""
    optional = {
        "level": rng.choice(LEVELS),
        "status": disguised(rng, rng.choice([200, 200, 200, 201, 304, 404, 429, 500, 502, 503])),
        "rt": latency(rng),
        "balance": disguised(rng, rng.choice([0, rng.randrange(-30, 30) / 10, rng.randrange(-9999, 9999) / 100])),
        "user": disguised(rng, int(rng.paretovariate(0.4)) % 5000),
        "order": rng.choice([*LONG_IDS, *map(str, LONG_IDS)]),
        "cached": rng.choice([True, False, True, False, "true", "TRUE", "False", "maybe"]),
        "http.response.bytes": disguised(rng, int(rng.expovariate(1 / 5000))),
        "upstream.status": disguised(rng, rng.choice([200, 404, 500, 504])),
        **{name: rng.choice(words) for name, words in WORDS.items()},
    }
    message = rng.choice([*MESSAGES, f"query took {duration(rng)} on shard {rng.randrange(4)}"])
    fields: dict[str, Any] = {"time": stamp(moment), "service": rng.choice(SERVICES), "msg": message}
    for name, value in rng.sample(list(optional.items()), len(optional)):
        if rng.random() < 0.85:
            fields[name] = None if rng.random() < 0.05 else value
    # A request with no level would take one from its status, which is the reader's business and not the query's.
    if fields.get("level") is None:
        fields.pop("status", None)
    return fields


def as_json(rng: Random, fields: dict[str, Any]) -> str:
    record: dict[str, Any] = {}
    for path, value in fields.items():
        # Some loggers write a dotted key where others nest.
        *parents, name = [path] if rng.random() < 0.1 else path.split(".")
        parent = record
        for key in parents:
            parent = parent.setdefault(key, {})
        parent[name] = value
    return json.dumps(record, ensure_ascii=rng.random() < 0.5, separators=rng.choice([(",", ":"), (", ", ": ")]))


def as_logfmt(fields: dict[str, Any]) -> str:
    pairs = []
    for name, value in fields.items():
        if value is None:
            continue
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        is_bare = isinstance(value, str) and value != "" and not set(value) & set(' "\\')
        pairs.append(f"{name}={value if is_bare else json.dumps(value, ensure_ascii=False)}")
    return " ".join(pairs)


def write(rng: Random, count: int, json_folder: Path, logfmt_folder: Path) -> None:
    """The files overlap in time, so that nearly every group is merged from several."""
    json_folder.mkdir()
    logfmt_folder.mkdir()
    for number in range(FILES):
        # Half fall on whole seconds, and so on the edges of windows and buckets.
        offsets = [rng.randrange(SECONDS) + rng.choice([0, rng.randrange(1000) / 1000]) for _ in range(count // FILES)]
        entries = [entry(rng, START + timedelta(seconds=offset)) for offset in sorted(offsets)]
        name = f"node-{number}.log"
        (json_folder / name).write_text("".join(as_json(rng, fields) + "\n" for fields in entries), "utf-8")
        (logfmt_folder / name).write_text("".join(as_logfmt(fields) + "\n" for fields in entries), "utf-8")
