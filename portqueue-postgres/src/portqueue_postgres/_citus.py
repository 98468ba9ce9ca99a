"""The statements that differ under Citus, whose coordinator sends each on to the node that has the tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec
from sqlalchemy import ClauseElement, Table, text
from sqlalchemy.dialects.postgresql.asyncpg import PGCompiler_asyncpg, PGDialect_asyncpg

from portqueue.spec import JobRecord, Operation
from portqueue.sql import SqlDriver, optional_columns, query, row_params

from ._statements import CLOCK, first_state, option_types, type_of

# Citus commits an INSERT ... SELECT in two phases, unless its FROM has a table of the same node. And it
# garbles one that then has a function which is not immutable, such as the clock or json_to_recordset.
_ROWS = """jsonb_array_elements(CAST(CAST(:rows AS text) AS jsonb)) AS given(fields),
    (SELECT count(*) FROM {migration}) AS on_the_node"""

# A session's settings stay on the coordinator. Only those of a transaction reach the node that plans.
TRANSACTION_SETTINGS = "".join(
    f"; SET LOCAL {setting}"
    for setting in (
        "citus.propagate_set_commands = 'local'",
        *(f"{option} = off" for option in ("enable_seqscan", "enable_bitmapscan", "enable_sort", "jit")),
    )
)


class _Compiler(PGCompiler_asyncpg):
    def visit_update(self, update_stmt: Any, *args: Any, **options: Any) -> str:
        """An UPDATE may not read the clock within a CASE, so it reads it beforehand."""
        sql: str = super().visit_update(update_stmt, *args, **options)
        if "CASE" not in sql or CLOCK not in sql:
            return sql
        sql = sql.replace(f"({CLOCK})", "(SELECT now_ms FROM clock)")
        return f"WITH clock AS MATERIALIZED (SELECT {CLOCK} AS now_ms) {sql}"


class Dialect(PGDialect_asyncpg):
    statement_compiler = _Compiler


def for_citus(sql: str) -> str:
    """The coordinator turns the clock into a constant, and fails if it stands in a subquery of its own."""
    return sql.replace(f"(SELECT {CLOCK})", f"({CLOCK})")


def _field(name: str, kind: str) -> str:
    return f"CAST(fields ->> '{name}' AS {kind})"


def _insert(db: SqlDriver, table: Table, values: Mapping[str, str], form: str) -> ClauseElement:
    source = form.format(values=", ".join(values.values()), migration=db.quoted(db.tables.migration))
    return text(f"INSERT INTO {db.quoted(table)} ({', '.join(values)}) {source}")


def insert_jobs(db: SqlDriver, jobs: Sequence[JobRecord]) -> Operation[None]:
    """One job goes as VALUES, which the coordinator routes with hardly any planning."""
    optional = optional_columns(jobs)
    if len(jobs) == 1:
        yield _insert_one(db, optional)(**msgspec.structs.asdict(jobs[0]))
    else:
        now = yield from db.read_clock()
        yield _insert_many(db, optional)(rows=msgspec.json.encode(jobs).decode(), now=now)


def _job_values(optional: tuple[str, ...], spell: Callable[[str, str], str], now: str) -> dict[str, str]:
    given = {
        name: spell(name, kind)
        for name, kind in {"id": "text", "data": "text", **option_types(optional)}.items()
    }
    given |= {
        "now_ms": now,
        "run_at": f"coalesce({given['start_at']}, {now} + coalesce({given['delay_ms']}, 0))",
    }
    return first_state(optional, given.__getitem__)


@query
def _insert_one(db: SqlDriver, optional: tuple[str, ...]) -> ClauseElement:
    values = _job_values(optional, "CAST(:{} AS {})".format, CLOCK)
    return _insert(db, db.tables.job, values, "VALUES ({values})")


@query
def _insert_many(db: SqlDriver, optional: tuple[str, ...]) -> ClauseElement:
    values = _job_values(optional, _field, "CAST(:now AS bigint)")
    return _insert(db, db.tables.job, values, f"SELECT {{values}} FROM {_ROWS}")


@query
def insert_missing(db: SqlDriver, table: Table) -> ClauseElement:
    values = {f'"{name}"': _field(name, type_of(table.c[name])) for name in row_params(table)}
    return _insert(db, table, values, f"SELECT {{values}} FROM {_ROWS} ON CONFLICT DO NOTHING")
