"""What a driver may offer to those who look through many jobs, and to the workers that they watch."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from .._model.previews import ProcessInfo, TaskStats
from .._model.views import ThroughputPeriod
from ._operation import Operation
from ._records import Claim, JobFilter


class JobOutline(NamedTuple):
    """A job's row without its long texts. The flags are 0 or 1.

    `data` is the start of the payload, and `error` is JSON that may have lost its traceback.
    `last_failed_at` is when the latest run that failed ended, if that is known.
    """

    id: str
    queue: str
    status: str
    singleton_key: str | None
    created_at: int
    run_at: int
    started_at: int | None
    finished_at: int | None
    is_due: int
    is_stalled: int
    is_blocked: int
    data: str | None = None
    error: str | None = None
    task: str | None = None
    group: str | None = None
    progress: str | None = None
    is_stopping: int = 0
    last_failed_at: int | None = None


@runtime_checkable
class Browsing(Protocol):
    """Reads many jobs without their payloads or locks. For a driver that lacks it, whole jobs are read.

    A page starts past the id `bound`, or at the end for `None`, and runs from there.
    """

    def read_clock(self) -> Operation[int]:
        """Give the database's time."""

    def page_ids(
        self, matching: JobFilter, limit: int, bound: str | None, *, descending: bool
    ) -> Operation[list[str]]:
        """List the ids of the jobs that match a filter which has no `ids`."""

    def page_failures(
        self, queue: str, limit: int, bound: str | None, *, descending: bool
    ) -> Operation[list[tuple[str, str | None, int]]]:
        """List as `get_failures` does. The errors may have lost their tracebacks."""

    def outline_jobs(self, ids: Sequence[str], data_length: int) -> Operation[list[JobOutline]]:
        """Outline those that exist, in any order. With a length of 0, `data` and `error` may be left out."""

    def get_exact_throughput(
        self, queues: Sequence[str], period_ms: int, periods: int
    ) -> Operation[list[ThroughputPeriod]]:
        """Do as `get_throughput` does, after a first period that makes up for what the last one lacks."""


@runtime_checkable
class Searching(Protocol):
    """Finds and counts jobs, without their payloads or locks."""

    def find_jobs(self, key: str, id_part: str | None, limit: int) -> Operation[list[str]]:
        """List, newest first, the jobs that have this key of any kind, or these hex digits in their id."""

    def get_dependent_ids(self, job_id: str, limit: int) -> Operation[list[str]]:
        """List, newest first, the jobs that have this one in their `after`."""

    def get_task_stats(self, period_ms: int, newest: int | None) -> Operation[list[TaskStats]]:
        """Count each task's jobs, by name and queue, among all jobs or that many of the newest."""


@runtime_checkable
class Presence(Protocol):
    """Lists the processes, and the cancelled handlers, that are running. It needs schema version 2.

    Cancelling an `ACTIVE` job marks it as stopping until its lock would have lapsed.
    """

    def list_process(
        self, token: str, instance_name: str, host: str, pid: int, queues: Sequence[str], alive_ms: int
    ) -> Operation[None]:
        """List the process that has this token for `alive_ms` from now."""

    def get_processes(self) -> Operation[list[ProcessInfo]]:
        """List the living processes, by instance name."""

    def keep_stopping(self, claims: Sequence[Claim], for_ms: int) -> Operation[None]:
        """Keep these cancelled jobs marked as stopping for so long, or with 0 remove their marks."""
