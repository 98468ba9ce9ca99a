"""The statements that differ under Citus, whose coordinator sends each on to the node that has the tables."""

from typing import Any

from sqlalchemy.dialects.postgresql.asyncpg import PGCompiler_asyncpg, PGDialect_asyncpg

from ._statements import CLOCK, first_state, option_types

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


def insert_one(optional: tuple[str, ...]) -> str:
    """VALUES goes straight to the node, where a SELECT would be copied there in a transaction."""
    given = {name: f"CAST(:{name} AS {kind})" for name, kind in option_types(optional).items()}
    given |= {"id": "CAST(:ids AS text)", "data": "CAST(:payloads AS text)", "now_ms": CLOCK}
    given["run_at"] = f"coalesce({given['start_at']}, {CLOCK} + {given['delay_ms']})"
    values = first_state(optional, given.__getitem__)
    return f"INSERT INTO {{job}} ({', '.join(values)}) VALUES ({', '.join(values.values())})"
