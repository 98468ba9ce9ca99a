"""Takes one job, or one batch, from its claim to its stored and announced outcomes."""

import asyncio
import inspect
import math
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, cast

from ..._model.clock import to_ms
from ..._model.errors import OlderSchemaError, TransactionError
from ..._model.ids import new_token
from ..._model.job import CURRENT_JOB
from ..._model.limits import Limiter
from ..._model.requests import RetryAfter, find_request, find_wait
from ..._model.signal import AbortReason, AbortSignal
from ..._model.status import JobStatus
from ..._runtime.loops import backoff_seconds, shared_thread
from ...spec import Claim, ClaimRequest, JobDetails, Stepping, WaitingJob
from ...spec._features import require
from ..announcer import Announcer, announce_start
from ..calls import HandlerCall
from ..declaration import Declaration
from ..held import HeldJob
from ..lineup import Lineup
from ..logs import log
from ..outcomes import OutcomePolicy
from ..progress import report_json
from ..runners import NotStartedError, ThreadError, unwrap
from ..services import Services
from ..starting import ask_to_start
from .control import LOCK_SECONDS, InlineControl, NoHeartbeat


class Stage(Protocol):
    def call(self, function: Callable[..., Any], /, *args: Any) -> Awaitable[Any]:
        """Call users' plain code where blocking calls work. What it raises comes in a `ThreadError`."""

    async def finish_deferred(self) -> None: ...


