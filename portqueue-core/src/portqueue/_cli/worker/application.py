"""Finds the client that the command line names, and the queues to consume."""

import functools
import importlib
import logging
import os
import sys
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ..._client.client import PortQueue
from ..._client.clients import Clients
from ..._client.task import Task
from ..._model.errors import InvalidOptionsError
from ..options import split_commas
from ..spelling import nearest


class Plan(msgspec.Struct, kw_only=True, frozen=True):
    """What each process of a worker needs to know."""

    target: str
    queues: list[str] | None
    processes: int | None
    drain: bool
    shutdown_timeout_seconds: float
    django_settings: str | None
    database: str | None
    log_level: str
    log_json: bool
    health_address: tuple[str, int] | None
    wait_for_database_seconds: float
    client_names: list[str] | None
    health_folder: str | None = None


class Application(NamedTuple):
    """A lone client is the only member of `clients`."""

    clients: Clients
    queues: list[str]
    metrics: Callable[[], str] | None


def _is_users(file: Path) -> bool:
    libraries = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[2])
    return (
        file.is_relative_to(Path.cwd())
        and "site-packages" not in file.parts
        and not any(map(file.is_relative_to, libraries))
    )


def _run_users_code(doing: str, step: Callable[[], object]) -> object:
    try:
        return step()
    except Exception as error:
        frames = [
            each for each in traceback.extract_tb(error.__traceback__) if _is_users(Path(each.filename))
        ]
        where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
        advice = ""
        if type(error).__name__ in {"ImproperlyConfigured", "AppRegistryNotReady"}:
            advice = " Name Django's settings with --django-settings."
        cause = str(error).rstrip(".")
        raise InvalidOptionsError(
            f"Cannot {doing}: {type(error).__name__}: {cause}{where}.{advice}"
        ) from error


def _find_client(target: str) -> PortQueue | Clients:
    module_name, _, attribute = target.strip().partition(":")
    if module_name.endswith(".py") or "/" in module_name:  # as a shell completes it
        module_name = ".".join(Path(os.path.relpath(module_name.removesuffix(".py"))).parts)
    if not module_name or module_name.startswith("."):
        raise InvalidOptionsError(
            "Name a module that Python can import from here, and its client, as in tasks:pq."
        )
    module = _run_users_code(f"import {module_name}", lambda: importlib.import_module(module_name))
    clients: dict[str, PortQueue | Clients] = {}
    for kind in (Clients, PortQueue):
        clients = clients or {name: value for name, value in vars(module).items() if isinstance(value, kind)}
    if not attribute and len(set(map(id, clients.values()))) == 1:
        return clients.popitem()[1]
    found = functools.reduce(lambda owner, name: getattr(owner, name, None), attribute.split("."), module)
    if not isinstance(found, PortQueue | Clients):
        advice = " or ".join(f"{module_name}:{name}" for name in clients) or "the module that creates one"
        raise InvalidOptionsError(f"{target} is not a PortQueue. Try {advice}.")
    return found


def _advice(clients: Clients, name: str, handled: list[str]) -> str:
    if task := tasks_of(clients).get(name):
        return f"That is a task, whose queue is {task.queue!r}."
    guess = f"Did you mean {near!r}? " if (near := nearest(name, handled)) else ""
    return f"{guess}The queues are {', '.join(handled)}."


def handled_queues(client: PortQueue) -> list[str]:
    return [name for name, queue in client._registry.declared.items() if queue.can_run_jobs]


def tasks_of(clients: Clients) -> dict[str, Task[..., Any]]:
    return {name: task for client in clients.values() for name, task in client.tasks.items()}


def _choose_queues(clients: Clients, wanted: list[str] | None) -> list[str]:
    handled = list({name: None for client in clients.values() for name in handled_queues(client)})
    if not handled:
        raise InvalidOptionsError(
            "The client has no task, and no queue with a handler. Name a module that imports them."
        )
    if wanted is None:
        return handled
    names = [
        name for value in wanted for name in ([value] if value in handled else split_commas([value]) or [""])
    ]
    for name in names:
        if name not in handled:
            raise InvalidOptionsError(
                f"No handler or task is declared for the queue {name!r}. {_advice(clients, name, handled)}"
            )
    return list(dict.fromkeys(names))


def _revive_loggers() -> None:
    """Ours predate the application, so its `dictConfig` or Django's `LOGGING` disables them by default."""
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] == "portqueue":
            logging.getLogger(name).disabled = False


def import_clients(target: str, django_settings: str | None, names: list[str] | None = None) -> Clients:
    """Give the members that have those names, or else all."""
    sys.path.insert(0, str(Path.cwd()))
    if django_settings:
        os.environ["DJANGO_SETTINGS_MODULE"] = django_settings
        _run_users_code("set Django up", lambda: importlib.import_module("django").setup())
    found = _find_client(target)
    clients = found if isinstance(found, Clients) else Clients({"default": found})
    if names is None:
        return clients
    chosen = split_commas(names) or [""]
    for name in chosen:
        if name not in clients:
            guess = f" Did you mean {near!r}?" if (near := nearest(name, list(clients))) else ""
            raise InvalidOptionsError(f"{target} has no client named {name!r}.{guess}")
    return Clients({name: clients[name] for name in chosen})


def load(plan: Plan) -> Application:
    if plan.processes and plan.health_folder:  # Prometheus's client reads this when it is imported.
        os.environ.setdefault("PROMETHEUS_MULTIPROC_DIR", plan.health_folder)
    clients = import_clients(plan.target, plan.django_settings, plan.client_names)
    _revive_loggers()
    if plan.database is not None:
        if len({client._connections.source for client in clients.values()}) > 1:
            raise InvalidOptionsError(
                "--database would put clients of several databases in one. Add --client."
            )
        for client in clients.values():
            client.sync.shutdown()
            client._connections.redirect(plan.database)
    queues, metrics = _choose_queues(clients, plan.queues), None
    for client in clients.values() if plan.health_folder else ():  # Each answer covers all that were asked.
        metrics = client._connections.plugins.hook.portqueue_metrics(client=client) or metrics
    return Application(clients, queues, metrics)
