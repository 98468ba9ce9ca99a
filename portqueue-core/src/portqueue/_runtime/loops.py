"""Event loops on threads of their own, and small tools for waiting on one."""

import asyncio
import contextvars
import random
import threading
from collections.abc import Callable, Collection, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from .forks import abandon, reset_after_fork
from .native import NativeQueue, new_loop, start_thread

T = TypeVar("T")

_WAIT_SLICES = 5


class LoopThread:
    """An event loop on a daemon thread, so that it never holds up the interpreter's exit."""

    def __init__(self, name: str) -> None:
        self._stopping = asyncio.Event()
        made: NativeQueue[asyncio.AbstractEventLoop | Exception] = NativeQueue()
        start_thread(lambda: self._serve(made.put), name)
        if isinstance(loop := made.get(), Exception):
            raise loop
        self.loop = loop

    def _serve(self, report: Callable[[asyncio.AbstractEventLoop | Exception], None]) -> None:
        runner = asyncio.Runner(loop_factory=new_loop)
        try:
            report(contextvars.Context().run(runner.get_loop))
        except Exception as error:
            report(error)
            return
        with runner:
            runner.run(self._stopping.wait())

    def submit(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        """Run a coroutine on the loop, from any thread."""
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop)

    def stop(self) -> None:
        """Cancel what runs on the loop, and end the thread."""
        call_on(self.loop, self._stopping.set)


class Alarm:
    """Wakes one waiting task. A ring while nobody waits is kept for the next wait."""

    def __init__(self) -> None:
        self._rung = False
        self._waiter: asyncio.Future[None] | None = None

    def ring(self) -> None:
        self._rung = True
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    async def wait(self, timeout_seconds: float) -> None:
        if not self._rung:
            loop = asyncio.get_running_loop()
            self._waiter = loop.create_future()
            timer = loop.call_later(timeout_seconds, self.ring)
            try:
                await self._waiter
            finally:
                timer.cancel()
        self._rung = False


def running_loop() -> asyncio.AbstractEventLoop | None:
    return asyncio._get_running_loop()


def call_on(loop: asyncio.AbstractEventLoop, function: Callable[..., object], *args: object) -> None:
    """Call a function on a loop from any thread, unless that loop has closed."""
    if running_loop() is loop:
        function(*args)
    else:
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(function, *args)


def spawn(coroutine: Coroutine[Any, Any, T], name: str) -> asyncio.Task[T]:
    """Start a background task that inherits nothing, such as an open transaction, from whoever started it."""
    return asyncio.get_running_loop().create_task(coroutine, name=name, context=contextvars.Context())


async def wait_for_all(tasks: Collection[asyncio.Future[Any]], timeout_seconds: float) -> None:
    """Wait in slices, so that a freeze of this process costs the tasks only a part of their time."""
    pending = set(tasks)
    for _ in range(_WAIT_SLICES):
        if pending:
            _, pending = await asyncio.wait(pending, timeout=max(timeout_seconds, 0) / _WAIT_SLICES)


async def cancel_all(tasks: Collection[asyncio.Future[Any]], timeout_seconds: float = 1) -> None:
    for task in tasks:
        task.cancel()
    await wait_for_all(tasks, timeout_seconds)


def backoff_seconds(failures: int, *, first: float, cap: float) -> float:
    """Return a doubling wait with jitter, so that many processes don't retry in step."""
    return min(cap, first * 2.0 ** min(failures - 1, 32)) * random.uniform(0.5, 1)


class SharedThread:
    """A loop that starts at its first use, and lasts as long as the process."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()
        self._thread: LoopThread | None = None
        reset_after_fork(self)

    def get(self) -> LoopThread:
        with self._lock:
            self._thread = self._thread or LoopThread(self._name)
            return self._thread

    def _after_fork(self) -> None:
        abandon(self._thread)
        self._lock, self._thread = threading.Lock(), None


shared_thread = SharedThread("portqueue-sync").get
"""Serves the blocking calls of every client in the process."""
