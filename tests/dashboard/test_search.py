import re

import pytest

from portqueue import NewJob
from portqueue_dashboard import _lists
from tests.dashboard.conftest import link_to, words_of


async def test_an_id_finds_its_job_however_it_was_copied(pq, visitor):
    job_id = (await pq.add_jobs([NewJob("payments")] * 3))[1].job_id
    short = job_id[-12:]
    for text in [
        f' "{job_id.upper()}" ',
        f"{job_id},",
        job_id.replace("-", ""),
        f"ERROR request 00000000-0000-7000-8000-000000000000: Job {job_id} in 'payments' failed.",
        f"…{short}",
        f"...{short},",
        f"Job …{short}: Retried 1 job.",
    ]:
        assert (await visitor.get("/find", params={"id": text})).url.path == f"/jobs/{job_id}", text


@pytest.mark.parametrize("option", ["idempotency_key", "singleton_key"])
async def test_a_key_finds_its_job(pq, visitor, option):
    added = await pq.add_job("payments", **{option: "order:7."})
    assert (await visitor.get("/find?id=order:7.")).url.path == f"/jobs/{added.job_id}"


async def test_a_name_finds_its_task_tag_group_and_key(pq, visitor):
    await pq.add_jobs(
        NewJob("payments", f"by {name}", **{name: ["acme"] if name == "tags" else "acme"})
        for name in ("task", "tags", "group", "singleton_key")
    )
    found = await visitor.get("/find", params={"id": " 'acme', "})
    assert all(f'"by {name}"' in words_of(found) for name in ("task", "tags", "group"))
    assert '"by singleton_key"' in await visitor.read(link_to(found, "Look among the keys"))
    page = await visitor.read(link_to(found, "All jobs of this tag"))
    assert '"by tags"' in page
    assert '"by task"' not in page


@pytest.mark.parametrize("text", ["12", "%", "x" * 1000, "a\0b", ""])
async def test_what_finds_nothing_stays_in_the_box(visitor, text):
    response = await visitor.get("/find", params={"id": text})
    assert "No job matches" in words_of(response)
    assert f'name="id" value="{text.replace(chr(0), "")}"' in response.text


@pytest.mark.parametrize("most_counted", [3, 5, 100])
async def test_a_tasks_jobs_in_a_status_are_paged_both_ways(pq, visitor, monkeypatch, most_counted):
    monkeypatch.setattr(_lists, "JOBS_PER_PAGE", 2)
    monkeypatch.setattr(_lists, "_MOST_COUNTED", most_counted)
    ids = [each.job_id for each in await pq.add_jobs(NewJob("other", task="t") for _ in range(7))][::-1]

    async def shown(**bound):
        page = await visitor.get("/jobs", params={"task": "t", "status": "pending", **bound})
        return re.findall(r'class="id" href="/jobs/([\w-]+)"', page.text), "before=" in page.text

    assert await shown() == (ids[:2], True)
    assert await shown(before=ids[1]) == await shown(after=ids[4]) == (ids[2:4], True)
    assert await shown(before=ids[4]) == (ids[5:], False)
    assert await shown(after=ids[1]) == (ids[:2], True)
