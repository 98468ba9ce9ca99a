"""Concurrency and rates that hold across workers."""

import asyncio
import threading
import time
from datetime import timedelta

import pytest

from .. import FleetLimit, Groups, JobStatus, Limiter, NewJob, current_job
from ..spec import Claim, ClaimRequest, Flow, OutcomeRecord
from ._flow_support import Meter, Turnstile, in_groups, start_worker
from ._store import HOUR_MS, Store, promptly
from ._support import LOCK_SECONDS, NEVER_SECONDS, all_finished, brisk, counts, eventually, finished

pytestmark = [pytest.mark.asyncio(loop_scope="function"), pytest.mark.needs("FlowControl")]

ONE_AT_A_TIME = pytest.mark.parametrize(
    "limit",
    [
        {"fleet_limit": FleetLimit(concurrency=1)},
        {"groups": Groups(concurrency=1)},
        {"groups": Groups(ordered=True)},
    ],
    ids=["fleet", "group", "ordered"],
)


async def test_workers_share_a_limit_and_each_groups_own(pq, make_client, queue):
    meter = Meter(0.02)
    added = await pq.add_jobs(in_groups(queue, "aaab-c" * 8))
    for _ in range(3):
        await start_worker(
            make_client,
            queue,
            meter.handle,
            fleet_limit=FleetLimit(concurrency=5),
            groups=Groups(concurrency=2),
        )
    await all_finished(pq, added)
    assert (meter.most["*"], meter.most["a"], len(meter.started)) == (5, 2, 48)
    assert max(meter.most["b"], meter.most["c"]) <= 2


async def test_a_job_that_is_held_back_stays_pending_and_is_not_prefetched(pq, make_client, queue):
    jobs = Turnstile()
    await pq.add_jobs([NewJob(queue, number, priority=number) for number in range(5)])
    limiter = brisk(concurrency=3, batch_size=50)
    await start_worker(make_client, queue, jobs.handle, limiter, fleet_limit=FleetLimit(concurrency=2))
    await jobs.has_started(4, 3)
    assert await counts(pq, queue) == {JobStatus.ACTIVE: 2, JobStatus.PENDING: 3}
    assert [job.started_at for job in await pq.get_jobs(statuses=[JobStatus.PENDING])] == [None] * 3
    jobs.release(4)
    await jobs.has_started(4, 3, 2)


@pytest.mark.parametrize("of_groups", [False, True], ids=["fleet", "group"])
async def test_no_window_holds_more_starts_than_the_rate(pq, make_client, queue, of_groups):
    rate = {"rate_max": 3, "rate_duration_seconds": timedelta(milliseconds=200)}
    limit = {"groups": Groups(**rate)} if of_groups else {"fleet_limit": FleetLimit(**rate)}
    added = await pq.add_jobs(in_groups(queue, "ab" * 7 if of_groups else "a" * 10))
    never_polls = Limiter(concurrency=2, poll_interval_seconds=NEVER_SECONDS)
    for _ in range(2):
        await start_worker(make_client, queue, Meter(0).handle, never_polls, **limit)
    jobs = await all_finished(pq, added)
    for group in {job.group for job in jobs}:
        starts = sorted(job.started_at for job in jobs if job.group == group)
        assert (
            min(later - first for first, later in zip(starts, starts[3:], strict=False))
            > rate["rate_duration_seconds"]
        )


async def test_a_rate_counts_from_when_a_slow_claim_reaches_its_handlers(pq, queue, monkeypatch):
    starts, driver = [], pq._connections.driver
    claim = driver.exchange_limited

    def slow_at_first(*args):
        unstored, claimed = yield from claim(*args)
        if claimed and claimed.jobs and not starts:
            time.sleep(0.3)
        return unstored, claimed

    monkeypatch.setattr(driver, "exchange_limited", slow_at_first)
    rate = FleetLimit(rate_max=1, rate_duration_seconds=0.6)
    pq.create_queue(queue, handler=lambda job: starts.append(time.monotonic()), fleet_limit=rate)
    await pq.add_jobs([NewJob(queue), NewJob(queue)])
    await pq.run_until_idle()
    assert starts[1] - starts[0] > 0.45


async def test_a_rate_outlasts_its_worker_and_its_jobs(pq, make_client, queue):
    jobs, limit = Turnstile(), FleetLimit(rate_max=1, rate_duration_seconds=NEVER_SECONDS)
    first, _ = await pq.add_jobs([NewJob(queue, 1), NewJob(queue, 2)])
    jobs.release(1, 2)
    worker = await start_worker(make_client, queue, jobs.handle, fleet_limit=limit)
    await finished(pq, first)
    await worker.shutdown()
    await pq.remove_job(first.job_id)
    await start_worker(make_client, queue, jobs.handle, fleet_limit=limit)
    await jobs.has_started(1)


