"""The driver's own connections, on python-oracledb in thin mode."""

import asyncio
import math
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import oracledb

from portqueue import DatabaseError
from portqueue.spec import Batch, Result, Statement
from portqueue.sql import Connection

from ._dialect import for_binary_session
from ._errors import CALL_TIMEOUT, UNKNOWN_SERVICE, codes_of
from ._url import Address

T = TypeVar("T")

BEGIN = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"
BEGIN_SNAPSHOT = "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE"
# Oracle has no time limit on a write's wait for a lock, so the client keeps one. This is never sent.
SHORT_LOCK_WAIT = "-- wait briefly for locks"

_SHORT_WAIT_MS = 1000
_SHARE_OF_DEADLINE = 0.85  # so that the server is interrupted before the pool hangs up on it
_LONGEST_CALL_MS = 2**32 - 1
_SESSION_SETTINGS = (
    # Under a linguistic sort no index is in order, so a claim would sort the whole backlog.
    "SET NLS_SORT = BINARY",
    "SET NLS_COMP = BINARY",
    "SET ISOLATION_LEVEL = READ COMMITTED",
    # Some services of an Autonomous Database run statements in parallel. After such a write, a transaction
    # may not touch the table again, and such a read may queue for its turn.
    "DISABLE PARALLEL DML",
    "DISABLE PARALLEL QUERY",
    # A claim needs its index, and the planner must see our constants.
    "SET OPTIMIZER_IGNORE_HINTS = FALSE",
    "SET CURSOR_SHARING = EXACT",
)
_OLDEST_RELEASE = 19
_ROWS_PER_FETCH = 500
_CACHED_STATEMENTS = 100  # each holds a cursor, of which a session usually may have 300
# Text comes with its row, not in a round trip of its own, whatever oracledb.defaults says.
_FETCHED_AS = {oracledb.DB_TYPE_CLOB: oracledb.DB_TYPE_LONG, oracledb.DB_TYPE_NUMBER: int}


def ddl_wait_sql(seconds: float) -> str:
    return f"ALTER SESSION SET DDL_LOCK_TIMEOUT = {min(math.ceil(seconds), 1_000_000)}"


def _plain_value(cursor: Any, column: Any) -> Any:
    kind = _FETCHED_AS.get(column.type_code)
    return None if kind is None else cursor.var(kind, arraysize=cursor.arraysize)


async def _after_hang_ups(call: Coroutine[Any, Any, T]) -> T:
    """On Python 3.11 a call sends one turn of the loop after it checks the connection, and crashes if lost.

    Whatever a timer wakes runs after the hang-ups that the loop has seen, and sends before the next ones.
    """
    await asyncio.sleep(sys.float_info.min)
    try:
        return await call
    except oracledb.Error:
        # Tidying up after our hang-up fails, and an ending `asyncio.run` would log that error.
        if (task := asyncio.current_task()) is not None and task.cancelling():
            raise asyncio.CancelledError from None
        raise


