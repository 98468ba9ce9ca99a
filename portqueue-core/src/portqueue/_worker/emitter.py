"""Hands events to listeners, and keeps the listeners' failures away from jobs."""

import asyncio
import inspect
import logging
import threading
from collections.abc import Awaitable, Callable
from contextvars import Context
from typing import Any, NamedTuple

from .._model.errors import PortQueueError
from .._model.events import ErrorEvent, PortQueueEvent, QueueEvent
from .._model.views import describe_error
from .._runtime.loops import running_loop, shared_thread, wait_for_all
from ..spec._inline import inline_scope
from .logs import log, log_exception, printable


class _Subscription(NamedTuple):
    listener: Callable[[Any], object]
    queue: str | None


class Emitter:
    """Safe from any thread. Test `kind in emitter.listeners` before building an event on a hot path."""

    def __init__(self) -> None:
        self.listeners: dict[PortQueueEvent, tuple[_Subscription, ...]] = {}
        self.paused_as_last_told: dict[str, bool] = {}
        self.member: str | None = None
        """The client's name, if it is one of several that share a log."""
        self._lock = threading.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    def subscribe(
        self, kind: PortQueueEvent, listener: Callable[[Any], object], queue: str | None
    ) -> Callable[[], None]:
        subscription = _Subscription(listener, queue)
        with self._lock:
            self.listeners[kind] = (*self.listeners.get(kind, ()), subscription)

        def unsubscribe() -> None:
            with self._lock:
                if rest := tuple(
                    other for other in self.listeners.get(kind, ()) if other is not subscription
                ):
                    self.listeners[kind] = rest
                else:
                    self.listeners.pop(kind, None)

        return unsubscribe

    def emit(self, kind: PortQueueEvent, event: object) -> None:
        queue = getattr(event, "queue", None)
        for listener, wanted in self.listeners.get(kind, ()):
            if wanted is None or wanted == queue:
                self.call(listener, event, about=event)

    def tell_pause(self, queue: str, *, paused: bool) -> None:
        """Emit a pause or resume once, though both the caller and this process's consumer learn of it."""
        with self._lock:
            if queue in self.paused_as_last_told:
                if self.paused_as_last_told[queue] == paused:
                    return
                self.paused_as_last_told[queue] = paused
        self.emit(
            PortQueueEvent.QUEUE_PAUSED if paused else PortQueueEvent.QUEUE_RESUMED, QueueEvent(queue=queue)
        )

    def report(
        self, error: BaseException, doing: str, *, queue: str | None = None, job_id: str | None = None
    ) -> None:
        """Log and emit a failure that has no caller to reach."""
        doing = f"For {self.member}: {doing}" if self.member else doing
        words = "%s failed: %s", doing, printable(describe_error(error).message)
        facts = {"client": self.member} if self.member else {}
        if isinstance(error, PortQueueError):  # its message names the cause, and its traceback is ours
            log.error(*words, extra=facts)
        else:
            log_exception(log, logging.ERROR, error, *words, **facts)
        self.emit(PortQueueEvent.ERROR, ErrorEvent(error=error, queue=queue, job_id=job_id))

    def call(self, function: Callable[..., object], *args: object, about: object) -> None:
        """Call users' code that must not disturb its caller. What it leaves to await runs apart."""
        try:
            result = function(*args)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            self._blame(error, about)
        else:
            if inspect.isawaitable(result):
                self.run_in_background(result, about)

    def run_in_background(
        self, work: Awaitable[object], about: object, context: Context | None = None
    ) -> None:
        async def guarded() -> None:
            try:
                await work
            except (Exception, SystemExit) as error:
                self._blame(error, about)

        if (scope := inline_scope()) is not None:
            scope.deferred.append(guarded())
            return
        if (loop := running_loop()) is None:
            shared_thread().loop.call_soon_threadsafe(self.run_in_background, work, about, context)
            return
        task = loop.create_task(guarded(), context=context)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def drain(self, timeout_seconds: float) -> None:
        """Wait for the listeners and hooks that run on this loop."""
        loop = asyncio.get_running_loop()
        await wait_for_all([task for task in self._tasks.copy() if task.get_loop() is loop], timeout_seconds)

    def _blame(self, error: BaseException, about: object) -> None:
        log_exception(log, logging.ERROR, error, "A listener or hook failed.")
        if not isinstance(about, ErrorEvent):
            queue, job_id = getattr(about, "queue", None), getattr(about, "job_id", None)
            self.emit(PortQueueEvent.ERROR, ErrorEvent(error=error, queue=queue, job_id=job_id))
