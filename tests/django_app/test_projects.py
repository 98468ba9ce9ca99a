"""Runs the app in copies of examples/django_shop, as its reader would."""

import re
import sqlite3
from contextlib import closing

import pytest

from portqueue import JobStatus, SchemaError

pytestmark = pytest.mark.timeout(300)  # The first may have to download Django 6.

LATER = pytest.mark.tier("all")
ROUTER = """
class Router:
    def allow_migrate(self, db, app_label, **hints):
        return app_label != 'portqueue_django'
DATABASE_ROUTERS = [Router()]
"""
MIGRATION = """
from django.db import migrations
from portqueue_django._operations import UpgradeTables

class Migration(migrations.Migration):
    atomic, dependencies, operations = False, {earlier}, [UpgradeTables({version} - 1, {version})]
"""


def versions_in(file):
    with closing(sqlite3.connect(file)) as database:
        return [version for (version,) in database.execute("SELECT version FROM pq_migration ORDER BY 1")]


@pytest.mark.parametrize(
    ("django", "engine"),
    [
        ("6", "sqlite"),
        ("6", "postgres"),
        ("5.2", "sqlite"),
        pytest.param("6", "mariadb", marks=LATER),
        pytest.param("6", "mysql", marks=LATER),
        pytest.param("5.2", "postgres", marks=LATER),
        pytest.param("5.2", "mariadb", marks=LATER),
        pytest.param("5.2", "mysql", marks=LATER),
    ],
)
def test_the_cases_pass_and_leave_the_real_database_alone(make_project, django, engine):
    project = make_project(django, engine)
    project.configure("TASKS['default']['QUEUES'].append('spare'); DATABASES['default']['CONN_MAX_AGE'] = 60")
    modules = ["cases.app", "cases.backend", "shop.test_orders"] if django == "6" else ["cases.app"]
    output = project.manage("test", "--noinput", *modules)
    assert int(re.search(r"Ran (\d+) tests", output)[1]) == (40 if django == "6" else 11)
    assert "Traceback" not in output, output
    with project.client() as pq, pytest.raises(SchemaError):
        pq.get_jobs()


@pytest.mark.parametrize("options", [[], pytest.param(["--no-migrations"], marks=LATER)])
def test_pytest_django(make_project, options):
    project = make_project()
    files = [project.folder / name for name in ("shop/pytest_orders.py", "cases/pytest_access.py")]
    output = project.run("-m", "pytest", "--ds=shop.settings", *options, *files, PYTHONPATH=project.folder)
    assert "4 passed" in output
    assert not (project.folder / "shop.db").exists()


@pytest.mark.parametrize(
    ("engine", "options"),
    [
        ("sqlite", []),
        pytest.param("postgres", ["--processes", "1"], marks=LATER),
        pytest.param("mariadb", [], marks=LATER),
    ],
)
def test_migrate_then_a_worker(make_project, engine, options):
    project = make_project("6", engine)
    project.configure("TASKS['default']['OPTIONS']['client'] = {'table_prefix': 'jobs_'}")
    project.configure("from portqueue import Processes")
    project.configure("TASKS['default']['OPTIONS']['queues']['mail']['isolation'] = Processes()")
    project.configure("TASKS['default']['OPTIONS']['queues']['mail']['concurrency'] = 1")
    project.configure("TASKS['now'] = {'BACKEND': 'django.tasks.backends.immediate.ImmediateBackend'}")
    project.write("shop/urls.py", "from django.tasks import task\n@task\ndef in_urls(): return 1", "a")
    project.write("shop/tasks.py", "@task(backend='now')\ndef elsewhere(): return 2", "a")
    project.manage("migrate")
    with project.client(table_prefix="jobs_") as pq:
        pq.add_job("default", task="shop.urls.in_urls")
        pq.add_job("default", task="shop.tasks.elsewhere")
        pq.add_job("mail", {"args": [7]}, task="shop.tasks.send_receipt")
        log = project.manage("portqueue", "worker", "--drain", *options, "--settings", "shop.settings")
        assert log.count("shop.urls.in_urls") == 1
        assert [job.return_value for job in pq.get_jobs()] == ["Sent the receipt for order 7.", 2, 1]
    assert "mail" in project.manage("portqueue", "stats", DATABASE_URL="sqlite:///another.db")


