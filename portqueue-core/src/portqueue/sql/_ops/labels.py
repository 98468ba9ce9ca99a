"""A job's task, group and tags: storing them, and finding jobs by them."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import ClauseElement, Column, ColumnElement, case, select, update

from ..._model.status import JobStatus
from ...spec import ATOMIC, ClaimedJob, JobFilter, JobRecord, Operation
from ...spec._records import LATER_OPTIONS
from .._query import AnySelect, chunks, column_params, constant, one_of, query, text_param
from .._transitions import Transition
from .engine import Engine, in_batches
from .versions import has_version_2, require_version_2

_TAGS_PER_INSERT = 5000
_SINCE_VERSION_2 = (*LATER_OPTIONS, "parent_ids", "even_if_failed")


def label_columns(db: Engine) -> list[Column[Any]]:
    """Return the columns for the last fields of `ClaimedJob`, which a claim may add if `has_version_2`."""
    return [db.tables.job.c[name] for name in LATER_OPTIONS]


def insert_labelled(db: Engine, jobs: Sequence[JobRecord]) -> Operation[None]:
    yield from require_version_2(db, "tasks, groups, tags, debouncing or dependencies")
    tags = [
        {"job_id": job.id, "name": name} for job in jobs if job.tags for name in msgspec.json.decode(job.tags)
    ]
    leaves_out = not getattr(db.insert_jobs, "writes_optional_columns", False)
    if tags or leaves_out:
        yield ATOMIC
    yield from db.insert_jobs(jobs)
    if leaves_out:
        yield _set_labels(db).many(
            [{name: getattr(job, name) for name in ("id", *_SINCE_VERSION_2)} for job in jobs]
        )
        yield from in_batches(db, _block, [job.id for job in jobs if job.parent_ids])
    for some in chunks(tags, _TAGS_PER_INSERT):
        yield from db.insert_missing(db.tables.tag, some)


def read_labels(db: Engine, jobs: Sequence[ClaimedJob]) -> Operation[None]:
    """Fill in the labels of jobs whose claim left them out."""
    if (yield from has_version_2(db)):
        by_id = {job.id: job for job in jobs}
        for job_id, *labels in (yield from in_batches(db, _select_labels, list(by_id))).rows:
            job = by_id[job_id]
            job.task, job.group, job.tags, job.debounce = labels


def get_job_tasks(db: Engine, ids: Sequence[str]) -> Operation[dict[str, str]]:
    """Give the task of each of these jobs that has one."""
    if not (yield from has_version_2(db)):
        return {}
    return {row[0]: row[1] for row in (yield from in_batches(db, _select_labels, ids)).rows if row[1]}


def filter_params(matching: JobFilter) -> dict[str, str]:
    """Return the parameters of `select_matching`, whose names choose its variant."""
    values = ((name, getattr(matching, name)) for name in ("tag", "group", "task", "queue"))
    return {name: value for name, value in values if value is not None}


def with_labels(db: Engine, ids: Sequence[str], matching: JobFilter) -> Operation[Sequence[str]]:
    """Keep the jobs that have the labels which the filter names."""
    if not matching.by_label:
        return ids
    params = filter_params(matching)
    return [row[0] for row in (yield from in_batches(db, _select_among, ids, tuple(params), **params)).rows]


def select_matching(
    db: Engine, by: tuple[str, ...], statuses: tuple[JobStatus, ...], *, newest: bool
) -> AnySelect:
    """Select the ids below the parameter `before`, or else those above `after`. Order them by id."""
    return _past_bound(db, *_with_other_conditions(db, by, statuses), by[0], newest)


def select_labelled(db: Engine, kind: str, *, newest: bool) -> AnySelect:
    """Do as `select_matching` does for one label, from its index alone."""
    job, tag = db.tables.job, db.tables.tag
    job_id, label = (tag.c.job_id, tag.c.name) if kind == "tag" else (job.c.id, job.c[kind])
    return _past_bound(db, select(job_id), label, kind, newest)


def _past_bound(db: Engine, ids: AnySelect, label: Column[Any], kind: str, newest: bool) -> AnySelect:
    bound = text_param("before" if newest else "after")
    return db.along_label(ids, label, text_param(kind), bound, descending=newest)


def label_conditions(db: Engine, by: Sequence[str]) -> list[ColumnElement[bool]]:
    job, tag = db.tables.job, db.tables.tag
    its_tag = select(tag.c.name).where(tag.c.job_id == job.c.id, tag.c.name == text_param("tag"))
    return [
        its_tag.scalar_subquery().is_not(None) if name == "tag" else job.c[name] == text_param(name)
        for name in by
    ]


def as_filter(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """Write a condition so that no planner takes an index for it."""
    return case((condition, constant(1)), else_=constant(0)) == constant(1)


def along_label(
    db: Engine,
    ids: AnySelect,
    label: Column[Any],
    wanted: ColumnElement[str],
    bound: ColumnElement[str],
    *,
    descending: bool,
) -> AnySelect:
    """Keep the ids that have a label and lie past a bound, in a form that reads the index on label and id."""
    job_id = ids.selected_columns[0]
    return ids.where(label == wanted, job_id < bound if descending else job_id > bound)


def _with_other_conditions(
    db: Engine, by: tuple[str, ...], statuses: tuple[JobStatus, ...]
) -> tuple[AnySelect, Column[Any]]:
    """Leave the first label in `by`, which is likely to be the rarest, to the caller. Return its column."""
    job, tag = db.tables.job, db.tables.tag
    conditions = label_conditions(db, by[1:])
    if len(statuses) < len(JobStatus):
        conditions.append(job.c.status.in_([constant(status) for status in statuses]))
    rest = list(map(as_filter, conditions))
    if by[0] != "tag":
        return select(job.c.id).where(*rest), job.c[by[0]]
    # A planner could turn EXISTS into a join that walks all the jobs, or walk an index that has every column.
    of_job = select(job.c.priority).where(job.c.id == tag.c.job_id, *rest).scalar_subquery()
    return select(tag.c.job_id).where(of_job.is_not(None)), tag.c.name


@query
def _set_labels(db: Engine) -> ClauseElement:
    job = db.tables.job
    return update(job).where(job.c.id == text_param("id")).values(column_params(job, _SINCE_VERSION_2))


@query
def _select_labels(db: Engine, length: int) -> ClauseElement:
    return select(db.tables.job.c.id, *label_columns(db)).where(one_of(db.tables.job.c.id, length))


@query
def _select_among(db: Engine, length: int, by: tuple[str, ...]) -> ClauseElement:
    ids, label = _with_other_conditions(db, by, tuple(JobStatus))
    return ids.where(label == text_param(by[0]), one_of(ids.selected_columns[0], length))


@query
def _block(db: Engine, length: int) -> ClauseElement:
    job = db.tables.job
    return update(job).where(one_of(job.c.id, length)).values(Transition.BLOCK.values(job, db.now))
