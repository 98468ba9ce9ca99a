"""A lock on one client's table, as a restore or VACUUM FULL takes, beside clients on the same connections."""

import asyncio
from contextlib import closing

import psycopg
import pymysql
import pytest

from portqueue import Clients, JobStatus, PortQueue
from portqueue.conformance._support import NEVER_SECONDS, Gate, brisk, echo, finished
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
