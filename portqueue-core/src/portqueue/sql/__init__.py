"""The tables, and `SqlDriver` with the tools for building an engine on it."""

from ._connecting import connect, connect_to_primary
from ._connection import Connection, ErrorKind
from ._driver import SqlDriver
from ._locating import read_creation_time, rebuilt_by
from ._ops.adding import optional_columns, writes_optional_columns
from ._ops.flow.engine import Waiting
from ._ops.labels import label_columns
from ._ops.schedules import POSTPONED_MS
from ._ops.versions import has_version_2
from ._pool import SqlPool, TablesInUseError
from ._query import (
    AnySelect,
    Command,
    Query,
    chunks,
    constant,
    for_each,
    int_param,
    one_of,
    query,
    row_params,
    sql_text,
    text_param,
)
from ._resuming import claim_params, resumed
from ._schema.editor import SchemaEditor
from ._schema.steps import SchemaItem, Storage
from ._schema.tables import Tables, alembic_filter
from ._transaction import Brackets
from ._transitions import SUSPECT_RANK, Transition, claimable

metadata = Tables().metadata
"""The tables under the default prefix, in portable types. A driver's `tables` has its engine's exact ones."""

__all__ = [
    "POSTPONED_MS",
    "SUSPECT_RANK",
    "AnySelect",
    "Brackets",
    "Command",
    "Connection",
    "ErrorKind",
    "Query",
    "SchemaEditor",
    "SchemaItem",
    "SqlDriver",
    "SqlPool",
    "Storage",
    "Tables",
    "TablesInUseError",
    "Transition",
    "Waiting",
    "alembic_filter",
    "chunks",
    "claim_params",
    "claimable",
    "connect",
    "connect_to_primary",
    "constant",
    "for_each",
    "has_version_2",
    "int_param",
    "label_columns",
    "metadata",
    "one_of",
    "optional_columns",
    "query",
    "read_creation_time",
    "rebuilt_by",
    "resumed",
    "row_params",
    "sql_text",
    "text_param",
    "writes_optional_columns",
]
