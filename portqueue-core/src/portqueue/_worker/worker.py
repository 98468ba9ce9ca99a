"""Starts and stops the loops of one consuming process, and routes notices to them."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from .._model.errors import DatabaseUnavailableError, PortQueueError
from .._model.payload import decode_tags
from .._model.signal import AbortReason
from .._model.status import JobStatus
from .._runtime.loops import Alarm, call_on, cancel_all, spawn, wait_for_all
from ..spec import ClaimedJob, Dependencies, DurableSteps, JobFilter, Notice, NoticeKind, Probing
from .consumer import Consumer
from .declaration import Declaration
from .dependents import Dependents
from .gathering import StepGatherers
from .health import ProblemReporter, WorkerHealth, merged
from .heartbeat import Heartbeat
from .held import HeldJob
from .logs import log
from .maintenance import Maintenance
from .outage import Outage
from .planner import ClaimGate
from .probe import Probe
from .scheduler import Scheduler
from .schema_watch import SchemaWatch
from .services import Services
from .stalls import StallWatch
from .surroundings import Surroundings

_FIRST_ROUND_SECONDS = 1
_FLUSH_SECONDS = 2
_FAREWELL_SECONDS = 0.5
_IDLE_CHECK_SECONDS = 0.01
_LEAVING_SECONDS = 5

_LISTENING, _SWEEPING = "Listening for new jobs", "Expiring and pruning jobs"
_FIRING, _REPORTING = "Firing schedules", "Reporting a problem"
_TIDYING = "Deleting what removed jobs left"
_SEEKING = "Looking for jobs whose parents have ended"
_PROBING = "Looking for new jobs"
_CHORES = {_PROBING, _SEEKING, _TIDYING, _LISTENING, _SWEEPING, _FIRING, _REPORTING}
"""Jobs still run while these fail."""


class Worker:
    """Lives on one event loop. Only `notice`, `holding` and `discard` may be called from elsewhere."""

    def __init__(self, services: Services, declared: Mapping[str, Declaration]) -> None:
        self.loop = asyncio.get_running_loop()
        self.consumers: dict[str, Consumer] = {}
        self.stopping: asyncio.Task[None] | None = None
        self._dependents: Dependents | None = None
        if isinstance(services.driver, Dependencies):
            self._dependents = Dependents(services.driver, services)
            services = replace(services, note_ended=self._dependents.note_ended)
        if isinstance(services.driver, DurableSteps):
            services = replace(services, steps=StepGatherers(services.driver, services.pool))
        self._services = services
        self._deadline = math.inf
        self._wedged_at_stop: str | None = None
        self._outage = Outage(services.events)
        self._gate = ClaimGate(awaits_heartbeat=True)
        self._schema_watch = SchemaWatch(services, self._gate, self._nudge_all)
        self._heartbeat = Heartbeat(services, self._outage, self._on_heartbeat_ready)
        self._maintenance = Maintenance(services, declared, self.consumers)
        self._surroundings = Surroundings(services.client, services.context, services.events)
        self._preparing: dict[str, asyncio.Task[None]] = {}
        self._declared = declared
        self._scheduler = scheduler = Scheduler(
            services, lambda queue: self._route(Notice(NoticeKind.WORK, queue))
        )
        self._fire_schedules = self._schema_watch.guard(scheduler.step)
        self._schedule_alarm, self._check_in_alarm, self._stall_alarm, self._stop_alarm = (
            Alarm() for _ in range(4)
        )
        repeat, guard = self._outage.repeat, self._schema_watch.guard
        loops = [
            repeat("Checking the schema", self._schema_watch.step),
            repeat("Checking in", guard(self._maintenance.check_in), self._check_in_alarm),
            repeat(_SWEEPING, guard(self._maintenance.sweep)),
            repeat(_TIDYING, guard(self._maintenance.sweep_details)),
            repeat(
                "Reclaiming stalled jobs", guard(StallWatch(services, self.consumers).step), self._stall_alarm
            ),
            repeat(_REPORTING, guard(ProblemReporter(services, self._schema_watch, self.health).step)),
            repeat(_FIRING, self._fire_schedules, self._schedule_alarm),
        ]
        if (dependents := self._dependents) is not None:
            loops.append(repeat("Releasing dependents", guard(dependents.look), dependents.look_alarm))
            loops.append(repeat(_SEEKING, guard(dependents.sweep)))
        if services.driver.capabilities.notifies and services.driver.config.notify:
            loops.append(repeat(_LISTENING, self._listen))
        elif isinstance(services.driver, Probing) and services.driver.config.notify:
            loops.append(repeat(_PROBING, guard(Probe(services.driver, services, self.consumers).step)))
        if (limiter := services.settings.system_limiter) is not None:
            from .pressure import PressureWatch  # psutil is slow to import

            pressure = PressureWatch(limiter, self._gate, self._nudge_all, services.events)
            loops.append(repeat("Sampling the system", pressure.step))
        self._tasks = [spawn(loop, "portqueue-maintenance") for loop in loops]
        self._life = spawn(self._live(), "portqueue-worker")

    @property
    def alive(self) -> bool:
        return not self._life.done() and not self.loop.is_closed()

    def health(self) -> WorkerHealth:
        every = [
            WorkerHealth(wedged=self._wedged_at_stop),
            *(each.health() for each in self.consumers.values()),
        ]
        if self._schema_watch.error is not None:
            every.append(WorkerHealth(failing="The schema does not suit this release. See the log."))
        for doing in self._outage.failing:
            words = f"{doing} fails. See the log."
            every.append(WorkerHealth(degraded=words) if doing in _CHORES else WorkerHealth(failing=words))
        return merged(every)

    def consume(self, declarations: Iterable[Declaration]) -> None:
        """Take up queues, or news of their tasks or settings."""
        self._schedule_alarm.ring()
        for name in (each.name for each in declarations if self.stopping is None):
            current = self.consumers.get(name)
            if name in self._preparing:
                continue
            if current is not None and current.declaration is self._declared[name]:
                current.wake()
            elif current is None and not self._surroundings.lacks(self._hooks_around(name)):
                self._add_consumer(name)
            else:
                self._preparing[name] = task = spawn(self._prepare(name), "portqueue-preparing")
                task.add_done_callback(partial(self._on_prepared, name))

    def _hooks_around(self, name: str) -> tuple[Callable[[Any], object], ...]:
        return () if self._declared[name].isolation else self._services.hooks_for(name).around_worker

    async def _prepare(self, name: str) -> None:
        if (current := self.consumers.get(name)) is not None:  # `create_queue` has tuned a queue of tasks
            current.stop_claiming()
            await asyncio.wait([current.task])
        while self._surroundings.lacks(hooks := self._hooks_around(name)):
            await self._surroundings.enter(hooks)
        if self.stopping is None:
            self._add_consumer(name)

    def _on_prepared(self, name: str, task: asyncio.Task[None]) -> None:
        del self._preparing[name]
        if not task.cancelled() and (error := task.exception()):
            self._services.events.report(error, f"Starting to consume {name!r}", queue=name)

    def _add_consumer(self, name: str) -> None:
        self.consumers[name] = Consumer(
            self._declared[name], self._services, self._heartbeat, self._outage, self._gate, self._nudge_all
        )
        self._check_in_alarm.ring()
        self._stall_alarm.ring()

    async def wait_until_started(self) -> None:
        """Wait for the `around_worker` hooks, and then briefly until each queue has had its first look."""
        for task in list(self._preparing.values()):
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()
        with suppress(PortQueueError, TimeoutError):  # the loops report failures, and try again
            async with asyncio.timeout(_FIRST_ROUND_SECONDS):
                await self._maintenance.check_in()
                await self._scheduler.declare()
                await wait_for_all(
                    [each.first_round for each in self.consumers.values()], _FIRST_ROUND_SECONDS
                )

    def notice(self, notice: Notice) -> None:
        if notice.kind is not NoticeKind.WORK or notice.subject in self.consumers:
            call_on(self.loop, self._route, notice)

    def holding(self, matching: JobFilter) -> list[HeldJob]:
        if matching.statuses is not None and JobStatus.ACTIVE not in matching.statuses:
            return []
        ids = None if matching.ids is None else set(matching.ids)
        return [
            held
            for queue, consumer in list(self.consumers.items())
            if matching.queue in (None, queue)
            for held in consumer.held.copy()
            if (ids is None or held.row.id in ids) and _has_labels(held.row, matching)
        ]

    def discard(self) -> None:
        """Stop renewing, for a worker whose loop no longer runs. Its jobs lapse."""
        self._heartbeat.stop()

    async def wait_until_idle(self) -> None:
        await self._fire_schedules()
        consumers, pause = self.consumers.values(), _IDLE_CHECK_SECONDS
        while self.stopping is None:
            if self._preparing or any(consumer.held for consumer in consumers):
                pause = _IDLE_CHECK_SECONDS
            elif self._schema_watch.error is not None:
                raise self._schema_watch.error
            else:
                taken = sum(consumer.jobs_taken for consumer in consumers)
                await self._services.events.drain(_FLUSH_SECONDS)  # a listener or hook may add jobs
                busy = await self._with_work(sweeps=False) or await self._with_work(sweeps=True)
                # A job that ran meanwhile may have added to a queue that had already been looked at.
                if not busy and taken == sum(consumer.jobs_taken for consumer in consumers):
                    return
                for consumer in busy:
                    if consumer.declaration.isolation and (no_child := consumer.health().failing):
                        raise PortQueueError(no_child)
                    consumer.wake()
                pause = min(pause * 2, 0.25)
            await asyncio.sleep(pause)

    async def _with_work(self, *, sweeps: bool) -> list[Consumer]:
        if self._dependents is not None:
            await self._dependents.finish(sweeps=sweeps)
        return [consumer for consumer in list(self.consumers.values()) if await self._has_work(consumer)]

    async def _has_work(self, consumer: Consumer) -> bool:
        await wait_for_all([consumer.first_round], _FIRST_ROUND_SECONDS)
        return not consumer.known_to_be_paused and await self._services.pool.run(consumer.claims.has_work)

    async def stop(self, timeout_seconds: float) -> None:
        """Shut down gracefully. A second call may bring the deadline forward."""
        self._deadline = min(self._deadline, time.monotonic() + timeout_seconds)
        self._stop_alarm.ring()
        if self.stopping is None:
            self._wedged_at_stop = self.health().wedged  # A consumer that has ended no longer knows.
            for consumer in self.consumers.values():
                consumer.stop_claiming()
            self.stopping = spawn(self._stop(), "portqueue-shutdown")
        await asyncio.shield(self.stopping)

    async def _stop(self) -> None:
        await cancel_all(list(self._preparing.values()))
        consumers = list(self.consumers.values())
        tasks = [consumer.task for consumer in consumers]
        for task in tasks:
            task.add_done_callback(lambda _: self._stop_alarm.ring())
        while not all(task.done() for task in tasks) and (left := self._deadline - time.monotonic()) > 0:
            await self._stop_alarm.wait(left)
        running = [
            (consumer, held) for consumer in consumers for held in consumer.held if held.outcome is None
        ]
        for consumer, held in running:
            consumer.abort(held, AbortReason.SHUTDOWN)
        await wait_for_all(
            tasks, _FLUSH_SECONDS + (self._services.settings.abort_grace_seconds if running else 0)
        )
        if unstored := sum(len(consumer.held) for consumer in consumers):
            log.warning(
                "Stopped with %d outcomes not stored. Those jobs will run again when their locks lapse.",
                unstored,
            )
        await cancel_all([*tasks, *self._tasks], _FAREWELL_SECONDS)
        children = list(self._services.children.lives)
        await wait_for_all(children, max(self._deadline - time.monotonic(), _LEAVING_SECONDS))
        await cancel_all(children)
        await self._services.events.drain(max(self._deadline - time.monotonic(), _FAREWELL_SECONDS))
        await self._surroundings.leave(max(self._deadline - time.monotonic(), _LEAVING_SECONDS))
        checking_out = spawn(self._check_out(), "portqueue-check-out")
        await wait_for_all([checking_out], _FAREWELL_SECONDS)
        await cancel_all([checking_out], _FAREWELL_SECONDS)
        await wait_for_all([asyncio.wrap_future(self._heartbeat.stop())], _FAREWELL_SECONDS)
        await cancel_all([self._life])

    async def _check_out(self) -> None:
        with suppress(PortQueueError):  # an instance that cannot check out drops off the list by itself
            await self._maintenance.check_out()
            if self._dependents is not None:
                await self._dependents.finish(sweeps=False)

    async def _live(self) -> None:
        try:
            await self.loop.create_future()
        finally:  # also when the loop is torn down with no shutdown
            self._heartbeat.stop()

    async def _listen(self) -> float:
        def deliver(notice: Notice) -> None:
            self._outage.worked(_LISTENING)
            self._route(notice)

        try:
            await self._services.driver.listen(deliver)
        except PortQueueError:
            raise
        except Exception as error:  # it belongs to the outage that the other loops see
            cause = str(error).rstrip(".") or type(error).__name__
            raise DatabaseUnavailableError(f"Lost the connection: {cause}. Polling meanwhile.") from error
        return 0

    def _route(self, notice: Notice) -> None:
        if notice.kind is NoticeKind.WORK:
            if consumer := self.consumers.get(notice.subject):
                consumer.wake()
        elif notice.kind is NoticeKind.STREAM:
            if consumer := self.consumers.get(notice.subject):
                consumer.expect_stream()
        elif notice.kind is NoticeKind.DEPENDENTS:
            self._services.note_ended(notice.subject)
        elif notice.kind is NoticeKind.CANCEL:
            for held in self.holding(JobFilter(ids=[notice.subject])):
                self._heartbeat.check_now(held)
        else:
            self._schedule_alarm.ring()
            for consumer in self.consumers.values():
                consumer.recheck()

    def _on_heartbeat_ready(self) -> None:
        self._gate.awaits_heartbeat = False
        self._nudge_all()

    def _nudge_all(self) -> None:
        for consumer in list(self.consumers.values()):
            consumer.nudge()


def _has_labels(row: ClaimedJob, matching: JobFilter) -> bool:
    has_tag = matching.tag is None or matching.tag in decode_tags(row.tags or None)
    return has_tag and matching.task in (None, row.task) and matching.group in (None, row.group)
