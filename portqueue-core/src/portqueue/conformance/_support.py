"""Helpers that the suite's tests share."""

import asyncio
import inspect
import secrets
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

from .. import AddResult, Job, JobSnapshot, JobStatus, Limiter, NewJob, PortQueue, PortQueueEvent

T = TypeVar("T")

PATIENCE_SECONDS = 30
"""How long a test waits for something that should happen at once."""

LOCK_SECONDS = 1.5
"""A lock that a test can outlast, and that a worker keeps though the machine stalls for a second."""

NEVER_SECONDS = 3600
"""A wait that no test outlasts."""


def unique_prefix() -> str:
    return f"c{secrets.token_hex(4)}_"


def brisk(**options: Any) -> Limiter:
    """Return a limiter that polls often, so that a test holds on engines that send no notices."""
    return Limiter(**{"poll_interval_seconds": 0.05, **options})


async def consume(pq: PortQueue, queue: str, handler: Callable[..., Any], **limits: Any) -> None:
    """Declare a queue with those `Limiter` options, and start the client."""
    pq.create_queue(queue, handler=handler, limiter=brisk(**limits))
    await pq.init()


async def echo(job: Job[Any]) -> Any:
    return job.data


class Gate:
    """Holds each job that `handle` is given until the test sets `opened`."""

    def __init__(self) -> None:
        self.jobs: list[Job[Any]] = []
        self.opened = asyncio.Event()

    async def handle(self, job: Job[Any]) -> Any:
        self.jobs.append(job)
        await self.opened.wait()
        return job.data

    async def holds(self, count: int) -> None:
        await eventually(lambda: len(self.jobs) >= count)


async def add_numbered(pq: PortQueue, queue: str, count: int) -> list[AddResult]:
    return await pq.add_jobs([NewJob(queue, number) for number in range(count)])


async def eventually(condition: Callable[[], Any], timeout_seconds: float = PATIENCE_SECONDS) -> Any:
    """Call a plain or async function until its value is truthy, and return that value."""
    deadline, pause = time.monotonic() + timeout_seconds, 0.002
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        if time.monotonic() > deadline:
            raise AssertionError(f"The condition was still {value!r} after {timeout_seconds} seconds.")
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, 0.05)


async def climbs_to(total: int, count: Callable[[], int]) -> None:
    """Wait for much work. A pause fails the test, and a slow pace does not."""
    done = 0
    while done < total:
        done = await eventually(partial(_count_above, done, count))


def _count_above(least: int, count: Callable[[], int]) -> int:
    return now if (now := count()) > least else 0


async def reaches(pq: PortQueue, job_id: str, status: JobStatus) -> JobSnapshot:
    """Wait until a job is stored with that status."""

    async def read() -> JobSnapshot | None:
        job = await pq.get_job(job_id)
        return job if job and job.status is status else None

    snapshot: JobSnapshot = await eventually(read)
    return snapshot


async def finished(pq: PortQueue, added: AddResult) -> JobSnapshot:
    return await pq.wait_for_job(added.job_id, timeout_seconds=PATIENCE_SECONDS)


async def all_finished(pq: PortQueue, added: Iterable[AddResult]) -> list[JobSnapshot]:
    return [await finished(pq, one) for one in added]


async def counts(pq: PortQueue, queue: str) -> dict[JobStatus, int]:
    """Return a queue's counts, less the zeros."""
    return {status: count for status, count in (await pq.get_queue_stats(queue)).counts.items() if count}


def record(pq: PortQueue, event: PortQueueEvent, queue: str | None = None) -> list[Any]:
    """Return a list that gathers the client's events of one kind."""
    heard: list[Any] = []
    pq.on(event, heard.append, queue=queue)
    return heard


def in_thread(function: Callable[[], T]) -> asyncio.Future[T]:
    """Start a function on a daemon thread, which cannot hold up the run if the function hangs."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def call() -> None:
        try:
            result.set_result(function())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return asyncio.wrap_future(result)


class RollBackError(Exception):
    """Raised inside `driver.transaction()` to roll it back."""
