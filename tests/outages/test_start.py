"""A worker that starts while its database is down waits, unless waiting cannot help."""

import asyncio
import subprocess
import sys
import time
from functools import partial

import pymysql
import pytest
from sqlalchemy import make_url

from portqueue import AccessRefusedError, DatabaseUnavailableError, PortQueue
from portqueue._client.patience import once_database_is_up
from portqueue.conformance._support import NEVER_SECONDS, eventually
from tests.rigs.process import HOST, free_port
from tests.scratch_database import mysql_login

WORKER = """
import logging, sys
from portqueue import PortQueue
logging.basicConfig()
pq = PortQueue(sys.argv[1], table_prefix=sys.argv[2])
pq.create_queue("mail", handler=lambda job: "sent")
pq.run(wait_for_database_seconds=float(sys.argv[3]))
"""


def changed(url, **parts):
    return make_url(url).set(**parts).render_as_string(hide_password=False)


async def test_run_waits_for_a_database_that_comes_up(url, proxy, direct, table_prefix):
    proxy.move_to(changed(url, port=free_port()))
    command = [sys.executable, "-c", WORKER, proxy.url, table_prefix, "100"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as worker:
        try:
            line = await asyncio.to_thread(worker.stderr.readline)
            assert "Waiting up to 100 s for the database. Cannot connect to" in line
            proxy.move_to(url)
            assert (await direct.wait_for_job((await direct.add_job("mail")).job_id)).return_value == "sent"
            worker.terminate()
            assert await asyncio.to_thread(worker.wait) == 0
        finally:
            worker.kill()


async def test_the_wait_ends_and_init_does_not_wait(url, connect, logged):
    pq, began_at = connect(changed(url, port=free_port())), time.monotonic()
    with pytest.raises(DatabaseUnavailableError, match="Cannot connect"):
        await pq.init()
    assert logged("Waiting") == []
    with pytest.raises(DatabaseUnavailableError, match="Cannot connect"):
        await once_database_is_up(pq.init, 0.3)
    assert time.monotonic() - began_at >= 0.3
    assert len(logged("Waiting up to 0.3 s")) == 1


@pytest.mark.parametrize(
    "mistake", [{"password": "wrong"}, {"database": "absent"}, {"username": "nobody"}], ids=str
)
@pytest.mark.parametrize("beside_a_dead_host", [False, True])
async def test_what_waiting_cannot_mend_fails_at_once(url, connect, logged, mistake, beside_a_dead_host):
    wrong = changed(url, **mistake)
    pq = connect(wrong.replace("@", f"@{HOST}:{free_port()},") if beside_a_dead_host else wrong)
    with pytest.raises(AccessRefusedError, match="Cannot connect"):
        await once_database_is_up(pq.init, NEVER_SECONDS)
    assert logged("Waiting") == []


async def test_a_sqlite_file_that_cannot_be_opened_fails_at_once(tmp_path, logged):
    with pytest.raises(AccessRefusedError, match="absent"):
        await once_database_is_up(PortQueue(f"sqlite:///{tmp_path}/absent/shop.db").init, NEVER_SECONDS)
    assert logged("Waiting") == []


@pytest.mark.parametrize("engine", ["mariadb"])
async def test_a_user_at_its_limit_of_connections_is_waited_for(url, direct, connect, table_prefix, logged):
    user = f"{table_prefix}user"
    with pymysql.connect(**mysql_login(url), autocommit=True) as admin:
        admin.query(
            f"GRANT ALL ON pq.* TO {user}@'{HOST}' IDENTIFIED BY 'secret' WITH MAX_USER_CONNECTIONS 1"
        )
        limited = changed(url, username=user, password="secret")
        with pymysql.connect(**mysql_login(limited)):
            start = asyncio.create_task(
                once_database_is_up(partial(connect(limited).init, False), NEVER_SECONDS)
            )
            await eventually(lambda: start.done() or logged("max_user_connections"))
        await start
        admin.query(f"DROP USER {user}@'{HOST}'")
