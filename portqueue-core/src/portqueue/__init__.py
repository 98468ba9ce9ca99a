"""A job queue that lives in your application's own SQL database."""

import importlib
from typing import TYPE_CHECKING

from ._client.client import PortQueue
from ._client.clients import Clients, SyncClients
from ._client.queue import Queue, SyncQueue
from ._client.sync import SyncPortQueue
from ._client.task import AddedTask, AsyncTask, SyncAddedTask, SyncTask, Task
from ._model.errors import (
    AbortError,
    AccessRefusedError,
    CommitUncertainError,
    DatabaseError,
    DatabaseUnavailableError,
    DependencyError,
    DriverNotFoundError,
    InvalidOptionsError,
    InvalidPayloadError,
    JobFailedError,
    JobNotFoundError,
    JobStalledError,
    JobSupersededError,
    JobTimeoutError,
    LockLostError,
    PluginError,
    PortQueueError,
    ProcessDiedError,
    QueueAlreadyDeclaredError,
    SchemaError,
    TransactionError,
    WaitTimeoutError,
)
from ._model.events import (
    ErrorEvent,
    JobActiveEvent,
    JobCompletedEvent,
    JobEvent,
    JobFailedEvent,
    JobRetryingEvent,
    PortQueueEvent,
    QueueEvent,
    ScheduleFiredEvent,
    SystemPressureEvent,
)
from ._model.flow import Batching, Debounce, FleetLimit, Groups, QueueLimits
from ._model.hooks import Hooks, Outcome
from ._model.job import Job, SyncJob, current_job
from ._model.limits import Limiter, Processes, Retention, SystemLimiter
from ._model.options import Backoff, BackoffStrategy, JobOptions, NewJob, Retry, Schedule
from ._model.previews import ChangeReport, FailureKind, JobPreview, ProcessInfo, SkipReason, TaskStats
from ._model.relations import JobRelations
from ._model.requests import RetryAfter, Snooze
from ._model.saves import StepKind
from ._model.signal import AbortReason, AbortSignal
from ._model.status import JobStatus
from ._model.views import (
    AddResult,
    Attempt,
    GroupStats,
    InstanceInfo,
    JobError,
    JobFailure,
    JobSnapshot,
    Progress,
    QueueStats,
    ScheduleInfo,
    Step,
    ThroughputPeriod,
)
from ._model.waits import LimitStats, WaitKind, WaitReason
from ._plugins import load_driver
from ._version import __version__
from .spec import hookimpl

if TYPE_CHECKING:
    from . import cli as cli
    from . import sql as sql
    from . import testing as testing
else:

    def __getattr__(name: str) -> object:
        """Import a public module at its first use, since SQLAlchemy and Typer are slow to load."""
        if name in {"cli", "conformance", "sql", "testing"}:
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "AbortError",
    "AbortReason",
    "AbortSignal",
    "AccessRefusedError",
    "AddResult",
    "AddedTask",
    "AsyncTask",
    "Attempt",
    "Backoff",
    "BackoffStrategy",
    "Batching",
    "ChangeReport",
    "Clients",
    "CommitUncertainError",
    "DatabaseError",
    "DatabaseUnavailableError",
    "Debounce",
    "DependencyError",
    "DriverNotFoundError",
    "ErrorEvent",
    "FailureKind",
    "FleetLimit",
    "GroupStats",
    "Groups",
    "Hooks",
    "InstanceInfo",
    "InvalidOptionsError",
    "InvalidPayloadError",
    "Job",
    "JobActiveEvent",
    "JobCompletedEvent",
    "JobError",
    "JobEvent",
    "JobFailedError",
    "JobFailedEvent",
    "JobFailure",
    "JobNotFoundError",
    "JobOptions",
    "JobPreview",
    "JobRelations",
    "JobRetryingEvent",
    "JobSnapshot",
    "JobStalledError",
    "JobStatus",
    "JobSupersededError",
    "JobTimeoutError",
    "LimitStats",
    "Limiter",
    "LockLostError",
    "NewJob",
    "Outcome",
    "PluginError",
    "PortQueue",
    "PortQueueError",
    "PortQueueEvent",
    "ProcessDiedError",
    "ProcessInfo",
    "Processes",
    "Progress",
    "Queue",
    "QueueAlreadyDeclaredError",
    "QueueEvent",
    "QueueLimits",
    "QueueStats",
    "Retention",
    "Retry",
    "RetryAfter",
    "Schedule",
    "ScheduleFiredEvent",
    "ScheduleInfo",
    "SchemaError",
    "SkipReason",
    "Snooze",
    "Step",
    "StepKind",
    "SyncAddedTask",
    "SyncClients",
    "SyncJob",
    "SyncPortQueue",
    "SyncQueue",
    "SyncTask",
    "SystemLimiter",
    "SystemPressureEvent",
    "Task",
    "TaskStats",
    "ThroughputPeriod",
    "TransactionError",
    "WaitKind",
    "WaitReason",
    "WaitTimeoutError",
    "__version__",
    "current_job",
    "hookimpl",
    "load_driver",
]
