"""Counts checks, and goes on past one that fails."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from client import Client, Failure, Result

MOST_BYTES_OF_TOOLS = 4096


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def expect_equal(actual: object, expected: object) -> None:
    expect(actual == expected, f"expected {expected!r:.400}, got {actual!r:.400}")


def expect_error(result: Result, status: int, message: str) -> None:
    """The API answered with this status, and its own message was passed on."""
    expect(result.is_error and f"answered {status}" in result.text and message in result.text, result.text)


def expect_short_list(client: Client) -> None:
    """The API has three tools, and the whole list is small."""
    tools = client.tools()
    names = {tool["name"].removeprefix(f"{client.plugin}_") for tool in tools}
    expect_equal(names, {"search_operations", "describe_operation", "call_operation", "cubby_status"})
    size = len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode())
    expect(size < MOST_BYTES_OF_TOOLS, f"it has {size} bytes")


class Checks:
    def __init__(self, subject: str) -> None:
        self.subject = subject
        self.passed = 0
        self.failed = 0

    @contextmanager
    def that(self, name: str) -> Iterator[None]:
        try:
            yield
        except (Failure, LookupError, TypeError) as error:
            self.failed += 1
            print(f"FAILED {name}: {type(error).__name__}: {error}", flush=True)
        else:
            self.passed += 1

    def finish(self) -> None:
        print(f"{self.subject}: {self.passed} of {self.passed + self.failed} checks passed")
        sys.exit(1 if self.failed else 0)
