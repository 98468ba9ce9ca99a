"""PortQueue goes through each public method of a driver, so a subclass's override takes effect."""

import asyncio
import inspect
import sqlite3
from contextlib import closing

import pytest

from portqueue import JobStatus, Limiter, PortQueue, PortQueueEvent, Retention, Schedule
from portqueue.spec import ClaimRequest, DriverConfig, JobRecord
from portqueue_sqlite.driver import SqliteDriver
from tests.released.compatibility import Parameters
from tests.released.surface import read_snapshot

PREFIX = "portqueue.sql.SqlDriver."
METHODS = {
    name.removeprefix(PREFIX): Parameters.parse(facts["takes"])
    for name, facts in read_snapshot("0.1").items()
    if name.startswith(PREFIX) and "takes" in facts
}

# The client never calls these. Commands and the conformance suite do, straight on the driver.
ONLY_FOR_TOOLS = {"cancel_job", "retry_job", "drop_schema", "migration_sql", "send_test_notice"}


def overriding(name):
    def override(driver, *args, **kwargs):
        # A released override would fail on an argument that it does not know.
        if len(args) > len(METHODS[name].positional) or not kwargs.keys() <= METHODS[name].by_keyword:
            driver.misfits.add(name)
        driver.calls.append((name, *args))
        return getattr(SqliteDriver, name)(driver, *args, **kwargs)

    async def async_override(driver, *args, **kwargs):
        return await override(driver, *args, **kwargs)

    return async_override if inspect.iscoroutinefunction(getattr(SqliteDriver, name)) else override


@pytest.fixture
def driver(tmp_path):
    members = {"calls": [], "misfits": set(), **{name: overriding(name) for name in METHODS}}
    driver = type("Overriding", (SqliteDriver,), members)(f"sqlite:///{tmp_path / 'jobs.db'}", DriverConfig())
    yield driver
    assert driver.misfits == set()


def called(driver):
    return {name for name, *_ in driver.calls}


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


async def abandon_a_job(driver, queue):
    request = ClaimRequest(queue=queue, limit=1, token="gone", lock_ms=1, instance_name="gone")
    pool = driver.open_pool(1)
    try:
        await pool.run(lambda: driver.exchange([], request))
    finally:
        await pool.close()


async def test_the_client_and_the_worker_call_every_override(driver):
    pq = PortQueue(driver, maintenance_interval_seconds=0.05)

    async def handler(job):
        await job.extend_lock()
        if job.data == "complete in a transaction":
            with closing(sqlite3.connect(driver.location)) as tx, tx:
                await job.complete(tx=tx)

    limiter = Limiter(poll_interval_seconds=0.05)
    pq.create_queue("mail", handler=handler, limiter=limiter, retention=Retention(ttl_seconds=3600))
    stalled = await pq.add_job("mail")
    await abandon_a_job(SqliteDriver(f"sqlite:///{driver.location}"), "mail")
    async with pq:
        added = [
            stalled,
            await pq.add_job("mail", "complete in a transaction"),
            await pq.add_job("mail", idempotency_key="once", expire_in_seconds=3600),
            await pq.add_job("mail", schedule=Schedule(start_after_seconds=0.2)),
        ]
        await pq.upsert_schedule("tick", "mail", every_seconds=1, singleton_key="tick")
        for each in added:
            assert (await pq.wait_for_job(each.job_id, timeout_seconds=30)).status is JobStatus.COMPLETED
        await until(lambda: "limit_lock_wait" in called(driver))
        await pq.get_schedules()
        await pq.remove_schedule("tick")

        async with driver.transaction() as tx:
            spare = (await pq.add_job("spare", tx=tx)).job_id
        await pq.cancel_job(spare)
        await pq.retry_job(spare)
        await pq.remove_job(spare)
        await pq.pause_queue("spare")
        await pq.pause_instance("another")
        await pq.get_queues()
        await pq.get_instances()
        await pq.get_failures("mail")
        await pq.get_throughput(["mail"])
    await pq.run_until_idle()
    await pq.shutdown()

    assert METHODS.keys() - called(driver) <= ONLY_FOR_TOOLS


async def test_a_tick_adds_its_job_through_the_overrides(driver):
    pq, fired = PortQueue(driver), []
    pq.create_queue("mail", handler=lambda job: None)
    pq.on(PortQueueEvent.SCHEDULE_FIRED, fired.append)
    await pq.upsert_schedule("tick", "mail", every_seconds=1)
    async with pq:
        await until(lambda: fired)

    for method in ("add_jobs", "insert_jobs"):
        [job] = next(args[0] for name, *args in driver.calls if name == method)
        assert isinstance(job, JobRecord)
        assert (job.id, job.schedule_name) == (fired[0].job_id, "tick")


def test_the_sql_for_a_migration_goes_through_the_overrides(driver):
    driver.migration_sql()
    assert {"before_migration_sql", "tuning_sql", "transaction_sql", "dialect"} <= called(driver)
