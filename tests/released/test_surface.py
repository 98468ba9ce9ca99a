"""Everything in the snapshot of each release is still there and compatible."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from portqueue import _pytest_plugin
from tests.django_app.environment import django_6
from tests.released.checkout import REPOSITORY, environment
from tests.released.compatibility import find_breaks
from tests.released.surface import SNAPSHOTS, describe, read_snapshot


@pytest.fixture(scope="module")
def current():
    return describe()


@pytest.mark.parametrize("release", SNAPSHOTS)
def test_nothing_released_is_gone_or_changed_incompatibly(release, current):
    breaks = find_breaks(read_snapshot(release), current)
    assert not breaks, "\n".join(breaks)


@pytest.mark.tier("ci")
def test_the_snapshot_is_that_of_the_released_commit(released_checkout):
    command = [sys.executable, "-m", "tests.released.surface"]
    printed = subprocess.check_output(command, cwd=REPOSITORY, env=environment(released_checkout))
    assert json.loads(printed) == read_snapshot("0.1")


@pytest.mark.tier("ci")
@pytest.mark.timeout(300)  # It may have to download Django 6.
def test_nothing_of_the_django_app_is_gone_or_changed_incompatibly():
    printed = subprocess.check_output([django_6(), "-m", "tests.released.django_surface"], cwd=REPOSITORY)
    released = json.loads(Path(__file__).with_name("django_surface_0_2.json").read_text())
    assert find_breaks(released, json.loads(printed)) == []


@pytest.mark.parametrize(
    "name", ["portqueue_url", "portqueue_client", "portqueue_database", "portqueue_jobs"]
)
def test_a_fixture_of_release_0_2_is_still_there(name):
    assert isinstance(getattr(_pytest_plugin, name), type(current))
