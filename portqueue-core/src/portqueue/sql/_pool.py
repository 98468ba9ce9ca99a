"""The pool that every SQL engine shares: deadlines, retries and the wording of failures."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from .._model.errors import (
    CommitUncertainError,
    DatabaseError,
    DatabaseUnavailableError,
    PortQueueError,
    SchemaError,
)
from .._runtime.loops import backoff_seconds
from ..spec import Operation, Pool
from ._connecting import PooledEngine, cause_of, connect
from ._connection import Connection, ErrorKind
from ._shelf import Shelf
from ._transaction import Transaction

T = TypeVar("T")

_migration_log = logging.getLogger("portqueue.migrations")

_PATIENT_SECONDS = 24 * 3600
_QUIET_WAIT_SECONDS = 1
_REMINDER_SECONDS = 5
_WRITERS_TURN_SECONDS = 0.25


def missing_tables_error(engine: PooledEngine, *, in_tx: bool = False) -> SchemaError:
    where = f"the database that tx is on, which should be {engine.location}" if in_tx else engine.location
    remedy = "If it is that database, create" if in_tx else "Create"
    job = ".".join(filter(None, [engine.config.schema, f"{engine.config.table_prefix}job"]))
    return SchemaError(
        f"PortQueue's tables ({job} and the rest) are missing from {where}. "
        f"{remedy} them with `portqueue migrate` or pq.migrate()."
    )


class _TryAgainError(Exception):
    """The attempt changed nothing, and another may work."""


class TablesInUseError(DatabaseError):
    """A migration gave up on a lock, since every write would queue behind its wait. It may be run again.

    Without `held_up_writes` the try cost others nothing, so the next one comes soon.
    """

    def __init__(self, blockers: list[str], *, held_up_writes: bool = True) -> None:
        self._first_pause = 0.2 if held_up_writes else 0.002
        self._longest_pause = 5 if held_up_writes else 0.1
        others = "; ".join(blockers) or "another connection's open transaction or migration"
        super().__init__(f"The migration is waiting for {others}.")


class MigrationPausedError(DatabaseError):
    """A migration that blocks all writers has ended a step, and lets them in before it is run again."""


class SqlPool(Pool):
    """Holds up to `size` connections from `opener`, and gives each wait on them a deadline."""

    def __init__(self, engine: PooledEngine, opener: Callable[[], Awaitable[Connection]], size: int) -> None:
        self._engine, self._opener = engine, opener
        self._brackets = engine.transaction_sql()
        self._shelf = Shelf(size)
        self._shelf.users.add(id(self))
        self._own_slots: asyncio.Semaphore | None = None

    def _move_to(self, shelf: Shelf) -> None:
        self._shelf, self._own_slots = shelf, self._shelf.slots
        shelf.users.add(id(self))

    @property
    def unavailable_at(self) -> float:
        """See `Pool.unavailable_at`."""
        return self._shelf.unavailable_at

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
        await self._shelf.leave(id(self))

    async def _attempt(self, operation: Operation[T], seconds: float) -> T:
        transaction = Transaction(self._brackets, undo_on=Exception)
        loop, shelf, reused = asyncio.get_running_loop(), self._shelf, None
        try:
            async with asyncio.timeout(seconds) as deadline:

                def restart_deadline() -> None:
                    if (deadline.when() or 0) - loop.time() < seconds * 0.9:  # moving a timer is not free
                        deadline.reschedule(loop.time() + seconds)

                async with shelf.slots if self._own_slots is None else shelf.shared_slot(self._own_slots):
                    reused = shelf.take()
                    if reused is None:
                        deadline.reschedule(None)
                    connection = reused or await connect(self._engine, self._open)
                    restart_deadline()
                    sound = is_cut_short = False
                    try:
                        connection.limit_calls(seconds)
                        value = await connection.run(transaction.script(operation), restart_deadline)
                        sound = True
                        return value
                    except asyncio.CancelledError:
                        is_cut_short = True  # A statement that waits for a lock outlives its connection.
                        raise
                    except Exception as error:
                        sound = not transaction.is_open and not self._casts_doubt(error)
                        raise
                    finally:
                        if (transaction.is_open or is_cut_short) and connection.session is not None:
                            shelf.abandoned.add(connection.session)
                        shelf.put_back(connection, sound=sound)
        except DatabaseUnavailableError:
            shelf.unavailable_at = time.monotonic()
            raise
        except PortQueueError:
            raise
        except Exception as error:
            if self._casts_doubt(error):  # each would cost a failure of its own
                shelf.drop_all()
            if self._lost(error) or self._engine.classify(error) is ErrorKind.UNAVAILABLE:
                shelf.unavailable_at = time.monotonic()
            raise self._explain(
                error, cause_of(error, seconds), transaction, reused=reused is not None
            ) from error

    async def _open(self) -> Connection:
        """Connect, and end the sessions whose hang-up the server may not have noticed."""
        connection = await self._opener()
        try:
            for session in list(self._shelf.abandoned):
                await connection.end_session(session)
                self._shelf.abandoned.discard(session)
        except BaseException:
            connection.abort()
            raise
        return connection

    def _casts_doubt(self, error: Exception) -> bool:
        """Say whether a new connection may fare better: after a failover, the old ones stay read-only."""
        if isinstance(error, PortQueueError):
            return self._lost(error)
        return self._lost(error) or self._engine.classify(error) in (None, ErrorKind.UNAVAILABLE)

    def _lost(self, error: Exception) -> bool:
        return isinstance(error, OSError) or self._engine.classify(error) is ErrorKind.DISCONNECTED

    def _explain(self, error: Exception, cause: str, transaction: Transaction, *, reused: bool) -> Exception:
        location, kind = self._engine.location, self._engine.classify(error)
        if kind is ErrorKind.MISSING_TABLE:
            return missing_tables_error(self._engine)
        if kind is ErrorKind.CONFLICT:
            return _TryAgainError(cause)
        if kind is ErrorKind.UNAVAILABLE:
            if reused:  # A new connection may find the new primary.
                return _TryAgainError(cause)
            return DatabaseUnavailableError(
                f"{location} is read-only or not ready: {cause}. Nothing was written. "
                "Unless a failover is under way, make sure that the URL leads to the primary."
            )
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
