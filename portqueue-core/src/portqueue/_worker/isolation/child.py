"""The worker's view of one child: its start, the jobs that it runs, and what it reports meanwhile."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import astuple

from ..._model.errors import AbortError, ProcessDiedError
from ..._runtime.loops import call_on
from ...spec import Claim, Notice
from ..heartbeat import Heartbeat
from ..held import HeldJob
from ..services import Services
from . import log_records
from .errors import unpack_error
from .messages import Abort, Emitted, Ended, LockDoubted, Progressed, Started
from .process import ChildProcess
from .values import unpack
from .watchdog import Watchdog


class Child:
    def __init__(
        self,
        services: Services,
        heartbeat: Heartbeat,
        watchdog: Watchdog,
        tasks: Collection[str],
        on_ready: Callable[["Child"], None],
    ) -> None:
        self._services, self._heartbeat, self._on_ready = services, heartbeat, on_ready
        self._loop = asyncio.get_running_loop()
        self.process = ChildProcess(watchdog, self._on_message)
        self.tasks = frozenset(tasks)
        self.jobs_run = 0
        self.start_error: BaseException | None = None
        self._held: dict[Claim, HeldJob] = {}
        self._answer: asyncio.Future[Ended | str] | None = None

    async def run(self, jobs: Sequence[HeldJob]) -> Ended:
        """Make one call. Cancelling this kills the child, and waits until it is dead."""
        self.jobs_run += len(jobs)
        self._held, self._answer = {held.claim: held for held in jobs}, self._loop.create_future()
        waiters = {held: partial(call_on, self._loop, self._pass_on_signal, held) for held in jobs}
        try:
            for held, pass_on in waiters.items():
                held.signal._waiters[pass_on] = None
                self._pass_on_signal(held)
            self.process.send(
                [(astuple(held.row), held.claim.token, held.job.max_attempts) for held in jobs if held.job]
            )
            answer = await self._answer
        except asyncio.CancelledError:
            self.process.kill()
            if (reason := jobs[0].signal.reason) is None:
                raise
            if self.process.is_connected:
                self._held, self._answer = {}, self._loop.create_future()
                with suppress(asyncio.CancelledError):
                    await self._answer
            raise AbortError(
                f"The handler did not stop when its signal fired ({reason}), so it was killed."
            ) from None
        finally:
            for held, pass_on in waiters.items():
                del held.signal._waiters[pass_on]
            self._held, self._answer = {}, None
        if isinstance(answer, str):
            raise ProcessDiedError(f"The handler's process ({self.process.pid}) {answer}.")
        return answer

    def note_end(self, how: str) -> None:
        self._give(how)

    def _give(self, answer: Ended | str) -> None:
        if self._answer is not None and not self._answer.done():
            self._answer.set_result(answer)

    def _pass_on_signal(self, held: HeldJob) -> None:
        if held.signal.reason is not None:
            self.process.abort(Abort(held.claim, held.signal.reason))

    def _holding(self, claim: Claim) -> HeldJob | None:
        held = self._held.get(claim)
        return held if held is not None and held.outcome is None else None

    def _on_message(self, message: object) -> None:
        match message:
            case Ended() if self._held:
                self._give(message)
            case Progressed(claim, report) if held := self._holding(claim):
                self._heartbeat.report_progress(held, report)
            case LockDoubted(claim) if held := self._holding(claim):
                self._heartbeat.check_now(held)
            case log_records.Logged():
                # In the job's context, where a filter finds `current_job()`.
                context = next((held.context for held in self._held.values()), None)
                (context or self._services.context).copy().run(log_records.write, message)
            case Emitted(kind, packed) if kind in self._services.events.listeners:
                if (event := unpack(packed)) is not None:
                    self._services.events.emit(kind, event)
            case Notice():
                self._services.notice(message)
            case Started(None):
                self._on_ready(self)
            case Started(error) if error is not None:
                self.start_error = unpack_error(error)
                self.process.dismiss()
