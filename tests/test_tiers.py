"""What each tier promises to run, read from the lists that pytest itself collects."""

import functools
import re
import subprocess
import sys

import pytest

from tests import tier_rules
from tests.rigs import ENGINES
from tests.rigs.servers import REPOSITORY

pytestmark = pytest.mark.tier("ci")

SUITE = "portqueue-core/src/portqueue/conformance"


@functools.cache
def collected(*arguments):
    command = [sys.executable, "-m", "pytest", "--collect-only", "--quiet", "-n0", *arguments]
    lines = subprocess.check_output(command, cwd=REPOSITORY, text=True).splitlines()
    return {line for line in lines if re.match(r"\S+\.py::", line)}


def on(engine, tests, folder=""):
    return {test for test in tests if test.startswith(folder) and re.search(rf"[\[-]{engine}[\]-]", test)}


@pytest.mark.timeout(300)  # it collects the whole suite twice
def test_ci_keeps_its_promise_and_no_rule_is_stale():
    """One test, since each worker would otherwise collect everything again."""
    everything, ci = collected("--all"), collected("--ci")
    for engine in ENGINES:
        assert on(engine, ci, SUITE), f"CI runs none of the conformance suite on {engine}."
    for engine in ("sqlite", "postgres", "mariadb"):
        assert on(engine, everything, SUITE) - ci == set()

    for engine in ENGINES:
        tests = on(engine, everything, "tests/adapters/")
        clients = {test.partition("::test_")[0] for test in tests}
        assert {test.partition("::test_")[0] for test in tests & ci} == clients, engine

    lists = [value for name, value in vars(tier_rules).items() if name.startswith(("NOT_", "ADAPTER_"))]
    lists += [
        tier_rules.ONLY_ON_IN_CI,
        *tier_rules.CONFORMANCE_BY_DEFAULT.values(),
        *tier_rules.CONFORMANCE_IN_CI.values(),
    ]
    assert [part for parts in lists for part in parts if not any(part in test for test in everything)] == []


def test_a_named_file_runs_on_every_engine_unless_a_tier_is_named_too():
    file = f"{SUITE}/test_state_machine.py"
    assert {engine for engine in ENGINES if on(engine, collected(file))} == set(ENGINES)
    assert {engine for engine in ENGINES if on(engine, collected(file, "--ci"))} == tier_rules.MAIN_ENGINES


def test_a_given_database_gets_the_whole_suite():
    given = collected(SUITE, "--portqueue-url=sqlite://")
    assert len(given) == len(on("sqlite", collected(SUITE, "--all"))) > 0
