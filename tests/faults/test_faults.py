import os

import pytest

from tests.faults import clock, harness, limit_checks, workflows
from tests.rigs.clusters import CLUSTERS
from tests.rigs.servers import REPOSITORY

pytestmark = pytest.mark.timeout(600)


@pytest.mark.parametrize("engine", ["sqlite", "postgres", "mariadb"])
def test_nothing_is_lost(servers, engine, tmp_path):
    with servers.private(engine) as server:
        report = harness.run(server, tmp_path, seed=1, **harness.SHORT)
    assert report.broken == {}, (tmp_path / "workers.log").read_text()
    assert len(report.faults) == (5 if engine == "sqlite" else 11)
    assert report.rollbacks > 0


@pytest.mark.tier("all")
@pytest.mark.parametrize(("engine", "kinds"), [("sqlite", 6), ("postgres", 16), ("mariadb", 15)])
def test_odd_settings_handlers_and_clocks_lose_nothing(servers, engine, kinds, tmp_path):
    with servers.private(engine) as server:
        report = harness.run(server, tmp_path, seed=1, **harness.FULL)
    assert report.broken == {}, (tmp_path / "workers.log").read_text()
    assert len(report.faults) == kinds + (engine != "sqlite" and clock.LIBRARY is not None)


def test_the_checks_catch_runs_that_pass_a_limit_or_overtake():
    def broken(queue, *runs):
        runs = [
            limit_checks.Run(queue, group, number, 0, began, ended) for group, number, began, ended in runs
        ]
        return [promise for promise, find in limit_checks.PROMISES.items() if find(runs)]

    assert broken("limited", *[(group, 0, 0, 1) for group in "aab"]) == []
    assert broken("limited", *[(group, 0, 0, 1) for group in "abcd"]) == ["the fleet's concurrency holds"]
    assert broken("limited", *[(group, 0, 0, 1) for group in "aaa"]) == ["each group's concurrency holds"]
    assert broken("limited", *[("a", 0, n, n + 1) for n in range(21)]) == ["the fleet's rate holds"]
    assert broken("ordered", ("a", 1, 0, 1), ("a", 2, 1, 2), ("b", 0, 1, 2)) == []
    assert broken("ordered", ("a", 2, 0, 1), ("a", 1, 1, 2)) == ["an ordered group keeps its order"]


def test_the_checks_catch_a_step_that_runs_after_its_save_or_changes_its_value():
    def broken(ran, values):
        found = workflows.step_findings({"ran:a": ran, "saved:a": [5, 9], "value:a": values})
        return [promise for promise, cases in found.items() if cases]

    assert broken([1, 4], [4, 4]) == []
    assert broken([1, 6], [1, 1]) == ["no saved step runs again"]
    assert broken([1, 4], [1, 4]) == ["a step has one value in every run"]


def test_the_checks_catch_a_driver_with_no_fence(servers, tmp_path):
    plugins = {"PYTHONPATH": os.fspath(REPOSITORY / "tests" / "broken_drivers")}
    options = {"faults": 6, "jobs": 0, "pause": 0.03, "only": "freeze_worker", "scheme": "trusting"}
    for seed in range(1, 4):  # A freeze does harm only if it falls inside a ledger job.
        (folder := tmp_path / str(seed)).mkdir()
        with servers.private("postgres") as server:
            report = harness.run(server, folder, seed, environment=plugins, **options)
        # With no fence, a run that lost its lock may be stored, and those may pass a limit.
        if broken := [promise for promise in report.broken if promise not in limit_checks.PROMISES]:
            break
    assert broken == ["every order is in the ledger exactly once"]


@pytest.mark.tier("all")
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("kind", CLUSTERS)
def test_failovers_and_an_upgrade_lose_nothing(servers, kind, tmp_path):
    with servers.private(kind) as cluster:
        report = harness.run(cluster, tmp_path, seed=1, **harness.ON_A_CLUSTER)
    assert report.broken == {}, (tmp_path / "workers.log").read_text()
    assert {"upgrade", "lose_primary", "switch_over"} <= report.faults.keys()
