"""The pool that every SQL engine shares: deadlines, retries and the wording of failures."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Protocol, TypeVar

from .._model.errors import (
    CommitUncertainError,
    DatabaseError,
    DatabaseUnavailableError,
    PortQueueError,
    SchemaError,
)
from .._runtime.loops import backoff_seconds, spawn, wait_for_all
from ..spec import DriverConfig, Operation, Pool
from ._connection import Connection, ErrorKind
from ._transaction import Brackets, Transaction

T = TypeVar("T")
C = TypeVar("C", bound=Connection)

_migration_log = logging.getLogger("portqueue.migrations")

_CONNECT_SECONDS = 10
_CANCEL_SECONDS = 0.25
_CLOSE_SECONDS = 1
_PATIENT_SECONDS = 24 * 3600
_QUIET_WAIT_SECONDS = 1
_REMINDER_SECONDS = 5
_WRITERS_TURN_SECONDS = 0.25
# Firewalls and servers drop quiet connections without a word, and a write on one has an uncertain end.
_MAX_IDLE_SECONDS = 60


class _Engine(Protocol):
    config: DriverConfig
    location: str

    def transaction_sql(self) -> Brackets: ...

    def classify(self, error: BaseException) -> ErrorKind | None: ...


def missing_tables_error(engine: _Engine, *, in_tx: bool = False) -> SchemaError:
    where = f"the database that tx is on, which should be {engine.location}" if in_tx else engine.location
    remedy = "If it is that database, create" if in_tx else "Create"
    return SchemaError(
        f"PortQueue's tables ({engine.config.table_prefix}job and the rest) are missing from {where}. "
        f"{remedy} them with `portqueue migrate` or pq.migrate()."
    )


def _cause(error: BaseException, seconds: float) -> str:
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


async def connect(engine: _Engine, opener: Callable[[], Awaitable[C]]) -> C:
    """Open a connection under a deadline, or raise `DatabaseUnavailableError` with the cause."""
    seconds = min(_CONNECT_SECONDS, engine.config.timeout_seconds)
    try:
        async with asyncio.timeout(seconds):
            return await _open_apart(opener)
    except PortQueueError:
        raise
    except Exception as error:
        raise DatabaseUnavailableError(
            f"Cannot connect to {engine.location}: {_cause(error, seconds)}. "
            "Check the URL, and that the database is up."
        ) from error


class _TryAgainError(Exception):
    """The attempt changed nothing, and another may work."""


class TablesInUseError(DatabaseError):
    """A migration gave up on a lock, since every write would queue behind its wait. It may be run again.

    Without `held_up_writes` the try cost others nothing, so the next one comes soon.
    """

    def __init__(self, blockers: list[str], *, held_up_writes: bool = True) -> None:
        self._first_pause, self._longest_pause = (0.2, 5) if held_up_writes else (0.002, 0.1)
        others = "; ".join(blockers) or "another connection's open transaction or migration"
        super().__init__(f"The migration is waiting for {others}.")


class MigrationPausedError(DatabaseError):
    """A migration that blocks all writers has ended a step, and lets them in before it is run again."""


class SqlPool(Pool):
    """Holds up to `size` connections from `opener`, and gives each wait on them a deadline."""

    def __init__(self, engine: _Engine, opener: Callable[[], Awaitable[Connection]], size: int) -> None:
        self._engine, self._opener = engine, opener
        self._brackets = engine.transaction_sql()
        self._slots = asyncio.Semaphore(size)
        self._idle: list[tuple[Connection, float]] = []
        self._abandoned: set[object] = set()
        self._closed = False

    async def run(self, operation: Callable[[], Operation[T]], *, patient: bool = False) -> T:
        """Run and commit an operation, repeating it after a conflict until the deadline.

        A `patient` migration waits for as long as the tables are in use, and logs by whom.
        """
        seconds = self._engine.config.timeout_seconds
        statement_seconds = max(seconds, _PATIENT_SECONDS) if patient else seconds
        began_at = time.monotonic()
        give_up_at, warn_at, failures = began_at + seconds, began_at + _QUIET_WAIT_SECONDS, 0
        while True:
            failures += 1
            try:
                return await self._attempt(operation(), statement_seconds)
            except MigrationPausedError:
                pause, failures, now = _WRITERS_TURN_SECONDS, 0, time.monotonic()
                give_up_at, warn_at = now + seconds, now + pause + _QUIET_WAIT_SECONDS
            except TablesInUseError as in_use:
                if not patient and time.monotonic() - began_at > seconds:
                    raise
                if failures > 1 and time.monotonic() > warn_at:
                    _migration_log.warning("%s", in_use)
                    warn_at = time.monotonic() + _REMINDER_SECONDS
                pause = backoff_seconds(failures, first=in_use._first_pause, cap=in_use._longest_pause)
                give_up_at = time.monotonic() + pause + seconds
            except _TryAgainError as again:
                if time.monotonic() > give_up_at:
                    raise DatabaseUnavailableError(
                        f"{self._engine.location} stayed busy for {seconds:g} s: {again}. "
                        "Nothing was written. Look for a long transaction."
                    ) from again.__cause__
                pause = backoff_seconds(failures, first=0.002, cap=0.025)
            await asyncio.sleep(pause)

    async def close(self) -> None:
        """Close the idle connections now, and each busy one when its operation ends."""
        self._closed = True
        seconds_each = _CLOSE_SECONDS / max(len(self._idle), 1)
        while self._idle:
            connection, _ = self._idle.pop()
            try:
                async with asyncio.timeout(seconds_each):
                    await connection.close()
            except Exception:
                connection.abort()

    async def _attempt(self, operation: Operation[T], seconds: float) -> T:
        transaction = Transaction(self._brackets, undo_on=Exception)
        loop = asyncio.get_running_loop()
        reused = None
        try:
            async with asyncio.timeout(seconds) as deadline:

                def restart_deadline() -> None:
                    if (deadline.when() or 0) - loop.time() < seconds * 0.9:  # moving a timer is not free
                        deadline.reschedule(loop.time() + seconds)

                async with self._slots:
                    reused = self._take_idle()
                    if reused is None:
                        deadline.reschedule(None)
                    connection = reused or await connect(self._engine, self._open)
                    restart_deadline()
                    sound = False
                    try:
                        connection.limit_calls(seconds)
                        value = await connection.run(transaction.script(operation), restart_deadline)
                        sound = True
                        return value
                    except Exception as error:
                        sound = not transaction.is_open and not self._casts_doubt(error)
                        raise
                    finally:
                        if transaction.is_open and connection.session is not None:
                            self._abandoned.add(connection.session)
                        self._put_back(connection, sound=sound)
        except PortQueueError:
            raise
        except Exception as error:
            while self._idle and self._casts_doubt(error):  # each would cost a failure of its own
                self._idle.pop()[0].abort()
            raise self._explain(
                error, _cause(error, seconds), transaction, reused=reused is not None
            ) from error

    async def _open(self) -> Connection:
        """Connect, and free the locks of transactions whose hang-up may never have reached the server."""
        connection = await self._opener()
        try:
            for session in list(self._abandoned):
                await connection.end_session(session)
                self._abandoned.discard(session)
        except BaseException:
            connection.abort()
            raise
        return connection

    def _take_idle(self) -> Connection | None:
        while self._idle:
            connection, since = self._idle.pop()
            if time.monotonic() - since < _MAX_IDLE_SECONDS and not connection.is_closed():
                return connection
            connection.abort()
        return None

    def _put_back(self, connection: Connection, *, sound: bool) -> None:
        if sound and not self._closed:
            self._idle.append((connection, time.monotonic()))
        else:
            connection.abort()

    def _casts_doubt(self, error: Exception) -> bool:
        """Say whether a new connection may fare better: after a failover, the old ones stay read-only."""
        if isinstance(error, PortQueueError):
            return self._lost(error)
        return self._lost(error) or self._engine.classify(error) is None

    def _lost(self, error: Exception) -> bool:
        return isinstance(error, OSError) or self._engine.classify(error) is ErrorKind.DISCONNECTED

    def _explain(self, error: Exception, cause: str, transaction: Transaction, *, reused: bool) -> Exception:
        location, kind = self._engine.location, self._engine.classify(error)
        if kind is ErrorKind.MISSING_TABLE:
            return missing_tables_error(self._engine)
        if kind is ErrorKind.CONFLICT:
            return _TryAgainError(cause)
        if not self._lost(error):
            return DatabaseError(f"{location} refused the operation: {cause}. Mend that, then try again.")
        if transaction.may_have_committed:
            return CommitUncertainError(
                f"Lost {location} around a commit: {cause}. The write may or may not be stored. "
                "An add is safe to repeat if it has an idempotency_key."
            )
        if reused and not isinstance(error, TimeoutError):  # it probably died while idle
            return _TryAgainError(cause)
        return DatabaseUnavailableError(f"Lost {location}: {cause}. Nothing was written; try again.")
