"""What the client's calls return."""

import traceback
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import repeat
from typing import Any

import msgspec
from cronsim import CronSimError

from .clock import to_datetime, to_epoch_ms, to_ms
from .cron_dialects import dialect_warning
from .cron_words import cron_in_words, interval_in_words
from .errors import InvalidOptionsError, JobSupersededError
from .flow import Debounce, FleetLimit, QueueLimits
from .options import Retry
from .saves import StepKind
from .status import JobStatus
from .timing import Timing

MAX_ATTEMPTS_KEPT = 50

DESCRIPTION = "_portqueue_description"
"""The attribute in which an exception from another process has its `JobError`."""

_NEXT_RUNS_SHOWN = 3
_MAX_MESSAGE_LENGTH = 4_000
_MAX_TRACEBACK_LENGTH = 16_000


@dataclass(frozen=True, slots=True)
class AddResult:
    """The id of the added job or, when `deduplicated`, of the job that already held its key."""

    job_id: str
    deduplicated: bool


def added_results(ids: Sequence[str]) -> list[AddResult]:
    """Build results a field at a time. A frozen dataclass's `__init__` would be a tenth of a bulk add."""
    results, slots = list(map(object.__new__, repeat(AddResult, len(ids)))), vars(AddResult)
    deque(map(slots["job_id"].__set__, results, ids), 0)
    deque(map(slots["deduplicated"].__set__, results, repeat(False)), 0)
    return results


@dataclass(frozen=True, kw_only=True, slots=True)
class JobError:
    """An exception as it is stored. Long text loses its middle."""

    type: str
    message: str
    traceback: str


def _clip(text: str, limit: int) -> str:
    if len(text) > limit:
        text = f"{text[: limit // 2]} [... {len(text) - limit} characters cut ...] {text[-limit // 2 :]}"
    return text.encode(errors="backslashreplace").decode()


def describe_error(error: BaseException) -> JobError:
    if isinstance(described := vars(error).get(DESCRIPTION), JobError):
        return described
    kind = type(error).__name__
    try:
        message = str(error)
    except BaseException:
        message = f"<str() of this {kind} raised an error>"
    try:
        parts = traceback.format_exception(error)
    except BaseException:
        parts = traceback.format_tb(error.__traceback__)
    return JobError(
        type=_clip(kind, _MAX_MESSAGE_LENGTH),
        message=_clip(message, _MAX_MESSAGE_LENGTH),
        traceback=_clip("".join(_clip(part, _MAX_MESSAGE_LENGTH) for part in parts), _MAX_TRACEBACK_LENGTH),
    )


def error_json(error: BaseException) -> str:
    return msgspec.json.encode(describe_error(error)).decode()


SUPERSEDED = error_json(JobSupersededError("A newer job has its debounce key, and runs in its place."))


@dataclass(frozen=True, kw_only=True, slots=True)
class Progress:
    """What a job's current or last run has reported through `set_progress`."""

    done: int | float  # With float alone, a count would be read back as one.
    total: int | float | None = None
    message: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Attempt:
    """A run that failed, or lost its worker. `number` counts such runs from 1, through `retry_job` too."""

    number: int
    started_at: datetime
    finished_at: datetime
    instance_name: str | None
    error: JobError


