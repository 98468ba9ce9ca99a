"""Several clients in one process, on tables of their own in one database."""

import asyncio

import pytest

from .. import Clients, JobStatus, PortQueue
from ._support import LOCK_SECONDS, Gate, brisk, finished, in_thread

pytestmark = pytest.mark.asyncio(loop_scope="function")


@pytest.fixture
def clients(fresh_prefix, make_client, queue):
    clients = Clients({"old": make_client(), "new": make_client(table_prefix=fresh_prefix)})
    for client in clients.values():
        client.create_queue(queue, handler=lambda job, name=client.name: name, limiter=brisk())
    return clients


async def results(client: PortQueue, queue):
    return [job.return_value for job in await client.get_jobs(queue=queue)]


async def test_each_runs_its_own_jobs(clients, driver, queue):
    async with clients:
        async with driver.transaction() as tx:
            added = [await client.add_job(queue, tx=tx) for client in clients.values()]
        for client, one in zip(clients.values(), added, strict=True):
            await finished(client, one)
            assert await results(client, queue) == [client.name]


async def test_blocking_calls_do_the_same(clients, queue):
    def add_and_run():
        clients.sync.migrate()
        for client in clients.values():
            client.sync.add_job(queue)
        clients.sync.run_until_idle()
        clients.sync.shutdown()

    await in_thread(add_and_run)
    assert [await results(client, queue) for client in clients.values()] == [["old"], ["new"]]


async def test_one_that_shuts_down_leaves_the_other_its_connections_and_locks(clients, queue):
    gate, staying = Gate(), clients["new"]
    staying.create_queue("held", handler=gate.handle, limiter=brisk(lock_duration_seconds=LOCK_SECONDS))
    async with clients:
        held = await staying.add_job("held")
        await gate.holds(1)
        await clients["old"].shutdown()
        await asyncio.sleep(LOCK_SECONDS * 1.2)
        assert not (await staying.get_job(held.job_id)).stalled
        gate.opened.set()
        assert (await finished(staying, held)).status is JobStatus.COMPLETED
        assert (await finished(staying, await staying.add_job(queue))).return_value == "new"
