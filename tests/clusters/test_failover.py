"""A worker and a producer come through the loss of the primary, and through a planned switchover."""

import asyncio
import json
import subprocess
from contextlib import suppress
from itertools import count

import pytest

from portqueue import DatabaseUnavailableError, JobStatus, Limiter, PortQueue, Retry, load_driver
from portqueue.conformance._support import NEVER_SECONDS, eventually
from tests.cli.commands import PORTQUEUE
from tests.rigs.clusters import CLUSTERS

pytestmark = pytest.mark.timeout(600)

DIAGNOSES = {
    "streaming": ("ok", "Commits wait for a synchronous standby."),
    "patroni": ("ok", "Commits wait for a synchronous standby."),
    "galera": ("note", "Each of Galera's 3 nodes takes writes. Row locks do not span them"),
    "group_replication": ("ok", "Group Replication has a single primary."),
}


class Shop:
    """Each order's job books it, by adding a job to the ledger as it completes."""

    def __init__(self, url):
        self.worker, self.producer = PortQueue(url, maintenance_interval_seconds=0.5), PortQueue(url)
        self.confirmed, self.booked, self._database = [], set(), load_driver(url)
        limiter = Limiter(concurrency=4, poll_interval_seconds=NEVER_SECONDS, lock_duration_seconds=3)
        self.worker.create_queue("orders", handler=self.book, limiter=limiter, max_stalls=100)
        self.worker.create_queue("once", handler=self.sit_through, limiter=limiter, max_stalls=100)
        self.is_sitting, self.has_changed = asyncio.Event(), asyncio.Event()
        self.worker.create_queue("calm", handler=lambda job: "woken", limiter=limiter)

    async def book(self, job):
        async with self._database.transaction() as tx:
            await self.worker.add_job("ledger", job.data, tx=tx)
            await job.complete(tx=tx)
        self.booked.add(job.data)

    async def sit_through(self, job):
        """Its job has no retries, and its transaction is open on the old primary when that changes."""
        async with self._database.transaction() as tx:
            self.is_sitting.set()
            await self.has_changed.wait()
            await job.complete(tx=tx)

    async def take_orders(self):
        retry = Retry(max_attempts=1000, delay_seconds=0.2)
        for number in count():
            while len(self.confirmed) == number:
                await asyncio.sleep(0.02)
                with suppress(DatabaseUnavailableError):
                    await self.producer.add_job("orders", number, idempotency_key=str(number), retry=retry)
                    self.confirmed.append(number)

    async def goes_on(self):
        wanted = len(self.confirmed) + 20
        await eventually(lambda: max(self.booked, default=0) >= wanted)

    async def stored(self, queue, *statuses):
        jobs = await self.producer.get_jobs(queue=queue, statuses=statuses or None, limit=100_000)
        return sorted(job.data for job in jobs)


@pytest.mark.parametrize("kind", CLUSTERS)
async def test_nothing_is_lost_or_doubled(servers, kind):
    with servers.private(kind) as cluster:
        shop = Shop(cluster.url)
        async with shop.worker, shop.producer, asyncio.TaskGroup() as tasks:
            ordering = tasks.create_task(shop.take_orders())
            await shop.goes_on()
            for change in (cluster.lose_primary, cluster.switch_over):
                shop.is_sitting, shop.has_changed = asyncio.Event(), asyncio.Event()
                sitter = await shop.producer.add_job("once")
                await shop.is_sitting.wait()
                await asyncio.to_thread(change)
                shop.has_changed.set()
                await shop.goes_on()
                assert (await shop.producer.wait_for_job(sitter.job_id)).status is JobStatus.COMPLETED
                # Its queue never polls, so only a notice or a probe from the new primary can start it.
                woken = await shop.producer.add_job("calm")
                assert (await shop.producer.wait_for_job(woken.job_id)).return_value == "woken"
                await asyncio.to_thread(cluster.heal)
            ordering.cancel()
            await asyncio.wait([ordering])

            async def has_drained():
                return await shop.stored("orders") == await shop.stored("orders", JobStatus.COMPLETED)

            await eventually(has_drained)
            await shop.worker.shutdown()
            orders = await shop.stored("orders", JobStatus.COMPLETED)
            assert set(shop.confirmed) <= set(orders)
            assert await shop.stored("ledger") == orders == sorted(set(orders))

        doctor = [*PORTQUEUE, "doctor", "--json", "--database", cluster.url]
        findings = json.loads((await asyncio.to_thread(subprocess.run, doctor, capture_output=True)).stdout)
        (note,) = [each for each in findings if each["check"] == "cluster"]
        assert (note["level"], note["message"][: len(DIAGNOSES[kind][1])]) == DIAGNOSES[kind]