def test_the_worker_reloads_under_debug(make_project):
    project = make_project("5.2")
    code = "from portqueue_django import pq\nsend_receipt = None\n@pq.task(name='{}')\ndef work(): ..."
    project.write("shop/tasks.py", code.format("old"))
    with project.client(migrate=True) as pq:
        pq.migrate()
        with project.started("portqueue", "worker") as worker:
            for name in ("old", "new"):
                if name == "new":
                    project.write("shop/tasks.py", code.format(name))
                job_id = pq.add_job("default", task=name).job_id
                assert pq.wait_for_job(job_id, timeout_seconds=90).status is JobStatus.COMPLETED
    assert worker.returncode == 0


def test_migrate_follows_the_alias_and_goes_version_by_version(make_project):
    project = make_project("5.2")
    file = project.folder / "jobs.db"
    project.configure(f"DATABASES['jobs'] = {{**DATABASES['default'], 'NAME': {str(file)!r}}}")
    project.configure("TASKS['default']['OPTIONS']['database'] = 'jobs'")
    project.configure("MIGRATION_MODULES = {'portqueue_django': 'stepwise'}")
    (project.folder / "stepwise").mkdir()
    project.write("stepwise/__init__.py", "")
    for version, earlier in ((1, []), (2, [("portqueue_django", "0001")])):
        project.write(f"stepwise/000{version}.py", MIGRATION.format(version=version, earlier=earlier))
    project.write(
        "steps.py",
        """
from django.core.management import call_command
from django.db import connections, transaction
from portqueue_django import pq

call_command("migrate", "portqueue_django")
assert "pq_job" not in connections["default"].introspection.table_names()
call_command("migrate", "portqueue_django", "0001", database="jobs")
assert connections["jobs"].cursor().execute("SELECT version FROM pq_migration").fetchall() == [(1,)]
pq.sync.add_job("q", "before the upgrade")
call_command("migrate", "portqueue_django", database="jobs")
for alias in connections:
    with transaction.atomic(alias):
        pq.sync.add_job("q", alias)
        transaction.set_rollback(True, alias)
call_command("migrate", "portqueue_django", "zero", database="jobs")
call_command("migrate", "portqueue_django", database="jobs")
""",
    )
    project.manage("shell", "-c", "import steps")
    assert versions_in(file) == [1, 2]
    with project.client(f"sqlite:///{file}") as pq:
        assert [job.data for job in pq.get_jobs()] == ["default", "before the upgrade"]


def test_migrate_obeys_a_router_and_the_checks_say_so(make_project):
    project = make_project("5.2")
    project.configure(ROUTER)
    project.configure("TASKS['default']['OPTIONS']['queues']['mial'] = {}")
    assert re.findall(r"portqueue\.\w\d+", project.manage("migrate")) == ["portqueue.W001", "portqueue.W002"]
    with project.client() as pq, pytest.raises(SchemaError):
        pq.get_jobs()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("INSTALLED_APPS.remove('portqueue_django')", "portqueue.E001"),
        ("OPTIONS['DATABASE'] = 'jobs'", "portqueue.E002"),
        pytest.param("OPTIONS['pool_size'] = 1", "go under 'client'", marks=LATER),
        pytest.param("OPTIONS['client'] = {'pool': 1}", "unexpected keyword argument 'pool'", marks=LATER),
        pytest.param("OPTIONS['queues'] = ['mail']", "must be a dict", marks=LATER),
        ("OPTIONS['queues']['mail']['concurrency'] = 0", "For the queue 'mail': concurrency must be"),
        pytest.param("TASKS['default']['QUEUES'] = 'mail'", "such as ['mail']", marks=LATER),
    ],
)
def test_a_wrong_setting_is_named(make_project, setting, message):
    project = make_project()
    project.write("shop/models.py", "import django.tasks", "a")  # Only then does Django check its backends.
    project.configure(f"OPTIONS = TASKS['default']['OPTIONS']; INSTALLED_APPS.remove('cases'); {setting}")
    assert message in project.manage("check", status=1)
