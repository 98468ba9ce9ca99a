"""Asks whether a worker's clients could claim, for `/readyz`."""

import asyncio
from collections import deque
from collections.abc import Iterable
from functools import partial

from ..._client.client import PortQueue
from ..._model.errors import PortQueueError, SchemaError
from ...spec import Operation

_DATABASE_SECONDS = 2
_GIVE_UP_SECONDS = 6  # A connect gives a silent host up to four before it tries the next.
_NO_ANSWER = "The database does not answer."
_NEEDED = {"SELECT", "UPDATE"}  # to claim and finish a job


def _find_refusal(client: PortQueue) -> Operation[str | None]:
    """An idle worker may only be reading, and so not know yet that it could not claim."""
    from ...sql import SqlDriver
    from ...sql._privileges import find_refusals

    driver = client._driver
    yield from driver.check_schema()
    # With a single writer, a probe would wait behind the application's transactions.
    if not isinstance(driver, SqlDriver) or not driver.capabilities.concurrent_writes:
        return None
    refusals = yield from find_refusals(driver, [driver.tables.job])
    return next((each.privilege for each in refusals if each.read_only or each.privilege in _NEEDED), None)


async def _find_fault(client: PortQueue) -> str | None:
    try:
        refusal = await asyncio.wait_for(client._run(partial(_find_refusal, client)), _GIVE_UP_SECONDS)
    except SchemaError:
        return "The schema does not suit this release. See the log."
    except (PortQueueError, TimeoutError):
        return _NO_ANSWER
    return refusal and f"The database refuses {refusal} on the job table."


class ServerProbe:
    """For the clients on one server, of which one that can work is enough. Use it on one event loop."""

    def __init__(self, members: Iterable[PortQueue]) -> None:
        self._members = deque(members)
        self._asking: dict[PortQueue, asyncio.Task[str | None]] = {}

    async def find_fault(self) -> str | None:
        """One that is silent may be locked. Two may mean the server, so the rest wait for next time."""
        faults: list[str] = []
        for client in list(self._members):
            if (fault := await self._ask(client)) is None:
                return None
            faults.append(fault)
            self._members.remove(client)
            self._members.append(client)
            if faults.count(_NO_ANSWER) == 2:
                break
        return faults[0]

    async def _ask(self, client: PortQueue) -> str | None:
        """A slow question goes on, since it may be finding the new primary."""
        if (asking := self._asking.get(client)) is None or asking.done():
            asking = self._asking[client] = asyncio.create_task(_find_fault(client))
        await asyncio.wait([asking], timeout=_DATABASE_SECONDS)
        return asking.result() if asking.done() else _NO_ANSWER
