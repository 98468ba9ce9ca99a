"""The contract of a driver."""

import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import TypeVar

from .._model import checks
from .._model.status import JobStatus
from .._model.views import InstanceInfo, QueueStats, ThroughputPeriod
from ._adapter import TxAdapter
from ._operation import Operation, Script
from ._records import (
    Claim,
    Claimed,
    ClaimRequest,
    JobFilter,
    JobRecord,
    Notice,
    OutcomeRecord,
    ScheduleRecord,
    SchemaVersion,
    StalledJob,
    StallVerdict,
    StoredJob,
)

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True, slots=True)
class DriverConfig:
    """The client's settings that concern a driver.

    `timeout_seconds` bounds each wait on the database. Without `create_database`, connecting leaves no trace:
    an engine that would make a missing file, or change its settings, must not.

    `fresh_url` is set if the client was given a function as its URL, and gives the URL for a new connection.
    `Rotating` calls it for you. If `listen_url` came from a function, `fresh_listen_url` renews it likewise.
    """

    table_prefix: str = "pq_"
    schema: str | None = None
    pool_size: int = 5
    notify: bool = True
    listen_url: str | None = field(default=None, repr=False)
    timeout_seconds: float = 30
    create_database: bool = True
    fresh_url: Callable[[], Awaitable[str]] | None = field(default=None, repr=False, compare=False)
    fresh_listen_url: Callable[[], Awaitable[str]] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        prefix = self.table_prefix
        if not isinstance(prefix, str) or not re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]{0,39})?", prefix):
            checks.refuse(
                "table_prefix", "up to 40 letters, digits and underscores, starting with no digit", prefix
            )
        schema = self.schema
        if schema is not None and not (
            isinstance(schema, str) and re.fullmatch(r"[\w-]{1,63}", schema, re.ASCII)
        ):
            checks.refuse("schema", "1 to 63 letters, digits, underscores and hyphens", schema)
        checks.check_int("pool_size", self.pool_size)
        checks.check_instance("listen_url", self.listen_url, str)
        checks.as_seconds("database_timeout_seconds", self.timeout_seconds, positive=True)


@dataclass(frozen=True, kw_only=True, slots=True)
class Capabilities:
    """How an engine differs. The core and the conformance suite ask these, and never an engine's name.

    Attributes:
        notifies: `listen` reports committed work and pauses.
        notifies_cancel: `listen` also reports cancelled jobs.
        concurrent_writes: Others can write while a transaction that has written stays open.
        multi_process: Several processes can use the database at once.
        repeatable_read: `transaction` can hold one snapshot throughout.
        multi_connection: Others can read, or begin, while a transaction stays open. Without this the
            database has a single connection, and all who use it take turns.
    """

    notifies: bool = False
    notifies_cancel: bool = False
    concurrent_writes: bool = True
    multi_process: bool = True
    repeatable_read: bool = True
    multi_connection: bool = True


class Pool(ABC):
    """A driver's own connections, opened on demand and used from one event loop."""

    @abstractmethod
    async def run(self, operation: Callable[[], Operation[T]], *, patient: bool = False) -> T:
        """Run and commit an operation, calling `operation` again to repeat it after a deadlock.

        Failures are raised as `PortQueueError`. With `patient`, as for migrations, a statement may be slow.
        """

    @abstractmethod
    async def close(self) -> None:
        """Close the connections, without waiting long for the server."""

    @property
    def unavailable_at(self) -> float:
        """When it last met a lost, read-only or unready server, even if it got past that. By default, never.

        It is a reading of `time.monotonic`, or 0.
        """
        return 0


