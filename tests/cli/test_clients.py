"""The worker and the commands on an application that has a client for each tenant."""

import sys
from pathlib import Path

import httpx
import pytest

from tests.dashboard.serving import dashboard_command

TENANTS = """
import os
from portqueue import Clients, PortQueue, Processes

def where(job):
    return job.data

def make(name):
    pq = PortQueue(os.environ["PORTQUEUE_DATABASE_URL"], table_prefix=f"{name}_")
    pq.create_queue("mail", handler=lambda job: name)
    pq.create_queue("apart", handler=lambda job: pq.sync.get_job(job.id).data, isolation=Processes())
    return pq

clients = Clients({name: make(name) for name in ("acme", "zenith")})
"""
ALL = ["--clients", "tenants:clients"]


@pytest.fixture(autouse=True)
def _tenants(url, cli, monkeypatch):
    Path("tenants.py").write_text(TENANTS)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    assert cli("migrate", *ALL).out.count("== ") == 2
    yield
    del sys.modules["tenants"]


def results(cli):
    listed = cli("jobs", *ALL, "--json").json
    return {name: [job["return_value"] for job in jobs] for name, jobs in listed.items()}


@pytest.mark.tier("ci")
@pytest.mark.parametrize("engine", ["sqlite", "postgres", "mariadb"])
def test_one_worker_serves_all_or_the_chosen(cli, start_worker):
    for name in ("acme", "zenith"):
        assert cli(*ALL, "--client", name, "add", "mail").status == 0
    assert start_worker("--drain", "--client", "zenith", "--queues", "mail", target="tenants").wait() == 0
    assert results(cli) == {"acme": [None], "zenith": ["zenith"]}

    cli("add", "apart", '"from a child"', *ALL, "--client=zenith")
    worker = start_worker("--drain", target="tenants:clients")
    assert worker.wait() == 0
    assert "is consuming mail, apart for 2 clients." in worker.log
    assert results(cli) == {"acme": ["acme"], "zenith": ["from a child", "zenith"]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pause", "mail", *ALL], "Say with --client which of the 2 clients `pause` is for."),
        (["stats", *ALL, "--client", "acne"], "no client named 'acne'. Did you mean 'acme'?"),
        (["stats", *ALL, "--client", ""], "no client named ''"),
        (["stats", "--client", "acme"], "--client needs --clients"),
        (["stats", *ALL, "--schema", "other"], "in place of --database"),
        (["stats", "--clients"], "Write it as in"),
    ],
)
def test_mistakes_are_named(cli, arguments, message):
    assert message in cli(*arguments).error


@pytest.mark.tier("ci")
def test_the_dashboard_offers_each(cli):
    cli("add", "invoices", *ALL, "--client", "zenith")
    with dashboard_command(*ALL) as address, httpx.Client(trust_env=False, follow_redirects=True) as http:
        first = http.get(address)
        assert (first.url.path, "invoices" in first.text) == ("/acme/", False)
        assert 'href="/zenith/"' in first.text
        assert "invoices" in http.get(f"{address}zenith").text
