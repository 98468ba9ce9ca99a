"""Takes new jobs through their hooks and the codec, and announces them."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from operator import attrgetter
from typing import Any, cast

from .._model import checks
from .._model.arguments import Arguments
from .._model.errors import InvalidOptionsError, PortQueueError
from .._model.events import JobEvent, PortQueueEvent
from .._model.hooks import HookChain
from .._model.ids import new_job_ids
from .._model.options import NewJob
from .._model.parents import encode_parents
from .._model.views import AddResult, added_results
from .._worker.emitter import Emitter
from .._worker.services import Insert
from ..spec import JobRecord
from .codec import JobCodec
from .registry import Registry

_AFTER, _BEFORE_ADD, _AFTER_ADD = attrgetter("after"), attrgetter("before_add"), attrgetter("after_add")


class Producer:
    def __init__(self, registry: Registry, codec: JobCodec, events: Emitter) -> None:
        self._hooks_for, self._codec, self._events = registry.hooks_for, codec, events

    async def add(self, jobs: list[NewJob], insert: Insert) -> list[AddResult]:
        wrappers: dict[int, tuple[Callable[[Sequence[NewJob]], AbstractContextManager[Any]], set[str]]] = {}
        chains = {queue: self._hooks_for(queue) for queue in {job.queue: None for job in jobs}}
        for queue, chain in chains.items():
            for hook in chain.around_add:
                wrappers.setdefault(id(hook), (hook, set()))[1].add(queue)
        if not wrappers:
            return await self._store(jobs, chains.values(), insert)
        with ExitStack() as stack:
            for hook, its_queues in wrappers.values():
                stack.enter_context(hook(tuple(job for job in jobs if job.queue in its_queues)))
            return await self._store(jobs, chains.values(), insert)
        raise PortQueueError("The add failed, and an around_add hook swallowed the error. Let it pass.")

    async def _store(
        self, jobs: list[NewJob], chains: Collection[HookChain], insert: Insert
    ) -> list[AddResult]:
        given = jobs
        if any(map(_BEFORE_ADD, chains)):
            jobs = [self._before_add(job) for job in jobs]
            chains = [self._hooks_for(queue) for queue in {job.queue for job in jobs}]
        records: list[JobRecord] = []
        to_record = self._codec.to_record
        try:
            ids, earlier = new_job_ids(len(jobs)), dict[int, str]()
            has_parents = any(map(_AFTER, jobs))
            for job, job_id in zip(jobs, ids, strict=True):
                record = to_record(job, job_id)
                if has_parents:
                    record.parent_ids = encode_parents(cast("Any", job.after or ()), earlier)
                    earlier[id(given[len(records)])] = job_id
                records.append(record)
        except InvalidOptionsError as error:
            if len(jobs) > 1:
                raise InvalidOptionsError(f"In jobs[{len(records)}], {error}") from error.__cause__
            raise

        duplicates = await insert(records)
        if duplicates or len(ids) == 1:
            results = [AddResult(duplicates.get(job_id, job_id), job_id in duplicates) for job_id in ids]
        else:
            results = added_results(ids)
        if PortQueueEvent.JOB_ADDED in self._events.listeners or any(map(_AFTER_ADD, chains)):
            for job, result in zip(jobs, results, strict=True):
                self._after_add(job, result)
        return results

    def _before_add(self, job: NewJob) -> NewJob:
        for hook in self._hooks_for(job.queue).before_add:
            changed = hook(job)
            checks.check_instance("What before_add returns", changed, NewJob)
            job = job if changed is None else _keeping_signature(job, changed)
        return job

    def _after_add(self, job: NewJob, result: AddResult) -> None:
        event = JobEvent(job_id=result.job_id, queue=job.queue, task=job.task)
        for hook in self._hooks_for(job.queue).after_add:
            self._events.call(hook, job, result, about=event)
        if not result.deduplicated:
            self._events.emit(PortQueueEvent.JOB_ADDED, event)


def _keeping_signature(job: NewJob, changed: NewJob) -> NewJob:
    """A hook that builds a new dict of a task's arguments has them checked and stored as before."""
    if type(job.data) is Arguments and type(changed.data) is dict and changed.task == job.task:
        return replace(changed, data=Arguments(job.data.signature, changed.data))
    return changed
