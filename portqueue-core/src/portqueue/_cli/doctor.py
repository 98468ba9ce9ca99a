"""The command that looks for what keeps jobs from running."""

import asyncio
import secrets
import shlex
import textwrap
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from typing import Annotated

import typer

from .._model.errors import DatabaseError, PortQueueError, SchemaError
from .._model.status import WAITING
from .._model.views import InstanceInfo, QueueStats
from .._plugins import installed_plugins, load_driver
from .._runtime.loops import cancel_all
from .._worker.claims import LACKS_HANDLER, LACKS_TASK
from .._worker.health import FIRST_VERSION_WITH_PROBLEMS
from ..cli import Database, Schema, TablePrefix, required_url
from ..spec import Driver, DriverConfig, Failovers, FlowControl, Notice, Pool, Probing, ProblemReports
from .doctor_limits import check_limits
from .doctor_workflows import check_workflows
from .findings import Finding, Level
from .options import AsJson
from .output import console, counted, duration, one_line, print_json
from .plugins import add_commands

_NOTICE_SECONDS = 3
_TIMEOUT_SECONDS = 15


async def _notice_arrives(driver: Driver, pool: Pool, subject: str) -> bool:
    notices: asyncio.Queue[Notice] = asyncio.Queue()

    async def send_and_hear() -> None:
        await notices.get()  # The first says that the listener has subscribed.
        await pool.run(partial(driver.send_test_notice, subject))
        async with asyncio.timeout(_NOTICE_SECONDS):
            while (await notices.get()).subject != subject:
                pass

    tasks = [asyncio.create_task(send_and_hear()), asyncio.create_task(driver.listen(notices.put_nowait))]
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    await cancel_all(tasks)
    with suppress(TimeoutError):
        for task in done:
            task.result()
        return True
    return False


async def _check_notices(driver: Driver, pool: Pool) -> Finding:
    finding, subject = partial(Finding, "notify"), f"doctor-{secrets.token_hex(8)}"
    probes = isinstance(driver, Probing) and driver.config.notify and not driver.capabilities.notifies
    looking = "look for new jobs six times a second" if probes else "poll"
    if not await pool.run(partial(driver.send_test_notice, "")):
        how = "watch the database for changes" if driver.capabilities.notifies else looking
        return finding(Level.OK, f"This engine has no NOTIFY. Workers {how}.")
    cause = "A test NOTIFY did not arrive." if driver.capabilities.notifies else "The URL names a pooler."
    try:
        if driver.capabilities.notifies and await _notice_arrives(driver, pool, subject):
            return finding(Level.OK, "A test NOTIFY arrived.")
    except Exception as error:
        cause = f"Listening failed: {error}"
    return finding(
        Level.PROBLEM,
        f"{cause} Workers on this URL {looking}, and are not woken at once.",
        "Behind a pooler, give the client a direct URL as listen_url=. Test it with --listen-url.",
    )


async def _check_writes(driver: Driver, pool: Pool) -> list[Finding]:
    from ..sql import SqlDriver
    from ..sql._privileges import find_refusals

    if not isinstance(driver, SqlDriver):
        return []
    problem = partial(Finding, "writes", Level.PROBLEM)
    try:
        refusals = await pool.run(partial(find_refusals, driver))
    except DatabaseError as error:
        remedy = "Look for a transaction that has locked the tables."
        return [problem(f"A test write to no rows did not finish. {error}", remedy)]
    if refusals and refusals[-1].read_only:
        remedy = "Point the URL at the primary, or make the database writable for this user."
        return [problem(f"The database is read-only: {refusals[-1].cause}", remedy)]
    findings = []
    for table, (first, *others) in groupby(refusals, lambda each: each.table):
        refused = ", ".join(each.privilege for each in (first, *others))
        needed = "SELECT, INSERT, UPDATE, DELETE" if first.privilege == "SELECT" else refused
        remedy = f"As the table's owner: GRANT {needed} ON {table} TO <this user>"
        findings.append(problem(f"{refused} on {table} is refused: {first.cause}", remedy))
    return findings or [Finding("writes", Level.OK, "This user may read and write the tables.")]


def _check_stalls(queues: list[QueueStats]) -> Iterator[Finding]:
    for queue in queues:
        if queue.stalled:
            yield Finding(
                "stalled",
                Level.PROBLEM,
                f"The lock has lapsed on {counted(queue.stalled, 'job')} in {queue.name!r}.",
                "A worker on that queue reclaims them. If it recurs, find what kills or freezes workers.",
            )


def _check_consumers(queues: list[QueueStats], instances: list[InstanceInfo]) -> Iterator[Finding]:
    finding = partial(Finding, "consumers")
    for queue in queues:
        waiting, name = sum(queue.counts[status] for status in WAITING), shlex.quote(queue.name)
        work = f"{queue.name!r} has {counted(waiting, 'waiting job')}"
        if queue.oldest_due_seconds is not None:
            work += f", the oldest due for {duration(queue.oldest_due_seconds)}"
        consumers = [each for each in instances if queue.name in each.queues]
        if queue.paused:
            yield finding(Level.NOTE, f"{work}, and is paused.", f"portqueue resume {name}")
        if waiting and not consumers:
            yield finding(
                Level.PROBLEM, f"{work}, and no consumer.", f"portqueue worker MODULE:CLIENT --queues {name}"
            )
        elif waiting and all(each.paused for each in consumers):
            remedy = f"portqueue resume --instance {shlex.quote(consumers[0].name)}"
            yield finding(Level.PROBLEM, f"{work}, and each of its consumers is paused.", remedy)


