"""Several clients that one process serves together."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Self

from .._model import checks
from .._model.errors import InvalidOptionsError, PortQueueError
from .._model.given import Duration
from .._runtime.loops import SharedThread, cancel_all
from .._runtime.styles import run_blocking
from .client import PortQueue
from .host import run_on
from .patience import WAIT_FOR_DATABASE_SECONDS, once_database_is_up
from .sharing import Sharing
from .signals import run_forever

_NAME = re.compile(r"\w[\w.-]{0,62}", re.ASCII)
_STARTS_ON_A_SERVER = 4

_thread_of_blocking_calls = SharedThread("portqueue-worker").get


class Clients(Mapping[str, PortQueue]):
    """Clients by name, such as one for each tenant's schema or each shard's database, that run together.

    Those that were given the same URL, or the same function for it, share their connections. They differ in
    `schema` or `table_prefix`. Each keeps its own queues, tasks and limits.

    Args:
        clients: Clients that have not started. A name has up to 63 letters, digits, `_`, `-` and `.`.
    """

    def __init__(self, clients: Mapping[str, PortQueue]) -> None:
        if not isinstance(clients, Mapping) or not clients:
            raise InvalidOptionsError('Clients takes at least one client by name, as in Clients({"eu": pq}).')
        self._members = dict(clients)
        for name, client in self._members.items():
            if not (isinstance(name, str) and _NAME.fullmatch(name)):
                checks.refuse("A client's name", "1 to 63 letters, digits, and _ - . after the first", name)
            if not isinstance(client, PortQueue):
                raise InvalidOptionsError(f"{name!r} must be a PortQueue, not a {type(client).__name__}.")
        if len(set(self._members.values())) < len(self._members):
            raise InvalidOptionsError("Clients has one client under two names. Make a client for each.")
        sharing, sources = Sharing(), Counter(map(_source_of, self._members.values()))
        for name, client in self._members.items():
            client.name = client.name or name
            if len(self._members) > 1:
                client._host.events.member = client.name
            if sources[_source_of(client)] > 1 and client._connections.sharing is None:
                client._connections.sharing = sharing
        self._sync = SyncClients(self)

    def __getitem__(self, name: str) -> PortQueue:
        return self._members[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __repr__(self) -> str:
        return f"Clients({list(self)})"

    async def __aenter__(self) -> Self:
        await self.init()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.shutdown()

    @property
    def sync(self) -> "SyncClients":
        """Every awaitable method as a blocking call."""
        return self._sync

    async def init(self, consume: bool = True) -> None:
        """Call `init` on each. If one raises, all are shut down."""
        checks.check_instance("consume", consume, bool, optional=False)
        try:
            await self._in_turns(lambda client: client.init(consume), 0)
        except Exception:
            await self.shutdown()
            raise

    async def migrate(self) -> None:
        """Call `migrate` on each, a few at a time on each server."""
        await self._in_turns(PortQueue.migrate, 0)

    async def run_until_idle(self) -> None:
        """Consume until each has been idle."""
        await self._in_turns(lambda client: client.init(consume=False), 0)
        await _all_or_first_error(client.run_until_idle() for client in self.values())

    async def shutdown(self, timeout_seconds: Duration = 30) -> None:
        """Call `shutdown` on all at once."""
        seconds = checks.as_seconds("timeout_seconds", timeout_seconds)
        await asyncio.gather(*(client.shutdown(seconds) for client in self.values()))

    def run(
        self,
        *,
        shutdown_timeout_seconds: Duration = 30,
        wait_for_database_seconds: Duration = WAIT_FOR_DATABASE_SECONDS,
    ) -> None:
        """Do as `PortQueue.run` does. While one waits for its database, the others consume."""
        seconds = checks.as_seconds("shutdown_timeout_seconds", shutdown_timeout_seconds)
        patience = checks.as_seconds("wait_for_database_seconds", wait_for_database_seconds)
        next(iter(self.values()))._host.refuse_in_child("run()")
        run_forever(self, seconds, lambda: self._in_turns(PortQueue.init, patience))

    async def _in_turns(self, call: Callable[[PortQueue], Awaitable[None]], patience_seconds: float) -> None:
        """A start may create or upgrade tables, and an upgrade has connections of its own."""
        turns = defaultdict[Hashable, asyncio.Semaphore](partial(asyncio.Semaphore, _STARTS_ON_A_SERVER))

        async def take_turn(client: PortQueue) -> None:
            async with turns[_source_of(client)]:
                await once_database_is_up(partial(_naming_member, call, client), patience_seconds)

        await _all_or_first_error(map(take_turn, self.values()))


class SyncClients:
    """Every awaitable method of `Clients` as a blocking call. All the members consume on one thread."""

    def __init__(self, clients: Clients) -> None:
        self._clients = clients

    def __enter__(self) -> Self:
        self.init()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()

    def init(self, consume: bool = True) -> None:
        """See `Clients.init`."""
        _wait_for(self._clients.init(consume))

    def migrate(self) -> None:
        """See `Clients.migrate`."""
        _wait_for(self._clients.migrate())

    def run_until_idle(self) -> None:
        """See `Clients.run_until_idle`."""
        _wait_for(self._clients.run_until_idle())

    def shutdown(self, timeout_seconds: Duration = 30) -> None:
        """See `Clients.shutdown`."""
        _wait_for(self._clients.shutdown(timeout_seconds))


def _source_of(client: PortQueue) -> Hashable:
    return client._connections.source


async def _naming_member(call: Callable[[PortQueue], Awaitable[None]], client: PortQueue) -> None:
    try:
        await call(client)
    except PortQueueError as error:
        if member := client._host.events.member:
            error.args = (f"For {member}: {error}",)
        raise


def _wait_for(call: Coroutine[Any, Any, None]) -> None:
    run_blocking(run_on(_thread_of_blocking_calls().loop, call, blocking=True))


async def _all_or_first_error(calls: Iterable[Coroutine[Any, Any, None]]) -> None:
    tasks = list(map(asyncio.create_task, calls))
    try:
        await asyncio.gather(*tasks)
    finally:
        await cancel_all(tasks)
