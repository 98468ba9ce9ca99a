"""Describes what a module offers to programs, in a form that does not depend on how its code is arranged."""

import dataclasses
import enum
import inspect
import json
import typing
from inspect import Parameter

import msgspec

ANY_DEFAULT = "..."

_PROTOCOL_METHODS = {"__call__", "__enter__", "__exit__", "__aenter__", "__aexit__", "__iter__", "__await__"}
_NOTABLE_BASES = {typing.Generic, enum.Enum, msgspec.Struct}
# Only PortQueue builds these, from private parts.
_NO_PUBLIC_CONSTRUCTOR = {
    "Queue", "SyncQueue", "SyncJob", "SyncPortQueue", "SyncClients", "AddedJobs",
    "Task", "AsyncTask", "SyncTask", "AddedTask", "SyncAddedTask",
}  # fmt: skip
# These attributes must stay, but their values may change.
_FREE_VALUES = {"schema_version", "clock_sql", "__version__"}


def describe_modules(modules):
    """Map the dotted name of everything public in the modules to the facts about it."""
    exported = {
        f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in _exports(module)
    }
    classes = {value for value in exported.values() if inspect.isclass(value)}
    surface = {module.__name__: {"kind": "module"} for module in modules}
    for path, value in exported.items():
        if inspect.isclass(value):
            surface[path] = _describe_class(value, classes)
            surface |= {f"{path}.{name}": _describe_member(value, name) for name in _member_names(value)}
        elif inspect.isfunction(value):
            surface[path] = _describe_function(value)
        else:
            surface[path] = _describe_value(path.rpartition(".")[2], value)
    return surface


def as_snapshot(surface):
    """Give JSON with a line for each name."""
    lines = [f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in sorted(surface.items())]
    return "\n".join(["{", ",\n".join(lines), "}"])


def _exports(module):
    if hasattr(module, "__all__"):
        return module.__all__
    return [
        name
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__
        if not isinstance(value, typing.TypeVar)
    ]


def _is_ours(cls):
    return cls.__module__.startswith("portqueue")


def _field_names(cls):
    if dataclasses.is_dataclass(cls):
        names = [field.name for field in dataclasses.fields(cls)]
    else:
        names = getattr(cls, "__struct_fields__", None) or getattr(cls, "_fields", ())
    return [name for name in names if not name.startswith("_")]


def _describe_class(cls, public_classes):
    bases = [
        base.__name__
        for base in cls.__mro__[1:-1]
        if base in public_classes or base in _NOTABLE_BASES or base.__module__ == "builtins"
    ]
    facts = {"kind": "class", "bases": bases, "abstract": sorted(getattr(cls, "__abstractmethods__", ()))}
    if fields := _field_names(cls):
        facts["fields"] = fields
    if cls.__name__ not in _NO_PUBLIC_CONSTRUCTOR and not issubclass(cls, enum.Enum | BaseException | dict):
        facts["takes"] = _describe_parameters(cls)
    return facts


def _member_names(cls):
    if issubclass(cls, enum.Enum):
        names = {name for name, value in vars(cls).items() if isinstance(value, property)}
        names |= {*cls.__members__, *(name for name, value in vars(cls).items() if inspect.isfunction(value))}
    else:
        ours = filter(_is_ours, cls.__mro__)
        names = {name for base in ours for name in [*vars(base), *inspect.get_annotations(base)]}
    return [name for name in names if name in _PROTOCOL_METHODS or not name.startswith(("_", "test_"))]


def _describe_member(cls, name):
    if name in _field_names(cls):
        return {"kind": "attribute"}
    if issubclass(cls, enum.Enum) and name in cls.__members__:
        return {"kind": "attribute", "value": repr(cls[name].value)}
    member = inspect.getattr_static(cls, name, Parameter.empty)
    if isinstance(member, staticmethod | classmethod):
        return {**_describe_function(getattr(cls, name)), "needs_no_instance": True}
    if inspect.isfunction(member):
        return _describe_function(member, skip=1)
    return _describe_value(name, member)


def _describe_value(name, value):
    if typing.get_origin(value) is typing.Literal:
        return {"kind": "attribute", "choices": list(typing.get_args(value))}
    if name not in _FREE_VALUES and isinstance(value, str | int | float | None):
        return {"kind": "attribute", "value": repr(value)}
    return {"kind": "attribute"}


def _describe_function(function, skip=0):
    kind = "async def" if inspect.iscoroutinefunction(function) else "def"
    facts = {"kind": kind, "takes": _describe_parameters(function, skip)}
    if hookspec := getattr(function, "portqueue_spec", None):
        facts["firstresult"] = hookspec["firstresult"]
    return facts


def _describe_parameters(function, skip=0):
    """Give the parameters as a `def` would list them, spelling out an unpacked `TypedDict`."""
    parameters = list(inspect.signature(function).parameters.values())[skip:]
    words = []
    for parameter in parameters:
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            options = typing.get_args(parameter.annotation)[0]
            keywords = [
                name if name in options.__required_keys__ else f"{name}={ANY_DEFAULT}"
                for name in options.__annotations__
            ]
            words += keywords if _has_star(words) else ["*", *keywords]
        elif parameter.kind is Parameter.VAR_POSITIONAL:
            words.append("*args")
        elif parameter.kind is Parameter.VAR_KEYWORD:
            words.append("**kwargs")
        elif parameter.kind is Parameter.POSITIONAL_ONLY:
            words = [*words[:-1], _with_default(parameter), "/"]
        elif parameter.kind is Parameter.POSITIONAL_OR_KEYWORD:
            words.append(_with_default(parameter))
        elif not parameter.name.startswith("_"):
            words += [_with_default(parameter)] if _has_star(words) else ["*", _with_default(parameter)]
    return words


def _has_star(words):
    return "*" in words or "*args" in words


def _with_default(parameter):
    if parameter.default is Parameter.empty:
        return parameter.name
    return f"{parameter.name}={_show(parameter.default)}"


def _show(value):
    if dataclasses.is_dataclass(value) and not inspect.isclass(value):
        # Fields at their defaults are left out, so that a new field changes nothing here.
        changed = [
            f"{field.name}={_show(getattr(value, field.name))}"
            for field in dataclasses.fields(value)
            if field.default is not dataclasses.MISSING and getattr(value, field.name) != field.default
        ]
        return f"{type(value).__name__}({', '.join(changed)})"
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, float) and value.is_integer():
        return repr(int(value))
    if isinstance(value, str | int | float | tuple | None):
        return repr(value)
    return value.__name__ if inspect.isclass(value) else ANY_DEFAULT
