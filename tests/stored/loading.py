"""Loads a dump into tables of the test's own, and upgrades them."""

import contextlib
import re

import pytest

from portqueue import PortQueue, load_driver
from portqueue.conformance.conftest import change_schema, driver_on
from tests.stored import contents
from tests.stored.plain_sql import run_sql

# Every version but the newest is released. The newest has a dump from the day that it is.
NEWEST = load_driver("sqlite://").schema_version
VERSIONS = range(1, NEWEST + (contents.FOLDER / f"version_{NEWEST}").exists())


@contextlib.asynccontextmanager
async def dropped_afterwards(driver):
    try:
        yield driver
    finally:
        await change_schema(driver, driver.drop_schema)


@pytest.fixture
async def upgraded(version, portqueue_url, table_prefix):
    """A driver on tables that were loaded from a dump and then migrated."""
    async with dropped_afterwards(driver_on(portqueue_url, table_prefix)) as driver:
        dump = contents.FOLDER / f"version_{version}" / f"{driver.engine}.sql"
        script = re.sub(r"\bpq_", table_prefix, dump.read_text(encoding="utf-8"))
        await run_sql(driver, [sql.strip() for sql in f"{script}\n".split(";\n\n")[:-1]])
        await change_schema(driver, driver.migrate)
        yield driver


@pytest.fixture
async def pq(upgraded, portqueue_url, table_prefix):
    pq = PortQueue(portqueue_url, table_prefix=table_prefix, migrate=False, maintenance_interval_seconds=0.2)
    yield pq
    await pq.shutdown(timeout_seconds=0)


async def jobs_by_case(pq):
    return {job.data.get("case"): job for job in await pq.get_jobs(limit=100)}
