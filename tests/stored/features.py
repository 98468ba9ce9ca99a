"""What every dump from version 2 on holds besides `contents`, and the application that left it there.

Committed dumps never change, so neither do these values and names.
"""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from portqueue import Debounce, FleetLimit, Groups, NewJob, Schedule, WaitTimeoutError
from portqueue.conformance._support import brisk
from tests.stored.contents import HOUR, RESULT, TEXT, data_of

FIRST_VERSION = 2

TASKS, LIMITED, ORDERED, FLOWS = "tâches", "limitée", "ordonnée", "étapes"
TASK, DECLARED_SCHEDULE, LABELLED_SCHEDULE = "boutique.peser", "boutique.ranger", "étiqueté"
SCHEDULES = {DECLARED_SCHEDULE, LABELLED_SCHEDULE}
GROUP, PAUSED_GROUP, TAGS = "locataire:é", "en pause ⏸", ["commande:7", "été ☀"]
GROUP_LIMIT = FleetLimit(concurrency=2, rate_max=50, rate_duration_seconds=HOUR)
DEBOUNCE = Debounce(key="rebond 🏀", wait_seconds=HOUR, max_wait_seconds=2 * HOUR)
PROGRESS = (3, 7.5, TEXT)
LATER = Schedule(start_after_seconds=HOUR)


@dataclass
class Parcel:
    label: str
    grams: int


PARCEL = Parcel(TEXT, 250)


class Shop:
    """`has_begun` lists the cases whose handlers began, and `effects` those that took each step.

    With `holds`, the limited queue's handlers stay running, as they were when the dump was made.
    """

    def __init__(self, pq, *, holds=False):
        self.has_begun, self.effects, self._holds = [], defaultdict(list), holds
        pq.create_queue(TASKS, limiter=brisk())
        self.weigh = pq.task(self._weigh, name=TASK, queue=TASKS)
        pq.task(self._tidy, name=DECLARED_SCHEDULE, queue=TASKS, every_seconds=HOUR)
        pq.create_queue(
            LIMITED,
            handler=self._report,
            limiter=brisk(concurrency=4),
            fleet_limit=FleetLimit(concurrency=5, rate_max=100, rate_duration_seconds=HOUR),
            groups=Groups(concurrency=1),
        )
        pq.create_queue(
            ORDERED, handler=self._look_back, limiter=brisk(concurrency=4), groups=Groups(ordered=True)
        )
        pq.create_queue(FLOWS, handler=self._fulfil, limiter=brisk())

    async def _weigh(self, case: str, parcel: Parcel = PARCEL) -> int:
        self.has_begun.append(case)
        if case == "cause" and self._holds:
            raise ValueError(TEXT)
        return parcel.grams

    async def _tidy(self, case: str = "declared tick") -> None:
        self.has_begun.append(case)

    async def _report(self, job):
        self.has_begun.append(job.data["case"])
        if self._holds:
            await job.set_progress(*PROGRESS)
            with suppress(asyncio.CancelledError):  # It is slow to stop, and so keeps its place.
                await asyncio.Event().wait()
            await asyncio.Event().wait()

    async def _look_back(self, job):
        self.has_begun.append(job.data["case"])
        return [parent.status.value for parent in await job.dependencies()]

    async def _fulfil(self, job):
        case = job.data["case"]

        async def pack() -> Parcel:
            self.effects["emballer"].append(case)
            return PARCEL

        parcel = await job.step("emballer", pack)
        if await job.load("curseur") is None:
            self.effects["curseur"].append(case)
            await job.save("curseur", RESULT)
        with suppress(WaitTimeoutError):
            await job.receive("trop tard", timeout_seconds=0.001)
            return "A wait that had timed out got a message."
        if case == "sleeping":
            waited = await job.sleep("sieste", HOUR)
        elif case == "receiving":
            waited = [await job.receive("accord"), await job.receive("en avance")]
        else:
            children = [self.weigh.new("quick child"), self.weigh.using(schedule=LATER).new("late child")]
            waited = [child.return_value for child in await job.run_jobs("enfants", children)]
        return [parcel.grams, await job.load("curseur"), waited]


def new_jobs(shop):
    """The jobs that one `add_jobs` added."""
    parent = shop.weigh.using(schedule=LATER, group=GROUP, tags=TAGS).new("parent", PARCEL)
    cause = shop.weigh.new("cause")
    return [
        parent,
        cause,
        NewJob(ORDERED, data_of("blocked"), after=[parent]),
        NewJob(ORDERED, data_of("cancelled for cause"), after=[cause]),
        NewJob(ORDERED, data_of("undeterred"), after=[cause, parent], even_if_failed=True),
        NewJob(ORDERED, data_of("first in line"), group=GROUP, schedule=LATER),
        NewJob(ORDERED, data_of("second in line"), group=GROUP, priority=9),
        NewJob(ORDERED, data_of("debounced"), debounce=DEBOUNCE),
        NewJob(LIMITED, data_of("progressing"), group=GROUP),
        NewJob(LIMITED, data_of("stopping"), group=GROUP),
        NewJob(LIMITED, data_of("in a paused group"), group=PAUSED_GROUP),
        *(NewJob(FLOWS, data_of(case)) for case in ("sleeping", "receiving", "supervising")),
    ]
