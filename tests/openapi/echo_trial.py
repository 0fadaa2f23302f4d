"""Every parameter style, body type, security scheme and kind of reply, against a real FastAPI application.

usage: echo_trial.py CUBBY
"""

import json
import sys
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import parse_qsl, unquote

import httpx
import yaml

from checks import Checks, expect, expect_equal, expect_error
from client import Client, Cubby, Json, Result
from echo_app import BYTES, CLIENT, ISSUED_TOKEN, PNG, ROOT, ROWS
from echo_cases import AWKWARD, PARSED
from servers import free_port, running
from styles import CELLS

WRITES = [
    *(f"{method} {ROOT}/bodies/*" for method in ("POST", "PUT", "PATCH")),
    f"POST {ROOT}/replies/broken",
    f"DELETE {ROOT}/replies/nothing",
    f"POST {ROOT}/slashed/",
]
SECRETS = {
    "HeaderKey": ("with_header_key", "a-header-key"),
    "QueryKey": ("with_query_key", "a+query&key=/"),
    "Basic": ("with_basic", "ada:pass:word"),
    "Bearer": ("with_bearer", "a-bearer-token"),
    "OAuth": ("with_oauth", "a-pasted-token"),
}

checks = Checks("FastAPI")


@dataclass(frozen=True)
class Caller:
    """Calls an operation as a tool of its own, or through `call_operation`."""

    label: str
    client: Client
    direct: httpx.Client
    has_single_tools: bool

    def call(self, operation: str, arguments: Json, **options: Any) -> Result:
        self.received()
        if self.has_single_tools:
            return self.client.tool(operation, arguments | options)
        return self.client.call(operation, arguments, **options)

    def received(self) -> list[Json]:
        """The raw requests since the last call."""
        return list(self.direct.get("/received").json())

    def only_request(self) -> Json:
        requests = self.received()
        expect_equal(len(requests), 1)
        return requests[0]

    @contextmanager
    def check(self, name: str) -> Iterator[None]:
        with checks.that(f"[{self.label}] {name}"):
            yield


def header(request: Json, name: str) -> list[str]:
    return [value for key, value in request["headers"] if key == name]


def try_styles(caller: Caller) -> None:
    for cell in CELLS:
        with caller.check(f"{cell.operation} {cell.value!r}"):
            expect_equal(caller.call(cell.operation, {"color": cell.value}).body(), "accepted")
            request = caller.only_request()
            path = f"{ROOT}/styles/{cell.operation}"
            sent = {
                "path": request["path"],
                "query": request["query"],
                "header": "\n".join(header(request, "color")),
                "cookie": "\n".join(header(request, "cookie")),
            }
            place = cell.parameter["in"]
            wire = f"{path}/{cell.wire}" if place == "path" else cell.wire
            expect_equal(sent, {"path": path, "query": "", "header": "", "cookie": ""} | {place: wire})


def try_parsed(caller: Caller) -> None:
    for operation, arguments, parsed in PARSED:
        with caller.check(f"{operation} {arguments!r:.120}"):
            # As text, so that `false` is not taken for `0`.
            body = caller.call(operation, arguments).body()
            expect_equal(json.dumps(body, sort_keys=True), json.dumps(parsed, sort_keys=True))
            expect(caller.only_request()["path"].startswith(f"{ROOT}/"), "the root path is missing")


def expect_same_text(caller: Caller, place: str, value: str) -> None:
    result = caller.call(f"text_in_{place}", {"value": value})
    requests = caller.received()
    if not requests:
        expect(result.is_error, "nothing was sent, and the call succeeded")
        # Percent-encoding can carry any text here, so there is nothing to refuse.
        expect(place != "query", result.text)
        return
    expect_equal(len(requests), 1)
    request = requests[0]
    segments = [unquote(segment) for segment in request["path"].removeprefix(ROOT).split("/")[1:]]
    expect_equal(segments, ["text", place, value, "end"] if place == "path" else ["text", place])
    expect_equal(parse_qsl(request["query"], keep_blank_values=True), [("value", value)] if place == "query" else [])
    expect_equal(header(request, "x-added"), [])
    if place == "cookie":
        # The form style percent-encodes, and Starlette does not decode cookies.
        expect_equal(unquote(result.body()), value)
    elif place != "path" or "\n" not in value:
        # Starlette's routes match no line break.
        expect_equal(result.body(), value)


def try_awkward(caller: Caller) -> None:
    for place in ("path", "query", "header", "cookie"):
        for value in AWKWARD:
            with caller.check(f"text_in_{place} {value!r}"):
                expect_same_text(caller, place, value)

    # Starlette decodes `%2F` before it routes, so encoding alone does not keep the first at its operation.
    for name in ("a/keys", "../shelves/mine", ""):
        with caller.check(f"get_shelf {name!r} reaches no other operation"):
            result = caller.call("get_shelf", {"name": name})
            if not result.is_error:
                expect_equal(result.body(), "get_shelf")

    for arguments in ({}, {"count": "many"}, {"count": 1, "cuont": 2}):
        with caller.check(f"rows {arguments} is refused, with the argument's name"):
            result = caller.call("rows", arguments)
            expect_equal(caller.received(), [])
            expect(result.is_error and list(arguments or ["count"])[-1] in result.text, result.text)


