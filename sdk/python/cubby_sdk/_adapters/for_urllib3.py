"""urllib3, which requests uses, opens its own sockets and does its own TLS. Here it gets a `Channel` for both."""

from typing import Any

from urllib3.connection import HTTPConnection
from urllib3.connectionpool import HTTPSConnectionPool

from .for_http_client import Channel

_NOT_ABOUT_TLS = ("host", "port", "timeout", "blocksize", "proxy", "proxy_config")


class _HTTPSConnection(HTTPConnection):
    default_port = 443  # type: ignore[misc]  # The stubs of http.client and urllib3 disagree on its kind.

    def __init__(self, **options: Any) -> None:
        if options.get("cert_file"):
            raise ValueError("A plugin cannot present a client certificate, since Cubby makes the connection.")
        super().__init__(**{name: value for name, value in options.items() if name in _NOT_ABOUT_TLS})

    def connect(self) -> None:
        super().connect()
        # Cubby checks every certificate.
        self.is_verified = True


def adapt() -> None:
    setattr(HTTPConnection, "_new_conn", lambda connection: Channel(connection))  # noqa: B010
    setattr(HTTPSConnectionPool, "ConnectionCls", _HTTPSConnection)  # noqa: B010
