"""What tasks, limits and workflows stored with an earlier release reads back, and goes on."""

from dataclasses import asdict, astuple

import pytest

from portqueue import JobStatus, StepKind, WaitKind
from portqueue.conformance._support import eventually, reaches
from tests.stored import contents, features
from tests.stored.contents import RESULT, TEXT, data_of
from tests.stored.features import GROUP, LIMITED, ORDERED, PARCEL, PAUSED_GROUP, TAGS, TASK
from tests.stored.loading import VERSIONS, jobs_by_case

WORKFLOWS = ["sleeping", "receiving", "supervising"]


@pytest.fixture(params=VERSIONS[features.FIRST_VERSION - 1 :], ids="version_{}".format)
def version(request):
    return request.param


def cases_of(jobs):
    return [job.data["case"] for job in jobs]


async def test_jobs_read_back_whole_with_their_labels_and_history(pq):
    stored = await jobs_by_case(pq)
    parent = stored["parent"]
    assert (parent.task, parent.group, list(parent.tags)) == (TASK, GROUP, TAGS)
    assert parent.data == {"case": "parent", "parcel": asdict(PARCEL)}
    assert await pq.get_jobs(task=TASK, group=GROUP) == await pq.get_jobs(tag=TAGS[1]) == [parent]
    assert astuple(stored["progressing"].progress) == features.PROGRESS
    [attempt] = await pq.get_attempts(stored["cause"].id)
    assert (attempt.number, attempt.instance_name, attempt.error.message) == (1, contents.INSTANCE, TEXT)
    assert attempt.finished_at.date() == contents.MADE_ON

    schedules = {each.name: each for each in await pq.get_schedules()}
    assert features.DECLARED_SCHEDULE not in schedules  # No worker has declared it since.
    labelled = schedules[features.LABELLED_SCHEDULE]
    assert (labelled.task, labelled.group, list(labelled.tags)) == (TASK, GROUP, TAGS)
    assert labelled.next_run_at.date() == contents.MADE_ON

    groups = {each.name: (each.paused, each.limit) for each in await pq.get_groups(LIMITED)}
    assert groups == {GROUP: (False, features.GROUP_LIMIT), PAUSED_GROUP: (True, None)}
    assert stored["debounced"].debounce == features.DEBOUNCE
    repeat = await pq.add_job(ORDERED, data_of("repeated"), debounce=features.DEBOUNCE)
    assert (repeat.job_id, repeat.deduplicated) == (stored["debounced"].id, True)


async def test_jobs_read_back_whole_with_their_steps_and_relations(pq):
    stored = await jobs_by_case(pq)
    undeterred = stored["undeterred"]
    assert (undeterred.blocked, undeterred.even_if_failed) == (True, True)
    assert list(undeterred.after) == [stored["cause"].id, stored["parent"].id]
    assert sorted(cases_of(await pq.get_dependents(stored["parent"].id))) == ["blocked", "undeterred"]
    assert stored["cause"].id in stored["cancelled for cause"].error.message
    assert cases_of(await pq.get_children(stored["supervising"].id)) == ["late child", "quick child"]
    for case in WORKFLOWS:
        steps = (await pq.get_steps(stored[case].id))[:3]
        assert [(step.name, step.kind, step.value, step.timed_out) for step in steps] == [
            ("emballer", StepKind.STEP, asdict(PARCEL), False),
            ("curseur", StepKind.SAVE, RESULT, False),
            ("trop tard", StepKind.RECEIVE, None, True),
        ]
    reason = await pq.get_wait_reason(stored["receiving"].id)
    assert (reason.kind, reason.name) == (WaitKind.MESSAGE, "accord")


async def test_a_worker_takes_up_where_the_old_one_stopped_in_each_feature(pq):
    before, shop = await jobs_by_case(pq), features.Shop(pq)

    async def result_of(case):
        return (await reaches(pq, before[case].id, JobStatus.COMPLETED)).return_value

    assert await pq.send(before["receiving"].id, "accord", TEXT)
    await pq.init()
    for case, waited in zip(WORKFLOWS, [None, [TEXT, RESULT], [PARCEL.grams] * 2], strict=True):
        assert await result_of(case) == [PARCEL.grams, RESULT, waited]
    assert shop.effects == {}
    assert await result_of("blocked") == ["COMPLETED"]
    assert await result_of("undeterred") == ["FAILED", "COMPLETED"]
    for case in ("debounced", "progressing", "second in line"):
        await result_of(case)
    assert shop.has_begun.index("first in line") < shop.has_begun.index("second in line")
    await eventually(lambda: "labelled tick" in shop.has_begun)

    async def is_declared_again():
        return features.DECLARED_SCHEDULE in {each.task for each in await pq.get_schedules()}

    await eventually(is_declared_again)
    left_alone = ["quick child", "cause", "cancelled for cause", "stopping", "in a paused group"]
    assert set(left_alone).isdisjoint(shop.has_begun)

    await pq.resume_group(LIMITED, PAUSED_GROUP)
    await result_of("in a paused group")
    await pq.retry_job(before["cause"].id)
    assert await result_of("cancelled for cause") == ["COMPLETED"]
