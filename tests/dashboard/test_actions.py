import asyncio
import sqlite3
from contextlib import closing

import pytest

from portqueue import CommitUncertainError, NewJob
from portqueue.conformance._support import eventually
from portqueue_dashboard import _bulk
from tests.dashboard.conftest import finish, tick, words_of


async def statuses(pq, job_ids):
    return [job and job.status for job in [await pq.get_job(job_id) for job_id in job_ids]]


async def test_a_job_is_retried_cancelled_and_removed(pq, visitor):
    job_ids = finish(pq, "card declined")
    page = f"/jobs/{job_ids[0]}"
    for label, outcome, status in [
        ("Retry", "Retried 1 job.", "PENDING"),
        ("Cancel", "Cancelled 1 job.", "CANCELLED"),
        ("Confirm", "Removed 1 job. payments", None),
    ]:
        assert f"Job …{job_ids[0][-12:]}: {outcome}" in await visitor.press(page, label)
        assert await statuses(pq, job_ids) == [status]


async def test_a_stale_retry_does_not_run_a_job_that_has_since_completed(pq, visitor):
    (job_id,) = finish(pq, 7)
    await pq.retry_job(job_id)
    await pq.cancel_job(job_id)
    action, fields = await visitor.form(f"/jobs/{job_id}", "Retry")
    await pq.retry_job(job_id)
    await pq.run_until_idle()
    assert "Nothing changed." in words_of(await visitor.post(action, data=fields))
    assert await statuses(pq, [job_id]) == ["COMPLETED"]


async def test_a_job_that_was_added_while_its_list_was_read_can_be_cancelled(pq, visitor, monkeypatch):
    get_time, added = pq.get_time, []

    async def add_just_after():
        monkeypatch.undo()
        now = await get_time()
        await tick(pq)
        added.append((await pq.add_job("idle")).job_id)
        return now

    monkeypatch.setattr(pq, "get_time", add_just_after)
    assert "Cancelled 1 job." in await visitor.press("/jobs?queue=idle", "Cancel: job")
    assert await statuses(pq, added) == ["CANCELLED"]


async def test_all_of_one_status_in_one_queue_are_changed(pq, visitor):
    kept = [*finish(pq, 7), (await pq.add_job("other")).job_id]
    await pq.add_jobs([NewJob("payments")] * 1001)
    _, fields = await visitor.form("/", "Pause: payments")
    for verb, status, outcome in [
        ("cancel", "pending", "Cancelled"),
        ("retry", "cancelled", "Retried"),
        ("remove", "pending", "Removed"),
    ]:
        response = await visitor.post(f"/actions/jobs/{verb}?queue=payments&status={status}", data=fields)
        assert f"{outcome} 1,001 jobs." in words_of(response)
    assert await statuses(pq, kept) == ["COMPLETED", "PENDING"]


async def test_a_change_to_all_takes_only_the_jobs_in_the_question(pq, visitor):
    added = await pq.add_jobs([NewJob("other")] * 4)
    await pq.cancel_job(added[0].job_id)
    action, fields = await visitor.form("/jobs?queue=other&status=pending", "Confirm: 3 pending", "remove")
    await tick(pq)
    await pq.add_jobs([NewJob("other")] * 600)
    await pq.retry_job(added[0].job_id)
    await pq.cancel_job(added[1].job_id)
    page = words_of(await visitor.post(action, data=fields))
    assert "Pending jobs in other: Removed 2 jobs. Skipped 1 job whose status had moved on" in page
    assert await statuses(pq, [each.job_id for each in added]) == ["PENDING", "CANCELLED", None, None]
    assert "Pending 601" in page


async def test_jobs_that_the_question_could_not_count_make_it_ask_again(pq, visitor):
    await pq.add_jobs([NewJob("other")] * 3)
    action, fields = await visitor.form("/jobs?queue=other&status=pending", "Confirm: 3 pending", "remove")
    page = words_of(await visitor.post(action.replace("asked=3", "asked=2"), data=fields))
    assert "Nothing changed. More than the 2 jobs in the question match now" in page
    assert "Pending 3" in page


async def test_a_retry_of_a_group_leaves_out_later_failures(pq, visitor):
    finish(pq, "card declined")
    action, fields = await visitor.form("/failures", "Confirm: 1 job that failed with CardError: ")
    await tick(pq)
    (late,) = finish(pq, "card declined")
    assert "Retried 1 job. Failures" in words_of(await visitor.post(action, data=fields))
    assert await statuses(pq, [late]) == ["FAILED"]