def try_replies(caller: Caller) -> None:
    with caller.check("a 422 has FastAPI's message"):
        expect_error(caller.call("invalid", {"day": "2023-02-30"}), 422, "day value is outside expected range")
    with caller.check("a 429 has its Retry-After"):
        result = caller.call("busy", {})
        expect_error(result, 429, "Slow down")
        expect("Retry-After: 17" in result.text, result.text)
    with caller.check("`select` does not hide an error's message"):
        expect_error(caller.call("busy", {}, select=["id"]), 429, "Slow down")
    with caller.check("a POST that fails is sent once"):
        expect_error(caller.call("broken", {}), 500, "The disk is full")
        expect_equal(caller.only_request()["method"], "POST")
    with caller.check("an image"):
        image = caller.call("image", {}).block("image")
        expect_equal((image["mimeType"], b64decode(image["data"])), ("image/png", PNG))
    with caller.check("a blob"):
        expect_equal(b64decode(caller.call("blob", {}).block("resource")["resource"]["blob"]), BYTES)
    with caller.check("text in Latin-1"):
        expect_equal(caller.call("latin_text", {}).body(), "café")
    with caller.check("a large reply is shortened, and says so"):
        result = caller.call("rows", {"count": len(ROWS)})
        expect(len(result.text) < 100_000, f"it has {len(result.text)} characters")
        expect_equal(result.body()[0], ROWS[0])
        expect(str(len(ROWS)) in json.dumps(result.json()["left_out"]), "it does not give the number of rows")
    with caller.check("`select` keeps the parts wanted"):
        body = caller.call("rows", {"count": 2}, select=["id", "owner.name"]).body()
        expect_equal(body, [{"id": 0, "owner": {"name": "user 0"}}, {"id": 1, "owner": {"name": "user 1"}}])
    with caller.check("`select` comes before shortening"):
        expect_equal(caller.call("rows", {"count": 1000}, select=["id"]).body(), [{"id": n} for n in range(1000)])
    with caller.check("a 204"):
        expect_equal(caller.call("nothing", {}).ok().json()["status"], 204)
        expect_equal(caller.only_request()["method"], "DELETE")
    with caller.check("a HEAD gives the headers"):
        expect_equal(caller.call("head", {}).ok().json()["headers"]["etag"], '"v7"')
        expect_equal(caller.only_request()["method"], "HEAD")


def try_operations(caller: Caller) -> None:
    try_styles(caller)
    try_parsed(caller)
    try_awkward(caller)
    try_replies(caller)


def try_secrets(cubby: Cubby, caller: Caller) -> None:
    for scheme, (operation, value) in SECRETS.items():
        with caller.check(f"a 401 names the secret {scheme}"):
            expect_error(caller.call(operation, {}), 401, f"echo --secret {scheme}")
        with caller.check(f"the scheme {scheme}"):
            cubby.run("grant", "echo", "--secret", scheme, stdin=value)
            try:
                expect_equal(caller.call(operation, {}).body()[::-1], value)
            finally:
                cubby.run("revoke", "echo", "--secret", scheme)

    with caller.check("a login with client credentials, at the document's token URL"):
        client_id, cubby.environment["CLIENT_SECRET"] = CLIENT
        flags = ["--secret", "OAuth", "--client-id", client_id, "--client-secret-env", "CLIENT_SECRET", "--yes"]
        cubby.run("login", "echo", *flags)
        expect_equal(caller.call("with_oauth", {}).body()[::-1], ISSUED_TOKEN)
        cubby.run("revoke", "echo", "--secret", "OAuth")


def other_forms(document: Json) -> dict[str, str]:
    as_yaml = yaml.safe_dump(document, sort_keys=False, allow_unicode=True)
    as_json = json.dumps(document, indent=2)
    return {
        "plain.yaml": as_yaml,
        "bom.yaml": "\ufeff" + as_yaml,
        "crlf.yaml": as_yaml.replace("\n", "\r\n"),
        "bom-crlf.json": "\ufeff" + as_json.replace("\n", "\r\n"),
    }


def install(cubby: Cubby, location: str | Path, origin: str) -> None:
    cubby.add(location)
    cubby.grant(origin)
    cubby.grant(origin, *WRITES)


def main() -> None:
    port = free_port()
    origin = f"http://127.0.0.1:{port}"
    uvicorn = [sys.executable, "-m", "uvicorn", "echo_app:app", "--port", str(port), "--log-level", "warning"]
    with (
        running(uvicorn, port, Path(__file__).parent),
        httpx.Client(base_url=origin, trust_env=False) as direct,
        TemporaryDirectory() as scratch,
    ):
        cubby = Cubby(sys.argv[1], Path(scratch, "home"), "echo")
        document = direct.get(f"{ROOT}/openapi.json").json()
        install(cubby, f"{origin}{ROOT}/openapi.json", origin)
        with cubby.serve() as client:
            caller = Caller("call_operation", client, direct, has_single_tools=False)
            try_operations(caller)
            try_secrets(cubby, caller)

        cubby.run("set", "echo", "max_tools=200")
        with cubby.serve() as client:
            tools = client.tools()
            with checks.that("each operation is a tool"):
                ids = {operation["operationId"] for item in document["paths"].values() for operation in item.values()}
                expect_equal({tool["name"] for tool in tools} ^ {f"echo_{name}" for name in ids}, {"cubby_status"})
            try_operations(Caller("single tools", client, direct, has_single_tools=True))

        for name, text in other_forms(document).items():
            with checks.that(f"{name} gives the same tools"):
                file = Path(scratch, name)
                file.write_bytes(text.encode())
                other = Cubby(sys.argv[1], Path(scratch, f"home-{name}"), "echo")
                other.share_cache(cubby.home / "cache")
                install(other, file, origin)
                other.run("set", "echo", "max_tools=200")
                with other.serve() as client:
                    try_styles(Caller(name, client, direct, has_single_tools=True))
                    for tool, original in zip(client.tools(), tools, strict=True):
                        expect_equal(tool, original)
    checks.finish()


if __name__ == "__main__":
    main()
