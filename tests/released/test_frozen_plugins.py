"""Two outside plugins, written against the released commit, still pass the conformance suite unedited.

With the folder `plugins` on PYTHONPATH, they count as installed.
"""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scratch_database import scratch_postgres

PLUGINS = Path(__file__).with_name("plugins")

# If a plugin fails, mend PortQueue: its users cannot edit the plugins that they have installed.
CHECKSUMS = {
    "pg8000_adapter_suite.py": "d81282ff9bdbdc6f",
    "portqueue_litefile-0.dist-info/METADATA": "07d78dbde06c73ca",
    "portqueue_litefile-0.dist-info/entry_points.txt": "8f0e32a437c5f513",
    "portqueue_litefile.py": "b20dedbeaf08a883",
    "portqueue_pg8000/__init__.py": "857c2eddce950443",
    "portqueue_pg8000/adapter.py": "85e06debdba89222",
    "portqueue_pg8000/connection.py": "332c1fa66cfa4ee7",
    "portqueue_pg8000/driver.py": "b75037ac718e931a",
    "portqueue_pg8000-0.dist-info/METADATA": "35e94d7880a87791",
    "portqueue_pg8000-0.dist-info/entry_points.txt": "9f5de7874535f5d3",
}

# The parts of the suite that lean hardest on a driver.
DRIVER_TESTS = ["test_driver_claims.py", "test_driver_outcomes.py", "test_adding.py", "test_transactions.py"]

pytestmark = pytest.mark.timeout(3600)  # The whole suite runs in one process, beside the other tests.


@pytest.fixture
def litefile_url(tmp_path):
    return f"litefile:///{tmp_path / 'jobs.db'}"


@pytest.fixture
def pg8000_url(postgres_url):
    with scratch_postgres(postgres_url) as scratch:
        yield re.sub(r"^\w+", "pg8000", scratch)


def assert_passes(*arguments, folder):
    process = subprocess.run(
        [sys.executable, "-m", *arguments, "-q", "-rsfE"],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(PLUGINS)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    print(process.stdout)
    assert process.returncode == 0
    assert re.search(r"\d+ passed", process.stdout)


def test_the_plugins_are_unedited():
    files = [file for file in PLUGINS.rglob("*") if file.is_file() and file.parent.name != "__pycache__"]
    found = {
        file.relative_to(PLUGINS).as_posix(): hashlib.sha256(file.read_text().encode()).hexdigest()[:16]
        for file in files
    }
    assert found == CHECKSUMS


@pytest.mark.parametrize("plugin", ["litefile", "pg8000"])
@pytest.mark.parametrize(
    "selection",
    [
        pytest.param(" or ".join(DRIVER_TESTS), id="driver", marks=pytest.mark.tier("ci")),
        pytest.param(f"not ({' or '.join(DRIVER_TESTS)})", id="the-rest", marks=pytest.mark.tier("all")),
    ],
)
def test_a_frozen_driver_passes_the_conformance_suite(request, tmp_path, plugin, selection):
    url = request.getfixturevalue(f"{plugin}_url")
    assert_passes("portqueue", "conformance", url, "-k", selection, folder=tmp_path)


@pytest.mark.tier("all")
def test_the_frozen_adapter_passes_the_adapter_suite(pg8000_url, tmp_path):
    isolated = [f"--config-file={os.devnull}", f"--confcutdir={PLUGINS}", "-pno:cacheprovider"]
    isolated.append("--override-ini=asyncio_default_fixture_loop_scope=function")
    suite = PLUGINS / "pg8000_adapter_suite.py"
    assert_passes("pytest", suite, *isolated, "--portqueue-url", pg8000_url, folder=tmp_path)
