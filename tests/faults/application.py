"""The application under test: `python -m tests.faults.application ROLE QUEUE_URL DATABASE_URL FOLDER SEED`.

Each order has two jobs. One writes a ledger row as it completes, and the other only returns. A third queue
gets jobs outside any transaction, repeated under one key until the add is confirmed. A fourth
misbehaves to order. Two more have limits across the fleet, and their jobs return when they ran.
Each transaction also adds calls of a task, which make up the bulk of a long run. The rest are in `workflows`.
"""

import asyncio
import itertools
import logging
import os
import random
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import BigInteger, Column, Integer, MetaData, Table, create_engine, make_url
from sqlalchemy.exc import DBAPIError

from portqueue import (
    DatabaseUnavailableError,
    FleetLimit,
    Groups,
    JobOptions,
    Limiter,
    NewJob,
    PortQueue,
    PortQueueEvent,
    Retry,
)
from tests.faults import workflows

LOCK_SECONDS = 1
TIMEOUT_SECONDS = 3
SHUTDOWN_SECONDS = 2
ORDERS_PER_TRANSACTION = 10
PATIENT_RETRY = Retry(max_attempts=1000, delay_seconds=0.05)
FLEET_LIMIT = FleetLimit(concurrency=3, rate_max=20, rate_duration_seconds=0.2)
GROUP_CONCURRENCY = 2
QUEUES = ("ledger", "plain", "keyed", "odd", "limited", "ordered", *workflows.QUEUES)

_HANG_SECONDS = 15
_CLIENTS = {
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
    "sqlite": "sqlite",
}

metadata = MetaData()
# The number is no key, so that nothing but the queue keeps a second row out. Group Replication needs the id.
orders, ledger = (
    Table(name, metadata, Column("id", Integer, primary_key=True), Column("number", BigInteger))
    for name in ("orders", "ledger")
)


def engine_for(url):
    parsed = make_url(url)
    # In the clear, so that the proxy can recognise a commit.
    query = {"ssl_disabled": "true"} if "mysql" in _CLIENTS[parsed.drivername] else {}
    return create_engine(parsed.set(drivername=_CLIENTS[parsed.drivername], query=query))


class Journal:
    """Lines that outlive a killed process."""

    def __init__(self, folder):
        self._file = os.open(Path(folder, f"{os.getpid()}.journal"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def note(self, kind, number=0):
        os.write(self._file, f"{kind} {number}\n".encode())


async def check_stock(first: int, place: int) -> int:
    return first + place


def worker(pq, engine, journal, chance):
    def declared(name, concurrency, **limits):
        limiter = Limiter(
            concurrency=concurrency, poll_interval_seconds=0.2, lock_duration_seconds=LOCK_SECONDS
        )
        patient = JobOptions(retry=PATIENT_RETRY)
        return pq.queue(name, limiter=limiter, default_job_options=patient, max_stalls=1000, **limits)

    @declared("ledger", 4)
    def book(job):
        journal.note("ledger", job.data)
        time.sleep(chance.uniform(0, 0.01))
        with engine.begin() as connection:
            connection.execute(ledger.insert(), {"number": job.data})
            job.sync.complete(tx=connection)

    async def only_run(job):
        journal.note(job.queue, job.data)

    declared("plain", 20)(only_run)
    declared("keyed", 2)(only_run)

    async def time_run(job):
        began = time.monotonic()
        journal.note(job.queue, job.data)
        await asyncio.sleep(chance.uniform(0, 0.03 if job.queue == "limited" else 0.005))
        return began, time.monotonic()

    declared("limited", 3, fleet_limit=FLEET_LIMIT, groups=Groups(concurrency=GROUP_CONCURRENCY))(time_run)
    declared("ordered", 3, groups=Groups(ordered=True))(time_run)

    workflows.declare(pq, declared, journal)
    limiter = Limiter(concurrency=50, poll_interval_seconds=0.2, lock_duration_seconds=LOCK_SECONDS)
    pq.create_queue("tasks", limiter=limiter, max_stalls=1000)

    def misbehave(job):
        journal.note("odd")
        if job.data == "hang" and not job.retry_attempt:
            time.sleep(_HANG_SECONDS)
        if job.data == "spoil" and not job.retry_attempt:
            raise ValueError("price in €")
        return "9 €" if job.data == "spoil" else None

    if os.environ.get("ODDITIES"):
        declared("odd", 2)(misbehave)

    pq.on(PortQueueEvent.WORKER_STARTED, lambda _: journal.note("ready"))
    pq.run(shutdown_timeout_seconds=SHUTDOWN_SECONDS)


def producer(pq, engine, journal, chance):
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    journal.note("ready")
    pause, calls = float(os.environ["PRODUCER_PAUSE_SECONDS"]), int(os.environ["TASKS_PER_TRANSACTION"])
    firsts = itertools.count(chance.getrandbits(30) << 30, ORDERS_PER_TRANSACTION)
    for turn, first in enumerate(firsts):
        if stopping.wait(pause):
            return
        numbers = range(first, first + ORDERS_PER_TRANSACTION)
        # After an error the commit may or may not have happened. The table of orders knows.
        with suppress(DBAPIError), engine.connect() as connection:
            connection.execute(orders.insert(), [{"number": number} for number in numbers])
            jobs = [NewJob(queue, number) for number in numbers for queue in ("ledger", "plain")]
            for place, number in enumerate(numbers[:2]):
                jobs.append(NewJob("limited", number, group=f"tenant {place}"))
                jobs.append(NewJob("ordered", number, group=f"producer {os.getpid()}", priority=place))
            jobs += [pq.tasks["check_stock"].new(first, place) for place in range(calls)]
            pq.sync.add_jobs([*jobs, *workflows.new_jobs(first, jobs[0])], tx=connection)
            if turn % 10 == 1:
                connection.rollback()
                journal.note("rolled-back", first)
            else:
                connection.commit()
                journal.note("committed", first)
                journal.note("with-features", first)  # which a released producer's are not
        while True:
            with suppress(DatabaseUnavailableError):
                pq.sync.add_job("keyed", first, idempotency_key=str(first))
                break
            time.sleep(0.05)
        journal.note("confirmed", first)


def main(role, queue_url, database_url, folder, seed):
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("portqueue.jobs").disabled = True  # handlers do fail when their database goes
    pq = PortQueue(
        queue_url, migrate=False, maintenance_interval_seconds=0.3, database_timeout_seconds=TIMEOUT_SECONDS
    )
    pq.task(check_stock, name="check_stock", queue="tasks", retry=PATIENT_RETRY)
    {"worker": worker, "survivor": worker, "producer": producer}[role](
        pq, engine_for(database_url), Journal(folder), random.Random(seed)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
