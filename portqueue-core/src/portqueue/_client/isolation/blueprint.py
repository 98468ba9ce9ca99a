"""What a child is told, to come by a client like the worker's. Drawing it refuses what cannot be told."""

from dataclasses import fields, replace
from typing import Any, NamedTuple

from ..._model.errors import InvalidOptionsError
from ..._model.hooks import Hooks
from ..._model.limits import Processes
from ..._worker.declaration import Declaration
from ..._worker.isolation.log_records import log_levels
from ..._worker.services import Settings
from ..._worker.targets import DeclaredTask
from ...spec import DriverConfig
from ..connections import Connections
from ..registry import Registry
from .django_project import DjangoProject, running_project
from .identity import Identity, identify
from .origins import Origin, likest
from .references import by_reference, if_possible

_ADDING_HOOKS = {"around_add", "before_add", "after_add"}
_CHILDS_HOOKS = {field.name for field in fields(Hooks)} - {"before_isolation", "after_process"}


class Database(NamedTuple):
    """`url` is `None` for a client that was given a `Driver`."""

    url: str | None
    config: DriverConfig
    is_from_function: bool


class Blueprint(NamedTuple):
    """The bytes are references, which can be resolved only once the imports are done."""

    queue: str
    limits: Processes
    origins: list[Origin]
    identity: Identity
    client_options: bytes | None
    url_function: bytes | None
    queues: dict[str, bytes]
    tasks: dict[str, bytes]
    database: Database
    instance_name: str
    django: DjangoProject | None
    log_levels: dict[str, int]


def draw(
    declaration: Declaration, registry: Registry, connections: Connections, settings: Settings, instance: str
) -> Blueprint:
    if not connections.driver.capabilities.multi_process:
        raise InvalidOptionsError(
            f"This database serves one process only, so {declaration.name!r} cannot have isolation."
        )
    origins = registry.origins.repeatable()
    imported, source, url = {origin.subject for origin in origins}, connections.source, connections.url
    if not origins and url is None:
        raise InvalidOptionsError(
            "A Driver cannot reach a child process. Give the client a URL, or build it at module level."
        )
    queues = {
        each.name: queue_reference(each, runs_there=each.name == declaration.name)
        for each in [*registry.declared.values(), declaration]
        if not each.is_implied and ("queue", each.name) not in imported
    }
    tasks = {
        task.name: reference
        for task in list(registry.tasks.by_name.values())
        if ("task", task.name) not in imported
        and (reference := task_reference(task, is_needed=task.queue == declaration.name))
    }
    config = replace(connections.driver.config, fresh_url=None, fresh_listen_url=None)
    return Blueprint(
        queue=declaration.name,
        limits=declaration.isolation or Processes(),
        origins=origins,
        identity=identify(registry.client, likest(origins)),
        client_options=None if origins else _client_reference(registry, connections, settings),
        url_function=if_possible(source) if callable(source) and not origins else None,
        queues=queues,
        tasks=tasks,
        database=Database(url, config, callable(source)),
        instance_name=instance,
        django=running_project(),
        log_levels=log_levels(),
    )


def _only(names: set[str], hooks: Hooks | None) -> Hooks | None:
    return hooks and Hooks(**{name: getattr(hooks, name) for name in names})


def _client_reference(registry: Registry, connections: Connections, settings: Settings) -> bytes:
    options = {
        "hooks": _only(_CHILDS_HOOKS, registry.clients_hooks),
        "plugins": connections.given_plugins,
        "current_tx": settings.current_tx,
        "max_payload_bytes": settings.max_payload_bytes,
    }
    return by_reference("A hook, a plugin or the current_tx of the client", options)


def queue_reference(declaration: Declaration, *, runs_there: bool) -> bytes:
    """Of another queue, a child needs only what bears on adding to it."""
    name = declaration.name
    handler = declaration.handler if runs_there or if_possible(declaration.handler) else None
    options: dict[str, Any] = {
        "handler": handler,
        "batching": None if handler is None else declaration.batching,
        "default_job_options": declaration.defaults,
        "hooks": _only(_CHILDS_HOOKS if runs_there else _ADDING_HOOKS, declaration.hooks),
    }
    if runs_there:  # `job.complete` keeps the job's place under these limits, for as long as its lock.
        options |= {key: getattr(declaration, key) for key in ("limiter", "fleet_limit", "groups")}
    return by_reference(f"{'The handler or a hook' if runs_there else 'A hook'} of {name!r}", options)


def check_task(task: DeclaredTask, registry: Registry) -> None:
    if all(origin.subject != ("task", task.name) for origin in registry.origins.repeatable()):
        task_reference(task, is_needed=True)


def task_reference(task: DeclaredTask, *, is_needed: bool) -> bytes | None:
    options = {
        "name": task.name,
        "queue": task.queue,
        "priority": task.defaults.priority,
        "expire_in_seconds": task.defaults.expire_in_seconds,
    }
    parts = task.function, options
    return by_reference(f"The task {task.name!r}", parts) if is_needed else if_possible(parts)
