"""One consuming process: the whole worker, or a supervisor's child."""

import asyncio
import os
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue

from ..._client.client import PortQueue
from ..._client.clients import Clients
from ..._client.signals import AT_ONCE, StopSwitch, serve_until_signal
from ..._model.checks import MAX_SECONDS
from ..._runtime.loops import cancel_all
from ..._worker.health import WorkerHealth, merged
from ..._worker.logs import log
from ..output import counted
from .application import Application, Plan, handled_queues, tasks_of
from .beats import beat_file, keep_beating
from .logs import log_completions

LAST_CHANCE_SECONDS = 3
_SHUTDOWN_MARGIN_SECONDS = 10
_HEALTH_SECONDS = 0.5
_WEDGED_STATUS = 75  # EX_TEMPFAIL


def graceful_seconds(plan: Plan, application: Application) -> float:
    """Return the longest that an orderly stop takes."""
    grace = max(client._host.settings.abort_grace_seconds for client in application.clients.values())
    return plan.shutdown_timeout_seconds + grace + _SHUTDOWN_MARGIN_SECONDS


def _watch_over_stop(requests: SimpleQueue[int], patience_seconds: float, stopped: threading.Event) -> None:
    """Runs on a thread, as a handler may be blocking the event loop."""
    if requests.get() < AT_ONCE:
        log.info("Stopping when the running jobs end. Signal again to stop at once.")
        with suppress(Empty):
            requests.get(timeout=patience_seconds)
    log.warning("Stopping at once.")
    time.sleep(LAST_CHANCE_SECONDS)
    if stopped.is_set():
        log.warning("Exiting without waiting for the application's threads.")
        os._exit(0)
    log.error("Exiting with jobs still held. They will run again when their locks lapse.")
    os._exit(1)


def _health_of(clients: Clients) -> WorkerHealth:
    """The process fails only if every client does, since the others' jobs still run."""
    every = [client._host.health() for client in clients.values()]
    health = merged(every)
    if all(each.failing for each in every):
        return health
    return health._replace(failing=None, degraded=health.degraded or health.failing)


async def _start(client: PortQueue, queues: list[str] | None) -> None:
    await client.init(True if queues is None else [name for name in queues if name in handled_queues(client)])


async def _until_wedged(clients: Clients) -> str:
    while (reason := _health_of(clients).wedged) is None:  # noqa: ASYNC110 - It is computed, not signalled.
        await asyncio.sleep(_HEALTH_SECONDS)
    return reason


def consume(plan: Plan, application: Application, switch: StopSwitch, *, supervised: bool = False) -> None:
    """With `supervised`, a process that is wedged ends, so that a new one takes its place."""
    clients, requests, stopped = application.clients, SimpleQueue[int](), threading.Event()
    status = 0

    async def work() -> None:
        nonlocal status
        queues = None if plan.queues is None else application.queues
        await clients._in_turns(partial(_start, queues=queues), plan.wait_for_database_seconds)
        instance, known = next(iter(clients.values())).instance_name, len(tasks_of(clients))
        scope = f" for {len(clients)} clients" if len(clients) > 1 else ""
        scope += f", and knows {counted(known, 'task')}" if known else ""
        log.info("%s is consuming %s%s.", instance, ", ".join(application.queues), scope)
        if plan.health_folder is not None:
            keep_beating(beat_file(plan.health_folder, os.getpid()), partial(_health_of, clients))
        done = asyncio.ensure_future(clients.run_until_idle() if plan.drain else asyncio.Future())
        wedged = asyncio.ensure_future(_until_wedged(clients) if supervised else asyncio.Future())
        try:
            await asyncio.wait([done, wedged], return_when=asyncio.FIRST_COMPLETED)
        finally:
            await cancel_all([done, wedged])
        if wedged.cancelled():
            done.result()
            return
        log.error("%s This process ends once its other jobs have, to be replaced.", wedged.result())
        await clients.shutdown(MAX_SECONDS)
        status = _WEDGED_STATUS
        stopped.set()
        switch.request(AT_ONCE)  # What is stuck must not hold up the exit.

    for client in clients.values():
        log_completions(client)
    switch.listeners.append(requests.put)
    watch = (requests, graceful_seconds(plan, application), stopped)
    threading.Thread(target=_watch_over_stop, args=watch, name="portqueue-stop", daemon=True).start()
    serve_until_signal(clients, plan.shutdown_timeout_seconds, switch, work)
    stopped.set()
    log.info("Stopped.")
    if status:
        sys.exit(status)
