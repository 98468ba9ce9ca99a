import logging

import pytest

from portqueue.conformance.conftest import change_schema, driver_on
from tests.migrations.schemas import at_version
from tests.released.rig import released_checkout  # noqa: F401
from tests.rigs import ENGINES
from tests.scratch_database import scratch_postgres
from tests.stored.catalog import describe

_fresh_catalogs = {}


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def quiet_postgres_url(postgres_url):
    """A database of its own, since an index waits for every snapshot in the one that it is built in."""
    with scratch_postgres(postgres_url) as url:
        yield url


@pytest.fixture
def url(request, servers, engine):
    return request.getfixturevalue("quiet_postgres_url") if engine == "postgres" else servers.url(engine)


@pytest.fixture(autouse=True)
def _short_turns_for_writers(request, monkeypatch):
    if "released_checkout" not in request.fixturenames:  # Only there does anybody write meanwhile.
        monkeypatch.setattr("portqueue.sql._pool._WRITERS_TURN_SECONDS", 0)


@pytest.fixture
async def old(url, table_prefix):
    """A driver on empty tables at version 1."""
    async with at_version(url, table_prefix, 1) as driver:
        yield driver


@pytest.fixture
async def fresh_catalog(url, table_prefix):
    if url not in _fresh_catalogs:
        driver = driver_on(url, f"fresh_{table_prefix}")
        await change_schema(driver, driver.migrate)
        _fresh_catalogs[url] = await describe(driver)
        await change_schema(driver, driver.drop_schema)
    return _fresh_catalogs[url]


@pytest.fixture
def migration_log(caplog):
    """Gives the migration's messages so far."""
    caplog.set_level(logging.INFO, "portqueue.migrations")
    return lambda: [each.getMessage() for each in caplog.records if each.name == "portqueue.migrations"]
