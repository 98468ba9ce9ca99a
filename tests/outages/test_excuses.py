"""Which failed attempts an outage spares, when the worker's own pool gets past it without a failure."""

import threading
from contextlib import closing

import psycopg
import psycopg2
import pymysql
import pytest

from portqueue import DatabaseUnavailableError, JobStatus, RetryAfter
from portqueue.conformance._support import (
    NEVER_SECONDS,
    PATIENCE_SECONDS,
    brisk,
    consume,
    eventually,
    finished,
)
from tests.scratch_database import mysql_login

CLIENTS = {
    "psycopg": psycopg.connect,
    "psycopg2": psycopg2.connect,
    "pymysql": lambda url: pymysql.connect(**mysql_login(url)),
}


@pytest.mark.parametrize(
    ("engine", "library"), [("postgres", "psycopg"), ("postgres", "psycopg2"), ("mariadb", "pymysql")]
)
async def test_a_cut_that_the_handler_meets_first_costs_no_attempt(proxy, connect, library):
    pq = connect(proxy.url, notify=False, maintenance_interval_seconds=NEVER_SECONDS)
    is_inside, is_cut = threading.Event(), threading.Event()

    def book(job):
        with closing(CLIENTS[library](proxy.url)) as connection:
            try:
                connection.cursor().execute("SELECT 1")
                is_inside.set()
                is_cut.wait(PATIENCE_SECONDS)
                connection.cursor().execute("SELECT 2")
            except Exception as error:
                connection.rollback()  # This raises an error of its own.
                raise RuntimeError("The order was not booked.") from error

    added = await pq.add_job("orders")
    await consume(pq, "orders", book, concurrency=1)
    await eventually(is_inside.is_set)
    proxy.cut()
    is_cut.set()
    job = await finished(connect(proxy.url), added)
    assert (job.status, job.retry_attempt) == (JobStatus.COMPLETED, 0)


async def test_a_job_is_spared_three_times_where_connections_keep_being_dropped(proxy, connect, direct):
    pq, runs = connect(proxy.url, notify=False), []

    async def book(job):
        runs.append(job.retry_attempt)
        proxy.cut()
        raise DatabaseUnavailableError("The replica is read-only.")

    added = await pq.add_job("orders")
    await consume(pq, "orders", book, concurrency=1)
    assert (await finished(direct, added)).status is JobStatus.FAILED
    assert runs == [0] * 4


async def test_a_listener_that_cannot_connect_spares_nothing(postgres_url, connect):
    tries, runs = [], []

    def wrong_password():
        tries.append(None)
        return postgres_url.replace("pq:", "pq:wrong", 1)

    async def book(job):
        runs.append(before := len(tries))
        await eventually(lambda: len(tries) > before + 1)
        raise DatabaseUnavailableError("The replica is read-only.")

    pq = connect(postgres_url, listen_url=wrong_password)
    added = await pq.add_job("orders")
    await consume(pq, "orders", book)
    assert ((await finished(pq, added)).status, len(runs)) == (JobStatus.FAILED, 1)


@pytest.mark.parametrize("engine", ["postgres"])
@pytest.mark.parametrize("way", ["dont_autoretry_for", "RetryAfter", "from None", "its own cause"])
async def test_what_the_application_decides_stands(proxy, connect, direct, way):
    pq, runs, lost = connect(proxy.url, notify=False), [], DatabaseUnavailableError("Lost it.")

    async def charge(job):
        runs.append(job.id)
        proxy.cut()
        error = {"dont_autoretry_for": LookupError(), "RetryAfter": RetryAfter(600)}.get(way, ValueError())
        try:
            raise lost
        except DatabaseUnavailableError:
            raise error from {"from None": None, "its own cause": error}.get(way, lost)

    added = await pq.add_job("orders")
    pq.create_queue("orders", handler=charge, dont_autoretry_for=[LookupError], limiter=brisk(concurrency=1))
    await pq.init()
    assert ((await finished(direct, added)).status, len(runs)) == (JobStatus.FAILED, 1)