async def test_a_change_that_is_cut_off_says_what_was_done(pq, visitor, url, monkeypatch):
    monkeypatch.setattr(_bulk, "_JOBS_PER_BATCH", 2)
    await pq.add_jobs([NewJob("other", number) for number in range(7)])
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as database:
        database.execute(
            "CREATE TRIGGER refuse BEFORE DELETE ON pq_job WHEN old.data = '1' "
            "BEGIN SELECT RAISE(ABORT, 'refused'); END"
        )
    page = await visitor.press("/jobs?queue=other&status=waiting", "Confirm: 7 waiting", "remove")
    assert "Removed 4 jobs. Then the database failed, with DatabaseError. The others were left" in page
    assert len(await pq.get_job_ids()) == 3


async def test_a_change_whose_commit_is_in_doubt_says_so(pq, visitor, monkeypatch):
    async def lose_the_answer(*args, **options):
        await change_jobs(*args, **options)
        raise CommitUncertainError

    change_jobs = pq.change_jobs
    monkeypatch.setattr(pq, "change_jobs", lose_the_answer)
    await pq.add_job("other")
    page = await visitor.press("/jobs?queue=other&status=waiting", "Confirm: 1 waiting", "remove")
    assert "Up to 500 more may have been removed." in page
    assert "Nothing changed" not in page


async def test_a_form_that_is_posted_twice_acts_once_and_reports_that(pq, visitor):
    job_ids = finish(pq, "card declined")
    action, fields = await visitor.form(f"/jobs/{job_ids[0]}", "Retry")
    await asyncio.gather(*(visitor.post(action, data=fields) for _ in range(2)))
    await pq.run_until_idle()
    assert "Retried 1 job." in words_of(await visitor.post(action, data=fields))
    assert await statuses(pq, job_ids) == ["FAILED"]
    assert "Retried" not in await visitor.read("/")


async def test_a_retry_says_what_it_skipped_and_why(pq, visitor):
    for _ in range(3):
        await pq.add_job("payments", "no answer", singleton_key="one")
        await pq.run_until_idle()
    page = await visitor.press("/jobs?queue=payments&status=failed", "Confirm: 3 failed", "retry")
    assert "Retried 1 job. Skipped 2 jobs whose singleton key another job holds." in page


async def test_the_jobs_of_a_tag_are_changed_and_no_others(pq, visitor):
    added = await pq.add_jobs([NewJob("a", tags=["vip"]), NewJob("b", tags=["vip"]), NewJob("a")])
    await visitor.press("/jobs?tag=vip&status=waiting", "Confirm: 2 waiting jobs with the tag vip", "cancel")
    assert await statuses(pq, [each.job_id for each in added]) == ["CANCELLED", "CANCELLED", "PENDING"]


async def test_a_group_of_failures_is_retried_and_no_other(pq, visitor):
    job_ids = finish(pq, "card declined", "card expired", "card declined", "card lost", "no answer")
    page = await visitor.press("/failures", "Confirm: 2 jobs that failed with CardError: card declined")
    assert "Failed jobs in payments: Retried 2 jobs. Failures" in page
    assert await statuses(pq, job_ids) == ["PENDING", "FAILED", "PENDING", "FAILED", "FAILED"]
    assert "Retried 2 jobs." in await visitor.press("/failures", "Confirm: 2 jobs that failed with CardError")
    assert await statuses(pq, job_ids) == ["PENDING"] * 4 + ["FAILED"]


async def test_queues_and_instances_are_paused_and_resumed(pq, visitor):
    with pq.sync:
        await eventually(pq.get_instances)
        for label, paused in [("Pause", True), ("Resume", False)]:
            await visitor.press("/jobs?queue=payments", f"{label} queue")
            await visitor.press("/instances", label)
            assert [each.paused for each in (*await pq.get_queues(), *await pq.get_instances())] == [
                paused
            ] * 2


@pytest.mark.parametrize(
    "back", ["//localhost:1/x", "http://localhost:1/", "\\localhost:1", "\t/localhost:1", ""]
)
async def test_the_way_back_stays_on_the_dashboard(visitor, back):
    _, fields = await visitor.form("/", "Pause")
    query = {"name": "payments", "back": back}
    response = await visitor.post("/actions/queue/pause", params=query, data=fields, follow_redirects=False)
    assert response.next_request.url.netloc == b"localhost"
    assert "\\" not in response.headers["location"]


@pytest.mark.parametrize(
    ("action", "status"),
    [
        ("jobs/remove?status=pending", 400),
        ("jobs/remove?queue=payments", 400),
        ("jobs/drop", 404),
        ("job/pause", 404),
        ("queue/get?name=a", 404),
    ],
)
async def test_an_action_that_lacks_its_subject_changes_nothing(pq, visitor, action, status):
    added = await pq.add_job("payments")
    _, fields = await visitor.form("/", "Pause")
    assert (await visitor.post(f"/actions/{action}", data=fields)).status_code == status
    assert await statuses(pq, [added.job_id]) == ["PENDING"]
