"""Checks on users' arguments. Each refusal names the field."""

import inspect
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from reprlib import Repr
from typing import Any, NoReturn, cast

from .advice import correct_form
from .errors import InvalidOptionsError
from .given import NamedQueue
from .status import JobStatus

MAX_NAME_LENGTH = 255
MAX_METADATA_LENGTH = 8192
MAX_TAGS = 10
MAX_SECONDS = 100 * 365 * 86400
MAX_INT = 2**31 - 1

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

_BRIEF = Repr()
_BRIEF.maxother = 80  # A datetime must fit.
brief = _BRIEF.repr


def refuse(field: str, wanted: str, value: object) -> NoReturn:
    raise InvalidOptionsError(f"{field} must be {wanted}, not {brief(value)}.")


def is_storable(text: str) -> bool:
    """Say whether every engine can hold this text in a plain column."""
    return len(text) <= MAX_NAME_LENGTH and not _UNSTORABLE.search(text)


def check_name(field: str, value: object) -> None:
    if not isinstance(value, str) or not value or not is_storable(value):
        refuse(field, f"text of 1 to {MAX_NAME_LENGTH} characters with no NUL or lone surrogate", value)


def check_number(field: str, value: object, *, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        refuse(field, f"a number from {low} to {high}", value)


def as_seconds(field: str, value: object, *, positive: bool = False, high: float = MAX_SECONDS) -> float:
    seconds: Any = value.total_seconds() if isinstance(value, timedelta) else value
    check_number(field, seconds, low=0.001 if positive else 0, high=high)
    return cast("float", seconds)


def keep_seconds(options: object, field: str, *, positive: bool = False, optional: bool = False) -> None:
    """Check a field of a frozen dataclass, and leave seconds in it."""
    if (value := getattr(options, field)) is not None or not optional:
        object.__setattr__(options, field, as_seconds(field, value, positive=positive))


def keep_rate(limit: Any) -> None:
    if (limit.rate_max is None) != (limit.rate_duration_seconds is None):
        raise InvalidOptionsError("Give rate_max and rate_duration_seconds together, or neither.")
    if limit.rate_max is not None:
        check_int("rate_max", limit.rate_max)
        keep_seconds(limit, "rate_duration_seconds", positive=True)


def check_int(field: str, value: object, *, low: int = 1, high: int = MAX_INT) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        refuse(field, f"a whole number from {low} to {high}", value)


def check_instance(field: str, value: object, kind: type, *, optional: bool = True) -> None:
    if not isinstance(value, kind) and not (optional and value is None):
        remedy = f": write {form}" if (form := correct_form(field, value)) else ""
        raise InvalidOptionsError(f"{field} must be a {kind.__name__}, not {brief(value)}{remedy}.")


def check_function(field: str, value: object, *, plain: bool = False) -> None:
    if value is not None and not callable(value):
        refuse(field, "a function", value)
    if plain and inspect.iscoroutinefunction(value):
        refuse(field, "a plain function rather than an async one", value)


def check_metadata(field: str, value: object) -> None:
    if not isinstance(value, Mapping) or not all(
        isinstance(part, str) for pair in value.items() for part in pair
    ):
        refuse(field, "a mapping of text to text", value)
    if sum(len(key) + len(text) for key, text in value.items()) > MAX_METADATA_LENGTH:
        raise InvalidOptionsError(
            f"{field} holds more than {MAX_METADATA_LENGTH} characters. Move the bulk to data."
        )


def as_list(field: str, values: object) -> list[Any]:
    """Return the items of a collection. A lone string is refused, as it would be read letter by letter."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        refuse(field, "a list", values)
    return list(values)


def as_statuses(values: object) -> tuple[JobStatus, ...]:
    """Read one status or several, as members or as names in any case."""
    names = [values] if isinstance(values, str) else as_list("statuses", values)
    try:
        return tuple(dict.fromkeys(JobStatus(str(name).strip().upper()) for name in names))
    except ValueError:
        pass
    refuse("statuses", "among " + ", ".join(JobStatus), values)


def plain(text: str) -> str:
    """Return the text of a subclass of `str`, such as an enum's member, which not every client can send."""
    return str.__str__(text)


def as_name(field: str, value: str) -> str:
    check_name(field, value)
    return plain(value)


def as_queue(field: str, value: str | NamedQueue) -> str:
    return value.name if isinstance(value, NamedQueue) else as_name(field, value)


def as_tags(field: str, values: object) -> tuple[str, ...]:
    tags = tuple(dict.fromkeys(as_name(f"Each of {field}", tag) for tag in as_list(field, values)))
    if len(tags) > MAX_TAGS:
        raise InvalidOptionsError(f"A job can have {MAX_TAGS} {field}, not {len(tags)}.")
    return tags
