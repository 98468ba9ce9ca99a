"""Limits and order, across real processes that race, die and freeze."""

import asyncio
import time
from itertools import accumulate

import pytest

from .. import Groups, JobStatus, NewJob
from ..sql import SqlDriver
from ._flow_support import Meter, in_groups, start_worker
from ._processes import spawn_fixture  # noqa: F401
from ._support import LOCK_SECONDS, all_finished, brisk, climbs_to, counts, eventually, finished

pytestmark = [pytest.mark.asyncio(loop_scope="function"), pytest.mark.needs("FlowControl", "multi_process")]

_RACERS = 4
_FEW_SECONDS = 15


def most_at_once(runs):
    steps = sorted(step for _, began, ended in runs for step in ((began, 1), (ended, -1)))
    return max(accumulate(change for _, change in steps))


@pytest.mark.timeout(300)  # Four polling processes keep a slow server busy.
@pytest.mark.parametrize(
    ("limit", "of_group"), [(1, False), (3, True), (50, False)], ids=["fleet-1", "group-3", "fleet-50"]
)
async def test_racing_processes_never_pass_a_limit(pq, driver, capabilities, spawn, queue, limit, of_group):
    limits = (
        {"groups": {"concurrency": limit}} if of_group else {"groups": {}, "fleet": {"concurrency": limit}}
    )
    options = {"queues": {queue: "time_run"}, "limiter": {"concurrency": limit // 2 + 1}, **limits}
    racers = [await spawn("work_within_limits", **options) for _ in range(_RACERS)]
    for racer in racers:
        await racer.reports("ready")

    def reported(kind):
        return [each for racer in racers for each in racer.reported(kind)]

    def some_jobs(**options):
        return [NewJob(queue, group="a" if of_group else f"g{n % 7}", **options) for n in range(limit + 2)]

    async def commit_late(meanwhile):
        """These are older and more urgent than the jobs that have started by the time they show."""
        async with driver.transaction() as tx:
            await pq.add_jobs(some_jobs(priority=1), tx=tx)
            if capabilities.concurrent_writes:
                await meanwhile()
        if not capabilities.concurrent_writes:
            await meanwhile()

    async def fill_every_place():
        await pq.add_jobs(some_jobs())
        await eventually(lambda: len(reported("started")) >= limit)

    await commit_late(fill_every_place)
    await asyncio.sleep(0.2)
    for racer in racers:
        racer.release("all")
    for _ in range(5):
        await commit_late(lambda: pq.add_jobs(some_jobs()))
    await climbs_to(12 * (limit + 2), lambda: len(reported("ran")))
    assert most_at_once(reported("ran")) == limit
    assert len(set(reported("started"))) == len(reported("started"))


@pytest.mark.parametrize("fate", ["killed", "frozen"])
async def test_an_ordered_head_whose_worker_is_lost_runs_again_before_the_next(
    pq, make_client, capabilities, spawn, queue, fate
):
    if fate == "frozen" and not capabilities.concurrent_writes:
        pytest.skip("a process that freezes in a write blocks all others")
    head = await pq.add_job(queue, "a1", group="a")
    limiter = {"lock_duration_seconds": LOCK_SECONDS}
    holder = await spawn(
        "work_within_limits", queues={queue: "hold"}, limiter=limiter, groups={"ordered": True}
    )
    await holder.reports("started")
    meter, others = Meter(), await pq.add_jobs(in_groups(queue, ["a2", "a3", "b1"], priority=5))
    await start_worker(
        make_client, queue, meter.handle, brisk(concurrency=5, **limiter), groups=Groups(ordered=True)
    )
    await finished(pq, others[-1])
    await (holder.kill() if fate == "killed" else holder.freeze())
    await all_finished(pq, [head, *others])
    assert ([job.data for job in meter.started], meter.most["a"]) == (["b1", "a1", "a2", "a3"], 1)


@pytest.mark.needs("concurrent_writes")
@pytest.mark.parametrize("holding", ["the gate", "an outcome"])
async def test_a_worker_that_freezes_in_a_claim_holds_others_up_for_seconds(
    pq, make_client, driver, spawn, queue, holding
):
    if getattr(type(driver), "limit_idle_time", None) in (None, SqlDriver.limit_idle_time):
        pytest.skip("the driver has no limit_idle_time to end a silent transaction")
    added, limiter = await pq.add_jobs(in_groups(queue, ["a1", "a2", "b1"])), {"lock_duration_seconds": 1}
    frozen = await spawn("freeze_in_claim", queue=queue, with_outcome=holding == "an outcome", **limiter)
    await frozen.reports("freezing")
    meter, frozen_at = Meter(), time.monotonic()
    worker = await start_worker(
        make_client, queue, meter.handle, brisk(**limiter), groups=Groups(concurrency=1)
    )
    await all_finished(pq, added)
    assert time.monotonic() - frozen_at < _FEW_SECONDS
    assert sorted(job.data for job in meter.started) == ["a1", "a2", "b1"]
    await worker.shutdown()
    frozen.thaw()
    await finished(pq, await pq.add_job(queue, "after the thaw", group="a"))
    assert await counts(pq, queue) == {JobStatus.COMPLETED: 4}
