"""The comparison catches each kind of break, and lets compatible changes pass."""

import sys
import types
from typing import Annotated

import pytest
import typer
from starlette.applications import Starlette
from starlette.routing import Route

from tests.released.compatibility import find_breaks
from tests.released.python_surface import describe_modules
from tests.released.surface import describe_command, describe_project, describe_routes, read_snapshot

LIBRARY = """
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, NamedTuple, TypedDict, Unpack

from msgspec import Struct
from pluggy import HookspecMarker

__all__ = ["RANK", "Base", "Driver", "Limiter", "Pair", "Record", "Refusal", "Status", "Style", "add"]

RANK = 5
Style = Literal["qmark", "named"]

class Refusal(ValueError): ...

class Status(StrEnum):
    PENDING = "p"
    ACTIVE = "a"

class Pair(NamedTuple):
    left: int
    right: int

class Record(Struct):
    id: str
    data: str

@dataclass(kw_only=True)
class Limiter:
    concurrency: int = 1
    rate: int = 0

class Options(TypedDict, total=False):
    priority: int

class Base(ABC):
    engine: str
    @abstractmethod
    def join(self): ...

class Mixin(Base):
    def claim(self, request): ...

class Driver(Mixin):
    def put(self, **options: Unpack[Options]): ...
    def send(self, only, /, *more): ...
    @classmethod
    def parse(cls, url): ...
    @HookspecMarker("portqueue")(firstresult=True)
    def hook(self): ...

async def add(queue, data=None, *, tx=None, limiter=Limiter()): ...
"""

# Each row holds a piece of the library, what replaces it, and the complaint.
BREAKS = [
    ('"RANK", ', "", "RANK: is gone"),
    ("RANK = 5", "RANK = 6", "RANK: its value changed from 5 to 6"),
    ('"qmark", ', "", "qmark is gone from its choices"),
    ("Refusal(ValueError)", "Refusal(Exception)", "ValueError is gone from its bases"),
    ("Mixin(Base)", "Mixin", "Driver: Base is gone from its bases"),
    ('ACTIVE = "a"', "", "Status.ACTIVE: is gone"),
    ('ACTIVE = "a"', 'ACTIVE = "b"', "Status.ACTIVE: its value changed"),
    ("left: int\n    right: int", "right: int\n    left: int", "Pair: left is no longer at position 1"),
    ("data: str", "task: str\n    data: str", "Record: data is no longer at position 2"),
    ("data: str", "data: str\n    task: str", "Record: the new parameter task is required"),
    ("rate: int = 0", "", "Limiter.rate: is gone"),
    ("concurrency: int = 1\n    rate: int = 0", "rate: int = 0\n    concurrency: int = 1", "fields changed"),
    ("concurrency: int = 1", "concurrency: int = 2", "the default of concurrency changed from 1 to 2"),
    ("priority: int", "rank: int", "put: the parameter priority is gone"),
    ("engine: str", "", "Base.engine: is gone"),
    ("engine: str", "engine: str\n    @abstractmethod\n    def more(self): ...", "more is now abstract"),
    ("def claim(", "def _claim(", "Driver.claim: is gone"),
    ("def claim(self, request)", "def claim(self, wanted)", "the parameter request is gone"),
    ("def claim(self, request)", "def claim(self, request, /)", "can no longer be passed by keyword"),
    ("def claim(", "@property\n    def claim(", "its kind changed from def to attribute"),
    (", *more", "", "*args is gone"),
    ("@classmethod", "", "parse: its needs_no_instance changed"),
    ("firstresult=True", "firstresult=False", "its firstresult changed"),
    ("async def add", "def add", "its kind changed from async def to def"),
    ("data=None, *,", "*, data=None,", "data is no longer at position 2"),
    ("tx=None", "tx", "tx is now required"),
    ("limiter=Limiter()", "limiter=Limiter(rate=3)", "the default of limiter changed"),
]

