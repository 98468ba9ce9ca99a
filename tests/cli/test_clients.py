"""The worker and the commands on an application that has a client for each tenant."""

import asyncio
import sys
from pathlib import Path

import httpx
import pytest

from portqueue import PortQueue
from portqueue.conformance.conftest import change_schema, driver_on
from tests.cli.commands import PATIENCE_SECONDS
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
    pq.create_queue("who", handler=lambda job: name, isolation=Processes(max_jobs=1))
    return pq

clients = Clients({name: make(name) for name in open("names.txt").read().split()})
"""
ALL = ["--clients", "tenants:clients"]


@pytest.fixture(autouse=True)
def _tenants(url, cli, monkeypatch):
    Path("tenants.py").write_text(TENANTS)
    Path("names.txt").write_text("acme zenith")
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
    assert "is consuming mail, apart, who for 2 clients." in worker.log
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


def test_a_commands_help_says_how_to_choose(cli):
    assert "--clients MODULE:CLIENTS" in cli("stats", "--help").out


@pytest.mark.tier("ci")
def test_the_dashboard_offers_each(cli):
    cli("add", "invoices", *ALL, "--client", "zenith")
    with dashboard_command(*ALL) as address, httpx.Client(trust_env=False, follow_redirects=True) as http:
        first = http.get(address)
        assert (first.url.path, "invoices" in first.text) == ("/acme/", False)
        assert 'href="/zenith/"' in first.text
        assert "invoices" in http.get(f"{address}zenith").text


@pytest.mark.tier("ci")
@pytest.mark.parametrize(
    ("names", "result", "error"),
    [("zenith newcomer acme", "acme", None), ("zenith newcomer", None, "did not build the client 'acme'")],
    ids=["reordered", "gone"],
)
def test_a_child_process_never_runs_another_tenants_handler(cli, start_worker, url, names, result, error):
    worker = start_worker("--queues", "who", target="tenants")
    worker.consumers()
    Path("names.txt").write_text(names)
    acme = PortQueue(url, table_prefix="acme_").sync
    for _ in range(2):  # The first child may be older than the change.
        added = acme.add_job("who")
    if error:
        worker.wait_for_log(error)
    else:
        acme.wait_for_job(added.job_id, timeout_seconds=PATIENCE_SECONDS)
    assert acme.get_job(added.job_id).return_value == result
    acme.shutdown()


@pytest.mark.tier("ci")
@pytest.mark.parametrize("broken", ["acme", "zenith"])
def test_a_tenant_whose_tables_are_gone_is_named_and_leaves_the_worker_ready(cli, start_worker, url, broken):
    (working,) = {"acme", "zenith"} - {broken}
    worker = start_worker("--health-port", "0", "--queues", "mail", target="tenants")
    worker.wait_until_ready()
    driver = driver_on(url, f"{broken}_")
    asyncio.run(change_schema(driver, driver.drop_schema))
    worker.wait_for_log(f"For {broken}: .* failed: PortQueue's tables")
    cli("add", "mail", *ALL, "--client", working)
    worker.wait_for_log(f"in 'mail' of {working} completed")
    assert worker.get("/readyz") == (200, "ready\n")
    assert f"For {broken}: PortQueue's tables ({broken}_job" in cli("dashboard", "--port=0", *ALL).error
