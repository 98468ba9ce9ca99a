"""Cuts a batch of jobs into statements, and chooses the cheapest form for each."""

from collections.abc import Iterator, Sequence
from operator import attrgetter, itemgetter

import msgspec

from portqueue.spec import JobRecord
from portqueue.sql import optional_columns

from ._statements import SEPARATOR, SHARED_FIELDS, InsertForm

_ROWS_PER_INSERT = 5000
_CHARACTERS_PER_INSERT = 16 * 2**20

_ID, _QUEUE, _DATA = map(attrgetter, JobRecord.__struct_fields__[:3])
_OPTIONS = itemgetter(slice(3, None))


def batches(jobs: Sequence[JobRecord]) -> list[Sequence[JobRecord]]:
    if len(jobs) <= _ROWS_PER_INSERT and sum(map(len, map(_DATA, jobs))) <= _CHARACTERS_PER_INSERT:
        return [jobs]
    return list(_cut(jobs))


def _cut(jobs: Sequence[JobRecord]) -> Iterator[Sequence[JobRecord]]:
    start = characters = 0
    for index, job in enumerate(jobs):
        if index - start == _ROWS_PER_INSERT or characters > _CHARACTERS_PER_INSERT:
            yield jobs[start:index]
            start, characters = index, 0
        characters += len(job.data)
    yield jobs[start:]


def form_for(jobs: Sequence[JobRecord]) -> tuple[InsertForm, tuple[str, ...], dict[str, object]]:
    """Return the arguments of `_statements.insert`, and the parameters for its statement."""
    if len(jobs) > 1 and not _are_alike(jobs):
        return InsertForm.MIXED, optional_columns(jobs), {"jobs": msgspec.json.encode(jobs).decode()}
    first, optional = jobs[0], optional_columns(jobs[:1])
    params: dict[str, object] = {name: getattr(first, name) for name in (*SHARED_FIELDS, *optional)}
    params["ids"], params["payloads"] = ",".join(map(_ID, jobs)), SEPARATOR.join(map(_DATA, jobs))
    return InsertForm.ONE if len(jobs) == 1 else InsertForm.ALIKE, optional, params


def _are_alike(jobs: Sequence[JobRecord]) -> bool:
    options = list(map(_OPTIONS, map(msgspec.structs.astuple, jobs)))
    return options.count(options[0]) == len(jobs) and len(set(map(_QUEUE, jobs))) == 1
