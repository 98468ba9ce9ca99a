"""In a child, finds or builds the client that a blueprint describes."""

import importlib
from contextlib import suppress

from ..._model.errors import PortQueueError
from ..client import PortQueue
from ..url_function import database_of
from .blueprint import Blueprint
from .identity import recognise
from .origins import SCRIPT, likest
from .references import resolve


def build_client(blueprint: Blueprint) -> PortQueue:
    if blueprint.django is not None:
        blueprint.django.set_up()
    client = _imported(blueprint) if blueprint.client_options is None else _new(blueprint)
    declared = client._registry.declared
    for name, reference in blueprint.queues.items():
        if name not in declared or declared[name].is_implied:
            client.create_queue(name, **resolve(reference))
    for name, reference in blueprint.tasks.items():
        if name not in client.tasks:
            function, options = resolve(reference)
            client.task(function, **options)
    if blueprint.queue not in declared or not declared[blueprint.queue].can_run_jobs:
        raise _not_repeated(blueprint, f"declare {blueprint.queue!r}")
    _use_workers_database(client, blueprint)
    return client


def _modules(blueprint: Blueprint) -> list[str]:
    return list(dict.fromkeys(origin.module for origin in blueprint.origins))


def _imported(blueprint: Blueprint) -> PortQueue:
    for module in _modules(blueprint):
        if module != SCRIPT:  # multiprocessing has run it
            importlib.import_module(module)
    if isinstance(client := recognise(blueprint.identity, likest(blueprint.origins)), PortQueue):
        return client
    name = blueprint.identity.name
    raise _not_repeated(blueprint, f"build the client{f' {name!r}' if name else ''} on the same tables")


def _new(blueprint: Blueprint) -> PortQueue:
    database = resolve(blueprint.url_function) if blueprint.url_function else blueprint.database.url or ""
    return PortQueue(database, **resolve(blueprint.client_options or b""))


def _not_repeated(blueprint: Blueprint, what: str) -> PortQueueError:
    return PortQueueError(
        f"Importing {', '.join(_modules(blueprint))} did not {what}, as it did in the worker. "
        "If the code has changed since, restart the worker."
    )


def _use_workers_database(client: PortQueue, blueprint: Blueprint) -> None:
    """A URL function stays, for its fresh passwords, if it names the worker's database."""
    connections, (url, config, is_from_function) = client._connections, blueprint.database
    source = connections.source if url is None else url
    if url is not None and is_from_function and callable(own := connections.source):
        with suppress(Exception):  # It may rest on what only the worker has set up.
            source = own if database_of(own()) == database_of(url) else url
    client.sync.shutdown()  # An import may have connected.
    connections.follow(source, config)
