"""The `portqueue` command."""

import io
import re
import sys
from collections.abc import Mapping
from functools import partial
from typing import Annotated

import typer

from .._model.errors import InvalidOptionsError, PluginError, PortQueueError
from .._runtime.collector import skip_last_collection
from .._version import __version__
from . import (
    adding,
    conformance,
    control,
    doctor,
    groups,
    jobs,
    one_job,
    overview,
    plugins,
    schema,
    sending,
    tasks,
    worker,
)
from .choosing import hint_for, run_on_chosen
from .options import ClientNames
from .output import complain

_COMMANDS = (
    worker.worker,
    overview.stats,
    jobs.jobs,
    one_job.job,
    adding.add,
    sending.send,
    control.retry,
    control.cancel,
    control.remove,
    control.pause,
    control.resume,
    groups.groups,
    groups.limit,
    tasks.tasks,
    overview.schedules,
    overview.instances,
    doctor.doctor,
    schema.migrate,
    schema.schema,
)
_TAKE_A_URL = {
    "--database",
    "--listen-url",
    "--idempotency-key",
    "--singleton-key",
    "--tag",
    "--group",
    "conformance",
}
_MISPLACED_URL = "Put --database before the URL."
_PASSES_ON_ARGUMENTS = {"allow_extra_args": True, "ignore_unknown_options": True}


def _refuse_stray_url(arguments: list[str]) -> None:
    """Taken for a name or an id, it would be repeated, password and all."""
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if re.match(r"[\w+]+://.*@", argument) and before not in _TAKE_A_URL:
            raise InvalidOptionsError(_MISPLACED_URL)


def _missing_dashboard() -> None:
    """Serve the web dashboard. Needs portqueue[dashboard]."""
    raise PluginError('The dashboard is not installed. Install it with pip install "portqueue[dashboard]".')


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"portqueue {__version__}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version)
    ] = False,
    clients: Annotated[
        str | None,
        typer.Option(
            metavar="MODULE:CLIENTS", help="Work on the members of this Clients, not on --database."
        ),
    ] = None,
    client_names: ClientNames = None,
) -> None:
    """Declare the options that come before a command. `run_on_chosen` has taken the last two."""


def _build() -> typer.Typer:
    cli = typer.Typer(
        help="A job queue in your application's own SQL database.",
        callback=_global_options,
        add_completion=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
        pretty_exceptions_enable=False,  # they could show a password among the local variables
        rich_markup_mode=None,  # Rich's help takes longer to import than all the rest
    )
    for command in _COMMANDS:
        cli.command(epilog=hint_for(command.__name__))(command)
    cli.command(context_settings=_PASSES_ON_ARGUMENTS)(conformance.conformance)
    cli.command("dashboard", context_settings=_PASSES_ON_ARGUMENTS)(_missing_dashboard)
    for name, problem in plugins.add_commands(cli).items():  # a later command replaces one of the same name
        complain(f"warning: The plugin {name!r} could not add its commands: {problem}")
    return cli


def _fail(message: str, status: int) -> int:
    complain(f"error: {message}")
    return status


def _usage_message(error: typer.TyperException) -> str:
    command = context.command_path if (context := getattr(error, "ctx", None)) else "portqueue"
    message = error.format_message()
    if any("://" in argument for argument in sys.argv) and "://" in message:
        message = _MISPLACED_URL
    return f"{message}{'' if message.endswith(('.', '?')) else '.'} See `{command} --help`."


def run(arguments: list[str], name: str, defaults: Mapping[str, object]) -> int:
    try:
        return run_on_chosen(arguments, partial(_run_once, name=name, defaults=defaults))
    except PortQueueError as error:
        return _fail(str(error), 1)


def _run_once(arguments: list[str], name: str, defaults: Mapping[str, object]) -> int:
    """An expected error is one line, with exit status 1, or 2 for a slip in usage."""
    try:
        _refuse_stray_url(arguments)
        default_map = {each: dict(defaults) for each in arguments[:1]}
        return (
            _build()(arguments or ["--help"], prog_name=name, standalone_mode=False, default_map=default_map)
            or 0
        )
    except PortQueueError as error:
        return _fail(str(error), 1)
    except OSError as error:  # as for output to a full disk
        sys.stdout = io.StringIO()  # or Python would try again on its way out
        return _fail(str(error), 1)
    except typer.Abort:
        return _fail("Stopped at a question that was not answered.", 1)
    except typer.TyperException as error:
        return _fail(_usage_message(error), error.exit_code)
    except KeyboardInterrupt:  # Typer does the same once a command runs.
        return 130


def main() -> None:
    """Run the command line."""
    skip_last_collection()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:], "portqueue", {}))
