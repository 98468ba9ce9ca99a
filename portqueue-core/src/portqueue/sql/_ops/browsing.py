"""Pages through jobs and outlines them, without locks and without reading whole payloads."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ClauseElement, ColumnElement, case, func, null, select

from ..._model.status import JobStatus
from ...spec import JobFilter, JobOutline, Operation
from .._query import constant, int_param, one_of, query, text_param
from .._text_functions import Position
from .._transitions import claimable, is_blocked
from .engine import Engine, in_batches
from .label_pages import page_by_label_and_status
from .labels import filter_params, select_matching
from .leases import is_stalled
from .presence import is_stopping
from .reading import ABOVE_EVERY_ID, in_id_order, in_queue, is_past_bound
from .versions import has_version_2

_BELOW_EVERY_ID = "-"
_MOST_QUEUES = 20
# Inside a JSON string its quotes would be escaped, so this is found only as the last key of an error.
_TRACEBACK_KEY = '"traceback"'
_NUMBERS = [
    index for index, kind in enumerate(JobOutline.__annotations__.values()) if kind in (int, int | None)
]


def _bounds(bound: str | None, descending: bool) -> dict[str, str]:
    return {"before": bound or ABOVE_EVERY_ID} if descending else {"after": bound or _BELOW_EVERY_ID}


def page_ids(
    db: Engine, matching: JobFilter, limit: int, bound: str | None, *, descending: bool
) -> Operation[list[str]]:
    """List the ids of the jobs that match a filter which has no `ids`."""
    statuses = tuple(each for each in JobStatus if matching.statuses is None or each in matching.statuses)
    if not statuses or (matching.by_label and not (yield from has_version_2(db))):
        return []
    params, most = filter_params(matching), 1 << (limit - 1).bit_length()
    if matching.by_label and len(statuses) < len(JobStatus):
        (start,) = _bounds(bound, descending).values()
        ids = yield from page_by_label_and_status(db, params, statuses, most, start, descending=descending)
        return ids[:limit]
    parts = [(statuses, params)]
    if not matching.by_label and (params or len(statuses) < len(JobStatus)):
        # The index is ordered within each status and queue, so take the top of each and merge.
        parts = []
        for status in statuses:
            queues = None if params else (yield from _few_queues_with(db, status))
            by = [params] if queues is None else [{"queue": queue} for queue in queues]
            parts += [((status,), each) for each in by]
    found: set[str] = set()
    for some, values in parts:
        page = _select_ids(db, tuple(values), some, most, descending)
        found.update(row[0] for row in (yield page(**values, **_bounds(bound, descending))).rows)
    return sorted(found, reverse=descending)[:limit]


def _few_queues_with(db: Engine, status: JobStatus) -> Operation[list[str] | None]:
    """Skip along the index from queue to queue. `None` means that there are too many for that to pay."""
    queues: list[str] = []
    while rows := (yield _select_next_queue(db, status, bool(queues))(last=queues and queues[-1])).rows:
        if len(queues) == _MOST_QUEUES:
            return None
        queues.append(rows[0][0])
    return queues


def page_failures(
    db: Engine, queue: str, limit: int, bound: str | None, *, descending: bool
) -> Operation[list[tuple[str, str | None, int]]]:
    """List as `get_failures` does, with errors that have lost their tracebacks."""
    result = yield _select_failures(db, descending)(queue=queue, limit=limit, **_bounds(bound, descending))
    return [(job_id, _closed(error), int(finished_at)) for job_id, error, finished_at in result.rows]


def outline_jobs(db: Engine, ids: Sequence[str], data_length: int) -> Operation[list[JobOutline]]:
    """Outline those that exist, in any order. With a length of 0, `data` and `error` are left out."""
    is_current = yield from has_version_2(db)
    outlines = []
    for row in (yield from in_batches(db, _select_outlines, ids, data_length, is_current)).rows:
        fields = list(row)
        for index in _NUMBERS:  # some clients give a computed column as text or as a decimal
            if index < len(fields) and fields[index] is not None:
                fields[index] = int(fields[index])
        outline = JobOutline(*fields)
        outlines.append(outline._replace(error=_closed(outline.error)) if outline.error else outline)
    return outlines


def _error_head(db: Engine) -> ColumnElement[str]:
    error = db.tables.job.c.error
    return func.substr(error, constant(1), Position(constant(_TRACEBACK_KEY), error)).label("error_head")


def _closed(head: str | None) -> str | None:
    """Make the start of an error, which ends in the first quote of its last key, into JSON again."""
    return f'{head}traceback":""}}' if head else None


@query
def _select_ids(
    db: Engine, by: tuple[str, ...], statuses: tuple[JobStatus, ...], most: int, descending: bool
) -> ClauseElement:
    job = db.tables.job
    if set(by) - {"queue"}:
        ids = select_matching(db, by, statuses, newest=descending)
    else:
        ids = select(job.c.id).where(is_past_bound(db, descending), *in_queue(db, bool(by)))
        if len(statuses) == 1:
            ids = ids.where(job.c.status == constant(statuses[0]))
    return in_id_order(ids, descending).limit(constant(most))


@query
def _select_next_queue(db: Engine, status: JobStatus, has_last: bool) -> ClauseElement:
    job = db.tables.job
    later = [job.c.queue > text_param("last")] if has_last else []
    queues = select(job.c.queue).where(job.c.status == constant(status), *later)
    return queues.order_by(job.c.queue).limit(constant(1))


@query
def _select_failures(db: Engine, descending: bool) -> ClauseElement:
    job = db.tables.job
    failed = select(job.c.id, _error_head(db), job.c.finished_at).where(
        job.c.status == constant(JobStatus.FAILED), *in_queue(db, True), is_past_bound(db, descending)
    )
    return in_id_order(failed, descending).limit(int_param("limit"))


@query
def _select_outlines(db: Engine, length: int, data_length: int, is_current: bool) -> ClauseElement:
    job, progress, attempt = db.tables.job, db.tables.progress, db.tables.attempt
    flags = {"is_due": claimable(job), "is_stalled": is_stalled(db), "is_blocked": is_blocked(job)}
    report = select(progress.c.report).where(progress.c.job_id == job.c.id, progress.c.token == job.c.token)
    failed_at = select(func.max(attempt.c.finished_at)).where(attempt.c.job_id == job.c.id)
    computed: dict[str, ColumnElement[Any]] = {
        **{
            name: case((holds, constant(1)), else_=constant(0))
            for name, holds in {**flags, "is_stopping": is_stopping(db)}.items()
        },
        "data": func.substr(job.c.data, constant(1), constant(data_length)),
        "error": _error_head(db),
        "progress": report.scalar_subquery(),
        "last_failed_at": failed_at.scalar_subquery(),
    }
    if not data_length:
        computed |= {name: null() for name in ("data", "error", "task", "group", "progress")}
    names = JobOutline._fields if is_current else JobOutline._fields[: JobOutline._fields.index("task")]
    columns = (computed[name].label(f"its_{name}") if name in computed else job.c[name] for name in names)
    return select(*columns).where(one_of(job.c.id, length))