class OracleConnection(Connection):
    paramstyle = "named"

    def __init__(self, connection: oracledb.AsyncConnection) -> None:
        self._connection = connection
        self._usual_call_ms = 0
        self._wait_is_short = False
        connection.autocommit = True
        connection.stmtcachesize = _CACHED_STATEMENTS

    async def check_server(self) -> None:
        version = self._connection.version
        if int(version.partition(".")[0]) < _OLDEST_RELEASE:
            raise DatabaseError(f"The server is Oracle Database {version}, and PortQueue needs 19c or later.")
        sql = "SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'"
        charset = (await self.execute(Statement(sql, returns_rows=True))).rows[0][0]
        if charset != "AL32UTF8":
            raise DatabaseError(
                f"The database's character set is {charset}, which would alter some text without a word. "
                "PortQueue needs a database in AL32UTF8."
            )

    async def set_up(self, timeout_seconds: float) -> None:
        for sql in (*(f"ALTER SESSION {each}" for each in _SESSION_SETTINGS), ddl_wait_sql(timeout_seconds)):
            await self._call(self._connection.execute(sql))

    def limit_calls(self, seconds: float) -> None:
        self._usual_call_ms = math.ceil(min(seconds * _SHARE_OF_DEADLINE * 1000, _LONGEST_CALL_MS))

    async def execute(self, statement: Statement) -> Result:
        connection, sql = self._connection, statement.sql
        if sql == SHORT_LOCK_WAIT:
            self._wait_is_short = True
        elif sql in (BEGIN, BEGIN_SNAPSHOT):
            connection.autocommit = False
            if sql != BEGIN:  # at the session's own level, the first write begins the transaction
                await self._call(connection.execute(sql))
        elif sql in ("COMMIT", "ROLLBACK"):
            self._wait_is_short = False
            await self._call(connection.commit() if sql == "COMMIT" else connection.rollback())
            connection.autocommit = True
        else:
            return await self._call(self._send(statement))
        return Result()

    async def execute_many(self, batch: Batch) -> None:
        await self._call(self._connection.executemany(for_binary_session(batch.sql), list(batch.params)))

    def is_closed(self) -> bool:
        return not self._connection.is_healthy()

    async def close(self) -> None:
        await self._call(self._connection.close())

    def abort(self) -> None:
        with suppress(oracledb.Error):  # it may be closed already
            self._connection.terminate()

    async def _call(self, call: Coroutine[Any, Any, T]) -> T:
        """Make a call under `call_timeout`, in a task of its own.

        A cancelled call of python-oracledb goes on to wait for the server's answer, with no limit.
        """
        with suppress(oracledb.Error):  # on a lost connection, the call has its own error
            self._connection.call_timeout = _SHORT_WAIT_MS if self._wait_is_short else self._usual_call_ms
        task = asyncio.create_task(_after_hang_ups(call))
        task.add_done_callback(lambda _: call.close())  # It may never have begun.
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            await self._abandon(task)
            raise
        except oracledb.Error as error:
            if CALL_TIMEOUT in codes_of(error) and not self._wait_is_short:
                raise TimeoutError(str(error)) from error
            raise

    async def _abandon(self, task: asyncio.Task[Any]) -> None:
        """Stop a call, then hang up: python-oracledb crashes if it writes to an ended connection."""
        task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
        task.cancel()
        try:
            await asyncio.sleep(0)  # It sends from a task of its own, which may be about to start.
        finally:
            if not self.is_closed():  # A session that waits for a lock would not notice a hang-up.
                with suppress(oracledb.Error):
                    self._connection.cancel()
            self.abort()
            task.cancel()

    async def _send(self, statement: Statement) -> Result:
        cursor, sql = self._connection.cursor(), for_binary_session(statement.sql)
        cursor.arraysize = cursor.prefetchrows = _ROWS_PER_FETCH
        cursor.outputtypehandler = _plain_value
        try:
            await cursor.execute(sql, statement.params)
            if statement.returns_rows:
                return Result(await cursor.fetchall())
            return Result(rowcount=cursor.rowcount)
        finally:
            with suppress(oracledb.Error):  # a lost connection has its own error
                cursor.close()


class Connector:
    """Connects to one address, and learns whether its name is a service's or a SID."""

    def __init__(self, address: Address, timeout_seconds: float) -> None:
        self.address = address
        self._timeout_seconds = timeout_seconds
        self._name_is_sid = self._server_is_checked = False

    async def connect(self) -> OracleConnection:
        connection = OracleConnection(await self._log_in())
        try:
            if not self._server_is_checked:
                await connection.check_server()
                self._server_is_checked = True
            await connection.set_up(self._timeout_seconds)
        except BaseException:
            connection.abort()
            raise
        return connection

    async def _log_in(self) -> Any:
        try:
            return await oracledb.connect_async(params=self.address.params(name_is_sid=self._name_is_sid))
        except oracledb.Error as error:
            if not self.address.name or UNKNOWN_SERVICE not in codes_of(error):
                raise
            as_service = error
        # Easy Connect means a service by the name, and SQLAlchemy and Django mean a SID.
        try:
            client = await oracledb.connect_async(params=self.address.params(name_is_sid=True))
        except oracledb.Error as error:
            raise ConnectionError(f"{as_service}\nTaken as a SID: {error}") from error
        self._name_is_sid = True
        return client
