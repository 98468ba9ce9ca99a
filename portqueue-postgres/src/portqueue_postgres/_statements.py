"""The statements that are written by hand, because every job passes through them."""

from collections.abc import Callable
from enum import StrEnum, auto
from typing import Any

from sqlalchemy import Column, Integer, literal_column

from portqueue.spec import ClaimedJob, NoticeKind
from portqueue.sql import Tables, Transition, claimable, sql_text

_JOB = Tables().job

CLOCK = "CAST(date_part('epoch', statement_timestamp()) * 1000 AS bigint)"

SEPARATOR = "\x01"
"""JSON text never holds this unescaped."""

SHARED_FIELDS = {"queue": "text", "priority": "bigint", "delay_ms": "bigint", "start_at": "bigint"}


class InsertForm(StrEnum):
    ONE = auto()
    ALIKE = auto()
    """Jobs that share their options need no JSON around their payloads, which is slow to parse."""
    MIXED = auto()


def type_of(column: Column[Any]) -> str:
    return "bigint" if isinstance(column.type, Integer) else "text"


def option_types(optional: tuple[str, ...]) -> dict[str, str]:
    return SHARED_FIELDS | {name: type_of(_JOB.c[name]) for name in optional}


def first_state(optional: tuple[str, ...], given: Callable[[str], str]) -> dict[str, str]:
    """Give each quoted column of a new job its value. `given` spells a field, `run_at` or `now_ms`."""
    now, run_at, priority = given("now_ms"), given("run_at"), f"coalesce({given('priority')}, 0)"
    is_free = f"{given('parent_ids')} IS NULL AND " if "parent_ids" in optional else ""
    values = {name: given(name) for name in ("id", "queue", "data", "run_at", *optional)} | {
        "status": "'PENDING'",
        "priority": priority,
        "retry_attempt": "0",
        "stall_count": "0",
        "created_at": now,
        "claim_rank": f"CASE WHEN {is_free}{run_at} <= {now} THEN -{priority} END",
        "wake_at": f"CASE WHEN {is_free}{run_at} > {now} THEN {run_at} END",
    }
    if "expire_in_ms" in optional:
        values["expires_at"] = f"CASE WHEN {is_free}true THEN {run_at} + {given('expire_in_ms')} END"
    return {f'"{name}"': value for name, value in values.items()}


def insert(form: InsertForm, optional: tuple[str, ...]) -> str:
    """Parameters are text and numbers, cast in the SQL, which every client library passes alike."""
    types = option_types(optional)
    declared = ", ".join(f'"{name}" {kind}' for name, kind in types.items())
    options = ", ".join(f'CAST(:{name} AS {kind}) AS "{name}"' for name, kind in types.items())
    source = {
        InsertForm.ONE: (
            f"(SELECT CAST(:ids AS text) AS id, CAST(:payloads AS text) AS data, {options}) AS given"
        ),
        InsertForm.ALIKE: f"""(SELECT {options}) AS options, (
            SELECT unnest(string_to_array(CAST(:ids AS text), ',')) AS id,
                unnest(string_to_array(CAST(:payloads AS text), chr({ord(SEPARATOR)}))) AS data
        ) AS given""",
        InsertForm.MIXED: (
            f"json_to_recordset(CAST(CAST(:jobs AS text) AS json)) AS given(id text, data text, {declared})"
        ),
    }[form]
    values = first_state(optional, '"{}"'.format)
    return f"""
INSERT INTO {{job}} ({", ".join(values)})
SELECT {", ".join(values.values())}
FROM (
    SELECT *, coalesce(start_at, now_ms + coalesce(delay_ms, 0)) AS run_at
    FROM (SELECT (SELECT {CLOCK}) AS now_ms) AS clock, {source}
) AS new
"""


_PAYLOADS = "json_array_elements_text(CAST(CAST(:notices AS text) AS json)) AS payload"

NOTIFY = f"SELECT count(pg_notify(CAST(:channel AS text), payload)) AS sent FROM {_PAYLOADS}"

# The session remembers what it has announced, and a rollback forgets that together with the notices.
NOTIFY_ONCE = f"""
SELECT count(pg_notify(CAST(:channel AS text), payload)) AS sent,
    set_config('portqueue.announced', CAST(:stamp AS text), false) AS stamp
FROM {_PAYLOADS}
WHERE current_setting('portqueue.announced', true) IS DISTINCT FROM CAST(:stamp AS text)
"""

# For the usual add, to one queue. Parsing JSON and counting rows would be a tenth of the statement.
NOTIFY_ONE_ONCE = """
SELECT CAST(pg_notify(CAST(:channel AS text), CAST(:notice AS text)) AS text) AS sent,
    set_config('portqueue.announced', CAST(:stamp AS text), false) AS stamp
WHERE current_setting('portqueue.announced', true) IS DISTINCT FROM CAST(:stamp AS text)
"""

