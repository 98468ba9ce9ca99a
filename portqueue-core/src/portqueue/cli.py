"""The options that say which tables a command works on, for plugins, and a way to run the commands."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import typer

from ._client.client import PortQueue
from ._client.clients import Clients
from ._model.errors import InvalidOptionsError
from ._plugins import load_driver
from .spec import DriverConfig

__all__ = [
    "Database",
    "Schema",
    "TablePrefix",
    "existing_clients",
    "existing_database",
    "required_url",
    "run",
]

Database = Annotated[
    str | None,
    typer.Option(
        "--database", metavar="URL", envvar=["PORTQUEUE_DATABASE_URL", "DATABASE_URL"], help="The database."
    ),
]
"""The `--database` option. Give it the default `None`."""

TablePrefix = Annotated[str, typer.Option("--table-prefix", help="Starts the name of each table.")]
"""The `--table-prefix` option. Give it the default `"pq_"`."""

Schema = Annotated[str | None, typer.Option("--schema", help="The schema that holds the tables.")]
"""The `--schema` option. Give it the default `None`."""


def required_url(database: str | None) -> str:
    """Return the value of `--database`, or raise `InvalidOptionsError` saying how to give one."""
    if not database:
        raise InvalidOptionsError("No database is named. Pass --database URL, or set PORTQUEUE_DATABASE_URL.")
    return database


def existing_database(database: str | None, table_prefix: str, schema: str | None) -> PortQueue:
    """Return a client that never migrates or creates a database. Shut it down afterwards."""
    config = DriverConfig(table_prefix=table_prefix, schema=schema, create_database=False)
    return PortQueue(load_driver(required_url(database), config), migrate=False)


def existing_clients(target: str, names: Sequence[str] | None = None) -> Clients:
    """Import the `Clients` at `module:name`, and return clients on the same tables that never migrate.

    Args:
        target: Where it is.
        names: The members that are wanted. By default, all.
    """
    from ._cli.choosing import find_members

    members = find_members(target, None if names is None else list(names))
    return Clients(
        {
            name: PortQueue(each.source, table_prefix=each.table_prefix, schema=each.schema, migrate=False)
            for name, each in members.items()
        }
    )


def run(
    arguments: Sequence[str], *, name: str = "portqueue", defaults: Mapping[str, object] | None = None
) -> int:
    """Run a command from another program's command line, and return its exit status.

    Args:
        arguments: The command's name and what follows it.
        name: What help and errors call the program.
        defaults: Values for the parameters that the arguments and the environment leave out, such as
            `table_prefix`, `schema`, and the worker's `target` and `reload_dirs`.
    """
    from . import _cli

    return _cli.run(list(arguments), name, defaults or {})
