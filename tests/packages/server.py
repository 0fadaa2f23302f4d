"""A stdio MCP client that fails on any line of stdout that is not JSON."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Server:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        self.last_id = 0
        info = {"name": "package-checks", "version": "0"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=info)
        self.send(method="notifications/initialized")

    def send(self, **message: Any) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, **params: Any) -> Any:
        assert self.process.stdout
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        for line in self.process.stdout:
            reply = json.loads(line)
            if reply.get("id") == self.last_id:
                assert "result" in reply, reply
                return reply["result"]
        raise AssertionError(f"the server exited during {method}")

    def query_errors(self) -> Any:
        return self.request("tools/call", name="query_logs", arguments={"log_levels": ["error"]})

    def expect_errors(self, *messages: str) -> None:
        """`query_logs` must find exactly these errors."""
        result = self.query_errors()
        assert not result.get("isError") and result["structuredContent"]["total"] == len(messages), result
        for message in messages:
            assert message in result["content"][0]["text"], result


@contextmanager
def start(command: list[str], environment: dict[str, str]) -> Iterator[Server]:
    """Starts it in `/`, as some clients do, and stops it by closing its stdin."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, cwd="/") as process:
        yield Server(process)
