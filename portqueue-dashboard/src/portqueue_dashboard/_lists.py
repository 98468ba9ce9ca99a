"""The page that lists jobs."""

import asyncio
import difflib

from starlette.requests import Request
from starlette.responses import Response

from portqueue import PortQueue, QueueStats

from ._reading import read_queues, totals_of
from ._render import render
from ._selection import STATUSES, Selection

JOBS_PER_PAGE = 50
_MOST_COUNTED = 2000


Counts = dict[str | None, int | None]
Page = tuple[list[str], bool, bool]
"""Its ids, and whether there are newer and older jobs."""


def _by_status(queues: list[QueueStats]) -> Counts:
    totals = totals_of(queues)
    by_name: Counts = {name: sum(totals[each] for each in statuses) for name, statuses in STATUSES.items()}
    return {None: totals.total(), **by_name}


def _page_among(newest: list[str], before: str | None, after: str | None) -> Page | None:
    """Give `None` if those ids do not settle it."""
    if (bound := after or before) is not None and bound not in newest:
        return None
    start = 0 if bound is None else newest.index(bound) + (-JOBS_PER_PAGE if after else 1)
    start, end = max(start, 0), max(start, 0) + JOBS_PER_PAGE
    is_cut_off = len(newest) > _MOST_COUNTED and end >= len(newest)
    return None if is_cut_off else (newest[start:end], start > 0, end < len(newest))


class JobLists:
    def __init__(self, pq: PortQueue) -> None:
        self._pq = pq

    async def page(self, request: Request) -> Response:
        pq, query, selection = self._pq, request.query_params, Selection.read(request.query_params)
        as_of = await pq.get_time()  # first, so that every job which an action may take has been counted
        bounds = query.get("before") or None, query.get("after") or None
        queues: list[QueueStats] = []
        if selection.labels or selection.kind:
            counts, (ids, has_newer, has_older) = await self._count_and_page(selection, *bounds)
        else:
            queues, (ids, has_newer, has_older) = await asyncio.gather(
                read_queues(pq, selection.queue), self._ids(selection, *bounds)
            )
            counts = _by_status(queues)
        queue = queues[0] if selection.queue and queues else None
        return render(
            request,
            "jobs",
            as_of=as_of,
            selection=selection,
            queue=queue,
            near_names=await self._near_names(queue) if queue else None,
            counts=counts,
            most_counted=_MOST_COUNTED,
            jobs=await pq.get_job_previews(ids),
            has_newer=has_newer,
            has_older=has_older,
        )

    async def _ids(self, selection: Selection, before: str | None, after: str | None) -> Page:
        filters = {**selection.filters, "limit": JOBS_PER_PAGE + 1}
        if after and len(ids := await self._pq.get_job_ids(**filters, after=after)) > JOBS_PER_PAGE:
            return ids[1:], True, True
        ids = await self._pq.get_job_ids(**filters, before=before)
        return ids[:JOBS_PER_PAGE], before is not None, len(ids) > JOBS_PER_PAGE

    async def _count_and_page(
        self, selection: Selection, before: str | None, after: str | None
    ) -> tuple[Counts, Page]:
        """A label or a kind has only the chosen status counted, as `None` if very many."""
        if not selection.status:
            return {}, await self._ids(selection, before, after)
        ids = await self._pq.get_job_ids(**selection.filters, limit=_MOST_COUNTED + 1)
        counts: Counts = {selection.status: len(ids) if len(ids) <= _MOST_COUNTED else None}
        # A second search could take a second scan.
        if (page := _page_among(ids, before, after)) is None:
            page = await self._ids(selection, before, after)
        return counts, page

    async def _near_names(self, queue: QueueStats) -> list[str] | None:
        """For a queue that nothing uses, list the names that may have been meant."""
        if queue.paused or any(queue.counts.values()):
            return None
        known = {each.name for each in await self._pq.get_queues()}
        known |= {each.queue for each in await self._pq.get_schedules()}
        if queue.name in known:
            return None
        by_folded = {name.casefold(): name for name in known}
        return [by_folded[name] for name in difflib.get_close_matches(queue.name.casefold(), by_folded)]
