"""What `SqlDriver` must be told about PostgreSQL and pg8000."""

from collections.abc import Mapping, Sequence
from typing import Any

import pg8000.dbapi
from sqlalchemy import ClauseElement, Dialect, Table, Text
from sqlalchemy.dialects import postgresql

from portqueue import InvalidOptionsError
from portqueue.spec import Capabilities, DriverConfig, Operation, ParamStyle, ServerUrl
from portqueue.sql import Command, Connection, ErrorKind, SqlDriver, Storage, query, row_params

from .connection import Pg8000Connection

ERROR_KINDS = {
    "42P01": ErrorKind.MISSING_TABLE,
    "40001": ErrorKind.CONFLICT,
    "40P01": ErrorKind.CONFLICT,
    "57P01": ErrorKind.DISCONNECTED,
}


class Pg8000Driver(SqlDriver):
    """Keeps queues in PostgreSQL. Workers probe for new jobs."""

    engine = "postgresql"
    capabilities = Capabilities(notifies=False)
    clock_sql = "CAST(floor(extract(epoch FROM statement_timestamp()) * 1000) AS BIGINT)"
    storage = Storage(
        code=lambda _: Text(collation="C"),
        name=lambda _: Text(collation="C"),
        partial_index_option="postgresql_where",
        transactional_ddl=True,
    )

    def __init__(self, url: str, config: DriverConfig) -> None:
        self._url = ServerUrl.parse(url)
        if self._url.options:
            raise InvalidOptionsError(f"pg8000:// takes no options. Remove {', '.join(self._url.options)}.")
        super().__init__(str(self._url), config)

    def dialect(self, paramstyle: ParamStyle) -> Dialect:
        """Return a dialect that casts its parameters, as pg8000 sends them with no type."""
        return postgresql.pg8000.dialect(paramstyle=paramstyle)  # type: ignore[no-untyped-call]

    async def open_connection(self) -> Connection:
        """Connect through pg8000."""
        connection = Pg8000Connection()
        await connection.open(self._url)
        return connection

    def classify(self, error: BaseException) -> ErrorKind | None:
        """Go by the SQLSTATE, which pg8000 keeps in a dict and other clients in an attribute."""
        if isinstance(error, pg8000.dbapi.InterfaceError):
            return ErrorKind.DISCONNECTED
        fields = error.args[0] if error.args and isinstance(error.args[0], dict) else {}
        return ERROR_KINDS.get(fields.get("C") or getattr(error, "sqlstate", ""))

    def before_migration_sql(self) -> list[str]:
        """Wait for any other process that is migrating."""
        return ["SELECT pg_advisory_xact_lock(8000)"]

    def limit_idle_time(self, seconds: int) -> Operation[None]:
        """Have the server end the transaction of a worker that freezes while others wait for it."""
        yield Command(f"SET LOCAL idle_in_transaction_session_timeout = '{seconds}s'")

    def insert_missing(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> Operation[None]:
        """Insert with `ON CONFLICT DO NOTHING`."""
        yield self._insert_missing(table).many(rows)

    @query
    def _insert_missing(self, table: Table) -> ClauseElement:
        return postgresql.insert(table).values(row_params(table)).on_conflict_do_nothing().inline()
