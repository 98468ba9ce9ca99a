"""Looking through jobs without their payloads, and changing only what was seen."""

import asyncio
import os
import threading
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from .. import Debounce, InvalidOptionsError, JobStatus, NewJob, Retry, SkipReason
from .._client.calls import browsing
from ..sql._ops import label_pages
from ._support import NEVER_SECONDS, add_numbered, all_finished, consume, eventually, finished, reaches

pytestmark = pytest.mark.asyncio(loop_scope="function")


async def fail(job):
    if job.data is not None:
        raise (KeyError if job.data == "key" else ConnectionError)(job.data)


def ids_of(added):
    return [each.job_id for each in added]


async def moment_between(pq):
    """Return a time that is later than all that has happened, and earlier than all that will."""

    async def passes(moment):
        return (now := await pq.get_time()) > moment and now

    start = await pq.get_time()
    moment = await eventually(lambda: passes(start))
    await eventually(lambda: passes(moment))
    return moment


async def test_ids_are_paged_in_both_directions(pq, queue):
    ids = ids_of(await add_numbered(pq, queue, 7))[::-1]
    await pq.cancel_jobs(ids[::2])
    for filters in ({}, {"queue": queue}, {"statuses": [JobStatus.PENDING, JobStatus.CANCELLED]}):
        assert await pq.get_job_ids(limit=3, **filters) == ids[:3]
        assert await pq.get_job_ids(limit=3, before=ids[2], **filters) == ids[3:6]
        assert await pq.get_job_ids(limit=3, after=ids[5], **filters) == ids[2:5]
        assert await pq.get_job_ids(limit=3, after=ids[1], **filters) == ids[:1]
    assert await pq.get_job_ids(statuses=[JobStatus.PENDING]) == ids[1::2]
    assert await pq.get_job_ids(statuses=[]) == await pq.get_job_ids(limit=0) == []


@pytest.mark.parametrize("queues", [3, 25])
async def test_a_status_is_paged_across_queues(pq, queues):
    ids = ids_of(await pq.add_jobs(NewJob(f"{'aAé'[n % 3]}{n // 3}") for n in [*range(queues)] * 2))[::-1]
    assert await pq.get_job_ids(statuses=[JobStatus.PENDING], limit=4, before=ids[0]) == ids[1:5]


@pytest.mark.needs("Labels")
@pytest.mark.parametrize("few_jobs", [0, 1000], ids=["common-status", "rare-status"])
async def test_a_status_that_few_of_a_labels_jobs_have_is_paged(pq, queue, few_jobs, monkeypatch):
    monkeypatch.setattr(label_pages, "_MOST_WALKED", 3)
    monkeypatch.setattr(label_pages, "_FEW_JOBS", few_jobs)
    ids = ids_of(await pq.add_jobs(NewJob(queue, task="t", group="g", tags=["a"]) for _ in range(30)))[::-1]
    wanted = [ids[1], ids[12], ids[13], ids[29]]
    await pq.cancel_jobs([*wanted, (await pq.add_job(queue, task="u", group="h", tags=["b"])).job_id])
    for label in ({"task": "t"}, {"group": "g", "queue": queue}, {"tag": "a", "task": "t"}):
        page = partial(pq.get_job_ids, statuses=[JobStatus.CANCELLED, JobStatus.FAILED], **label)
        assert await page(limit=1) == wanted[:1]
        assert await page(limit=3) == wanted[:3]
        assert await page(limit=3, before=wanted[1]) == wanted[2:]
        assert await page(limit=2, after=wanted[3]) == wanted[1:3]
        assert await page(limit=2, statuses=[JobStatus.FAILED]) == []


@pytest.mark.needs("Labels")
async def test_ids_are_paged_by_label(pq, queue):
    ids = ids_of(await pq.add_jobs(NewJob(queue, task="t", group="g", tags=["a"]) for _ in range(4)))[::-1]
    await pq.add_job(queue)
    for label in ({"task": "t"}, {"group": "g", "queue": queue}, {"tag": "a"}):
        assert await pq.get_job_ids(limit=2, before=ids[0], **label) == ids[1:3]
        assert await pq.get_job_ids(limit=2, after=ids[3], **label) == ids[1:3]
    (job,) = await pq.get_job_previews(ids[:1])
    assert (job.task, job.group) == ("t", "g")


