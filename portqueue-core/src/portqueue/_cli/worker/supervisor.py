"""Keeps consuming processes running. They start afresh, as threads and sockets do not survive a fork."""

import asyncio
import math
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial

from ..._client.client import PortQueue
from ..._client.signals import AT_ONCE, StopSwitch
from ..._model.errors import InvalidOptionsError
from ..._runtime.loops import backoff_seconds
from ..._worker.logs import log
from ..output import counted
from .application import Application, Plan
from .beats import beat_file
from .process import LAST_CHANCE_SECONDS, graceful_seconds
from .spawning import ORDERLY_ENDS, ask_to_stop, end_in_words, start_child

_TICK_SECONDS = 0.05
_SETTLED_SECONDS = 10


@dataclass(eq=False)
class _Slot:
    """Holds one child after another. `start_at` is when the current one started, or the next one will."""

    process: subprocess.Popen[bytes] | None = None
    start_at: float = 0
    early_deaths: int = 0


class Supervisor:
    def __init__(self, plan: Plan, application: Application, switch: StopSwitch, count: int) -> None:
        self._plan, self._clients, self._switch = plan, application.clients, switch
        self._graceful_seconds = graceful_seconds(plan, application)
        self._slots = [_Slot() for _ in range(count)]
        self._urgency_told, self._kill_at, self._failed = 0, math.inf, False

    def run(self) -> None:
        if not all(
            client._connections.driver.capabilities.multi_process for client in self._clients.values()
        ):
            raise InvalidOptionsError("This database serves one process only. Leave --processes out.")
        # One clear error, in place of one from each child.
        connect = partial(PortQueue.init, consume=False)
        asyncio.run(self._clients._in_turns(connect, self._plan.wait_for_database_seconds))
        log.info("Starting %s.", counted(len(self._slots), "worker"))
        with self._switch.wired_to_signals():
            while self._slots:
                self._pass_on_stop()
                for slot in list(self._slots):
                    self._supervise(slot)
                time.sleep(_TICK_SECONDS)
        asyncio.run(self._clients.shutdown())
        sys.exit(1 if self._failed else 0)

    def _pass_on_stop(self) -> None:
        if (urgency := self._switch.urgency) == self._urgency_told:
            return
        self._urgency_told = urgency
        seconds = (0 if urgency == AT_ONCE else self._graceful_seconds) + LAST_CHANCE_SECONDS + 1
        self._kill_at = min(self._kill_at, time.monotonic() + seconds)
        for slot in self._slots:
            if slot.process is not None:
                ask_to_stop(slot.process, urgency)

    def _supervise(self, slot: _Slot) -> None:
        now, process = time.monotonic(), slot.process
        if process is None:
            if self._urgency_told:
                self._slots.remove(slot)
            elif now >= slot.start_at:
                slot.process, slot.start_at = start_child("consumer", self._plan), now
        elif process.poll() is not None:
            self._reap(slot, process)
        elif now > self._kill_at:
            process.kill()

    def _reap(self, slot: _Slot, process: subprocess.Popen[bytes]) -> None:
        with process:  # closes its pipe
            slot.process, status = None, process.returncode
        if self._plan.health_folder is not None:
            beat_file(self._plan.health_folder, process.pid).unlink(missing_ok=True)
        end = end_in_words(status)
        if self._switch.urgency or (self._plan.drain and not status):
            self._slots.remove(slot)
            if status not in ORDERLY_ENDS:
                self._failed = True
                log.error("Worker %d %s.", process.pid, end)
            return
        now = time.monotonic()
        slot.early_deaths = slot.early_deaths + 1 if now - slot.start_at < _SETTLED_SECONDS else 1
        pause = backoff_seconds(slot.early_deaths, first=0.1, cap=10)
        slot.start_at = now + pause
        log.warning("Worker %d %s. Replacing it in %.1f s.", process.pid, end, pause)
