"""The pages for tasks, groups and workflows."""

import re
import threading
from datetime import UTC, datetime, timedelta

from starlette.applications import Starlette
from starlette.routing import Mount

from portqueue import Clients, FleetLimit, Groups, NewJob, PortQueue, Retry, Step, StepKind
from portqueue.conformance._support import eventually
from portqueue.conformance.conftest import driver_on
from portqueue_dashboard import create_app
from portqueue_dashboard._steps import bars_of
from tests.dashboard.conftest import Visitor, charge, finish, link_to, words_of
from tests.released.test_older_drivers import with_no_protocols


async def test_tasks_show_their_rates_and_failures(pq, visitor):
    @pq.task(name="divide", queue="sums")
    async def divide(by: int) -> float:
        return 1 / by

    await pq.add_jobs([divide.new(number) for number in range(6)])
    await pq.run_until_idle()
    await divide.add(1)
    assert "divide sums 1 0 1 6 0.1 1 (17%)" in await visitor.read("/tasks")


async def test_a_running_job_shows_its_progress_and_then_that_it_is_stopping(pq, visitor):
    release = threading.Event()

    def export(job):
        job.sync.set_progress(250, 1000, "rows")
        release.wait(60)

    async def shows(words):
        return words in await visitor.read("/jobs") and words in await visitor.read(f"/jobs/{job_id}")

    pq.create_queue("exports", handler=export)
    job_id = (await pq.add_job("exports")).job_id
    async with pq:
        try:
            await eventually(lambda: shows("250 of 1,000 · rows"))
            await pq.cancel_job(job_id)
            assert await shows("Stopping")
            assert "Retry" not in await visitor.read(f"/jobs/{job_id}")
        finally:
            release.set()
    assert re.search("Cancelled .* Retry .* Attempts made 1", await visitor.read(f"/jobs/{job_id}"))


async def test_a_job_shows_its_failed_attempts_and_why_it_waits(pq, visitor):
    added = await pq.add_job("payments", "no answer", retry=Retry(max_attempts=2))
    assert "Why it is waiting. No running worker consumes" in await visitor.read(f"/jobs/{added.job_id}")
    await pq.run_until_idle()
    page = await visitor.read(f"/jobs/{added.job_id}")
    assert re.search(r"Failed attempts 2\. TimeoutError no answer .* 1\. TimeoutError .* made 2 of 2", page)


async def test_groups_show_their_limits_and_are_paused_and_resumed(pq, visitor):
    pq.create_queue("sync", handler=charge, groups=Groups(concurrency=2))
    await pq.pause_queue("sync")
    await pq.add_jobs([NewJob("sync", group=name) for name in ("acme", "acme", "zeta")])
    await pq.set_group_limit("sync", "zeta", FleetLimit(rate_max=5, rate_duration_seconds=60))
    assert "No worker declares groups" in await visitor.read("/groups")
    async with pq:
        page = await visitor.press("/groups", "Pause: acme")
    assert re.search(
        "Group acme in sync: Paused.* acme Paused 2 at a time 2 0 .* zeta 5 per 60 s Its own 1 0", page
    )
    await visitor.press("/groups", "Resume: acme")
    assert not any(group.paused for group in await pq.get_groups("sync"))


async def test_a_workflow_shows_its_steps_and_children_and_takes_a_message(pq, visitor):
    async def fulfil(job):
        await job.step("charge", lambda: "paid")
        await job.run_jobs("labels", [NewJob("payments", 1), NewJob("payments", 2)])
        return await job.receive("approval")

    pq.create_queue("orders", handler=fulfil)
    job_id = (await pq.add_job("orders")).job_id
    await pq.run_until_idle()
    response = await visitor.get(f"/jobs/{job_id}")
    assert re.search(
        'Child · completed.* Steps charge .*"paid" labels .*2 jobs approval Waiting', words_of(response)
    )
    (child, _) = re.findall(
        r'class="id" href="([^"]+)" title', (await visitor.get(link_to(response, "2 jobs"))).text
    )
    assert "orders Added this job" in await visitor.read(child)
    _, fields = await visitor.form("/", "Pause: orders")
    for outcome in ("Sent the message approval", "already has a message of that name"):
        sent = await visitor.post(
            f"/actions/message/send?id={job_id}", data={**fields, "name": "approval", "data": "7"}
        )
        assert outcome in words_of(sent)
    await pq.run_until_idle()
    assert (await pq.get_job(job_id)).return_value == 7


