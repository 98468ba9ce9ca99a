"""What an engine supplies so that the shared pool can use its client library."""

import asyncio
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum, auto
from typing import Any, TypeVar

from ..spec import Batch, ParamStyle, Result, Script, Statement, Step, TxAdapter, run_script

T = TypeVar("T")


class ErrorKind(Enum):
    """What an error of the engine means."""

    MISSING_TABLE = auto()
    ALREADY_EXISTS = auto()
    """DDL met the table or index that it was to create."""
    CONFLICT = auto()
    """A deadlock or a busy lock. Nothing was committed, and trying again may work."""
    DISCONNECTED = auto()
    UNAVAILABLE = auto()
    """The server is read-only or not ready, as around a failover. Nothing was committed."""


class Connection(ABC):
    """One of a driver's own connections, in autocommit.

    Attributes:
        paramstyle: The placeholders that it takes.
        session: Identifies its session on the server, for `end_session`, if the engine can do that.
        is_read_only: The server took no writes when it connected, which `connect_to_primary` goes by.
        retire_at: Set for a stand-in, while the right host is not available. From this reading of
            `time.monotonic` on, the pool opens another in its place.
        transport: What it talks through, for `connect_to_primary` to have the kernel watch.
    """

    paramstyle: ParamStyle
    session: Any = None
    is_read_only: bool = False
    retire_at: float = math.inf
    transport: asyncio.BaseTransport | None = None
    _failure_of_others: Exception | None = None
    _on_row: Callable[[], None] | None = None

    @abstractmethod
    async def execute(self, statement: Statement) -> Result:
        """Run one statement."""

    async def execute_many(self, batch: Batch) -> None:
        """Run a write once for each set of parameters, each with a deadline of its own."""
        for params in batch.params:
            if self._on_row is not None:
                self._on_row()
            await self.execute(Statement(batch.sql, params))

    @abstractmethod
    def abort(self) -> None:
        """Drop the connection at once, whatever it is doing."""

    async def close(self) -> None:
        """Close an idle connection politely."""
        self.abort()

    async def end_session(self, session: Any) -> None:
        """End the `session` of a connection that was dropped while in use, if the server still has it."""
        raise NotImplementedError

    def limit_calls(self, seconds: float) -> None:  # noqa: B027
        """Learn the deadline of each statement to come, if cancelling a call does not stop it."""

    def is_closed(self) -> bool:
        """Say whether the connection is known to be lost."""
        return False

    async def run(self, script: Script[T], on_step: Callable[[], None]) -> T:
        """Run a whole script. Calling `on_step` on the event loop restarts the deadline."""

        async def execute(step: Step) -> Result:
            on_step()
            rendered = step.render(self.paramstyle)
            if isinstance(rendered, Statement):
                return await self.execute(rendered)
            self._on_row = on_step
            try:
                await self.execute_many(rendered)
            finally:
                self._on_row = None
            return Result()

        return await run_script(script, execute)


class ConnectionAdapter(TxAdapter):
    """Lets one of a driver's own connections stand in for an application's."""

    is_async = True

    def __init__(self, engine: str, connection: Connection) -> None:
        self.engine = engine
        self.paramstyle = connection.paramstyle
        self._connection = connection

    async def in_transaction(self) -> bool:
        return not self._connection.is_closed()

    async def execute(self, statement: Statement) -> Result:
        return await self._connection.execute(statement)

    async def execute_many(self, batch: Batch) -> None:
        await self._connection.execute_many(batch)
