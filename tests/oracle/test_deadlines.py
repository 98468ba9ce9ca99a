"""A call that gets no answer ends on time, though python-oracledb waits on after a cancel."""

import asyncio

import pytest

from portqueue import DatabaseUnavailableError, PortQueue
from portqueue.conformance._support import eventually
from portqueue.conformance.conftest import change_schema, driver_on
from tests.rigs.proxy import Proxy

PATIENCE_SECONDS = 30  # Without its deadline, each call here waits for ever.


@pytest.fixture
async def url(servers, table_prefix):
    driver = driver_on(url := servers.url("oracle"), table_prefix)
    await change_schema(driver, driver.migrate)
    yield url
    await change_schema(driver, driver.drop_schema)


async def ended(task):
    await asyncio.wait([task], timeout=PATIENCE_SECONDS)
    return task.result()


@pytest.mark.parametrize(
    ("end", "seconds"), [pytest.param("deadline", 10, marks=pytest.mark.tier("all")), ("cancel", 30)]
)
async def test_a_call_into_silence_ends_and_leaves_no_task(url, table_prefix, end, seconds):
    with Proxy(url) as proxy:
        pq = PortQueue(proxy.url, table_prefix=table_prefix, database_timeout_seconds=seconds)
        await pq.get_jobs()
        before = asyncio.all_tasks()
        proxy.silence()
        reading = asyncio.create_task(pq.get_jobs())
        if end == "cancel":
            await asyncio.sleep(0.2)
            reading.cancel()
        with pytest.raises(asyncio.CancelledError if end == "cancel" else DatabaseUnavailableError):
            await ended(reading)
        await eventually(lambda: asyncio.all_tasks() <= before)
        await pq.shutdown()


@pytest.mark.parametrize("is_cut", [False, True])
async def test_a_call_can_be_cancelled_at_each_turn_of_the_loop(url, table_prefix, is_cut):
    """python-oracledb crashes the process if it comes to write to a connection that has been ended."""
    with Proxy(url) as proxy:
        pq = PortQueue(proxy.url, table_prefix=table_prefix)
        for turns in range(1, 13):
            await pq.get_jobs()
            reading = asyncio.create_task(pq.get_jobs())
            if is_cut:
                proxy.cut()
            for _ in range(turns):
                await asyncio.sleep(0)
            reading.cancel()
            await asyncio.wait([reading], timeout=PATIENCE_SECONDS)
            assert reading.cancelled() or reading.result() == []
        assert await pq.get_jobs() == []
        await pq.shutdown()


@pytest.mark.parametrize("reverse", [False, True])
async def test_every_task_of_an_unanswered_call_ends_as_cancelled(url, table_prefix, reverse):
    """`asyncio.run` ends by cancelling all tasks, in any order, and logs each that ends in another way."""
    with Proxy(url) as proxy:
        pq, before = PortQueue(proxy.url, table_prefix=table_prefix), asyncio.all_tasks()
        proxy.silence_after(b"ALTER SESSION SET NLS_SORT")
        reading = asyncio.create_task(pq.get_jobs())
        await eventually(proxy.has_silent_link)
        tasks = sorted(
            asyncio.all_tasks() - before, key=lambda task: task.get_coro().__name__, reverse=reverse
        )
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=PATIENCE_SECONDS)
        assert reading.cancelled()
        assert [task for task in tasks if not task.cancelled()] == []
        await pq.shutdown()