class InlineExecutor:
    def __init__(self, declaration: Declaration, services: Services, stage: Stage) -> None:
        declaration.check_annotations()
        self._declaration, self._services, self._stage = declaration, services, stage
        self._driver, self._run = services.driver, services.pool.run
        # These runs must use up neither the rate nor the places of a worker in a later test.
        unlimited = replace(declaration, limiter=Limiter(), fleet_limit=None, groups=None, batching=None)
        self._policy = OutcomePolicy(unlimited, services)
        self._call = HandlerCall(unlimited, services.hooks_for(declaration.name))
        self._announcer = Announcer(declaration.name, services, call_hook=self._call_hook)

    async def claim(self, job: WaitingJob, ids: Sequence[str]) -> list[HeldJob]:
        """Claim the jobs of one call, but none behind a locked job of an ordered group."""
        request = ClaimRequest(
            queue=job.queue,
            limit=1,
            token=new_token(),
            lock_ms=to_ms(LOCK_SECONDS),
            instance_name=self._services.instance_name,
        )
        jobs = []
        for job_id in ids:
            if row := await self._run(partial(cast("Stepping", self._driver).claim_now, job_id, request)):
                target, claim = self._declaration.target_for(row.task), Claim(row.id, request.token)
                due_at = time.monotonic() - (job.now - row.run_at) / 1000
                jobs.append(HeldJob(row, target, claim, AbortSignal(), False, due_at, math.inf, math.inf))
            elif self._declaration.keeps_order(job.group):
                break
        return jobs

    async def execute(self, jobs: list[HeldJob]) -> BaseException | None:
        """Return the first error that the test should see. Await it in a task that has the jobs' context."""
        for held in jobs:
            ask = partial(ask_to_start, self._driver, self._declaration.name, held)
            if (held.row.expires or held.row.debounce) and (
                answer := await self._run(ask)
            ) is not JobStatus.ACTIVE:
                held.outcome = self._policy.not_started(held, answer)
        errors: dict[HeldJob, BaseException | None] = {}
        lineup = Lineup(self._declaration, jobs, partial(self._settle, errors))
        value = error = None
        try:
            value = await self._process(lineup)
        except BaseException as raised:
            error = unwrap(raised)
        lineup.end(value, error)
        to_raise = [await self._report(held, errors.get(held)) for held in jobs]
        if isinstance(error, KeyboardInterrupt):
            raise ThreadError(error)
        return next((each for each in to_raise if each is not None), None)

    def _settle(
        self,
        errors: dict[HeldJob, BaseException | None],
        held: HeldJob,
        value: object,
        error: BaseException | None,
    ) -> None:
        task = asyncio.current_task()
        errors[held] = None if isinstance(error, NotStartedError) else error
        if isinstance(error, NotStartedError | KeyboardInterrupt) or (task and task.cancelling()):
            held.outcome = held.handed_back()
        else:
            held.outcome = self._policy.decide(held, value, error)

    async def _report(self, held: HeldJob, error: BaseException | None) -> BaseException | None:
        try:
            status = await self._store(held)
        except Exception as refusal:
            if error is None:
                raise
            error.add_note(f"The outcome of job {held.row.id} could not be stored after this: {refusal}")
            raise ThreadError(error) from None
        CURRENT_JOB.set(held.job)
        await self._stage.call(self._announcer.announce, held, status)
        await self._stage.finish_deferred()
        return _error_to_raise(held, status, error)

    async def _process(self, lineup: Lineup) -> Any:
        with ExitStack() as timers:
            if (first := await lineup.admit(partial(self._prepare, timers))) is None:
                return None
            if first.target.is_async:
                return await self._within_grace(lineup.called, self._call.call_async(first, lineup.argument))
            value = await self._stage.call(self._call.call_blocking, first, lineup.argument)
            if inspect.isawaitable(value):  # A plain function may wrap an async one.
                return await self._within_grace(
                    lineup.called, self._call.await_in_hooks(lineup.argument, value)
                )
            return value

    async def _prepare(self, timers: ExitStack, held: HeldJob) -> None:
        control = InlineControl(held, self._services, NoHeartbeat(), self._policy)
        held.job = job = self._call.job_for(held, self._policy.retry_policy(held).max_attempts, control)
        CURRENT_JOB.set(job)
        await self._stage.call(announce_start, self._services.events, self._declaration.name, held)
        held.started_at, held.timeout_seconds = time.monotonic(), self._policy.timeout_seconds(held)
        timers.enter_context(_signal_at_timeout(held))
        await self._within_grace([held], self._call.before(held, job, self._call_hook))

    async def _within_grace(self, jobs: Sequence[HeldJob], work: Awaitable[Any]) -> Any:
        last_timeout_at = max((held.started_at or 0) + (held.timeout_seconds or math.inf) for held in jobs)
        if last_timeout_at == math.inf:
            return await work
        ends_at = last_timeout_at + self._services.settings.abort_grace_seconds
        async with asyncio.timeout(ends_at - time.monotonic()):
            return await work

    async def _call_hook(self, hook: Callable[..., object], *args: object) -> None:
        try:
            result = await self._stage.call(hook, *args)
        except ThreadError as carrier:
            error = carrier.raised
        else:
            if inspect.isawaitable(result):
                await result
            return
        raise error  # Not in the `except`, which would replace its context.

    async def _store(self, held: HeldJob) -> JobStatus | None:
        """Store the last report and the outcome, and return the status that the job has under this claim."""
        assert held.outcome is not None
        if held.progress is not None:
            store = require(self._driver, JobDetails, "progress").store_progress
            try:
                await self._run(partial(store, {held.claim: report_json(held.progress)}))
            except OlderSchemaError as error:
                log.warning("Progress cannot be stored for now: %s", error)
        deadline = time.monotonic() + self._driver.config.timeout_seconds
        while time.monotonic() < deadline:
            unstored, _ = await self._run(partial(self._driver.exchange, [held.outcome], None))
            if (status := unstored.get(held.claim, held.outcome.status)) is not JobStatus.ACTIVE:
                return status
            held.times_busy += 1
            await asyncio.sleep(backoff_seconds(held.times_busy, first=0.01, cap=0.5))
        raise TransactionError(
            f"An open transaction holds job {held.row.id}, so its outcome cannot be stored. "
            "Give that transaction to run_inline as tx, or end it in the handler."
        )


@contextmanager
def _signal_at_timeout(held: HeldJob) -> Iterator[None]:
    """Time it on another thread, since a plain handler holds this one."""
    if held.timeout_seconds is None:
        yield
        return

    async def fire(seconds: float) -> None:
        await asyncio.sleep(seconds)
        held.signal._fire(AbortReason.TIMEOUT)

    timer = shared_thread().submit(fire(held.timeout_seconds))
    try:
        yield
    finally:
        timer.cancel()


def _error_to_raise(
    held: HeldJob, status: JobStatus | None, raised: BaseException | None
) -> BaseException | None:
    if status is JobStatus.RETRY and find_request(raised, RetryAfter):
        return None
    if status in (JobStatus.RETRY, JobStatus.FAILED):
        return held.error
    if raised is not None:  # It may follow `job.complete`, or a rollback that undid the claim.
        return None if find_wait(raised) else raised
    if status is None and held.started_at is not None:
        return TransactionError(
            f"Job {held.row.id} lost its claim while it ran, so its outcome was dropped. "
            "A handler must not roll back the transaction that run_inline is in, only a savepoint of its own."
        )
    return None
