"""What several commands take, and the client that they work through."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, TypedDict, cast

import typer

from .._client.client import PortQueue
from .._client.sync import SyncPortQueue
from .._model import checks
from .._model.errors import InvalidOptionsError
from .._model.status import JobStatus

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
InQueue = Annotated[str | None, typer.Option("--queue", metavar="NAME", help="Only this queue.")]
InStatuses = Annotated[
    list[str] | None,
    typer.Option("--status", metavar="STATUS,...", help=f"Only these: {', '.join(JobStatus).lower()}."),
]
OfTask = Annotated[list[str] | None, typer.Option("--task", metavar="NAME", help="Only jobs of this task.")]
WithTag = Annotated[list[str] | None, typer.Option("--tag", metavar="NAME", help="Only jobs with this tag.")]
InGroup = Annotated[list[str] | None, typer.Option("--group", metavar="NAME", help="Only this group's jobs.")]
OneGroup = Annotated[list[str], typer.Option("--group", metavar="NAME", help="The group of that queue.")]
Target = Annotated[
    str, typer.Argument(metavar="MODULE:CLIENT", help="Where the PortQueue is, as in tasks:pq.")
]
ClientNames = Annotated[
    list[str] | None,
    typer.Option("--client", metavar="NAME,...", help="Only these members of a Clients."),
]
DjangoSettings = Annotated[
    str | None, typer.Option(metavar="MODULE", envvar="DJANGO_SETTINGS_MODULE", help="Set Django up first.")
]


class Labels(TypedDict, total=False):
    task: str
    tag: str
    group: str


def read_labels(**given: list[str] | None) -> Labels:
    """Were the last of two values to win, `remove --tag a --tag b` would take jobs that were not meant."""
    for name, values in given.items():
        if len(set(values or ())) > 1:
            raise InvalidOptionsError(f"Jobs are chosen by one --{name} at a time.")
    return cast("Labels", {name: values[0] for name, values in given.items() if values})


def split_commas(values: list[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",") if part.strip()]


def read_statuses(values: list[str] | None) -> tuple[JobStatus, ...] | None:
    # An empty value, as from an unset shell variable, must not come to mean all.
    return None if values is None else checks.as_statuses(split_commas(values) or values)


@contextmanager
def using(client: PortQueue) -> Iterator[SyncPortQueue]:
    try:
        yield client.sync
    finally:
        client.sync.shutdown()
