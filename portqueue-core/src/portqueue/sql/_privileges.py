"""Tries each kind of statement that a worker sends, on no rows.

Grants, roles and replicas differ on every engine, and only the server knows what they add up to.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import ClauseElement, Table, delete, insert, select, update

from .._model.errors import SchemaError
from ..spec import Operation
from ._connection import ErrorKind
from ._ops.versions import has_version_2
from ._query import Query, constant, row_params

if TYPE_CHECKING:
    from ._driver import SqlDriver


class Refusal(NamedTuple):
    table: str
    privilege: str
    cause: str
    read_only: bool


def find_refusals(db: "SqlDriver", tables: Sequence[Table] = ()) -> Operation[list[Refusal]]:
    """List what the database won't let this user do to those tables, or all. Read-only ends the search."""
    editor, brackets = db.schema_editor(db), db.transaction_sql()
    undone = brackets._replace(commit=brackets.rollback)  # A trigger may fire even for no rows.
    refusals = []
    for table in tables or (yield from _stored_tables(db)):
        for privilege, statement in _trials(db, table):
            try:
                yield from editor.run_within(undone, _send(db, statement))
            except Exception as error:
                read_only, kind = editor.is_read_only(error), db.classify(error)
                if isinstance(error, OSError) or not (read_only or kind in (None, ErrorKind.MISSING_TABLE)):
                    raise
                refusals.append(Refusal(db.quoted(table), privilege, str(error), read_only))
                if read_only:
                    return refusals
                if privilege == "SELECT":  # The other trials read too, so they would tell nothing.
                    break
    return refusals


def check_grants(db: "SqlDriver") -> Operation[None]:
    """Raise `SchemaError` if this user may run jobs, but lacks grants on the tables that an upgrade added."""
    if not (db.capabilities.concurrent_writes and (yield from has_version_2(db))):
        return
    # One table stands for all, so that a start with nothing wrong costs few statements.
    if not _among((yield from find_refusals(db, [db.tables.attempt])), "SELECT", "INSERT"):
        return
    if _among((yield from find_refusals(db, [db.tables.job])), "SELECT", "UPDATE"):
        return  # Claims fail too, and say why.
    added = [table for table in db.tables.of_version(2) if table not in db.tables.of_version(1)]
    if tables := dict.fromkeys(each.table for each in (yield from find_refusals(db, added))):
        raise SchemaError(
            f"This database user lacks grants on tables that schema version 2 added: {', '.join(tables)}. "
            "As their owner, grant it SELECT, INSERT, UPDATE and DELETE on each."
        )


def _among(refusals: list[Refusal], *privileges: str) -> bool:
    return any(each.privilege in privileges and not each.read_only for each in refusals)


def _stored_tables(db: "SqlDriver") -> Operation[list[Table]]:
    return db.tables.of_version(db.schema_version if (yield from has_version_2(db)) else 1)


def _trials(db: "SqlDriver", table: Table) -> Iterator[tuple[str, ClauseElement]]:
    columns, never = [table.c[name] for name in row_params(table)], constant(0) == constant(1)
    no_rows = select(*columns).where(never)
    yield "SELECT", no_rows
    if table is db.tables.migration:
        return
    yield "INSERT", insert(table).from_select(columns, no_rows).inline()
    if changing := {each: each for each in columns if not each.primary_key}:
        yield "UPDATE", update(table).where(never).values(changing)
    if table not in (db.tables.queue, db.tables.gate):
        yield "DELETE", delete(table).where(never)


def _send(db: "SqlDriver", statement: ClauseElement) -> Operation[None]:
    yield Query(statement, db.dialect)()
