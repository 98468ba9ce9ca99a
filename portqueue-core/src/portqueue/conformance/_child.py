"""The programs and handlers that the process tests run. `_processes` is the other end.

To add one, write a function and mark it `@handler` or `@program`. A program gets the client's options and
the test's arguments.
"""

import asyncio
import json
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar

from .. import FleetLimit, Groups, Job, Limiter, PortQueue, PortQueueEvent, load_driver
from ..spec import DriverConfig, FlowControl, Operation
from ._workflow_support import backfill, order

F = TypeVar("F", bound=Callable[..., Any])
Options = dict[str, Any]

POISON = "poison"
POISON_EXIT_CODE = 9

_TICK_SECONDS = 0.01
_AN_HOUR_SECONDS = 3600
_handlers: dict[str, Callable[..., Any]] = {}
_programs: dict[str, Callable[..., Any]] = {}
_released: set[str] = set()


def handler(function: F) -> F:
    _handlers[function.__name__] = function
    return function


def program(function: F) -> F:
    _programs[function.__name__] = function
    return function


def report(kind: str, value: object = True) -> None:
    """Write one line in one call, so that threads and forks do not mix their reports."""
    os.write(1, json.dumps({kind: value}).encode() + b"\n")


def _holding(job: Job[Any]) -> Iterator[float]:
    """Yield pauses until the test releases the job or its signal fires."""
    report("started", job.id)
    while job.id not in _released and not job.signal.aborted:
        yield _TICK_SECONDS
    if job.signal.aborted:
        report("aborted", [job.id, job.signal.reason])


@handler
async def hold(job: Job[Any]) -> str:
    for pause in _holding(job):
        await asyncio.sleep(pause)
    return "child"


@handler
def hold_thread(job: Job[Any]) -> str:
    for pause in _holding(job):
        time.sleep(pause)
    return "child"


@handler
async def hold_loop(job: Job[Any]) -> str:
    return hold_thread(job)


@handler
def terminate_fork(job: Job[Any]) -> int | None:
    fork = multiprocessing.get_context("fork").Process(target=signal.pause)
    fork.start()
    fork.terminate()
    fork.join()
    return fork.exitcode


@handler
async def die_of_poison(job: Job[Any]) -> Any:
    if job.data == POISON:
        os._exit(POISON_EXIT_CODE)
    await asyncio.sleep(_TICK_SECONDS)
    return job.data


@handler
async def time_run(job: Job[Any]) -> None:
    """Hold the job until the test releases "all". The monotonic clock is the same in every process."""
    began = time.monotonic()
    report("started", job.id)
    await asyncio.sleep(_TICK_SECONDS)
    while "all" not in _released:  # noqa: ASYNC110 - Another thread fills the set.
        await asyncio.sleep(_TICK_SECONDS)
    report("ran", [job.group, began, time.monotonic()])


def _consumer(client: Options, queues: dict[str, str], limiter: Options, **declared: Any) -> PortQueue:
    pq = PortQueue(**client)
    for name, handler_name in queues.items():
        limits = Limiter(**{"poll_interval_seconds": 0.05, **limiter})
        pq.create_queue(name, handler=_handlers[handler_name], limiter=limits, **declared)
    pq.on(PortQueueEvent.JOB_COMPLETED, lambda event: report("completed", event.job_id))
    return pq


@program
def work(client: Options, queues: dict[str, str], **limiter: Any) -> None:
    """Consume until SIGTERM. `queues` maps each queue to the name of its handler."""
    _consumer(client, queues, limiter).run()


@program
def work_within_limits(
    client: Options, queues: dict[str, str], limiter: Options, groups: Options, fleet: Options | None = None
) -> None:
    pq = _consumer(
        client, queues, limiter, groups=Groups(**groups), fleet_limit=fleet and FleetLimit(**fleet)
    )
    pq.on(PortQueueEvent.WORKER_STARTED, lambda _: report("ready"))
    pq.run()


@program
def freeze_in_claim(client: Options, queue: str, with_outcome: bool, **limiter: Any) -> None:
    """Stop this process once, just before a limited claim commits, or just after it has stored an outcome."""
    driver: Any = load_driver(client["database"], DriverConfig(table_prefix=client["table_prefix"]))
    assert isinstance(driver, FlowControl)
    name = "exchange" if with_outcome else "exchange_limited"
    operation = getattr(driver, name)

    def freezing(*arguments: Any) -> Operation[Any]:
        answer = yield from operation(*arguments)
        delattr(driver, name)
        report("freezing")
        os.kill(os.getpid(), signal.SIGSTOP)
        return answer

    setattr(driver, name, freezing)
    options = {"database": driver, "maintenance_interval_seconds": client["maintenance_interval_seconds"]}
    # The fleet's limit keeps each claim a transaction of several statements, so it can freeze midway.
    limits: Options = {"groups": Groups(concurrency=1), "fleet_limit": FleetLimit(concurrency=100)}
    _consumer(options, {queue: "die_of_poison"}, limiter, **limits).run()


@program
def supervise(client: Options, queue: str, max_stalls: int, **limiter: Any) -> None:
    """Start a new worker whenever the last one dies. They are forks, which spares each its imports."""
    load_driver(client["database"])

    def consume() -> None:
        _consumer(client, {queue: "die_of_poison"}, limiter, max_stalls=max_stalls).run()

    while True:
        worker = multiprocessing.get_context("fork").Process(target=consume)
        worker.start()
        worker.join()
        report("worker_exit_code", worker.exitcode)


