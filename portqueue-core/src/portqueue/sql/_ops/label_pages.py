"""Pages through a label's jobs in some statuses. No index has both, as each job would pay for its upkeep."""

from collections.abc import Mapping

from sqlalchemy import ClauseElement, ColumnElement, func, select

from ..._model.status import JobStatus
from ...spec import Operation
from .._query import constant, int_param, query, text_param
from .engine import Engine
from .labels import as_filter, label_conditions, select_labelled, select_matching
from .reading import in_id_order, is_past_bound

_MOST_WALKED = 8000
_FEW_JOBS = 30_000

Statuses = tuple[JobStatus, ...]


def page_by_label_and_status(
    db: Engine, labels: Mapping[str, str], statuses: Statuses, most: int, bound: str, *, descending: bool
) -> Operation[list[str]]:
    """Walk the label's index for a while. That fetches row after row, so a rare match is found otherwise."""
    by, params = tuple(labels), {**labels, "before" if descending else "after": bound}
    far = yield _select_far_id(db, by[0], descending)(**params, skipped=_MOST_WALKED)
    edge = far.rows[0][0] if far.rows else None
    rows = (yield _walk(db, by, statuses, most, descending, edge is not None)(**params, edge=edge)).rows
    if edge is not None and len(rows) < most:
        is_few = not (yield _select_one_too_many(db, statuses)(skipped=_FEW_JOBS)).rows
        rows = (yield _sift(db, by, statuses, descending, is_few)(**params, limit=most)).rows
    return [row[0] for row in rows]


def _has_status(db: Engine, statuses: Statuses) -> ColumnElement[bool]:
    return db.tables.job.c.status.in_([constant(status) for status in statuses])


@query
def _select_far_id(db: Engine, label: str, descending: bool) -> ClauseElement:
    ids = select_labelled(db, label, newest=descending)
    return in_id_order(ids, descending).limit(constant(1)).offset(int_param("skipped"))


@query
def _walk(
    db: Engine, by: tuple[str, ...], statuses: Statuses, most: int, descending: bool, has_edge: bool
) -> ClauseElement:
    ids = select_matching(db, by, statuses, newest=descending)
    if has_edge:
        job_id, edge = ids.selected_columns[0], text_param("edge")
        ids = ids.where(job_id >= edge if descending else job_id <= edge)
    return in_id_order(ids, descending).limit(constant(most))


@query
def _select_one_too_many(db: Engine, statuses: Statuses) -> ClauseElement:
    found = select(db.tables.job.c.status).where(_has_status(db, statuses))
    return found.limit(constant(1)).offset(int_param("skipped"))


@query
def _sift(
    db: Engine, by: tuple[str, ...], statuses: Statuses, descending: bool, by_status: bool
) -> ClauseElement:
    """Read the statuses' index, or else the table. Ordered by the bare id, it would walk that index."""
    job, has_status = db.tables.job, _has_status(db, statuses)
    others = map(as_filter, [*label_conditions(db, by), is_past_bound(db, descending)])
    ids = select(job.c.id).where(has_status if by_status else as_filter(has_status), *others)
    order = func.lower(job.c.id)
    return ids.order_by(order.desc() if descending else order).limit(int_param("limit"))
