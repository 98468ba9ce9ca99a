"""A lock on one client's table, as a restore or VACUUM FULL takes, beside clients on the same connections."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

import psycopg
import pymysql
import pytest

from portqueue import Clients, DatabaseUnavailableError, JobStatus, PortQueue
from portqueue._cli.worker.probes import ServerProbe
from portqueue.conformance._support import NEVER_SECONDS, Gate, brisk, echo, eventually, finished
from tests.rigs.clusters.cluster import ask
from tests.scratch_database import mysql_login

LOCK_SECONDS = 3


def locking(url, table):
    is_postgres = url.startswith("postgres")
    connection = psycopg.connect(url) if is_postgres else pymysql.connect(**mysql_login(url))
    connection.cursor().execute(f"LOCK TABLE {table}{'' if is_postgres else ' WRITE'}")
    return closing(connection)


@pytest.mark.tier("ci")
async def test_the_others_start_jobs_and_keep_their_locks(url, table_prefix):
    options = {"maintenance_interval_seconds": 0.2, "database_timeout_seconds": NEVER_SECONDS, "pool_size": 2}
    clients = Clients(
        {name: PortQueue(url, table_prefix=f"{table_prefix}{name}_", **options) for name in "ab"}
    )
    gate, free = Gate(), clients["b"]
    for client, lock_seconds in [(clients["a"], 30), (free, LOCK_SECONDS)]:
        client.create_queue("held", handler=gate.handle, limiter=brisk(lock_duration_seconds=lock_seconds))
        client.create_queue("mail", handler=echo, limiter=brisk())
    async with clients:
        held = [await client.add_job("held") for client in clients.values()]
        await gate.holds(2)
        with await asyncio.to_thread(locking, url, f"{table_prefix}a_job"):
            renewal = asyncio.create_task(
                next(job for job in gate.jobs if job.id == held[0].job_id).extend_lock(60)
            )
            await asyncio.sleep(LOCK_SECONDS * 1.5)
            async with asyncio.timeout(30):
                assert (await finished(free, await free.add_job("mail", "sent"))).return_value == "sent"
                job = await free.get_job(held[1].job_id)
            assert (job.status, job.stalled, job.stall_count) == (JobStatus.ACTIVE, False, 0)
            assert not renewal.done()
        await renewal
        gate.opened.set()
        assert (await finished(clients["a"], held[0])).status is JobStatus.COMPLETED


@pytest.mark.tier("ci")
async def test_a_statement_that_times_out_on_a_lock_leaves_no_session_waiting(url, connect, table_prefix):
    pq = connect(url, database_timeout_seconds=1, pool_size=1)
    await pq.migrate()
    sessions = (
        "pg_stat_activity WHERE state = 'active' AND query"
        if url.startswith("postgres")
        else "information_schema.processlist WHERE info"
    )

    def waiting():
        node = SimpleNamespace(url=url)
        return ask(node, f"SELECT 1 FROM {sessions} LIKE CONCAT('%{table_prefix}', 'job%')")

    with await asyncio.to_thread(locking, url, f"{table_prefix}job"):
        for _ in range(2):
            with pytest.raises(DatabaseUnavailableError):
                await pq.get_jobs()
        await pq.get_schedules()
        await eventually(lambda: not waiting())


@pytest.mark.tier("ci")
async def test_readiness_gets_past_the_locked(postgres_url, table_prefix):
    clients = Clients(
        {name: PortQueue(postgres_url, table_prefix=f"{table_prefix}{name}_") for name in "abc"}
    )
    async with clients:
        probe = ServerProbe(clients.values())
        with await asyncio.to_thread(locking, postgres_url, f"{table_prefix}a_job, {table_prefix}b_job"):
            assert await probe.find_fault() == "The database does not answer."
            assert await probe.find_fault() is None
