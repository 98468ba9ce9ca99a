"""The MySQL and MariaDB driver."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeVar

import asyncmy.errors
from sqlalchemy import ClauseElement, Dialect, Table, literal_column, select
from sqlalchemy.dialects import mysql

from portqueue import TransactionError
from portqueue.spec import (
    ATOMIC,
    Claimed,
    ClaimRequest,
    ClusterNote,
    DriverConfig,
    Operation,
    ParamStyle,
    Place,
    Rotating,
    Script,
)
from portqueue.sql import (
    AnySelect,
    Brackets,
    Command,
    Connection,
    ErrorKind,
    SqlDriver,
    Storage,
    claim_params,
    constant,
    for_each,
    has_version_2,
    int_param,
    label_columns,
    one_of,
    query,
    read_creation_time,
    resumed,
    row_params,
    text_param,
)

from . import _dialect
from ._cluster import check_cluster
from ._connection import BEGIN, SHORT_IDLE_TIME, SHORT_LOCK_WAIT
from ._connector import Connector
from ._editor import MysqlEditor
from ._url import parse_url

T = TypeVar("T")

_ERROR_KINDS = {
    **dict.fromkeys((1051, 1146), ErrorKind.MISSING_TABLE),
    **dict.fromkeys((1050, 1061), ErrorKind.ALREADY_EXISTS),
    **dict.fromkeys((1020, 1213, 1412, 3101), ErrorKind.CONFLICT),
    # With 1180 and 3100 a cluster failed to confirm a commit, which its other members may have.
    **dict.fromkeys(
        (1053, 1180, 1927, 2002, 2003, 2006, 2013, 2014, 2055, 3100, 4031), ErrorKind.DISCONNECTED
    ),
    **dict.fromkeys((1290, 1792, 1836, 1874), ErrorKind.UNAVAILABLE),  # read-only
    **dict.fromkeys((1040, 1203, 1226, 1047, 3032), ErrorKind.UNAVAILABLE),  # full, not ready or offline
    **dict.fromkeys((3796, 3797, 3798, 4094), ErrorKind.UNAVAILABLE),  # a group that is changing its primary
}
_GALERA_CONFLICT = re.compile(r"Got error 149\b")
_MISSING_TABLE = re.compile(r"\b1146\b.*Table '[^']+' doesn't exist")


class MysqlDriver(SqlDriver):
    """Keeps queues in InnoDB tables of MySQL or MariaDB, through asyncmy. Workers probe for new jobs."""

    engine = "mysql"
    schema_editor = MysqlEditor
    storage = Storage(
        code=lambda length: mysql.VARCHAR(length, charset="ascii", collation="ascii_bin"),
        name=_dialect.ExactText,
        document=mysql.LONGTEXT(charset="utf8mb4", collation="utf8mb4_bin"),
        table_options={"mysql_engine": "InnoDB", "mysql_row_format": "DYNAMIC"},
    )
    # UNIX_TIMESTAMP(NOW()) passes through the session's zone, in which an hour of each year happens twice.
    clock_sql = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000"

    def __init__(self, url: str, config: DriverConfig | None = None) -> None:
        config = config or DriverConfig()
        self._connector = Rotating(url, config, lambda url: Connector(parse_url(url), config.timeout_seconds))
        super().__init__(self._connector.latest.address.location, config)
        self._isolation_variable: str | None = None

    def dialect(self, paramstyle: ParamStyle) -> Dialect:
        """Return a dialect whose SQL suits both engines."""
        return _dialect.Dialect(paramstyle=paramstyle)

    async def open_connection(self) -> Connection:
        """Connect through asyncmy."""
        return await (await self._connector.current()).connect()

    def classify(self, error: BaseException) -> ErrorKind | None:
        """Go by the error number, or by the message of an error that an ORM has wrapped."""
        if isinstance(error, asyncmy.errors.InterfaceError):
            return ErrorKind.DISCONNECTED
        for each in (error, getattr(error, "orig", None)):  # SQLAlchemy keeps the client's own there
            if each is not None and each.args and isinstance(each.args[0], int):
                return (
                    ErrorKind.CONFLICT
                    if _GALERA_CONFLICT.search(str(each))
                    else _ERROR_KINDS.get(each.args[0])
                )
        return ErrorKind.MISSING_TABLE if _MISSING_TABLE.search(str(error).partition("[SQL:")[0]) else None

    def share_connections(self, other: Self) -> None:
        """Share what is known of the hosts too."""
        super().share_connections(other)
        self._connector = other._connector

    def check_cluster(self) -> Operation[list[ClusterNote]]:
        """Describe Galera, Group Replication, or a source and its replicas."""
        return check_cluster(self, len(self._connector.latest.address.servers))

    def transaction_sql(self, *, repeatable_read: bool = False) -> Brackets:
        """Set a level other than the session's in a statement of its own."""
        level = ["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"] if repeatable_read else []
        return Brackets([*level, BEGIN], ["COMMIT"], ["ROLLBACK"])

    def join(self, operation: Operation[T]) -> Script[T]:
        """Refuse a connection whose character set would turn some text into question marks."""
        (sets,) = (yield self._character_sets()()).rows
        if narrow := next((name for name in sets if name not in (None, "utf8mb4")), None):
            raise TransactionError(
                f"tx is a connection in {narrow}, which cannot carry all text. Open it with charset=utf8mb4."
            )
        return (yield from super().join(operation))

    def locate_tables(self, schema: str | None = None) -> Operation[Place]:
        """Name the current database, unless `schema=` makes that irrelevant."""
        database = self.config.schema or (yield self._current_database()()).rows[0][0]
        expected = self.config.schema or self._connector.latest.address.database
        return Place(
            database, created_at=(yield from read_creation_time(self)), fits_url=database == expected
        )

    @query
    def _current_database(self) -> ClauseElement:
        return select(literal_column("DATABASE()").label("name"))

    def limit_lock_wait(self) -> Operation[None]:
        """Wait one second, the least that InnoDB allows, until this transaction ends."""
        yield Command(SHORT_LOCK_WAIT)

    def limit_idle_time(self, seconds: int) -> Operation[None]:
        """Lower `wait_timeout` until this transaction ends."""
        yield Command(f"{SHORT_IDLE_TIME}{seconds}")

    def read_latest(self, statement: AnySelect) -> AnySelect:
        """Read with a shared lock, which sees past a REPEATABLE READ snapshot."""
        return statement.with_for_update(read=True)

    def claim(self, request: ClaimRequest) -> Operation[Claimed]:
        """Resume past the index entries that wait to be purged, with no survey of the queue."""
        if request.after is not None:
            yield ATOMIC
            onwards = self._select_onwards((yield from has_version_2(self)))
            if claimed := resumed((yield onwards(**claim_params(request))).rows):
                yield from self.activate(claimed.jobs, request)
                return claimed
        return (yield from super().claim(request))

    def insert_missing(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> Operation[None]:
        """Insert with an update that changes nothing. `INSERT IGNORE` would hide other errors too."""
        yield self._insert_missing(table).many(rows)

    def _read_owners_without_locks(self, digests: Sequence[str]) -> Operation[dict[str, str]]:
        """Find no owners under SERIALIZABLE, where the read would lock gaps. The insert then settles it."""
        if self._isolation_variable is None:  # MariaDB renamed it in 11.1.
            (version,) = (yield self._version()()).rows[0]
            is_old = "mariadb" in version.lower() and tuple(map(int, re.findall(r"\d+", version)[:2])) < (
                11,
                1,
            )
            self._isolation_variable = "tx_isolation" if is_old else "transaction_isolation"
        result = yield from for_each(self._select_owners, digests, self._isolation_variable)
        return {row[0]: row[1] for row in result.rows}

    @query
    def _version(self) -> ClauseElement:
        return select(literal_column("VERSION()"))

    @query
    def _select_owners(self, length: int, isolation_variable: str) -> ClauseElement:
        key, takes_no_locks = (
            self.tables.key,
            literal_column(f"@@{isolation_variable}") != constant("SERIALIZABLE"),
        )
        return select(key.c.digest, key.c.job_id).where(one_of(key.c.digest, length), takes_no_locks)

    @query
    def _character_sets(self) -> ClauseElement:
        return select(
            *(literal_column(f"@@character_set_{use}") for use in ("client", "connection", "results"))
        )

    @query
    def _insert_missing(self, table: Table) -> ClauseElement:
        key = table.primary_key.columns[0]
        return mysql.insert(table).values(row_params(table)).on_duplicate_key_update({key.name: key}).inline()

    @query
    def _select_onwards(self, labelled: bool) -> ClauseElement:
        job, rank, run_at = self.tables.job, int_param("after_rank"), int_param("after_run_at")
        # Spelled out, as a comparison between rows gives the planner no range.
        later = (job.c.run_at > run_at) | ((job.c.run_at == run_at) & (job.c.id > text_param("after_id")))
        onwards = (job.c.claim_rank > rank) | ((job.c.claim_rank == rank) & later)
        unpaused = (
            select(table.c.name)
            .where(table.c.name == text_param(name), table.c.paused == constant(1))
            .scalar_subquery()
            .is_(None)
            for table, name in ((self.tables.queue, "queue"), (self.tables.instance, "instance_name"))
        )
        labels = label_columns(self) if labelled else []
        due = self.select_due(suspects=False).add_columns(*labels, self.now).where(onwards, *unpaused)
        return due.limit(int_param("limit")).with_for_update(skip_locked=True)
