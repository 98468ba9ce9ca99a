"""Reads jobs, without locks."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ClauseElement, ColumnElement, Subquery, and_, case, exists, or_, select, union_all

from ..._model.status import JobStatus
from ...spec import JobFilter, JobState, Operation, StoredJob
from .._query import AnySelect, constant, int_param, one_of, query, text_param
from .._transitions import claimable, is_blocked
from .engine import Engine, in_batches
from .labels import filter_params, select_matching, with_labels
from .leases import is_lease_of_job
from .versions import has_version_2

ABOVE_EVERY_ID = "g"


def _stored_job(row: Sequence[Any]) -> StoredJob:
    fields = dict(zip(StoredJob.__struct_fields__, row, strict=False))
    # A client that types a computed column by its first row may give text after a NULL there.
    if fields["locked_until"] is not None:
        fields["locked_until"] = int(fields["locked_until"])
    return StoredJob(**fields)


def get_jobs(db: Engine, matching: JobFilter, limit: int, before: str | None) -> Operation[list[StoredJob]]:
    before = before or ABOVE_EVERY_ID
    statuses = tuple(
        status for status in JobStatus if matching.statuses is None or status in matching.statuses
    )
    is_current = yield from has_version_2(db)
    if not statuses or (matching.by_label and not is_current):
        return []
    if matching.ids is not None:
        ids = yield from with_labels(db, list(set(matching.ids)), matching)
        result = yield from in_batches(db, _select_by_id, ids, is_current)
    else:
        params = filter_params(matching)
        newest = _select_newest(db, tuple(params), statuses, 1 << (limit - 1).bit_length(), is_current)
        result = yield newest(**params, before=before, limit=limit)
    jobs = [_stored_job(row) for row in result.rows]
    jobs = [job for job in jobs if job.status in statuses and matching.queue in (None, job.queue)]
    return sorted((job for job in jobs if job.id < before), key=lambda job: job.id, reverse=True)[:limit]


def get_job_states(db: Engine, ids: Sequence[str]) -> Operation[dict[str, JobState]]:
    result = yield from in_batches(db, _select_states, ids)
    return {job_id: JobState(JobStatus(status), queue) for job_id, status, queue in result.rows}


def get_failures(
    db: Engine, queue: str, limit: int, before: str | None
) -> Operation[list[tuple[str, str | None, int]]]:
    result = yield _select_failures(db)(queue=queue, before=before or ABOVE_EVERY_ID, limit=limit)
    return [(job_id, error, int(finished_at)) for job_id, error, finished_at in result.rows]


def has_work(db: Engine, queue: str) -> Operation[bool]:
    return bool((yield _select_has_work(db)(queue=queue)).rows[0][0])


def in_queue(db: Engine, by_queue: bool) -> Sequence[ColumnElement[Any]]:
    return [db.tables.job.c.queue == text_param("queue")] if by_queue else []


def is_past_bound(db: Engine, descending: bool) -> ColumnElement[bool]:
    job_id = db.tables.job.c.id
    return job_id < text_param("before") if descending else job_id > text_param("after")


def in_id_order(ids: AnySelect, descending: bool) -> AnySelect:
    job_id = ids.selected_columns[0]
    return ids.order_by(job_id.desc() if descending else job_id)


def within_page(db: Engine, jobs: AnySelect, page: Subquery) -> AnySelect:
    """Keep the jobs whose ids a subquery gives, in a form that runs the subquery once."""
    return jobs.join(page, page.c.id == db.tables.job.c.id)


def _select_stored(db: Engine, is_current: bool) -> AnySelect:
    job, lease, progress = db.tables.job, db.tables.lease, db.tables.progress
    renewed = lease.c.locked_until > job.c.locked_until
    computed = {
        "locked_until": case((renewed, lease.c.locked_until), else_=job.c.locked_until).label("locked_until"),
        "now": db.now.label("now_ms"),
        "progress": progress.c.report,
        "is_blocked": case((is_blocked(job), constant(1)), else_=constant(0)).label("is_blocked"),
    }
    fields: Sequence[str] = StoredJob.__struct_fields__
    source = job.outerjoin(lease, is_lease_of_job(db))
    if is_current:
        source = source.outerjoin(
            progress, (progress.c.job_id == job.c.id) & (progress.c.token == job.c.token)
        )
    else:
        fields = fields[: fields.index("task")]
    return select(*(computed[name] if name in computed else job.c[name] for name in fields)).select_from(
        source
    )


@query
def _select_by_id(db: Engine, length: int, is_current: bool) -> ClauseElement:
    return _select_stored(db, is_current).where(one_of(db.tables.job.c.id, length))


@query
def _select_states(db: Engine, length: int) -> ClauseElement:
    job = db.tables.job
    return select(job.c.id, job.c.status, job.c.queue).where(one_of(job.c.id, length))


@query
def _select_newest(
    db: Engine, by: tuple[str, ...], statuses: tuple[JobStatus, ...], most: int, is_current: bool
) -> ClauseElement:
    """A planner that cannot see the limit would join the whole table, so `most` is a bound on it."""
    job = db.tables.job

    def newest(ids: AnySelect, limit: ColumnElement[int]) -> AnySelect:
        page = ids.order_by(ids.selected_columns[0].desc()).limit(limit).subquery()
        return select(page.c[0].label("id"))

    if set(by) - {"queue"}:  # To cut this down to the limit would take a sort, so the caller does it.
        page = newest(select_matching(db, by, statuses, newest=True), constant(most)).subquery()
        return db.within_page(_select_stored(db, is_current), page)
    ids = select(job.c.id).where(job.c.id < text_param("before"), *in_queue(db, "queue" in by))
    if by or len(statuses) < len(JobStatus):
        # The index is ordered within each status, so take the top of each and merge.
        parts = [ids.where(job.c.status == constant(status)) for status in statuses]
    else:
        parts = [ids]
    tops = union_all(*(newest(part, constant(most)) for part in parts)).subquery()
    page = newest(select(tops.c.id), int_param("limit")).subquery()
    return db.within_page(_select_stored(db, is_current), page)


@query
def _select_failures(db: Engine) -> ClauseElement:
    job = db.tables.job
    failed = select(job.c.id, job.c.error, job.c.finished_at).where(
        job.c.status == constant(JobStatus.FAILED), *in_queue(db, True), job.c.id < text_param("before")
    )
    return failed.order_by(job.c.id.desc()).limit(int_param("limit"))


@query
def _select_has_work(db: Engine) -> ClauseElement:
    return select_has_work(db)


def select_has_work(db: Engine, *if_due: ColumnElement[bool]) -> ClauseElement:
    job = db.tables.job
    states = (
        and_(claimable(job), *if_due),
        job.c.wake_at <= db.now,
        job.c.status == constant(JobStatus.ACTIVE),
    )
    found = or_(*(exists(select(job.c.queue).where(*in_queue(db, True), state)) for state in states))
    return select(case((found, constant(1)), else_=constant(0)).label("has_work"))
