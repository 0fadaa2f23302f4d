"""One HTTP exchange over `wasi:http`."""

import re
import string
from collections.abc import Generator
from dataclasses import dataclass
from typing import cast
from urllib.parse import quote, urlsplit

from componentize_py_types import Err, Ok
from wit_world.imports import outgoing_handler, streams
from wit_world.imports import wasi_http_types as wasi
from wit_world.imports.poll import Pollable

from ._dialogue import require_answers
from ._errors import Failed

Headers = list[tuple[str, bytes]]

# The most that `blocking-write-and-flush` takes.
_WRITE_CHUNK = 4096
_READ_CHUNK = 64 * 1024
_CAUSES: dict[type, str] = {
    wasi.ErrorCode_HttpRequestDenied: "Cubby did not allow it",
    wasi.ErrorCode_DestinationIpProhibited: "Cubby did not allow it",
    wasi.ErrorCode_DnsError: "the name was not found",
    wasi.ErrorCode_TlsCertificateError: "its certificate is not trusted",
    wasi.ErrorCode_HttpRequestBodySize: "the request is too large",
    wasi.ErrorCode_HttpResponseBodySize: "the response is too large",
}
_TIMEOUTS = (
    wasi.ErrorCode_ConnectionTimeout,
    wasi.ErrorCode_ConnectionReadTimeout,
    wasi.ErrorCode_ConnectionWriteTimeout,
    wasi.ErrorCode_HttpResponseTimeout,
)


class TimedOut(Failed):
    """The server took longer than the request allowed."""


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: Headers
    body: bytes
    timeout: float | None


@dataclass(frozen=True)
class Response:
    status: int
    headers: Headers
    body: bytes


def send(request: Request) -> Response:
    """Blocks until the whole response is there."""
    steps = exchange(request)
    try:
        while True:
            next(steps).block()
    except StopIteration as end:
        return cast(Response, end.value)


def exchange(request: Request) -> Generator[Pollable, None, Response]:
    """Yields whatever it must wait for, so that the caller can block or let other tasks run."""
    require_answers()
    headers = request.headers
    if request.body:
        headers = [(name, value) for name, value in headers if name.lower() != "content-length"]
        headers.append(("content-length", b"%d" % len(request.body)))
    head = _head(request.method, request.url, headers)
    try:
        outgoing_body = head.body()
        with outgoing_handler.handle(head, _options(request.timeout)) as pending:
            _write(outgoing_body, request.body)
            with pending.subscribe() as ready:
                yield ready
            outcome = pending.get()
        if not isinstance(outcome, Ok):
            raise Err(wasi.ErrorCode_HttpResponseIncomplete())
        if isinstance(outcome.value, Err):
            raise outcome.value
        with outcome.value.value as response:
            with response.headers() as fields:
                received = fields.entries()
            body = yield from _read(response)
            return Response(response.status(), received, body)
    except Err as error:
        kind = TimedOut if isinstance(error.value, _TIMEOUTS) else Failed
        raise kind(f"The request to {urlsplit(request.url).netloc} failed: {_cause(error.value)}.") from None


def _options(timeout: float | None) -> wasi.RequestOptions:
    options = wasi.RequestOptions()
    if timeout is not None:
        options.set_first_byte_timeout(int(timeout * 1e9))
        options.set_between_bytes_timeout(int(timeout * 1e9))
    return options


def _head(method: str, url: str, headers: Headers) -> wasi.OutgoingRequest:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise Failed(f"The URL {url} must start with https:// or http://.")
    fields = wasi.Fields()
    for name, value in headers:
        try:
            fields.append(name, value)
        except Err:
            raise Failed(f"The header {name} is invalid, or is one that a plugin may not set.") from None
    request = wasi.OutgoingRequest(fields)
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    try:
        request.set_method(wasi.Method_Other(method))
        request.set_scheme(wasi.Scheme_Https() if parts.scheme == "https" else wasi.Scheme_Http())
        request.set_authority(parts.netloc)
        request.set_path_with_query(quote(path, safe=string.punctuation))
    except Err:
        raise Failed(f"{method} {url} is not a valid request.") from None
    return request


def _write(body: wasi.OutgoingBody, data: bytes) -> None:
    try:
        with body.write() as stream:
            for start in range(0, len(data), _WRITE_CHUNK):
                stream.blocking_write_and_flush(data[start : start + _WRITE_CHUNK])
        wasi.OutgoingBody.finish(body, None)
    except Err:
        # A refusal can come before the body is sent, and says more than the broken write does.
        return


def _read(response: wasi.IncomingResponse) -> Generator[Pollable, None, bytes]:
    data = bytearray()
    with response.consume() as body, body.stream() as stream, stream.subscribe() as ready:
        try:
            while True:
                yield ready
                data += stream.read(_READ_CHUNK)
        except Err as error:
            end = error.value
    if isinstance(end, streams.StreamError_LastOperationFailed):
        raise Err(wasi.http_error_code(end.value) or wasi.ErrorCode_HttpResponseIncomplete())
    return bytes(data)


def _cause(code: object) -> str:
    if isinstance(code, wasi.ErrorCode_InternalError) and code.value:
        return code.value
    words = re.findall("[A-Z][a-z]+", type(code).__name__.removeprefix("ErrorCode_"))
    return _CAUSES.get(type(code), " ".join(words).lower())
