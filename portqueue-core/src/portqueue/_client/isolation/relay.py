"""Stands in a child for the heartbeat, pool and driver, so that a job's methods work as in the worker."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from ..._model.job import Report
from ..._model.status import JobStatus
from ..._runtime.loops import shared_thread
from ..._worker.held import HeldJob
from ..._worker.isolation.messages import Channel, LockDoubted, Progressed
from ...spec import Claim, Operation, Pool
from ..connections import Connections

T = TypeVar("T")

_PROGRESS_SECONDS = 0.1


class ClientsPool(Pool):
    """The client's own connections, from any loop. A child that never uses them opens none."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    async def run(self, operation: Callable[[], Operation[T]], *, patient: bool = False) -> T:
        return await (await self._connections.prepare()).run(operation, patient=patient)

    async def close(self) -> None:
        await self._connections.close(blocking=False)


class ClientsDriver:
    """Loads the client's driver at its first use, which would else be a third of every child's start."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    def __getattribute__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_connections").driver, name)


class Relay:
    def __init__(self, channel: Channel, connections: Connections) -> None:
        self._channel, self._connections = channel, connections
        self._quiet_until = 0.0

    def extend(self, claim: Claim, lock_ms: int) -> Future[JobStatus | None]:
        async def renew() -> JobStatus | None:
            driver = self._connections.driver
            return (await self._connections.run(lambda: driver.renew({claim: lock_ms}), blocking=False))[
                claim
            ]

        return shared_thread().submit(renew())

    def check_now(self, held: HeldJob) -> None:
        self._channel.send(LockDoubted(held.claim))

    def report_progress(self, held: HeldJob, report: Report) -> None:
        """Send it at once if it is time, as the handler may go on to hold the GIL. Else send it later."""
        is_first, held.progress = held.progress is None, report
        if is_first or time.monotonic() >= self._quiet_until:
            self._send_progress(held)
        elif not held.progress_is_noted:
            held.progress_is_noted, loop = True, shared_thread().loop
            loop.call_soon_threadsafe(loop.call_later, _PROGRESS_SECONDS, self._send_late_progress, held)

    def _send_late_progress(self, held: HeldJob) -> None:
        held.progress_is_noted = False
        self._send_progress(held)

    def _send_progress(self, held: HeldJob) -> None:
        self._quiet_until = time.monotonic() + _PROGRESS_SECONDS
        if held.progress is not None and held.outcome is None:
            self._channel.send(Progressed(held.claim, held.progress))
