"""Takes each of a queue's jobs from its start to its outcome, and stops it when its signal fires."""

import asyncio
import math
import time
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from .._model.errors import AbortError, DatabaseError
from .._model.events import PortQueueEvent
from .._model.job import CURRENT_JOB, Job
from .._model.signal import AbortReason
from .._model.status import JobStatus
from .._runtime.loops import backoff_seconds
from ..spec import OutcomeRecord
from .announcer import announce_start
from .calls import HandlerCall
from .control import HandlerControl
from .declaration import Declaration
from .health import WorkerHealth
from .heartbeat import Heartbeat
from .held import HeldJob
from .lookahead import Tally
from .outcomes import OutcomePolicy
from .runners import LocalRunner, NotStartedError, Runner, ThreadError
from .services import Services
from .starting import ask_to_start
from .stuck import StuckHandlers

CLEANUP_SECONDS = 0.25


class Executor:
    """`on_outcome` is called once for each job, and `on_slot_free` when its handler has really returned."""

    def __init__(
        self,
        declaration: Declaration,
        services: Services,
        heartbeat: Heartbeat,
        policy: OutcomePolicy,
        *,
        on_outcome: Callable[[HeldJob], None],
        on_slot_free: Callable[[], None],
    ) -> None:
        self._declaration, self._services, self._heartbeat = declaration, services, heartbeat
        self._policy, self._rate = policy, declaration.rate_cap
        self._on_outcome, self._on_slot_free = on_outcome, on_slot_free
        self._hooks = services.hooks_for(declaration.name)
        self._grace = services.settings.abort_grace_seconds
        self._loop = asyncio.get_running_loop()
        self._failed_starts = 0
        self._call = call = HandlerCall(declaration, self._hooks)
        self._concurrency = declaration.limiter.concurrency
        self._runner: Runner
        self._runs_hooks = bool(self._hooks.before_process) and declaration.isolation is None
        if declaration.isolation is None:
            self._runner = LocalRunner(declaration, call, services.events)
        else:
            from .isolation.runner import ProcessRunner  # multiprocessing is slow to import

            self._runner = ProcessRunner(declaration, services, heartbeat, on_slot_free)
        self._slots_in_use = self._runs = 0
        self._run_seconds = 0.0
        self._stuck = StuckHandlers(declaration.name, services.settings.stuck_handler_seconds)
        self.running: set[HeldJob] = set()

    @property
    def slots(self) -> int:
        return self._runner.slots

    @property
    def is_bound_by_slots(self) -> bool:
        """Whether only the slots that exist may be claimed for."""
        return self._runner.readies_slots_first or self._runner.is_short()

    def tally(self) -> Tally:
        return Tally(self._runs, self._run_seconds)

    def load(self, waiting: Collection[HeldJob]) -> int:
        """Say how much of the queue's capacity, in jobs, the running calls and these jobs take up."""
        return self._calls(waiting)

    def _calls(self, waiting: Collection[HeldJob]) -> int:
        return len(self.running) + len(waiting)

    def has_room_for(self, held: HeldJob) -> bool:
        return self._has_room(held, len(self.running))

    def _has_room(self, held: HeldJob, calls: int) -> bool:
        runner = self._runner
        return calls < self._concurrency and (
            not runner.needs_slot(held) or self._slots_in_use < runner.slots or runner.add_slot()
        )

    def is_short_of_threads(self) -> bool:
        return self._runner.is_short()

    def expect(self, waiting: Collection[HeldJob]) -> None:
        """Hear which jobs found no room."""
        self._runner.expect(self._calls(waiting))

    def health(self) -> WorkerHealth:
        name, slots, stuck = self._declaration.name, self._runner.slots, self._stuck.count()
        shortage = self._runner.shortage()
        if stuck and stuck == (slots if shortage else self._concurrency):
            return WorkerHealth(
                wedged=f"Handlers that did not stop hold all {stuck} of the slots of {name!r}."
            )
        return WorkerHealth(degraded=shortage) if slots else WorkerHealth(failing=shortage)

    def start(self, held: HeldJob) -> None:
        self.running.add(held)
        self._slots_in_use += self._runner.needs_slot(held)
        held.context = self._services.context.copy()
        held.task = self._loop.create_task(self._run(held), context=held.context)

    def abort(self, held: HeldJob, reason: AbortReason) -> None:
        """Fire a running job's signal, and stop waiting for its handler after the grace period."""
        if held.outcome is None and not held.stopping:
            held.stopping = True
            held.signal._fire(reason)
            self._set_timer(held, self._grace, self._cancel)

    def conclude(self, held: HeldJob, outcome: OutcomeRecord) -> None:
        held.outcome, held.renew_until = outcome, math.inf
        if held.timer is not None:
            held.timer.cancel()
        if self._rate is not None:
            self._rate.give_back(held)
        if held.progress is held.stored_progress:
            self._on_outcome(held)
        else:  # so that whoever sees the job end sees its last report
            self._heartbeat.progress.flush(held, then=self._on_outcome)

    def close(self) -> None:
        for held in self.running:
            if held.task is not None:
                held.task.cancel()
        self._runner.close()

    async def _run(self, held: HeldJob) -> None:
        value = error = None
        try:
            if not (held.row.expires or held.row.debounce) or await self._may_start(held):
                job = self._begin(held)
                if self._runs_hooks:
                    await self._call.before(held, job)
                value = await self._runner.run(held, job)
        except NotStartedError:
            self.conclude(held, held.handed_back())
        except ThreadError as carrier:
            error = carrier.raised
        except BaseException as raised:
            if isinstance(raised, GeneratorExit) and asyncio.current_task(self._loop) is not held.task:
                raise  # the task is being collected
            error = raised
        if held.outcome is None:
            self.conclude(held, self._policy.decide(held, value, error))
        self.running.discard(held)
        self._runs += 1
        self._run_seconds += held.duration_seconds
        self._slots_in_use -= self._runner.needs_slot(held)
        held.task = None
        if held.error is None and not self._hooks.after_process:
            held.job = held.context = None  # Kept until the write, they would cause full collections.
        self._on_slot_free()

    async def _may_start(self, held: HeldJob) -> bool:
        try:
            status = await self._services.pool.run(
                partial(ask_to_start, self._services.driver, self._declaration.name, held)
            )
        except DatabaseError:
            status = None
        self._failed_starts = self._failed_starts + 1 if status is None else 0
        if status is JobStatus.ACTIVE:
            return True
        if status is None:
            await asyncio.sleep(backoff_seconds(self._failed_starts, first=0.05, cap=0.5))
        if held.outcome is None:  # for an expired job this write is fenced off, and its answer is announced
            self.conclude(held, self._policy.not_started(held, status))
        return False

    def _begin(self, held: HeldJob) -> Job[Any]:
        queue, events = self._declaration.name, self._services.events
        control = HandlerControl(held, self._services, self._heartbeat, self._policy)
        held.job = job = self._call.job_for(held, self._policy.retry_policy(held).max_attempts, control)
        CURRENT_JOB.set(job)
        if PortQueueEvent.JOB_ACTIVE in events.listeners:
            announce_start(events, queue, held)
        held.started_at = time.monotonic()
        timeout = self._policy.timeout_seconds(held)
        if timeout is not None and not held.stopping:
            held.timeout_seconds = timeout
            held.renew_until = held.started_at + timeout + self._grace + CLEANUP_SECONDS
            self._set_timer(held, timeout, lambda held: self.abort(held, AbortReason.TIMEOUT))
        return job

    def _set_timer(self, held: HeldJob, seconds: float, action: Callable[[HeldJob], None]) -> None:
        if held.timer is not None:
            held.timer.cancel()
        held.timer = self._loop.call_later(seconds, action, held)

    def _cancel(self, held: HeldJob) -> None:
        if not held.in_thread and held.task is not None:
            held.task.cancel()
            self._set_timer(held, CLEANUP_SECONDS, self._give_up)
        else:
            self._give_up(held)

    def _give_up(self, held: HeldJob) -> None:
        """Let the job go. Its handler, which cannot be stopped, keeps its slot."""
        error = AbortError(f"The handler did not stop when its signal fired ({held.signal.reason}).")
        held.is_abandoned = True
        self.conclude(held, self._policy.decide(held, None, error))
        self._watch(held)

    def _watch(self, held: HeldJob) -> None:
        self._stuck.watch(held, self._grace)
