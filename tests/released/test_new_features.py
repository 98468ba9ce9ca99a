"""The released code works on tables that hold what it has never heard of."""

from datetime import timedelta

import pytest

from portqueue import Groups, JobStatus, NewJob, PortQueue, QueueLimits, Retry, Snooze, current_job
from portqueue.conformance._support import NEVER_SECONDS, all_finished, brisk, consume, eventually, finished
from portqueue.conformance.conftest import change_schema, driver_on
from portqueue.spec import Statement
from tests.released.rig import Application

pytestmark = pytest.mark.tier("ci")

BRISK = {"maintenance_interval_seconds": 0.1}


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def url(request, servers):
    return servers.url(request.param)


@pytest.fixture
async def driver(url, table_prefix):
    driver = driver_on(url, table_prefix)
    await change_schema(driver, driver.migrate)
    yield driver
    await change_schema(driver, driver.drop_schema)


@pytest.fixture
async def pq(driver):
    client = PortQueue(driver, **BRISK)
    yield client
    await client.shutdown()


@pytest.fixture
def released(released_checkout, url, table_prefix, driver):
    return Application(released_checkout, url, table_prefix, **BRISK)


async def test_a_released_worker_starts_a_snoozing_job_only_once_it_is_due(pq, released):
    async def snooze(job):
        raise Snooze(job.data)

    pq.create_queue("mail", handler=snooze)
    with released.worker(["mail"]) as worker:
        # Paused, it cannot take the jobs before they have snoozed.
        (instance,) = await eventually(pq.get_instances)
        await pq.pause_instance(instance.name)
        long, short = await pq.add_jobs([NewJob("mail", NEVER_SECONDS), NewJob("mail", 1.5)])
        await pq.run_until_idle()
        due_at = (await pq.get_job(short.job_id)).run_at
        await pq.resume_instance(instance.name)
        woken = await finished(pq, short)
    assert (worker.ran, worker.errors) == ([short.job_id], [])
    assert (woken.status, woken.retry_attempt) == (JobStatus.COMPLETED, 0)
    assert woken.started_at >= due_at > woken.created_at + timedelta(seconds=1)
    assert (await pq.get_job(long.job_id)).status is JobStatus.PENDING


async def test_a_released_worker_leaves_labelled_schedules_to_a_current_one(pq, released):
    period, ran = 0.2, []

    def note():
        ran.append(current_job())

    pq.create_queue("tasks", limiter=brisk())
    pq.task(note, name="declared", queue="tasks", every_seconds=period)
    await pq.upsert_schedule("stored", "tasks", task="declared", every_seconds=period)
    await pq.upsert_schedule("grouped", "mail", group="acme", every_seconds=period)
    await pq.upsert_schedule("plain", "mail", every_seconds=period)

    async def jobs_of(schedule):
        return [job for job in await pq.get_jobs(limit=1000) if job.schedule_name == schedule]

    async def each_has_ticked_thrice():
        return min([len(await jobs_of(name)) for name in ("declared", "stored", "grouped")]) >= 3

    with released.worker(["mail"]) as worker:
        worker.wait_until(lambda: len(worker.ran) >= 3)
        assert {job.schedule_name for job in await pq.get_jobs(limit=1000)} == {"plain"}
        began_at = await pq.get_time()  # The first tick's job is created some time after it fires.
        await pq.init()
        await eventually(each_has_ticked_thrice)
        for name in ("stored", "grouped", "plain"):
            await pq.remove_schedule(name)
        await pq.run_until_idle()
        jobs = await pq.get_jobs(limit=1000)
        worker.wait_for(job.id for job in jobs if job.queue == "mail")
    await pq.shutdown()

    assert worker.errors == []
    runs = [*worker.ran, *(job.id for job in ran)]
    assert len(runs) == len(set(runs))
    assert {job.id for job in jobs if job.schedule_name != "declared"} <= set(runs)
    for name, labels in {
        "declared": ("declared", None),
        "stored": ("declared", None),
        "grouped": (None, "acme"),
    }.items():
        ticks = await jobs_of(name)
        assert {(job.task, job.group) for job in ticks} == {labels}
        assert len(ticks) <= (ticks[0].created_at - began_at).total_seconds() / period + 2


async def test_a_released_handler_takes_a_tasks_job_as_plain_data(pq, released):
    added = await pq.task(lambda order_id: None, name="send", queue="mail").add(7)
    released.run("""
        pq.create_queue("mail", handler=lambda job: job.data)
        pq.sync.run_until_idle()
    """)
    assert await added.result(0) == {"order_id": 7}


DELETIONS = {
    "removes": 'pq.sync.remove_jobs(queue="gone")',
    "prunes": """
        import time

        pq.create_queue("gone", handler=print, retention=Retention(ttl_seconds=0))
        pq.sync.init()
        while pq.sync.get_jobs(queue="gone"):
            time.sleep(0.01)
    """,
}


@pytest.mark.parametrize("deletion", DELETIONS)
async def test_the_side_rows_of_jobs_that_a_released_process_deletes_are_swept(
    pq, driver, released, deletion
):
    async def fail_once(job):
        await job.set_progress(1)
        return 1 / job.retry_attempt

    async def owners():
        async with driver.transaction() as tx:
            return [
                {row[0] for row in (await tx.execute(Statement(f"SELECT job_id FROM {each}", (), True))).rows}
                for each in (driver.tables.tag, driver.tables.attempt, driver.tables.progress)
            ]

    async def only_the_kept_job_has_rows():
        return await owners() == [{added[0].job_id}] * 3

    for queue in ("kept", "gone"):
        await consume(pq, queue, fail_once)
    added = await pq.add_jobs(
        NewJob(queue, tags=["a", "b"], retry=Retry(max_attempts=2)) for queue in ("kept", "gone", "gone")
    )
    await all_finished(pq, added)
    await pq.shutdown()

    released.run(DELETIONS[deletion])
    assert await owners() == [{each.job_id for each in added}] * 3
    assert [job.id for job in await pq.get_jobs(tag="a")] == [added[0].job_id]
    await pq.init()
    await eventually(only_the_kept_job_has_rows)


async def test_a_released_worker_is_listed_as_one_that_ignores_limits(pq, released):
    await pq.pause_group("sync", "a")
    pq.create_queue("sync", handler=lambda job: None, groups=Groups())
    await pq.init()
    with released.worker(["sync"]):

        async def both():
            return len(found := await pq.get_instances()) == 2 and found

        limits = {each.name == pq.instance_name: each.limits for each in await eventually(both)}
        assert limits == {True: {"sync": QueueLimits(groups=Groups())}, False: {}}
