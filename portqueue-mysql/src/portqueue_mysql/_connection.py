"""The driver's own connections, on asyncmy."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import asyncmy
from asyncmy.cursors import RE_INSERT_VALUES
from asyncmy.errors import MySQLError

from portqueue import DatabaseError
from portqueue.spec import Batch, Result, Statement
from portqueue.sql import Connection

BEGIN = "START TRANSACTION"
SHORT_LOCK_WAIT = "SET innodb_lock_wait_timeout = 1"
SHORT_IDLE_TIME = "SET wait_timeout = "
_USUAL_IDLE_TIME = "wait_timeout = 120"

_OLDEST = {"MySQL": (8, 0, 17), "MariaDB": (10, 6, 0)}
_BYTES_PER_BATCH = 2**20
_PACKET_OVERHEAD = 64
_UNKNOWN_OR_FOREIGN_SESSION = (1094, 1095)
_CLOCK_IS_PROTECTED = (1227, 1290)  # by MariaDB's secure_timestamp, so nothing has stopped it

_CLUSTER_FACTS = (
    "SHOW GLOBAL STATUS LIKE 'wsrep_ready'",
    """SHOW GLOBAL VARIABLES
    WHERE Variable_name IN ('wsrep_on', 'wsrep_reject_queries', 'group_replication_single_primary_mode')""",
)

# The server's defaults and its init_connect are meant for other programs. Read-only and durability settings
# are left as they are. Each engine reads its own comment, and skips the other.
_PINNED = (
    "NAMES utf8mb4",
    "sql_mode = 'TRADITIONAL'",  # Others may cut text short without a word.
    "autocommit = 1",
    "completion_type = 'NO_CHAIN'",  # CHAIN leaves the next write uncommitted, and RELEASE hangs up.
    "sql_safe_updates = 0",
    "sql_select_limit = 18446744073709551615",
    "sql_big_selects = 1",  # This lifts max_join_size.
    "max_sort_length = 1024",  # A sort must see the whole of an id or a name.
    "unique_checks = 1",
    "foreign_key_checks = 1",  # With both off, MariaDB locks an empty table for an insert.
    # The pool must retire an idle connection before the server does, or a write on it has an uncertain end.
    # Yet a client that has vanished must not keep its locks for hours.
    _USUAL_IDLE_TIME,
    # We keep our own deadlines, and a migration may take long.
    "{lock_wait}",
    "lock_wait_timeout = 86400",
)
_SETTINGS = f"""SET {", ".join(_PINNED)}
/*!80017 , max_execution_time = 0 */
/*M! , max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0,
    idle_write_transaction_timeout = 0 */;