class Driver(ABC):
    """Stores queues in one kind of database. Building one does no I/O.

    Most drivers extend `portqueue.sql.SqlDriver`, which implements every operation. Operations added by
    later releases will come with a default, so a published driver keeps working.

    An operation that a worker runs in the background never waits for a job's row lock: it passes over
    that job, which then still reads as it did.
    """

    engine: str
    capabilities: Capabilities = Capabilities()
    config: DriverConfig
    schema_version: int
    """The schema version that this code creates."""

    # Connections

    @abstractmethod
    def open_pool(self, size: int) -> Pool:
        """Return a pool for the running event loop. Each loop that uses the driver has its own."""

    @abstractmethod
    def join(self, operation: Operation[T]) -> Script[T]:
        """Fit an operation to run inside a caller's transaction."""

    @abstractmethod
    def transaction(self, *, repeatable_read: bool = False) -> AbstractAsyncContextManager[TxAdapter]:
        """Open a transaction as an application would, for the conformance suite. An error rolls it back."""

    async def listen(self, deliver: Callable[[Notice], None]) -> None:
        """Deliver notices on the running loop until cancelled, or raise when the connection is lost.

        Deliver a `CONTROL` notice first, once subscribed. Called only if `capabilities.notifies`.
        """
        raise NotImplementedError

    def send_test_notice(self, subject: str) -> Operation[bool]:
        """Send listeners a `WORK` notice with no write, and say whether this engine has notices to send."""
        yield from ()
        return False

    # Schema

    @abstractmethod
    def migrate(self) -> Operation[None]:
        """Bring the schema up to date. Safe from many processes at once, and after a crash midway."""

    @abstractmethod
    def check_schema(self, *, before_write: bool = False) -> Operation[SchemaVersion]:
        """Return the stored version, or raise `SchemaError` if this code cannot use it."""

    @abstractmethod
    def record_version(self, version: SchemaVersion) -> Operation[None]:
        """Note that the schema has reached a version."""

    @abstractmethod
    def drop_schema(self) -> Operation[None]:
        """Drop the tables, with every job in them."""

    @abstractmethod
    def migration_sql(self, from_version: int = 0) -> str:
        """Return what `migrate` would run, as a script for the engine's own command-line client."""

    # Producing and control

    @abstractmethod
    def add_jobs(self, jobs: Sequence[JobRecord]) -> Operation[dict[str, str]]:
        """Insert all or nothing. Map the id of each job whose key was taken to the id of the key's owner."""

    @abstractmethod
    def retry_jobs(self, matching: JobFilter) -> Operation[dict[str, str]]:
        """Make the finished or `RETRY` jobs that match `PENDING` afresh, and map their ids to their queues.

        Pass over a job whose singleton key another job holds.
        """

    @abstractmethod
    def cancel_jobs(self, matching: JobFilter) -> Operation[dict[str, str]]:
        """Make the waiting or active jobs that match `CANCELLED`, and map their ids to their queues."""

    def retry_job(self, job_id: str) -> Operation[str | None]:
        """Retry one job, and return its queue, or else `None`."""
        return (yield from self.retry_jobs(JobFilter(ids=[job_id]))).get(job_id)

    def cancel_job(self, job_id: str) -> Operation[str | None]:
        """Cancel one job, and return its queue, or else `None`."""
        return (yield from self.cancel_jobs(JobFilter(ids=[job_id]))).get(job_id)

    @abstractmethod
    def remove_jobs(self, matching: JobFilter) -> Operation[int]:
        """Delete the jobs that match and are not active, with their keys, and count them."""

    @abstractmethod
    def set_queue_paused(self, name: str, *, paused: bool) -> Operation[bool]:
        """Store a queue's pause, and say whether that changed it."""

    @abstractmethod
    def set_instance_paused(self, name: str, *, paused: bool) -> Operation[bool]:
        """Store an instance's pause, and say whether that changed it."""

    # Consuming

    @abstractmethod
    def exchange(
        self, outcomes: Sequence[OutcomeRecord], request: ClaimRequest | None
    ) -> Operation[tuple[dict[Claim, JobStatus | None], Claimed | None]]:
        """Store outcomes and claim the next jobs, in one commit.

        The dict holds the outcomes that were not stored, in the form that `renew` returns. `ACTIVE` there
        means that the row was busy, and that the outcome should be offered again.
        """

    @abstractmethod
    def renew(self, lock_ms: Mapping[Claim, int]) -> Operation[dict[Claim, JobStatus | None]]:
        """Extend locks to at least that far from now, without writing to the jobs' rows.

        Return each job's status, or `None` if it no longer carries the claim's token.
        """

    @abstractmethod
    def start_job(self, claim: Claim) -> Operation[JobStatus | None]:
        """Record the first start of a job that `expires`, and return `ACTIVE`; or `EXPIRED` if it is late.

        `None` means that the row was busy or the claim lost.
        """

    @abstractmethod
    def complete_job(self, outcome: OutcomeRecord) -> Operation[bool]:
        """Complete a job from its handler's transaction, and say whether the claim still held."""

    # Maintenance

    @abstractmethod
    def find_stalled(self, queues: Sequence[str], limit: int) -> Operation[list[StalledJob]]:
        """List active jobs whose locks have lapsed, at a moment when their owners could renew them."""

    @abstractmethod
    def reclaim(self, verdicts: Sequence[StallVerdict], within_ms: int) -> Operation[list[StallVerdict]]:
        """Apply the verdicts on jobs that are still lapsed and were seen `within_ms` ago. Return those."""

    @abstractmethod
    def expire_jobs(self, limit: int) -> Operation[dict[str, str]]:
        """Make waiting jobs that missed their first start `EXPIRED`, and map their ids to their queues."""

    @abstractmethod
    def prune_jobs(self, queue: str, status: JobStatus, ttl_ms: int, limit: int) -> Operation[int]:
        """Delete jobs that finished at least `ttl_ms` ago, with their keys, and count them."""

    @abstractmethod
    def check_in(self, instance_name: str, queues: Sequence[str], alive_ms: int) -> Operation[None]:
        """List an instance as alive for that long, or with 0 as gone, and clear away what others left."""

    # Recurring jobs

    @abstractmethod
    def upsert_schedule(self, schedule: ScheduleRecord) -> Operation[ScheduleRecord]:
        """Store a schedule and return it with its times. Unchanged timing keeps the next run."""

    @abstractmethod
    def remove_schedule(self, name: str) -> Operation[bool]:
        """Delete a schedule, and say whether it existed."""

    @abstractmethod
    def get_schedules(self, queue: str | None) -> Operation[list[ScheduleRecord]]:
        """List schedules by name."""

    @abstractmethod
    def upcoming_schedules(self, within_ms: int) -> Operation[dict[str, int]]:
        """Map each schedule that ticks that soon to the milliseconds until it does: 0 or less when due."""

    @abstractmethod
    def fire_schedule(self, name: str, job_id: str) -> Operation[tuple[str, str] | None]:
        """Add a due schedule's job and advance it, together. Return the queue and the id that stands."""

    # Reading

    @abstractmethod
    def get_jobs(self, matching: JobFilter, limit: int, before: str | None) -> Operation[list[StoredJob]]:
        """List jobs by falling id, from below `before`."""

    @abstractmethod
    def get_queues(self, name: str | None) -> Operation[list[QueueStats]]:
        """Give the figures of one queue or of all. A queue that has left no trace may be left out."""

    @abstractmethod
    def get_failures(
        self, queue: str, limit: int, before: str | None
    ) -> Operation[list[tuple[str, str | None, int]]]:
        """List the id, error and end time of a queue's `FAILED` jobs, in the order of `get_jobs`."""

    @abstractmethod
    def get_throughput(
        self, queues: Sequence[str], period_ms: int, periods: int
    ) -> Operation[list[ThroughputPeriod]]:
        """Count finished jobs in periods that start at multiples of `period_ms`. The last one holds now."""

    @abstractmethod
    def get_instances(self) -> Operation[list[InstanceInfo]]:
        """List the instances that are alive or paused, by name."""

    @abstractmethod
    def has_work(self, queue: str) -> Operation[bool]:
        """Say whether the queue has a job that is due or active."""