@dataclass(frozen=True, kw_only=True, slots=True)
class JobSnapshot:
    """A job as it was stored when it was read. Timestamps are aware, in UTC.

    `retry` and `timeout_seconds` are `None` where the job leaves them to its consumer. `retry_attempt`
    numbers the current or next run, from 0. `run_at` is the due time, and `started_at` the last claim.
    A `blocked` job is `PENDING` until the jobs in `after` have ended.
    """

    id: str
    queue: str
    status: JobStatus
    data: Any
    return_value: Any
    error: JobError | None
    retry_attempt: int
    stalled: bool
    stall_count: int
    locked_until: datetime | None
    instance_name: str | None
    priority: int
    retry: Retry | None
    timeout_seconds: float | None
    expire_in_seconds: float | None
    idempotency_key: str | None
    singleton_key: str | None
    schedule_name: str | None
    metadata: Mapping[str, str]
    created_at: datetime
    run_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    task: str | None = None
    group: str | None = None
    tags: Sequence[str] = field(default_factory=list)
    progress: Progress | None = None
    debounce: Debounce | None = None
    after: Sequence[str] = field(default_factory=list)
    even_if_failed: bool = False
    blocked: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class Step:
    """What a job has saved under a name.

    `value` is a step's result, a checkpoint, a message's data, the end of a sleep as ISO 8601 text, or the
    ids of the jobs that `run_jobs` added. A `receive` shows once it has its message or has `timed_out`.
    """

    name: str
    value: Any
    saved_at: datetime
    kind: StepKind = StepKind.STEP
    timed_out: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class QueueStats:
    """A queue's counts. `oldest_due_seconds` is how long its oldest due job has waited, if it has one."""

    name: str
    counts: Mapping[JobStatus, int]
    paused: bool
    stalled: int
    oldest_due_seconds: float | None


@dataclass(frozen=True, kw_only=True, slots=True)
class GroupStats:
    """A group's jobs in one queue. `limit` is the one that `set_group_limit` has stored, if any."""

    name: str
    waiting: int
    active: int
    paused: bool
    oldest_due_seconds: float | None
    limit: FleetLimit | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class JobFailure:
    """A `FAILED` job's error, without the job's payload."""

    job_id: str
    error: JobError
    finished_at: datetime


@dataclass(frozen=True, kw_only=True, slots=True)
class ThroughputPeriod:
    """How many of the stored jobs completed, and how many failed for good, in the period from `start`."""

    start: datetime
    completed: int
    failed: int


@dataclass(frozen=True, kw_only=True, slots=True)
class ScheduleInfo:
    """A recurring job."""

    name: str
    queue: str
    data: Any
    cron: str | None
    timezone: str
    every_seconds: float | None
    next_run_at: datetime
    last_run_at: datetime | None
    task: str | None = None
    group: str | None = None
    tags: Sequence[str] = field(default_factory=list)

    @property
    def description(self) -> str:
        """When it runs, in words, such as `At 09:30 on Monday to Friday (Asia/Tokyo)`."""
        if self.cron is None:
            return interval_in_words(self.every_seconds or 0)
        try:
            return f"{cron_in_words(self.cron)} ({self.timezone})"
        except CronSimError:  # one damaged row must not break a whole listing
            return "The stored pattern cannot be read"

    @property
    def next_runs(self) -> list[datetime]:
        """The next three runs in UTC, starting with `next_run_at`."""
        timing = Timing(cron=self.cron, timezone=self.timezone, every_ms=to_ms(self.every_seconds))
        runs, now = [self.next_run_at], to_epoch_ms(datetime.now(UTC))
        # Fewer, if the row is damaged, the zone is unknown here, or the calendar ends.
        with suppress(CronSimError, InvalidOptionsError, KeyError, ValueError, ArithmeticError):
            while len(runs) < _NEXT_RUNS_SHOWN:
                last = to_epoch_ms(runs[-1])
                runs.append(to_datetime(timing.next_after(max(now, last), last)))
        return runs

    @property
    def warning(self) -> str | None:
        """What to write instead, if `cron` looks as if written for a scheduler that reads it differently."""
        return None if self.cron is None else dialect_warning(self.cron)


@dataclass(frozen=True, kw_only=True, slots=True)
class InstanceInfo:
    """A consuming process. A paused name is listed even while no process runs under it.

    `limits` has those of its queues for which it declares a fleet limit, groups or batching. `alive` is
    false for a name that is listed only because it is paused.
    """

    name: str
    queues: list[str]
    last_seen_at: datetime | None
    paused: bool
    limits: Mapping[str, QueueLimits] = field(default_factory=dict)
    alive: bool = True
