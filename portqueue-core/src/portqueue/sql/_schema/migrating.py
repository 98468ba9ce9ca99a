"""Creates, upgrades, checks and drops the schema."""

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sqlalchemy import Column, Index, MetaData, insert

from ..._model import checks
from ..._model.errors import SchemaError
from ...spec import ATOMIC, MigrationProgress, Operation, SchemaVersion
from .._connection import ErrorKind
from .._ops.engine import read_clock
from .._ops.versions import read_version
from .._pool import MigrationPausedError, TablesInUseError, missing_tables_error
from .._query import Command, constant
from .editor import SchemaEditor, commands
from .steps import Layout, SchemaItem
from .tables import VERSIONS

if TYPE_CHECKING:
    from .._driver import SqlDriver

_log = logging.getLogger("portqueue.migrations")


def migrate(db: "SqlDriver") -> Operation[None]:
    """Bring the schema up to date. Safe from many processes at once, and after a crash midway."""
    return migrate_to(db, len(VERSIONS))


def migrate_to(db: "SqlDriver", to_version: int) -> Operation[None]:
    """Do as `migrate` does, but stop at a version. Tables that are past it stay as they are."""
    # Reading first means that starting against a current schema takes no lock, and needs no DDL rights.
    stored = yield from _read_version(db)
    if stored.version >= to_version:
        _refuse_if_too_new(db, stored)
        return
    editor = db.schema_editor(db)
    if not stored.version and db.storage.transactional_ddl:
        yield from _create_at_once(db, editor, to_version)
        return
    try:
        yield from _migrate_step_by_step(db, editor, stored.version, to_version)
    except Exception as error:
        if not editor.is_lock_timeout(error):
            raise
        blockers = yield from editor.blockers()
        raise TablesInUseError(blockers, held_up_writes=db.capabilities.concurrent_writes) from error


def _create_at_once(db: "SqlDriver", editor: SchemaEditor, to_version: int) -> Operation[None]:
    statements = []
    for item in _items(db, 0, to_version):
        # A column has no IF NOT EXISTS everywhere, and a failed look would end the transaction.
        if not (isinstance(item, Column) and (yield from editor.has_column(item))):
            statements.append(editor.create_sql(item, online=False))  # noqa: PERF401 - a comprehension cannot yield
    create_version_table, *others = statements
    yield ATOMIC
    yield from commands(*db.before_migration_sql(), create_version_table)
    if (stored := (yield from _read_version(db))).version >= to_version:
        _refuse_if_too_new(db, stored)
        return
    if stored.version:
        raise TablesInUseError([])  # An older release came first. The next run upgrades its tables.
    yield from commands(*others, *db.tuning_sql(), *_tuning_sql(editor, 0, to_version))
    for version in VERSIONS[:to_version]:
        yield from db.record_version(version.number)


def _migrate_step_by_step(
    db: "SqlDriver", editor: SchemaEditor, from_version: int, to_version: int
) -> Operation[None]:
    """Each step commits by itself and is skipped if the catalog shows it done, so a new run resumes."""
    if not db.storage.transactional_ddl:
        yield from _run_unless_done(db, db.before_migration_sql(), ErrorKind.ALREADY_EXISTS)
    total = sum(len(version.steps) for version in VERSIONS[from_version:to_version])
    for number, item in enumerate(_items(db, from_version, to_version), start=1):
        if (yield from _exists(editor, item)):
            continue
        if from_version and db._announced_step != number:  # A step may take many tries to get its lock.
            db._announced_step = number
            _log.info("Step %d of %d: adding %s.", number, total, _describe(item))
        try:
            yield from editor.create(item)
        except Exception as error:  # Another process may have been quicker.
            if isinstance(error, OSError) or db.classify(error) is ErrorKind.DISCONNECTED:
                raise
            if db.classify(error) is not ErrorKind.ALREADY_EXISTS and not (yield from _exists(editor, item)):
                raise
        single_writer = not db.capabilities.concurrent_writes
        if from_version and single_writer and isinstance(item, Index) and (yield from editor.has_index(item)):
            raise MigrationPausedError
    db._announced_step = 0
    if not from_version:
        yield from _run_unless_done(db, db.tuning_sql(), ErrorKind.ALREADY_EXISTS)
    if tuning := _tuning_sql(editor, from_version, to_version):
        yield from editor.run_within(editor.tuning_brackets(), commands(*tuning))
    for version in VERSIONS[from_version:to_version]:
        yield from db.record_version(version.number)


