"""Spares a job the attempt that an outage of the queue's own database has cut short."""

from collections.abc import Iterable
from contextlib import suppress

from .._model.errors import DatabaseUnavailableError
from ..spec import Driver, Failovers
from .held import HeldJob
from .logs import log
from .outage import Outage


class Excuses:
    """The error alone would not do: a handler that always writes to a replica would run for ever."""

    def __init__(self, queue: str, driver: Driver, outage: Outage) -> None:
        self._queue, self._outage = queue, outage
        self._driver = driver if isinstance(driver, Failovers) else None

    def grant(self, unwritten: Iterable[HeldJob]) -> None:
        """Call it before each try at a write, as a failed one may be the first sign of an outage."""
        for held in unwritten if self._outage.unavailable_at else ():
            error, began_at = held.error, held.started_at
            if (
                error is not None
                and began_at
                and began_at <= self._outage.unavailable_at
                and self._is_outage(error)
            ):
                log.warning(
                    "Job %s in %r met the outage (%s), and will run again at no cost of an attempt.",
                    held.row.id,
                    self._queue,
                    type(error).__name__,
                )
                held.outcome, held.error = held.handed_back(), None

    def _is_outage(self, error: BaseException) -> bool:
        with suppress(Exception):  # A driver expects a client library's errors, and this may be any.
            return isinstance(error, DatabaseUnavailableError) or (
                self._driver is not None and self._driver.is_outage(error)
            )
        return False
