"""One queue's loop. Each round stores the outcomes that have gathered and claims what there is room for."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from .._model.clock import to_ms
from .._model.errors import PortQueueError
from .._model.events import PortQueueEvent, QueueEvent
from .._model.ids import new_token
from .._model.signal import AbortReason, AbortSignal
from .._model.status import FINISHED, JobStatus
from .._runtime.loops import Alarm, spawn
from ..spec import Claim, Claimed, ClaimRequest
from . import suspects
from .batches import BatchExecutor
from .claims import Claims
from .declaration import Declaration
from .executor import Executor
from .health import WorkerHealth
from .heartbeat import RENEWALS_PER_LOCK, Heartbeat
from .held import HeldJob
from .limited_claims import LimitedClaims
from .lookahead import LONGEST_WAIT_SECONDS
from .outage import Outage
from .outcomes import OutcomePolicy
from .planner import ClaimGate, ClaimPlan, ClaimPlanner
from .services import Services
from .stopping import StoppingJobs
from .targets import UNKNOWN_TASK
from .writer import OutcomeWriter, records


class Consumer:
    def __init__(
        self,
        declaration: Declaration,
        services: Services,
        heartbeat: Heartbeat,
        outage: Outage,
        gate: ClaimGate,
        on_gate_change: Callable[[], None],
    ) -> None:
        self.declaration, self._services, self._outage = declaration, services, outage
        self._gate, self._on_gate_change = gate, on_gate_change
        self.lock_seconds, self._rate = declaration.limiter.lock_duration_seconds, declaration.rate_cap
        if self._rate is not None:
            self._rate.drop_reservations()
        self._alarm = Alarm()
        self._planner = ClaimPlanner(
            declaration.limiter,
            gate,
            self._rate,
            batching=declaration.batching,
            is_limited=declaration.is_limited,
        )
        self.claims = (LimitedClaims if declaration.is_limited else Claims)(declaration, services.driver)
        self._policy = OutcomePolicy(declaration, services)
        self._writer = OutcomeWriter(
            declaration.name,
            services,
            outage,
            capacity=self._planner.capacity,
            may_write_apart=not declaration.is_limited,
            on_ready=self._ring_unless_stocked,
            on_background_write=self.wake,
            on_stored=self._let_go,
        )
        self._executor = (Executor if declaration.batching is None else BatchExecutor)(
            declaration,
            services,
            heartbeat,
            self._policy,
            on_outcome=self._on_outcome if declaration.is_limited else self._writer.add,
            on_slot_free=self._on_slot_free,
        )
        self.held: set[HeldJob] = set()
        self._stopping = StoppingJobs(services, self.lock_seconds)
        self._prefetched: deque[HeldJob] = deque()
        self._claiming = False
        self.jobs_taken = 0
        self.first_round: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        services.events.paused_as_last_told.setdefault(declaration.name, False)
        heartbeat.watch(self)
        self.task = spawn(self._run(), f"portqueue-consumer-{declaration.name}")

    @property
    def known_to_be_paused(self) -> bool:
        return self._planner.paused and not self._planner.pause_in_doubt

    @property
    def is_idle(self) -> bool:
        """Whether it has room and waits for news, which for a paused queue is that of a resume."""
        return self._planner.is_idle(time.monotonic(), self._in_hand())

    def health(self) -> WorkerHealth:
        if self.task.done() and not self.task.cancelled() and self.task.exception():
            return WorkerHealth(wedged=f"The loop that consumes {self.declaration.name!r} has died.")
        health = self._executor.health()
        return health._replace(degraded=health.degraded or self.claims.problem())

    def wake(self) -> None:
        self.claims.note_news()
        self._planner.expect_work()
        self._alarm.ring()

    def expect_stream(self) -> None:
        self._planner.expect_stream(time.monotonic())
        self.wake()

    def recheck(self) -> None:
        """Start nothing more until the database has said whether the queue is paused."""
        self._planner.doubt_pause()
        self.wake()

    def nudge(self) -> None:
        """Look at the gate again."""
        if self.first_round.done():
            self._update_claiming()
        self._alarm.ring()

    def stop_claiming(self) -> None:
        """Hand back what has not started. The task ends when every outcome is stored."""
        self._planner.closing = True
        self._update_claiming()
        self._alarm.ring()

    def abort(self, held: HeldJob, reason: AbortReason) -> None:
        if held in self._executor.running:
            self._executor.abort(held, reason)
            if reason is AbortReason.CANCELLED:
                self._stopping.add(held)
        elif held.outcome is None:
            self._prefetched.remove(held)
            self._hand_back(held)

    async def _run(self) -> None:
        name, planner = self.declaration.name, self._planner
        doing = f"Consuming {name!r}"
        try:
            while self._has_more_to_do():
                sent_at = time.monotonic()
                if self._hoarded_at() <= sent_at:
                    self._return_hoard(sent_at)
                batch = self._writer.take(
                    backlog=planner.has_backlog(sent_at), most_in_hand=planner.most_in_hand
                )
                in_hand = self._in_hand()
                plan = planner.plan(sent_at, in_hand, with_outcomes=bool(batch))
                request = None if plan is None else self._request_for(plan)
                if request is None and not batch and not self.claims.has_errands:
                    until = min(planner.idle_until(sent_at, in_hand), self._hoarded_at())
                    await self._alarm.wait(until - sent_at)
                    continue
                try:
                    unstored, claimed = await self._services.pool.run(
                        partial(self.claims.exchange, records(batch), request)
                    )
                except Exception as error:
                    if request is not None and request.suspects:
                        self._free_suspect_slot()
                    planner.note_failure()
                    if await self._writer.recover(batch, error):
                        continue
                    pause = self._outage.failed(doing, error, name)
                    if self._has_more_to_do():
                        await asyncio.sleep(pause)
                    continue
                self._outage.worked(doing)
                if self.claims.note_round(claimed):
                    planner.expect_work()
                self._writer.settle(batch, unstored)
                if request is not None and claimed is not None:
                    may_start = not request.suspects or await self._narrow_to_one_group(request, claimed)
                    self._accept(request, claimed, sent_at, may_start=may_start)
            await self._stopping.unmark_ended()
        finally:
            planner.closing = True
            self._stopping.close()
            self._executor.close()
            self._writer.close()
            self._services.events.paused_as_last_told.pop(name, None)

    def _has_more_to_do(self) -> bool:
        return bool(self.held) or not self._planner.closing or self.claims.has_errands

    def _in_hand(self) -> int:
        """Count what takes up the queue's capacity, the slots that cannot be used included."""
        executor, capacity = self._executor, self._planner.capacity
        if self._writer.is_overwhelmed:
            return self._planner.most_in_hand
        unusable = capacity - executor.slots if executor.is_bound_by_slots else 0
        return executor.load(self._prefetched) + unusable

    def _hoarded_at(self) -> float:
        """Say when the jobs that were claimed beyond the queue's capacity will have waited too long."""
        if self._prefetched and self._executor.load(self._prefetched) > self._planner.capacity:
            return self._prefetched[0].claimed_at + LONGEST_WAIT_SECONDS
        return math.inf

    def _return_hoard(self, now: float) -> None:
        self._hand_back_prefetched()
        self._writer.hurry()  # or later jobs would overtake them
        self._planner.note_hoard(now)

    async def _narrow_to_one_group(self, request: ClaimRequest, claimed: Claimed) -> bool:
        """Drop the suspects that were handed back from the answer. Say whether the rest may start."""
        claims = [Claim(row.id, request.token) for row in claimed.jobs]
        if len(claims) <= 1:
            return True
        with suppress(PortQueueError):
            if kept := await suspects.keep_one_group(self._services, claims, self.declaration.max_stalls):
                claimed.jobs = [row for row in claimed.jobs if row.id in kept]
                return True
        return False

    def _request_for(self, plan: ClaimPlan) -> ClaimRequest:
        return ClaimRequest(
            queue=self.declaration.name,
            limit=plan.limit,
            token=new_token(),
            lock_ms=to_ms(self.lock_seconds),
            instance_name=self._services.instance_name,
            suspects=plan.suspects,
            after=plan.after,
        )

    def _accept(self, request: ClaimRequest, claimed: Claimed, sent_at: float, *, may_start: bool) -> None:
        now, token, suspect = time.monotonic(), request.token, request.suspects
        # Counted from the request, as the answer may have waited behind a blocked loop.
        renew_at, locked_until = sent_at + self.lock_seconds / RENEWALS_PER_LOCK, sent_at + self.lock_seconds
        self.jobs_taken += len(claimed.jobs)
        for row in reversed(claimed.jobs) if suspect else claimed.jobs:
            due_at = now - (claimed.now - row.run_at) / 1000
            target, claim = self.declaration.target_for(row.task), Claim(row.id, token)
            held = HeldJob(row, target, claim, AbortSignal(), suspect, due_at, renew_at, locked_until)
            held.claimed_at = now
            self.held.add(held)
            if target is UNKNOWN_TASK:
                self.claims.note_unknown(row.task)
            if target is UNKNOWN_TASK or not may_start:
                self._hand_back(held)
                continue
            (self._prefetched.appendleft if suspect else self._prefetched.append)(held)
            if self._rate is not None:
                self._rate.reserve(held)
        current = self._planner.note_answer(request, claimed, sent_at, now)
        can_keep_up = not (self._executor.is_bound_by_slots or self._writer.is_overwhelmed)
        self._planner.note_pace(now, self._executor.tally() if can_keep_up else None, claimed)
        if suspect and not claimed.jobs:
            self._free_suspect_slot()
        if current:
            self._services.events.tell_pause(request.queue, paused=claimed.queue_paused)
        self._update_claiming()
        self._start_prefetched()
        if not self.first_round.done():
            self.first_round.set_result(None)

    def _update_claiming(self) -> None:
        claiming = self._planner.may_claim
        if not claiming:
            self._hand_back_prefetched()
        if claiming != self._claiming:
            self._claiming = claiming
            kind = PortQueueEvent.WORKER_STARTED if claiming else PortQueueEvent.WORKER_STOPPED
            self._services.events.emit(kind, QueueEvent(queue=self.declaration.name))
            if claiming and self.first_round.done():
                self.wake()

    def _on_outcome(self, held: HeldJob) -> None:
        self.claims.note_outcome(held)
        self._writer.add(held)

    def _on_slot_free(self) -> None:
        self._start_prefetched()
        self._ring_unless_stocked()

    def _ring_unless_stocked(self) -> None:
        if len(self._prefetched) <= self._planner.restock_at:
            self._alarm.ring()

    def _start_prefetched(self) -> None:
        planner = self._planner
        if not self._prefetched or planner.pause_in_doubt or planner.closing or self.task.cancelling():
            return
        now = time.monotonic()
        while self._prefetched and self._executor.has_room_for(self._prefetched[0]):
            held = self._prefetched.popleft()
            if now < held.locked_until and not held.signal.aborted:
                self._executor.start(held)
            else:  # it may be another worker's by now
                self._hand_back(held)
        if self._prefetched and self._executor.is_short_of_threads():
            self._hand_back_prefetched()
        if self._prefetched:
            self._executor.expect(self._prefetched)

    def _hand_back_prefetched(self) -> None:
        while self._prefetched:
            self._hand_back(self._prefetched.popleft())

    def _hand_back(self, held: HeldJob) -> None:
        self._executor.conclude(held, held.handed_back())

    def _let_go(self, held: HeldJob) -> None:
        self.held.discard(held)
        self.claims.note_stored(held)
        if held.stored_status in FINISHED:
            self._services.note_ended(held.row.id)
            if held.stored_status is JobStatus.CANCELLED:
                self._stopping.add(held)
        if not self.held or self.claims.has_errands:
            self._alarm.ring()  # A stopping consumer may be waiting for this.
        if held.suspect and not any(other.suspect for other in self.held):
            self._free_suspect_slot()

    def _free_suspect_slot(self) -> None:
        self._gate.holds_suspect = False
        self._on_gate_change()
