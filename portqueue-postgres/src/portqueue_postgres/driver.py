"""The PostgreSQL driver."""

import asyncio
import copy
import dataclasses
import logging
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any, TypeVar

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

from portqueue import JobStatus
from portqueue.spec import (
    ATOMIC,
    Capabilities,
    Claim,
    Claimed,
    ClaimedJob,
    ClaimRequest,
    DriverConfig,
    JobRecord,
    Notice,
    NoticeKind,
    Operation,
    OutcomeRecord,
    ParamStyle,
    Place,
    SaveRecord,
)
from portqueue.sql import (
    AnySelect,
    Command,
    Connection,
    ErrorKind,
    SqlDriver,
    Storage,
    Tables,
    Waiting,
    claim_params,
    connect,
    has_version_2,
    query,
    read_creation_time,
    rebuilt_by,
    resumed,
    row_params,
    writes_optional_columns,
)

from . import _inserting, _statements
from ._connection import Connector
from ._editor import PostgresEditor
from ._locating import WRITABLE_NAME, find_holders
from ._saves import ADD_SAVES, saves_json
from ._serializable import SerializableRows
from ._streams import Streams

T = TypeVar("T")

_log = logging.getLogger("portqueue")

_QUEUE = attrgetter("queue")
_ERROR_KINDS = {
    "42P01": ErrorKind.MISSING_TABLE,
    "25P03": ErrorKind.DISCONNECTED,
    "40001": ErrorKind.CONFLICT,
    "40P01": ErrorKind.CONFLICT,
    "57P01": ErrorKind.DISCONNECTED,
    "57P02": ErrorKind.DISCONNECTED,
    "57P05": ErrorKind.DISCONNECTED,
}
_MISSING_TABLE = re.compile(r'42P01|relation \\?"[^"]+" does not exist')


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _completions(outcomes: Sequence[OutcomeRecord]) -> dict[str, object]:
    values = [outcome.return_value for outcome in outcomes]
    return {
        "ids": ",".join([outcome.claim.job_id for outcome in outcomes]),
        "tokens": ",".join([outcome.claim.token for outcome in outcomes]),
        "return_values": values if any(values) else [],  # unnest pads with NULL
    }


def _is_plain(outcome: OutcomeRecord) -> bool:
    return outcome.status is JobStatus.COMPLETED and not outcome.has_singleton_key


