#!/usr/bin/env python3
"""Has real programs write logs in their default layouts, and checks query_logs' counts.

Each programs/NAME/run.sh starts with "# Round N, LANGUAGE: ..." and states what it expects:
see programs/lib.sh. Some stamps have no date or no year, so a copy of the logs must keep
their modification times.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
EXPECTED = "expected.json"


class TrialError(Exception):
    """A program could not be run, or a query got no answer."""


@dataclass(frozen=True)
class Program:
    name: str
    round: int
    language: str
    script: Path

    @classmethod
    def read(cls, script: Path) -> "Program":
        header = re.match(r"# Round (\d+), ([^:]+):", script.read_text())
        if not header:
            sys.exit(f'{script} must start with "# Round N, LANGUAGE:"')
        return cls(script.parent.name, int(header[1]), header[2], script)


def select(names: list[str], round_number: int | None) -> list[Program]:
    programs = [Program.read(script) for script in HERE.glob("programs/*/run.sh")]
    if unknown := set(names) - {program.name for program in programs}:
        sys.exit(f"no such program: {', '.join(sorted(unknown))}")
    chosen = [
        program
        for program in programs
        if round_number in (None, program.round)
        and (not names or program.name in names)
    ]
    if not chosen:
        sys.exit("no program was selected")
    return sorted(chosen, key=lambda program: (program.round, program.name))


def stamp(seconds_from_now: int = 0) -> str:
    moment = datetime.now(UTC) + timedelta(seconds=seconds_from_now)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def write(program: Program, folder: Path) -> None:
    """Runs the program, and leaves its logs and expectations in the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / EXPECTED).unlink(missing_ok=True)
    start = stamp()
    with tempfile.TemporaryDirectory() as work:
        run = subprocess.run(
            ["bash", program.script],
            cwd=HERE.parent.parent,
            env=os.environ | {"LC_ALL": "C.UTF-8", "WORK": work},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
        for log in Path(work).glob("*.log"):
            shutil.copy2(log, folder)
        stated = Path(work, "expectations")
        if run.returncode or not stated.exists():
            raise TrialError(
                f"run.sh ended with {run.returncode}\n{run.stdout[-2000:]}"
            )
        logs = [json.loads(line) for line in stated.read_text().splitlines()]
    # The end of a window is exclusive, and some programs round their stamps up.
    expected = {"start": start, "end": stamp(2), "logs": logs}
    (folder / EXPECTED).write_text(json.dumps(expected, indent=2) + "\n")


def query(cubby: Path, log: Path, *arguments: str) -> dict[str, Any]:
    command = [
        str(cubby),
        "call",
        "query_logs",
        "--json",
        "--logs",
        str(log),
        *arguments,
    ]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    try:
        answer: dict[str, Any] = json.loads(run.stdout)["structuredContent"]
    except (ValueError, KeyError) as error:
        raise TrialError(f"no answer: {(run.stdout + run.stderr)[:500]}") from error
    return answer


def faults(cubby: Path, folder: Path) -> Iterator[str]:
    """Says how each answer about the folder's logs differs from what was expected."""
    if not (folder / EXPECTED).exists():
        raise TrialError("its logs have not been written")
    expected = json.loads((folder / EXPECTED).read_text())
    window = [f"start={expected['start']}", f"end={expected['end']}"]
    for wanted in expected["logs"]:
        log = folder / wanted["file"]
        if not wanted["levels"]:
            warnings = query(cubby, log, "log_levels=error").get("warnings", [])
            if not any(log.name in warning for warning in warnings):
                yield f"{log.name} has no levels, and no warning names it"
            continue
        counts = [
            ("errors", wanted["errors"], ["log_levels=error"]),
            ("warnings", wanted["warnings"], ["log_levels=warn"]),
        ]
        if wanted["stamps"]:
            counts.append(
                (
                    "errors in the window",
                    wanted["errors"],
                    ["log_levels=error", *window],
                )
            )
        for what, count, arguments in counts:
            total = query(cubby, log, *arguments)["total"]
            if total != count:
                yield f"{log.name} has {count} {what}, but the answer was {total}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    writer = commands.add_parser("write", help="run the programs, and keep their logs")
    writer.add_argument("--out", dest="corpus", metavar="DIR", type=Path, required=True)
    checker = commands.add_parser(
        "check", help="compare the answers with the expectations"
    )
    checker.add_argument("cubby", metavar="CUBBY_BINARY", type=Path)
    checker.add_argument("corpus", metavar="DIR", type=Path)
    checker.add_argument(
        "--verbose", action="store_true", help="say which counts differ"
    )
    for command in (writer, checker):
        command.add_argument("names", metavar="NAME", nargs="*")
        command.add_argument("--round", metavar="N", type=int)
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    programs = select(arguments.names, arguments.round)
    failed = 0
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CUBBY_HOME=home, TZ="UTC")
        for program in programs:
            folder = arguments.corpus.resolve() / program.name
            problems: list[str] = []
            explain = True
            try:
                if arguments.command == "write":
                    write(program, folder)
                else:
                    problems = list(faults(arguments.cubby.resolve(), folder))
                    explain = arguments.verbose
            except TrialError as error:
                problems = [str(error)]
            failed += bool(problems)
            verdict = "FAIL" if problems else "ok  "
            print(
                f"{verdict} round {program.round}  {program.name} ({program.language})"
            )
            for problem in problems if explain else []:
                print(f"       {problem}")
            sys.stdout.flush()
    print(f"{len(programs) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
