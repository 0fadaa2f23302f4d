"""Gives `asyncio.run`, in the SDK or in the author's own code, a loop that works in the sandbox."""

import asyncio

from .._event_loop import EventLoop


def adapt() -> None:
    for module in (asyncio, asyncio.events):
        vars(module)["new_event_loop"] = EventLoop
