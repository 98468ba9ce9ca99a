"""The portable driver: what an engine supplies, and which module does each operation."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, ClassVar, Self, TypeVar

from sqlalchemy import BigInteger, ColumnElement, Dialect, Table, literal_column

from .._model.errors import PortQueueError
from ..spec import (
    ClusterNote,
    Driver,
    DriverConfig,
    Notice,
    Operation,
    ParamStyle,
    Place,
    Pool,
    Script,
    Statement,
    TxAdapter,
)
from ._connecting import connect
from ._connection import Connection, ConnectionAdapter, ErrorKind
from ._ops import (
    adding,
    attempts,
    browsing,
    claiming,
    control,
    debouncing,
    declared_schedules,
    instances,
    labels,
    leases,
    locking,
    maintenance,
    metadata,
    outcomes,
    presence,
    probing,
    problems,
    progress,
    promoting,
    reading,
    relations,
    schedules,
    searching,
    side_rows,
    statistics,
    stepping,
    unknown_tasks,
    wait_reasons,
)
from ._ops.engine import read_clock
from ._ops.flow import groups, held_counts, limited, places, starts, waiting
from ._ops.workflows import releasing, saves, waits
from ._pool import SqlPool, missing_tables_error
from ._privileges import check_grants
from ._query import AnySelect, Query, Repeated
from ._schema import migrating
from ._schema.editor import SchemaEditor
from ._schema.steps import Storage
from ._schema.tables import VERSIONS, Tables
from ._shelf import Shelves
from ._transaction import Brackets, Transaction

T = TypeVar("T")

_ADVICE = {
    ErrorKind.CONFLICT: "PortQueue: tx lost a conflict with another transaction. Roll back, and repeat it.",
    ErrorKind.UNAVAILABLE: (
        "PortQueue: tx is on a server that is read-only or not ready. Repeat it on the primary."
    ),
}


class SqlDriver(Driver):
    """Implements every operation of `Driver` in portable SQL.

    An engine sets `engine`, `storage` and `clock_sql`, and defines `dialect`, `open_connection`, `classify`
    and `insert_missing`. It may override any other public method where it has a faster or safer way.
    """

    schema_version = VERSIONS[-1].number.version
    schema_editor: ClassVar[type[SchemaEditor]] = SchemaEditor
    storage: ClassVar[Storage] = Storage()
    clock_sql: ClassVar[str]
    """An SQL expression for the time of the current statement, in whole epoch milliseconds."""

    def __init__(self, location: str, config: DriverConfig | None = None) -> None:
        """Describe the tables. `location` names the database in messages, so it must hold no secret."""
        self.location = location
        self.config = config or DriverConfig()
        self.tables = Tables(self.config.table_prefix, self.config.schema, self.storage)
        self.now: ColumnElement[int] = literal_column(f"({self.clock_sql})", BigInteger)
        self._queries: dict[object, Query] = {}
        self._rankings: dict[str, promoting.Ranking] = {}
        self._swept_until: dict[Table, str] = {}
        self._last_probe: tuple[Sequence[str], list[Repeated]] = [], []
        self._has_version_2 = False
        self._announced_step = 0
        self._shelves = Shelves()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.location!r})"

    @abstractmethod
    def dialect(self, paramstyle: ParamStyle) -> Dialect:
        """Return a SQLAlchemy dialect that writes placeholders in that style."""

    @abstractmethod
    async def open_connection(self) -> Connection:
        """Connect, in autocommit and at READ COMMITTED."""

    @abstractmethod
    def classify(self, error: BaseException) -> ErrorKind | None:
        """Say what an error means. `MISSING_TABLE` must be recognised from any client library."""

    @abstractmethod
    def insert_missing(self, table: Table, rows: Sequence[Mapping[str, Any]]) -> Operation[None]:
        """Insert whole rows in order, passing over those whose primary key is taken, with no error."""

    def transaction_sql(self, *, repeatable_read: bool = False) -> Brackets:
        """Return the SQL around a transaction on one of the driver's own connections."""
        level = "REPEATABLE READ" if repeatable_read else "READ COMMITTED"
        return Brackets([f"START TRANSACTION ISOLATION LEVEL {level}"], ["COMMIT"], ["ROLLBACK"])

    def savepoint_sql(self) -> Brackets:
        """Return the SQL around several statements in a caller's transaction."""
        release = "RELEASE SAVEPOINT portqueue"
        return Brackets(["SAVEPOINT portqueue"], [release], ["ROLLBACK TO SAVEPOINT portqueue", release])

    def notify(self, notices: Sequence[Notice]) -> Operation[None]:
        """Have notices delivered to listeners when the transaction commits. By default, do nothing."""
        yield from ()

    def read_latest(self, statement: AnySelect) -> AnySelect:
        """Make a read see rows committed after the transaction's snapshot, if the engine needs it."""
        return statement

    def limit_lock_wait(self) -> Operation[None]:
        """Make this transaction give up soon on a lock, with an error that is no `CONFLICT`.

        A tick may meet a singleton key that a caller's open transaction holds, and others wait behind it.
        """
        yield from ()

    def limit_idle_time(self, seconds: int) -> Operation[None]:
        """Have the server end this transaction if its client falls silent, as other workers wait for it."""
        yield from ()

    def before_migration_sql(self) -> list[str]:
        """Return SQL that begins each migration, such as a lock that keeps other migrations waiting."""
        return []

    def tuning_sql(self) -> list[str]:
        """Return SQL that sets up the newly created tables."""
        return []

    @property
    def upgrades_online(self) -> bool:
        """Whether an upgrade gives way to other writers, which takes a `schema_editor` for the engine."""
        return self.schema_editor is not SchemaEditor

    def quoted(self, table: Table) -> str:
        """Return a table's name as it must be written in SQL text."""
        return self.dialect("named").identifier_preparer.format_table(table)

    def locate_tables(self, schema: str | None = None) -> Operation[Place]:
        """Say where this connection finds the tables. By default nothing is known, so no `tx` is refused."""
        yield from ()
        return Place()

    def relocated(self, operation: Operation[T], schema: str | None, *, shares_session: bool) -> Operation[T]:
        """Fit an operation to a `Place`. Only an engine that reports a schema or a pid has anything to do."""
        return operation

    def open_pool(self, size: int) -> Pool:
        return SqlPool(self, self.open_connection, size)

    def share_connections(self, other: Self) -> None:
        """Have `open_shared_pool` use the same connections as it does on another driver with this URL."""
        self._shelves = other._shelves

    def open_shared_pool(self, size: int) -> Pool:
        """Do as `open_pool` does, on the connections that all who share them have on this event loop."""
        if isinstance(pool := self.open_pool(size), SqlPool):
            pool._move_to(self._shelves.for_running_loop(size))
        return pool

    def is_outage(self, error: BaseException) -> bool:
        """Go by `classify`."""
        return self.classify(error) in (ErrorKind.DISCONNECTED, ErrorKind.UNAVAILABLE)

    def check_cluster(self) -> Operation[list[ClusterNote]]:
        """By default, know of no cluster."""
        yield from ()
        return []

    def join(self, operation: Operation[T]) -> Script[T]:
        try:
            return (yield from Transaction(self.savepoint_sql(), undo_on=BaseException).script(operation))
        except PortQueueError:
            raise
        except Exception as error:
            if (kind := self.classify(error)) is ErrorKind.MISSING_TABLE:
                raise missing_tables_error(self, in_tx=True) from error
            if kind in _ADVICE:  # The error stays the client's own, which the caller's retries go by.
                error.add_note(_ADVICE[kind])
            raise

    @asynccontextmanager
    async def transaction(self, *, repeatable_read: bool = False) -> AsyncIterator[TxAdapter]:
        brackets = self.transaction_sql(repeatable_read=repeatable_read)
        connection = await connect(self, self.open_connection)

        async def send(statements: Sequence[str]) -> None:
            for sql in statements:
                await connection.execute(Statement(sql))

        try:
            await send(brackets.begin)
            try:
                yield ConnectionAdapter(self.engine, connection)
            except Exception:
                await send(brackets.rollback)
                raise
            await send(brackets.commit)
            await connection.close()
        except BaseException:
            connection.abort()
            raise

    # Each of these functions takes the driver first, so it is a method like any other.
    migrate = migrating.migrate
    migrate_to = migrating.migrate_to
    check_schema = migrating.check_schema
    check_grants = check_grants
    record_version = migrating.record_version
    drop_schema = migrating.drop_schema
    migration_sql = migrating.migration_sql
    migration_statements = migrating.migration_statements
    migration_progress = migrating.migration_progress
    add_jobs = adding.add_jobs
    insert_jobs = adding.insert_jobs
    retry_jobs = control.retry_jobs
    cancel_jobs = control.cancel_jobs
    remove_jobs = control.remove_jobs
    set_queue_paused = control.set_queue_paused
    set_instance_paused = control.set_instance_paused
    claim = claiming.claim
    promote = promoting.promote
    select_due = claiming.select_due
    take_due_jobs = claiming.take_due_jobs
    activation = claiming.activation
    activate = claiming.activate
    exchange = outcomes.exchange
    store_outcomes = outcomes.store_outcomes
    start_job = outcomes.start_job
    complete_job = outcomes.complete_job
    inspect_claims = locking.inspect_claims
    renew = leases.renew
    find_stalled = leases.find_stalled
    reclaim = leases.reclaim
    expire_jobs = maintenance.expire_jobs
    find_prunable = maintenance.find_prunable
    prune_jobs = maintenance.prune_jobs
    check_in = instances.check_in
    check_in_with_limits = instances.check_in_with_limits
    get_limit_stats = held_counts.get_limit_stats
    get_wait_reason = wait_reasons.get_wait_reason
    get_related_jobs = relations.get_related_jobs
    get_relations = relations.get_relations
    get_instances = instances.get_instances
    report_problem = problems.report_problem
    get_problems = problems.get_problems
    upsert_schedule = schedules.upsert_schedule
    remove_schedule = schedules.remove_schedule
    get_schedules = schedules.get_schedules
    upcoming_schedules = schedules.upcoming_schedules
    fire_schedule = schedules.fire_schedule
    list_waiting = stepping.list_waiting
    list_batch = stepping.list_batch
    claim_now = stepping.claim_now
    get_jobs = reading.get_jobs
    get_job_states = reading.get_job_states
    get_failures = reading.get_failures
    has_work = reading.has_work
    find_due_queues = probing.find_due_queues
    glance_at_queues = probing.glance_at_queues
    get_queues = statistics.get_queues
    get_throughput = statistics.get_throughput
    get_exact_throughput = statistics.get_exact_throughput
    read_clock = read_clock
    page_ids = browsing.page_ids
    page_failures = browsing.page_failures
    outline_jobs = browsing.outline_jobs
    find_jobs = searching.find_jobs
    get_dependent_ids = searching.get_dependent_ids
    get_task_stats = searching.get_task_stats
    list_process = presence.list_process
    get_processes = presence.get_processes
    keep_stopping = presence.keep_stopping
    along_label = labels.along_label
    within_page = reading.within_page
    read_labels = labels.read_labels
    get_job_tasks = labels.get_job_tasks
    claim_known = unknown_tasks.claim_known
    has_known_work = unknown_tasks.has_known_work
    declare_schedules = declared_schedules.declare_schedules
    get_attempts = attempts.get_attempts
    store_progress = progress.store_progress
    sweep_details = side_rows.sweep_details
    suspends_jobs = outcomes.suspends_jobs
    take_by_id = claiming.take_by_id
    take_first = limited.take_first
    next_groups = waiting.next_groups
    exchange_among_groups = limited.exchange_among_groups
    exchange_limited = limited.exchange_limited
    has_limited_work = limited.has_limited_work
    keep_places = places.keep_places
    free_places = places.free_places
    redate_starts = starts.redate_starts
    sweep_limits = starts.sweep_limits
    set_group_limit = groups.set_group_limit
    set_group_paused = groups.set_group_paused
    get_groups = groups.get_groups
    is_superseded = debouncing.is_superseded
    release_dependents = releasing.release_dependents
    find_ended_parents = releasing.find_ended_parents
    get_saves = saves.get_saves
    add_saves = saves.add_saves
    overwrite_save = saves.overwrite_save
    check_wait = waits.check_wait
    add_children = waits.add_children
    send_message = waits.send_message
    add_metadata = metadata.add_metadata
    restart_jobs = control.restart_jobs
