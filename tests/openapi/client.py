"""The real binary, as its user at a terminal and as an MCP client on stdio."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

Json = dict[str, Any]


class Failure(Exception):
    """Cubby did not do what the trial expected."""


@dataclass(frozen=True)
class Result:
    content: list[Json]
    is_error: bool

    @property
    def text(self) -> str:
        return "\n".join(block["text"] for block in self.content if block["type"] == "text")

    def json(self) -> Any:
        """The first block of text."""
        try:
            return json.loads(next(block["text"] for block in self.content if block["type"] == "text"))
        except (StopIteration, ValueError):
            raise Failure(f"not JSON: {self.text[:600]}") from None

    def ok(self) -> "Result":
        if self.is_error:
            raise Failure(self.text[:600])
        return self

    def body(self) -> Any:
        return self.ok().json()["body"]

    def block(self, kind: str) -> Json:
        for block in self.ok().content:
            if block["type"] == kind:
                return block
        raise Failure(f"no {kind} block: {self.text[:600]}")


class Client:
    def __init__(self, plugin: str, requests: IO[bytes], replies: IO[bytes], output: list[str]) -> None:
        self.plugin = plugin
        self.requests = requests
        self.replies = replies
        self.output = output
        self.last_id = 0
        info = {"name": "openapi-trial", "version": "0"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=info)
        self.send(method="notifications/initialized")

    def send(self, **message: Any) -> None:
        self.requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.requests.flush()

    def request(self, method: str, **params: Any) -> Any:
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        for line in self.replies:
            self.output.append(line.decode())
            reply = json.loads(line)
            if reply.get("id") == self.last_id:
                return reply
        raise Failure("the server exited")

    def tools(self) -> list[Json]:
        page = self.request("tools/list")["result"]
        tools: list[Json] = page["tools"]
        while "nextCursor" in page:
            page = self.request("tools/list", cursor=page["nextCursor"])["result"]
            tools += page["tools"]
        return tools

    def tool(self, name: str, arguments: Json) -> Result:
        """`name` is without the plugin's prefix. A protocol error counts as an error result."""
        reply = self.request("tools/call", name=f"{self.plugin}_{name}", arguments=arguments)
        if "error" in reply:
            return Result([{"type": "text", "text": reply["error"]["message"]}], True)
        return Result(reply["result"]["content"], reply["result"].get("isError", False))

    def search(self, query: str, limit: int = 5) -> list[Json]:
        return list(self.tool("search_operations", {"query": query, "limit": limit}).ok().json()["operations"])

    def call(self, operation: str, arguments: Json, **options: Any) -> Result:
        return self.tool("call_operation", {"operation": operation, "arguments": arguments, **options})


class Cubby:
    """One home, with one plugin that is under trial."""

    def __init__(self, binary: str, home: Path, plugin: str) -> None:
        self.binary = binary
        self.home = home
        self.plugin = plugin
        self.environment = os.environ | {"CUBBY_HOME": str(home)}
        # Everything that Cubby printed or replied.
        self.output: list[str] = []

    def share_cache(self, cache: Path) -> None:
        """Homes that share a cache compile the bridge only once."""
        cache.mkdir(mode=0o700, exist_ok=True)
        self.home.mkdir()
        (self.home / "cache").symlink_to(cache)

    def run(self, *arguments: str, stdin: str = "") -> str:
        command = [self.binary, *arguments]
        done = subprocess.run(command, env=self.environment, input=stdin, capture_output=True, text=True, check=False)
        self.output += [done.stdout, done.stderr]
        if done.returncode:
            raise Failure(f"cubby {' '.join(arguments[:6])}: {done.stderr.strip()[-600:]}")
        return done.stdout

    def add(self, location: str | Path) -> None:
        self.run("add", f"openapi:{location}", "--name", self.plugin, "--yes")

    def grant(self, origin: str, *requests: str) -> None:
        self.run("grant", self.plugin, "--host", origin, *(f"--allow={request}" for request in requests))

    @contextmanager
    def serve(self) -> Iterator[Client]:
        flags = ["--no-bundled", "--only", self.plugin]
        # A server offers a plugin's tools only once it is described, and `list` waits for that.
        self.run("list", *flags)
        pipe = subprocess.PIPE
        command = [self.binary, "serve", *flags]
        with (
            TemporaryFile() as log,
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=self.environment) as server,
        ):
            assert server.stdin and server.stdout
            try:
                yield Client(self.plugin, server.stdin, server.stdout, self.output)
            finally:
                server.terminate()
                server.wait()
                log.seek(0)
                self.output.append(log.read().decode())
