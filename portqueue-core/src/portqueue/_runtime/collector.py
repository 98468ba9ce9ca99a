"""Spares a process's start and end the garbage collector, which would be a quarter of their time."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For imports, which make many objects and no garbage."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def skip_last_collection() -> None:
    """For a process of our own. Python promises no finaliser at exit, and `atexit` functions still run."""
    atexit.register(gc.freeze)
