"""Finds and counts jobs. Keys and task counts take a scan, since every job would pay for an index."""

from collections import Counter, defaultdict

import msgspec
from sqlalchemy import ClauseElement, ColumnElement, case, func, or_, select

from ..._model.previews import TaskStats
from ..._model.status import JobStatus
from ...spec import Operation
from .._query import constant, int_param, query, text_param
from .._text_functions import Position
from .engine import Engine, read_clock
from .labels import as_filter
from .versions import has_version_2
from .workflows.edges import AFTER

_UNMISTAKABLE_LENGTH = 12  # No key is part of an id by chance at this length, which spares a second scan.


def find_jobs(db: Engine, key: str, id_part: str | None, limit: int) -> Operation[list[str]]:
    """List, newest first, the jobs that have this key of any kind, or these characters in their id."""
    found = (
        [] if id_part is None else (yield _select_by_id_part(db)(id_part=f"%{id_part}%", limit=limit)).rows
    )
    if not found or len(key) < _UNMISTAKABLE_LENGTH:
        # Reading that column slows MySQL's scan by half, so only those who debounce pay for it.
        debounces = (yield from has_version_2(db)) and bool((yield _select_any_debounce_key(db)()).rows)
        by_key = _select_by_key(db, debounces)
        in_json = f'"key":{msgspec.json.encode(key).decode()}'
        found = [*found, *(yield by_key(key=key, in_json=in_json, limit=limit)).rows]
    return sorted({row[0] for row in found}, reverse=True)[:limit]


def get_dependent_ids(db: Engine, job_id: str, limit: int) -> Operation[list[str]]:
    """List, newest first, the jobs that have this one in their `after`."""
    if not (yield from has_version_2(db)):
        return []
    return [row[0] for row in (yield _select_dependents(db)(parent_id=job_id, limit=limit)).rows]


def get_task_stats(db: Engine, period_ms: int, newest: int | None) -> Operation[list[TaskStats]]:
    """Count each task's jobs, by name and queue, among all jobs or that many of the newest."""
    if not (yield from has_version_2(db)):
        return []
    since = (yield from read_clock(db)) - period_ms
    stored: dict[tuple[str, str], dict[JobStatus, int]] = defaultdict(lambda: dict.fromkeys(JobStatus, 0))
    recent: Counter[tuple[str, str, str]] = Counter()
    older = (yield _select_older_id(db)(skipped=newest)).rows if newest else ()
    counts = _count_by_task(db, bool(older))(since=since, after=older and older[0][0])
    for task, queue, status, count, ended in (yield counts).rows:
        stored[task, queue][JobStatus(status)] = int(count)
        recent[task, queue, status] = int(ended)
    return [
        TaskStats(
            name=task,
            queue=queue,
            counts=counts,
            completed=recent[task, queue, JobStatus.COMPLETED],
            failed=recent[task, queue, JobStatus.FAILED],
        )
        for (task, queue), counts in sorted(stored.items())
    ]


def _newest(db: Engine, condition: ColumnElement[bool]) -> ClauseElement:
    """Ordered by the bare id, it would walk that index and fetch each row, which is slower than a scan."""
    job_id = db.tables.job.c.id
    return select(job_id).where(condition).order_by(func.lower(job_id).desc()).limit(int_param("limit"))


@query
def _select_by_id_part(db: Engine) -> ClauseElement:
    return _newest(db, db.tables.job.c.id.like(text_param("id_part")))


@query
def _select_any_debounce_key(db: Engine) -> ClauseElement:
    return select(db.tables.debounce.c.digest).limit(constant(1))


@query
def _select_by_key(db: Engine, debounces: bool) -> ClauseElement:
    job = db.tables.job
    ways = [job.c.idempotency_key == text_param("key"), job.c.singleton_key == text_param("key")]
    if debounces:
        ways.append(Position(text_param("in_json"), job.c.debounce) > constant(0))
    return _newest(db, or_(*ways))


@query
def _select_dependents(db: Engine) -> ClauseElement:
    edge = db.tables.edge
    ids = select(edge.c.job_id).where(
        edge.c.parent_id == text_param("parent_id"), edge.c.wave == constant(AFTER)
    )
    return ids.order_by(edge.c.job_id.desc()).limit(int_param("limit"))


@query
def _select_older_id(db: Engine) -> ClauseElement:
    job_id = db.tables.job.c.id
    return select(job_id).order_by(job_id.desc()).limit(constant(1)).offset(int_param("skipped"))


@query
def _count_by_task(db: Engine, is_bounded: bool) -> ClauseElement:
    job = db.tables.job
    kind = job.c.task, job.c.queue, job.c.status
    ended = func.count(case((job.c.finished_at >= int_param("since"), constant(1))))
    counts = select(*kind, func.count(), ended).where(as_filter(job.c.task.is_not(None))).group_by(*kind)
    return counts.where(job.c.id > text_param("after")) if is_bounded else counts
