"""The worker's operations, each in as few statements as PostgreSQL allows. They are the driver's methods."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import msgspec
from sqlalchemy import ClauseElement, text

from portqueue import JobStatus
from portqueue.spec import (
    ATOMIC,
    Claim,
    Claimed,
    ClaimedJob,
    ClaimRequest,
    Operation,
    OutcomeRecord,
    SaveRecord,
)
from portqueue.sql import Query, SqlDriver, Waiting, claim_params, has_version_2, query, resumed

from . import _statements
from ._citus import for_citus
from ._saves import ADD_SAVES, saves_json

if TYPE_CHECKING:
    from .driver import PostgresDriver


def _completions(outcomes: Sequence[OutcomeRecord]) -> dict[str, object]:
    values = [outcome.return_value for outcome in outcomes]
    return {
        "ids": ",".join([outcome.claim.job_id for outcome in outcomes]),
        "tokens": ",".join([outcome.claim.token for outcome in outcomes]),
        "return_values": values if any(values) else [],  # unnest pads with NULL
    }


def _is_plain(outcome: OutcomeRecord) -> bool:
    return outcome.status is JobStatus.COMPLETED and not outcome.has_singleton_key


def _read_exchange(rows: Sequence[Any], order: Callable[[ClaimedJob], Any]) -> tuple[Claimed, list[int]]:
    """Also return the positions of the completions that were stored."""
    state = next(row[1] for row in rows if row[0] is None)
    now, next_due_at, queue_paused, instance_paused, suspect_waiting, stored = msgspec.json.decode(state)
    claimed = Claimed(
        jobs=sorted([ClaimedJob(*row) for row in rows if row[0] is not None], key=order),
        now=now,
        next_due_at=next_due_at,
        queue_paused=queue_paused,
        instance_paused=instance_paused,
        suspect_waiting=bool(suspect_waiting),
    )
    return claimed, stored


def exchange(
    db: "PostgresDriver", outcomes: Sequence[OutcomeRecord], request: ClaimRequest | None
) -> Operation[tuple[dict[Claim, JobStatus | None], Claimed | None]]:
    """Store plain completions and claim in one statement, and leave the rarer cases to portable SQL."""
    if request is not None and request.suspects:
        return (yield from SqlDriver.exchange(db, outcomes, request))
    yield from _with_planner_settings(db)
    plain: list[OutcomeRecord] = []
    others: list[OutcomeRecord] = []
    for outcome in outcomes:
        (plain if _is_plain(outcome) else others).append(outcome)
    unstored = (yield from db.store_outcomes(others)) if others else {}
    claimed, stored = None, ()
    if request is None:
        if plain:
            completed = yield _statement(db, _statements.COMPLETE)(**_completions(plain))
            stored = msgspec.json.decode(completed.rows[0][0])
    else:
        if request.after is not None and not plain:
            resume = _statement(db, _statements.RESUME, (yield from has_version_2(db)))
            claimed = resumed((yield resume(**claim_params(request))).rows)
        if claimed is None:
            claimed, stored = yield from _complete_and_claim(db, plain, request)
    return unstored | (yield from _explain_unstored(db, plain, stored)), claimed


def exchange_among_groups(
    db: "PostgresDriver", outcomes: Sequence[OutcomeRecord], request: ClaimRequest, concurrency: int | None
) -> Operation[tuple[dict[Claim, JobStatus | None], Claimed] | None]:
    """Complete, count, claim and pass the turn on in one statement."""
    if not all(map(_is_plain, outcomes)):
        return None
    yield from _with_planner_settings(db)
    result = yield _statement(db, _statements.EXCHANGE_AMONG_GROUPS, True)(
        **_completions(outcomes), **claim_params(request), concurrency=concurrency
    )
    claimed, stored = _read_exchange(result.rows, attrgetter("group"))
    return ((yield from _explain_unstored(db, outcomes, stored)), claimed) if claimed.jobs else None


def _explain_unstored(
    db: "PostgresDriver", completions: Sequence[OutcomeRecord], stored: Sequence[int]
) -> Operation[dict[Claim, JobStatus | None]]:
    if len(stored) == len(completions):
        return {}
    positions = set(range(len(completions))).difference(stored)
    return (yield from db.inspect_claims([completions[position].claim for position in positions]))


def next_groups(db: "PostgresDriver", queue: str, after: str | None, count: int) -> Operation[list[Waiting]]:
    """Step from group to group in one statement."""
    result = yield _statement(db, _statements.NEXT_GROUPS)(queue=queue, after=after or "", count=count)
    return [Waiting(*row) for row in result.rows]


def take_first(db: "PostgresDriver", request: ClaimRequest) -> Operation[list[ClaimedJob]]:
    """Lock and claim in one statement."""
    if request.suspects:
        return (yield from SqlDriver.take_first(db, request))
    take = _statement(db, _statements.TAKE_FIRST, True)
    rows = (yield take(**claim_params(msgspec.structs.replace(request, after=None)))).rows
    return sorted([ClaimedJob(*row) for row in rows], key=ClaimedJob.order)


def take_by_id(
    db: "PostgresDriver", ids: Sequence[str], request: ClaimRequest
) -> Operation[list[ClaimedJob]]:
    """Lock, check and claim in one statement."""
    if request.suspects or not ids:
        return (yield from SqlDriver.take_by_id(db, ids, request))
    take = _statement(db, _statements.TAKE_BY_ID, True)
    return [ClaimedJob(*row) for row in (yield take(ids=",".join(ids), **claim_params(request))).rows]


def add_saves(
    db: "PostgresDriver", saves: Sequence[tuple[Claim, SaveRecord]]
) -> Operation[list[SaveRecord | None]]:
    """Check the claims and insert in one statement, and leave any that is refused to portable SQL."""
    if db._connector.has_citus or not (yield from has_version_2(db)):  # Citus garbles this INSERT ... SELECT.
        return (yield from SqlDriver.add_saves(db, saves))
    times = {(*row[:3],): row[3] for row in (yield _statement(db, ADD_SAVES)(saves=saves_json(saves))).rows}
    refused = [(claim, save) for claim, save in saves if (*claim, save.name) not in times]
    others = iter((yield from SqlDriver.add_saves(db, refused)) if refused else ())
    return [
        save._replace(saved_at=time) if (time := times.get((*claim, save.name))) else next(others)
        for claim, save in saves
    ]


def _complete_and_claim(
    db: "PostgresDriver", completions: Sequence[OutcomeRecord], request: ClaimRequest
) -> Operation[tuple[Claimed, Any]]:
    result = yield _statement(db, _statements.EXCHANGE, (yield from has_version_2(db)))(
        **_completions(completions), **claim_params(request)
    )
    claimed, stored = _read_exchange(result.rows, ClaimedJob.order)
    if claimed.next_due_at is not None and claimed.next_due_at <= claimed.now:
        return (yield from db.claim(request)), stored
    return claimed, stored


def _with_planner_settings(db: "PostgresDriver") -> Operation[None]:
    if db._connector.has_citus:
        yield ATOMIC


def _statement(db: "PostgresDriver", sql: str, labelled: bool = False) -> Query:
    return _build(db, sql, labelled, db._connector.has_citus)


@query
def _build(db: "PostgresDriver", sql: str, labelled: bool, has_citus: bool) -> ClauseElement:
    names = "job", "queue", "instance", "step", "gate", "place", "group_rule"
    tables = {name: db.quoted(getattr(db.tables, name)) for name in names}
    sql = for_citus(sql) if has_citus else sql
    return text(sql.format(**tables, **_statements.LABELS[labelled])).columns()
