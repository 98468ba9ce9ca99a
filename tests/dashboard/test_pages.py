import html
import re
from contextlib import ExitStack
from datetime import timedelta

import pytest

from portqueue import NewJob, PortQueue, Retry, Schedule
from portqueue.conformance._support import eventually
from portqueue.sql import SqlDriver
from portqueue_dashboard import _pages, create_app
from portqueue_dashboard._chart import _round_top
from portqueue_dashboard._formats import duration
from tests.dashboard.conftest import Visitor, charge, finish, link_to, words_of
from tests.scratch_database import scratch_mysql, scratch_postgres


class TestOnEachEngine:
    @pytest.fixture(params=["sqlite", "postgres", "mariadb", "mysql"])
    def url(self, request, url, servers):
        with ExitStack() as stack:
            if request.param != "sqlite":
                scratch = scratch_postgres if request.param == "postgres" else scratch_mysql
                url = stack.enter_context(scratch(servers.url(request.param)))
            yield url

    async def test_the_overview_and_the_failures_count_what_is_stored(self, pq, visitor):
        finish(pq, 1, 2, 3, "card declined", "card declined", "card expired", "no answer")
        await pq.add_job("reports")
        for window in ("hour", "day", "week", "nonsense"):
            page = await visitor.read(f"/?window={window}")
            assert "3 completed 4 failed" in page
        assert "Waiting 1 " in page
        assert re.search(r"Oldest due job [\d.]+ m?s in reports", page)
        assert "payments 0 0 3 4 0 0 0" in page
        assert "reports No consumer 1 0" in page
        page = await visitor.read("/failures")
        assert re.search(
            "CardError 3 .*card declined 2 .*card expired 1 .*TimeoutError 1 .*no answer 1 ", page
        )


async def test_the_chart_takes_in_a_queue_that_is_new_since_the_last_view(pq, visitor):
    pq.create_queue("refunds", handler=charge)
    finish(pq, 1)
    assert "1 completed 0 failed" in await visitor.read("/?chart=1")
    finish(pq, 2, "card declined", queue="refunds")
    assert "2 completed 1 failed" in await visitor.read("/?chart=1")


async def test_a_long_history_is_charted_only_on_request(pq, visitor, monkeypatch):
    monkeypatch.setattr(_pages, "_LONG_HISTORY", 3)
    finish(pq, 1, "card declined")
    assert "1 completed 1 failed" in await visitor.read("/")
    finish(pq, 2)
    first = await visitor.get("/?window=day")
    assert "1 failed" not in words_of(first)
    rest = html.unescape(re.search(r'href="([^"]*)">Draw the chart', first.text)[1])
    assert "2 completed 1 failed Each bar is half an hour" in await visitor.read(rest)


async def test_an_empty_database_says_what_to_do(url):
    async with PortQueue(url) as pq:
        visitor = Visitor(create_app(pq, authorize=lambda _: True))
        assert "No queues yet" in await visitor.read("/")
        assert "No jobs" in await visitor.read("/jobs")
        assert "No failures" in await visitor.read("/failures")
        assert "No schedules" in await visitor.read("/schedules")


async def test_pages_of_jobs_cover_a_status_once_and_newest_first(pq, visitor):
    name = "a/b?c=d&e #é"
    added = await pq.add_jobs([NewJob(name, number) for number in range(103)] + [NewJob("other")])
    await pq.cancel_job(added[0].job_id)
    seen, response = [], await visitor.get("/jobs", params={"queue": name, "status": "Pending"})
    assert "All 103 Waiting 102 Pending 102 Active 0" in words_of(response)
    while True:
        seen += re.findall(r'class="id" href="/jobs/([\w-]+)"', response.text)
        if not (older := re.search(r'rel="next" href="([^"]+)"', response.text)):
            break
        response = await visitor.get(html.unescape(older[1]))
    assert seen == [each.job_id for each in added[102:0:-1]]
    for start in (50, 0):
        response = await visitor.get(link_to(response, "Newer"))
        assert re.findall(r'class="id" href="/jobs/([\w-]+)"', response.text) == seen[start : start + 50]
    assert "Newer" not in response.text


