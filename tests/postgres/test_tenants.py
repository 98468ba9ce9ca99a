"""One process for many schemas: how many connections it takes, and whom a notice wakes."""

import threading

import psycopg
import pytest

from portqueue import Clients, InvalidOptionsError, Limiter, PortQueue
from portqueue._worker.consumer import Consumer
from portqueue.cli import existing_clients
from portqueue.conformance._support import NEVER_SECONDS, finished
from tests.scratch_database import scratch_postgres

SESSIONS = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
)


@pytest.fixture
def database(postgres_url):
    with scratch_postgres(postgres_url) as url:
        yield url


def tenants(url, count):
    # At the default interval, the maintenance of 200 takes all that a busy machine has to give.
    options = {"pool_size": 3, "maintenance_interval_seconds": 60}
    clients = Clients({f"t{n}": PortQueue(url, schema=f"t{n}", **options) for n in range(count)})
    for client in clients.values():
        limiter = Limiter(poll_interval_seconds=NEVER_SECONDS)
        client.create_queue("mail", handler=lambda job, name=client.name: name, limiter=limiter)
    return clients


@pytest.mark.timeout(600)
@pytest.mark.parametrize("count", [6, pytest.param(200, marks=pytest.mark.tier("all"))])
async def test_they_take_the_connections_of_one_client(database, count):
    async with tenants(database, count) as clients:
        for name, client in clients.items():
            assert (await finished(client, await client.add_job("mail"))).return_value == name
        with psycopg.connect(database) as admin:
            assert admin.execute(SESSIONS).fetchone()[0] <= 3 + 2
        assert [thread.name for thread in threading.enumerate()].count("portqueue-heartbeat") <= 1


async def test_another_processs_add_wakes_only_its_tenant(database, monkeypatch):
    woken, wake = set(), Consumer.wake
    async with tenants(database, 3) as clients:
        monkeypatch.setattr(Consumer, "wake", lambda consumer: woken.add(consumer) or wake(consumer))
        producer = PortQueue(database, schema="t1")
        with psycopg.connect(database) as connection:
            added = producer.sync.add_job("mail", tx=connection)
        assert (await finished(clients["t1"], added)).return_value == "t1"
        assert woken == set(clients["t1"]._host._worker.consumers.values())
        await producer.shutdown()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda pq: {}, "at least one client"),
        (lambda pq: [pq], "at least one client by name"),
        (lambda pq: {"a/b": pq}, "A client's name must be"),
        (lambda pq: {"..": pq}, "A client's name must be"),
        (lambda pq: {"a": "sqlite://"}, "'a' must be a PortQueue"),
        (lambda pq: {"a": pq, "b": pq}, "one client under two names"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(InvalidOptionsError, match=message):
        Clients(make(PortQueue("sqlite://")))


async def test_after_a_shutdown_they_follow_their_url_function_to_another_database(postgres_url, database):
    with scratch_postgres(postgres_url) as other:
        urls = [database]

        def latest():
            return urls[-1]

        clients = Clients({schema: PortQueue(latest, schema=schema) for schema in ("acme", "zenith")})
        await clients.migrate()
        await clients.shutdown()
        urls.append(other)
        async with clients:
            added = await clients["zenith"].add_job("mail")
        with psycopg.connect(other) as connection:
            assert connection.execute("SELECT id FROM zenith.pq_job").fetchall() == [(added.job_id,)]


ROTATING = """
import os
from portqueue import Clients, PortQueue

def url():
    return os.environ["SHOP_URL"]

clients = Clients({name: PortQueue(url, schema=name) for name in ("acme", "zenith")})
"""


async def test_the_dashboards_clients_ask_the_url_function_again(database, tmp_path, monkeypatch):
    (tmp_path / "rotating_tenants.py").write_text(ROTATING)
    monkeypatch.syspath_prepend(tmp_path)
    async with PortQueue(database, schema="acme"):
        monkeypatch.setenv("SHOP_URL", database.replace("pq:", "pq:expired", 1))
        clients = existing_clients("rotating_tenants:clients", ["acme"])
        monkeypatch.setenv("SHOP_URL", database)
        async with clients:
            assert await clients["acme"].get_jobs() == []
