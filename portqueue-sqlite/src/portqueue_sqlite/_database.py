"""A sqlite3 connection that threads take turns on, and that never crosses a fork."""

import atexit
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from portqueue import AccessRefusedError, CommitUncertainError, DatabaseUnavailableError

from ._files import OpenFiles, has_content
from ._url import Location

_WRITE_AHEAD_LOG_BYTES = 64 * 2**20


class Database:
    """Opens on demand, so it can be closed at any quiet moment."""

    def __init__(self, location: Location, *, busy_seconds: float) -> None:
        self._location, self._busy_seconds = location, busy_seconds
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._files: OpenFiles | None = None
        self._awaits_file = False
        self.times_opened = 0
        with _registry_lock:
            _databases.add(self)

    @contextmanager
    def use(self) -> Iterator[sqlite3.Connection]:
        """Lend a connection to the file that is at the path now, and check that its writes went there."""
        with self._lock:
            connection = self._current()
            changes, was_in_transaction = connection.total_changes, connection.in_transaction
            yield connection
            if (was_in_transaction or connection.total_changes != changes) and not self._is_intact():
                raise CommitUncertainError(
                    f"{self._location.name} was replaced or deleted during a write, which may be lost. "
                    "An add is safe to repeat if it has an idempotency_key."
                )

    def close(self) -> None:
        """Close a file's connection. One in memory stays, as it is the only copy of the jobs."""
        with self._lock:
            if self._connection is not None and not self._location.in_memory:
                if not self._is_intact():
                    with suppress(DatabaseUnavailableError, sqlite3.Error, OSError):
                        self._release()
                if self._connection is not None:
                    self._connection.close()
                    self._connection = None
            self._awaits_file = False

    def rest(self) -> None:
        """Close until the next use, unless the files have changed: that use must learn of it."""
        with self._lock:
            if self._connection is not None and self._is_intact():
                self.close()

    def has_lost_its_files(self) -> bool:
        return self._awaits_file or (self._connection is not None and not self._is_intact())

    def _is_intact(self) -> bool:
        return self._files is None or self._files.intact()

    def _release(self) -> None:
        assert self._files is not None
        assert self._connection is not None
        self._files.release(self._connection)
        self._connection = None

    def _current(self) -> sqlite3.Connection:
        name = self._location.name
        if self._connection is not None and self._files is not None and not self._files.intact():
            if self._connection.in_transaction:
                raise DatabaseUnavailableError(f"{name} was replaced or deleted during this transaction.")
            # Connections to one file share its log's index within a process, so a new one would be no better.
            if self._files.only_the_log_is_gone():
                raise DatabaseUnavailableError(
                    f"{name}-wal was deleted or replaced while in use. Nothing was written. "
                    "Restart every process that uses the database."
                )
            self._release()
            self._awaits_file = True
        if self._connection is None:
            # A file that we made, or began to fill, would be in the way of a restore that is under way.
            if self._awaits_file and not has_content(name):
                raise DatabaseUnavailableError(
                    f"{name} was deleted while in use. Nothing was written. "
                    "Restore it, or create it anew with `portqueue migrate`."
                )
            self._files = None if self._location.in_memory else OpenFiles(name)
            self._connection, self._awaits_file = self._open(), False
            self.times_opened += 1
            self._is_intact()  # The first look notes the log that opening has made.
        return self._connection

    def _open(self) -> sqlite3.Connection:
        connection = None
        try:
            connection = sqlite3.connect(
                self._location.uri,
                uri=True,
                timeout=self._busy_seconds,
                isolation_level=None,
                check_same_thread=False,
            )
            if self._location.create:
                connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute(f"PRAGMA journal_size_limit = {_WRITE_AHEAD_LOG_BYTES}")
            if self._location.in_memory:
                # Connections that share one lock each other's tables, with no snapshot to read meanwhile.
                connection.execute("PRAGMA read_uncommitted = 1")
        except sqlite3.Error as error:
            if connection is not None:
                connection.close()
            if is_busy(error):
                raise
            raise AccessRefusedError(
                f"Cannot open {self._location.name}: {error}. {self._advice()}."
            ) from error
        return connection

    def _advice(self) -> str:
        file = Path(self._location.name)
        if not self._location.create and not file.exists():
            return "There is no such file. Check the path, or create it with `portqueue migrate`"
        if not file.parent.is_dir():
            return f"Create the folder {file.parent}"
        return "Check the path and its permissions"


def is_busy(error: BaseException) -> bool:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return primary_code in {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL}


_databases: weakref.WeakSet[Database] = weakref.WeakSet()
_registry_lock = threading.RLock()
_paused: list[Database] = []


def _close_before_fork() -> None:
    # A child inherits SQLite's record of file locks but not the locks, and could lose writes by trusting it.
    _registry_lock.acquire()
    for database in list(_databases):
        database._lock.acquire()
        _paused.append(database)
        if database._connection is not None and not database._connection.in_transaction:
            database.close()


def _resume_after_fork() -> None:
    while _paused:
        _paused.pop()._lock.release()
    _registry_lock.release()


@atexit.register
def _close_replaced() -> None:
    # Left to the interpreter, an old file's log would stay beside the new file, or be written into it.
    with _registry_lock:
        databases = list(_databases)
    for database in databases:
        if database.has_lost_its_files():
            database.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_close_before_fork, after_in_parent=_resume_after_fork, after_in_child=_resume_after_fork
    )