def migration_statements(
    db: "SqlDriver", from_version: int = 0, to_version: int | None = None, *, online: bool = True
) -> list[str]:
    """List the statements that take the schema from one version to another, by default the newest.

    Run them one by one, outside any transaction. Without `online` they make up one transaction where the
    engine allows that, and may block writes to the tables until it ends.
    """
    to_version = len(VERSIONS) if to_version is None else to_version
    checks.check_int("from_version", from_version, low=0, high=len(VERSIONS))
    checks.check_int("to_version", to_version, low=from_version, high=len(VERSIONS))
    editor, online = db.schema_editor(db), online and from_version > 0  # New tables have no users.
    statements: list[str] = []
    for item in _items(db, from_version, to_version):
        begin, commit, _ = editor.brackets(item) if online else ((), (), ())
        statements += [*begin, editor.create_sql(item, online=online), *commit]
    if not statements:
        return []
    statements += [] if from_version else db.tuning_sql()
    if tuning := _tuning_sql(editor, from_version, to_version):
        begin, commit, _ = editor.tuning_brackets() if online else ((), (), ())
        statements += [*begin, *tuning, *commit]
    for version in VERSIONS[from_version:to_version]:
        row = {name: constant(number) for name, number in version.number._asdict().items()}
        statements.append(
            editor.compile(insert(db.tables.migration).values(**row, applied_at=db.now).inline())
        )
    if online:
        return (
            statements
            if db.storage.transactional_ddl
            else [*db.before_migration_sql(), *statements, "COMMIT"]
        )
    brackets = db.transaction_sql()
    return [*brackets.begin, *db.before_migration_sql(), *statements, *brackets.commit]


def migration_sql(db: "SqlDriver", from_version: int = 0) -> str:
    """Return what `migrate` would run, as a script for the engine's own command-line client."""
    script = "\n".join(f"{sql};\n" for sql in migration_statements(db, from_version))
    return script or f"-- Version {from_version} is the current one.\n"


def migration_progress(db: "SqlDriver") -> Operation[MigrationProgress]:
    """Say how far another connection has come with a step of `migrate`."""
    return db.schema_editor(db).progress()


def check_schema(db: "SqlDriver", *, before_write: bool = False) -> Operation[SchemaVersion]:
    """Return the stored version, or raise `SchemaError` if this code cannot use it."""
    if before_write:
        yield ATOMIC
    stored = yield from _read_version(db)
    if not stored.version:
        raise missing_tables_error(db, in_tx=before_write)
    _refuse_if_too_new(db, stored)
    return stored


def record_version(db: "SqlDriver", version: SchemaVersion) -> Operation[None]:
    """Note that the schema has reached a version."""
    now = yield from read_clock(db)
    yield from db.insert_missing(db.tables.migration, [{**version._asdict(), "applied_at": now}])


def drop_schema(db: "SqlDriver") -> Operation[None]:
    """Drop the tables, with every job in them."""
    if_exists = "IF EXISTS " if db.storage.transactional_ddl else ""
    statements = [f"DROP TABLE {if_exists}{db.quoted(table)}" for table in db.tables.metadata.tables.values()]
    yield from _run_unless_done(db, statements, ErrorKind.MISSING_TABLE)


def _items(db: "SqlDriver", from_version: int, to_version: int) -> Iterator[SchemaItem]:
    """Yield what each step adds. Use it at once: a table has only the columns of the steps so far."""
    layout = Layout(MetaData(schema=db.config.schema), db.config.table_prefix, db.storage)
    for version in VERSIONS[:to_version]:
        for step in version.steps:
            item = step.define(layout)
            if version.number.version > from_version:
                yield item
    if not from_version and to_version == len(VERSIONS):
        yield from _added_by_driver(db.tables.metadata, layout.metadata)


def _tuning_sql(editor: SchemaEditor, from_version: int, to_version: int) -> list[str]:
    versions = range(from_version + 1, to_version + 1)
    return [sql for each in versions for sql in editor.tuning_sql(each, list(_items(editor.driver, 0, each)))]


def _added_by_driver(wanted: MetaData, ours: MetaData) -> Iterator[SchemaItem]:
    """Yield what a driver has added to its `tables`, which a new database gets too."""
    for name, table in wanted.tables.items():
        known = ours.tables.get(name)
        yield from [table] if known is None else [column for column in table.c if column.name not in known.c]
        indexes = set() if known is None else {index.name for index in known.indexes}
        yield from sorted((index for index in table.indexes if index.name not in indexes), key=repr)


def _exists(editor: SchemaEditor, item: SchemaItem) -> Operation[bool]:
    if isinstance(item, Index):
        return editor.has_index(item)
    return editor.has_column(item if isinstance(item, Column) else item.c[0])


def _describe(item: SchemaItem) -> str:
    if isinstance(item, Column):
        return f"the column {item.name} to {item.table.name}"
    return f"the {'index' if isinstance(item, Index) else 'table'} {item.name}"


def _run_unless_done(db: "SqlDriver", statements: list[str], already_done: ErrorKind) -> Operation[None]:
    for sql in statements:
        try:
            yield Command(sql)
        except Exception as error:
            if db.storage.transactional_ddl or db.classify(error) is not already_done:
                raise


def _refuse_if_too_new(db: "SqlDriver", stored: SchemaVersion) -> None:
    if stored.oldest_code_version > db.schema_version:
        raise SchemaError(
            f"The schema in {db.location} is at version {stored.version}, which is too new for this "
            f"release (version {db.schema_version}). Upgrade PortQueue."
        )


def _read_version(db: "SqlDriver") -> Operation[SchemaVersion]:
    try:
        return (yield from read_version(db))
    except Exception as error:
        if db.classify(error) is not ErrorKind.MISSING_TABLE:
            raise
    return SchemaVersion(0, 0)
