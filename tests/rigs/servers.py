"""Finds each engine a server, and shares it among the processes of one test run."""

import contextlib
import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from filelock import FileLock

from tests.rigs import ENGINES, docker, keeper
from tests.rigs.clusters import CLUSTERS

REPOSITORY = Path(__file__).parents[2]

# Python warns when the `Popen` of a running process is collected.
_keepers = []


@contextlib.contextmanager
def run_directory():
    """Give the directory through which a run shares its servers, and stop them all on leaving."""
    with tempfile.TemporaryDirectory(prefix="portqueue-run-") as name:
        directory = Path(name)
        try:
            with keeper.run_lock(directory):
                yield directory
        finally:
            for lock_file in directory.glob("*.keeper"):
                with keeper.keeper_lock(lock_file):
                    pass


def missing(message):
    """Skip the test, but fail it in CI, where a skip would hide an untested engine."""
    if os.environ.get("CI", "").lower() in {"true", "1"}:
        pytest.fail(message, pytrace=False)
    pytest.skip(message)


def mysqlclient():
    """It compiles against a C library, so the test requirements leave it out."""
    if find_spec("MySQLdb") is None:
        missing(
            "This test needs mysqlclient: install MySQL's C client, then `.venv/bin/pip install mysqlclient`."
        )
    import MySQLdb.cursors

    return MySQLdb


class Servers:
    def __init__(self, directory, worker):
        self._directory = directory
        self._worker = worker

    def url(self, engine):
        """The URL of the run's server for `engine`, which starts at the first call."""
        variable = f"PORTQUEUE_TEST_{engine.upper()}_URL"
        if url := os.environ.get(variable):
            return url
        server_class = ENGINES[engine]
        name = engine if server_class.shared_by_workers else f"{engine}-{self._worker}"
        url_file = self._directory / f"{name}.url"
        with FileLock(url_file.with_suffix(".starting")):
            if not url_file.exists():
                _require_source(server_class, variable)
                _start_keeper(engine, url_file)
            return url_file.read_text()

    def private(self, engine, **settings):
        """A server for one test to crash, stop and start: `with servers.private("postgres") as server`."""
        server_class = (ENGINES | CLUSTERS)[engine]
        if not server_class.is_installed():
            missing(f"This test needs a server of its own: install {server_class.install_hint}.")
        return server_class(**settings)


def _require_source(server_class, variable):
    if server_class.is_installed() or (server_class.compose_service and docker.is_running()):
        return
    or_docker = ", or start Docker" if server_class.compose_service else ""
    missing(f"No server for this test: install {server_class.install_hint}, or set {variable}{or_docker}.")


def _start_keeper(engine, url_file):
    log_file = url_file.with_suffix(".log")
    with log_file.open("w") as log:
        # A session of its own keeps the signals that are meant for pytest away from it.
        process = subprocess.Popen(
            [sys.executable, "-m", keeper.__name__, engine, url_file],
            cwd=REPOSITORY,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
        )
    with process.stdout:
        ready = process.stdout.readline()
    _keepers.append(process)
    if not ready:
        pytest.fail(f"The {engine} server did not start:\n{log_file.read_text()}", pytrace=False)
