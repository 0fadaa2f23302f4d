"""Sends the requests of `http.client` through Cubby. `urllib.request`, urllib3 and requests are built on it."""

import http
import io
from http import client
from typing import Any, NoReturn

from .. import _wasi_http
from .._errors import Failed
from . import headers

_PROXY_REFUSAL = "A plugin cannot choose a proxy. Cubby uses the one in its own HTTPS_PROXY or HTTP_PROXY."
_PHRASES = {status.value: status.phrase for status in http.HTTPStatus}


class Channel:
    """Stands in for a connection's socket. It gathers one request, and sends it when the response is asked for."""

    def __init__(self, connection: client.HTTPConnection) -> None:
        scheme = "https" if connection.default_port == client.HTTPS_PORT else "http"
        host = f"[{connection.host}]" if ":" in connection.host else connection.host.encode("idna").decode()
        port = "" if connection.port == connection.default_port else f":{connection.port}"
        self._origin = f"{scheme}://{host}{port}"
        self._written = bytearray()
        self.settimeout(connection.timeout)

    def settimeout(self, timeout: object) -> None:
        # The default is a marker object.
        self._timeout = timeout if isinstance(timeout, int | float) else None

    def sendall(self, data: bytes) -> None:
        self._written += data

    def makefile(self, mode: str) -> io.BufferedReader:
        try:
            response = _wasi_http.send(self._request())
        except _wasi_http.TimedOut as error:
            raise TimeoutError(str(error)) from None
        except Failed as error:
            raise ConnectionError(str(error)) from None
        lines = [f"HTTP/1.1 {response.status} {_PHRASES.get(response.status, '')}".encode()]
        lines += [name.encode() + b": " + value for name, value in headers.end_to_end(response.headers)]
        # The library then takes a new channel for its next request.
        lines.append(b"connection: close")
        return io.BufferedReader(io.BytesIO(b"\r\n".join([*lines, b"", response.body])))

    def close(self) -> None:
        self._written.clear()

    def _request(self) -> _wasi_http.Request:
        written = io.BytesIO(self._written)
        method, target, _ = written.readline().decode("latin-1").split(" ")
        if not target.startswith("/"):
            raise Failed(_PROXY_REFUSAL)
        fields = client.parse_headers(written)
        is_chunked = fields.get("transfer-encoding", "").lower() == "chunked"
        body = _join_chunks(written) if is_chunked else written.read()
        url = self._origin + target
        pairs = [(name, value.encode("latin-1")) for name, value in fields.items()]
        return _wasi_http.Request(method, url, headers.to_send(pairs, url), body, self._timeout)


class HTTPSConnection(client.HTTPConnection):
    """Python leaves this class out where it has no `ssl` module. Cubby does the TLS, and checks the certificate."""

    default_port = client.HTTPS_PORT

    def __init__(self, *arguments: Any, context: object = None, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)


def adapt() -> None:
    setattr(client.HTTPConnection, "connect", _connect)  # noqa: B010
    setattr(client.HTTPConnection, "set_tunnel", _refuse_tunnel)  # noqa: B010
    vars(client)["HTTPSConnection"] = HTTPSConnection
    vars(client)["_create_https_context"] = lambda http_version: None


def _connect(connection: client.HTTPConnection) -> None:
    connection.sock = Channel(connection)


def _refuse_tunnel(*_: object, **__: object) -> NoReturn:
    raise ConnectionError(_PROXY_REFUSAL)


def _join_chunks(written: io.BytesIO) -> bytes:
    body = bytearray()
    while size := int(written.readline(), 16):
        body += written.read(size)
        written.readline()
    return bytes(body)
