"""Hears notices on one connection for each event loop, however many drivers share it."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import NamedTuple

import asyncpg

from portqueue import DatabaseUnavailableError
from portqueue.spec import Notice, NoticeKind
from portqueue.sql import SqlDriver, connect

from ._connection import PostgresConnection
from ._connector import Connector

_KEEPALIVE_SECONDS = 10
_KINDS = {kind.value: kind for kind in NoticeKind}
_ADDRESSED = re.compile(r"(.*)\x1f([\w-]+)\x1f", re.DOTALL)

Deliver = Callable[[Notice], None]


class Topic(NamedTuple):
    """With a `schema`, only the notices that are addressed to it."""

    channel: str
    schema: str | None


def with_addressed(payloads: list[str], schema: str | None) -> Sequence[str]:
    """All schemas have one channel, so add a copy that names ours. To release 0.1 it is about no queue."""
    return [*payloads, *(f"{each}\x1f{schema}\x1f" for each in payloads)] if schema else payloads


class _Line:
    """One connection's life. It ends without an error once the primary has moved."""

    def __init__(self, driver: SqlDriver, connector: Connector, *, may_be_pooled: bool) -> None:
        self._driver, self._connector, self._may_be_pooled = driver, connector, may_be_pooled
        self.subscribers: dict[Topic, set[Deliver]] = defaultdict(set)
        self._newcomers: list[tuple[Topic, Deliver]] = []
        self._look = asyncio.Event()
        self.task = asyncio.create_task(self._live(), name="portqueue-listen", context=Context())

    def add(self, topic: Topic, deliver: Deliver) -> None:
        self.subscribers[topic].add(deliver)
        self._newcomers.append((topic, deliver))
        self._look.set()

    async def _live(self) -> None:
        connection = await connect(self._driver, self._connector.connect)
        on_move = partial(_set_from_any_thread, asyncio.get_running_loop(), self._look)
        self._connector.on_move.add(on_move)
        try:
            # The subscription would stay in a shared session, whose next users would get our notices.
            is_deaf = self._connector.pooled and not self._may_be_pooled
            if is_deaf:
                connection.abort()
            await self._serve(None if is_deaf else connection)
        except asyncpg.ReadOnlySQLTransactionError as error:
            raise DatabaseUnavailableError(
                f"{self._driver.location} is read-only, as it is a standby. "
                "Unless a failover is under way, make sure that the URL leads to the primary."
            ) from error
        finally:
            self._connector.on_move.discard(on_move)
            connection.abort()

    async def _serve(self, connection: PostgresConnection | None) -> None:
        seconds, channels = min(_KEEPALIVE_SECONDS, self._driver.config.timeout_seconds), set[str]()
        server = self._connector.server
        while server == self._connector.server:
            self._look.clear()
            async with asyncio.timeout(seconds):  # A ping reveals a connection that was dropped silently.
                if connection and channels and await connection.has_turned_read_only():
                    return
                while self._newcomers:
                    topic, deliver = self._newcomers.pop()
                    if connection and topic.channel not in channels:
                        await connection.subscribe(topic.channel, self._route, self._look.set)
                        channels.add(topic.channel)
                    deliver(Notice(NoticeKind.CONTROL))
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._look.wait()

    def _route(self, channel: str, payload: str) -> None:
        if kind := _KINDS.get(payload[:1]):  # a later release may send other kinds
            addressed = _ADDRESSED.fullmatch(payload, 1)
            subject, schema = addressed.groups() if addressed else (payload[1:], None)
            for deliver in list(self.subscribers.get(Topic(channel, schema), ())):
                deliver(Notice(kind, subject))


def _set_from_any_thread(loop: asyncio.AbstractEventLoop, event: asyncio.Event) -> None:
    with suppress(RuntimeError):  # the loop has closed
        loop.call_soon_threadsafe(event.set)


class Listener:
    """`may_be_pooled` is for a URL that the user gave for listening."""

    def __init__(self, connector: Connector, *, may_be_pooled: bool) -> None:
        self._connector, self._may_be_pooled = connector, may_be_pooled
        self._lines: dict[asyncio.AbstractEventLoop, _Line] = {}

    async def listen(self, driver: SqlDriver, topic: Topic, deliver: Deliver) -> None:
        loop = asyncio.get_running_loop()
        while True:
            if (line := self._lines.get(loop)) is None or line.task.done():
                line = self._lines[loop] = _Line(driver, self._connector, may_be_pooled=self._may_be_pooled)
            line.add(topic, deliver)
            try:
                await asyncio.wait([line.task])
                line.task.result()
            finally:
                line.subscribers[topic].discard(deliver)
                if not any(line.subscribers.values()):
                    if self._lines.get(loop) is line:
                        del self._lines[loop]
                    line.task.cancel()
                    await asyncio.gather(line.task, return_exceptions=True)
