"""Makes a connection by socket fail with its remedy. A name lookup would otherwise trap."""

import socket
from typing import NoReturn


def adapt() -> None:
    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex"):
        setattr(socket, name, _refuse)


def _refuse(*_: object, **__: object) -> NoReturn:
    raise socket.gaierror(
        "A plugin has no sockets. Send HTTP requests with cubby_sdk.http, httpx, requests or urllib.request."
    )
