"""Adds each public document, and calls its operations on a loopback stand-in. Prints a Markdown table.

usage: document_trial.py CUBBY FOLDER [NAME...]
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator, FormatChecker, SchemaError

from checks import Checks, expect, expect_short_list
from client import Client, Cubby, Failure
from documents import Operation, Source, operations, read, sources
from examples import example
from questions import check_search
from stand_in import StandIn, stand_in

SAMPLE = 1500
# The share of the operations tried that must be usable, in each document.
FLOOR = 0.95
HEADING = """\
| Document | Format | Size | Operations | Loaded | Skipped | Own server | Tried | Usable | Share |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|"""

checks = Checks("Documents")


def find(value: Any, key: str) -> Any:
    """The first value under `key`, at any depth."""
    if not isinstance(value, dict):
        return None
    return value.get(key) or next(filter(None, (find(child, key) for child in value.values())), None)


def write_patterns(every: list[Operation]) -> list[str]:
    """For each method that writes, a pattern of wildcards for each length of path that it has."""
    patterns = set()
    for operation in every:
        if operation.method not in ("GET", "HEAD", "TRACE"):
            path = operation.base_path + operation.path
            patterns.add(f"{operation.method} {re.sub('[^/]+', '*', path)}")
    return sorted(patterns)


def use(client: Client, server: StandIn, operation: Operation) -> None:
    described = client.tool("describe_operation", {"operation": operation.id or str(operation)})
    expect(not described.is_error, f"not described: {described.text}")
    schema = described.json()["arguments"]
    try:
        Draft202012Validator.check_schema(schema, format_checker=FormatChecker(formats=()))
        arguments = example(schema)
    except SchemaError as error:
        raise Failure(f"its schema is invalid: {error.message} at {error.json_path}") from None
    except re.error as error:
        raise Failure(f"Python cannot read a pattern: {error}") from None
    if arguments is None:
        raise Failure("the trial made no valid arguments")

    server.requests.clear()
    result = client.call(described.json()["operation"], arguments)
    expect(not result.is_error, f"the call failed: {result.text}")
    expect(len(server.requests) == 1, f"it sent {len(server.requests)} requests")
    method, path = server.requests[0]
    # An encoded slash stays inside its segment.
    decoded = "/".join(unquote(segment).replace("/", "%2F") for segment in path.split("/"))
    expect(method == operation.method and operation.fits(decoded), f"it sent another request: {method} {path}")


def report(name: str, reasons: dict[str, list[str]]) -> None:
    for reason, subjects in reasons.items():
        more = f" and {len(subjects) - 1} more" if len(subjects) > 1 else ""
        print(f"{name}: {subjects[0]}{more}: {reason:.300}", flush=True)


def try_document(cubby: Cubby, server: StandIn, source: Source, file: Path) -> tuple[str, float]:
    """Gives the document's row, and the share that is usable."""
    document = read(file)
    every = operations(document)
    callable_here = [operation for operation in every if not operation.has_own_server]
    tried = Random(0).sample(callable_here, min(SAMPLE, len(callable_here)))

    cubby.add(file)
    manifest = json.loads(cubby.run("inspect", cubby.plugin, "--json"))
    loaded = [entry for entry in find(manifest, "contents") if entry["name"].startswith("operation ")]
    skipped = find(manifest, "skipped") or []
    cubby.grant(server.origin)
    cubby.grant(server.origin, *write_patterns(every))

    reasons: dict[str, list[str]] = defaultdict(list)
    for entry in skipped:
        reasons[f"skipped: {entry['reason']}"].append(entry["name"])
    usable = 0
    with cubby.serve() as client:
        with checks.that(f"{source.name}'s tool list is three tools and under 4 KB"):
            expect_short_list(client)
        for operation in tried:
            try:
                use(client, server, operation)
                usable += 1
            except Failure as failure:
                reasons[str(failure)].append(str(operation))
            cubby.output.clear()
    report(source.name, reasons)
    with checks.that(f"each of {source.name}'s operations is loaded or skipped"):
        expect(len(loaded) + len(skipped) == len(every), f"{len(loaded)} and {len(skipped)} of {len(every)}")

    version = f"OpenAPI {document['openapi'][:3]}" if "openapi" in document else "Swagger 2.0"
    syntax = "JSON" if file.suffix == ".json" else "YAML"
    counts = [len(every), len(loaded), len(skipped), len(every) - len(callable_here), len(tried), usable]
    share = usable / len(tried)
    cells = [source.name, f"{version}, {syntax}", f"{file.stat().st_size / 1e6:.1f} MB"]
    cells += [*(f"{count:,}" for count in counts), f"{share:.1%}"]
    return f"| {' | '.join(cells)} |", share


def try_search(cubby: Cubby, server: StandIn, file: Path) -> None:
    """With the plain grant, which lists only reads."""
    cubby.add(file)
    cubby.grant(server.origin)
    with cubby.serve() as client:
        check_search(client, "GitHub")


def main() -> None:
    binary, folder, *names = sys.argv[1:]
    rows = [HEADING]
    with stand_in() as server, TemporaryDirectory() as scratch:

        def new_cubby(home: str) -> Cubby:
            cubby = Cubby(binary, Path(scratch, home), "api")
            cubby.share_cache(Path(scratch, "cache"))
            return cubby

        for source in sources(names):
            file = source.path(Path(folder))
            with checks.that(f"{source.name} is usable"):
                row, share = try_document(new_cubby(source.name), server, source, file)
                rows.append(row)
                expect(share >= FLOOR, f"only {share:.1%} of its operations are")
            if source.name == "GitHub":
                with checks.that("search answers plain questions"):
                    try_search(new_cubby("search"), server, file)
    print("\n".join(rows))
    checks.finish()


if __name__ == "__main__":
    main()
