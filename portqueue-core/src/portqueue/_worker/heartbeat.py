"""Renews locks from a thread and a connection of its own, so that no handler can starve it."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Protocol

from .._model.clock import to_ms
from .._model.errors import DatabaseUnavailableError, LockLostError
from .._model.job import Report
from .._model.signal import AbortReason
from .._model.status import JobStatus
from .._runtime.loops import Alarm, LoopThread, SharedThread, backoff_seconds, call_on, cancel_all, spawn
from ..spec import Claim, Pool
from .held import HeldJob
from .logs import log
from .outage import Outage
from .progress import ProgressWriter
from .services import Services

RENEWALS_PER_LOCK = 3

_DOING = "Renewing locks"
_LONGEST_TICK_SECONDS = 1
_SHORTEST_PATIENCE_SECONDS = 2
_PING_SECONDS = 20
_BORROWS_BEFORE_WARNING = 3

_THREAD = "portqueue-heartbeat"
_thread_of_sharers = SharedThread(_THREAD).get

_Statuses = dict[Claim, JobStatus | None]


class Holder(Protocol):
    held: set[HeldJob]
    lock_seconds: float

    def abort(self, held: HeldJob, reason: AbortReason) -> None: ...


class Heartbeat:
    """`on_ready` is called on the worker's loop, once the first try at connecting has ended."""

    def __init__(self, services: Services, outage: Outage, on_ready: Callable[[], None]) -> None:
        self._driver, self._workers_pool = services.driver, services.pool
        self._outage, self._on_ready = outage, on_ready
        self._ping_at = 0.0
        self._borrowed: Future[_Statuses] = Future()
        self._borrowed.cancel()
        self._unavailable_in_a_row = self._borrowed_in_a_row = 0
        self._home = asyncio.get_running_loop()
        self._holders: list[Holder] = []
        self._alarm = Alarm()
        self._pool: Pool
        self._stopped = False
        self._ended: Future[None] = Future()
        self._open_pool = services.open_shared_pool or services.driver.open_pool
        self._thread = _thread_of_sharers() if services.open_shared_pool else LoopThread(_THREAD)
        self._task: asyncio.Task[None] | None = None
        self._owns_thread = services.open_shared_pool is None
        self.progress = ProgressWriter(self._driver, self._thread.loop)
        self._thread.submit(self._run())

    def watch(self, holder: Holder) -> None:
        self._holders.append(holder)
        call_on(self._thread.loop, self._alarm.ring)

    def check_now(self, held: HeldJob) -> None:
        held.renew_at = 0
        call_on(self._thread.loop, self._alarm.ring)

    def report_progress(self, held: HeldJob, report: Report) -> None:
        self.progress.report(held, report)

    def extend(self, claim: Claim, lock_ms: int) -> Future[JobStatus | None]:
        if self._stopped:
            raise LockLostError("The worker has shut down, so it holds no locks. Return from the handler.")

        async def renew() -> JobStatus | None:
            return (await self._pool.run(lambda: self._driver.renew({claim: lock_ms})))[claim]

        return self._thread.submit(renew())

    def stop(self) -> Future[None]:
        """Return a future for when the connection is closed."""
        self._stopped = True
        call_on(self._thread.loop, self._thread.loop.call_soon, self._halt)
        return self._ended

    def _halt(self) -> None:
        if self._owns_thread:
            self._thread.stop()
        elif self._task is not None and not self._task.cancelling():
            self._task.cancel()

    async def _run(self) -> None:
        self._pool, self._task = self._open_pool(1), asyncio.current_task()
        failures, reporting = 0, spawn(self.progress.run(self._pool), "portqueue-progress")
        try:
            await self._ping()
            call_on(self._home, self._on_ready)
            while True:
                pause = tick = min(self._lock_seconds() / RENEWALS_PER_LOCK / 2, _LONGEST_TICK_SECONDS)
                try:
                    await self._renew_due(tick)
                except Exception as error:
                    failures += 1
                    pause = backoff_seconds(failures, first=0.02, cap=tick)
                    call_on(self._home, self._outage.failed, _DOING, error)
                else:
                    if failures:
                        failures = 0
                        call_on(self._home, self._outage.worked, _DOING)
                if self._ping_at <= time.monotonic() and not failures:
                    await self._ping()
                await self._alarm.wait(pause)
        finally:
            self._borrowed.cancel()
            await cancel_all([reporting])
            await self._pool.close()
            if self._ended.set_running_or_notify_cancel():
                self._ended.set_result(None)

    async def _ping(self) -> None:
        """Open the connection, or keep it from being retired as idle. The other loops report an outage."""
        self._ping_at = time.monotonic() + _SHORTEST_PATIENCE_SECONDS
        with suppress(Exception):
            async with asyncio.timeout(self._patience_seconds()):
                await self._pool.run(self._driver.check_schema)
            self._ping_at = time.monotonic() + _PING_SECONDS

    def _lock_seconds(self) -> float:
        return min((holder.lock_seconds for holder in self._holders), default=30)

    def _patience_seconds(self) -> float:
        """A silent connection must be replaced while there is still time to renew."""
        return max(self._lock_seconds() / RENEWALS_PER_LOCK, _SHORTEST_PATIENCE_SECONDS)

    async def _renew(self, lock_ms: dict[Claim, int]) -> _Statuses:
        try:
            async with asyncio.timeout(self._patience_seconds()):
                statuses = await self._pool.run(partial(self._driver.renew, lock_ms))
        except DatabaseUnavailableError as error:
            return await self._borrow_or_raise(lock_ms, error)
        except TimeoutError:
            late = DatabaseUnavailableError("The database did not take the renewal in time. Trying again.")
            return await self._borrow_or_raise(lock_ms, late)
        self._unavailable_in_a_row = self._borrowed_in_a_row = 0
        self._ping_at = time.monotonic() + _PING_SECONDS
        return statuses

    async def _borrow_or_raise(self, lock_ms: dict[Claim, int], error: Exception) -> _Statuses:
        """The server may have no connection left for us, so renew on one that the worker holds.

        That renewal is left to finish by itself, since cancelling it would close the connection.
        """
        self._unavailable_in_a_row += 1
        if not self._borrowed.done():
            raise error
        renewal = self._workers_pool.run(partial(self._driver.renew, lock_ms))
        self._borrowed = asyncio.run_coroutine_threadsafe(renewal, self._home)
        if self._unavailable_in_a_row == 1:  # A new connection of our own is the usual cure.
            raise error
        answer = asyncio.wrap_future(self._borrowed)
        answer.add_done_callback(lambda _: answer.cancelled() or answer.exception())
        await asyncio.wait([answer], timeout=_LONGEST_TICK_SECONDS / 2)
        if not answer.done() or answer.cancelled() or answer.exception():
            raise error
        self._borrowed_in_a_row += 1
        if self._borrowed_in_a_row == _BORROWS_BEFORE_WARNING:
            log.warning("Locks are being renewed on the event loop, which handlers must not block: %s", error)
        return answer.result()

    async def _renew_due(self, tick: float) -> None:
        now = time.monotonic()
        due = {
            held: holder
            for holder in self._holders
            for held in holder.held.copy()
            if held.renew_at <= now + tick and now < held.renew_until
        }
        if not due:
            return
        asked_for = {held: held.renew_at for held in due}
        lock_ms = {held.claim: to_ms(holder.lock_seconds) for held, holder in due.items()}
        statuses = await self._renew(lock_ms)
        for held, holder in due.items():
            status = statuses[held.claim]
            if status is JobStatus.ACTIVE:
                held.locked_until = now + holder.lock_seconds
                if held.renew_at == asked_for[held]:  # else a notice came meanwhile, and wants a fresh look
                    held.renew_at = now + holder.lock_seconds / RENEWALS_PER_LOCK
                continue
            held.renew_until = 0
            # COMPLETED can only come from the handler's own commit.
            if status is not JobStatus.COMPLETED and held.outcome is None:
                reason = AbortReason.CANCELLED if status is JobStatus.CANCELLED else AbortReason.LOCK_LOST
                held.signal._fire(reason)  # from here, as the handler may be blocking its loop
                call_on(self._home, holder.abort, held, reason)