def _uncancelling(client: Options) -> PortQueue:
    """Let a handler that lost its job hear the database's refusal, however slowly that comes."""
    return PortQueue(**client, abort_grace_seconds=_AN_HOUR_SECONDS)


@program
def complete_in_transaction(client: Options, queue: str, **limiter: Any) -> None:
    """Consume with a handler that, once released, writes to the queue "ledger" and completes with that."""
    pq = _uncancelling(client)
    driver = load_driver(client["database"])

    @pq.queue(queue, limiter=Limiter(**limiter))
    async def handle(job: Job[Any]) -> None:
        await hold(job)
        try:
            async with driver.transaction() as tx:
                await pq.add_job("ledger", tx=tx)
                await job.complete("child", tx=tx)
        except Exception as error:
            report("refused", type(error).__name__)

    pq.run()


@program
def hold_workflow(client: Options, queue: str, workflow: str, point: str, **limiter: Any) -> None:
    """Consume with a workflow that stops at one point, until the test releases that."""
    pq = _uncancelling(client)
    driver = load_driver(client["database"])

    async def visit(reached: str) -> str:
        if reached == point:
            report("held")
            while point not in _released:
                with suppress(asyncio.CancelledError):
                    await asyncio.sleep(_TICK_SECONDS)
        return "first"

    @pq.queue(queue, limiter=Limiter(poll_interval_seconds=0.05, **limiter), max_stalls=9)
    async def handle(job: Job[Any]) -> None:
        try:
            await (order(job, visit) if workflow == "order" else backfill(job, pq, driver, visit))
        except Exception as error:
            report("raised", type(error).__name__)

    pq.run()


@program
def end_without_shutdown(client: Options, queues: dict[str, str], *, blocking: bool) -> None:
    """Consume, and reach the end of the script when the test releases "script"."""
    pq = _consumer(client, queues, {})

    async def linger() -> None:
        while "script" not in _released:  # noqa: ASYNC110 - Another thread fills the set.
            await asyncio.sleep(_TICK_SECONDS)

    async def consume() -> None:
        await pq.init()
        await linger()

    if blocking:
        pq.sync.init()
    asyncio.run(linger() if blocking else consume())


@program
def fork_blocking(client: Options, queue: str) -> None:
    """Fork as a pre-forking server does. The fork runs the interpreter's whole exit sequence."""
    pq = PortQueue(**client)
    pq.sync.add_job(queue, "before")
    pid = os.fork()
    for _ in range(10):
        pq.sync.add_job(queue, "parent" if pid else "fork")
    if pid:
        report("fork_exit_code", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        pq.sync.add_job(queue, "after")


@program
def fork_async(client: Options, queue: str) -> None:
    """Fork from a running loop, and then use the same client on a second loop."""
    pq = PortQueue(**client)

    async def add(data: str, times: int = 1) -> None:
        for _ in range(times):
            await pq.add_job(queue, data)

    async def first_loop() -> None:
        await add("before")
        fork = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(add("fork", 10)))
        fork.start()
        await add("parent", 9)
        fork.join()
        report("fork_exit_code", fork.exitcode)
        await add("parent")

    asyncio.run(first_loop())
    asyncio.run(add("after"))


def before_each_step(operation: Operation[None], action: Callable[[int], object]) -> Operation[None]:
    """Run an operation, calling `action` with the number of each step that is about to run."""
    try:
        step = next(operation)
        for number in count():
            action(number)
            try:
                result = yield step
            except Exception as error:
                step = operation.throw(error)
            else:
                step = operation.send(result)
    except StopIteration:
        return


@program
def migrate_partly(client: Options, steps: int) -> None:
    """Run that many steps of the migration, and then hang."""
    driver = load_driver(client["database"], DriverConfig(table_prefix=client["table_prefix"]))

    def hang(number: int) -> None:
        if number == steps:
            report("midway")
            threading.Event().wait()

    async def migrate() -> None:
        await driver.open_pool(1).run(lambda: before_each_step(driver.migrate(), hang), patient=True)

    asyncio.run(migrate())


@program
def migrate_in_crowd(client: Options, queue: str, size: int) -> None:
    """Have many processes migrate and add a job. They are forks, which spares each its imports."""
    load_driver(client["database"])
    context = multiprocessing.get_context("fork")
    start = context.Barrier(size)

    def migrate() -> None:
        pq = PortQueue(**client)
        start.wait()
        report("migrating")
        pq.sync.migrate()
        pq.sync.add_job(queue)
        pq.sync.shutdown()

    crowd = [context.Process(target=migrate) for _ in range(size)]
    for process in crowd:
        process.start()
    for process in crowd:
        process.join()
        report("fork_exit_code", process.exitcode)


def _read_releases(lines: Iterator[bytes]) -> None:
    for line in lines:
        _released.add(json.loads(line))
    os.killpg(os.getpid(), signal.SIGKILL)  # The test run is gone. This process leads a group of its own.


def _main() -> None:
    warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
    # Unbuffered, because a thread that holds a buffer's lock breaks both fork and exit.
    lines = iter(os.fdopen(os.dup(sys.stdin.fileno()), "rb", buffering=0))
    settings = json.loads(next(lines))
    threading.Thread(target=_read_releases, args=(lines,), daemon=True).start()
    _programs[settings["program"]](settings["client"], **settings["arguments"])


if __name__ == "__main__":
    _main()