# The lock is worth avoiding only when others commit too. Between two adds of a lone producer come just the
# worker's claim and outcome, so while transaction ids advance that slowly, each add is announced as work.
NOTIFY_ONCE_UNLESS_ALONE = f"""
SELECT (
        SELECT count(pg_notify(
            CAST(:channel AS text),
            CASE WHEN is_alone THEN '{NoticeKind.WORK}' || substr(payload, 2) ELSE payload END
        ))
        FROM {_PAYLOADS}
        WHERE is_alone OR announced IS DISTINCT FROM stamp
    ) AS sent,
    set_config('portqueue.announced', CASE WHEN is_alone THEN '' ELSE stamp END, false) AS stamp,
    set_config('portqueue.last_add', CAST(txid_current() AS text), false) AS last_add
FROM (
    SELECT CAST(:stamp AS text) AS stamp, current_setting('portqueue.announced', true) AS announced,
        txid_current() - CAST(concat('0', current_setting('portqueue.last_add', true)) AS bigint) <= 4
            AS is_alone
    OFFSET 0
) AS before
"""

INSERT_MISSING = """
INSERT INTO {table} ({columns})
SELECT * FROM json_to_recordset(CAST(CAST(:rows AS text) AS json)) AS given({declared})
ON CONFLICT DO NOTHING
"""


def _assignments(transition: Transition, now: str, **instead: str) -> str:
    values = transition.values(_JOB, literal_column(now))
    return sql_text(values | {name: literal_column(sql) for name, sql in instead.items()})


COMPLETION = _assignments(Transition.COMPLETE, CLOCK, return_value="CAST(:return_value AS text)")

# While statistics date from an emptied table, `id =` may walk the whole of another index that ends in the id.
_HAS_ID = "id BETWEEN {0} AND {0} ORDER BY id LIMIT 1"


# The rest run only on our own connections, so they may take arrays. Ids and tokens come joined by commas,
# which costs the client far less.
def _completed(condition: str = "true") -> str:
    return f"""
completed AS (
    UPDATE {{job}} AS job
    SET {_assignments(Transition.COMPLETE, f"(SELECT {CLOCK})", return_value="outcome.return_value")}
    FROM unnest(string_to_array(:ids, ','), string_to_array(:tokens, ','), CAST(:return_values AS text[]))
            WITH ORDINALITY AS outcome(id, token, return_value, number),
        LATERAL (
            SELECT ctid FROM {{job}}
            WHERE token = outcome.token AND locked_until IS NOT NULL AND {_HAS_ID.format("outcome.id")}
            FOR UPDATE SKIP LOCKED
        ) AS held
    WHERE job.ctid = held.ctid AND {condition}
    RETURNING outcome.number - 1 AS position
)"""


# The position excludes suspects. A second bound on claim_rank could make the scan start there instead.
_AFTER = f"{sql_text(claimable(_JOB))} AND (claim_rank, run_at, id) > (:after_rank, :after_run_at, :after_id)"
_QUEUE_PAUSED = "EXISTS (SELECT FROM {queue} WHERE name = :queue AND paused = 1)"
_INSTANCE_PAUSED = "EXISTS (SELECT FROM {instance} WHERE name = :p_instance_name AND paused = 1)"
_NEXT_DUE_AT = "(SELECT min(wake_at) FROM {job} WHERE queue = :queue AND wake_at IS NOT NULL)"
_SUSPECT_WAITING = f"""(
    SELECT true FROM {{job}} WHERE queue = :queue AND {sql_text(claimable(_JOB, suspects=True))}
    ORDER BY claim_rank, run_at, id LIMIT 1
)"""
_LABELS = ClaimedJob.__struct_fields__[ClaimedJob.__struct_fields__.index("task") :]
_CLAIMED = [
    "expires_at IS NOT NULL AS expires" if name == "expires" else f'"{name}"'
    for name in ClaimedJob.__struct_fields__
    if name not in _LABELS
]
LABELS = {
    True: {"labels": "".join(f', "{name}"' for name in _LABELS), "no_labels": ", NULL" * len(_LABELS)},
    False: {"labels": "", "no_labels": ""},
}
"""What ends a claim's rows, by whether the tables have those columns."""


def _claim(now: str, condition: str) -> str:
    return f"""
    UPDATE {{job}}
    SET {_assignments(Transition.CLAIM, now)}
    WHERE ctid = ANY (ARRAY (
        SELECT ctid FROM {{job}}
        WHERE queue = :queue AND {condition}
        ORDER BY claim_rank, run_at, id
        LIMIT :limit
        FOR UPDATE SKIP LOCKED
    ))
    RETURNING {", ".join(_CLAIMED)}{{labels}}"""


# As JSON. For an array of numbers asyncpg would search the catalog, which takes seconds among many tables.
COMPLETE = f"WITH {_completed()} SELECT CAST(to_json(ARRAY(SELECT position FROM completed)) AS text)"

