"""The command that lists an application's tasks."""

import inspect
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass

from .._worker.targets import DeclaredTask
from .options import AsJson, ClientNames, DjangoSettings, Target
from .output import print_json, timing
from .tables import print_table
from .worker.application import import_clients, tasks_of


@dataclass(frozen=True)
class _Listing:
    name: str
    queue: str
    signature: str
    cron: str | None
    timezone: str | None
    every_seconds: float | None


class _Source(str):
    """A postponed annotation, which would otherwise be shown in quotes."""

    __slots__ = ()
    __repr__ = str.__str__


def _as_written(signature: inspect.Signature) -> str:
    def unquoted(annotation: object) -> object:
        return _Source(annotation) if isinstance(annotation, str) else annotation

    parameters = [
        each.replace(annotation=unquoted(each.annotation)) for each in signature.parameters.values()
    ]
    result = unquoted(signature.return_annotation)
    return str(signature.replace(parameters=parameters, return_annotation=result))


def _listing(task: DeclaredTask) -> _Listing:
    when = task.timing
    return _Listing(
        name=task.name,
        queue=task.queue,
        signature=_as_written(task.signature.declared),
        cron=when.cron if when else None,
        timezone=when.timezone if when else None,
        every_seconds=when.every_ms / 1000 if when and when.every_ms else None,
    )


def tasks(
    target: Target,
    django_settings: DjangoSettings = None,
    as_json: AsJson = False,
    client_names: ClientNames = None,
) -> None:
    """List an application's tasks, without connecting."""
    with redirect_stdout(sys.stderr):  # what the application prints must not spoil the JSON
        clients = import_clients(target, django_settings, client_names)
    found = [_listing(task._declared) for _, task in sorted(tasks_of(clients).items())]
    if as_json:
        print_json(found)
        return
    rows = [
        [each.name, each.queue, timing(each.cron, each.timezone, each.every_seconds), each.signature]
        for each in found
    ]
    print_table(
        ["Task", "Queue", "Runs", "Signature"],
        rows,
        break_before="Signature",
        if_empty="The client has no task. Name a module that imports your tasks.",
        only_in_use=["Runs"],
    )
