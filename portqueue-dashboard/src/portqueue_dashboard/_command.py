"""The `portqueue dashboard` command."""

import os
from typing import Annotated

import typer

from portqueue import InvalidOptionsError
from portqueue.cli import Database, Schema, TablePrefix, existing_clients, existing_database

_PASSWORD = "PORTQUEUE_DASHBOARD_PASSWORD"


def dashboard(
    host: Annotated[str, typer.Option(help="The address. Any but loopback needs a password.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 for any that is free.")] = 8484,
    password: Annotated[
        str | None,
        typer.Option(
            envvar=_PASSWORD,
            help="Ask for this, with any user name. PORTQUEUE_DASHBOARD_PASSWORD keeps it out of `ps`.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Answer to this name too. May be repeated.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Refuse every change.")] = False,
    database: Database = None,
    table_prefix: TablePrefix = "pq_",
    schema: Schema = None,
    clients: Annotated[
        str | None, typer.Option(metavar="MODULE:CLIENTS", help="Serve the members of this Clients instead.")
    ] = None,
    client_names: Annotated[
        list[str] | None, typer.Option("--client", metavar="NAME,...", help="Only these members.")
    ] = None,
) -> None:
    """Serve the web dashboard."""
    from ._server import Gate, serve  # not for --help

    # Typer takes an empty variable for one that is not set.
    gate = Gate(host, os.environ.get(_PASSWORD) if password is None else password, allow_host or [])
    if client_names and not clients:
        raise InvalidOptionsError("--client needs --clients MODULE:CLIENTS.")
    pq = (
        existing_clients(clients, client_names)
        if clients
        else existing_database(database, table_prefix, schema)
    )
    serve(pq, gate, host, port, read_only=read_only)
