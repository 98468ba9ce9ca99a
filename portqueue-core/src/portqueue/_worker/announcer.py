"""Tells the log, listeners and hooks of an outcome, once it is stored."""

import inspect
import logging
import operator
import time
from collections.abc import Callable
from contextvars import Context

from .._model.events import (
    JobActiveEvent,
    JobCompletedEvent,
    JobEvent,
    JobFailedEvent,
    JobRetryingEvent,
    PortQueueEvent,
)
from .._model.hooks import Outcome
from .._model.job import CURRENT_JOB, Job
from .._model.status import JobStatus
from ..spec import OutcomeRecord
from .emitter import Emitter
from .held import HeldJob
from .logs import job_and_task, job_facts, job_log, log, log_exception, printable, queue_and_member
from .services import Services


def announce_start(events: Emitter, queue: str, held: HeldJob) -> None:
    row, waited = held.row, max(time.monotonic() - held.due_at, 0)
    active = JobActiveEvent(
        job_id=row.id, queue=queue, task=row.task, retry_attempt=row.retry_attempt, wait_seconds=waited
    )
    events.emit(PortQueueEvent.JOB_ACTIVE, active)


def _context_of(held: HeldJob) -> Context:
    """The jobs of a batch ran in one context, whose current job is their first."""
    context = held.context or Context()
    if context.get(CURRENT_JOB) is not held.job:
        context = context.copy()
        context.run(CURRENT_JOB.set, held.job)
    return context


class Announcer:
    def __init__(
        self, queue: str, services: Services, call_hook: Callable[..., object] = operator.call
    ) -> None:
        self._queue, self._events, self._call_hook = queue, services.events, call_hook
        self._after_process = services.hooks_for(queue).after_process

    def announce(self, held: HeldJob, status: JobStatus | None) -> None:
        """The stored status may not be the one that was offered."""
        events, queue, job_id, task = self._events, self._queue, held.row.id, held.row.task
        if status is JobStatus.COMPLETED:
            held.error = None
            if PortQueueEvent.JOB_COMPLETED in events.listeners:
                completed = JobCompletedEvent(
                    job_id=job_id,
                    queue=queue,
                    task=task,
                    duration_seconds=held.duration_seconds,
                    return_value=held.return_value,
                )
                events.emit(PortQueueEvent.JOB_COMPLETED, completed)
        elif status is JobStatus.EXPIRED:
            events.emit(PortQueueEvent.JOB_EXPIRED, JobEvent(job_id=job_id, queue=queue, task=task))
        elif status is JobStatus.CANCELLED:
            if not held.cancelled_here:
                events.emit(PortQueueEvent.JOB_CANCELLED, JobEvent(job_id=job_id, queue=queue, task=task))
        elif status is None:
            if held.started_at is not None:
                log.warning(
                    "Job %s in %r was no longer this worker's, so its outcome was dropped.", job_id, queue
                )
        elif held.error is not None and held.outcome is not None:
            self._announce_failure(held, held.error, held.outcome)
        if self._after_process and held.job is not None:
            outcome = Outcome(
                status=status,
                return_value=held.return_value,
                error=held.error,
                duration_seconds=held.duration_seconds,
            )
            events.run_in_background(self._run_after_process(held.job, outcome), None, _context_of(held))

    def _announce_failure(self, held: HeldJob, error: BaseException, outcome: OutcomeRecord) -> None:
        queue, job_id, task, duration = self._queue, held.row.id, held.row.task, held.duration_seconds
        final = outcome.status is JobStatus.FAILED
        level, end = (logging.ERROR, "failed") if final else (logging.INFO, "will be retried")
        # In the job's context, so that what its hooks told a logger or an error tracker applies.
        _context_of(held).copy().run(
            log_exception,
            job_log,
            level,
            error,
            "Job %s in %s %s, after %s.",
            job_and_task(job_id, task),
            queue_and_member(queue, self._events.member),
            end,
            printable(type(error).__name__),
            **job_facts(job_id, queue, task, self._events.member),
        )
        if final:
            failed = JobFailedEvent(
                job_id=job_id, queue=queue, task=task, error=error, duration_seconds=duration
            )
            self._events.emit(PortQueueEvent.JOB_FAILED, failed)
            return
        retrying = JobRetryingEvent(
            job_id=job_id,
            queue=queue,
            task=task,
            error=error,
            duration_seconds=duration,
            retry_attempt=held.row.retry_attempt + 1,
            delay_seconds=outcome.delay_ms / 1000,
        )
        self._events.emit(PortQueueEvent.JOB_RETRYING, retrying)

    async def _run_after_process(self, job: Job[object], outcome: Outcome) -> None:
        for hook in self._after_process:
            try:
                if inspect.isawaitable(result := self._call_hook(hook, job, outcome)):
                    await result
            except (Exception, SystemExit) as error:
                self._events.report(error, "An after_process hook", queue=job.queue, job_id=job.id)
