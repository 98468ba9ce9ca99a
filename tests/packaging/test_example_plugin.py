"""A third party's plugin, installed as its users would install it, and with a broken plugin beside it."""

import ast
import re
from importlib import import_module

import pytest

from tests.packaging.environments import EXAMPLE_PLUGIN, execute
from tests.scratch_database import scratch_postgres

BROKEN_PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "faulty"
version = "1"
entry-points.portqueue.faulty = "faulty"
"""
PROBLEM = "ModuleNotFoundError: No module named 'a_library_that_is_missing'"

ADD_AND_CONSUME = """
import sys

from portqueue import PortQueue

pq = PortQueue(sys.argv[1])
pq.create_queue("double", handler=lambda job: job.data * 2)
with pq.sync:
    print(pq.sync.wait_for_job(pq.sync.add_job("double", 21).job_id, timeout_seconds=60).return_value)
"""

# uv's cache overlooks edits to a folder's source.
PLUGIN = ["--reinstall-package=portqueue-pg8000", EXAMPLE_PLUGIN]


@pytest.fixture
def url(postgres_url):
    with scratch_postgres(postgres_url) as scratch:
        yield re.sub(r"^\w+", "pg8000", scratch)


@pytest.mark.tier("all")
@pytest.mark.timeout(3600)  # The whole conformance suite runs inside this test, perhaps on a busy machine.
def test_the_example_passes_the_suites_for_drivers_and_adapters(environment, url):
    environment.install("portqueue-core[conformance]", *PLUGIN, "pytest-xdist")
    report = environment.run("portqueue", "conformance", url, "-n2", "--dist=worksteal", "-rs")
    assert "limit_idle_time" not in report
    assert set(re.findall(r"^SKIPPED .*declare (\w+)", report, re.MULTILINE)) == {"notifies"}
    environment.run("pytest", "-pno:cacheprovider", "--portqueue-url", url, cwd=EXAMPLE_PLUGIN)


@pytest.mark.tier("ci")
@pytest.mark.timeout(600)
def test_the_example_runs_a_job_beside_a_plugin_that_fails_to_import(environment, url, tmp_path):
    broken = tmp_path / "project"
    broken.mkdir()
    (broken / "pyproject.toml").write_text(BROKEN_PROJECT)
    (broken / "faulty.py").write_text("import a_library_that_is_missing")
    environment.install(*PLUGIN, broken)

    done = execute(environment.python, "-c", ADD_AND_CONSUME, url, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "42\n")
    assert done.stderr == f"The plugin 'faulty' could not be loaded, and is left out: {PROBLEM}\n"

    schema = ["portqueue", "schema", "--database"]
    assert "pq_job" in environment.run(*schema, url)
    refusal = environment.run(*schema, "faulty://localhost", succeeds=False)
    assert f"The plugin 'faulty' failed to load: {PROBLEM}" in refusal


def test_the_example_imports_only_public_names():
    imports = [
        node
        for file in EXAMPLE_PLUGIN.glob("src/*/*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("portqueue")
    ]
    assert {node.module for node in imports} == {"portqueue", "portqueue.spec", "portqueue.sql"}
    for node in imports:
        assert {alias.name for alias in node.names} <= set(import_module(node.module).__all__)
