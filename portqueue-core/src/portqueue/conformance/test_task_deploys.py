"""Workers whose code differs, as in a rolling deploy."""

import asyncio

import pytest

from .. import JobStatus, NewJob, PortQueueEvent, Retry, current_job
from ._support import NEVER_SECONDS, PATIENCE_SECONDS, brisk, climbs_to, counts, eventually, record

pytestmark = [pytest.mark.asyncio(loop_scope="function"), pytest.mark.needs("Labels")]


@pytest.mark.timeout(900)
async def test_jobs_of_an_unknown_task_wait_for_a_worker_that_knows_it(make_client, queue, caplog):
    old, new, runs, ahead = make_client(), make_client(), [], 10_000

    async def run(number: int):
        runs.append((number, current_job().retry_attempt))

    known = old.task(run, name="known", queue=queue)
    await old.add_jobs([NewJob(queue, {"number": number}, task="added") for number in range(ahead)])
    nameless = await old.add_job(queue, "no task")
    added = await known.add(-1)
    await old.run_until_idle()
    await added.result(0)
    assert await counts(old, queue) == {JobStatus.PENDING: ahead + 1, JobStatus.COMPLETED: 1}
    waiting = []
    while page := await old.get_jobs(task="added", limit=500, before=waiting[-1].id if waiting else None):
        waiting += page
    assert len(waiting) == ahead
    assert sum(job.started_at is not None for job in waiting) <= 10
    assert caplog.text.count("does not know the task 'added'") == 1
    assert caplog.text.count("no handler for jobs that name no task") == 1

    await old.init()
    new.create_queue(queue, limiter=brisk(concurrency=100))
    new.task(run, name="added", queue=queue)
    await new.init()
    await climbs_to(ahead + 1, lambda: len(runs))
    await new.run_until_idle()
    assert sorted(runs) == [(number, 0) for number in range(-1, ahead)]
    assert (await old.get_job(nameless.job_id)).status is JobStatus.PENDING


async def test_an_unknown_task_keeps_its_attempts_and_runs_once_it_is_declared(pq, queue, caplog):
    pq.task(print, name="other", queue=queue)
    added = await pq.add_job(queue, task="later", retry=Retry(max_attempts=1))
    await pq.init()
    await eventually(lambda: "does not know the task 'later'" in caplog.text)
    pq.task(lambda: "ran", name="later", queue=queue)
    job = await pq.wait_for_job(added.job_id, timeout_seconds=PATIENCE_SECONDS)
    assert (job.return_value, job.retry_attempt, await pq.get_attempts(job.id)) == ("ran", 0, [])


def worker_with(make_client, queue, name="tick", **timing):
    client = make_client(maintenance_interval_seconds=0.1)
    client.task(lambda: None, name=name, queue=queue, **timing)
    return client


async def test_a_declared_schedule_makes_one_job_for_each_tick(make_client, queue):
    workers = [worker_with(make_client, queue, every_seconds=0.2, priority=4) for _ in range(2)]
    done = []
    for worker in workers:
        worker.on(PortQueueEvent.JOB_COMPLETED, done.append)
        await worker.init()
    (schedule,) = await workers[0].get_schedules()
    assert (schedule.name, schedule.task, schedule.every_seconds) == ("tick", "tick", 0.2)
    await eventually(lambda: len(done) >= 3)
    jobs = await workers[0].get_jobs(task="tick")
    assert {(job.schedule_name, job.priority) for job in jobs} == {("tick", 4)}
    span = (jobs[0].created_at - jobs[-1].created_at).total_seconds()
    assert len(jobs) <= span / 0.2 + 2


async def test_a_changed_schedule_does_not_flap_while_old_workers_run_or_restart(make_client, queue):
    async def stored():
        return [(each.cron, each.next_run_at) for each in await old.get_schedules()]

    async def stored_if_changed():
        return (found := await stored())[0][0] == "0 4 1 1 *" and found

    old = worker_with(make_client, queue, cron="0 3 1 1 *")
    await old.init()
    await eventually(stored)
    await worker_with(make_client, queue, cron="0 4 1 1 *").init()
    changed = await eventually(stored_if_changed)
    await worker_with(make_client, queue, cron="0 3 1 1 *").init()
    for _ in range(5):
        assert await stored() == changed
        await asyncio.sleep(0.06)


async def test_a_schedule_stops_with_its_last_worker_and_others_stay(make_client, queue):
    old, new = worker_with(make_client, queue, every_seconds=0.05), worker_with(make_client, queue)
    other_application = worker_with(make_client, f"{queue}-2", "theirs", every_seconds=NEVER_SECONDS)
    await new.upsert_schedule("by hand", queue, task="tick", every_seconds=NEVER_SECONDS)
    fired = record(new, PortQueueEvent.SCHEDULE_FIRED)
    for worker in (old, other_application, new):
        await worker.init()
    await eventually(lambda: new.get_jobs(task="tick"))
    await old.shutdown()

    async def only_the_others_are_listed():
        return [each.name for each in await new.get_schedules()] == ["by hand", "theirs"]

    await eventually(only_the_others_are_listed)
    assert fired == []


async def test_a_stored_schedule_gives_its_jobs_their_labels(pq, queue):
    seen = []
    pq.task(lambda region: seen.append((region, current_job().group)), name="report", queue=queue)
    await pq.init()
    labels = {"task": "report", "group": "g", "tags": ["a"]}
    info = await pq.upsert_schedule("eu", queue, {"region": "eu"}, every_seconds=0.05, **labels)
    assert {name: getattr(info, name) for name in labels} == labels
    await eventually(lambda: len(seen) >= 2)
    assert set(seen) == {("eu", "g")}
    assert await pq.get_jobs(tag="a")
