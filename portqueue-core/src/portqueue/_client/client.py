"""The client: its settings, its queues, its tasks and its listeners."""

import inspect
from collections.abc import Callable, Coroutine, Iterable, Mapping
from types import MappingProxyType
from typing import Any, ParamSpec, Protocol, Self, TypedDict, TypeVar, Unpack, overload

from .._model import checks, payload
from .._model.advice import refuse_keywords
from .._model.errors import InvalidOptionsError
from .._model.events import PortQueueEvent
from .._model.flow import Batching, FleetLimit, Groups
from .._model.given import Duration, ErrorsOrNames, QueueOrName
from .._model.hooks import Hooks
from .._model.job import Job
from .._model.limits import Limiter, Processes, Retention, SystemLimiter
from .._model.options import JobOptions
from .._worker.declaration import DEFAULT_MAX_STALLS, LIMITER_FOR_TASKS, Declaration
from .._worker.services import Settings
from .._worker.targets import as_error_kinds, is_async
from ..spec import Driver, DriverConfig
from .calls import Calls
from .connections import Connections
from .declaring_tasks import TaskOptions, declared_task
from .host import WorkerHost
from .patience import WAIT_FOR_DATABASE_SECONDS, once_database_is_up
from .queue import Queue
from .registry import Registry
from .signals import run_forever
from .sync import SyncPortQueue
from .task import AsyncTask, Task, TaskDecorator

P = ParamSpec("P")
T = TypeVar("T")

_NO_LIMITER = Limiter()


class _UrlObject(Protocol):
    def render_as_string(self, hide_password: bool) -> str: ...


class _QueueOptions(TypedDict, total=False):
    limiter: Limiter
    default_job_options: JobOptions
    retention: Retention | None
    hooks: Hooks | None
    dont_autoretry_for: ErrorsOrNames
    max_stalls: int
    fleet_limit: FleetLimit | None
    groups: Groups | None
    isolation: Processes | None


def _callers_local_types() -> dict[str, object]:
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals is globals():
        frame = frame.f_back
    if frame is None or frame.f_locals is frame.f_globals:
        return {}
    return {
        name: value for name, value in frame.f_locals.items() if callable(value) or inspect.ismodule(value)
    }