def test_a_sleep_lasts_until_its_end_on_the_timeline():
    start, hour = datetime(2030, 1, 1, tzinfo=UTC), timedelta(hours=1)
    sleep = Step(name="nap", value=(start + 2 * hour).isoformat(), saved_at=start, kind=StepKind.SLEEP)
    steps = [sleep, Step(name="ship", value=None, saved_at=start + 3 * hour)]
    bars = bars_of(steps, [], start, start + 9 * hour)
    assert [(bar.seconds, round(bar.left), round(bar.width)) for bar in bars] == [
        (7200, 0, 66),
        (3600, 66, 33),
    ]
    assert bars_of([sleep], [], start, start + hour)[0].seconds == 3600


async def test_a_thousand_parents_are_a_few_boxes_that_open_their_jobs(pq, visitor):
    parents = await pq.add_jobs([NewJob("images", task="resize")] * 1000)
    album = await pq.add_job("albums", after=parents, even_if_failed=True)
    await pq.add_job("mail", after=[album])
    await pq.cancel_jobs([each.job_id for each in parents[:60]])
    response = await visitor.get(f"/jobs/{album.job_id}")
    boxes = "60 . resize Parent · cancelled 940 . resize Parent · pending albums This job · pending mail"
    assert re.search(boxes, words_of(response))
    first = await visitor.get(link_to(response, r'\s*<b class="line">60 '))
    assert "Cancelled parents 60" in words_of(first)
    assert (await visitor.get(link_to(first, "Next"))).text.count('<tr data-key="') == 10


async def test_every_page_works_on_a_driver_with_only_what_was_released(tmp_path):
    pq = PortQueue(with_no_protocols(driver_on(f"sqlite:///{tmp_path}/bare.db", "pq_")))
    pq.create_queue("payments", handler=charge)
    try:
        (job_id,) = finish(pq, "card declined")
        visitor = Visitor(create_app(pq, authorize=lambda _: True))
        for path in (
            "",
            "jobs",
            f"find?id={job_id}",
            "find?id=a",
            "tasks",
            "groups",
            "schedules",
            "instances",
        ):
            await visitor.read(f"/{path}")
        assert "Retried 1 job." in await visitor.press(
            "/failures", "Confirm: 1 job that failed with CardError: "
        )
    finally:
        await pq.shutdown()


async def test_several_clients_are_served_under_their_names_behind_the_same_guard(pq, tmp_path):
    other = PortQueue(f"sqlite:///{tmp_path}/other.db")
    await other.add_job("invoices")
    app = create_app(
        Clients({"shop": pq, "books": other}), authorize=lambda request: "key" in request.headers
    )
    visitor = Visitor(Starlette(routes=[Mount("/ops", app)]))
    for path in ("/ops/", "/ops/books/", "/ops/absent"):
        assert (await visitor.get(path)).status_code == 403
    visitor.headers["key"] = "1"
    assert (await visitor.get("/ops/absent")).status_code == 404
    books = link_to(first := await visitor.get("/ops/"), "books")
    assert (first.url.path, books, "invoices" in first.text) == ("/ops/shop/", "/ops/books/", False)
    assert "Paused" in await visitor.press(books, "Pause")
    assert [queue.paused for queue in await other.get_queues()] == [True]
    await other.shutdown()
