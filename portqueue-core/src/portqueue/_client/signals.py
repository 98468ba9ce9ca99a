"""Runs a client until the process is told to stop."""

import asyncio
import os
import signal
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from .._model.errors import PortQueueError
from .._runtime.loops import cancel_all, running_loop

GRACEFULLY, AT_ONCE = 1, 2

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_applications_handlers: dict[signal.Signals, Any] = {}


class Stoppable(Protocol):
    async def shutdown(self, timeout_seconds: float) -> None: ...


class StopSwitch:
    """How urgently the process is to stop. Listeners may be called from a signal handler or any thread."""

    def __init__(self) -> None:
        self.urgency = self._signals = 0
        self.listeners: list[Callable[[int], object]] = []

    def request(self, urgency: int) -> None:
        if urgency > self.urgency:
            self.urgency = urgency
            for listener in self.listeners:
                listener(urgency)

    @contextmanager
    def wired_to_signals(self) -> Iterator[None]:
        """Count signals apart from other requests, as a supervisor and its children may get the same one."""

        def count(*_: object) -> None:
            self._signals += 1
            self.request(min(self._signals, AT_ONCE))

        _applications_handlers.update({number: signal.signal(number, count) for number in _STOP_SIGNALS})
        try:
            yield
        finally:
            _restore_handlers()


def run_forever(client: Stoppable, timeout_seconds: float, start: Callable[[], Awaitable[None]]) -> None:
    if running_loop() is not None or threading.current_thread() is not threading.main_thread():
        raise PortQueueError(
            "run() needs the main thread, with no event loop. Elsewhere use init() and shutdown()."
        )

    async def work() -> None:
        await start()
        await asyncio.Future()

    serve_until_signal(client, timeout_seconds, StopSwitch(), work)


def serve_until_signal(
    client: Stoppable,
    timeout_seconds: float,
    switch: StopSwitch,
    work: Callable[[], Coroutine[Any, Any, None]],
) -> None:
    """Shut down when `work` ends or on the first signal, and bring the deadline to now on the second."""
    with switch.wired_to_signals():
        asyncio.run(_serve(client, timeout_seconds, switch, work))


async def _serve(
    client: Stoppable,
    timeout_seconds: float,
    switch: StopSwitch,
    work: Callable[[], Coroutine[Any, Any, None]],
) -> None:
    loop = asyncio.get_running_loop()
    first, second = asyncio.Event(), asyncio.Event()

    def note_urgency() -> None:
        for event in (first, second)[: switch.urgency]:
            event.set()

    async def hurry() -> None:
        await second.wait()
        await client.shutdown(0)

    switch.listeners.append(lambda _: loop.is_closed() or loop.call_soon_threadsafe(note_urgency))
    note_urgency()
    working, signalled, hurrying = map(loop.create_task, (work(), first.wait(), hurry()))
    try:
        await asyncio.wait([working, signalled], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            working.result()
    finally:
        await cancel_all([working, signalled])
        await client.shutdown(timeout_seconds)
        await cancel_all([hurrying])


def _restore_handlers() -> None:
    while _applications_handlers:
        signal.signal(*_applications_handlers.popitem())


def _mask(how: int) -> None:
    if _applications_handlers:
        signal.pthread_sigmask(how, _STOP_SIGNALS)


def _restore_in_child() -> None:
    if _applications_handlers:
        _restore_handlers()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)


# A process that a handler forks must die of SIGTERM, also of one that is sent the moment it exists.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _mask(signal.SIG_BLOCK),
        after_in_parent=lambda: _mask(signal.SIG_UNBLOCK),
        after_in_child=_restore_in_child,
    )
