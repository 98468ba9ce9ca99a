"""Starts and stops this process's worker, for async and for blocking callers."""

import asyncio
import os
import socket
import threading
from collections.abc import Callable, Coroutine, Iterable
from contextvars import Context
from typing import Any, TypeVar

from .._model.errors import PortQueueError
from .._runtime.children import IMPORTING, RERUNNING_SCRIPT, process_name
from .._runtime.forks import abandon, reset_after_fork
from .._runtime.loops import LoopThread, call_on, running_loop, shared_thread
from .._runtime.styles import result_of
from .._worker.contexts import start_up_context
from .._worker.declaration import Declaration
from .._worker.emitter import Emitter
from .._worker.health import WorkerHealth
from .._worker.held import HeldJob
from .._worker.logs import log
from .._worker.services import ChildMain, Children, Services, Settings
from .._worker.targets import DeclaredTask
from .._worker.worker import Worker
from ..spec import Driver, FlowControl, JobFilter, Labels, Notice, Pool
from ..spec._features import require
from .codec import JobCodec, to_snapshot
from .connections import Connections
from .isolation.rerun import refuse_in_rerun_script
from .producer import Producer
from .registry import Registry

T = TypeVar("T")


class WorkerHost:
    def __init__(
        self, connections: Connections, registry: Registry, settings: Settings, instance_name: str | None
    ) -> None:
        self._connections, self._registry, self._instance_name = connections, registry, instance_name
        self.settings, self.events = settings, Emitter()
        self._tell_parent: Callable[[Notice], object] | None = None
        self._reset()
        reset_after_fork(self)

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._worker: Worker | None = None
        self._thread: LoopThread | None = None
        self._shutdowns = 0
        self._runs_until_shutdown = self._consumes_all = False
        self._consumed_names: set[str] = set()

    def _after_fork(self) -> None:
        abandon(self._worker, self._thread)
        self._reset()

    @property
    def instance_name(self) -> str:
        return self._instance_name or f"{socket.gethostname()}:{os.getpid()}"

    def notice(self, notice: Notice) -> None:
        """Tell the worker at once of what the client has just committed."""
        if (worker := self._worker) is not None:
            worker.notice(notice)
        elif self._tell_parent is not None:
            self._tell_parent(notice)

    def serve_parent(self, tell: Callable[[Notice], object], instance_name: str) -> None:
        """Become the client of a worker's child process, which never consumes."""
        self._tell_parent, self._instance_name = tell, instance_name

    def refuse_in_child(self, call: str) -> None:
        refuse_in_rerun_script(f"calls {call}")
        if self._is_in_child():
            raise PortQueueError(f"{call} would consume, which a worker's child process never does.")

    def _is_in_child(self) -> bool:
        return self._tell_parent is not None or process_name() in {RERUNNING_SCRIPT, IMPORTING}

    def services(self, pool: Pool, context: Context, stand_in: Driver | None = None) -> Services:
        is_shared = stand_in is None and self._connections.is_shared
        codec = JobCodec(self._registry, self.settings.max_payload_bytes)
        return Services(
            client=self._registry.client,
            declared_schedules=codec.schedules_of_tasks,
            driver=self._connections.driver if stand_in is None else stand_in,
            pool=pool,
            open_shared_pool=self._connections.open_pool if is_shared else None,
            join=self._connections.run_or_join,
            add_jobs=Producer(self._registry, codec, self.events).add,
            to_snapshot=to_snapshot,
            notice=self.notice,
            events=self.events,
            hooks_for=self._registry.hooks_for,
            instance_name=self.instance_name,
            settings=self.settings,
            children=Children(plan=self._plan_child),
            context=context,
        )

    def _plan_child(self, declaration: Declaration) -> tuple[ChildMain, object]:
        from .isolation import blueprint, child  # They import the client, and multiprocessing.

        parts = self._registry, self._connections, self.settings, self.instance_name
        return child.main, blueprint.draw(declaration, *parts)

    def health(self) -> WorkerHealth:
        """Call it on the worker's loop."""
        return WorkerHealth() if (worker := self._worker) is None else worker.health()

    def holding(self, matching: JobFilter) -> list[HeldJob]:
        return [] if (worker := self._worker) is None else worker.holding(matching)

    def declare(self, declaration: Declaration) -> None:
        """Register a queue, and have a running worker take it up."""
        with self._lock:
            self._registry.origins.note(("queue", declaration.name))
            if self._live_worker() is not None and self._consumes(declaration):
                self._check_runnable([declaration])
            self._registry.add_queue(declaration)
        self._offer([declaration])

    def imply_queue(self, name: str) -> None:
        with self._lock:
            self._registry.imply_queue(name)
        self._offer([self._registry.declared[name]])

    def declare_task(self, task: DeclaredTask) -> None:
        with self._lock:
            self._registry.origins.note(("task", task.name))
            if self._live_worker() is not None:
                require(self._connections.driver, Labels, "tasks")
                task.signature.check_annotations()
                if (queue := self._registry.declared.get(task.queue)) is not None and queue.isolation:
                    from .isolation.blueprint import check_task

                    check_task(task, self._registry)
            self._registry.add_task(task)
        if self._live_worker() is not None:
            self._offer([each for each in list(self._registry.declared.values()) if each.handler is None])

    def _offer(self, declarations: list[Declaration]) -> None:
        if (worker := self._live_worker()) is not None:
            call_on(worker.loop, worker.consume, [each for each in declarations if self._consumes(each)])

    def _check_runnable(self, declarations: list[Declaration]) -> None:
        """Fail before anything has started, where the caller can see it."""
        for declaration in declarations:
            declaration.check_annotations()
            if declaration.handler is None:
                require(self._connections.driver, Labels, "tasks")
            if declaration.is_limited:
                require(self._connections.driver, FlowControl, "limits across workers")
            if declaration.isolation is not None:
                self._plan_child(declaration)

    async def init(self, consume: bool | Iterable[str], *, blocking: bool) -> None:
        if consume is not False:
            refuse_in_rerun_script("starts consuming")
        if self._is_in_child():  # It connects on demand, once it knows the worker's database.
            return
        if consume is False:
            await run_on(self._calling_loop(blocking), self._connections.prepare(for_init=True), blocking)
        else:
            self._runs_until_shutdown = True
            await run_on(self._worker_loop(blocking), self._starting(consume), blocking)

    async def migrate(self, to_version: int | None, *, blocking: bool) -> None:
        await run_on(self._calling_loop(blocking), self._connections.migrate(to_version), blocking)

    async def shutdown(self, timeout_seconds: float, *, blocking: bool) -> None:
        with self._lock:
            self._shutdowns += 1
            self._runs_until_shutdown = False
        await self._stop_worker(timeout_seconds, blocking)
        await self._connections.close(blocking=blocking)
        await self._end_thread(blocking)

    async def run_until_idle(self, *, blocking: bool) -> None:
        self.refuse_in_child("run_until_idle()")
        running = self._live_worker()
        try:
            worker = running or await run_on(self._worker_loop(blocking), self._starting(True), blocking)
            if worker is not None:
                await run_on(worker.loop, worker.wait_until_idle(), blocking)
        finally:
            if running is None and not self._runs_until_shutdown:
                await self._stop_worker(30, blocking)
                await self._end_thread(blocking)

    def _consumes(self, declaration: Declaration) -> bool:
        return declaration.can_run_jobs and (self._consumes_all or declaration.name in self._consumed_names)

    def _live_worker(self) -> Worker | None:
        worker = self._worker
        return worker if worker is not None and worker.alive else None

    def _calling_loop(self, blocking: bool) -> asyncio.AbstractEventLoop:
        _ = self._connections.driver  # a URL function runs in its caller's thread
        return shared_thread().loop if blocking else asyncio.get_running_loop()

    def _worker_loop(self, blocking: bool) -> asyncio.AbstractEventLoop:
        _ = self._connections.driver
        with self._lock:
            if (worker := self._live_worker()) is not None and worker.stopping is None:
                return worker.loop
            if not blocking:
                return asyncio.get_running_loop()
            # Not the thread that serves blocking calls, so that handlers and listeners may make them.
            self._thread = self._thread or LoopThread("portqueue-worker")
            return self._thread.loop

    async def _end_thread(self, blocking: bool) -> None:
        with self._lock:
            if (thread := self._thread) is None or self._live_worker() is not None:
                return
            self._thread = None
        await self._connections.close_pool(thread.loop, blocking=blocking)
        thread.stop()

    def _starting(self, consume: bool | Iterable[str]) -> Coroutine[Any, Any, Worker | None]:
        """Note what must be read in the caller's thread, and return the rest of the start."""
        return self._start(consume, self._shutdowns, start_up_context(self.settings.current_tx))

    async def _start(
        self, consume: bool | Iterable[str], shutdowns_so_far: int, context: Context
    ) -> Worker | None:
        if (worker := self._live_worker()) is not None and worker.stopping is not None:
            raise PortQueueError(
                "The client is still shutting down. Wait for shutdown() before starting it again."
            )
        pool, declared = await self._connections.prepare(for_init=True), self._registry.declared
        with self._lock:
            if self._shutdowns != shutdowns_so_far:
                return None
            if (worker := self._live_worker()) is None:
                self._consumes_all, self._consumed_names = False, set()
            if isinstance(consume, bool):
                self._consumes_all = True
            else:
                self._consumed_names.update(consume)
                for name in set(consume) - declared.keys():
                    log.warning("init() is to consume %r, which is not declared yet.", name)
            chosen = [declaration for declaration in declared.values() if self._consumes(declaration)]
            self._check_runnable(chosen)
            for declaration in chosen:  # A plugin may fail to give its hooks.
                self._registry.hooks_for(declaration.name)
            is_new = worker is None
            if worker is None:
                worker = self._worker = Worker(self.services(pool, context), declared)
        if worker.loop is running_loop():
            worker.consume(chosen)
            try:
                await worker.wait_until_started()
            except Exception:
                if is_new:
                    await worker.stop(self.settings.abort_grace_seconds)
                raise
        else:  # another thread started it meanwhile
            worker.loop.call_soon_threadsafe(worker.consume, chosen)
        return worker

    async def _stop_worker(self, timeout_seconds: float, blocking: bool) -> None:
        if (worker := self._worker) is None:
            return
        if worker.alive and worker.loop.is_running():
            await run_on(worker.loop, worker.stop(timeout_seconds), blocking)
        else:
            worker.discard()
        with self._lock:
            if self._worker is worker:
                self._worker = None


async def run_on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T], blocking: bool) -> T:
    if loop is not running_loop():
        return await result_of(asyncio.run_coroutine_threadsafe(work, loop), blocking=blocking)
    if blocking:
        work.close()
        raise PortQueueError(
            "This blocking call would wait for the event loop that it is on. Await it instead."
        )
    return await work
