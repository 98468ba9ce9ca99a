"""Runs jobs in a child: plain functions on the main thread, and all that is async on a loop beside it."""

import asyncio
import inspect
import sys
import threading
from collections.abc import Awaitable, Iterable, Iterator
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import replace
from typing import Any

import psutil

from ..._model.errors import PortQueueError
from ..._model.job import CURRENT_JOB
from ..._model.limits import Limiter, Processes
from ..._model.signal import AbortReason, AbortSignal
from ..._runtime.loops import LoopThread
from ..._runtime.native import wait_for_result
from ..._runtime.styles import run_blocking
from ..._worker.calls import HandlerCall
from ..._worker.contexts import adopt
from ..._worker.control import HandlerControl
from ..._worker.declaration import Declaration
from ..._worker.held import HeldJob
from ..._worker.isolation.errors import pack_error
from ..._worker.isolation.messages import Abort, Channel, Done, Ended, Run
from ..._worker.isolation.values import pack
from ..._worker.lineup import Lineup
from ..._worker.outcomes import OutcomePolicy
from ..._worker.services import Services
from ..._worker.targets import UNKNOWN_TASK
from ...spec import Claim, ClaimedJob
from .relay import Relay


class JobRunner:
    def __init__(
        self,
        declaration: Declaration,
        limits: Processes,
        services: Services,
        relay: Relay,
        channel: Channel,
        thread: LoopThread,
    ) -> None:
        self._declaration = declaration
        declaration.check_annotations()
        self._services, self._relay, self._channel, self._thread = services, relay, channel, thread
        hooks = services.hooks_for(declaration.name)
        self._before_process = hooks.before_process
        self._call = HandlerCall(replace(declaration, limiter=Limiter()), hooks)  # The worker keeps the rate.
        self._policy = OutcomePolicy(self._declaration, services)
        self._max_memory, self._process = limits.max_memory_bytes, psutil.Process()
        self._lock = threading.Lock()
        self._held: dict[Claim, HeldJob] = {}
        self._aborts: dict[Claim, AbortReason] = {}
        self._max_attempts: dict[str, int] = {}
        self._done: dict[HeldJob, Done] = {}
        self._task: asyncio.Task[None] | None = None  # A loop holds its tasks only weakly.

    def obey(self, aborts: Iterable[Abort]) -> None:
        """An abort may overtake its job, so the arrival of either looks for the other."""
        for claim, reason in aborts:
            with self._lock:
                if held := self._held.get(claim):
                    held.signal._fire(reason)
                else:
                    self._aborts[claim] = reason

    def serve(self, messages: Iterator[list[Run]]) -> None:
        """Make the calls that the worker asks for, until it has no more."""
        lineups = map(self._receive, messages)
        while lineup := next(lineups, None):
            if lineup.jobs[0].target.is_async and sys.platform != "win32":  # Its loop has no `add_reader`.
                lineup = wait_for_result(self._thread.submit(self._serve_on_loop(lineup, lineups)))
            if lineup is None:
                return
            if lineup.jobs[0].target.is_async:
                self._thread.loop.call_soon_threadsafe(self._start_task, lineup)
            else:
                self._services.context.copy().run(self._run_plain, lineup)

    async def _serve_on_loop(self, first: Lineup, lineups: Iterator[Lineup]) -> Lineup | None:
        """Read here for as long as the calls are async, which saves a change of threads for each."""
        loop = self._thread.loop
        other: asyncio.Future[Lineup | None] = loop.create_future()

        def read() -> None:
            if (lineup := next(lineups, None)) and lineup.jobs[0].target.is_async:
                self._start_task(lineup)
            else:
                loop.remove_reader(self._channel)
                other.set_result(lineup)

        loop.add_reader(self._channel, read)
        self._start_task(first)
        return await other

    def _receive(self, runs: list[Run]) -> Lineup:
        rows = [(ClaimedJob(*fields), token, max_attempts) for fields, token, max_attempts in runs]
        target = self._declaration.target_for(rows[0][0].task)
        jobs = [
            HeldJob(row, target, Claim(row.id, token), AbortSignal(), False, 0, 0, 0)
            for row, token, _ in rows
        ]
        self._max_attempts = {row.id: max_attempts for row, _, max_attempts in rows}
        with self._lock:
            self._held = {held.claim: held for held in jobs}
            for claim, reason in self._aborts.items():
                if claim in self._held:
                    self._held[claim].signal._fire(reason)
            self._aborts.clear()
        return Lineup(self._declaration, jobs, self._settle)

    def _start_task(self, lineup: Lineup) -> None:
        context = self._services.context.copy()
        self._task = self._thread.loop.create_task(self._run_async(lineup), context=context)

    async def _prepare(self, held: HeldJob) -> None:
        """It suspends only for an async handler."""
        if held.target is UNKNOWN_TASK:
            raise PortQueueError(
                f"The task {held.row.task!r} is not known in the child. Declare it at module level."
            )
        control = HandlerControl(held, self._services, self._relay, self._policy)
        held.job = job = self._call.job_for(held, self._max_attempts[held.row.id], control)
        CURRENT_JOB.set(job)
        if self._before_process and held.target.is_async:
            await self._call.before(held, job)
        elif self._before_process:
            self._on_loop(self._call.before(held, job))

    async def _run_async(self, lineup: Lineup) -> None:
        try:
            first = await lineup.admit(self._prepare)
            value = first and await self._call.call_async(first, lineup.argument)
        except BaseException as error:
            self._finish(lineup, None, error)
        else:
            self._finish(lineup, value, None)

    def _run_plain(self, lineup: Lineup) -> None:
        try:
            first = run_blocking(lineup.admit(self._prepare))
            value = first and self._call.call_blocking(first, lineup.argument)
            if inspect.isawaitable(value):  # A plain function may wrap an async one.
                value = self._on_loop(self._call.await_in_hooks(lineup.argument, value))
        except BaseException as error:
            self._finish(lineup, None, error)
        else:
            self._finish(lineup, value, None)

    def _on_loop(self, work: Awaitable[Any]) -> Any:
        async def caught() -> tuple[Any, BaseException | None, Context]:
            try:
                return await work, None, copy_context()
            except BaseException as error:  # SystemExit would end the loop.
                return None, error, copy_context()

        value, error, context = wait_for_result(self._thread.submit(caught()))
        adopt(context)
        if error is not None:
            raise error
        return value

    def _settle(self, held: HeldJob, value: object, error: BaseException | None) -> None:
        text, error = None, held.raised(error)
        if error is None and not held.completed_in_tx:
            text = self._policy.completion(held, value).return_value
        held.outcome = held.handed_back()  # Any outcome ends the use of the job's methods.
        self._done[held] = Done(
            result_text=text,
            result=None if held.return_value is None else pack(held.return_value),
            error=None if error is None else pack_error(error),
            completed_in_tx=held.completed_in_tx,
            progress=held.progress,
        )

    def _finish(self, lineup: Lineup, value: object, error: BaseException | None) -> None:
        lineup.end(value, error)
        with suppress(AttributeError, OSError, ValueError):  # What it printed must outlast a later kill.
            sys.stdout.flush()
        is_over_memory = self._max_memory is not None and self._process.memory_info().rss > self._max_memory
        self._held = {}
        self._channel.send(Ended([tuple(self._done.pop(held)) for held in lineup.jobs], is_over_memory))