_STATE = f"""state AS MATERIALIZED (
    SELECT {CLOCK} AS now_ms, {_NEXT_DUE_AT} AS next_due_at, {_QUEUE_PAUSED} AS queue_paused,
        {_INSTANCE_PAUSED} AS instance_paused, {_SUSPECT_WAITING} AS suspect_waiting
)"""
# While a delayed job is due nothing is claimed, since that job may outrank those in the claim index.
_STATE_ALLOWS = """(
    SELECT NOT (queue_paused OR instance_paused OR coalesce(next_due_at <= now_ms, false)) FROM state
)"""
# The first row describes the queue, and the rest are the jobs.
_STATE_AND_JOBS = f"""
SELECT NULL, CAST(json_build_array(
        now_ms, next_due_at, queue_paused, instance_paused, suspect_waiting,
        ARRAY(SELECT position FROM completed)
    ) AS text),
    {", ".join("NULL" for _ in _CLAIMED[2:])}{{no_labels}}
FROM state
UNION ALL
SELECT * FROM claimed
"""

# Completes one batch and claims the next.
EXCHANGE = f"""
WITH {_STATE}, {_completed()},
    claimed AS ({_claim("(SELECT now_ms FROM state)", f"{_AFTER} AND {_STATE_ALLOWS}")})
{_STATE_AND_JOBS}"""

# A busy queue's claim. Delayed jobs and suspects wait for the next one from the top, but a pause cannot.
_RESUMED = f"{_AFTER} AND NOT {_QUEUE_PAUSED} AND NOT {_INSTANCE_PAUSED}"
RESUME = _claim(f"(SELECT {CLOCK})", _RESUMED) + ", started_at"


def _first_due_after(group: str) -> str:
    return f"""
    SELECT "group", id, run_at, ctid FROM {{job}}
    WHERE queue = :queue AND {sql_text(claimable(_JOB, suspects=False))} AND "group" > {group}
    ORDER BY "group", claim_rank, run_at, id LIMIT 1"""


def _walk(after: str) -> str:
    return f"""walk(name, id, run_at, address) AS (
    ({_first_due_after(after)})
    UNION ALL
    SELECT next.* FROM walk, LATERAL ({_first_due_after("walk.name")}) AS next
)"""


NEXT_GROUPS = f"WITH RECURSIVE {_walk(':after')} SELECT name, id, run_at FROM walk LIMIT :count"

# As EXCHANGE, with the first job of each of the next groups. It does nothing unless all can give one.
# It counts before it has locked the gate, so the count holds only if the gate is still the row that it saw.
EXCHANGE_AMONG_GROUPS = f"""
WITH RECURSIVE {_STATE}, seen AS MATERIALIZED (
    SELECT ctid AS address, coalesce(turn, '') AS turn FROM {{gate}}
    WHERE queue = :queue AND is_awaited = 0 AND {_STATE_ALLOWS}
        AND NOT EXISTS (SELECT FROM {{group_rule}} WHERE queue = :queue)
        AND NOT EXISTS (SELECT FROM {{place}} WHERE queue = :queue)
), {_walk("(SELECT turn FROM seen)")}, with_room AS MATERIALIZED (
    SELECT address FROM (SELECT * FROM walk LIMIT :limit) AS next
    WHERE name NOT IN (
        SELECT "group" FROM {{job}}
        WHERE status = 'ACTIVE' AND queue = :queue AND CAST(:concurrency AS bigint) IS NOT NULL
        GROUP BY "group" HAVING count("group") >= :concurrency
    )
), locked_gate AS MATERIALIZED (
    SELECT ctid AS address FROM {{gate}}
    WHERE queue = :queue AND (SELECT count(*) FROM with_room) = :limit
    FOR UPDATE SKIP LOCKED
), locked AS MATERIALIZED (
    SELECT address FROM with_room, LATERAL (
        SELECT ctid FROM {{job}} WHERE ctid = with_room.address LIMIT 1 FOR UPDATE SKIP LOCKED
    ) AS latest
    WHERE latest.ctid = address AND (SELECT address FROM locked_gate) = (SELECT address FROM seen)
), {_completed("(SELECT count(*) FROM locked) = :limit")}, claimed AS (
    UPDATE {{job}} SET {_assignments(Transition.CLAIM, "(SELECT now_ms FROM state)")}
    WHERE ctid = ANY (ARRAY (SELECT * FROM locked WHERE (SELECT count(*) FROM locked) = :limit))
    RETURNING {", ".join(_CLAIMED)}{{labels}}
), turned AS (
    UPDATE {{gate}} SET turn = (SELECT max("group") FROM claimed)
    WHERE queue = :queue AND EXISTS (SELECT FROM claimed)
)
{_STATE_AND_JOBS}"""

TAKE_FIRST = _claim(f"(SELECT {CLOCK})", _AFTER)

# The inner LIMIT keeps the check of the rank outside, where it cannot draw the planner to another index.
TAKE_BY_ID = f"""
UPDATE {{job}} SET {_assignments(Transition.CLAIM, f"(SELECT {CLOCK})")}
WHERE ctid = ANY (ARRAY (
    SELECT due.ctid FROM unnest(string_to_array(:ids, ',')) AS chosen(id), LATERAL (
        SELECT ctid, claim_rank FROM {{job}} WHERE {_HAS_ID.format("chosen.id")} FOR UPDATE SKIP LOCKED
    ) AS due
    WHERE {sql_text(claimable(_JOB, suspects=False))}
))
RETURNING {", ".join(_CLAIMED)}{{labels}}
"""