async def test_limits_hold_for_tasks(pq, queue):
    meter = Meter()

    @pq.task(name="call", queue=queue)
    async def call():
        await meter.handle(current_job())

    pq.create_queue(queue, groups=Groups(concurrency=2))
    await pq.add_jobs([NewJob(queue, task="unknown", group=group) for group in "aab"])
    await pq.add_jobs([call.using(group="a").new() for _ in range(6)])
    await pq.run_until_idle()
    assert (meter.most["a"], len(meter.started)) == (2, 6)
    assert await counts(pq, queue) == {JobStatus.COMPLETED: 6, JobStatus.PENDING: 3}


@ONE_AT_A_TIME
@pytest.mark.parametrize("end", ["cancel", "timeout", "complete in tx"])
async def test_a_place_stays_taken_until_the_handler_has_ended(pq, make_client, driver, queue, limit, end):
    started, may_end = [], threading.Event()

    def stubborn(job):
        started.append(job)
        may_end.wait(NEVER_SECONDS)

    options = {"timeout_seconds": 0.05} if end == "timeout" else {}
    first, second = await pq.add_jobs([*in_groups(queue, ["a1"], **options), *in_groups(queue, ["a2"])])
    try:
        for _ in range(2):
            await start_worker(make_client, queue, stubborn, **limit)
        await eventually(lambda: started)
        if end == "cancel":
            await pq.cancel_job(first.job_id)
        elif end == "complete in tx":
            async with driver.transaction() as tx:
                await started[0].complete(tx=tx)
        await finished(pq, first)
        await pq.remove_job(first.job_id)
        await asyncio.sleep(0.3)
        assert len(started) == 1
    finally:
        may_end.set()
    assert (await pq.wait_for_job(second.job_id, timeout_seconds=10)).status is JobStatus.COMPLETED


@pytest.mark.needs("concurrent_writes")
async def test_a_cancel_that_commits_late_keeps_the_place_for_the_renewed_lock(pq, driver, pool, queue):
    store, flow = Store(driver, pool, queue), Flow(fleet=FleetLimit(concurrency=1))

    async def claim(**fields):
        request = store.request(**fields)
        _, claimed = await store.run(driver.exchange_limited, queue, [], request, flow)
        return [Claim(job.id, request.token) for job in claimed.jobs]

    await store.add_many(2)
    (running,) = await claim(lock_ms=1)
    async with store.uncommitted(driver.cancel_job(running.job_id), commit=True):
        await promptly(store.run(driver.renew, {running: HOUR_MS}))
    await store.run(driver.check_in, "worker", [], 0)
    await store.run(driver.sweep_limits)
    assert await claim() == []
    await store.run(driver.free_places, queue, [running])
    assert len(await claim()) == 1


@pytest.mark.parametrize("is_lost", [False, True], ids=["stored", "lost"])
async def test_a_place_is_reused_only_if_its_outcome_is_stored(pq, driver, pool, queue, is_lost):
    store, flow = Store(driver, pool, queue), Flow(fleet=FleetLimit(concurrency=2), may_reuse_places=True)
    first = (await store.superseded())[0] if is_lost else await store.active()
    ended = [OutcomeRecord(claim, JobStatus.COMPLETED) for claim in (first, await store.active())]
    waiting = await store.add_many(3)
    unstored, claimed = await store.run(driver.exchange_limited, queue, ended, store.request(2), flow)
    assert list(unstored) == [first] * is_lost
    assert [job.id for job in claimed.jobs] == waiting[: 1 if is_lost else 2]
    assert (await counts(pq, queue))[JobStatus.ACTIVE] == 2


async def test_a_busy_worker_soon_sees_that_others_have_taken_its_limit(pq, make_client, driver, pool, queue):
    store, ran = Store(driver, pool, queue), []

    async def handler(job):
        ran.append(await pq.add_job(queue))

    await store.add_many(3)
    await start_worker(
        make_client, queue, handler, brisk(concurrency=1), fleet_limit=FleetLimit(concurrency=1)
    )
    await eventually(lambda: len(ran) > 5)
    await eventually(lambda: store.claim(1))  # The worker may take all that one claim can see.

    async def has_stopped():
        before = len(ran)
        await asyncio.sleep(0.3)
        return len(ran) == before

    await eventually(has_stopped)


@ONE_AT_A_TIME
async def test_a_handler_that_obeys_a_cancel_frees_its_place_at_once(pq, make_client, queue, limit):
    first, second = await pq.add_jobs(in_groups(queue, ["a1", "a2"]))
    jobs, limiter = Turnstile(), brisk(concurrency=2, lock_duration_seconds=NEVER_SECONDS)
    worker = await start_worker(make_client, queue, jobs.handle, limiter, **limit)
    await jobs.has_started("a1")
    jobs.release("a2")
    await worker.cancel_job(first.job_id)
    assert (await finished(pq, second)).status is JobStatus.COMPLETED