COMPATIBLE = [
    ('"add"]', '"add", "Mixin"]'),
    ('"named"]', '"named", "format"]'),
    ("Refusal(ValueError)", "Refusal(ValueError, LookupError)"),
    ('ACTIVE = "a"', 'ACTIVE = "a"\n    WAITING = "w"'),
    ("right: int", "right: int\n    weight: int = 0"),
    ("data: str", "data: str\n    task: str | None = None"),
    ("rate: int = 0", "burst: int = 0\n    rate: int = 0"),
    ("priority: int", "priority: int\n    group: str"),
    ("**options: Unpack[Options]", "*, priority=None"),
    ("engine: str", "engine: str\n    def more(self): ..."),
    ("@abstractmethod", ""),
    ("only, /", "first, /"),
    ("data=None, *, tx=None", "data=None, tx=None, *, group=None"),
    (
        "class Mixin(Base):\n    def claim(self, request): ...\n\nclass Driver(Mixin):",
        "def claim(driver, request): ...\n\nclass Driver(Base):\n    claim = claim",
    ),
]


@pytest.fixture
def breaks_after(monkeypatch):
    def describe(source):
        module = types.ModuleType("portqueue_sample")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(source, vars(module))
        return describe_modules([module])

    def compare(old, new):
        assert LIBRARY.count(old) == 1
        return find_breaks(describe(LIBRARY), describe(LIBRARY.replace(old, new)))

    return compare


@pytest.mark.parametrize(("old", "new", "complaint"), BREAKS, ids=[row[2] for row in BREAKS])
def test_a_break_in_a_module_is_caught(breaks_after, old, new, complaint):
    assert complaint in "\n".join(breaks_after(old, new))


@pytest.mark.parametrize(("old", "new"), COMPATIBLE)
def test_a_compatible_change_in_a_module_passes(breaks_after, old, new):
    assert breaks_after(old, new) == []


def test_changes_to_a_command():
    def describe(function):
        cli = typer.Typer(add_completion=False)
        cli.command()(function)
        return describe_command(typer.main.get_command(cli), "jobs")

    def released(queue: str, limit: Annotated[int, typer.Option(envvar="LIMIT")] = 50, page: int = 1): ...

    def extended(
        name: str, limit: Annotated[int, typer.Option(envvar="LIMIT")] = 50, page: int = 1, group: str = ""
    ): ...

    def broken(queue: str, status: str, limit: int = 20): ...

    assert find_breaks(describe(released), describe(extended)) == []
    assert find_breaks(describe(released), describe(broken)) == [
        "jobs: <argument 2> is now required",
        "jobs --limit: LIMIT is gone from its variables",
        "jobs --limit: its value changed from 50 to 20",
        "jobs --page: is gone",
    ]


def test_changes_to_routes():
    def describe(*paths, method="POST"):
        return describe_routes(Starlette(routes=[Route(p, print, methods=[method]) for p in paths]), "web")

    released = describe("/jobs/{id}")
    assert find_breaks(released, describe("/jobs/{job_id}", "/groups")) == []
    assert find_breaks(released, describe("/job/{id}")) == ["web POST /jobs/{}: is gone"]
    assert find_breaks(released, describe("/jobs/{id}", method="PUT")) == ["web POST /jobs/{}: is gone"]


def test_changes_to_a_distribution():
    def describe(*names):
        table = dict.fromkeys(names)
        return describe_project({"name": "tx", "optional-dependencies": table, "entry-points": {"pq": table}})

    assert find_breaks(describe("django"), describe("django", "peewee")) == []
    assert find_breaks(describe("django"), describe("peewee")) == [
        "distribution tx: django is gone from its extras",
        "distribution tx: pq:django is gone from its entry_points",
    ]


def test_changes_to_a_table():
    name = "table pq_key as portqueue.sql.Tables.key"
    released = {name: read_snapshot("0.1")[name]}
    assert find_breaks(released, {name: {"kind": "table", "columns": ["digest", "job_id", "kind"]}}) == []
    assert find_breaks(released, {name: {"kind": "table", "columns": ["digest"]}}) == [
        f"{name}: job_id is gone from its columns"
    ]