async def test_a_job_shows_its_payload_result_traceback_and_timeline(pq, visitor):
    completed, failed = finish(pq, {"sum": ["é"]}, "card declined")
    page = await visitor.read(f"/jobs/{completed}")
    assert 'Payload { "sum": [ "é" ] } Result { "charged": { "sum": [ "é" ] } }' in page
    assert re.search("Timeline Added .* Due .* Started .* Completed .* Instance worker-1", page)
    page = await visitor.read(f"/jobs/{failed}")
    assert re.search(r"CardError card declined Traceback \(most recent call last\): .* in charge ", page)


async def test_the_timeline_of_a_job_that_waits_or_never_ran(pq, visitor):
    added = await pq.add_job("payments", "no answer", retry=Retry(max_attempts=3, delay_seconds=30 * 3600))
    await pq.run_until_idle()
    assert re.search(
        "Started .* Due again in 1 d .* Attempts made 1 of 3", await visitor.read(f"/jobs/{added.job_id}")
    )
    added = await pq.add_job("payments", schedule=Schedule(start_after_seconds=3600))
    await pq.cancel_job(added.job_id)
    assert "Due" not in await visitor.read(f"/jobs/{added.job_id}")


async def test_a_huge_payload_is_cut_and_says_so(pq, visitor):
    added = await pq.add_job("payments", "x" * 2_000_000)
    assert len((await visitor.get("/jobs")).text) < 20_000
    assert "the first 50,000 of 2,000,002 characters" in await visitor.read(f"/jobs/{added.job_id}")


async def test_schedules_and_instances_are_listed(pq, visitor):
    await pq.upsert_schedule("nightly", "reports", {"a": 1}, cron="0 3 * * *", timezone="Europe/Berlin")
    await pq.upsert_schedule("often", "reports", every_seconds=5400)
    assert "No process is consuming" in await visitor.read("/instances")
    with pq.sync:
        await eventually(pq.get_instances)
        assert "worker-1 payments" in await visitor.read("/instances")
    page = await visitor.read("/schedules")
    assert (
        'nightly No consumer reports 0 3 * * * Europe/Berlin At 03:00 every day (Europe/Berlin) {"a": 1}'
        in page
    )
    assert "often No consumer reports Every 5400 s 1 h 30 min" in page


async def test_a_schedule_shows_its_next_runs_and_a_doubtful_pattern(pq, visitor):
    schedule = await pq.upsert_schedule("weekly", "reports", cron="0 0 9 ? * 2")
    page = await visitor.read("/schedules")
    assert "At 09:00 on Tuesday (UTC) Check the pattern" in page
    assert "Quartz" in page
    assert " ".join(f"Tue {run:%Y-%m-%d} 09:00:00 UTC" for run in schedule.next_runs) in page


async def test_a_schedule_shows_clock_times_in_its_zone_and_what_holds_it_up(pq, visitor, monkeypatch):
    await pq.upsert_schedule("nightly", "reports", cron="0 2 * * *", timezone="America/Los_Angeles")
    page = await visitor.read("/schedules")
    assert len(re.findall(r"0[23]:00:00 P[SD]T", page)) == 3
    assert "nightly No consumer" in page
    monkeypatch.setattr(_pages, "_OVERDUE", timedelta(days=-2))
    assert "nightly Overdue" in await visitor.read("/schedules")


async def test_every_kind_of_failure_opens_its_jobs_and_is_retried_alone(pq, visitor):
    long = "no answer " * 60
    finish(pq, *(f"503 for /orders/{number}" for number in range(30)))
    job_ids = finish(pq, *(f"{long}from {name}" for name in "abcdefghijkl"))
    response = await visitor.get("/failures")
    assert re.search("TimeoutError 42 .*503 for /orders/<n> 30 .*from a 1 .*from b 1 ", words_of(response))
    rest = await visitor.get(link_to(response, "3 other messages"))
    kind = link_to(rest, "<bdi>[^<]*from l")
    assert re.findall(r'class="id" href="/jobs/([\w-]+)"', (await visitor.get(kind)).text) == job_ids[-1:]
    assert "Retried 1 job." in await visitor.press(kind, "Confirm: 1 failed", "retry")
    assert await pq.get_job_ids(statuses=["PENDING"]) == job_ids[-1:]


@pytest.mark.parametrize(
    ("path", "offer", "shown"), [("/failures", "Sort", "CardError 2"), ("/tasks", "Count", "t other 1")]
)
async def test_many_jobs_are_gone_through_only_on_request(pq, visitor, monkeypatch, path, offer, shown):
    monkeypatch.setattr(_pages, "_MANY_ROWS", 2)
    await pq.add_job("other", task="t")
    finish(pq, "card declined", "card expired")
    assert shown not in words_of(first := await visitor.get(path))
    assert shown in await visitor.read(link_to(first, offer))


