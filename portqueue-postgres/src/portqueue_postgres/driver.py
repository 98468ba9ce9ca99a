"""The PostgreSQL driver."""

import copy
import dataclasses
import logging
import re
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, Self, TypeVar

import asyncpg
import msgspec
from sqlalchemy import (
    ClauseElement,
    Column,
    ColumnElement,
    Dialect,
    Subquery,
    Table,
    Text,
    any_,
    func,
    select,
    text,
    tuple_,
)
from sqlalchemy.dialects.postgresql.asyncpg import PGDialect_asyncpg

from portqueue.spec import (
    ATOMIC,
    Capabilities,
    ClusterNote,
    DriverConfig,
    JobRecord,
    Notice,
    NoticeKind,
    Operation,
    ParamStyle,
    Place,
)
from portqueue.sql import (
    AnySelect,
    Command,
    Connection,
    ErrorKind,
    SqlDriver,
    Storage,
    Tables,
    query,
    read_creation_time,
    rebuilt_by,
    row_params,
    writes_optional_columns,
)

from . import _citus, _exchanging, _inserting, _statements
from ._cluster import check_citus, check_replication
from ._connector import Connector
from ._editor import PostgresEditor
from ._listening import Listener, Topic, with_addressed
from ._locating import WRITABLE_NAME, find_holders
from ._serializable import SerializableRows
from ._streams import Streams

T = TypeVar("T")

_log = logging.getLogger("portqueue")

