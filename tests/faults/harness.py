"""One run: start everything, strike with faults, let the queue drain, and check."""

import random
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, cycle, islice

import psutil
from sqlalchemy import func, select

from tests.faults import application, checks, clock, oddities
from tests.faults.failovers import Failovers
from tests.faults.faults import Faults
from tests.faults.fleet import Fleet
from tests.released.checkout import REPOSITORY, unpack
from tests.released.rig import Application
from tests.rigs.proxy import Proxy

WORKERS, PRODUCERS = 3, 2
SHORT = {"faults": 11, "jobs": 2000}
FULL = {"faults": 17, "jobs": 2000, "odd": True}
LONG = {"faults": 100, "jobs": 100_000, "pause": 0.03, "odd": True}
ON_A_CLUSTER = {"faults": 22, "jobs": 5000, "failover_every": 7}
# The producers are paced so that the workers keep up, or most jobs would run only after the last fault.
LONG_ON_A_CLUSTER = {"faults": 1000, "jobs": 1_000_000, "pause": 0.7, "tasks": 200, "failover_every": 60}
_STUCK_SECONDS = 60
_SAMPLES_OF_MEMORY, _MOST_GROWTH = 200, 1.1


@dataclass
class Report:
    jobs: int
    done_by_last_fault: int
    repeated_runs: int
    rollbacks: int
    faults: Counter
    seconds: float
    broken: dict
    megabytes: tuple | None

    def __str__(self):
        memory = (
            " (a worker's peak went from {:.0f} to {:.0f} MB)".format(*self.megabytes)
            if self.megabytes
            else ""
        )
        return (
            f"{self.jobs:,} jobs ({self.done_by_last_fault:,} done by the last fault), "
            f"{self.faults.total()} faults, {self.rollbacks:,} rollbacks, "
            f"{self.repeated_runs:,} repeated runs, {self.seconds:.0f} s: "
            f"{self.broken or 'nothing lost'}{memory}"
        )


def _count_jobs(engine, *conditions):
    with engine.connect() as connection:
        return connection.scalar(select(func.count()).select_from(checks.jobs).where(*conditions))


def _drain(engine):
    """Wait for as long as there is progress. The checks name whatever is left."""
    least, since = float("inf"), time.monotonic()
    while least and time.monotonic() - since < _STUCK_SECONDS:
        time.sleep(0.5)
        if (left := _count_jobs(engine, checks.jobs.c.status.in_(["PENDING", "ACTIVE", "RETRY"]))) < least:
            least, since = left, time.monotonic()


def _deal(saboteur, chance, only, failover_every):
    """Yield the faults. Every kind comes before any comes again."""
    kinds = [kind for kind in saboteur.kinds() if only in (None, kind.__name__)]
    if not kinds:
        raise ValueError(f"{only} is not one of {[kind.__name__ for kind in saboteur.kinds()]}.")
    shuffled = chain.from_iterable(chance.sample(kinds, len(kinds)) for _ in count())
    if not failover_every:
        yield from shuffled
    yield from islice(shuffled, failover_every // 2)
    yield saboteur.upgrade
    for change in cycle([saboteur.lose_primary, saboteur.switch_over]):
        yield from islice(shuffled, failover_every - 1)
        yield change


def _growth(megabytes):
    """The first quarter is for warming up. Compare the second with the last."""
    quarter = len(megabytes) // 4
    return max(megabytes[quarter : 2 * quarter]), max(megabytes[-quarter:])


def run(
    server,
    folder,
    seed,
    *,
    faults,
    jobs,
    pause=0.1,
    tasks=2,
    odd=False,
    failover_every=None,
    only=None,
    scheme=None,
    environment=(),
):
    """Go on until there have been that many faults and jobs. The seed fixes the faults, but not the timing.

    `tasks` is how many each transaction adds. `odd` adds the faults of `oddities`. With `failover_every`,
    `server` is a cluster, and the run begins on the released commit. `only` names the one kind of fault to
    use, and `scheme` another driver for the same server.
    """
    chance, struck, began, megabytes = random.Random(seed), Counter(), time.monotonic(), []
    with ExitStack() as stack:
        direct_url, saboteur_of, checkout = server.url, Faults, None
        if odd:
            movable = clock.LIBRARY and not direct_url.startswith("sqlite")
            server_clock = clock.Clock(server) if movable else None
            direct_url = oddities.narrow_database(direct_url)
            saboteur_of = partial(oddities.Oddities, url=direct_url, clock=server_clock)
        served_url = server.primary.url if failover_every else direct_url
        proxy = None if served_url.startswith("sqlite") else stack.enter_context(Proxy(served_url))
        if failover_every:
            own_address, checkout = stack.enter_context(Proxy(served_url)), unpack(folder)
            direct_url, saboteur_of = own_address.url, partial(Failovers, addresses=[own_address, proxy])
        engine = application.engine_for(direct_url)
        stack.callback(engine.dispose)
        application.metadata.create_all(engine)
        Application(checkout or REPOSITORY, direct_url).create_tables()
        url = proxy.url if proxy else direct_url
        queue_url = oddities.as_ordinary_user(engine, url) if odd and proxy else url
        queue_url += "?ssl_mode=DISABLED" if engine.name == "mysql" else ""
        queue_url = f"{scheme}:{queue_url.partition(':')[2]}" if scheme else queue_url
        environment = dict(
            environment,
            PRODUCER_PAUSE_SECONDS=str(pause),
            TASKS_PER_TRANSACTION=str(tasks),
            ODDITIES="1" if odd else "",
        )
        fleet = stack.enter_context(Fleet(queue_url, url, folder, chance, environment))
        fleet.checkout = checkout
        fleet.start("worker", WORKERS)
        fleet.start("producer", PRODUCERS)

        saboteur = saboteur_of(fleet, server, proxy, engine, chance)
        stack.callback(saboteur.wait_until_over)
        for fault in _deal(saboteur, chance, only, failover_every):
            time.sleep(chance.uniform(0.2, 1))
            fault()
            struck[fault.__name__] += 1
            megabytes += [
                psutil.Process(each.pid).memory_info().rss / 1e6 for each in fleet.running["survivor"]
            ]
            if struck.total() >= faults and _count_jobs(engine) >= jobs:
                break
        saboteur.wait_until_over()
        done = _count_jobs(engine, checks.jobs.c.status == "COMPLETED")

        fleet.stop_all("producer")
        _drain(engine)
        fleet.stop_all("worker")
        fleet.stop_all("survivor")
        notes = fleet.journals()
        with engine.connect() as connection:
            broken = checks.broken_promises(connection, notes, tasks_per_transaction=tasks)
        if fleet.deaths:
            broken["no process died of an error"] = fleet.deaths
        memory = _growth(megabytes) if len(megabytes) >= _SAMPLES_OF_MEMORY else None
        if memory and memory[1] > memory[0] * _MOST_GROWTH:
            broken["memory stays flat"] = memory
        total, noted = _count_jobs(engine), _count_jobs(engine, checks.jobs.c.task.is_(None))
    repeats = sum(len(notes[queue]) for queue in application.QUEUES) - noted
    return Report(
        total, done, repeats, len(notes["rolled-back"]), struck, time.monotonic() - began, broken, memory
    )
