"""Migrations that die midway, or meet each other."""

import asyncio
from itertools import count

import psycopg
import pytest

from portqueue import PortQueueError
from portqueue.conformance._child import before_each_step
from portqueue.conformance._support import eventually
from portqueue.conformance.conftest import change_schema, driver_on
from tests.migrations.schemas import at_version, on, version_of
from tests.stored.catalog import describe


async def dies_at(driver, step):
    """Drop a migration's connection before that step, as a dying process does. Say whether it had so many."""

    def die(number):
        if number == step:
            raise ConnectionAbortedError

    try:
        await change_schema(driver, lambda: before_each_step(driver.migrate(), die))
    except PortQueueError as error:
        if not isinstance(error.__cause__, ConnectionAbortedError):
            raise
        return True
    return False


@pytest.mark.tier("ci")
@pytest.mark.timeout(3600)  # A whole migration for each statement, perhaps on a busy machine.
@pytest.mark.parametrize(
    ("version", "stride"),
    [
        pytest.param(0, 1, marks=pytest.mark.tier("all")),
        pytest.param(1, 1, marks=pytest.mark.tier("all")),
        (1, 17),  # Each death takes a whole migration. A prime meets every place within a step.
    ],
)
async def test_a_migration_resumes_after_each_of_its_statements(
    url, table_prefix, version, stride, fresh_catalog
):
    for step in count(1, stride):
        async with at_version(url, table_prefix, version) as driver:
            if not await dies_at(driver, step):
                break
            await change_schema(driver, driver.migrate)
            assert await describe(driver) == fresh_catalog, f"after {step} statements"
            assert await version_of(driver) == driver.schema_version
    assert step > 10


@pytest.mark.parametrize("version", [0, 1])
async def test_ten_migrations_at_once(url, table_prefix, version, fresh_catalog):
    async with at_version(url, table_prefix, version) as driver:
        rivals = [driver_on(url, table_prefix) for _ in range(10)]
        await asyncio.gather(*(change_schema(rival, rival.migrate) for rival in rivals))
        assert await describe(driver) == fresh_catalog
        assert await version_of(driver) == driver.schema_version


@on("postgres")
async def test_the_invalid_index_of_a_killed_build_is_replaced(url, old, fresh_catalog):
    job = old.tables.job.name
    with psycopg.connect(url, autocommit=True) as admin, psycopg.connect(url) as reader:
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        reader.execute("SELECT 1")  # The build waits for this snapshot.
        migrating = asyncio.create_task(change_schema(old, old.migrate))
        waiting = """
            SELECT pg_terminate_backend(pid) FROM pg_stat_progress_create_index
            WHERE relid = %s::regclass AND phase = 'waiting for old snapshots'
        """
        await eventually(lambda: admin.execute(waiting, [job]).fetchall())
        with pytest.raises(PortQueueError):
            await migrating
        invalid = "SELECT count(*) FROM pg_index WHERE indrelid = %s::regclass AND NOT indisvalid"
        assert admin.execute(invalid, [job]).fetchone() == (1,)
    assert await version_of(old) == 1
    await change_schema(old, old.migrate)
    assert await describe(old) == fresh_catalog
