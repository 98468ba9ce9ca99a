"""Two PostgreSQL databases stand for a primary and a server that has turned read-only."""

import asyncio
import sys
import time
from contextlib import ExitStack

import psycopg
import pytest

from portqueue import AccessRefusedError, DatabaseUnavailableError, Debounce, NewJob
from portqueue.conformance._support import NEVER_SECONDS, consume, echo, eventually, finished
from portqueue.spec import ServerUrl
from portqueue.sql import connect_to_primary
from tests.rigs.process import HOST, free_port, wait_until
from tests.rigs.proxy import Proxy

pytestmark = pytest.mark.tier("ci")


@pytest.fixture(scope="module")
def two_servers(servers):
    with ExitStack() as stack:
        first, second = (servers.private("postgres", auth="md5", fsync="off") for _ in range(2))
        second.password = first.password
        yield [stack.enter_context(server).url for server in (first, second)]


def set_read_only(url, read_only):
    """It acts on open sessions too, as when a cloud's blue and green databases change places."""
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("SET default_transaction_read_only = off")
        admin.execute(f"ALTER SYSTEM SET default_transaction_read_only = {read_only}")
        admin.execute("SELECT pg_reload_conf()")

    def has_changed():
        with psycopg.connect(url) as session:
            return session.execute("SHOW transaction_read_only").fetchone() == ("on" if read_only else "off",)

    wait_until(has_changed, "the setting to be read")


@pytest.fixture
async def pair(two_servers, connect):
    """Gives a writable server and a read-only one. Both have the tables."""
    for url in two_servers:
        set_read_only(url, False)
        await connect(url).migrate()
    set_read_only(two_servers[1], True)
    return two_servers


def listing(url, *hosts):
    return url.replace(ServerUrl.parse(url).hosts, ",".join(hosts))


async def runs_a_job_added_on(url, connect):
    producer = connect(url)
    return (await finished(producer, await producer.add_job("mail", "sent"))).return_value == "sent"


async def test_the_writable_host_is_found_past_one_that_is_down_mute_or_read_only(pair, connect):
    primary, standby = pair
    with Proxy(primary) as mute:
        mute.drops_new = True
        hosts = [
            f"{HOST}:{free_port()}",
            *(ServerUrl.parse(url).hosts for url in (mute.url, standby, primary)),
        ]
        worker = connect(listing(primary, *hosts), database_timeout_seconds=8)
        await consume(worker, "mail", echo, poll_interval_seconds=NEVER_SECONDS)
        assert await runs_a_job_added_on(primary, connect)
        await worker.shutdown()


@pytest.mark.parametrize("way", ["two hosts", "a proxy"])
async def test_a_worker_and_its_listener_follow_a_change_that_closes_no_connection(pair, connect, way):
    old, new = pair
    with Proxy(old) as proxy:
        hosts = [ServerUrl.parse(url).hosts for url in pair]
        worker = connect(
            proxy.url if way == "a proxy" else listing(old, *hosts), maintenance_interval_seconds=0.2
        )
        await consume(worker, "mail", echo, poll_interval_seconds=NEVER_SECONDS)
        assert await runs_a_job_added_on(old, connect)
        set_read_only(old, True)
        set_read_only(new, False)
        proxy.move_to(new)
        for _ in range(2):  # The first may be found as the worker reconnects, but not the second.
            assert await runs_a_job_added_on(new, connect)
        await worker.shutdown()


async def test_with_no_writable_host_reads_work_and_the_log_names_the_cause(pair, connect, logged):
    primary, standby = pair
    pq = connect(listing(primary, f"{HOST}:{free_port()}", ServerUrl.parse(standby).hosts))
    assert await pq.get_jobs() == []
    with pytest.raises(DatabaseUnavailableError, match="is read-only or not ready"):
        await pq.add_job("mail")
    await consume(pq, "mail", echo)
    await eventually(lambda: logged("make sure that the URL leads to the primary"))


async def test_a_listener_that_began_on_a_read_only_server_replaces_a_lost_connection(pair, connect):
    _, url = pair
    listeners = "SELECT pid FROM pg_stat_activity WHERE query LIKE 'LISTEN%'"
    worker = connect(url)
    await consume(worker, "mail", echo, poll_interval_seconds=NEVER_SECONDS)
    with psycopg.connect(url, autocommit=True) as admin:
        [first] = await eventually(lambda: admin.execute(listeners).fetchall())
        admin.execute("SELECT pg_terminate_backend(%s)", first)
        await eventually(lambda: set(admin.execute(listeners).fetchall()) - {first})
    await worker.shutdown()


async def test_a_primary_that_refuses_the_user_is_not_hidden_by_a_standby(pair, connect):
    primary, standby = pair
    with psycopg.connect(standby, autocommit=True) as admin:
        admin.execute("SET default_transaction_read_only = off")
        admin.execute("CREATE USER only_here SUPERUSER PASSWORD 'secret'")
    hosts = ",".join(ServerUrl.parse(url).hosts for url in pair)
    with pytest.raises(
        AccessRefusedError, match=f"{ServerUrl.parse(primary).hosts}: password authentication failed"
    ):
        await connect(f"postgresql://only_here:secret@{hosts}/postgres").init(consume=False)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can time out unacknowledged data.")
async def test_a_machine_that_vanishes_is_left_long_before_any_deadline(url, proxy, direct, connect):
    hosts = [ServerUrl.parse(each).hosts for each in (proxy.url, url)]
    worker = connect(listing(url, *hosts), database_timeout_seconds=NEVER_SECONDS)
    await consume(worker, "mail", echo)
    assert await runs_a_job_added_on(url, connect)
    proxy.vanish()
    assert await runs_a_job_added_on(url, connect)
    await worker.shutdown()


@pytest.mark.parametrize("engine", ["postgres"])
async def test_a_large_batch_that_waits_for_a_lock_is_not_taken_for_a_lost_machine(
    url, direct, connect, table_prefix
):
    host = ServerUrl.parse(url).hosts
    pq = connect(listing(url, host, host), pool_size=1)
    jobs = [NewJob("q", "x" * 10_000, debounce=Debounce(key=f"k{n}", wait_seconds=60)) for n in range(1000)]
    for _ in range(2):  # Otherwise it would wait to prepare a statement, with little sent.
        await pq.add_jobs(jobs)
    with psycopg.connect(url) as other:
        other.execute(f"LOCK TABLE {table_prefix}job IN SHARE MODE")
        adding = asyncio.create_task(pq.add_jobs(jobs))
        await asyncio.sleep(9)  # The kernel gives up after five seconds.
    assert len(await adding) == 1000


async def test_a_cancelled_second_chance_for_a_silent_host_is_not_given_again_at_once():
    began_at, asked = time.monotonic(), asyncio.Event()
    silent = {"gone": began_at - 60}

    async def never_answer(_):
        asked.set()
        await asyncio.Future()

    connecting = asyncio.create_task(connect_to_primary(["gone", "other"], never_answer, 30, silent))
    await asked.wait()
    connecting.cancel()
    await asyncio.wait([connecting])
    assert silent["gone"] >= began_at
