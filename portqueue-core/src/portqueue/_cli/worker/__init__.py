"""The command that runs an application's tasks and handlers."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..._client.patience import WAIT_FOR_DATABASE_SECONDS
from ..._client.signals import StopSwitch
from ..._model import checks
from ..._model.errors import InvalidOptionsError
from ..options import ClientNames, DjangoSettings, Target
from .application import Plan, load
from .logs import configure_logging
from .reloader import run_reloading
from .serving import serve, with_health_folder


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


def worker(
    target: Target,
    queues: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,...", help="Only these queues. Left out, all with a handler or tasks."),
    ] = None,
    processes: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Run this many children, and replace any that dies.")
    ] = None,
    drain: Annotated[bool, typer.Option("--drain", help="Exit once nothing is due or running.")] = False,
    shutdown_timeout_seconds: Annotated[float, typer.Option(help="How long a stop waits for handlers.")] = 30,
    reload: Annotated[
        bool, typer.Option("--reload", help="Restart when a Python file changes. For development.")
    ] = False,
    reload_dirs: Annotated[
        list[Path] | None,
        typer.Option(
            "--reload-dir",
            exists=True,
            file_okay=False,
            resolve_path=True,
            help="Reload on changes here, in place of the current folder. May be repeated.",
        ),
    ] = None,
    django_settings: DjangoSettings = None,
    health_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve /livez, /readyz and /metrics on this port.")
    ] = None,
    health_host: Annotated[str, typer.Option(help="The address for --health-port.")] = "127.0.0.1",
    log_level: Annotated[
        LogLevel, typer.Option(case_sensitive=False, help="info logs each job.")
    ] = LogLevel.INFO,
    as_json: Annotated[bool, typer.Option("--json", help="Log one JSON object on each line.")] = False,
    database: Annotated[
        str | None, typer.Option(metavar="URL", help="Use this database in place of the client's own.")
    ] = None,
    wait_for_database_seconds: Annotated[
        float, typer.Option(help="How long the start waits for a database that is down.")
    ] = WAIT_FOR_DATABASE_SECONDS,
    client_names: ClientNames = None,
) -> None:
    """Run an application's tasks and handlers.

    The first SIGINT or SIGTERM lets running jobs finish, and the second stops at once.
    """
    checks.as_seconds("--shutdown-timeout-seconds", shutdown_timeout_seconds)
    checks.as_seconds("--wait-for-database-seconds", wait_for_database_seconds)
    reload = reload or bool(reload_dirs)
    if reload and drain:
        raise InvalidOptionsError("--drain exits and --reload keeps running, so give only one of them.")
    plan = Plan(
        target=target,
        queues=queues,
        processes=processes,
        drain=drain,
        shutdown_timeout_seconds=shutdown_timeout_seconds,
        django_settings=django_settings,
        database=database,
        wait_for_database_seconds=wait_for_database_seconds,
        client_names=client_names,
        log_level=log_level.upper(),
        log_json=as_json,
        health_address=None if health_port is None else (health_host, health_port),
    )
    configure_logging(plan)
    if reload:
        run_reloading(plan, reload_dirs or [Path.cwd()])
        return
    with with_health_folder(plan) as planned:
        serve(planned, load(planned), StopSwitch())
