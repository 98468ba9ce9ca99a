"""Workers on different nodes of a multi-primary cluster, whose conflicts show only at commit."""

import asyncio
from collections import Counter
from contextlib import suppress

import pymysql
import pytest

from portqueue import NewJob, PortQueue, SchemaError, load_driver
from portqueue.conformance._support import all_finished, brisk, eventually
from portqueue.conformance.conftest import pool_of
from portqueue.sql import ErrorKind
from tests.rigs.clusters.cluster import ask
from tests.scratch_database import mysql_login

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(params=["galera", "group_replication"], scope="module")
def urls(request, servers):
    with servers.private(request.param) as cluster:
        if request.param == "group_replication":
            ask(cluster.primary, "SELECT group_replication_switch_to_multi_primary_mode()")
        yield [node.url for node in cluster.nodes]


@pytest.fixture
async def clients(urls, table_prefix):
    first, *others = clients = [PortQueue(url, table_prefix=table_prefix, migrate=False) for url in urls]
    await first.migrate()
    marker = await first.add_job("marker")

    async def has_arrived():
        with suppress(SchemaError):
            return all([await client.get_job(marker.job_id) for client in others])
        return False

    await eventually(has_arrived)
    yield clients
    await asyncio.gather(*(client.shutdown() for client in clients))


async def test_each_job_runs_once_and_no_conflict_is_reported(clients, caplog):
    runs = Counter()

    async def count(job):
        runs[job.data] += 1

    added = await clients[0].add_jobs([NewJob("mail", number) for number in range(600)])
    for client in clients:
        client.create_queue("mail", handler=count, limiter=brisk(concurrency=2, batch_size=2))
    await asyncio.gather(*(client.init() for client in clients))
    assert {job.status for job in await all_finished(clients[0], added)} == {"COMPLETED"}
    assert runs == Counter(range(600))
    assert [record.getMessage() for record in caplog.records if record.levelname == "ERROR"] == []


async def test_a_key_that_two_nodes_take_at_once_makes_one_job(clients):
    for key in map(str, range(30)):
        added = await asyncio.gather(*(client.add_job("mail", idempotency_key=key) for client in clients))
        assert len({each.job_id for each in added}) == 1


async def test_a_callers_transaction_that_loses_gets_its_clients_error_and_stores_nothing(clients, urls):
    with pymysql.connect(**mysql_login(urls[0])) as loser:
        loser.begin()
        lost = clients[0].sync.add_job("mail", idempotency_key="k", tx=loser)
        won = await clients[1].add_job("mail", idempotency_key="k")
        with pytest.raises(pymysql.Error) as raised:
            loser.commit()
    assert load_driver(urls[0]).classify(raised.value) is ErrorKind.CONFLICT
    assert await eventually(lambda: clients[0].get_job(won.job_id))
    assert await clients[0].get_job(lost.job_id) is None


async def test_doctor_says_that_limits_need_one_writer(urls):
    driver = load_driver(urls[0])
    async with pool_of(driver) as pool:
        first, *_, last = await pool.run(driver.check_cluster)
    assert "fleet limits, group limits and order hold only while all use one" in first.message
    assert last.message == "The URL names one host of a cluster."