def _remedy_for_worker(problem: str) -> str:
    if LACKS_TASK in problem:
        return (
            "Start a worker whose code has the task: `portqueue tasks MODULE:CLIENT` lists those that it "
            "knows. If the task is gone or misspelt, `portqueue cancel --task NAME` clears its jobs."
        )
    if LACKS_HANDLER in problem:
        return "That queue runs tasks, so cancel these jobs and add them again with the name of a task."
    return "That worker's log has the details. If its handlers are stuck, restart it."


async def _check_tables(driver: Driver, pool: Pool) -> AsyncIterator[Finding]:
    connected = Finding("connection", Level.OK, f"Connected to {getattr(driver, 'location', driver.engine)}.")
    try:
        stored = await pool.run(driver.check_schema)
    except SchemaError as error:
        yield connected
        remedy = (
            "Check --table-prefix and --schema. Then run `portqueue migrate` from the newest release in use."
        )
        yield Finding("schema", Level.PROBLEM, str(error), remedy)
        return
    yield connected
    suits = f"Version {stored.version} suits this release"
    if stored.version < driver.schema_version:
        yield Finding(
            "schema", Level.NOTE, f"{suits}, which has {driver.schema_version}.", "portqueue migrate"
        )
    else:
        yield Finding("schema", Level.OK, f"{suits}.")
    writes = await _check_writes(driver, pool)
    for finding in writes:
        yield finding
    if any(each.level is Level.PROBLEM for each in writes):
        return  # No job can run, and the other checks may be refused too.
    yield await _check_notices(driver, pool)
    for note in await pool.run(driver.check_cluster) if isinstance(driver, Failovers) else ():
        level = Level.PROBLEM if note.is_problem else Level.NOTE if note.remedy else Level.OK
        yield Finding("cluster", level, note.message, note.remedy)
    if isinstance(driver, ProblemReports) and stored.version >= FIRST_VERSION_WITH_PROBLEMS:
        for name, problem in sorted((await pool.run(driver.get_problems)).items()):
            yield Finding("workers", Level.PROBLEM, f"{name}: {problem}", _remedy_for_worker(problem))
    queues, instances = await pool.run(partial(driver.get_queues, None)), await pool.run(driver.get_instances)
    stalls = list(_check_stalls(queues)) or [Finding("stalled", Level.OK, "No job is stalled.")]
    unserved = list(_check_consumers(queues, instances))
    for finding in stalls + (
        unserved or [Finding("consumers", Level.OK, "No queue has work and no consumer.")]
    ):
        yield finding
    if isinstance(driver, FlowControl):
        for finding in check_limits(await pool.run(driver.get_limit_stats), instances):
            yield finding
    for finding in await check_workflows(driver, pool, queues, instances):
        yield finding


async def _check_database(url: str, config: DriverConfig) -> list[Finding]:
    findings = []
    try:
        driver = load_driver(url, config)
        pool = driver.open_pool(1)
        try:
            async for finding in _check_tables(driver, pool):
                findings.append(finding)  # noqa: PERF401 - those before a failure count too
        finally:
            await pool.close()
    except PortQueueError as error:
        remedy = (
            "Check the URL, that the database is up, and that this user may reach and read it from here."
            if isinstance(error, DatabaseError)
            else "Correct the URL, or install its driver."
        )
        findings.append(Finding("connection", Level.PROBLEM, str(error), remedy))
    return findings


def _check_plugins() -> Iterator[Finding]:
    plugins = installed_plugins()
    problems = {each.name: f"cannot be loaded: {each.problem}" for each in plugins if each.problem}
    problems |= {name: f"cannot add its commands: {why}" for name, why in add_commands(typer.Typer()).items()}
    working = [each.name for each in plugins if each.name not in problems]
    yield Finding("plugins", Level.OK, f"Installed: {', '.join(working) or 'none'}.")
    for name, problem in problems.items():
        remedy = "Upgrade, reinstall or uninstall the package that provides it."
        yield Finding("plugins", Level.PROBLEM, f"{name!r} {problem}", remedy)


def _print(findings: list[Finding]) -> None:
    from rich.text import Text

    screen, styles = console(), {Level.OK: "green", Level.NOTE: "yellow", Level.PROBLEM: "bold red"}

    def show(level: str, style: str, label: str, text: str) -> None:
        margin = Text.assemble((f"{level:<8}", style), f"{label:<11}")
        width = max(screen.width - len(margin), 20)
        lines = textwrap.wrap(one_line(text), width, break_long_words=False, break_on_hyphens=False)
        screen.print(margin + f"\n{'':{len(margin)}}".join(lines), soft_wrap=True)

    for each in findings:
        show(each.level, styles[each.level], each.check, each.message)
        if each.remedy:
            show("", "", "remedy", each.remedy)


def doctor(
    listen_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The direct connection that your workers listen on.")
    ] = None,
    as_json: AsJson = False,
    database: Database = None,
    table_prefix: TablePrefix = "pq_",
    schema: Schema = None,
) -> None:
    """Look for what keeps jobs from running. Exits with 1 on a problem."""
    config = DriverConfig(
        table_prefix=table_prefix,
        schema=schema,
        listen_url=listen_url,
        timeout_seconds=_TIMEOUT_SECONDS,
        create_database=False,
    )
    findings = [*asyncio.run(_check_database(required_url(database), config)), *_check_plugins()]
    if as_json:
        print_json(findings)
    else:
        _print(findings)
    raise typer.Exit(1 if any(each.level is Level.PROBLEM for each in findings) else 0)