COMMIT;
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"""


def _joined(parts: Iterator[bytes], separator: bytes, limit: int) -> Iterator[bytes]:
    group: list[bytes] = []
    size = 0
    for part in parts:
        if group and size + len(part) > limit:
            yield separator.join(group)
            group, size = [], 0
        group.append(part)
        size += len(part) + len(separator)
    if group:
        yield separator.join(group)


class _Session(NamedTuple):
    server_run: tuple[object, ...]  # a restarted server uses the same ids again
    id: int


class MysqlConnection(Connection):
    paramstyle = "format"

    def __init__(self, connection: asyncmy.Connection, lock_wait_seconds: int) -> None:
        self._connection = connection
        self.transport = getattr(connection, "_transport", None)
        self._cursor: Any = connection.cursor()
        self._usual_lock_wait = f"innodb_lock_wait_timeout = {lock_wait_seconds}"
        self._sent_with_next: list[str] = []
        self._to_restore: set[str] = set()
        self._last_read: tuple[Statement | None, bytes] = None, b""
        self._max_packet = _BYTES_PER_BATCH

    async def set_up(self, first_statements: Sequence[str]) -> None:
        for statement in first_statements:  # The URL's own go first, so that they undo nothing of ours.
            await self._send(statement.encode())
        if "tidb" in (greeting := self._connection.get_server_info()).lower():
            raise DatabaseError(
                f"The server is TiDB ({greeting}), on which PortQueue does not run: it accepts SKIP LOCKED "
                "and ignores it, so claims would not be safe. Use MySQL or MariaDB for the queue."
            )
        await self._pin_settings()
        # The upper bits of UUID_SHORT() are the time when the server started.
        sql = (
            "SELECT VERSION(), @@max_allowed_packet, @@read_only, CONNECTION_ID(), "
            "@@hostname, @@port, UUID_SHORT() >> 24"
        )
        facts = await self.execute(Statement(sql, returns_rows=True))
        version, self._max_packet, read_only, session_id, *server_run = facts.rows[0]
        self.is_read_only = read_only not in (0, "OFF")  # MariaDB 12 gives a word.
        if session_id == self._connection.thread_id():  # else a proxy shares the session out
            self.session = _Session(tuple(server_run), session_id)
        name = "MariaDB" if "mariadb" in version.lower() else "MySQL"
        if tuple(map(int, re.findall(r"\d+", version)[:3])) < _OLDEST[name]:
            oldest = ".".join(map(str, _OLDEST[name]))
            raise DatabaseError(f"The server is {name} {version}, and PortQueue needs {oldest} or later.")

    async def look_at_cluster(self) -> bool:
        """Say whether other servers take writes too. Raise if this is a Galera node that cannot serve."""
        facts = dict[str, str]()
        for sql in _CLUSTER_FACTS:
            facts |= {row[0]: row[1] for row in (await self.execute(Statement(sql, returns_rows=True))).rows}
        if facts.get("wsrep_on") != "ON":
            return facts.get("group_replication_single_primary_mode") == "OFF"
        if facts["wsrep_ready"] != "ON" or facts["wsrep_reject_queries"] != "NONE":
            raise ConnectionError("this Galera node is not ready")
        return True

    async def _pin_settings(self) -> None:
        await self._send(_SETTINGS.format(lock_wait=self._usual_lock_wait).encode())
        try:
            await self._send(b"SET timestamp = DEFAULT")
        except MySQLError as error:
            if error.args[0] not in _CLOCK_IS_PROTECTED:
                raise

    async def execute(self, statement: Statement) -> Result:
        sql = statement.sql
        if sql == SHORT_LOCK_WAIT or sql.startswith(SHORT_IDLE_TIME):  # there is no SET LOCAL
            self._to_restore.add(self._usual_lock_wait if sql == SHORT_LOCK_WAIT else _USUAL_IDLE_TIME)
        if sql == BEGIN or sql.startswith(SHORT_IDLE_TIME):  # it saves a round trip
            self._sent_with_next.append(sql)
            return Result()
        if self._to_restore and sql in ("COMMIT", "ROLLBACK"):
            self._sent_with_next.append(f"SET {', '.join(self._to_restore)}")
            self._to_restore.clear()
        if statement.returns_rows:
            if statement is not self._last_read[0]:  # an idle worker repeats one with many parameters
                self._last_read = statement, self._fill(sql, statement.params)
            await self._send(self._last_read[1])
            return Result(await self._cursor.fetchall())
        await self._send(self._fill(sql, statement.params))
        return Result(rowcount=self._cursor.rowcount)

    async def execute_many(self, batch: Batch) -> None:
        insert = RE_INSERT_VALUES.match(batch.sql)
        head, each, tail = insert.groups() if insert else ("", batch.sql, "")
        parts = (self._fill(each, params) for params in batch.params)
        limit = min(_BYTES_PER_BATCH, self._max_packet // 2)
        for body in _joined(parts, b"," if insert else b";", limit):
            await self._send(head.encode() + body + tail.encode())

    async def end_session(self, session: _Session) -> None:
        if self.session is None or self.session.server_run != session.server_run:
            return
        try:
            await self._send(b"KILL %d" % session.id)
        except MySQLError as error:
            if error.args[0] not in _UNKNOWN_OR_FOREIGN_SESSION:
                raise

    def is_closed(self) -> bool:
        # `connected` stays true after the server hangs up.
        return bool(getattr(self._connection, "_stream_broken", False)) or not self._connection.connected

    async def close(self) -> None:
        await self._connection.ensure_closed()

    def abort(self) -> None:
        self._connection.close()

    def _fill(self, sql: str, params: object) -> bytes:
        filled: str = self._cursor.mogrify(sql, params)
        return filled.encode()

    async def _send(self, sql: bytes) -> None:
        if len(sql) + _PACKET_OVERHEAD > self._max_packet:  # the server would answer by hanging up
            raise DatabaseError(
                f"A statement of {len(sql):,} bytes is over the server's max_allowed_packet "
                f"({self._max_packet:,}). Raise that setting, or store less in one job."
            )
        if self._sent_with_next:
            sql, self._sent_with_next = b";".join([*map(str.encode, self._sent_with_next), sql]), []
        await self._cursor.execute(sql)
        while await self._cursor.nextset():
            pass