async def test_among_many_jobs_the_newest_are_counted_by_task_at_once(pq, visitor, monkeypatch):
    monkeypatch.setattr(_pages, "_MANY_ROWS", 2)
    await pq.add_jobs(NewJob("other", task="t") for _ in range(3))
    assert re.search("cover the newest 2 jobs.* t other 2 ", await visitor.read("/tasks"))


async def test_waiting_covers_pending_and_retrying_jobs_and_says_when_they_are_due(pq, visitor):
    await pq.add_job("payments", "no answer", retry=Retry(max_attempts=2, delay_seconds=20 * 3600 + 600))
    await pq.run_until_idle()
    await pq.add_job("payments")
    page = await visitor.read(link_to(await visitor.get("/"), r"\s*<span>Waiting"))
    assert re.search("Pending payments .* Retry due in 20 h", page)
    assert "Cancelled 2 jobs." in await visitor.press(
        "/jobs?queue=payments&status=waiting", "Confirm: 2", "cancel"
    )


async def test_a_misspelt_queue_is_pointed_out(visitor):
    assert "No queue named “Paymnts” is in use" in (page := await visitor.read("/jobs?queue=Paymnts"))
    assert "Did you mean payments ?" in page
    assert "Pause" not in page


async def test_instances_show_shared_names_and_pauses_with_no_process(pq, visitor, url):
    await pq.pause_instance("gone")
    twin = PortQueue(url, instance_name="worker-1")
    twin.create_queue("refunds", handler=charge)
    async with pq, twin:
        page = await visitor.read("/instances")
    assert "worker-1 2 processes share this name, and are paused together. payments , refunds" in page
    assert "Pause all 2 processes named worker-1?" in page
    assert re.search("gone Not running . Clear pause", page)
    assert "Resume" not in page


async def test_lists_and_changes_read_no_whole_job(pq, visitor, monkeypatch):
    finish(pq, "card declined", 7)
    monkeypatch.setattr(SqlDriver, "get_jobs", None)
    for path in ("/", "/jobs", "/failures", "/tasks", "/groups", "/find?id=payments"):
        await visitor.read(path)
    assert "Removed 1 job." in await visitor.press(
        "/jobs?queue=payments&status=failed", "Confirm: 1", "remove"
    )


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/jobs/00000000-0000-7000-8000-000000000000", 404, "No job has this id"),
        ("/jobs/nonsense", 404, "No job has this id"),
        ("/nonsense", 404, "Not Found"),
        ("/failures?start=x", 400, "must be a number"),
        ("/jobs?status=done", 400, "one of pending, active"),
        ("/jobs?before=1", 400, "before must be a job's id"),
        ("/jobs?queue=%00", 400, "queue"),
        ("/failures?queue=" + "x" * 300, 400, "255"),
        ("/actions/queue/pause?name=payments", 405, "Method Not Allowed"),
    ],
)
async def test_a_wrong_address_gets_a_page_with_the_cause(visitor, path, status, cause):
    response = await visitor.get(path)
    assert response.status_code == status
    assert cause in words_of(response)


async def test_a_database_that_is_gone_gets_a_page_with_the_cause(tmp_path):
    pq = PortQueue(f"sqlite:///{tmp_path}/missing/jobs.db")
    response = await Visitor(create_app(pq, authorize=lambda _: True)).get("/")
    await pq.shutdown()
    assert response.status_code == 503
    assert "Cannot open" in words_of(response)


def test_durations():
    texts = [duration(seconds) for seconds in (0, 0.25, 1.25, 9.99, 59.6, 61, 1200, 7500, 86400, 10**8)]
    assert texts == [
        "0 ms",
        "250 ms",
        "1.2 s",
        "10 s",
        "1 min",
        "1 min 1 s",
        "20 min",
        "2 h 5 min",
        "1 d",
        "1,157 d",
    ]


def test_the_top_of_the_chart_is_round_and_has_a_whole_half():
    assert [_round_top(highest) for highest in (0, 1, 3, 10, 11, 221, 999_999)] == [
        2,
        2,
        4,
        10,
        12,
        240,
        1_000_000,
    ]
