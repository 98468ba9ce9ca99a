"""Holds the database and the journals to the promises."""

import json
from collections import Counter

from sqlalchemy import select

from portqueue import sql
from tests.faults import limit_checks, workflows
from tests.faults.application import ORDERS_PER_TRANSACTION, ledger, orders

jobs = sql.metadata.tables["pq_job"]


def _unequal(found, expected):
    found, expected = Counter(found), Counter(expected)
    return list((found - expected) + (expected - found))


def _orders_of(transactions):
    return {first + step for first in transactions for step in range(ORDERS_PER_TRANSACTION)}


def _task_findings(connection, committed, confirmed, calls):
    rows = connection.execute(select(jobs.c.data, jobs.c.return_value).where(jobs.c.task == "check_stock"))
    made, wrong = Counter(), []
    for data, result in rows:
        first, place = json.loads(data).values()
        made[first] += 1
        wrong += [data] * (result != str(first + place))
    return {
        "a transaction's tasks exist if and only if it committed": [
            first for first in {*made, *confirmed} if made[first] != calls or first not in committed
        ],
        "each task stored its own result": wrong,
    }


def broken_promises(connection, notes, *, tasks_per_transaction):
    """Map each promise that was broken to the order numbers or jobs that show it."""
    committed, booked = (connection.scalars(select(table.c.number)).all() for table in (orders, ledger))
    rows = connection.execute(select(jobs.c.queue, jobs.c.data, jobs.c.status)).all()
    stored = {
        name: [int(data) for queue, data, _ in rows if queue == name] for name in ("ledger", "plain", "keyed")
    }
    findings = {
        "a confirmed commit is stored": _orders_of(notes["committed"]) - set(committed),
        "a rollback stores nothing": _orders_of(notes["rolled-back"]) & set(committed),
        "a job exists if and only if its order does": [
            *_unequal(stored["ledger"], committed),
            *_unequal(stored["plain"], committed),
        ],
        "no job of a rolled-back order ran": {*notes["ledger"], *notes["plain"]} - set(committed),
        "every job ran": [number for name in stored for number in set(stored[name]) - set(notes[name])],
        "every job completed, and none is left active": [row for row in rows if row.status != "COMPLETED"],
        "every order is in the ledger exactly once": _unequal(booked, committed),
        "a repeated add with a key makes one job": _unequal(
            stored["keyed"], {*stored["keyed"], *notes["confirmed"]}
        ),
        **limit_checks.findings(connection, jobs, _orders_of(notes["committed"])),
        **_task_findings(connection, set(committed), notes["with-features"], tasks_per_transaction),
        **workflows.findings(connection, jobs, notes),
    }
    return {promise: list(cases)[:5] for promise, cases in findings.items() if cases}
