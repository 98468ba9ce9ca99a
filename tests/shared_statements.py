"""A pytest plugin by which the conformance suite's drivers build their tables and statements once.

Each test makes new drivers on the same tables, and SQLAlchemy's work for them is a quarter of its time.
"""

import pytest

from portqueue.sql import SqlDriver, Tables


@pytest.fixture(scope="session")
def _built_statements():
    return {}


@pytest.fixture(autouse=True)
def _share_statements(request, monkeypatch, _built_statements):
    if "prefix" not in request.fixturenames or request.path.parent.name != "conformance":
        return
    shared_prefix, build = request.getfixturevalue("prefix"), SqlDriver.__init__
    tables, queries = _built_statements.setdefault(shared_prefix, ({}, {}))

    def shared_tables(prefix, schema, storage):
        if prefix != shared_prefix:
            return Tables(prefix, schema, storage)
        if schema not in tables:
            tables[schema] = Tables(prefix, schema, storage)
        return tables[schema]

    def build_and_share(driver, *arguments):
        build(driver, *arguments)
        if driver.config.table_prefix == shared_prefix:
            driver._queries = queries.setdefault((type(driver), driver.config.schema), {})

    monkeypatch.setattr("portqueue.sql._driver.Tables", shared_tables)
    monkeypatch.setattr(SqlDriver, "__init__", build_and_share)
