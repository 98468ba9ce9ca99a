"""What every call shares: the client's parts, its driver, and where an operation runs."""

from collections.abc import Callable, Collection
from functools import cache
from typing import TypeVar

from ..._model import checks
from ..._model.ids import read_job_id
from ..._model.views import (
    JobSnapshot,
)
from ...spec import (
    Debouncing,
    Dependencies,
    Driver,
    JobFilter,
    JobRecord,
    Labels,
    Operation,
)
from ...spec._features import offers, require
from ...spec._inline import inline_scope
from ..codec import JobCodec, to_snapshot
from ..connections import Connections
from ..host import WorkerHost
from ..producer import Producer
from ..registry import Registry
from ..waiting import waiters_of

T = TypeVar("T")


def read_bound(name: str, job_id: str | None) -> str | None:
    return None if job_id is None else read_job_id(job_id) or checks.refuse(name, "a job's id", job_id)


def page_start(limit: int, before: str | None) -> str | None:
    checks.check_int("limit", limit, low=0)
    return read_bound("before", before)


@cache
def _stores_everything(kind: type) -> bool:
    return all(issubclass(kind, feature) for feature in (Labels, Debouncing, Dependencies))


class CallsBase:
    """With `blocking`, no call ever suspends."""

    def __init__(
        self,
        connections: Connections,
        registry: Registry,
        host: WorkerHost,
        current_tx: Callable[[], object] | None,
        *,
        blocking: bool,
    ) -> None:
        self._connections, self._registry, self._host = connections, registry, host
        self._current_tx, self._blocking = current_tx, blocking
        self._codec = JobCodec(registry, host.settings.max_payload_bytes)
        self._producer = Producer(registry, self._codec, host.events)
        self._waiters = waiters_of(connections)

    @property
    def _driver(self) -> Driver:
        return self._connections.driver

    def _driver_for(self, matching: JobFilter) -> Driver:
        if matching.by_label:
            require(self._driver, Labels, "tasks, groups or tags")
        return self._driver

    def _driver_storing(self, jobs: Collection[JobRecord]) -> Driver:
        """An older driver would drop what it does not know."""
        if _stores_everything(type(driver := self._driver)):
            return driver
        if not offers(driver, Labels) and any(job.task or job.group or job.tags for job in jobs):
            require(driver, Labels, "tasks, groups or tags")
        if not offers(driver, Debouncing) and any(job.debounce for job in jobs):
            require(driver, Debouncing, "debouncing")
        if not offers(driver, Dependencies) and any(job.parent_ids for job in jobs):
            require(driver, Dependencies, "dependencies")
        return driver

    def _tx_or_current(self, tx: object) -> object:
        return self._current_tx() if tx is None and self._current_tx else tx

    async def _run(
        self, operation: Callable[[], Operation[T]], tx: object = None, *, writes: bool = True
    ) -> T:
        if (scope := inline_scope()) is not None and scope.serves(self._connections, tx):
            return await scope.run(operation, blocking=self._blocking, writes=writes)
        if tx is None:
            self._connections.guard("query")
        return await self._connections.run_or_join(tx, operation, blocking=self._blocking, writes=writes)

    async def _read(
        self, matching: JobFilter, limit: int, before: str | None, tx: object
    ) -> list[JobSnapshot]:
        stored = await self._run(
            lambda: self._driver_for(matching).get_jobs(matching, limit, before), tx, writes=False
        )
        return [to_snapshot(job) for job in stored]
