"""An asyncio event loop that waits on WASI's pollables. The stock one needs sockets."""

import asyncio
import contextlib
import inspect
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import Executor
from typing import TypeVar, TypeVarTuple, cast

from wit_world.imports import monotonic_clock, poll
from wit_world.imports.poll import Pollable

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class _Selector:
    """`BaseEventLoop` calls `select` once in each turn, with the time until its next timer."""

    def __init__(self) -> None:
        self.waiting: dict[asyncio.Future[None], Pollable] = {}

    def select(self, timeout: float | None) -> list[asyncio.Future[None]]:
        futures = list(self.waiting)
        pollables = list(self.waiting.values())
        if timeout is None and not pollables:
            raise RuntimeError("every task is waiting for another, so the call would never end")
        if timeout == 0 and not pollables:
            return []
        with contextlib.ExitStack() as timers:
            if timeout is not None:
                pollables.append(timers.enter_context(monotonic_clock.subscribe_duration(int(timeout * 1e9))))
            return [futures[index] for index in poll.poll(pollables) if index < len(futures)]


class EventLoop(asyncio.BaseEventLoop):
    def __init__(self) -> None:
        super().__init__()
        self._selector = _Selector()

    async def wait_for(self, pollable: Pollable) -> None:
        ready = self.create_future()
        self._selector.waiting[ready] = pollable
        try:
            await ready
        finally:
            del self._selector.waiting[ready]

    def run_in_executor(
        self, executor: Executor | None, func: Callable[[*Arguments], T], *args: *Arguments
    ) -> asyncio.Future[T]:
        """There are no threads, so the function runs at once. `asyncio.to_thread` comes here too."""
        outcome: asyncio.Future[T] = self.create_future()
        try:
            outcome.set_result(func(*args))
        except Exception as error:  # noqa: BLE001
            outcome.set_exception(error)
        return outcome

    def _process_events(self, events: list[asyncio.Future[None]]) -> None:
        for ready in events:
            if not ready.done():
                ready.set_result(None)

    def _write_to_self(self) -> None:
        """Only another thread would need to wake the loop."""


def result_of(value: object) -> object:
    """Runs what an `async def` returned to its end. Any other value is its own result."""
    if not inspect.isawaitable(value):
        return value
    return asyncio.run(_awaited(value))


async def drive(steps: Generator[Pollable, None, T]) -> T:
    """Runs a generator that yields what it waits for, and lets other tasks run meanwhile."""
    loop = cast(EventLoop, asyncio.get_running_loop())
    # Closing the generator drops its handles, which ends the request of a cancelled task.
    with contextlib.closing(steps):
        try:
            while True:
                await loop.wait_for(next(steps))
        except StopIteration as end:
            return cast(T, end.value)


async def _awaited(value: Awaitable[T]) -> T:
    return await value
