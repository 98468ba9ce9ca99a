"""The contract of django.tasks."""

import sys
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.tasks import TaskResultStatus as Status
from django.tasks import default_task_backend, signals, task
from django.tasks.exceptions import InvalidTask, TaskResultDoesNotExist, TaskResultMismatch
from django.test import TestCase, TransactionTestCase, override_settings
from shop.models import Order

from portqueue import InvalidOptionsError, JobFailedError, JobStatus, Retry
from portqueue_django import Backend, pq, with_options

from . import tasks


def listen(test):
    heard = []
    for name in ("enqueued", "started", "finished"):

        def receiver(sender, task_result, name=name, **_):
            Order.objects.count()
            heard.append((name, sender, task_result.status, task_result.attempts))

        signal = getattr(signals, f"task_{name}")
        signal.connect(receiver, weak=False)
        test.addCleanup(signal.disconnect, receiver)
    return heard


class Outcomes:
    """They are the same inline and in a worker."""

    def test_a_result_follows_its_job(self):
        result = tasks.echo.enqueue(1, (2, b"3"), task="é", args={"a": None})
        call = [1, [2, "3"]], {"task": "é", "args": {"a": None}}
        for each in (result, tasks.echo.get_result(result.id)):
            assert (each.status, each.attempts, each.started_at, each.errors) == (Status.READY, 0, None, [])
            assert (each.task, each.backend, each.args, each.kwargs) == (tasks.echo, "default", *call)
        self.work()
        result.refresh()
        assert (result.status, result.return_value) == (Status.SUCCESSFUL, list(call))
        assert result.worker_ids == [pq.instance_name]
        assert result.enqueued_at <= result.started_at == result.last_attempted_at <= result.finished_at

    def test_a_job_as_release_0_2_stored_it_runs_and_reads_back(self):
        data, metadata = (
            {"args": [7], "kwargs": {"to": "é"}},
            {"django_run_after": "2025-01-01T00:00:00+00:00"},
        )
        added = pq.sync.add_job("default", data, task="cases.tasks.echo", metadata=metadata)
        self.work()
        result = tasks.echo.get_result(added.job_id)
        assert (result.args, result.kwargs, result.return_value) == ([7], {"to": "é"}, [[7], {"to": "é"}])
        assert result.task.run_after == datetime(2025, 1, 1, tzinfo=UTC)

    def test_an_error_keeps_its_class_and_traceback(self):
        messages = ["no", "", "two\nelsewhere.RefusedError: two", "long" * 5000]
        results = [tasks.refuse.enqueue(message) for message in messages]
        with self.assertLogs("django.tasks", "ERROR") as logs, self.assertLogs("portqueue"):
            self.work()
        assert [record.exc_info[0] for record in logs.records] == [tasks.RefusedError] * 4
        for result in results:
            result.refresh()
            (error,) = result.errors
            assert (result.status, result.attempts) == (Status.FAILED, 1)
            assert error.exception_class is tasks.RefusedError
            assert "in refuse" in error.traceback

    def test_a_result_that_is_not_json_fails_the_task(self):
        result = tasks.unstorable.enqueue()
        with self.assertLogs("django.tasks", "ERROR"), self.assertLogs("portqueue"):
            self.work()
        result.refresh()
        assert result.errors[0].exception_class is TypeError

    def test_retries_show_in_the_context_the_result_and_the_signals(self):
        heard = listen(self)
        result = with_options(tasks.third_time_lucky, retry=Retry(max_attempts=3)).enqueue()
        with self.assertLogs("portqueue"):
            self.work()
        result.refresh()
        assert result.return_value == [result.id, "RUNNING", 2, "RUNNING"]
        assert [error.exception_class for error in result.errors] == [ValueError] * 2
        assert result.attempts == 3
        assert result.started_at <= result.last_attempted_at
        assert heard == [
            ("enqueued", Backend, Status.READY, 0),
            *[("started", Backend, Status.RUNNING, attempt) for attempt in (1, 2, 3)],
            ("finished", Backend, Status.SUCCESSFUL, 3),
        ]

    def test_an_async_task_on_a_queue_that_only_the_settings_name(self):
        heard = listen(self)
        result = tasks.order.using(queue_name="spare").enqueue("tea")
        self.work()
        assert tasks.order.get_result(result.id).return_value == Order.objects.get().item == "tea"
        assert sorted(name for name, *_ in heard) == sorted(["enqueued", "started", "finished"] * 2)

    def test_workflows(self):
        first = tasks.fan_out.enqueue(3)
        second = with_options(tasks.echo, after=first, group="a").using(priority=9).enqueue()
        assert (pq.sync.get_job(second.id).blocked, pq.sync.get_job(second.id).group) == (True, "a")
        self.work()
        first.refresh(), second.refresh()
        assert (first.return_value, first.attempts, second.status) == ([0, 1, 2], 1, Status.SUCCESSFUL)