async def test_a_preview_has_the_start_of_the_payload_and_the_error(pq, queue):
    await consume(pq, queue, fail)
    message = 'é ","traceback":"' + "x" * 300
    failed, completed = await all_finished(pq, await pq.add_jobs([NewJob(queue, message), NewJob(queue)]))
    short, long = await pq.get_job_previews([completed.id, "nonsense", failed.id])
    assert (short.data_preview, short.error, short.status) == ("null", None, JobStatus.COMPLETED)
    assert (long.data_preview[:3], long.data_preview[-2:], len(long.data_preview)) == ('"é ', "x…", 201)
    assert (long.error.type, long.error.message, long.error.traceback) == ("ConnectionError", message, "")
    assert (long.started_at, long.finished_at) == (failed.started_at, failed.finished_at)


async def test_every_failure_is_counted_and_found_by_its_kind(pq, queue, monkeypatch):
    monkeypatch.setattr(browsing, "_FAILURES_PER_READ", 2)
    await consume(pq, queue, fail)
    messages = ["503 for /orders/1", "key", "503 for /orders/22", "404 for /orders/1", "503 for /orders/3"]
    ids = [job.id for job in await all_finished(pq, await pq.add_jobs(NewJob(queue, m) for m in messages))]
    kinds = await pq.get_failure_kinds(queue)
    assert [(each.type, each.message, each.count) for each in kinds] == [
        ("ConnectionError", "503 for /orders/<n>", 3),
        ("ConnectionError", "404 for /orders/1", 1),
        ("KeyError", "'key'", 1),
    ]
    assert kinds[2].latest_job_id == ids[1]
    assert await pq.get_job_ids(queue=queue, failure_kind=kinds[0].key) == ids[::-2]
    assert await pq.get_job_ids(queue=queue, failure_kind=kinds[0].type_key, limit=3) == ids[:1:-1]
    assert await pq.get_job_ids(queue=queue, failure_kind=kinds[0].key, after=ids[0], limit=1) == [ids[2]]


async def test_as_of_leaves_out_what_came_to_its_status_later(pq, queue):
    kept, revived = ids_of(await add_numbered(pq, queue, 2))
    await pq.cancel_job(revived)
    moment = await moment_between(pq)
    await pq.retry_job(revived)
    late = (await pq.add_job(queue)).job_id
    assert await pq.get_job_ids(statuses=[JobStatus.PENDING], as_of=moment, limit=1) == [kept]
    report = await pq.change_jobs("remove", [kept, revived, late], as_of=moment)
    assert (report.changed, report.skipped) == (1, {SkipReason.MOVED_ON: 2})
    assert await pq.get_job_ids() == [late, revived]


async def test_a_job_that_has_failed_again_is_not_retried_twice(pq, queue):
    await consume(pq, queue, fail)
    added = await pq.add_job(queue, "key")
    await finished(pq, added)
    moment = await moment_between(pq)
    assert (await pq.change_jobs("retry", [added.job_id], as_of=moment)).changed == 1
    await finished(pq, added)
    assert (await pq.change_jobs("retry", [added.job_id], as_of=moment)).skipped == {SkipReason.MOVED_ON: 1}


@pytest.mark.needs("JobDetails", "Browsing")
async def test_a_run_that_fails_after_as_of_has_moved_on(pq, queue):
    release = asyncio.Event()

    async def fail_later(job):
        await release.wait()
        raise KeyError

    await consume(pq, queue, fail_later)
    added = await pq.add_job(queue, retry=Retry(max_attempts=2, delay_seconds=NEVER_SECONDS))
    await reaches(pq, added.job_id, JobStatus.ACTIVE)
    moment = await moment_between(pq)
    release.set()
    await reaches(pq, added.job_id, JobStatus.RETRY)
    assert await pq.get_job_ids(as_of=moment) == []


async def test_each_job_that_is_skipped_has_a_reason(pq, queue):
    ids = []
    for _ in range(4):
        ids.append((await pq.add_job(queue, singleton_key="one")).job_id)
        await pq.cancel_job(ids[-1])
    await pq.remove_job(ids[0])
    report = await pq.change_jobs("retry", [*ids, (await pq.add_job(queue)).job_id])
    assert report.changed == 1
    assert report.skipped == {SkipReason.GONE: 1, SkipReason.SINGLETON_KEY: 2, SkipReason.MOVED_ON: 1}
    assert (await pq.change_jobs("cancel", ids, statuses=[JobStatus.ACTIVE])).changed == 0


@pytest.mark.needs("Dependencies", "Searching")
async def test_a_job_whose_parent_has_not_completed_is_skipped_for_that(pq, queue):
    parent = await pq.add_job(queue)
    child = await pq.add_job(queue, after=[parent])
    assert (await pq.get_job_previews([child.job_id]))[0].blocked
    assert await pq.get_dependent_ids(parent.job_id) == [child.job_id]
    await pq.cancel_job(parent.job_id)
    assert (await pq.change_jobs("retry", [child.job_id])).skipped == {SkipReason.DEPENDENCY: 1}