def _read_exchange(rows: Sequence[Any], order: Callable[[ClaimedJob], Any]) -> tuple[Claimed, list[int]]:
    """Also return the positions of the completions that were stored."""
    state = next(row[1] for row in rows if row[0] is None)
    now, next_due_at, queue_paused, instance_paused, suspect_waiting, stored = msgspec.json.decode(state)
    claimed = Claimed(
        jobs=sorted([ClaimedJob(*row) for row in rows if row[0] is not None], key=order),
        now=now,
        next_due_at=next_due_at,
        queue_paused=queue_paused,
        instance_paused=instance_paused,
        suspect_waiting=bool(suspect_waiting),
    )
    return claimed, stored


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
        self._connector = self._listen_connector = Connector(url, config)
        address = self._connector.address.latest
        super().__init__(
            address.location, dataclasses.replace(config, schema=config.schema or address.schema)
        )
        if config.listen_url:
            listening = dataclasses.replace(config, fresh_url=config.fresh_listen_url)
            self._listen_connector = Connector(config.listen_url, listening)
        elif address.pooled:
            self.capabilities = dataclasses.replace(self.capabilities, notifies=False, notifies_cancel=False)
        self._channel = f"{config.table_prefix}portqueue"
        self._streams = Streams()
        self._shares_session = False
        self._twins: dict[tuple[str | None, bool], PostgresDriver] = {}
        self._serializable_rows = SerializableRows(self)

    def dialect(self, paramstyle: ParamStyle) -> Dialect:
        """Return the dialect that casts every parameter, which clients that declare types need."""
        return PGDialect_asyncpg(paramstyle=paramstyle)  # type: ignore[no-untyped-call]

    async def open_connection(self) -> Connection:
        """Connect through asyncpg."""
        return await self._connector.connect()

    def classify(self, error: BaseException) -> ErrorKind | None:
        """Go by the SQLSTATE, which ORMs keep on the error that they wrap, or else by the message."""
        cause: BaseException | None = error
        while cause is not None:
            if state := getattr(cause, "sqlstate", None) or getattr(cause, "pgcode", None):
                return ErrorKind.DISCONNECTED if state.startswith("08") else _ERROR_KINDS.get(state)
            cause = cause.__cause__ or next(
                (arg for arg in cause.args if isinstance(arg, BaseException)), None
            )
        if isinstance(error, asyncpg.InterfaceError | asyncpg.InternalClientError):
            return ErrorKind.DISCONNECTED
        return ErrorKind.MISSING_TABLE if _MISSING_TABLE.search(str(error)) else None

    def locate_tables(self, schema: str | None = None) -> Operation[Place]:
        """Ask the catalog which schemas have the tables, and which of those the `search_path` leads to."""
        schema, address = self.config.schema or schema, self._connector.address.latest
        holders = yield from find_holders(self)
        database, pid, *_ = holders[0]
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
        yield self._insert_missing(table)(rows=_json(rows))

    @query
    def _insert_missing(self, table: Table) -> ClauseElement:
        columns = ", ".join(f'"{name}"' for name in row_params(table))
        return text(_statements.INSERT_MISSING.format(table=self.quoted(table), columns=columns))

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
            form, optional, params = _inserting.form_for(batch)
            yield self._insert_jobs(form, optional, notify)(**params, **notify_params)

    def _announcement(self, jobs: Sequence[JobRecord]) -> tuple[str, dict[str, str]]:
        kinds = {queue: self._streams.notice_for(queue) for queue in set(map(_QUEUE, jobs))}
        notices = _json([kind + queue for queue, kind in kinds.items()])
        params = {"channel": self._channel, "notices": notices}
        if NoticeKind.WORK in kinds.values() or self._connector.pooled:
            return _statements.NOTIFY, params
        params["stamp"] = f"{self._streams.period()} {self._channel} {notices}"
        if not self._streams.is_flood:
            return _statements.NOTIFY_ONCE_UNLESS_ALONE, params
        if len(kinds) > 1:
            return _statements.NOTIFY_ONCE, params
        params["notice"] = NoticeKind.STREAM + jobs[0].queue
        return _statements.NOTIFY_ONE_ONCE, params

    @query
    def _insert_jobs(
        self, form: _statements.InsertForm, optional: tuple[str, ...], notify: str | None
    ) -> ClauseElement:
        if notify and self._shares_session:
            notify = _statements.NOTIFY
        insert = _statements.insert(form, optional).format(job=self.quoted(self.tables.job))
        return text(f"WITH added AS ({insert}) {notify}" if notify else insert)

    def notify(self, notices: Sequence[Notice]) -> Operation[None]:
        """Queue notifications, which PostgreSQL sends if and when the transaction commits."""
        if notices and self.config.notify:
            yield self._notify()(
                channel=self._channel, notices=_json([kind + subject for kind, subject in notices])
            )

    def send_test_notice(self, subject: str) -> Operation[bool]:
        """Notify, unless notifications are turned off."""
        yield from self.notify([Notice(NoticeKind.WORK, subject)])
        return self.config.notify

    @query
    def _notify(self) -> ClauseElement:
        return text(_statements.NOTIFY)

    async def listen(self, deliver: Callable[[Notice], None]) -> None:
        """Listen on a connection of its own, to `listen_url` if that is set. Behind a pooler, only then."""
        kinds = {kind.value: kind for kind in NoticeKind}

        def on_payload(payload: str) -> None:
            if kind := kinds.get(payload[:1]):  # a later release may send other kinds
                deliver(Notice(kind, payload[1:]))

        connection = await connect(self, self._listen_connector.connect)
        if self._listen_connector.pooled and not self.config.listen_url:
            # The subscription would stay in a shared session, whose next users would get our notices.
            connection.abort()
            deliver(Notice(NoticeKind.CONTROL))
            await asyncio.Event().wait()
        try:
            await connection.listen(
                self._channel,
                on_payload,
                lambda: deliver(Notice(NoticeKind.CONTROL)),
                self.config.timeout_seconds,
            )
        finally:
            connection.abort()

    def exchange(
        self, outcomes: Sequence[OutcomeRecord], request: ClaimRequest | None
    ) -> Operation[tuple[dict[Claim, JobStatus | None], Claimed | None]]:
        """Store plain completions and claim in one statement, and leave the rarer cases to portable SQL."""
        if request is not None and request.suspects:
            return (yield from super().exchange(outcomes, request))
        plain: list[OutcomeRecord] = []
        others: list[OutcomeRecord] = []
        for outcome in outcomes:
            (plain if _is_plain(outcome) else others).append(outcome)
        unstored = (yield from self.store_outcomes(others)) if others else {}
        claimed, stored = None, ()
        if request is None:
            if plain:
                stored = (yield self._statement(_statements.COMPLETE)(**_completions(plain))).rows[0][0]
        else:
            if request.after is not None and not plain:
                resume = self._statement(_statements.RESUME, (yield from has_version_2(self)))
                claimed = resumed((yield resume(**claim_params(request))).rows)
            if claimed is None:
                claimed, stored = yield from self._complete_and_claim(plain, request)
        return unstored | (yield from self._explain_unstored(plain, stored)), claimed

    def exchange_among_groups(
        self, outcomes: Sequence[OutcomeRecord], request: ClaimRequest, concurrency: int | None
    ) -> Operation[tuple[dict[Claim, JobStatus | None], Claimed] | None]:
        """Complete, count, claim and pass the turn on in one statement."""
        if not all(map(_is_plain, outcomes)):
            return None
        result = yield self._statement(_statements.EXCHANGE_AMONG_GROUPS, True)(
            **_completions(outcomes), **claim_params(request), concurrency=concurrency
        )
        claimed, stored = _read_exchange(result.rows, attrgetter("group"))
        return ((yield from self._explain_unstored(outcomes, stored)), claimed) if claimed.jobs else None

    def _explain_unstored(
        self, completions: Sequence[OutcomeRecord], stored: Sequence[int]
    ) -> Operation[dict[Claim, JobStatus | None]]:
        if len(stored) == len(completions):
            return {}
        positions = set(range(len(completions))).difference(stored)
        return (yield from self.inspect_claims([completions[position].claim for position in positions]))

    def next_groups(self, queue: str, after: str | None, count: int) -> Operation[list[Waiting]]:
        """Step from group to group in one statement."""
        result = yield self._statement(_statements.NEXT_GROUPS)(queue=queue, after=after or "", count=count)
        return [Waiting(*row) for row in result.rows]

    def take_first(self, request: ClaimRequest) -> Operation[list[ClaimedJob]]:
        """Lock and claim in one statement."""
        if request.suspects:
            return (yield from super().take_first(request))
        take = self._statement(_statements.TAKE_FIRST, True)
        rows = (yield take(**claim_params(msgspec.structs.replace(request, after=None)))).rows
        return sorted([ClaimedJob(*row) for row in rows], key=ClaimedJob.order)

    def take_by_id(self, ids: Sequence[str], request: ClaimRequest) -> Operation[list[ClaimedJob]]:
        """Lock, check and claim in one statement."""
        if request.suspects or not ids:
            return (yield from super().take_by_id(ids, request))
        take = self._statement(_statements.TAKE_BY_ID, True)
        return [ClaimedJob(*row) for row in (yield take(ids=",".join(ids), **claim_params(request))).rows]

    def add_saves(self, saves: Sequence[tuple[Claim, SaveRecord]]) -> Operation[list[SaveRecord | None]]:
        """Check the claims and insert in one statement, and leave any that is refused to portable SQL."""
        if not (yield from has_version_2(self)):
            return (yield from super().add_saves(saves))
        times = {
            (*row[:3],): row[3] for row in (yield self._statement(ADD_SAVES)(saves=saves_json(saves))).rows
        }
        refused = [(claim, save) for claim, save in saves if (*claim, save.name) not in times]
        others = iter((yield from super().add_saves(refused)) if refused else ())
        return [
            save._replace(saved_at=time) if (time := times.get((*claim, save.name))) else next(others)
            for claim, save in saves
        ]

    def _complete_and_claim(
        self, completions: Sequence[OutcomeRecord], request: ClaimRequest
    ) -> Operation[tuple[Claimed, Any]]:
        result = yield self._statement(_statements.EXCHANGE, (yield from has_version_2(self)))(
            **_completions(completions), **claim_params(request)
        )
        claimed, stored = _read_exchange(result.rows, ClaimedJob.order)
        if claimed.next_due_at is not None and claimed.next_due_at <= claimed.now:
            return (yield from self.claim(request)), stored
        return claimed, stored

    @query
    def _statement(self, sql: str, labelled: bool = False) -> ClauseElement:
        names = "job", "queue", "instance", "step", "gate", "place", "group_rule"
        tables = {name: self.quoted(getattr(self.tables, name)) for name in names}
        return text(sql.format(**tables, **_statements.LABELS[labelled])).columns()
