"""A driver may take a short cut when each group gives one job. It must choose as the long way does."""

import pytest
import pytest_asyncio

from .. import Groups, JobStatus, NewJob
from ..spec import Claim, Flow, OutcomeRecord
from ._flow_support import Meter, start_worker
from ._store import promptly, store_fixture  # noqa: F401
from ._support import all_finished, brisk

pytestmark = [pytest.mark.asyncio(loop_scope="function"), pytest.mark.needs("FlowControl")]

SPREAD = Flow(groups=Groups(concurrency=1), is_spread=True)


async def take(store, limit, ending=(), status=JobStatus.COMPLETED):
    """End these claims, and return the next ones by their groups."""
    outcomes, request = [OutcomeRecord(claim, status) for claim in ending], store.request(limit)
    unstored, answer = await store.run(store.driver.exchange_limited, store.queue, outcomes, request, SPREAD)
    assert unstored == {}
    assert [await store.status(claim.job_id) for claim in ending] == [status] * len(ending)
    return {job.group: Claim(job.id, request.token) for job in answer.jobs}


@pytest_asyncio.fixture(loop_scope="function")
async def waiting(store):
    """Two jobs in each of five groups, of which the first has had its turn and still runs a job."""
    ids = {group: await store.add_many(2, group=group) for group in "abcde"}
    assert list(await take(store, 1)) == ["a"]
    return ids


@pytest.mark.parametrize("status", [JobStatus.COMPLETED, JobStatus.FAILED])
async def test_the_turn_passes_on_and_comes_round(store, waiting, status):
    await store.add()
    running, turns = {}, []
    for _ in range(4):
        running = await take(store, 2, running.values(), status)
        turns += running
    assert turns == ["b", "c", "d", "e", None, "b", "c", "d"]


async def test_a_full_group_is_passed_over(store, waiting):
    others = await take(store, 4)
    del others["c"]
    await store.add(group="f")
    assert list(await take(store, 2, others.values())) == ["f", "b"]
    assert list(await take(store, 2)) == ["d", "e"]


@pytest.mark.parametrize("obstacle", ["paused group", "kept place"])
async def test_what_is_stored_for_a_group_holds(pq, store, waiting, obstacle):
    if obstacle == "paused group":
        await pq.pause_group(store.queue, "b")
    else:
        await store.run(
            store.driver.keep_places, store.queue, [(Claim(waiting["b"][0], "0" * 16), "b")], 10**6
        )
    assert list(await take(store, 2)) == ["c", "d"]


async def test_a_paused_queue_still_stores_its_outcomes(pq, store, waiting):
    running = await take(store, 2)
    await pq.pause_queue(store.queue)
    assert await take(store, 2, running.values()) == {}


async def test_a_delayed_job_that_is_due_goes_first_in_its_group(store, waiting):
    urgent = await store.add(group="b", priority=1, delay_ms=1)
    await store.reach((await store.get(urgent)).run_at + 1)
    assert (await take(store, 2))["b"].job_id == urgent


@pytest.mark.needs("concurrent_writes")
async def test_a_locked_job_is_passed_over(store, waiting):
    async with store.uncommitted(store.driver.cancel_job(waiting["b"][0]), commit=False):
        assert list(await promptly(take(store, 2))) == ["c", "d"]


async def test_a_lost_claim_is_reported(store, waiting):
    lost, request = Claim(waiting["a"][0], "0" * 16), store.request(2)
    unstored, answer = await store.run(
        store.driver.exchange_limited,
        store.queue,
        [OutcomeRecord(lost, JobStatus.COMPLETED)],
        request,
        SPREAD,
    )
    assert (unstored, [job.group for job in answer.jobs]) == ({lost: None}, ["b", "c"])


async def test_racing_workers_run_one_job_of_a_group_at_a_time(pq, make_client, queue):
    meter = Meter()
    added = await pq.add_jobs([NewJob(queue, group=f"g{number % 12}") for number in range(240)])
    for _ in range(3):
        await start_worker(make_client, queue, meter.handle, brisk(concurrency=3), groups=SPREAD.groups)
    await all_finished(pq, added)
    del meter.most["*"]
    assert (set(meter.most.values()), len(meter.started)) == ({1}, 240)
