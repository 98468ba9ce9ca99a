"""Keeps background loops going through failures, and says so once."""

import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from .._model.errors import DatabaseError
from .._runtime.loops import Alarm, backoff_seconds
from .emitter import Emitter
from .logs import log


class Outage:
    """Lasts from the first loop's failure on the database until every loop that failed has worked again."""

    def __init__(self, events: Emitter) -> None:
        self._events = events
        self._failures: dict[str, int] = {}
        self._began_at: float | None = None

    def failed(self, doing: str, error: Exception, queue: str | None = None) -> float:
        """Note a failure, and return how long to wait before the next try."""
        if not isinstance(error, DatabaseError):
            if doing not in self._failures:
                self._events.report(error, doing, queue=queue)
        elif self._began_at is None:
            self._began_at = time.monotonic()
            self._events.report(error, doing, queue=queue)
        self._failures[doing] = self._failures.get(doing, 0) + 1
        return backoff_seconds(self._failures[doing], first=0.05, cap=2)

    @property
    def failing(self) -> list[str]:
        return list(self._failures)

    def worked(self, doing: str) -> None:
        if self._failures.pop(doing, None) and not self._failures and self._began_at is not None:
            log.warning("The database is working again, after %.1f s.", time.monotonic() - self._began_at)
            self._began_at = None

    async def repeat(
        self, doing: str, step: Callable[[], Awaitable[float]], alarm: Alarm | None = None
    ) -> NoReturn:
        """Run a step until cancelled. It returns the next wait, which `alarm` can cut short."""
        alarm = alarm or Alarm()
        while True:
            try:
                pause = await step()
                self.worked(doing)
            except Exception as error:
                pause = self.failed(doing, error)
            await alarm.wait(pause)
