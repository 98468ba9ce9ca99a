"""One child process, from its start until nothing of it is left."""

import asyncio
import math
import multiprocessing
import multiprocessing.util
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import resource_tracker
from typing import Any

from ..._runtime.children import RERUNNING_SCRIPT
from ..._runtime.loops import Alarm
from ..services import ChildMain
from .messages import CHUNK_BYTES, Abort, Frames, frame
from .watchdog import Watchdog, family_of, kill_family

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_LEAVING_SECONDS = 30
_EXITING_SECONDS = 2
_REAPING_SECONDS = 1
_LOOK_SECONDS, _CLOSE_LOOK_SECONDS = 1, 0.005


@contextmanager
def _stop_signals_held() -> Iterator[None]:
    """A process inherits the mask, so a Ctrl-C cannot end it before it has set its own handlers."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its start would clear the mask.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


async def _halt_if_exiting() -> None:
    """A worker's thread runs on while its program exits. It must neither blame a job nor start a child."""
    if multiprocessing.util.is_exiting():
        await asyncio.Future()


def _describe_end(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    name = next((each.name for each in signal.Signals if each == -code), f"signal {-code}")
    hint = ", which is also how the system ends a process when memory runs out" if name == "SIGKILL" else ""
    return f"was killed by {name}{hint}"


class ChildProcess(asyncio.BufferedProtocol):
    """It lends the buffer, as asyncio would allocate 256 KB for each read."""

    def __init__(self, watchdog: Watchdog, on_message: Callable[[Any], None]) -> None:
        self._watchdog, self._on_message = watchdog, on_message
        self._frames, self._alarm = Frames(), Alarm()
        self._buffer = memoryview(bytearray(CHUNK_BYTES))
        self._kill_at = math.inf
        self.is_connected = True
        self._family: list[Any] = []
        self.pid = 0

    async def live(self, main: ChildMain, first_message: object) -> str:
        """Start the process, and say in the end how it ended. Cancelling this kills it."""
        loop = asyncio.get_running_loop()
        await _halt_if_exiting()
        with ExitStack() as stack:
            ours, theirs = map(stack.enter_context, socket.socketpair())
            our_aborts, their_aborts = map(stack.enter_context, socket.socketpair())
            process = multiprocessing.get_context("spawn").Process(
                target=main, args=(theirs, their_aborts), name=RERUNNING_SCRIPT, daemon=False
            )
            with _stop_signals_held():
                self._watchdog.start()
                process.start()
            self.pid = process.pid or 0
            self._watchdog.watch(self.pid)
            stack.callback(self._watchdog.forget, self.pid)
            stack.callback(process.join, _REAPING_SECONDS)
            # Also called if the program ends with no shutdown, before multiprocessing waits for its children.
            stack.callback(multiprocessing.util.Finalize(None, self.kill, exitpriority=0))
            theirs.close()
            their_aborts.close()
            self._aborts, _ = await loop.create_connection(asyncio.Protocol, sock=our_aborts)
            stack.callback(self._aborts.abort)
            self._transport, _ = await loop.create_connection(lambda: self, sock=ours)
            stack.callback(self._transport.abort)
            self.send(first_message)
            while (code := process.exitcode) is None:
                if time.monotonic() >= self._kill_at:
                    self.kill()
                await self._alarm.wait(_LOOK_SECONDS if self.is_connected else _CLOSE_LOOK_SECONDS)
            if self.is_connected:  # Its last words may still be unread.
                await self._alarm.wait(_CLOSE_LOOK_SECONDS)
        await _halt_if_exiting()
        return _describe_end(code)

    def send(self, message: object) -> None:
        if not self._transport.is_closing():
            self._transport.write(frame(message))

    def abort(self, message: Abort) -> None:
        if not self._aborts.is_closing():
            self._aborts.write(frame(message))

    def dismiss(self) -> None:
        """Have an idle child leave its `around_worker` hooks and exit."""
        self._family = family_of(self.pid)  # They cannot be found once it has gone.
        self._kill_at = min(self._kill_at, time.monotonic() + _LEAVING_SECONDS)
        with suppress(OSError, RuntimeError):  # It has died.
            self._transport.write_eof()

    def kill(self) -> None:
        if self.pid:
            self._kill_at = math.inf
            kill_family(self.pid, [*self._family, *family_of(self.pid)])

    def get_buffer(self, _: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, count: int) -> None:
        for message in self._frames.feed(self._buffer[:count]):
            self._on_message(message)

    def connection_lost(self, _: Exception | None) -> None:
        self.is_connected = False
        self._kill_at = min(self._kill_at, time.monotonic() + _EXITING_SECONDS)
        self._alarm.ring()
