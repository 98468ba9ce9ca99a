"""A database that an earlier release left is upgraded and worked. If this fails, write a migration."""

import pytest

from portqueue import JobStatus, load_driver
from portqueue.conformance._support import brisk, eventually, reaches
from portqueue.conformance.conftest import change_schema, driver_on
from tests.stored import contents, features
from tests.stored.catalog import describe
from tests.stored.contents import JOBS, PAUSED_QUEUE, QUEUE
from tests.stored.loading import VERSIONS, dropped_afterwards, jobs_by_case

ADDED_FIELDS = [
    "queue", "data", "priority", "retry", "timeout_seconds", "expire_in_seconds",
    "idempotency_key", "singleton_key", "metadata",
]  # fmt: skip


@pytest.fixture(params=VERSIONS, ids="version_{}".format)
def version(request):
    return request.param


def fields(job, names=ADDED_FIELDS):
    return {name: getattr(job, name) for name in names}


async def test_an_upgraded_schema_equals_a_fresh_one(upgraded, portqueue_url, table_prefix):
    async with dropped_afterwards(driver_on(portqueue_url, f"fresh_{table_prefix}")) as fresh:
        await change_schema(fresh, fresh.migrate)
        assert await describe(upgraded) == await describe(fresh)


@pytest.mark.parametrize("engine", ["sqlite", "postgresql", "mysql", "oracle"])
def test_a_released_version_is_frozen(engine, version):
    statements = load_driver(f"{engine}://localhost/shop").migration_statements(0, version)
    dump = (contents.FOLDER / f"version_{version}" / f"{engine}.sql").read_text(encoding="utf-8")
    assert dump.startswith("\n".join(f"{sql};\n" for sql in statements))


async def test_jobs_read_back_whole_and_their_keys_still_hold(pq):
    stored = await jobs_by_case(pq)
    assert {job.status for job in stored.values()} == set(JobStatus)
    for case, (added, status) in JOBS.items():
        job = stored[case]
        assert (job.status, fields(job)) == (status, fields(added))
        assert job.return_value == (contents.RESULT if case == "completed" else None)
        assert (job.finished_at is not None) == status.finished
        times = [time for time in (job.created_at, job.started_at, job.finished_at) if time]
        assert times == sorted(times)
        assert {time.date() for time in times} == {contents.MADE_ON}

        repeat = await pq.add_job(job.queue, idempotency_key=job.idempotency_key)
        assert (repeat.job_id, repeat.deduplicated) == (job.id, True)
        rival = await pq.add_job(job.queue, singleton_key=job.singleton_key)
        assert (rival.job_id == job.id) == rival.deduplicated == (not status.finished)

    for error in (stored["failed"].error, stored["retrying"].error):
        assert (error.type, error.message) == ("ValueError", contents.TEXT)
        assert error.traceback.endswith(f"ValueError: {contents.TEXT}\n")
    running = stored["running"]
    assert (running.stalled, running.instance_name) == (True, contents.INSTANCE)
    assert (running.locked_until - running.started_at).total_seconds() >= contents.HOUR  # from its lease
    assert [(each.name, each.paused) for each in await pq.get_instances()] == [
        (contents.PAUSED_INSTANCE, True)
    ]


async def test_a_worker_takes_up_where_the_old_one_stopped(pq):
    before, attempts = await jobs_by_case(pq), []

    async def handle(job):
        if job.schedule_name is None:
            attempts.append((job.data["case"], job.retry_attempt))
        return job.data

    for queue in (QUEUE, PAUSED_QUEUE):
        pq.create_queue(queue, handler=handle, limiter=brisk(lock_duration_seconds=1))
    await pq.init()

    expected = {"delayed": 0, "due": 0, "retrying": 1, "running": 0}
    for case in expected:
        job = await reaches(pq, before[case].id, JobStatus.COMPLETED)
        assert (job.return_value, job.stall_count) == (contents.data_of(case), int(case == "running"))
    await reaches(pq, before["expiring"].id, JobStatus.EXPIRED)

    async def fired():
        return (await jobs_by_case(pq)).get("scheduled")

    tick = await reaches(pq, (await eventually(fired)).id, JobStatus.COMPLETED)
    assert (tick.schedule_name, tick.return_value) == (contents.SCHEDULE, contents.data_of("scheduled"))
    assert fields(tick, contents.OPTIONS) == contents.OPTIONS
    [schedule] = [each for each in await pq.get_schedules() if each.name not in features.SCHEDULES]
    assert (schedule.cron, schedule.timezone) == (contents.CRON, contents.TIMEZONE)
    assert schedule.next_run_at > schedule.last_run_at > before["due"].created_at

    assert sorted(attempts) == sorted(expected.items())
    after = await jobs_by_case(pq)
    for case in JOBS.keys() - {*expected, "expiring"}:
        assert after[case] == before[case]
    await pq.resume_queue(PAUSED_QUEUE)
    await reaches(pq, before["paused"].id, JobStatus.COMPLETED)
