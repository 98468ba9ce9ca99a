"""Opens a connection: under a deadline, to the host that takes writes, and with the cause of a failure."""

import asyncio
import re
import socket
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Protocol, TypeVar

from .._model.errors import AccessRefusedError, DatabaseUnavailableError, PortQueueError
from .._runtime.loops import spawn, wait_for_all
from ..spec import DriverConfig
from ._connection import Connection, ErrorKind
from ._transaction import Brackets

C = TypeVar("C", bound=Connection)
H = TypeVar("H")

_CONNECT_SECONDS = 10
_CANCEL_SECONDS = 0.25
_STANDBY_SECONDS = 2
_SILENT_HOST_SECONDS = 1
_SILENCE_KEPT_SECONDS = 30
# A machine that has gone acknowledges nothing, whereas a slow statement's server still does. So after five
# seconds the kernel may end the connection, long before our deadline. Only Linux has all of these.
_WATCH = {"TCP_KEEPIDLE": 2, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 5000}
# TLS libraries and poolers report these with the same types and codes as a server that is down.
_MISCONFIGURED = re.compile(
    r"certificate|SSL upgrade|does not offer|authentication failed|no such (database|user)", re.IGNORECASE
)


class PooledEngine(Protocol):
    config: DriverConfig
    location: str

    def transaction_sql(self) -> Brackets: ...

    def classify(self, error: BaseException) -> ErrorKind | None: ...


class _NoHostError(ConnectionError):
    def __init__(self, failures: Sequence[tuple[object, Exception]]) -> None:
        super().__init__("; ".join(f"{host}: {str(error) or 'no answer'}" for host, error in failures))
        self.errors = [error for _, error in failures]


def _may_pass(engine: PooledEngine, error: Exception) -> bool:
    if isinstance(error, _NoHostError):
        return all(_may_pass(engine, each) for each in error.errors)
    if isinstance(error, ValueError) or _MISCONFIGURED.search(str(error)):
        return False
    return isinstance(error, OSError) or engine.classify(error) is not None


def cause_of(error: BaseException, seconds: float) -> str:
    return str(error).strip().rstrip(".") or (
        f"no answer in {seconds:g} s" if isinstance(error, TimeoutError) else repr(error)
    )


def _discard(opening: asyncio.Task[C]) -> None:
    if not opening.cancelled() and opening.exception() is None:
        opening.result().abort()


async def _open_apart(opener: Callable[[], Awaitable[C]]) -> C:
    """Give a connect a moment to end by itself: cancelled, asyncpg logs noise and asyncmy may carry on."""

    async def open_connection() -> C:
        return await opener()

    opening = spawn(open_connection(), "portqueue-connect")
    try:
        await asyncio.wait([opening])
    except asyncio.CancelledError:
        opening.add_done_callback(_discard)
        try:
            await wait_for_all([opening], _CANCEL_SECONDS)
        finally:
            opening.cancel()
        raise
    return opening.result()


async def connect(engine: PooledEngine, opener: Callable[[], Awaitable[C]]) -> C:
    """Open a connection under a deadline, or raise `DatabaseUnavailableError` with the cause."""
    seconds = min(_CONNECT_SECONDS, engine.config.timeout_seconds)
    try:
        async with asyncio.timeout(seconds):
            connection = await _open_apart(opener)
        # The host that refused may be the primary, and a standby's errors would hide why.
        if (others := getattr(connection, "_failure_of_others", None)) and not _may_pass(engine, others):
            connection.abort()
            raise others
        return connection
    except PortQueueError:
        raise
    except Exception as error:
        raise (DatabaseUnavailableError if _may_pass(engine, error) else AccessRefusedError)(
            f"Cannot connect to {engine.location}: {cause_of(error, seconds)}. "
            "Check the URL, and that the database is up."
        ) from error


def _watch_for_lost_machine(connection: Connection) -> None:
    line = None if connection.transport is None else connection.transport.get_extra_info("socket")
    if line is None:
        return
    with suppress(OSError):  # as for a Unix socket
        line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in _WATCH.items():
            if hasattr(socket, name):
                line.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


async def connect_to_primary(
    hosts: Sequence[H], open_on: Callable[[H], Awaitable[C]], timeout_seconds: float, silent: dict[H, float]
) -> C:
    """Try the hosts in order, each for its share of the time, and take the first that is not read-only.

    If all that answer are read-only, take one of those for a moment: reads work there, and a write gets the
    server's own explanation.

    Keep one `silent` dict between calls. It has when hosts gave no answer. For a while those get only a
    second, or a machine that is gone would hold up every new connection.
    """
    seconds_each = min(timeout_seconds, _CONNECT_SECONDS) / (len(hosts) + 0.5)
    hurried = [host for host, at in silent.copy().items() if time.monotonic() < at + _SILENCE_KEPT_SECONDS]
    standbys: list[C] = []
    failures: list[tuple[H, Exception]] = []
    try:
        for host in hosts:
            seconds = min(seconds_each, _SILENT_HOST_SECONDS) if host in hurried else seconds_each
            if host in silent and host not in hurried:  # now, as our caller may give up before we do
                silent[host] = time.monotonic()
            try:
                async with asyncio.timeout(seconds):
                    connection = await open_on(host)
            except PortQueueError:
                raise
            except Exception as error:
                failures.append((host, error))
                if isinstance(error, TimeoutError) and host not in hurried:
                    silent[host] = time.monotonic()
                continue
            silent.pop(host, None)
            _watch_for_lost_machine(connection)
            if not connection.is_read_only:
                return connection
            standbys.append(connection)
        for host in hurried:  # It may be the primary, and only slow.
            silent.pop(host, None)
        if not standbys:
            raise _NoHostError(failures)
        standbys[0]._failure_of_others = _NoHostError(failures)
        standbys[0].retire_at = time.monotonic() + _STANDBY_SECONDS
        return standbys.pop(0)
    finally:
        for standby in standbys:
            standby.abort()
