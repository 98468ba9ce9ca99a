"""Checks every statement that the driver can build, since passing on the emulator does not make it valid."""

import inspect
import itertools
import sys
from types import MethodType

import pytest
from sqlalchemy import CLOB, String, Table

from portqueue import JobStatus, load_driver
from portqueue.spec import DriverConfig
from portqueue.sql import Transition, query
from portqueue_oracle._dialect import for_binary_session
from tests.oracle.forms import CLOB_COLUMNS, FORMS, faults_of

URL = "oracle://shop@localhost/FREEPDB1"
QUERY_CODE = query(print).__code__
PORTABLE_CLAIM = "claiming._select_due"  # which take_due_jobs replaces
FILTERS = [(), ("queue",), ("task",), ("group", "queue"), ("tag", "group", "task")]
BY_TABLE_NAME = {
    "browsing._select_ids": list(itertools.product(FILTERS, [(JobStatus.FAILED,)], [500], [False, True])),
    "clock_steps._select_locked": [(500, "job", ("id", "run_at")), (1, "schedule", ("name", "cron"))],
    "clock_steps._update": [
        ("job", ("run_at",)),
        ("lease", ("locked_until",)),
        ("instance", ("alive_until",)),
    ],
    "control._select_labelled_page": [(by, (JobStatus.FAILED,)) for by in FILTERS[2:]],
    "groups._update": [(("paused",),), (("fleet_limit",),)],
    "label_pages._select_far_id": [("task", True), ("tag", False)],
    "label_pages._sift": [
        (by, (JobStatus.FAILED,), True, few) for by in FILTERS[2:] for few in (False, True)
    ],
    "label_pages._walk": [(by, (JobStatus.FAILED,), 64, True, True) for by in FILTERS[2:]],
    "labels._select_among": [(4, by) for by in FILTERS[2:]],
    "probing._select_glances": [(1,), (4,)],
    "reading._select_newest": list(
        itertools.product(FILTERS, [(JobStatus.FAILED,), tuple(JobStatus)], [1, 500], [True])
    ),
}


class AnyValues(dict):
    def __missing__(self, name):
        return name


def builders(driver):
    """Yield each `@query` of the driver and of the portable operations, bound to the driver."""
    modules = [module for name, module in sys.modules.items() if name.startswith("portqueue.sql._")]
    for owner in (type(driver), *modules):
        for name, build in inspect.getmembers(owner, inspect.isfunction):
            if build.__code__ is QUERY_CODE:
                yield f"{build.__module__.rpartition('.')[2]}.{name}", MethodType(build, driver)


def needed_column(name):
    by_module = {"side_rows": "job_id", "edges": "wave", "walking": "wave", "saves": "wave"}
    return "paused" if name == "control._update_paused" else by_module.get(name.partition(".")[0])


def built_statements(driver, paramstyle):
    tables = list(driver.tables.metadata.tables.values())
    for name, build in builders(driver):
        choices = {
            int: [1, 500],
            bool: [False, True],
            JobStatus: list(JobStatus),
            tuple[JobStatus, ...]: [(JobStatus.FAILED,), tuple(JobStatus)],
            Transition: list(Transition),
            tuple[str, ...]: [(), ("retry", "metadata", "timeout_ms", "singleton_key")],
            tuple[int, bool]: [(0, True), (2, False)],
            Table: [table for table in tables if needed_column(name) in (None, *table.c.keys())],
        }
        kinds = [parameter.annotation for parameter in inspect.signature(build).parameters.values()]
        for variant in BY_TABLE_NAME.get(name) or itertools.product(*(choices[kind] for kind in kinds)):
            yield name, build(*variant)()._replace(values=AnyValues()).render(paramstyle).sql


@pytest.mark.parametrize("paramstyle", ["named", "format"])
@pytest.mark.parametrize("prefix", ["pq_", ""])
def test_no_statement_has_a_form_that_only_the_emulator_takes(prefix, paramstyle):
    driver = load_driver(URL, DriverConfig(table_prefix=prefix))
    fixed = [
        *driver.migration_statements(),
        *driver.migration_statements(1),
        *itertools.chain(*driver.savepoint_sql()),
    ]
    statements = [*built_statements(driver, paramstyle), *((sql, sql) for sql in fixed)]
    expected = {"driver._claim", "adding._insert_job", "reading._select_newest", "changes._update"}
    assert expected <= dict(statements).keys()
    faults = {name: found for name, sql in statements if (found := faults_of(sql))}
    assert faults == {PORTABLE_CLAIM: ["FOR UPDATE with a row limit"]}


