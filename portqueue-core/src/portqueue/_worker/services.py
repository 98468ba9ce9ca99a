"""What the client lends to its worker."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextvars import Context
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias, TypeVar

from .._model.hooks import HookChain
from .._model.limits import SystemLimiter
from .._model.options import NewJob
from .._model.views import AddResult, JobSnapshot
from ..spec import Driver, JobRecord, Notice, Operation, Pool, ScheduleRecord, StoredJob
from .declaration import Declaration
from .emitter import Emitter
from .gathering import StepGatherers

T = TypeVar("T")

Insert: TypeAlias = Callable[[list[JobRecord]], Awaitable[dict[str, str]]]
ChildMain: TypeAlias = Callable[[socket.socket, socket.socket], None]


class Join(Protocol):
    def __call__(
        self, tx: object, operation: Callable[[], Operation[T]], *, blocking: bool
    ) -> Awaitable[T]: ...


@dataclass(frozen=True, kw_only=True)
class Settings:
    system_limiter: SystemLimiter | None
    maintenance_interval_seconds: float
    abort_grace_seconds: float
    stuck_handler_seconds: float
    max_payload_bytes: int
    current_tx: Callable[[], object] | None


@dataclass(frozen=True, kw_only=True)
class Children:
    """For queues with isolation."""

    plan: Callable[[Declaration], tuple[ChildMain, object]]
    """Gives what a child runs, and the first thing that it is told."""
    lives: set[asyncio.Task[None]] = field(default_factory=set)


@dataclass(frozen=True, kw_only=True)
class Services:
    client: object
    driver: Driver
    pool: Pool
    join: Join
    """With no `tx`, it uses the client's own connections."""
    add_jobs: Callable[[list[NewJob], Insert], Awaitable[list[AddResult]]]
    to_snapshot: Callable[[StoredJob], JobSnapshot]
    notice: Callable[[Notice], None]
    events: Emitter
    hooks_for: Callable[[str], HookChain]
    declared_schedules: Callable[[], list[ScheduleRecord]]
    instance_name: str
    settings: Settings
    children: Children
    context: Context
    """The variables that were set where the worker was started. Each job gets a copy."""
    open_shared_pool: Callable[[int], Pool] | None = None
    """Set if the client shares its connections with others."""
    steps: StepGatherers | None = None
    note_ended: Callable[[str], None] = lambda job_id: None
    """Hears of each job that has ended, once that is committed."""
