"""The driver's own connections, on asyncpg."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import asyncpg

from portqueue.spec import Batch, Result, Statement
from portqueue.sql import Connection

# Process ids come round again, so the session must also have begun just before we first heard from it.
# Ending a commit's wait for a standby would show everyone rows that a failover can still lose.
_END_SESSION = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE pid = $1 AND usename = session_user AND backend_start BETWEEN $2::timestamptz - interval '10 s' AND $2
  AND wait_event IS DISTINCT FROM 'SyncRep'
"""
IS_READ_ONLY = "current_setting('transaction_read_only') = 'on'"
# A server reads nothing while a row waits for a lock. If the rows behind it filled its receive window,
# the kernel would take it for a machine that has gone.
_PIECE_BYTES = 32_000


def _in_pieces(rows: Iterable[Any]) -> Iterator[list[Any]]:
    piece: list[Any] = []
    size = 0
    for row in rows:
        size += (own_size := len(ascii(row)) + 100)  # with the protocol's framing
        if piece and size > _PIECE_BYTES:
            yield piece
            piece, size = [], own_size
        piece.append(row)
    yield piece


class PostgresConnection(Connection):
    """`server` tells one run of one server from all others, unless a pooler hides that."""

    paramstyle = "numeric_dollar"
    server: datetime | None = None
    after_begin = ""

    def __init__(self, connection: asyncpg.Connection, session: tuple[int, datetime] | None = None) -> None:
        self._connection, self.session = connection, session
        self._due_begin: str | None = None
        self.transport = getattr(connection, "_transport", None)

    async def execute(self, statement: Statement) -> Result:
        if statement.sql.startswith("START TRANSACTION"):  # It may travel with a setting.
            self._due_begin = statement.sql + self.after_begin
            return Result()
        if self._due_begin and statement.sql.startswith("SET LOCAL"):
            statement, self._due_begin = Statement(f"{self._due_begin}; {statement.sql}"), None
        elif self._due_begin:
            await self._begin()
        if statement.returns_rows:
            return Result(await self._connection.fetch(statement.sql, *statement.params))
        count = (await self._connection.execute(statement.sql, *statement.params)).rpartition(" ")[2]
        return Result(rowcount=int(count) if count.isdigit() else 0)

    async def execute_many(self, batch: Batch) -> None:
        await self._begin()
        for rows in _in_pieces(batch.params):
            await self._connection.executemany(batch.sql, rows)

    async def _begin(self) -> None:
        if sql := self._due_begin:
            self._due_begin = None
            await self._connection.execute(sql)

    async def end_session(self, session: tuple[int, datetime]) -> None:
        # The server's own limit on idle transactions does not run between preparing and executing.
        with suppress(asyncpg.InsufficientPrivilegeError):
            await self._connection.execute(_END_SESSION, *session)

    def is_closed(self) -> bool:
        return bool(self._connection.is_closed())

    async def close(self) -> None:
        await self._connection.close()

    def abort(self) -> None:
        self._connection.terminate()

    async def subscribe(
        self, channel: str, on_payload: Callable[[str, str], None], on_loss: Callable[[], None]
    ) -> None:
        self._connection.add_termination_listener(lambda _: on_loss())
        await self._connection.add_listener(channel, lambda *message: on_payload(channel, message[-1]))

    async def has_turned_read_only(self) -> bool:
        """It always asks, so it also reveals a lost connection."""
        return bool(await self._connection.fetchval(f"SELECT {IS_READ_ONLY}")) and not self.is_read_only
