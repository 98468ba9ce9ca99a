"""The database is read-only or its disk is full, for which a limit on file sizes stands in."""

import asyncio
import json
import secrets
import subprocess
import sys

import psycopg
import pymysql
import pytest

from portqueue import DatabaseError, DatabaseUnavailableError, JobStatus, NewJob, load_driver
from portqueue.conformance._support import Gate, consume, eventually, finished
from tests.rigs import PostgresServer
from tests.scratch_database import mysql_login, scratch_postgres

FILL_SQLITE = """
import json, resource, sys
from portqueue import DatabaseError, NewJob, PortQueue

pq, added, refusals = PortQueue(sys.argv[1], table_prefix=sys.argv[2]).sync, [], []
pq.migrate()
usual = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, usual[1]))
for number in range(30):
    try:
        added += pq.add_jobs([NewJob("mail", "x" * 50_000)] * (1 + number % 2))
    except DatabaseError as error:
        refusals.append(str(error))
resource.setrlimit(resource.RLIMIT_FSIZE, usual)
added.append(pq.add_job("mail", "there is room again"))
print(json.dumps([[each.job_id for each in added], refusals]))
"""


class CrampedPostgres(PostgresServer):
    file_bytes = 17 * 2**20  # A segment of the write-ahead log must fit.

    def command(self):
        return ["sh", "-c", f'ulimit -f {self.file_bytes // 512} && exec "$@"', "sh", *super().command()]


async def stored_ids(pq):
    return sorted(job.id for job in await pq.get_jobs(limit=1000))


async def test_a_full_sqlite_file_holds_just_the_jobs_that_were_reported_added(
    tmp_path, connect, table_prefix
):
    url = f"sqlite:///{tmp_path}/shop.db"
    output = subprocess.check_output([sys.executable, "-c", FILL_SQLITE, url, table_prefix])
    added, refusals = json.loads(output)
    assert len(added) > 1
    assert refusals
    assert all("shop.db" in refusal and "disk" in refusal for refusal in refusals)
    assert await stored_ids(connect(url)) == added


async def test_a_full_postgres_holds_just_the_jobs_that_were_reported_added(servers, connect):
    servers.private("postgres")  # Skips where the programs are missing.
    with CrampedPostgres() as server:
        pq, added, refusals = connect(server.url), [], []
        for number in range(14):
            try:
                added += await pq.add_jobs([NewJob("mail", secrets.token_hex(2**19))] * (1 + number % 2))
            except DatabaseError as error:
                refusals.append(str(error))
        assert added
        assert refusals
        assert all("could not extend file" in refusal and "disk space" in refusal for refusal in refusals)

        await asyncio.to_thread(server.crash)
        server.file_bytes *= 10
        await asyncio.to_thread(server.start)
        added.append(await pq.add_job("mail", secrets.token_hex(2**19)))
        assert await stored_ids(pq) == [each.job_id for each in added]
        await pq.shutdown()


async def test_a_read_only_sqlite_file_is_read_and_refuses_adds(tmp_path, connect):
    url = f"sqlite:///{tmp_path}/shop.db"
    added = await connect(url).add_job("mail")
    pq = connect(f"{url}?mode=ro")
    with pytest.raises(DatabaseError, match=r"shop\.db.*readonly"):
        await pq.add_job("mail")
    assert await stored_ids(pq) == [added.job_id]


@pytest.fixture
def switchable(engine, servers):
    """Gives a URL, and a switch that acts only on later sessions, as a failover to a replica does."""
    if engine == "postgres":
        url = servers.url(engine)
        with scratch_postgres(url) as scratch, psycopg.connect(url, autocommit=True) as admin:
            setting = f"ALTER DATABASE {scratch.rpartition('/')[2]} SET default_transaction_read_only"
            yield scratch, lambda read_only: admin.execute(f"{setting} = {read_only}")
    else:
        with servers.private(engine) as server, pymysql.connect(**mysql_login(server.url)) as admin:
            yield server.url, lambda read_only: admin.query(f"SET GLOBAL tx_read_only = {read_only}")


@pytest.fixture
def url(switchable):
    return switchable[0]


async def test_a_read_only_spell_refuses_adds_and_holds_outcomes_until_it_ends(
    switchable, proxy, connect, logged
):
    _, set_read_only = switchable
    pq, gate = connect(proxy.url, notify=False), Gate()
    added = await pq.add_job("mail", "held")
    await consume(pq, "mail", gate.handle)
    await gate.holds(1)

    set_read_only(True)
    proxy.cut()
    gate.opened.set()
    await eventually(logged)
    with pytest.raises(DatabaseUnavailableError, match=r"is read-only or not ready: .*(?i:read.only)"):
        await connect(proxy.url).add_job("mail", "refused")
    await asyncio.gather(*(pq.get_jobs() for _ in range(5)))  # The pool is now full of read-only sessions.

    set_read_only(False)
    assert (await finished(pq, added)).return_value == "held"
    await eventually(lambda: logged("working again"))
    assert await stored_ids(pq) == [added.job_id]
    assert len(gate.jobs) == 1


async def test_an_attempt_that_a_read_only_spell_ends_is_not_counted(switchable, proxy, connect, logged):
    _, set_read_only = switchable
    pq, gate, errors = connect(proxy.url, notify=False), Gate(), []
    application = load_driver(proxy.url)

    async def book(job):
        await gate.handle(job)
        try:
            async with application.transaction() as tx:
                await pq.add_job("ledger", tx=tx)
                await job.complete("booked", tx=tx)
        except Exception as error:
            errors.append(error)
            raise

    added = await pq.add_job("orders")
    await consume(pq, "orders", book)
    await gate.holds(1)
    set_read_only(True)
    proxy.cut()
    gate.opened.set()
    await eventually(lambda: logged("at no cost of an attempt"))
    set_read_only(False)

    job = await finished(pq, added)
    assert (job.status, job.return_value, job.retry_attempt) == (JobStatus.COMPLETED, "booked", 0)
    assert len(await pq.get_jobs(queue="ledger")) == 1
    assert "tx is on a server that is read-only" in errors[0].__notes__[0]


async def test_a_handler_that_writes_to_a_replica_fails_as_usual(switchable, connect):
    url, set_read_only = switchable
    pq, replica = connect(url, notify=False, pool_size=1), connect(url)
    added = await pq.add_job("orders")  # Its one connection stays writable.
    set_read_only(True)

    async def book(job):
        await replica.add_job("ledger")

    await consume(pq, "orders", book)
    assert (await finished(pq, added)).error.type == "DatabaseUnavailableError"
    set_read_only(False)
