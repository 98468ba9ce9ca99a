"""Freezes the current schema version: `python -m tests.stored.make_dumps`.

Run it once for each new version. It leaves alone the dumps that exist, since they stand for users' databases.
"""

import asyncio
from datetime import UTC, datetime, timedelta

from portqueue import JobStatus, PortQueue, WaitKind, load_driver
from portqueue.conformance._support import consume, eventually, reaches
from tests.rigs import ENGINES
from tests.rigs.servers import REPOSITORY
from tests.stored import contents, features
from tests.stored.plain_sql import run_sql

SERVERS = ["sqlite", "postgres", "mysql", "oracle"]  # PGlite and MariaDB load their relatives' dumps


async def fill(pq):
    """Bring each job to its status. The running one takes the only slot, so those after it wait."""
    leased = asyncio.Event()

    async def handle(job):
        if job.data["case"] in ("failed", "retrying"):
            raise ValueError(contents.TEXT)
        if job.data["case"] == "running":
            await job.extend_lock(contents.HOUR)
            leased.set()
            await job.signal.wait()
        return contents.RESULT

    await consume(pq, contents.QUEUE, handle)
    await pq.pause_queue(contents.PAUSED_QUEUE)
    await pq.pause_instance(contents.PAUSED_INSTANCE)
    for job, status in contents.JOBS.values():
        [added] = await pq.add_jobs([job])
        if status is JobStatus.CANCELLED:
            await pq.cancel_job(added.job_id)
        await reaches(pq, added.job_id, status)
    await leased.wait()
    timing = {"cron": contents.CRON, "timezone": contents.TIMEZONE}
    data = contents.data_of("scheduled")
    await pq.upsert_schedule(contents.SCHEDULE, contents.QUEUE, data, **timing, **contents.OPTIONS)


async def fill_features(pq):
    shop = features.Shop(pq, holds=True)
    await pq.set_group_limit(features.LIMITED, features.GROUP, features.GROUP_LIMIT)
    await pq.pause_group(features.LIMITED, features.PAUSED_GROUP)
    labels = {"task": features.TASK, "group": features.GROUP, "tags": features.TAGS}
    tick = {"case": "labelled tick"}
    await pq.upsert_schedule(
        features.LABELLED_SCHEDULE, features.TASKS, tick, every_seconds=contents.HOUR, **labels
    )
    jobs = features.new_jobs(shop)
    ids = {job.data["case"]: added.job_id for job, added in zip(jobs, await pq.add_jobs(jobs), strict=True)}
    await pq.send(ids["receiving"], "en avance", contents.RESULT)

    async def has_settled():
        waits = {"sleeping": WaitKind.SLEEP, "receiving": WaitKind.MESSAGE, "supervising": WaitKind.CHILDREN}
        reasons = {case: await pq.get_wait_reason(ids[case]) for case in waits}
        return (
            all(reasons[case] and reasons[case].kind is kind for case, kind in waits.items())
            and (reasons["receiving"].name, reasons["supervising"].jobs_left) == ("accord", 1)
            and all([(await pq.get_job(ids[case])).progress for case in ("progressing", "stopping")])
            and len(await pq.get_schedules()) == 1 + len(features.SCHEDULES)
        )

    await eventually(has_settled)
    await reaches(pq, ids["cancelled for cause"], JobStatus.CANCELLED)
    await pq.cancel_job(ids["stopping"])


def literal(engine, column, value, age_ms):
    if value is None:
        return "NULL"
    if isinstance(value, int):
        return str(value - age_ms if value and column.endswith(("_at", "_until")) else value)
    text = value.replace(f"{REPOSITORY}/", "").replace("'", "''")  # tracebacks name files
    return "'{}'".format(text.replace("\\", "\\\\") if engine == "mysql" else text)


async def inserts(driver):
    age_ms = (datetime.now(UTC).date() - contents.MADE_ON) // timedelta(milliseconds=1)
    quote = driver.dialect("named").identifier_preparer.quote
    for table in driver.tables.metadata.tables.values():
        if table is driver.tables.migration:  # the migration script writes its own rows
            continue
        name, columns = driver.quoted(table), table.c.keys()
        listed = ", ".join(map(quote, columns))
        [rows] = await run_sql(driver, [f"SELECT {listed} FROM {name} ORDER BY 1"], returns_rows=True)
        assert rows, f"{name} is empty, so the dump would say nothing about it"
        for row in rows:
            values = (literal(driver.engine, *cell, age_ms) for cell in zip(columns, row, strict=True))
            yield f"INSERT INTO {name} ({listed})\nVALUES ({', '.join(values)});\n"


async def freeze(url):
    driver = load_driver(url)
    path = contents.FOLDER / f"version_{driver.schema_version}" / f"{driver.engine}.sql"
    if path.exists():
        return
    pq = PortQueue(url, instance_name=contents.INSTANCE, maintenance_interval_seconds=0.2)
    try:
        await fill(pq)
        await fill_features(pq)
        statements = [driver.migration_sql(), *[insert async for insert in inserts(driver)]]
    finally:
        await pq.shutdown(timeout_seconds=0)
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(statements), encoding="utf-8")
    print("Wrote", path.relative_to(REPOSITORY))


if __name__ == "__main__":
    for engine in SERVERS:
        with ENGINES[engine]() as server:
            asyncio.run(freeze(server.url))
