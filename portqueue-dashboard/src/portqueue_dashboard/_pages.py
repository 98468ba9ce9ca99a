"""The pages that sum things up. None of them changes anything."""

import asyncio
from collections import defaultdict
from datetime import timedelta
from functools import partial

from starlette.requests import Request
from starlette.responses import Response

from portqueue import JobStatus, PortQueue

from ._chart import WINDOWS, Chart, Window
from ._failures import read_failures
from ._reading import if_offered, read_consumers, read_queues, totals_of
from ._render import render
from ._selection import read_number

# With this many jobs to go through, a page is sent without its slow part, which the browser then asks for.
_LONG_HISTORY = 250_000
_MANY_ROWS = 20_000

_GROUPS_SHOWN, _GROUPS_OF_ONE_QUEUE = 50, 1000
_OVERDUE = timedelta(seconds=30)


def _window(request: Request) -> Window:
    return WINDOWS.get(request.query_params.get("window", ""), WINDOWS["hour"])


class Pages:
    def __init__(self, pq: PortQueue) -> None:
        self._pq = pq
        self._charted: set[str] = set()

    async def overview(self, request: Request) -> Response:
        window, with_chart = _window(request), "chart" in request.query_params
        chart = partial(
            self._pq.get_throughput, period_seconds=window.period_seconds, periods=window.periods, exact=True
        )
        # The queues seldom change, so the chart need not wait for the counts that name them.
        expected = self._charted if with_chart else set()
        queues, consumers, periods = await asyncio.gather(
            self._pq.get_queues(), read_consumers(self._pq), chart(expected)
        )
        self._charted = {
            each.name for each in queues if each.counts[JobStatus.COMPLETED] or each.counts[JobStatus.FAILED]
        }
        totals = totals_of(queues)
        with_chart |= totals[JobStatus.COMPLETED] + totals[JobStatus.FAILED] < _LONG_HISTORY
        if with_chart and not self._charted <= expected:
            periods = await chart(self._charted)
        due = [each for each in queues if each.oldest_due_seconds is not None]
        return render(
            request,
            "overview",
            queues=queues,
            totals=totals,
            longest_wait=max(due, key=lambda each: each.oldest_due_seconds or 0, default=None),
            consumers=len(consumers),
            consumed=set().union(*consumers.values()),
            chart=Chart(window, periods) if with_chart else None,
            shown=window,
            windows=WINDOWS,
        )

    async def failures(self, request: Request) -> Response:
        as_of, query = await self._pq.get_time(), request.query_params
        queues = await read_queues(self._pq, query.get("queue") or None)
        totals = {each.name: count for each in queues if (count := each.counts[JobStatus.FAILED])}
        is_whole = "whole" in query or sum(totals.values()) < _MANY_ROWS
        found = await asyncio.gather(*(read_failures(self._pq, name) for name in totals)) if is_whole else []
        return render(
            request,
            "failures",
            as_of=as_of,
            totals=totals,
            queues=sorted((each for each in found if each.total), key=lambda each: -each.total),
            is_whole=is_whole,
            only_type=query.get("type"),
            start=read_number(query, "start") or 0,
        )

    async def tasks(self, request: Request) -> Response:
        window, is_whole = _window(request), "whole" in request.query_params
        is_whole = is_whole or len(await self._pq.get_job_ids(limit=_MANY_ROWS)) < _MANY_ROWS
        seconds = window.period_seconds * window.periods
        newest = None if is_whole else _MANY_ROWS
        tasks = await if_offered(self._pq.get_task_stats(period_seconds=seconds, among_newest=newest))
        return render(
            request,
            "tasks",
            tasks=tasks,
            newest=newest,
            minutes=seconds / 60,
            shown=window,
            windows=WINDOWS,
        )

    async def groups(self, request: Request) -> Response:
        name = request.query_params.get("queue") or None
        names = [each.name for each in await self._pq.get_queues()] if name is None else [name]
        most = _GROUPS_SHOWN if name is None else _GROUPS_OF_ONE_QUEUE
        found = await asyncio.gather(
            *(if_offered(self._pq.get_groups(each, limit=most + 1)) for each in names)
        )
        declared = {
            queue: limits for each in await self._pq.get_instances() for queue, limits in each.limits.items()
        }
        queues = {
            queue: groups for queue, groups in zip(names, found, strict=True) if groups or queue in declared
        }
        return render(request, "groups", queues=queues, declared=declared, most=most, name=name)

    async def schedules(self, request: Request) -> Response:
        now, schedules, consumers = await asyncio.gather(
            self._pq.get_time(), self._pq.get_schedules(), read_consumers(self._pq)
        )
        consumed = set().union(*consumers.values())
        return render(request, "schedules", schedules=schedules, consumed=consumed, late=now - _OVERDUE)

    async def instances(self, request: Request) -> Response:
        processes = defaultdict(list)
        for process in await if_offered(self._pq.get_processes()):
            processes[process.instance_name].append(process)
        instances = await self._pq.get_instances()
        return render(
            request,
            "instances",
            running=[each for each in instances if each.alive or each.name in processes],
            absent=[each for each in instances if not (each.alive or each.name in processes)],
            processes=processes,
        )
