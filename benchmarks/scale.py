"""How soon work resumes after a failover, what many tenants cost, Citus's rates, and a job's size."""

import asyncio
import os
import secrets
import statistics
import time
from contextlib import suppress

import psutil
import psycopg

from portqueue import Clients, DatabaseUnavailableError, Limiter, NewJob, PortQueue
from tests.rigs.clusters import CLUSTERS

TENANTS, JOBS, IDLE_SECONDS = 200, 20_000, 60
NEVER_POLLS = Limiter(poll_interval_seconds=3600)


async def nothing(job):
    pass


async def _seconds_until_run(producer, started):
    began_at, added = time.monotonic(), None
    while added is None:
        with suppress(DatabaseUnavailableError):
            added = await producer.add_job("q")
    while await started.get() != added.job_id:
        pass
    return time.monotonic() - began_at


async def failover(cluster, runs):
    """Time from when the new primary takes writes, until a worker that never polls has run a new job."""
    worker, producer, started = PortQueue(cluster.url), PortQueue(cluster.url), asyncio.Queue()

    async def handle(job):
        started.put_nowait(job.id)

    worker.create_queue("q", handler=handle, limiter=NEVER_POLLS)
    async with worker, producer:
        for change in (cluster.lose_primary, cluster.switch_over):
            seconds = []
            for _ in range(runs):
                await asyncio.to_thread(change)
                seconds.append(await _seconds_until_run(producer, started))
                await asyncio.to_thread(cluster.heal)
            yield f"{change.__name__}: work resumed after {', '.join(f'{each:.2f}' for each in seconds)} s"


async def tenants(database, **options):
    process, started = psutil.Process(), asyncio.Queue()

    async def handle(job):
        started.put_nowait(job.id)

    names, limiter = [f"t{number}" for number in range(TENANTS)], options.pop("limiter", Limiter())
    before, clients = (
        process.memory_info().rss,
        Clients({n: PortQueue(database.url, schema=n, **options) for n in names}),
    )
    for client in clients.values():
        client.create_queue("q", handler=handle, limiter=limiter)
    await clients.migrate()
    began_at = time.monotonic()
    async with clients:
        start_seconds, cpu_before = time.monotonic() - began_at, time.process_time()
        await asyncio.sleep(IDLE_SECONDS)
        share, producer = (
            (time.process_time() - cpu_before) / IDLE_SECONDS,
            PortQueue(database.url, schema="t7"),
        )
        ((sessions,),) = database.run(
            "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"
        )
        waits = [await _seconds_until_run(producer, started) for _ in range(21)]
        await producer.shutdown()
        megabytes = (process.memory_info().rss - before) / 1e6
    return (
        f"{sessions} connections, {megabytes:.0f} MB, start {start_seconds:.1f} s, "
        f"idle {share:.0%} of a core, a job starts after {statistics.median(waits) * 1000:.0f} ms"
    )


async def rates(url, schema=None):
    pq, figures = PortQueue(url, schema=schema), {}
    pq.create_queue("q", handler=nothing, limiter=Limiter(concurrency=10))
    await pq.migrate()

    async def timed(name, count, calls):
        began_at = time.monotonic()
        for call in calls:
            await call
        figures[name] = count / (time.monotonic() - began_at)

    await timed("add one", 1000, (pq.add_job("other", "x") for _ in range(1000)))
    await timed("add 1,000", JOBS, (pq.add_jobs([NewJob("q", "x")] * 1000) for _ in range(JOBS // 1000)))
    await timed("drain", JOBS, [pq.run_until_idle()])
    await pq.shutdown()
    return ", ".join(f"{name} {rate:,.0f}/s" for name, rate in figures.items())


def citus(url):
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE SCHEMA {(schema := f'benchmark_{secrets.token_hex(4)}')}")
        try:
            admin.execute("SELECT citus_schema_distribute(%s)", [schema])
            return asyncio.run(rates(url, schema))
        finally:
            admin.execute(f"DROP SCHEMA {schema} CASCADE")


def sizes(database):
    """Jobs with payloads of 200 bytes. Those that are kept are measured with no dead rows among them."""
    pq = PortQueue(database.url)
    pq.create_queue("q", handler=nothing, limiter=Limiter(concurrency=10))
    pq.sync.migrate()
    ((start,),) = database.run("SELECT pg_current_wal_lsn()")
    for _ in range(JOBS // 1000):
        pq.sync.add_jobs([NewJob("q", secrets.token_hex(99)) for _ in range(1000)])
    pq.sync.run_until_idle()
    pq.sync.shutdown()
    size = "SELECT pg_total_relation_size('pq_job')"
    ((logged,),), ((written,),) = database.run(f"SELECT pg_current_wal_lsn() - '{start}'"), database.run(size)
    database.run("VACUUM FULL pq_job")
    each = [amount / JOBS for amount in (logged, written, database.run(size)[0][0])]
    return "bytes a job: {:,.0f} of WAL, {:,.0f} before a vacuum, {:,.0f} kept".format(*each)


async def _report_failover(kind, cluster, runs):
    async for line in failover(cluster, runs):
        print(f"{kind} {line}", flush=True)


def main(databases, only, runs):
    for kind in filter(only.search, CLUSTERS):
        with CLUSTERS[kind]() as cluster:
            asyncio.run(_report_failover(kind, cluster, runs))
    relaxed = {"maintenance_interval_seconds": 30, "limiter": Limiter(poll_interval_seconds=30)}
    studies = {
        "tenants with defaults": lambda database: asyncio.run(tenants(database)),
        "tenants at 30 s": lambda database: asyncio.run(tenants(database, **relaxed)),
        "sizes": sizes,
    }
    for name in filter(only.search, studies):
        with databases.postgres() as database:
            print(f"{name}: {studies[name](database)}", flush=True)
    if (url := os.environ.get("PORTQUEUE_TEST_CITUS_URL")) and only.search("citus"):
        for _ in range(runs):
            with databases.postgres() as database:
                print(f"citus: {citus(url)}\none server: {asyncio.run(rates(database.url))}", flush=True)