async def test_a_job_that_is_held_back_expires_on_time(pq, make_client, queue):
    jobs, worker = Turnstile(), make_client(maintenance_interval_seconds=0.05)
    await pq.add_job(queue, "a1", group="a")
    worker.create_queue(queue, handler=jobs.handle, groups=Groups(ordered=True), limiter=brisk(concurrency=2))
    await worker.init()
    expiring = await pq.add_job(queue, "a2", group="a", expire_in_seconds=0.05)
    await pq.add_job(queue, "a3", group="a")
    assert (await finished(pq, expiring)).status is JobStatus.EXPIRED
    jobs.release("a1")
    await jobs.has_started("a1", "a3")


async def test_a_workers_own_rate_leaves_the_rest_of_the_fleets_to_others(pq, make_client, queue):
    jobs, limit = Turnstile(), FleetLimit(rate_max=3, rate_duration_seconds=NEVER_SECONDS)
    limiter = brisk(concurrency=5, rate_max=2, rate_duration_seconds=NEVER_SECONDS)
    await pq.add_jobs([NewJob(queue, number) for number in range(5)])
    for started in (2, 3):
        await start_worker(make_client, queue, jobs.handle, limiter, fleet_limit=limit)
        await jobs.has_started(*range(started))


@pytest.mark.needs("notifies")
async def test_a_freed_place_goes_at_once_to_a_worker_that_knows_the_next_task(pq, make_client, queue):
    jobs, never_polls = Turnstile(), Limiter(concurrency=2, poll_interval_seconds=NEVER_SECONDS)

    async def run():
        await jobs.handle(NewJob(queue, current_job().task))

    await pq.add_jobs([NewJob(queue, task=task) for task in ("old", "new")])
    await pq.add_job(queue, task="new", priority=1)
    for task in ("old", "new"):
        worker = make_client()
        worker.task(name=task, queue=queue)(run)
        worker.create_queue(queue, limiter=never_polls, fleet_limit=FleetLimit(concurrency=1))
        await worker.init()
        await jobs.has_started("old")
    jobs.release("old")
    await jobs.has_started("old", "new")


async def test_a_dead_workers_place_comes_back_when_its_lock_lapses(pq, make_client, driver, pool, queue):
    dead = await pq.add_jobs(in_groups(queue, ["a1", "c1"]))
    request = ClaimRequest(queue=queue, limit=2, token="d" * 16, lock_ms=1000, instance_name="dead")
    await pool.run(lambda: driver.exchange_limited(queue, [], request, Flow(groups=Groups(concurrency=1))))
    await pq.cancel_job(dead[1].job_id)
    added = await pq.add_jobs(in_groups(queue, ["a2", "c2", "b1"]))
    limiter = brisk(concurrency=5, lock_duration_seconds=LOCK_SECONDS)
    claimed_at = (await pq.get_job(dead[0].job_id)).started_at
    await start_worker(make_client, queue, Meter(0).handle, limiter, groups=Groups(concurrency=1))
    a1, a2, c2, b1 = await all_finished(pq, [dead[0], *added])
    first, second = sorted([a1, a2], key=lambda job: job.started_at)
    assert b1.started_at <= first.started_at <= first.finished_at <= second.started_at
    assert min(first.started_at, c2.started_at) - claimed_at >= timedelta(seconds=1)


@pytest.mark.needs("notifies")
@pytest.mark.parametrize("cause", ["shutdown", "another group's turn"])
async def test_a_freed_place_is_used_at_once_by_a_worker_that_has_a_slot(pq, make_client, queue, cause):
    jobs, options = Turnstile(), {"groups": Groups(concurrency=1)}
    never_polls = Limiter(concurrency=1, poll_interval_seconds=NEVER_SECONDS)
    await pq.add_jobs(in_groups(queue, ["a1", "a2"]))
    holder = await start_worker(make_client, queue, jobs.handle, never_polls, **options)
    await jobs.has_started("a1")
    await start_worker(make_client, queue, jobs.handle, never_polls, **options)
    if cause == "shutdown":
        asyncio.get_running_loop().call_later(0.1, jobs.release, "a1")
        await holder.shutdown()
        await jobs.has_started("a1", "a2")
    else:
        await make_client(notify=False).add_jobs(in_groups(queue, ["b1"]))
        jobs.release("a1")
        await jobs.has_started("a1", "a2", "b1")


@ONE_AT_A_TIME
async def test_a_suspect_gets_a_place_before_the_backlog(pq, make_client, driver, pool, queue, limit):
    jobs = Turnstile()
    await pq.add_jobs(in_groups(queue, ["a1", "a2", "a3"]))
    await start_worker(make_client, queue, jobs.handle, **limit)
    await jobs.has_started("a1")
    request = ClaimRequest(queue=queue, limit=1, token="s" * 16, lock_ms=60_000, instance_name="other")
    _, claimed = await pool.run(lambda: driver.exchange([], request))
    suspect = OutcomeRecord(Claim(claimed.jobs[0].id, request.token), JobStatus.PENDING, suspect=True)
    await pool.run(lambda: driver.exchange([suspect], None))
    await jobs.has_started("a1")
    jobs.release("a1", "a2", "a3")
    await eventually(lambda: len(jobs.started) == 3)
    assert jobs.started == ["a1", "a2", "a3"]
