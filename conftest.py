"""Gives real servers to the tests under tests/ and to the conformance suite."""

import contextlib
import gc
import os
import secrets
import sys
from pathlib import Path

import pytest

from tests.oracle.emulator_limits import REASONS
from tests.rigs import ENGINES
from tests.rigs.oracle import is_emulator
from tests.rigs.servers import Servers, run_directory

pytest_plugins = ["tests.shared_statements", "tests.tiers", "tests.timings"]

RUN_DIRECTORY = pytest.StashKey[Path]()


def pytest_configure(config):
    # The tests start hundreds of processes, and each would compile the same modules again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    gc.set_threshold(500_000)  # Collecting the tests makes little garbage.
    if hasattr(config, "workerinput"):
        config.stash[RUN_DIRECTORY] = Path(config.workerinput["run_directory"])
    else:
        run = contextlib.ExitStack()
        config.add_cleanup(run.close)
        config.stash[RUN_DIRECTORY] = run.enter_context(run_directory())


def pytest_configure_node(node):
    node.workerinput["run_directory"] = str(node.config.stash[RUN_DIRECTORY])


def pytest_xdist_auto_num_workers():
    """Twice the cores, since a test spends about half of its time waiting."""
    return 2 * (os.cpu_count() or 1)


def pytest_collection_finish():
    """Spare the garbage collector the modules and tests, which it would scan in the middle of timed tests."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_generate_tests(metafunc):
    if "portqueue_url" in metafunc.fixturenames and not metafunc.config.getoption("--portqueue-url"):
        metafunc.parametrize("portqueue_url", list(ENGINES), indirect=True, scope="session")


@pytest.fixture(scope="session")
def servers(pytestconfig, worker_id):
    return Servers(pytestconfig.stash[RUN_DIRECTORY], worker_id)


@pytest.fixture(scope="session")
def portqueue_url(request, servers):
    """Each engine in turn, or only the database that --portqueue-url names."""
    return request.config.getoption("--portqueue-url") or servers.url(request.param)


@pytest.fixture(autouse=True)
def _skip_what_the_oracle_emulator_cannot_run(request):
    if reason := REASONS.get(request.node.originalname):
        url = request.getfixturevalue("url" if "url" in request.fixturenames else "portqueue_url")
        if is_emulator(url):
            pytest.skip(f"The Oracle emulator {reason}.")


@pytest.fixture(scope="session")
def sqlite_url(servers):
    return servers.url("sqlite")


@pytest.fixture(scope="session")
def postgres_url(servers):
    return servers.url("postgres")


@pytest.fixture
def table_prefix():
    """Keeps this test's tables apart from all others in a shared database."""
    return f"t{secrets.token_hex(5)}_"
