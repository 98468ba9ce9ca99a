"""Has a worker's start wait for a database that is down."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from .._model.errors import AccessRefusedError, DatabaseUnavailableError
from .._runtime.loops import backoff_seconds
from .._worker.logs import log

WAIT_FOR_DATABASE_SECONDS = 60


async def once_database_is_up(start: Callable[[], Awaitable[None]], seconds: float) -> None:
    give_up_at, failures = time.monotonic() + seconds, 0
    while True:
        try:
            return await start()
        except DatabaseUnavailableError as error:
            if isinstance(error, AccessRefusedError) or time.monotonic() >= give_up_at:
                raise
            if not failures:
                log.warning("Waiting up to %g s for the database. %s", seconds, error)
        failures += 1
        await asyncio.sleep(backoff_seconds(failures, first=0.1, cap=1))
