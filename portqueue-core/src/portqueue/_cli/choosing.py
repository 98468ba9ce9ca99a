"""Runs a command on members of an application's `Clients`, which supply its database and tables."""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import NamedTuple

from .._model.errors import InvalidOptionsError
from .output import print_json
from .worker.application import import_clients

_CHOOSE_BY_THEMSELVES = {"worker", "tasks", "dashboard", "conformance"}
_SAFE_ON_ALL = {"stats", "jobs", "groups", "schedules", "instances", "doctor", "migrate"}
_REPLACED = ("--database", "--table-prefix", "--schema")


class Whereabouts(NamedTuple):
    """`source` is the URL's function, if it has one."""

    url: str
    source: str | Callable[[], str]
    listen_url: str | None
    table_prefix: str
    schema: str | None


def find_members(target: str, names: list[str] | None) -> dict[str, Whereabouts]:
    with redirect_stdout(sys.stderr):  # what the application prints must not spoil the JSON
        clients = import_clients(target, os.environ.get("DJANGO_SETTINGS_MODULE"), names)
    found = {}
    for name, client in clients.items():
        config, url = client._connections.driver.config, client._connections.url
        if url is None:
            raise InvalidOptionsError(f"The client {name!r} was given a Driver, so name it with --database.")
        source = given if callable(given := client._connections.source) else url
        found[name] = Whereabouts(url, source, config.listen_url, config.table_prefix, config.schema)
    return found


def hint_for(command: str) -> str | None:
    """The options are taken before the command parses its own, so its help would lack them."""
    if command in _CHOOSE_BY_THEMSELVES:
        return None
    return "In place of --database, --clients MODULE:CLIENTS and --client NAME choose members of a Clients."


def _has(arguments: list[str], *options: str) -> bool:
    return any(argument.partition("=")[0] in options for argument in arguments)


def run_on_chosen(arguments: list[str], run: Callable[[list[str]], int]) -> int:
    """Return the worst status. Without `--clients`, just run."""
    if not _has(arguments, "--clients", "--client"):
        return run(arguments)
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--clients")
    parser.add_argument("--client", action="append")
    try:
        chosen, (command, *others) = parser.parse_known_args(arguments)
    except (argparse.ArgumentError, ValueError):
        raise InvalidOptionsError(
            "Write it as in: portqueue stats --clients app:clients --client NAME"
        ) from None
    if command in _CHOOSE_BY_THEMSELVES:
        return run([command, *(each for each in arguments if each is not command)])
    if chosen.clients is None or _has(others, *_REPLACED):
        raise InvalidOptionsError(
            f"--client needs --clients MODULE:CLIENTS, in place of {', '.join(_REPLACED)}."
        )
    members = find_members(chosen.clients, chosen.client)
    if chosen.client is None and len(members) > 1 and command not in _SAFE_ON_ALL:
        raise InvalidOptionsError(
            f"Say with --client which of the {len(members)} clients `{command}` is for."
        )

    def run_on(member: Whereabouts) -> int:
        options = ["--database", member.url, f"--table-prefix={member.table_prefix}"]
        options += ["--schema", member.schema] if member.schema else []
        options += ["--listen-url", member.listen_url] if member.listen_url and command == "doctor" else []
        return run([command, *options, *others])

    if chosen.client is not None and len(members) == 1:
        return run_on(*members.values())
    return (_run_for_json if "--json" in others else _run_under_headings)(members, run_on)


def _run_under_headings(members: dict[str, Whereabouts], run_on: Callable[[Whereabouts], int]) -> int:
    worst = 0
    for name, member in members.items():
        print(f"== {name}", flush=True)  # noqa: T201
        worst = max(worst, run_on(member))
    return worst


def _run_for_json(members: dict[str, Whereabouts], run_on: Callable[[Whereabouts], int]) -> int:
    worst, answers = 0, {}
    for name, member in members.items():
        with redirect_stdout(io.StringIO()) as printed:
            worst = max(worst, run_on(member))
        answers[name] = json.loads(printed.getvalue() or "null")
    print_json(answers)
    return worst
