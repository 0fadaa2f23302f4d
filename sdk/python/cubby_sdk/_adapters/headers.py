"""Cubby owns the connection, so the headers that manage one do not pass between it and a library."""

from urllib.parse import urlsplit

from .._wasi_http import Headers

_OF_THE_CONNECTION = ("connection", "keep-alive", "transfer-encoding")


def end_to_end(headers: Headers) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in _OF_THE_CONNECTION]


def to_send(headers: Headers, url: str) -> Headers:
    """A `Host` header that names another host than the URL's stays, so that the request is refused."""
    host = urlsplit(url).hostname
    return [
        (name, value)
        for name, value in end_to_end(headers)
        if name.lower() != "host" or urlsplit(f"//{value.decode('latin-1')}").hostname != host
    ]
