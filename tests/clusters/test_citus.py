"""Citus, with a distributed schema for each tenant. PORTQUEUE_TEST_CITUS_URL names its coordinator."""

import os
import re
import secrets
import subprocess

import psycopg
import pytest

from portqueue import Clients, Limiter, NewJob, PortQueue
from portqueue.conformance._support import NEVER_SECONDS, finished
from portqueue.conformance.conftest import pool_of
from tests.cli.commands import PORTQUEUE

URL = os.environ.get("PORTQUEUE_TEST_CITUS_URL")

pytestmark = pytest.mark.skipif(not URL, reason="PORTQUEUE_TEST_CITUS_URL is not set")

# The quick half leans on the driver's own statements.
PARTS = ["test_driver_", "not test_driver_"]


@pytest.fixture
def admin():
    with psycopg.connect(URL, autocommit=True) as connection:
        yield connection


@pytest.fixture
def make_schema(admin):
    made = []

    def make(*, distributed=True):
        made.append(name := f"tenant_{secrets.token_hex(4)}")
        admin.execute(f"CREATE SCHEMA {name}")
        if distributed:
            admin.execute("SELECT citus_schema_distribute(%s)", [name])
        return name

    yield make
    for name in made:
        admin.execute(f"DROP SCHEMA {name} CASCADE")


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("part", PARTS)
def test_the_conformance_suite(make_schema, tmp_path, part):
    url = f"{URL}{'&' if '?' in URL else '?'}schema={make_schema()}"
    command = [*PORTQUEUE, "conformance", url, "-q", "-k", part]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout[-20_000:]
    assert re.search(r"\d+ passed", ran.stdout)


@pytest.mark.parametrize(
    "jobs",
    [[NewJob("mail")], [NewJob("mail", idempotency_key="k"), NewJob("mail", tags=["t"])]],
    ids=["one", "many"],
)
def test_an_add_with_tx_commits_on_the_tenants_node_alone(admin, make_schema, jobs):
    schema = make_schema()
    admin.execute(f"CREATE TABLE {schema}.orders (id int)")
    migrator, pq = (PortQueue(URL, schema=schema).sync for _ in range(2))
    migrator.migrate()
    migrator.shutdown()
    with psycopg.connect(URL) as connection:
        commands = []
        connection.add_notice_handler(
            lambda notice: commands.append((notice.message_primary, notice.message_detail))
        )
        connection.execute("SET citus.log_remote_commands = on")
        connection.execute(f"INSERT INTO {schema}.orders VALUES (1)")
        pq.add_jobs(jobs, tx=connection)
    assert len({detail for _, detail in commands}) == 1, commands
    ends = [command for command, _ in commands if re.match("issuing (COMMIT|PREPARE)", command)]
    assert ends == ["issuing COMMIT"]
    assert len(pq.get_jobs()) == len(jobs)
    pq.shutdown()


async def test_one_worker_serves_tenants_and_is_woken_through_the_coordinator(make_schema):
    clients = Clients({name: PortQueue(URL, schema=name) for name in (make_schema(), make_schema())})
    for client in clients.values():
        limiter = Limiter(poll_interval_seconds=NEVER_SECONDS)
        client.create_queue("mail", handler=lambda job, name=client.name: name, limiter=limiter)
    async with clients:
        for name in clients:
            producer = PortQueue(URL, schema=name)
            assert (await finished(producer, await producer.add_job("mail"))).return_value == name
            await producer.shutdown()


async def test_a_schema_with_jobs_is_distributed_later_and_doctor_tells(admin, make_schema):
    pq = PortQueue(URL, schema=(schema := make_schema(distributed=False)))
    pq.create_queue("mail", handler=lambda job: "sent")
    await pq.migrate(to_version=1)
    driver = pq._driver

    async def diagnosis():
        async with pool_of(driver) as pool:
            return (await pool.run(driver.check_cluster))[-1].message

    assert "on the coordinator" in await diagnosis()
    admin.execute("SELECT citus_schema_distribute(%s)", [schema])
    await pq.migrate()
    assert "in a distributed schema" in await diagnosis()
    async with pq:
        assert (await finished(pq, await pq.add_job("mail", tags=["t"]))).return_value == "sent"