class PortQueue(Calls):
    """A job queue in your own database. Building one does no I/O.

    Any method connects on demand. Only `init`, `run` and `run_until_idle` start consuming.

    Args:
        database: A URL; a function that gives one, asked at first use and again after a shutdown; or a
            `Driver`, which has its own settings.
        table_prefix: Starts the name of each table.
        schema: The schema that holds the tables. By default, the connection's own.
        migrate: Whether connecting creates and upgrades the tables, or only checks that it can use them.
        system_limiter: Stops claims while the system is under pressure.
        hooks: Hooks for every queue.
        plugins: Objects or modules with hook implementations, beside the installed ones.
        instance_name: This process's name in `get_instances`. By default, its host and pid.
        pool_size: The most connections for one event loop. A consumer adds one to renew and one to listen.
        notify: Whether to send and hear wake-ups between processes, or probe for new jobs on an engine that
            has none. Without this, polling finds the jobs.
        listen_url: A direct connection for hearing wake-ups, past a pooler. A URL, or a function for one.
        current_tx: Gives the transaction to join when a call has no `tx`, or `None`.
        maintenance_interval_seconds: How often a consumer reclaims, expires and prunes.
        abort_grace_seconds: How long a handler has to stop once its signal fires.
        max_payload_bytes: The limit on a payload or a result, as JSON.
        database_timeout_seconds: The limit on each wait for the database, on PortQueue's own connections.
        stuck_handler_seconds: How long after its signal a handler that has not returned counts as stuck.
    """

    name: str | None = None
    """What the `Clients` that it belongs to calls it, if any."""

    def __init__(
        self,
        database: str | _UrlObject | Driver | Callable[[], str],
        *,
        table_prefix: str = "pq_",
        schema: str | None = None,
        migrate: bool = True,
        system_limiter: SystemLimiter | None = None,
        hooks: Hooks | None = None,
        plugins: Iterable[object] = (),
        instance_name: str | None = None,
        pool_size: int = 5,
        notify: bool = True,
        listen_url: str | Callable[[], str] | None = None,
        current_tx: Callable[[], object] | None = None,
        maintenance_interval_seconds: Duration = 5,
        abort_grace_seconds: Duration = 1,
        max_payload_bytes: int = payload.DEFAULT_MAX_BYTES,
        database_timeout_seconds: Duration = 30,
        stuck_handler_seconds: Duration = 10,
    ) -> None:
        if hasattr(database, "render_as_string"):  # SQLAlchemy's URL, whose str() hides the password
            database = database.render_as_string(hide_password=False)
        if not isinstance(database, str | Driver) and not callable(database):
            raise InvalidOptionsError(
                "database must be a URL, a function that gives one, or a Driver, "
                f"not a {type(database).__module__}.{type(database).__name__}."
            )
        checks.check_instance("system_limiter", system_limiter, SystemLimiter)
        checks.check_instance("hooks", hooks, Hooks)
        checks.check_function("current_tx", current_tx, plain=True)
        checks.check_function("listen_url", listen_url if callable(listen_url) else None, plain=True)
        checks.check_int("max_payload_bytes", max_payload_bytes)
        config = DriverConfig(
            table_prefix=table_prefix,
            schema=schema,
            pool_size=pool_size,
            notify=notify,
            listen_url=None if callable(listen_url) else listen_url,
            timeout_seconds=checks.as_seconds(
                "database_timeout_seconds", database_timeout_seconds, positive=True
            ),
        )
        settings = Settings(
            system_limiter=system_limiter,
            maintenance_interval_seconds=checks.as_seconds(
                "maintenance_interval_seconds", maintenance_interval_seconds, positive=True
            ),
            abort_grace_seconds=checks.as_seconds("abort_grace_seconds", abort_grace_seconds),
            stuck_handler_seconds=checks.as_seconds("stuck_handler_seconds", stuck_handler_seconds),
            max_payload_bytes=max_payload_bytes,
            current_tx=current_tx,
        )
        connections = Connections(
            database, config, checks.as_list("plugins", plugins), migrate=migrate, listen_url=listen_url
        )
        registry = Registry(self, lambda: connections.plugins.hooks(self), hooks)
        name = None if instance_name is None else checks.as_name("instance_name", instance_name)
        parts = connections, registry, WorkerHost(connections, registry, settings, name), current_tx
        super().__init__(*parts, blocking=False)
        self._tasks: dict[str, Task[..., Any]] = {}
        self._sync = SyncPortQueue(Calls(*parts, blocking=True))

    def __repr__(self) -> str:
        return f"PortQueue(queues={sorted(self._registry.declared)})"

    async def __aenter__(self) -> Self:
        await self.init()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.shutdown()

    @property
    def sync(self) -> SyncPortQueue:
        """Every awaitable method as a blocking call."""
        return self._sync

    @property
    def instance_name(self) -> str:
        """This process's name, as `get_instances` lists it and `pause_instance` takes it."""
        return self._host.instance_name

    def run(
        self,
        *,
        shutdown_timeout_seconds: Duration = 30,
        wait_for_database_seconds: Duration = WAIT_FOR_DATABASE_SECONDS,
    ) -> None:
        """Consume until SIGINT or SIGTERM, then shut down. A second signal ends the wait for handlers.

        Args:
            shutdown_timeout_seconds: How long a stop waits for handlers.
            wait_for_database_seconds: How long the start waits for a database that is down or not ready.
                What waiting cannot mend, such as a wrong password, is raised at once.
        """
        seconds = checks.as_seconds("shutdown_timeout_seconds", shutdown_timeout_seconds)
        patience = checks.as_seconds("wait_for_database_seconds", wait_for_database_seconds)
        self._host.refuse_in_child("run()")
        run_forever(self, seconds, lambda: once_database_is_up(self.init, patience))

    @overload
    def create_queue(
        self, name: str, *, handler: Callable[[Job[T]], object], **options: Unpack[_QueueOptions]
    ) -> Queue[T]: ...
    @overload
    def create_queue(
        self,
        name: str,
        *,
        handler: Callable[[list[Job[T]]], object],
        batching: Batching,
        **options: Unpack[_QueueOptions],
    ) -> Queue[T]: ...
    @overload
    def create_queue(
        self, name: str, *, handler: None = None, **options: Unpack[_QueueOptions]
    ) -> Queue[Any]: ...
    def create_queue(
        self,
        name: str,
        *,
        handler: Callable[[Any], object] | None = None,
        limiter: Limiter = _NO_LIMITER,
        default_job_options: JobOptions = JobOptions(),  # noqa: B008
        retention: Retention | None = None,
        hooks: Hooks | None = None,
        dont_autoretry_for: ErrorsOrNames = (),
        max_stalls: int = DEFAULT_MAX_STALLS,
        isolation: Processes | None = None,
        fleet_limit: FleetLimit | None = None,
        groups: Groups | None = None,
        batching: Batching | None = None,
        **unknown: object,
    ) -> Queue[Any]:
        """Declare a queue, once for each name. With a handler, this process consumes it after `init`.

        Without one, the queue runs this client's tasks, if it has any, by default ten at a time.

        Args:
            name: The queue's name.
            handler: Takes a `Job`. An async one runs on the event loop, a plain one in a thread.
            limiter: Concurrency, batch size, polling, lock duration and rate.
            default_job_options: What applies where a job says nothing.
            retention: When finished jobs are deleted. Without it, never.
            hooks: Hooks for this queue.
            dont_autoretry_for: Exception classes, or their names, that fail a job at once.
            max_stalls: How often a job may lose its worker before it fails.
            isolation: Runs the jobs in child processes, as many as the concurrency allows.
            fleet_limit: Concurrency and rate across all the workers that declare it.
            groups: Has the jobs' groups take turns, each within a limit or in order.
            batching: Gives the handler a list of jobs. It returns `None`, or a result or exception for each.
            **unknown: Refused, with what to write instead.
        """
        refuse_keywords("create_queue", unknown, {"handler", "batching", *_QueueOptions.__annotations__})
        declaration = Declaration(
            name=checks.as_name("name", name),
            handler=handler,
            limiter=LIMITER_FOR_TASKS if limiter is _NO_LIMITER and handler is None else limiter,
            defaults=default_job_options,
            retention=retention,
            hooks=hooks,
            dont_autoretry_for=as_error_kinds(dont_autoretry_for),
            tasks=self._registry.tasks,
            max_stalls=max_stalls,
            fleet_limit=fleet_limit,
            groups=groups,
            batching=batching,
            isolation=isolation,
            local_types=_callers_local_types(),
        )
        self._host.declare(declaration)
        return Queue(declaration, self, self._sync)

    @overload
    def queue(
        self, name: str, *, batching: Batching, **options: Unpack[_QueueOptions]
    ) -> Callable[[Callable[[list[Job[T]]], object]], Queue[T]]: ...
    @overload
    def queue(
        self, name: str, **options: Unpack[_QueueOptions]
    ) -> Callable[[Callable[[Job[T]], object]], Queue[T]]: ...
    def queue(
        self, name: str, *, batching: Batching | None = None, **options: Unpack[_QueueOptions]
    ) -> Callable[[Callable[[Any], object]], Queue[Any]]:
        """Do as `create_queue` does, as a decorator for the handler."""
        checks.check_name("name", name)
        refuse_keywords("queue", options, {"batching", *_QueueOptions.__annotations__})

        def declare(handler: Callable[[Any], object]) -> Queue[Any]:
            if batching is None:
                return self.create_queue(name, handler=handler, **options)
            return self.create_queue(name, handler=handler, batching=batching, **options)

        return declare

    @overload
    def task(
        self, function: Callable[P, Coroutine[Any, Any, T]], /, **options: Unpack[TaskOptions]
    ) -> AsyncTask[P, T]: ...
    @overload
    def task(self, function: Callable[P, T], /, **options: Unpack[TaskOptions]) -> Task[P, T]: ...
    @overload
    def task(self, /, **options: Unpack[TaskOptions]) -> TaskDecorator: ...
    def task(self, function: Callable[..., Any] | None = None, /, **options: Unpack[TaskOptions]) -> object:
        """Declare a plain or async function as a task, with `@pq.task` or `@pq.task(...)`.

        Args:
            function: Its arguments and its result must have a JSON form.
            **options: See below.

        Keyword Args:
            name (str): What its jobs carry. By default `module.function`.
            queue (str): Where its jobs go. By default `"default"`.
            priority (int): A default for its jobs, which comes before the queue's.
            retry (Retry): Likewise.
            timeout_seconds (float): Likewise.
            expire_in_seconds (float): Likewise.
            dont_autoretry_for (list): Exception classes, or their names, beside the queue's.
            cron (str): Runs it on that schedule, for as long as a running worker declares it.
            timezone (str): The zone of `cron`. By default UTC.
            every_seconds (float): Runs it at that interval instead.
        """
        refuse_keywords("task", options, TaskOptions.__annotations__)

        def declare(function: Callable[..., Any]) -> Task[..., Any]:
            if not callable(function):
                raise InvalidOptionsError(f"task takes a function, not {function!r}. Options go by keyword.")
            declared = declared_task(function, options, _callers_local_types())
            self._host.declare_task(declared)
            kind: type[Task[..., Any]] = AsyncTask if is_async(function) else Task
            task = kind(declared, self, self._sync._calls)
            self._tasks.setdefault(declared.name, task)
            return task

        return declare if function is None else declare(function)

    def include_queue(self, name: str) -> None:
        """Run this client's tasks on a queue that none of them names. `create_queue` may still tune it."""
        self._host.imply_queue(checks.as_name("name", name))

    @property
    def tasks(self) -> Mapping[str, Task[..., Any]]:
        """The declared tasks, by name."""
        return MappingProxyType(self._tasks)

    def on(
        self, event: PortQueueEvent, listener: Callable[[Any], object], *, queue: QueueOrName | None = None
    ) -> Callable[[], None]:
        """Call a plain or async listener at each such event in this process. Return its unsubscriber."""
        if event not in PortQueueEvent.__members__:
            checks.refuse("event", "a PortQueueEvent", event)
        if not callable(listener):
            checks.refuse("listener", "a function", listener)
        name = None if queue is None else checks.as_queue("queue", queue)
        return self._host.events.subscribe(PortQueueEvent(event), listener, name)