_QUEUE = attrgetter("queue")
_ERROR_KINDS = {
    "42P01": ErrorKind.MISSING_TABLE,
    "25006": ErrorKind.UNAVAILABLE,
    "25P03": ErrorKind.DISCONNECTED,
    "40001": ErrorKind.CONFLICT,
    "40P01": ErrorKind.CONFLICT,
    "57P01": ErrorKind.DISCONNECTED,
    "57P02": ErrorKind.DISCONNECTED,
    "53300": ErrorKind.UNAVAILABLE,
    "57P03": ErrorKind.UNAVAILABLE,
    "57P05": ErrorKind.DISCONNECTED,
}
_MOST_CAUSES = 20
_LOST_BY_LIBPQ = re.compile(
    "server closed the connection|connection to server at|SSL SYSCALL error|consuming input failed"
    "|SSL connection has been closed|the connection is (closed|lost)|connection already closed"
)
_MISSING_TABLE = re.compile(r'42P01|relation \\?"[^"]+" does not exist')


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class PostgresDriver(SqlDriver):
    """Keeps queues in PostgreSQL, through asyncpg, and wakes workers with LISTEN and NOTIFY."""

    engine = "postgresql"
    capabilities = Capabilities(notifies=True, notifies_cancel=True)
    storage = Storage(
        code=lambda _: Text(collation="C"),
        name=lambda _: Text(collation="C"),
        partial_index_option="postgresql_where",
        transactional_ddl=True,
    )
    clock_sql = _statements.CLOCK
    schema_editor = PostgresEditor

    def __init__(self, url: str, config: DriverConfig | None = None) -> None:
        config = config or DriverConfig()
        self._connector = listen_connector = Connector(url, config)
        address = self._connector.address.latest
        super().__init__(
            address.location, dataclasses.replace(config, schema=config.schema or address.schema)
        )
        if config.listen_url:
            listening = dataclasses.replace(config, fresh_url=config.fresh_listen_url)
            listen_connector = Connector(config.listen_url, listening)
        elif address.pooled:
            self.capabilities = dataclasses.replace(self.capabilities, notifies=False, notifies_cancel=False)
        self._listener = Listener(listen_connector, may_be_pooled=bool(config.listen_url))
        self._channel = f"{config.table_prefix}portqueue"
        self._topic = Topic(self._channel, None)
        self._streams = Streams()
        self._shares_session = False
        self._twins: dict[tuple[str | None, bool], PostgresDriver] = {}

    @property
    def _serializable_rows(self) -> SerializableRows | None:
        """Under Citus its statements would commit in two phases, so the portable ones serve."""
        return None if self._connector.has_citus else SerializableRows(self)

    def dialect(self, paramstyle: ParamStyle) -> Dialect:
        """Return the dialect that casts every parameter, which clients that declare types need."""
        kind = _citus.Dialect if self._connector.has_citus else PGDialect_asyncpg
        return kind(paramstyle=paramstyle)  # type: ignore[no-untyped-call]

    async def open_connection(self) -> Connection:
        """Connect through asyncpg."""
        return await self._connector.connect()

    def classify(self, error: BaseException) -> ErrorKind | None:
        """Go by the SQLSTATE, which ORMs keep on the error that they wrap, or else by the message."""
        cause: BaseException | None = error
        for _ in range(_MOST_CAUSES):  # An error may be its own cause.
            if cause is None:
                break
            if state := getattr(cause, "sqlstate", None) or getattr(cause, "pgcode", None):
                return ErrorKind.DISCONNECTED if state.startswith("08") else _ERROR_KINDS.get(state)
            cause = cause.__cause__ or next(
                (arg for arg in cause.args if isinstance(arg, BaseException)), None
            )
        if isinstance(error, asyncpg.InterfaceError | asyncpg.InternalClientError):
            return ErrorKind.DISCONNECTED
        return ErrorKind.MISSING_TABLE if _MISSING_TABLE.search(str(error)) else None

    def is_outage(self, error: BaseException) -> bool:
        """Also go by libpq's words, as its errors about a connection have no SQLSTATE."""
        return super().is_outage(error) or bool(_LOST_BY_LIBPQ.search(str(error).partition("[SQL:")[0]))

    def locate_tables(self, schema: str | None = None) -> Operation[Place]:
        """Ask the catalog which schemas have the tables, and which of those the `search_path` leads to."""
        schema, address = self.config.schema or schema, self._connector.address.latest
        holders = yield from find_holders(self)
        database, pid, *_, has_citus = holders[0]
        self._connector.has_citus |= bool(has_citus)  # A call with tx may come before any connection of ours.
        found = next((row for row in holders if (row[2] == schema if schema else row[3])), None)
        if found is None:
            return Place(database, schema, pid=pid, has_tables=False, fits_url=False)
        if not self.config.schema and (nearer := [row[2] for row in holders if row[3] and row is not found]):
            _log.warning(
                "The search_path of tx leads to PortQueue's tables in %r, but this client uses those in %r. "
                "To use the others, give it schema=%r.",
                nearer[0],
                schema,
                nearer[0],
            )
        schema = found[2] if WRITABLE_NAME.fullmatch(found[2]) else None
        reading = self.relocated(read_creation_time(self), schema, shares_session=False)
        is_the_only_choice = bool(self.config.schema) or (
            schema == "public" and len(holders) == 1 and not address.sets_search_path
        )
        return Place(
            database,
            schema,
            created_at=(yield from reading) if found[4] else None,
            pid=pid,
            fits_url=is_the_only_choice and address.database in (None, database),
        )

    def relocated(self, operation: Operation[T], schema: str | None, *, shares_session: bool) -> Operation[T]:
        """Write the schema into each statement, so that the caller's `search_path` plays no part."""
        schema = self.config.schema or schema
        if schema == self.config.schema and not shares_session:
            return operation
        if (twin := self._twins.get((schema, shares_session))) is None:
            twin = copy.copy(self)
            twin.tables = Tables(self.config.table_prefix, schema, self.storage)
            twin._queries, twin._shares_session = {}, shares_session
            self._twins[schema, shares_session] = twin
        return rebuilt_by(twin, operation)

    def before_migration_sql(self) -> list[str]:
        """Wait for other migrations, and create the schema only if missing, as that takes more rights."""
        statements = [f"SELECT pg_advisory_xact_lock({zlib.crc32(b'portqueue')})"]
        if schema := self.config.schema:
            create = f"""IF to_regnamespace('"{schema}"') IS NULL THEN CREATE SCHEMA "{schema}"; END IF"""
            statements.append(f"DO $$ BEGIN {create}; END $$")
        return statements

    def tuning_sql(self) -> list[str]:
        """Vacuum by the number of dead rows, not by their share of a table that keeps its finished jobs."""
        settings = (
            f"ALTER TABLE {self.quoted(self.tables.job)} SET (autovacuum_vacuum_scale_factor = 0.01, "
            "autovacuum_vacuum_threshold = 10000, autovacuum_vacuum_cost_delay = 1, "
            "autovacuum_analyze_scale_factor = 0.02, vacuum_index_cleanup = on, vacuum_truncate = off)"
        )
        return [settings]

    def limit_lock_wait(self) -> Operation[None]:
        """Set `lock_timeout` for this transaction."""
        yield Command("SET LOCAL lock_timeout = '250ms'")

    def limit_idle_time(self, seconds: int) -> Operation[None]:
        """Set `idle_in_transaction_session_timeout` for this transaction."""
        if self.capabilities.multi_connection:
            yield Command(f"SET LOCAL idle_in_transaction_session_timeout = '{seconds}s'")

    def insert_missing(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> Operation[None]:
        """Insert in one statement, with `ON CONFLICT DO NOTHING`."""
        insert = (
            _citus.insert_missing(self, table) if self._connector.has_citus else self._insert_missing(table)
        )
        yield insert(rows=_json(rows))

    @query
    def _insert_missing(self, table: Table) -> ClauseElement:
        columns = ", ".join(f'"{name}"' for name in row_params(table))
        declared = ", ".join(f'"{name}" {_statements.type_of(table.c[name])}' for name in row_params(table))
        return text(
            _statements.INSERT_MISSING.format(table=self.quoted(table), columns=columns, declared=declared)
        )

    def along_label(
        self,
        ids: AnySelect,
        label: Column[Any],
        wanted: ColumnElement[str],
        bound: ColumnElement[str],
        *,
        descending: bool,
    ) -> AnySelect:
        """Use a range. After `=`, the primary key gives the order too, and a plan might walk all of it."""
        pair, start = tuple_(label, ids.selected_columns[0]), tuple_(wanted, bound)
        if descending:
            return ids.where(pair < start, label >= wanted).order_by(label.desc())
        return ids.where(pair > start, label <= wanted).order_by(label)

    def within_page(self, jobs: AnySelect, page: Subquery) -> AnySelect:
        """Use an array. While statistics date from an emptied table, a join reads the page for every job."""
        return jobs.where(self.tables.job.c.id == any_(func.array(select(page.c.id).scalar_subquery())))

    @writes_optional_columns
    def insert_jobs(self, jobs: Sequence[JobRecord]) -> Operation[None]:
        """Insert and notify in one statement, or in several for a very large batch."""
        batches = _inserting.batches(jobs)
        if len(batches) > 1:
            yield ATOMIC
        notify, notify_params = self._announcement(jobs) if self.config.notify else (None, {})
        for batch in batches:
            if self._connector.has_citus:
                yield from _citus.insert_jobs(self, batch)
            else:
                form, optional, params = _inserting.form_for(batch)
                yield self._insert_jobs(form, optional, notify)(**params, **notify_params)
        if notify and self._connector.has_citus:  # Within the insert it would go to the node.
            yield self._notify(notify)(**notify_params)

    def _announcement(self, jobs: Sequence[JobRecord]) -> tuple[str, dict[str, str]]:
        kinds = {queue: self._streams.notice_for(queue) for queue in set(map(_QUEUE, jobs))}
        notices = self._payloads(zip(kinds.values(), kinds, strict=True))
        params = {"channel": self._channel, "notices": notices}
        if NoticeKind.WORK in kinds.values() or self._connector.pooled:
            return _statements.NOTIFY, params
        params["stamp"] = f"{self._streams.period()} {self._channel} {notices}"
        if not self._streams.is_flood:
            return _statements.NOTIFY_ONCE_UNLESS_ALONE, params
        if len(kinds) > 1 or self.config.schema:
            return _statements.NOTIFY_ONCE, params
        params["notice"] = NoticeKind.STREAM + jobs[0].queue
        return _statements.NOTIFY_ONE_ONCE, params

    @query
    def _insert_jobs(
        self, form: _statements.InsertForm, optional: tuple[str, ...], notify: str | None
    ) -> ClauseElement:
        insert = _statements.insert(form, optional).format(job=self.quoted(self.tables.job))
        return text(f"WITH added AS ({insert}) {self._fitting_session(notify)}" if notify else insert)

    def _fitting_session(self, notify: str) -> str:
        return _statements.NOTIFY if self._shares_session else notify

    def notify(self, notices: Sequence[Notice]) -> Operation[None]:
        """Queue notifications, which PostgreSQL sends if and when the transaction commits."""
        if notices and self.config.notify:
            yield self._notify()(channel=self._channel, notices=self._payloads(notices))

    def _payloads(self, notices: Iterable[tuple[NoticeKind, str]]) -> str:
        return _json(with_addressed([kind + subject for kind, subject in notices], self.config.schema))

    def send_test_notice(self, subject: str) -> Operation[bool]:
        """Notify, unless notifications are turned off."""
        yield from self.notify([Notice(NoticeKind.WORK, subject)])
        return self.config.notify

    @query
    def _notify(self, sql: str = _statements.NOTIFY) -> ClauseElement:
        return text(self._fitting_session(sql))

    async def listen(self, deliver: Callable[[Notice], None]) -> None:
        """Listen on a connection of its own, to `listen_url` if that is set. Behind a pooler, only then."""
        await self._listener.listen(self, self._topic, deliver)

    def share_connections(self, other: Self) -> None:
        """Listen together too, and from now on only to the notices that name this driver's schema."""
        super().share_connections(other)
        self._connector, self._listener = other._connector, other._listener
        self._topic = Topic(self._channel, self.config.schema)

    def check_cluster(self) -> Operation[list[ClusterNote]]:
        """Describe streaming replication, and where Citus keeps the tables."""
        notes = yield from check_replication(self, len(self._connector.address.latest.hosts))
        return [*notes, (yield from check_citus(self))] if self._connector.has_citus else notes

    exchange = _exchanging.exchange
    exchange_among_groups = _exchanging.exchange_among_groups
    next_groups = _exchanging.next_groups
    take_first = _exchanging.take_first
    take_by_id = _exchanging.take_by_id
    add_saves = _exchanging.add_saves
