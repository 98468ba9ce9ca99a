"""A job from its claim until its outcome is stored."""

import asyncio
import math
from collections.abc import Sequence
from contextvars import Context
from typing import Any

from msgspec import Struct

from .._model.job import Job, Report
from .._model.signal import AbortSignal
from .._model.status import JobStatus
from .._model.workflow import Workflow
from ..spec import Claim, ClaimedJob, OutcomeRecord
from .targets import Target


class HeldJob(Struct, eq=False):
    """Times are on the monotonic clock. The heartbeat's thread reads and sets the three lock times."""

    row: ClaimedJob
    target: Target
    claim: Claim
    signal: AbortSignal
    suspect: bool
    due_at: float
    renew_at: float
    locked_until: float
    renew_until: float = math.inf
    claimed_at: float = 0

    task: asyncio.Task[None] | None = None
    context: Context | None = None
    job: Job[Any] | None = None
    followers: "Sequence[HeldJob]" = ()
    """The other jobs of the call that this one stands for."""
    workflow: Workflow | None = None
    started_at: float | None = None
    timeout_seconds: float | None = None
    timer: asyncio.TimerHandle | None = None
    in_thread: bool = False
    thread_id: int = 0
    stopping: bool = False
    is_abandoned: bool = False
    """It got its outcome while its handler still ran."""
    cancelled_here: bool = False
    completed_in_tx: bool = False
    progress: Report | None = None
    stored_progress: Report | None = None
    progress_is_noted: bool = False

    outcome: OutcomeRecord | None = None
    stored_status: JobStatus | None = None
    return_value: Any = None
    error: BaseException | None = None
    retry_is_chosen: bool = False
    """The application has said whether or when to repeat after this error."""
    duration_seconds: float = 0
    times_busy: int = 0

    def handed_back(self) -> OutcomeRecord:
        """Return the outcome that has it wait again, at no cost of an attempt."""
        return OutcomeRecord(self.claim, JobStatus.PENDING, suspect=self.suspect)

    def raised(self, error: BaseException | None) -> BaseException | None:
        """Return what ended the run. A wait has, even if the handler swallowed its exception."""
        return self.workflow.suspension if error is None and self.workflow else error
