"""Runs a queue's jobs in batches: one call of the handler, and an outcome for each job."""

import asyncio
import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from ..spec import OutcomeRecord
from .executor import CLEANUP_SECONDS, Executor
from .held import HeldJob
from .lineup import Lineup
from .runners import NotStartedError


@dataclass(eq=False, slots=True)
class _Batch:
    """`unsettled` jobs have no outcome yet. Those of them that are not past their grace are `wanting`."""

    lineup: Lineup
    unsettled: set[HeldJob] = field(default_factory=set)
    wanting: set[HeldJob] = field(default_factory=set)


class BatchExecutor(Executor):
    """Jobs of one claim that are started together form a batch, until its task first runs."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        assert self._declaration.batching is not None
        self._size = self._declaration.batching.max_size
        self._batches: dict[asyncio.Task[None] | None, _Batch] = {}
        self._forming: _Batch | None = None

    @property
    def slots(self) -> int:
        return self._runner.slots * self._size

    def load(self, waiting: Collection[HeldJob]) -> int:
        return self._calls(waiting) * self._size

    def _calls(self, waiting: Collection[HeldJob]) -> int:
        claims = Counter(held.claim.token for held in waiting)
        return len(self._batches) + sum(math.ceil(jobs / self._size) for jobs in claims.values())

    def has_room_for(self, held: HeldJob) -> bool:
        return self._fits(held) or self._has_room(held, len(self._batches))

    def start(self, held: HeldJob) -> None:
        self.running.add(held)
        if (batch := self._forming) is not None and self._fits(held):
            first = batch.lineup.jobs[0]
            held.context, held.task = first.context, first.task
        else:
            self._forming = batch = _Batch(Lineup(self._declaration, [], self._settle))
            self._slots_in_use += self._runner.needs_slot(held)
            held.context = self._services.context.copy()
            held.task = self._loop.create_task(self._run_batch(batch), context=held.context)
            self._batches[held.task] = batch
        batch.lineup.jobs.append(held)
        batch.unsettled.add(held)
        batch.wanting.add(held)

    def conclude(self, held: HeldJob, outcome: OutcomeRecord) -> None:
        if batch := self._batches.get(held.task):
            batch.unsettled.discard(held)
            batch.wanting.discard(held)
        super().conclude(held, outcome)

    def _fits(self, held: HeldJob) -> bool:
        jobs = self._forming.lineup.jobs if self._forming else []
        return 0 < len(jobs) < self._size and jobs[0].claim.token == held.claim.token

    async def _run_batch(self, batch: _Batch) -> None:
        lineup, task = batch.lineup, batch.lineup.jobs[0].task
        if self._forming is batch:
            self._forming = None
        value = error = None
        try:
            if first := await lineup.admit(self._prepare):
                value = await self._runner.run(first, lineup.argument)
        except BaseException as raised:
            if isinstance(raised, GeneratorExit) and asyncio.current_task(self._loop) is not task:
                raise  # the task is being collected
            error = raised
        lineup.end(value, error)
        for held in lineup.jobs:
            held.task = None
        self.running.difference_update(lineup.jobs)
        self._slots_in_use -= self._runner.needs_slot(lineup.jobs[0])
        del self._batches[task]
        self._on_slot_free()

    async def _prepare(self, held: HeldJob) -> None:
        if not (held.row.expires or held.row.debounce) or await self._may_start(held):
            job = self._begin(held)
            if self._runs_hooks:
                await self._call.before(held, job)

    def _settle(self, held: HeldJob, value: object, error: BaseException | None) -> None:
        if isinstance(error, NotStartedError):
            self.conclude(held, held.handed_back())
        else:
            self.conclude(held, self._policy.decide(held, value, error))

    def _cancel(self, held: HeldJob) -> None:
        """The call goes on while one of its jobs wants it. A hook that hangs must not hold up the rest."""
        batch = self._batches[held.task]
        batch.wanting.discard(held)
        if batch.lineup.called and batch.lineup.called[0].in_thread:
            self._give_up(held)
            return
        if held.task is not None and (not batch.wanting or held is batch.lineup.preparing):
            held.task.cancel()
        self._set_timer(held, CLEANUP_SECONDS, self._give_up)

    def _watch(self, held: HeldJob) -> None:
        batch = self._batches[held.task]
        if not batch.unsettled:
            super()._watch(batch.lineup.called[0] if batch.lineup.called else held)
