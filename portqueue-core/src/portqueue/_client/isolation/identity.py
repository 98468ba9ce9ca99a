"""Tells a client from the others that the same imports build, such as one for each tenant.

Their order will not do: it may come from a set or a query, and the tenants may change while the worker runs.
"""

from typing import Any, NamedTuple


class Identity(NamedTuple):
    """`rank` is its place among those that were built on the same tables."""

    name: str | None
    tables: tuple[str | None, ...]
    rank: int
    is_alone: bool


def _on(tables: object, clients: list[Any]) -> list[Any]:
    return [client for client in clients if client._connections.as_built == tables]


def identify(client: Any, clients: list[Any]) -> Identity:
    """`clients` is oldest first, and empty if no import builds this one."""
    clients, tables = clients or [client], client._connections.as_built
    return Identity(client.name, tables, _on(tables, clients).index(client), len(clients) == 1)


def recognise(identity: Identity, clients: list[Any]) -> Any | None:
    """Find it in a child, where it has no name if the worker gave it that after the imports."""
    named = [client for client in clients if identity.name and client.name == identity.name]
    possible = named or [client for client in clients if not client.name]
    if alike := _on(identity.tables, possible)[identity.rank :]:
        return alike[0]
    # Its URL may differ at each import, as that of a temporary file does.
    if len(possible) == 1 and (
        named or (identity.is_alone and possible[0]._connections.as_built[1:] == identity.tables[1:])
    ):
        return possible[0]
    return None
