"""Describes the public surface of the PortQueue that is on the import path.

`python -m tests.released.surface` prints it in the form of the snapshots.
"""

import json
import pkgutil
import re
import subprocess
import sys
import tempfile
import tomllib
from contextlib import suppress
from enum import Enum
from importlib import import_module
from pathlib import Path
from unittest import mock

import httpx
import typer

import portqueue
from portqueue.sql import Tables
from portqueue_dashboard import create_app
from tests.released.python_surface import as_snapshot, describe_modules

SNAPSHOTS = {"0.1": "surface.json", "0.2": "surface_0_2.json"}
ROOT = Path(portqueue.__file__).parents[3]

# Building a driver does no I/O, so nothing connects to these.
_DRIVER_URLS = [
    "sqlite://",
    *(f"{scheme}://me@localhost/shop" for scheme in ("postgresql", "mysql", "oracle")),
]
# The health server cannot list its routes, so it is asked for each of these.
_HEALTH_PATHS = ["/livez", "/healthz", "/readyz", "/metrics"]
_WORKER = """
from portqueue import PortQueue

pq = PortQueue("sqlite:///jobs.db")
pq.create_queue("mail", handler=print)
"""


def describe():
    """Map the name of each public thing to the facts that programs may rely on."""
    surface = describe_modules(_public_modules())
    for name, facts in _instance_attributes():
        surface.setdefault(name, facts)
    surface |= describe_command(_command_line(), "command portqueue")
    surface |= describe_routes(create_app(portqueue.PortQueue("sqlite://"), authorize=bool), "dashboard")
    surface |= _health_routes()
    for file in [ROOT / "pyproject.toml", *ROOT.glob("portqueue-*/pyproject.toml")]:
        surface |= describe_project(tomllib.loads(file.read_text())["project"])
    return surface


def read_snapshot(release):
    return json.loads(Path(__file__).with_name(SNAPSHOTS[release]).read_text())


def _public_modules():
    modules = []
    for source in ROOT.glob("portqueue-*/src"):
        if source.parent.name == "portqueue-django":  # It imports only in a project. See django_surface.py.
            continue
        for file in source.rglob("*.py"):
            parts = [part for part in file.relative_to(source).with_suffix("").parts if part != "__init__"]
            if not any(part.startswith(("_", "test_", "conftest")) for part in parts):
                modules.append(import_module(".".join(parts)))
    return modules


def _instance_attributes():
    harness = import_module("portqueue.conformance.adapters").Harness
    with mock.patch.object(harness, "__abstractmethods__", frozenset()):
        instances = {"portqueue.conformance.adapters.Harness": harness("sqlite://")}
    instances["portqueue.sql.Tables"] = Tables()
    for driver in map(portqueue.load_driver, _DRIVER_URLS):
        instances[f"{type(driver).__module__}.{type(driver).__name__}"] = driver
        instances["portqueue.sql.SqlDriver().tables"] = driver.tables
    for path, instance in instances.items():
        for name in dir(instance):
            if name.startswith("_"):
                continue
            value = getattr(instance, name)
            if callable(value):
                continue
            yield f"{path}.{name}", {"kind": "attribute"}
            if hasattr(value, "c"):
                yield f"table {value.name} as {path}.{name}", {"kind": "table", "columns": value.c.keys()}


def _command_line():
    scripts = tomllib.loads((ROOT / "portqueue-core" / "pyproject.toml").read_text())["project"]["scripts"]
    with (
        mock.patch.object(typer.Typer, "__call__", autospec=True, side_effect=SystemExit) as call,
        mock.patch.object(sys, "argv", ["portqueue"]),
        suppress(SystemExit),
    ):
        pkgutil.resolve_name(scripts["portqueue"])()
    return typer.main.get_command(call.call_args.args[0])


def describe_command(command, path):
    """Describe a Typer command, its arguments by position, its flags and its subcommands."""
    surface, required, position = {}, [], 0
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            position += 1
            names = [f"<argument {position}>"]
        else:
            names = [*parameter.opts, *parameter.secondary_opts]
        variables = parameter.envvar or []
        facts = {
            "kind": "switch" if getattr(parameter, "is_flag", False) else parameter.param_type_name,
            "variables": [variables] if isinstance(variables, str) else list(variables),
        }
        if parameter.required:
            required.append(names[0])
        else:
            facts["value"] = str(parameter.default)
        if parameter.multiple or parameter.nargs == -1:
            facts["repeats"] = True
        if isinstance(parameter.default, Enum):
            facts["choices"] = [member.value for member in type(parameter.default)]
        surface |= {f"{path} {name}": facts for name in names}
    for name in command.context_settings.get("help_option_names", ()):
        surface[f"{path} {name}"] = {"kind": "switch"}
    for name, subcommand in getattr(command, "commands", {}).items():
        surface |= describe_command(subcommand, f"{path} {name}")
    return {path: {"kind": "command", "required": required}, **surface}


def describe_routes(app, name):
    """Describe a Starlette application. The names of a path's parameters are not public."""
    return {
        f"{name} {method} {re.sub('{.*?}', '{}', route.path)}": {"kind": "route"}
        for route in app.routes
        for method in getattr(route, "methods", ["GET"])
    }


def _health_routes():
    command = [sys.executable, "-m", "portqueue", "worker", "shop:pq", "--health-port=0"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "shop.py").write_text(_WORKER)
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as worker:
            try:
                url = next(found[0] for line in worker.stdout if (found := re.search(r"http://\S+", line)))
                with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                    return {
                        f"health {method} {path}": {"kind": "route"}
                        for path in _HEALTH_PATHS
                        for method in ("GET", "HEAD")
                        if client.request(method, path).status_code in {200, 503}
                    }
            finally:
                worker.kill()


def describe_project(project):
    """Describe the `[project]` table of a pyproject.toml."""
    groups = {"console_scripts": project.get("scripts", {}), **project.get("entry-points", {})}
    facts = {
        "kind": "distribution",
        "extras": list(project.get("optional-dependencies", ())),
        "entry_points": [f"{group}:{name}" for group, names in groups.items() for name in names],
    }
    return {f"distribution {project['name']}": facts}


if __name__ == "__main__":
    print(as_snapshot(describe()))