WRONG = [
    "SELECT id FROM t FETCH FIRST 1 ROWS ONLY FOR UPDATE",
    "SELECT DISTINCT id FROM t FOR UPDATE",
    "SELECT id FROM t FOR SHARE",
    "SELECT id FROM t LIMIT 1",
    "INSERT INTO t (id) VALUES (1) ON CONFLICT DO NOTHING",
    "SELECT x.id FROM t AS x",
    "DROP TABLE IF EXISTS t",
    "RELEASE SAVEPOINT s",
    "SELECT true FROM DUAL",
    "INSERT INTO t (id) VALUES (1), (2)",
    "CREATE TABLE t (id BIGINT)",
    "CREATE TABLE t (name VARCHAR2(9) NOT NULL)",
    "CREATE UNIQUE INDEX i ON t (a, b)",
    "CREATE INDEX i ON t (a) WHERE a > 0",
    "SELECT id FROM t WHERE t.name > ''",
    f"SELECT id FROM t WHERE id IN {tuple(range(1001))}",
    "SELECT t.size FROM t",
    "SELECT id FROM t WHERE t.data = :p_x",
    "SELECT id FROM t ORDER BY t.data",
    "INSERT INTO t (data) SELECT :p_data FROM DUAL",
    "SELECT CURRENT_DATE FROM DUAL",
    "SELECT id FROM t ORDER BY t.id",
    "SELECT id FROM t FETCH FIRST __[POSTCOMPILE_x] ROWS ONLY",
    "SELECT 1",
]


def test_each_wrong_form_is_caught():
    assert [faults_of(sql) for sql in WRONG] == [[name] for name in (*FORMS, "SELECT without FROM")]


def test_the_schema_keeps_within_oracles_limits():
    tables = load_driver(URL, DriverConfig(table_prefix="p" * 40)).tables.metadata.tables.values()
    clobs = {column.name for table in tables for column in table.c if isinstance(column.type, CLOB)}
    assert clobs == set(CLOB_COLUMNS)
    for table in tables:
        for index in (table.primary_key, *table.indexes):
            assert len(index.name or table.name) <= 128
            assert not clobs & set(index.columns.keys())
            sizes = [4 * each.type.length if isinstance(each.type, String) else 22 for each in index.columns]
            assert sum(sizes) <= 6398  # with the usual 8 KB blocks


def test_names_compare_as_bytes_and_our_own_sessions_keep_their_indexes():
    statements = list(built_statements(load_driver(URL), "named"))
    exact = "NLSSORT(pq_schedule.name, 'NLS_SORT=BINARY') = NLSSORT(:p_name, 'NLS_SORT=BINARY')"
    assert exact in dict(statements)["schedules._delete_schedule"]
    assert [name for name, sql in statements if "NLSSORT" in for_binary_session(sql)] == []


def test_every_table_has_its_segment_from_the_start():
    script = load_driver(URL).migration_sql()
    assert script.count("SEGMENT CREATION IMMEDIATE") == script.count("CREATE TABLE") > 0


@pytest.mark.parametrize("from_version", [0, 1])
def test_version_2_gives_the_job_table_and_its_indexes_more_slots(from_version):
    driver = load_driver(URL, DriverConfig(schema="shop"))
    targets = ["TABLE shop.pq_job", *(f"INDEX shop.{index.name}" for index in driver.tables.job.indexes)]
    found = [sql for sql in driver.migration_statements(from_version) if "INITRANS" in sql]
    assert sorted(found) == sorted(f"ALTER {target} INITRANS 16" for target in targets)


def test_a_subquery_may_have_as_only_where_it_is_a_column():
    one, two = (f"(SELECT id FROM t) AS anon_{number}" for number in (1, 20))
    assert faults_of(f"SELECT {one}, {two} FROM DUAL") == []
    for tables in (one, f"{one}, {two}", f"{two} WHERE 1 = 1"):
        assert faults_of(f"SELECT 1 FROM {tables}") == ["AS before a table's alias"]