@pytest.mark.needs("Presence", "Browsing")
async def test_a_cancelled_job_is_stopping_until_its_handler_returns(make_client, queue):
    worker, pq = make_client(abort_grace_seconds=0.01), make_client()
    started, release, seen = threading.Event(), threading.Event(), []

    def ignore_the_signal(job):
        seen.append(job)
        started.set()
        release.wait(60)

    async def has_stopped():
        return not (await pq.get_job_previews(ids))[0].stopping

    await consume(worker, queue, ignore_the_signal, lock_duration_seconds=3)
    ids = ids_of([await pq.add_job(queue)])
    try:
        await eventually(started.is_set)
        await pq.cancel_jobs(ids)
        assert not await has_stopped()
        await eventually(lambda: seen[0].signal.aborted)
        assert (await pq.change_jobs("retry", ids)).skipped == {SkipReason.STOPPING: 1}
    finally:
        release.set()
    await eventually(has_stopped)
    assert (await pq.change_jobs("retry", ids)).changed == 1


@pytest.mark.needs("Searching", "Debouncing")
async def test_jobs_are_found_by_a_key_or_a_part_of_their_id(pq, queue):
    key = "50% 'é\""
    debounce = Debounce(key=key)
    options = [
        {"idempotency_key": key},
        {"singleton_key": key},
        {"debounce": debounce},
        {"singleton_key": "5"},
    ]
    ids = ids_of([await pq.add_job(queue, **each) for each in options])
    await pq.cancel_job(ids[1])
    assert await pq.find_job_ids(key) == ids[2::-1]
    assert await pq.find_job_ids(ids[0][-12:].upper()) == [ids[0]]
    assert await pq.find_job_ids("50%") == await pq.find_job_ids(ids[0][-4:]) == []


@pytest.mark.needs("Searching", "Labels")
async def test_tasks_are_counted(pq, queue):
    @pq.task(name="divide", queue=queue)
    async def divide(by: int) -> float:
        return 1 / by

    await pq.add_jobs([divide.new(0), divide.new(1), divide.new(2), NewJob("other")])
    await pq.run_until_idle()
    await divide.add(3)
    (stats,) = await pq.get_task_stats()
    assert (stats.name, stats.queue, stats.completed, stats.failed) == ("divide", queue, 2, 1)
    assert stats.counts[JobStatus.PENDING] == 1
    await moment_between(pq)
    (stats,) = await pq.get_task_stats(period_seconds=0.001)
    assert (stats.completed, stats.counts[JobStatus.COMPLETED]) == (0, 2)
    for newest, of_the_task in {1: 1, 2: 1, 3: 2, 5: 4, 6: 4}.items():
        (stats,) = await pq.get_task_stats(among_newest=newest)
        assert (stats.counts[JobStatus.PENDING], sum(stats.counts.values())) == (1, of_the_task)


@pytest.mark.needs("Presence")
async def test_processes_that_share_a_name_are_listed_one_by_one(make_client, queue):
    first, second = (make_client(instance_name=queue) for _ in range(2))

    async def listed():
        return [
            (each.pid, each.queues) for each in await first.get_processes() if each.instance_name == queue
        ]

    async def both_listed():
        return len(found := await listed()) > 1 and found

    await consume(first, "a", fail)
    await consume(second, "b", fail)
    assert await eventually(both_listed) == [(os.getpid(), ["a"]), (os.getpid(), ["b"])]
    await first.pause_instance(queue)
    assert [each.alive for each in await first.get_instances()] == [True]
    await second.shutdown()
    assert await listed() == [(os.getpid(), ["a"])]
    await first.shutdown()
    assert [each.alive for each in await first.get_instances()] == [False]


@pytest.mark.needs("Browsing")
async def test_exact_throughput_spans_the_whole_time_and_no_more(pq, queue):
    await consume(pq, queue, fail)
    await finished(pq, await pq.add_job(queue))
    before = await pq.get_time()
    periods = await pq.get_throughput([queue], period_seconds=3600, periods=3, exact=True)
    assert before <= periods[0].start + timedelta(hours=3) <= await pq.get_time()
    assert (len(periods), sum(each.completed for each in periods)) == (4, 1)


async def test_wrong_arguments_are_named(pq):
    for call, cause in [
        (lambda: pq.get_job_ids(after="1"), "after must be a job's id"),
        (lambda: pq.get_job_ids(failure_kind="a"), "needs queue"),
        (lambda: pq.get_job_ids(as_of=datetime.now(UTC).replace(tzinfo=None)), "time zone"),
        (lambda: pq.change_jobs("drop", []), "action must be"),
    ]:
        with pytest.raises(InvalidOptionsError, match=cause):
            await call()
