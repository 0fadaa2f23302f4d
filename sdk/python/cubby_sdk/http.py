"""A small HTTP client for the hosts that the user granted. Cubby adds any secret on the way out.

httpx, requests and `urllib.request` work too, under the same grants.
"""

import json as _json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack
from urllib.parse import quote, urlencode, urljoin, urlsplit

from . import _wasi_http
from ._errors import Failed
from ._types import dump

_MAX_REDIRECTS = 5
_QUOTED_CHARACTERS = 300


class Options(TypedDict, total=False):
    """What a request may hold besides its method and URL.

    Attributes:
        query: Escaped and added to the URL. A `None` is left out.
        json: A value to send as JSON.
        timeout: The longest wait for the next part of the response, in seconds.
    """

    query: Mapping[str, object]
    headers: Mapping[str, str]
    json: object
    body: bytes | str
    timeout: float


@dataclass(frozen=True)
class Response:
    """A whole response. The names of its headers are in lower case."""

    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        try:
            return _json.loads(self.body)
        except ValueError as error:
            raise Failed(f"The response is not the JSON that was expected: {error}") from None

    def success(self) -> "Response":
        """The response if its status is 2xx. Otherwise it raises an error that quotes the start of the body."""
        if not 200 <= self.status < 300:
            raise Failed(f"The server answered {self.status}: {self.text[:_QUOTED_CHARACTERS].strip()}")
        return self


def escape(text: str) -> str:
    """Escapes text for use as one segment of a URL's path."""
    return quote(text, safe="")


def get(url: str, **options: Unpack[Options]) -> Response:
    """Sends a GET, and follows up to five redirects. Each host on the way needs its own grant."""
    return request("GET", url, **options)


def post(url: str, **options: Unpack[Options]) -> Response:
    return request("POST", url, **options)


def request(method: str, url: str, **options: Unpack[Options]) -> Response:
    """Sends a request and reads the whole response, whatever its status."""
    method = method.upper()
    headers = {name.lower(): value for name, value in options.get("headers", {}).items()}
    body = options.get("body", b"")
    if "json" in options:
        body = dump(options["json"])
        headers.setdefault("content-type", "application/json")
    data = body.encode() if isinstance(body, str) else body
    url = _with_query(url, options.get("query", {}))
    for _ in range(_MAX_REDIRECTS + 1):
        response = _send(method, url, headers, data, options.get("timeout"))
        if method != "GET" or response.status not in (301, 302, 303, 307, 308) or "location" not in response.headers:
            return response
        old_origin, url = urlsplit(url)[:2], urljoin(url, response.headers["location"])
        if urlsplit(url)[:2] != old_origin:
            headers = {name: value for name, value in headers.items() if name not in ("authorization", "cookie")}
    raise Failed(f"{url} redirects more than {_MAX_REDIRECTS} times.")


def _send(method: str, url: str, headers: dict[str, str], body: bytes, timeout: float | None) -> Response:
    fields = [(name, value.encode()) for name, value in headers.items()]
    response = _wasi_http.send(_wasi_http.Request(method, url, fields, body, timeout))
    received: dict[str, list[str]] = {}
    for name, value in response.headers:
        received.setdefault(name.lower(), []).append(value.decode(errors="replace"))
    return Response(response.status, {name: ", ".join(values) for name, values in received.items()}, response.body)


def _with_query(url: str, query: Mapping[str, object]) -> str:
    pairs = {
        key: dump(value) if isinstance(value, bool) else value for key, value in query.items() if value is not None
    }
    parts = urlsplit(url)
    joined = "&".join(filter(None, [parts.query, urlencode(pairs, doseq=True, quote_via=quote)]))
    return parts._replace(query=joined).geturl()
