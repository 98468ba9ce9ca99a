"""A write's fate is unknown to the client that sent it."""

import contextlib
import threading

import psycopg
import pytest

from portqueue import CommitUncertainError, DatabaseUnavailableError, NewJob, PortQueueEvent, load_driver
from portqueue.conformance._support import consume, eventually, finished, record
from portqueue.spec import DriverConfig
from tests.rigs.process import wait_until

# As each protocol frames it, since the word is also part of READ COMMITTED.
COMMIT = {"postgres": b"COMMIT\0", "mariadb": b"\x03COMMIT"}


def before_first_commit(driver, action):
    """Act when the first add has sent its statements, and not yet its COMMIT."""
    add_jobs = driver.add_jobs

    def interrupted(jobs):
        driver.add_jobs = add_jobs
        duplicates = yield from add_jobs(jobs)
        action()
        return duplicates

    driver.add_jobs = interrupted


async def test_an_add_whose_reply_is_lost_says_so_and_is_not_sent_again(proxy, direct, connect):
    pq = connect(proxy.url)
    await pq.add_job("other")
    proxy.lose_reply_to(b"in doubt")
    with pytest.raises(CommitUncertainError, match="idempotency_key"):
        await pq.add_job("mail", "in doubt")
    assert [job.data for job in await direct.get_jobs(queue="mail")] == ["in doubt"]


async def test_with_a_key_it_is_safe_to_repeat(engine, proxy, direct, connect):
    pq = connect(proxy.url)
    await pq.init(consume=False)
    proxy.lose_reply_to(COMMIT[engine])
    with pytest.raises(CommitUncertainError):
        await pq.add_job("mail", idempotency_key="order-7")
    again = await pq.add_job("mail", idempotency_key="order-7")
    assert again.deduplicated
    assert [job.id for job in await direct.get_jobs()] == [again.job_id]


async def test_an_add_that_is_cut_off_before_its_commit_is_repeated_for_the_caller(proxy, direct, connect):
    pq = connect(proxy.url)
    await pq.init(consume=False)
    proxy.lose_reply_to(b"cut off")
    added = await pq.add_job("mail", "cut off", idempotency_key="order-7")
    assert (proxy.replies_lost, added.deduplicated) == (1, False)
    assert [job.id for job in await direct.get_jobs()] == [added.job_id]


@pytest.mark.parametrize("engine", ["postgres"])
async def test_a_commit_that_never_arrives_does_not_keep_its_key_locked(proxy, direct, connect, table_prefix):
    driver = load_driver(proxy.url, DriverConfig(table_prefix=table_prefix, timeout_seconds=2))
    before_first_commit(driver, proxy.silence)
    with pytest.raises(CommitUncertainError):
        await connect(driver).add_job("mail", idempotency_key="order-7")
    again = await direct.add_job("mail", idempotency_key="order-7")
    assert not again.deduplicated
    assert [job.id for job in await direct.get_jobs()] == [again.job_id]


@pytest.mark.tier("ci")
async def test_a_repeat_is_not_told_of_a_job_that_no_standby_has_yet(servers, connect):
    def require_standby(name):
        admin.execute(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        admin.execute("SELECT pg_reload_conf()")

    def commits_wait():
        with psycopg.connect(server.url, autocommit=True) as session:
            warnings, stop = [], threading.Timer(0.5, session.cancel_safe)
            session.add_notice_handler(warnings.append)
            stop.start()
            with contextlib.suppress(psycopg.errors.QueryCanceled):
                session.execute("COMMENT ON SCHEMA public IS 'probed'")
            stop.join()
        return warnings

    with servers.private("postgres", fsync="off") as server, psycopg.connect(server.url) as admin:
        admin.autocommit, direct = True, connect(server.url)
        await direct.migrate()
        pq = connect(server.url, database_timeout_seconds=2)
        await pq.add_job("other", idempotency_key="first")
        require_standby("absent")
        wait_until(commits_wait, "the setting to be read")
        with pytest.raises(CommitUncertainError):
            await pq.add_job("mail", idempotency_key="order-7")
        with pytest.raises(DatabaseUnavailableError, match="Nothing was written"):
            await pq.add_job("mail", idempotency_key="order-7")
        require_standby("")
        assert (await direct.add_job("mail", idempotency_key="order-7")).deduplicated


async def test_an_outcome_whose_reply_is_lost_counts_once(proxy, direct, connect):
    pq, runs = connect(proxy.url), []
    completed = record(pq, PortQueueEvent.JOB_COMPLETED)
    proxy.lose_reply_to(b"the result")
    added = await direct.add_job("mail")
    await consume(pq, "mail", lambda job: runs.append(job.id) or "the result")
    await eventually(lambda: completed)
    await pq.shutdown()
    assert (await finished(direct, added)).return_value == "the result"
    assert (proxy.replies_lost, len(runs), len(completed)) == (1, 1, 1)


async def test_sqlite_does_not_commit_an_add_after_saying_that_nothing_was_written(
    tmp_path, connect, table_prefix
):
    url = f"sqlite:///{tmp_path}/shop.db"
    direct, slow_disk = connect(url), threading.Event()
    await direct.migrate()
    driver = load_driver(url, DriverConfig(table_prefix=table_prefix, timeout_seconds=1))
    before_first_commit(driver, slow_disk.wait)
    with contextlib.ExitStack() as stack:
        stack.callback(slow_disk.set)
        with pytest.raises(DatabaseUnavailableError, match="Nothing was written"):
            await connect(driver).add_jobs([NewJob("mail", 1), NewJob("mail", 2)])
    added = await direct.add_job("mail")  # It waits for the write lock, so the other add has ended.
    assert [job.id for job in await direct.get_jobs()] == [added.job_id]
