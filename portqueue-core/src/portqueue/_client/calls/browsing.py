"""The awaitable methods that read many jobs without their payloads."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import TypeVar

from ..._model import checks
from ..._model.clock import to_datetime, to_epoch_ms, to_ms
from ..._model.errors import InvalidOptionsError
from ..._model.given import Duration, QueueOrName
from ..._model.ids import read_job_id
from ..._model.previews import PREVIEW_LENGTH, FailureKind, JobPreview, ProcessInfo, TaskStats
from ..._model.status import JobStatus
from ...spec import Browsing, JobFilter, JobOutline, Operation, Presence, Searching
from ...spec._features import offers, require
from ..browsing.failures import FailureSorter
from ..browsing.outlines import has_moved_since, to_preview
from ..browsing.whole_jobs import WholeJobs
from ..codec import to_filter
from ..waiting import ID_OF_NO_JOB
from .base import CallsBase, read_bound

T = TypeVar("T")

_FAILURES_PER_READ = 5000
_IDS_PER_READ = 500
_PART_OF_AN_ID = re.compile(r"[0-9a-f][0-9a-f-]{7,35}")


def read_moment(as_of: datetime | None) -> int | None:
    if as_of is not None and not (isinstance(as_of, datetime) and as_of.tzinfo):
        checks.refuse("as_of", "a datetime with a time zone", as_of)
    return None if as_of is None else to_epoch_ms(as_of)


class BrowsingCalls(CallsBase):
    async def get_time(self) -> datetime:
        """Return the time on the database's clock, in UTC. Read it before you count, for use as `as_of`."""
        return to_datetime(await self._run(lambda: self._browsing().read_clock()))

    async def get_job_ids(
        self,
        *,
        queue: QueueOrName | None = None,
        statuses: Iterable[JobStatus] | None = None,
        task: str | None = None,
        tag: str | None = None,
        group: str | None = None,
        failure_kind: str | None = None,
        as_of: datetime | None = None,
        limit: int = 50,
        before: str | None = None,
        after: str | None = None,
    ) -> list[str]:
        """List the ids of the jobs that match every given filter, newest first.

        Args:
            queue: Only this queue's.
            statuses: Only those in one of these.
            task: Only this task's.
            tag: Only those with this tag.
            group: Only this group's.
            failure_kind: A `FailureKind`'s `key` or `type_key`, for its `FAILED` jobs. It needs `queue`.
            as_of: Leave out the jobs that were added, started, ended or made due after this time.
            limit: The most to list.
            before: For the next page, the last id of this one.
            after: For the previous page, the first id of this one.
        """
        checks.check_int("limit", limit, low=0)
        if before is not None and after is not None:
            raise InvalidOptionsError("Give either before or after.")
        matching, moment = (
            to_filter(None, queue, statuses, task=task, tag=tag, group=group),
            read_moment(as_of),
        )
        bound, descending = read_bound("before", before) or read_bound("after", after), after is None
        if failure_kind is not None and (matching.queue is None or matching.by_label):
            raise InvalidOptionsError("failure_kind needs queue, and cannot go with task, tag or group.")
        if matching.statuses is not None and failure_kind and JobStatus.FAILED not in matching.statuses:
            return []
        found: list[str] = []
        size = limit if moment is None else max(limit, _IDS_PER_READ)
        while len(found) < limit:
            ids, bound = await self._page(matching, failure_kind, size, bound, descending)
            if moment is not None:
                jobs = await self._outlines(ids)
                ids = [each for each in ids if each in jobs and not has_moved_since(jobs[each], moment)]
            found += ids
            if bound is None:
                break
        return sorted(found[:limit], reverse=True)

    async def get_job_previews(self, job_ids: Iterable[str]) -> list[JobPreview]:
        """Describe those of these jobs that exist, in the order given, with the start of each payload."""
        ids = to_filter(job_ids, None, None).ids or []
        jobs = await self._outlines(ids, PREVIEW_LENGTH + 1)
        return [to_preview(jobs[job_id]) for job_id in ids if job_id in jobs]

    async def find_job_ids(self, text: str, *, limit: int = 50) -> list[str]:
        """List, newest first, the jobs whose idempotency, singleton or debounce key is `text`.

        Eight or more characters of an id find its job too. No index serves this, so it reads every job's row.
        """
        key = checks.as_name("text", text)
        checks.check_int("limit", limit, low=0)
        id_part = key.lower() if _PART_OF_AN_ID.fullmatch(key.lower()) else None
        return await self._run(
            lambda: require(self._driver, Searching, "search").find_jobs(key, id_part, limit)
        )

    async def get_dependent_ids(self, job_id: str, *, limit: int = 50) -> list[str]:
        """List the ids of the jobs that `get_dependents` would give."""
        known_id = read_job_id(job_id) or ID_OF_NO_JOB
        checks.check_int("limit", limit, low=0)
        return await self._run(
            lambda: require(self._driver, Searching, "search").get_dependent_ids(known_id, limit)
        )

    async def get_failure_kinds(self, queue: QueueOrName) -> list[FailureKind]:
        """Count all of a queue's `FAILED` jobs by the kind of their error, the most common first."""
        name, sorter, bound = checks.as_queue("queue", queue), FailureSorter(), None
        while True:
            failures, bound = await self._failures(name, bound, descending=True)
            sorter.count(failures)
            if bound is None:
                return sorter.largest_first()

    async def get_task_stats(
        self, *, period_seconds: Duration = 3600, among_newest: int | None = None
    ) -> list[TaskStats]:
        """Count the stored jobs of each task, and those that have ended in the last `period_seconds`.

        With `among_newest`, only that many jobs are read, so the time does not grow with the table.
        """
        if among_newest is not None:
            checks.check_int("among_newest", among_newest)
        period_ms = to_ms(checks.as_seconds("period_seconds", period_seconds, positive=True))
        return await self._run(
            lambda: require(self._driver, Searching, "task counts").get_task_stats(period_ms, among_newest)
        )

    async def get_processes(self) -> list[ProcessInfo]:
        """List the consuming processes one by one, also where they share a name, but none of release 0.1."""
        return await self._run(lambda: require(self._driver, Presence, "list of processes").get_processes())

    async def _page(
        self, matching: JobFilter, failure_kind: str | None, size: int, bound: str | None, descending: bool
    ) -> tuple[list[str], str | None]:
        """Return some ids, and the bound of the next page if there may be one."""
        if failure_kind is not None and matching.queue is not None:
            failures, bound = await self._failures(matching.queue, bound, descending=descending)
            sorter = FailureSorter()
            return [job_id for job_id, error, _ in failures if sorter.is_of_kind(error, failure_kind)], bound
        ids = await self._run(
            lambda: self._browsing(matching).page_ids(matching, size, bound, descending=descending)
        )
        return ids, ids[-1] if len(ids) == size else None

    async def _failures(
        self, queue: str, bound: str | None, *, descending: bool
    ) -> tuple[list[tuple[str, str | None, int]], str | None]:
        rows = await self._run(
            lambda: self._browsing().page_failures(queue, _FAILURES_PER_READ, bound, descending=descending)
        )
        return rows, rows[-1][0] if len(rows) == _FAILURES_PER_READ else None

    async def _outlines(self, ids: Sequence[str], data_length: int = 0) -> dict[str, JobOutline]:
        def outline(some: Sequence[str]) -> Operation[list[JobOutline]]:
            return self._browsing().outline_jobs(some, data_length)

        found, distinct = {}, sorted(set(ids))
        for start in range(0, len(distinct), _IDS_PER_READ):
            jobs = await self._run(partial(outline, distinct[start : start + _IDS_PER_READ]))
            found.update({job.id: job for job in jobs})
        return found

    def _browsing(self, matching: JobFilter | None = None) -> Browsing:
        driver = self._driver if matching is None else self._driver_for(matching)
        return require(driver, Browsing, "previews") if offers(driver, Browsing) else WholeJobs(driver)
