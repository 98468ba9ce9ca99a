"""Where the pools of one event loop keep their connections. Clients on one server may share a shelf."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ._connection import Connection

_CLOSE_SECONDS = 1
# Firewalls and servers drop quiet connections without a word, and a write on one has an uncertain end.
_MAX_IDLE_SECONDS = 60
_STUCK_SECONDS = 0.5
_MOST_STUCK_POOLS = 4


class Shelf:
    """`abandoned` holds the sessions that were dropped in a transaction or a statement."""

    def __init__(self, size: int) -> None:
        self.size, self.slots, self._stuck = size, asyncio.Semaphore(size), 0
        self.unavailable_at = 0.0
        self.abandoned: set[object] = set()
        self.users: set[object] = set()
        self._idle: list[tuple[Connection, float]] = []

    @asynccontextmanager
    async def shared_slot(self, own: asyncio.Semaphore) -> AsyncIterator[None]:
        """Give the slot up once stuck, or a lock on one client's table would stop all the others.

        `own` keeps the client to the connections that it would have alone.
        """
        is_stuck = False

        def step_aside() -> None:
            nonlocal is_stuck
            if self._stuck < _MOST_STUCK_POOLS * self.size:
                is_stuck, self._stuck = True, self._stuck + 1
                self.slots.release()

        async with own:
            await self.slots.acquire()
            timer = asyncio.get_running_loop().call_later(_STUCK_SECONDS, step_aside)
            try:
                yield
            finally:
                timer.cancel()
                if is_stuck:
                    self._stuck -= 1
                else:
                    self.slots.release()

    def take(self) -> Connection | None:
        while self._idle:
            connection, usable_until = self._idle.pop()
            if connection.is_closed():
                self.unavailable_at = time.monotonic()
            elif time.monotonic() < usable_until:
                return connection
            connection.abort()
        return None

    def put_back(self, connection: Connection, *, sound: bool) -> None:
        if connection.retire_at < math.inf:  # It only stands in for one to a host that was not available.
            self.unavailable_at = time.monotonic()
        if sound and self.users and len(self._idle) < self.size:
            self._idle.append((connection, min(time.monotonic() + _MAX_IDLE_SECONDS, connection.retire_at)))
        else:
            connection.abort()

    def drop_all(self) -> None:
        while self._idle:
            self._idle.pop()[0].abort()

    async def leave(self, user: object) -> None:
        """The last user closes the idle connections, and each busy one closes when its operation ends."""
        self.users.discard(user)
        seconds_each = _CLOSE_SECONDS / max(len(self._idle), 1)
        while self._idle and not self.users:
            connection, _ = self._idle.pop()
            try:
                async with asyncio.timeout(seconds_each):
                    await connection.close()
            except Exception:
                connection.abort()


class Shelves:
    """One for each event loop and size of pool."""

    def __init__(self) -> None:
        self._by_use: dict[tuple[asyncio.AbstractEventLoop, int], Shelf] = {}

    def for_running_loop(self, size: int) -> Shelf:
        for use in [use for use in self._by_use.copy() if use[0].is_closed()]:
            self._by_use.pop(use, None)
        return self._by_use.setdefault((asyncio.get_running_loop(), size), Shelf(size))
