"""A stdio MCP client of the real binary."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import IO, Any


class ToolError(Exception):
    """A call got no answer, or an error for one."""


@dataclass(frozen=True)
class Answer:
    text: str
    # Its fractions are `Decimal`, so that they can be compared exactly as they were written.
    data: dict[str, Any]


class Client:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.requests = requests
        self.replies = replies
        self.last_id = 0
        info = {"name": "log-stats", "version": "0"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=info)
        self.send(method="notifications/initialized")

    def send(self, **message: Any) -> None:
        self.requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.requests.flush()

    def request(self, method: str, **params: Any) -> Any:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        for line in self.replies:
            reply = json.loads(line, parse_float=Decimal)
            if "error" in reply:
                raise ToolError(reply["error"]["message"])
            if "result" in reply:
                return reply["result"]
        raise ToolError("the server exited")

    def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        result = self.request("tools/call", name=tool, arguments=arguments)
        text = "".join(block["text"] for block in result["content"])
        if result.get("isError"):
            raise ToolError(text)
        return Answer(text, result["structuredContent"])


@contextmanager
def serve(cubby: str, flags: list[str], home: Path) -> Iterator[Client]:
    """Servers that share a `home` compile the plugin only once."""
    environment = os.environ | {"CUBBY_HOME": str(home), "TZ": "UTC"}
    # A server offers a dropped-in plugin's tools only once it is compiled, and `list` waits for that.
    subprocess.run([cubby, "list", *flags], env=environment, stdout=subprocess.DEVNULL, check=True)
    pipe = subprocess.PIPE
    with subprocess.Popen([cubby, "serve", *flags], stdin=pipe, stdout=pipe, env=environment) as server:
        assert server.stdin and server.stdout
        try:
            yield Client(server.stdin, server.stdout)
        finally:
            server.terminate()
