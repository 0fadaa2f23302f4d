"""Sends the requests of httpx's two default transports through Cubby."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from .. import _event_loop, _wasi_http
from .._errors import Failed
from . import headers

_UNSUPPORTED_OPTIONS = ("cert", "proxy", "uds")


class _Transport(httpx.BaseTransport, httpx.AsyncBaseTransport):
    def __init__(self, *_: object, **options: object) -> None:
        for name in _UNSUPPORTED_OPTIONS:
            if options.get(name):
                raise ValueError(f"httpx's `{name}` cannot work in a plugin, since Cubby makes the connection.")

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        request.read()
        with _httpx_errors():
            return _response(_wasi_http.send(_request(request)))

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        await request.aread()
        with _httpx_errors():
            return _response(await _event_loop.drive(_wasi_http.exchange(_request(request))))


def adapt() -> None:
    # The clients make their transports by the names in their own module.
    for module in (httpx, httpx._client):
        vars(module).update(HTTPTransport=_Transport, AsyncHTTPTransport=_Transport)


@contextmanager
def _httpx_errors() -> Iterator[None]:
    try:
        yield
    except _wasi_http.TimedOut as error:
        raise httpx.ReadTimeout(str(error)) from None
    except Failed as error:
        raise httpx.ConnectError(str(error)) from None


def _request(request: httpx.Request) -> _wasi_http.Request:
    # httpx has already turned a login in the URL into a header.
    url = str(request.url.copy_with(username=None, password=None))
    fields = [(name.decode("latin-1"), value) for name, value in request.headers.raw]
    timeout = request.extensions.get("timeout", {}).get("read")
    return _wasi_http.Request(request.method, url, headers.to_send(fields, url), request.content, timeout)


def _response(response: _wasi_http.Response) -> httpx.Response:
    fields = [(name.encode(), value) for name, value in response.headers]
    return httpx.Response(response.status, headers=fields, stream=httpx.ByteStream(response.body))
