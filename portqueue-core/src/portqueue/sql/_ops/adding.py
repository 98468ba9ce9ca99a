"""Adds jobs."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, TypeVar

import msgspec
from sqlalchemy import ClauseElement, insert

from ..._model.status import JobStatus
from ...spec import ATOMIC, JobRecord, Notice, NoticeKind, Operation
from .._query import chunks, column_params, query
from .._schema.tables import PORTABLE_TABLES
from . import debouncing, keys, labels
from .engine import Engine, read_clock
from .workflows import blocking

F = TypeVar("F")

_ROWS_PER_BATCH = 2000
_ALWAYS_SET = (
    "id", "queue", "data", "priority", "status", "retry_attempt", "stall_count",
    "run_at", "created_at", "claim_rank", "wake_at", "expires_at",
)  # fmt: skip
_OPTIONAL = [
    name for name in JobRecord.__struct_fields__ if name in PORTABLE_TABLES.job.c and name not in _ALWAYS_SET
]
_optional_values = attrgetter(*_OPTIONAL)
_NONE_FILLED = {(None,) * len(_OPTIONAL)}


def optional_columns(jobs: Sequence[JobRecord]) -> tuple[str, ...]:
    """Name the options' columns that any of these jobs fills.

    An insert that names no others sends less, and runs on a schema from before those others were added.
    """
    if (kinds := set(map(_optional_values, jobs))) == _NONE_FILLED:
        return ()
    columns = zip(_OPTIONAL, zip(*kinds, strict=True), strict=True)
    return tuple([name for name, values in columns if values.count(None) < len(values)])


def writes_optional_columns(insert_jobs: F) -> F:
    """Mark an `insert_jobs` that fills all that `optional_columns` names. Others get a second write."""
    vars(insert_jobs)["writes_optional_columns"] = True
    return insert_jobs


def _row(job: JobRecord, now: int) -> dict[str, Any]:
    run_at = now + job.delay_ms if job.start_at is None else job.start_at
    row = msgspec.structs.asdict(job)
    row.update(
        status=JobStatus.PENDING.value,
        retry_attempt=0,
        stall_count=0,
        run_at=run_at,
        created_at=now,
        claim_rank=-job.priority if run_at <= now else None,
        wake_at=None if run_at <= now else run_at,
        expires_at=None if job.expire_in_ms is None else run_at + job.expire_in_ms,
    )
    if job.parent_ids:
        row.update(claim_rank=None, wake_at=None, expires_at=None)
    return row


def add_jobs(db: Engine, jobs: Sequence[JobRecord]) -> Operation[dict[str, str]]:
    duplicates: dict[str, str] = {}
    if len(jobs) == 1 and _optional_values(jobs[0]) in _NONE_FILLED:
        yield from db.insert_jobs(jobs)
        return duplicates
    if any(job.idempotency_key or job.singleton_key for job in jobs):
        yield ATOMIC
        duplicates = yield from keys.deduplicate(db, jobs)
        jobs = [job for job in jobs if job.id not in duplicates]
    if any(job.debounce for job in jobs):
        given, (jobs, merged) = jobs, (yield from debouncing.debounce(db, jobs))
        yield from keys.free(db, {job.id: keys.digests_of(job) for job in given if job.id in merged})
        duplicates = {job_id: merged.get(owner, owner) for job_id, owner in duplicates.items()} | merged
    if any(job.parent_ids for job in jobs):
        yield from blocking.insert_blocked(db, jobs, duplicates)
    elif any(job.task or job.group or job.tags or job.debounce or job.even_if_failed for job in jobs):
        yield from labels.insert_labelled(db, jobs)
    elif jobs:
        yield from db.insert_jobs(jobs)
    return duplicates


@writes_optional_columns
def insert_jobs(db: Engine, jobs: Sequence[JobRecord]) -> Operation[None]:
    """Insert jobs whose keys are settled, all or nothing, and announce their queues."""
    if len(jobs) > 1:
        yield ATOMIC
    # With the time in hand the values are plain, which lets clients fold a batch into few statements.
    now = yield from read_clock(db)
    for chunk in chunks(jobs, _ROWS_PER_BATCH):
        yield _insert_job(db, optional_columns(chunk)).many([_row(job, now) for job in chunk])
    yield from db.notify([Notice(NoticeKind.WORK, queue) for queue in {job.queue for job in jobs}])


@query
def _insert_job(db: Engine, optional: tuple[str, ...]) -> ClauseElement:
    return insert(db.tables.job).values(column_params(db.tables.job, [*_ALWAYS_SET, *optional])).inline()
