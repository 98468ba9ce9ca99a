"""Spares a job the attempt that an outage of the queue's own database has cut short."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from .._model.errors import DatabaseUnavailableError
from ..spec import Failovers
from .held import HeldJob
from .logs import log
from .services import Services

_MOST_FOR_A_JOB = 3
_JOBS_REMEMBERED = 10_000


def _with_causes(error: BaseException) -> Iterator[BaseException]:
    """A rollback on a lost connection raises an error of its own, and handlers wrap errors."""
    seen, left = set(), [error]
    while left:
        if id(each := left.pop()) not in seen:
            seen.add(id(each))
            yield each
            left += filter(None, [each.__cause__, None if each.__suppress_context__ else each.__context__])
            left += each.exceptions if isinstance(each, BaseExceptionGroup) else ()


class Excuses:
    """The error alone would not do: a handler that always writes to a replica must fail as usual.

    Such a handler may also run on a worker whose connections keep being dropped, hence the limit.
    """

    def __init__(self, queue: str, services: Services) -> None:
        self._queue, self._driver, self._pool = queue, services.driver, services.pool
        self._failovers = services.driver if isinstance(services.driver, Failovers) else None
        self._granted: OrderedDict[str, int] = OrderedDict()

    def needs_look(self, held: HeldJob) -> bool:
        """Say whether the handler may have been the first to meet an outage."""
        return not self._was_seen(held) and self._blames_outage(held)

    async def look(self, held: HeldJob) -> None:
        """Try a write that changes nothing. That of the outcome would find a new primary, and store it."""
        with suppress(Exception):  # The write of the outcome reports it.
            await self._pool.run(partial(self._driver.renew, {held.claim: 0}))

    def grant(self, unwritten: Iterable[HeldJob]) -> None:
        """Call it before each try at a write, as a failed one may be the first sign of an outage."""
        for held in unwritten if self._pool.unavailable_at else ():
            if held.error is not None and self._was_seen(held) and self._blames_outage(held):
                log.warning(
                    "Job %s in %r met the outage (%s), and will run again at no cost of an attempt.",
                    held.row.id,
                    self._queue,
                    type(held.error).__name__,
                )
                held.outcome, held.error = held.handed_back(), None
                self._granted[held.row.id] = self._granted.pop(held.row.id, 0) + 1
                if len(self._granted) > _JOBS_REMEMBERED:
                    self._granted.popitem(last=False)

    def _was_seen(self, held: HeldJob) -> bool:
        return held.started_at is not None and held.started_at <= self._pool.unavailable_at

    def _blames_outage(self, held: HeldJob) -> bool:
        if held.error is None or held.retry_is_chosen or self._granted.get(held.row.id, 0) >= _MOST_FOR_A_JOB:
            return False
        return any(map(self._is_outage, _with_causes(held.error)))

    def _is_outage(self, error: BaseException) -> bool:
        with suppress(Exception):  # A driver expects a client library's errors, and this may be any.
            return isinstance(error, DatabaseUnavailableError) or (
                self._failovers is not None and self._failovers.is_outage(error)
            )
        return False