class WorkerTests(Outcomes, TransactionTestCase):
    def work(self):
        pq.sync.run_until_idle()

    def test_enqueue_commits_and_rolls_back_with_atomic(self):
        for rolls_back in (False, True):
            with transaction.atomic():
                tasks.echo.enqueue(rolls_back)
                transaction.set_rollback(rolls_back)
        assert [job.data["args"] for job in pq.sync.get_jobs()] == [[False]]

    def test_run_after_holds_a_task_back(self):
        tomorrow, long_ago = datetime.now(UTC) + timedelta(days=1), datetime(1900, 1, 1, tzinfo=UTC)
        later, due = (tasks.echo.using(run_after=moment).enqueue() for moment in (tomorrow, long_ago))
        self.work()
        later, due = tasks.echo.get_result(later.id), tasks.echo.get_result(due.id)
        assert (later.status, later.task.run_after, due.status) == (Status.READY, tomorrow, Status.SUCCESSFUL)

    def test_a_job_that_names_no_task_is_neither_imported_nor_run(self):
        added = [pq.sync.add_job("default", task=name) for name in ("cases.tasks.undeclared", "this.s")]
        with self.assertLogs("portqueue"):
            self.work()
        for each in added:
            assert pq.sync.get_job(each.job_id).status is JobStatus.PENDING
            with self.assertRaises(TaskResultDoesNotExist):
                default_task_backend.get_result(each.job_id)
        assert "this" not in sys.modules


class InlineTests(Outcomes, TestCase):
    def work(self):
        pq.sync.run_inline(raise_errors=False)

    def test_higher_priorities_run_first(self):
        for priority in (0, -100, 100):
            tasks.echo.using(priority=priority).enqueue()
        ran = [tasks.echo.get_result(job.id).task.priority for job in pq.sync.run_inline()]
        assert ran == [100, 0, -100]

    def test_the_queues_retries_come_from_the_settings(self):
        result = tasks.refuse.using(queue_name="mail").enqueue("no")
        with self.assertLogs("django.tasks", "ERROR"), self.assertLogs("portqueue"):
            self.work()
        result.refresh()
        assert (result.attempts, len(result.errors)) == (5, 5)

    async def test_the_async_calls(self):
        result = await tasks.order.aenqueue("tea")
        assert (await tasks.order.aget_result(result.id)).status == Status.READY
        await pq.run_inline()
        await result.arefresh()
        assert result.return_value == "tea"

    def test_a_cancelled_job_has_failed(self):
        result = tasks.echo.enqueue()
        pq.sync.cancel_job(result.id)
        result.refresh()
        assert (result.status, result.attempts) == (Status.FAILED, 0)
        assert result.errors[0].exception_class is JobFailedError

    def test_a_duplicate_gives_the_first_result(self):
        once = with_options(tasks.echo, idempotency_key="k")
        first, second = once.enqueue(1), once.enqueue(2)
        assert (second.id, second.args) == (first.id, [1])

    @override_settings(USE_TZ=False, TIME_ZONE="Asia/Tokyo")
    def test_times_are_local_without_use_tz(self):
        result = tasks.echo.using(run_after=datetime.fromisoformat("2100-01-01T09:00")).enqueue()
        assert pq.sync.get_job(result.id).run_at == datetime(2100, 1, 1, tzinfo=UTC)
        assert abs(tasks.echo.get_result(result.id).enqueued_at - result.enqueued_at) < timedelta(hours=1)

    def test_other_backends_ignore_job_options(self):
        with override_settings(TASKS={"default": {"BACKEND": "django.tasks.backends.dummy.DummyBackend"}}):
            assert with_options(tasks.echo, group="a").enqueue().status == Status.READY
        assert pq.sync.get_jobs() == []

    def test_what_is_refused(self):
        for wrong in (
            {"priority": 101},
            {"queue_name": "x"},
            {"run_after": datetime.fromisoformat("2100-01-01")},
        ):
            with self.assertRaises(InvalidTask):
                tasks.echo.using(**wrong)
        with self.assertRaises(InvalidTask):
            task(lambda: None)
        with self.assertRaises(TypeError):
            tasks.echo.enqueue(datetime.now(UTC))
        with self.assertRaisesMessage(InvalidOptionsError, "using(priority="):
            with_options(tasks.echo, priority=1)
        assert pq.sync.get_jobs() == []
        for unknown in ("", "123", "0" * 32):
            with self.assertRaises(TaskResultDoesNotExist):
                tasks.echo.get_result(unknown)
        with self.assertRaises(TaskResultMismatch):
            tasks.refuse.get_result(tasks.echo.enqueue().id)
