"""Finds the schema that holds the tables, with no statement that could fail and so end a transaction."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ClauseElement, select, text

from portqueue.spec import Operation
from portqueue.sql import SqlDriver, query

HAS_CITUS = "EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname = 'citus')"

_COLUMNS = (
    "CAST(current_database() AS text) AS db",
    "pg_backend_pid() AS pid",
    "CAST(nspname AS text) AS holder",
    "pg_table_is_visible(pg_class.oid) AS on_path",
    "has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(pg_class.oid, 'SELECT') AS readable",
    f"{HAS_CITUS} AS has_citus",
)
_SOURCE = """(SELECT 1) AS always
LEFT JOIN (pg_catalog.pg_class JOIN pg_catalog.pg_namespace ON pg_namespace.oid = relnamespace)
    ON relname = CAST(CAST(:name AS text) AS name)
"""

WRITABLE_NAME = re.compile(r"[\w@. -]+")
"""The schemas whose names can stand in our hand-written statements."""


def find_holders(driver: SqlDriver) -> Operation[Sequence[Sequence[Any]]]:
    """Give `_COLUMNS` for each schema that has the tables. If none has, those about it are NULL."""
    return (yield _select_holders(driver)(name=str(driver.tables.migration.name))).rows


@query
def _select_holders(_: SqlDriver) -> ClauseElement:
    return select(text(", ".join(_COLUMNS))).select_from(text(_SOURCE))
