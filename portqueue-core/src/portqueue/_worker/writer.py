"""Gathers one queue's outcomes until they are stored. Those that come during a write share the next."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from .._model.errors import DatabaseUnavailableError
from .._model.status import JobStatus
from .._runtime.loops import backoff_seconds, spawn
from ..spec import Claim, OutcomeRecord
from .announcer import Announcer
from .excuses import Excuses
from .held import HeldJob
from .outage import Outage
from .salvage import Salvage
from .services import Services

_OUTCOMES_PER_WRITE = 1000
_CHARACTERS_PER_WRITE = 8 * 2**20
_FAILURES_BEFORE_SALVAGE = 3
_WORTH_A_WRITE = 100
_GATHER_SECONDS = 0.01


class OutcomeWriter:
    """Outcomes usually travel with the next claim. With a backlog, they take a second connection."""

    def __init__(
        self,
        queue: str,
        services: Services,
        outage: Outage,
        *,
        capacity: int,
        may_write_apart: bool,
        on_ready: Callable[[], None],
        on_background_write: Callable[[], None],
        on_stored: Callable[[HeldJob], None],
    ) -> None:
        self._services, self._announcer = services, Announcer(queue, services)
        self._salvage, self._failures = Salvage(queue, services, outage, self.settle), 0
        self._excuses = Excuses(queue, services)
        self._on_ready, self._on_stored = on_ready, on_stored
        self._on_background_write = on_background_write
        self._most_waiting = max(2 * _WORTH_A_WRITE, 2 * capacity)
        self._ready: list[HeldJob] = []
        driver = services.driver
        has_second_writer = driver.capabilities.concurrent_writes and driver.config.pool_size > 1
        self._can_write_in_background = may_write_apart and has_second_writer
        self._background: asyncio.Task[None] | None = None
        self._must_go_with_claim = False
        self._looks: set[asyncio.Task[None]] = set()

    def add(self, held: HeldJob) -> None:
        if held.error is not None and self._excuses.needs_look(held):
            self._looks.add(look := spawn(self._queue_after_look(held), "portqueue-outcomes"))
            look.add_done_callback(self._looks.discard)
        else:
            self._queue(held)

    async def _queue_after_look(self, held: HeldJob) -> None:
        await self._excuses.look(held)
        self._queue(held)

    def _queue(self, held: HeldJob) -> None:
        self._ready.append(held)
        if held.suspect:  # it must be cleared before another job can kill the process
            self.hurry()
        self._on_ready()

    def hurry(self) -> None:
        """Store what has gathered before anything more is claimed."""
        self._must_go_with_claim = True

    def take(self, *, backlog: bool, most_in_hand: int) -> list[HeldJob]:
        """Return the outcomes for this round. Claims wait if background writes fail or fall behind."""
        if len(self._ready) < max(self._most_waiting, most_in_hand) and not self._must_go_with_claim:
            if backlog and self._can_write_in_background and self._ready and self._background is None:
                self._background = spawn(self._write_in_background(), "portqueue-outcomes")
            if self._background is not None:
                return []
        self._must_go_with_claim = False
        return self._next_batch()

    @property
    def is_overwhelmed(self) -> bool:
        """So many outcomes are refused that running more jobs would only add to them."""
        return len(self._salvage.set_aside) >= self._most_waiting

    def close(self) -> None:
        self._salvage.close()
        for look in self._looks:
            look.cancel()
        if self._background is not None:
            self._background.cancel()

    def _next_batch(self) -> list[HeldJob]:
        self._excuses.grant(self._ready[:_OUTCOMES_PER_WRITE])
        count = characters = 0
        for outcome in records(self._ready[:_OUTCOMES_PER_WRITE]):
            if text := outcome.return_value or outcome.error:
                characters += len(text)
                if count and characters > _CHARACTERS_PER_WRITE:
                    break
            count += 1
        batch, self._ready = self._ready[:count], self._ready[count:]
        return batch

    async def _write_in_background(self) -> None:
        if len(self._ready) < _WORTH_A_WRITE:
            await asyncio.sleep(_GATHER_SECONDS)
        batch = self._next_batch()
        try:
            unstored, _ = await self._services.pool.run(
                partial(self._services.driver.exchange, records(batch), None)
            )
        except Exception:  # the consumer's next round tries again, and reports what goes wrong
            self._ready[:0], self._must_go_with_claim = batch, True
        else:
            self.settle(batch, unstored)
        finally:
            self._background = None
            self._on_background_write()  # a retry may be due now

    def settle(self, batch: Sequence[HeldJob], unstored: Mapping[Claim, JobStatus | None]) -> None:
        self._failures = 0
        for held, outcome in zip(batch, records(batch), strict=True):
            status = unstored.get(held.claim, outcome.status) if unstored else outcome.status
            if status is JobStatus.ACTIVE:  # somebody's open transaction holds the row
                held.times_busy += 1
                asyncio.get_running_loop().call_later(
                    backoff_seconds(held.times_busy, first=0.01, cap=0.5), self._queue, held
                )
            else:
                held.stored_status = status
                self._on_stored(held)
                self._announcer.announce(held, status)
                # These refer back to `held`, which would leave them all to the cycle collector.
                held.job = held.context = held.workflow = None

    async def recover(self, batch: list[HeldJob], error: Exception) -> bool:
        """Keep a failed batch, or go through it if one outcome may be the cause. Say whether that is done."""
        if not batch:
            return False
        self._failures += 1
        if not isinstance(error, DatabaseUnavailableError) or self._failures >= _FAILURES_BEFORE_SALVAGE:
            self._excuses.grant(batch)
            await self._salvage.store_each(batch)
        self._ready[:0] = batch
        return not batch


def records(batch: Sequence[HeldJob]) -> list[OutcomeRecord]:
    return [held.outcome for held in batch if held.outcome is not None]
