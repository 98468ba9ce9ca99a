"""The main job works with the lowest bounds, on the newest Python, and after an install from git."""

import os
import sys
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.packaging.environments import (
    PACKAGES,
    REPOSITORY,
    Environment,
    metadata_of,
    newest_python,
    requirements_of,
    run,
)
from tests.packaging.main_job import EXTRAS, check_main_job
from tests.rigs.servers import mysqlclient
from tests.scratch_database import scratch_mysql, scratch_postgres

# A cold download of the dependencies can be slow.
pytestmark = [pytest.mark.tier("ci"), pytest.mark.timeout(600)]

CHECKS = Path(__file__).with_name("lowest_bounds_checks.py")
# The last before `model_validate_json` took `by_name`, and the first that we support.
PYDANTIC, OLDEST_PYDANTIC = "pydantic==2.10.6", "pydantic==2.0"


def test_the_lowest_bounds_of_every_package_and_extra(environment, wheels, servers, postgres_url):
    mysqlclient()  # If it is missing here, this machine cannot compile it.
    extras = ",".join(metadata_of(wheels["portqueue"]).get_all("Provides-Extra"))
    others = [
        each for name in PACKAGES for each in requirements_of(wheels[name]) if each.name not in PACKAGES
    ]
    # uv lowers only what is named on its command line.
    direct = {f"{each.name}{each.specifier}" for each in others}
    # NO_SQLITE spares Peewee the compiling of optional extensions.
    environment.install(
        "--resolution=lowest-direct", f"portqueue[{extras}]", *direct, PYDANTIC, NO_SQLITE="1"
    )
    installed = environment.versions()
    bounds = {(canonicalize_name(each.name), bound.version) for each in others for bound in each.specifier}
    assert {(name, bound) for name, bound in bounds if Version(installed[name]) != Version(bound)} == set()

    check_main_job(environment, postgres_url)
    # This collects the whole suite, and runs one file of it.
    environment.run(
        "portqueue", "conformance", "sqlite:///suite.db", "-k", "test_typed_payloads", "--assert=plain"
    )

    isolated = [
        f"--config-file={os.devnull}",
        "--noconftest",
        "--import-mode=importlib",
        "-pno:cacheprovider",
    ]
    checks = [
        "pytest",
        CHECKS,
        *isolated,
        f"--rootdir={CHECKS.parent}",
        "--asyncio-mode=auto",
        "-pno:hypothesispytest",
    ]
    with scratch_postgres(postgres_url) as postgres, scratch_mysql(servers.url("mariadb")) as mysql:
        environment.run(*checks, POSTGRES_URL=postgres, MYSQL_URL=mysql)
    environment.install(OLDEST_PYDANTIC)
    environment.run(*checks, "-k", "pydantic")


def test_the_newest_python(wheels, postgres_url, tmp_path):
    version, python = newest_python()
    environment = Environment(tmp_path, wheels, python)
    environment.install(
        f"portqueue[{EXTRAS},mysql,oracle,dashboard,opentelemetry,prometheus]", "psycopg[binary]"
    )
    assert environment.run("python", "--version") == f"Python {version}\n"
    check_main_job(environment, postgres_url)


def test_pip_installs_from_a_git_url(postgres_url, tmp_path):
    # A repository of its own, so that what is not yet committed is tested too.
    origin = tmp_path / "portqueue.git"
    run("git", "init", "--bare", origin, cwd=tmp_path)
    git = ["git", f"--git-dir={origin}", f"--work-tree={REPOSITORY}"]
    run(*git, "add", "--all", cwd=REPOSITORY)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run(*git, *author, "commit", "--no-verify", "--no-gpg-sign", "--message=Test", cwd=REPOSITORY)

    environment = Environment(tmp_path, wheels={})
    pip = [sys.executable, "-m", "pip", "--python", environment.python, "install", "--no-compile"]
    run(*pip, f"portqueue[{EXTRAS}] @ git+{origin.as_uri()}", "psycopg[binary]", cwd=tmp_path)
    ours = {name for name in environment.versions() if name.startswith("portqueue-")}
    assert ours == {"portqueue-core", "portqueue-postgres", "portqueue-sqlite", "portqueue-tx"}
    check_main_job(environment, postgres_url)

    # Its package needs another of ours, which the extra does not name.
    run(*pip, f"portqueue[django] @ git+{origin.as_uri()}", cwd=tmp_path)
    assert {"portqueue-django", "portqueue-dashboard"} <= environment.versions().keys()
