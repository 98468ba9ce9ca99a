"""Job ids (UUIDv7, increasing within a process) and claim tokens."""

import os
import threading
import time
from uuid import UUID

from . import checks

_COUNTER_BITS = 48
_TICKS_PER_MS = 2**12
_LAST_DIGITS = [f"{number:02x}" for number in range(256)]


class _IdSource:
    """The time goes down to fractions of a millisecond, which orders the ids of one host's processes.

    Random bits change with each tick; within one, the low 48 bits count up.
    """

    def __init__(self) -> None:
        self.reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._tick = self._counter = 0
        self._prefix = ""

    def take(self, count: int) -> list[str]:
        with self._lock:
            now = time.time_ns() * _TICKS_PER_MS // 1_000_000
            if now > self._tick:
                noise = os.urandom(8).hex()
                stamp = f"{now:015x}"
                variant = "89ab"[int(noise[0], 16) % 4]
                self._tick = now
                self._prefix = f"{stamp[:8]}-{stamp[8:12]}-7{stamp[12:]}-{variant}{noise[1:4]}-"
                self._counter = int(noise[4:], 16) % 2 ** (_COUNTER_BITS - 1)  # leaves room to count
            prefix, first = self._prefix, self._counter
            self._counter += count
        ids: list[str] = []
        for block in range(first >> 8, (first + count + 255) >> 8):  # Formatting each number is slow.
            start = first + len(ids) - (block << 8)
            ids += map(f"{prefix}{block:010x}".__add__, _LAST_DIGITS[start : start + count - len(ids)])
        return ids


new_job_ids = _IdSource().take


def new_token() -> str:
    return os.urandom(8).hex()


def read_job_id(value: object) -> str | None:
    """Return an id as it is stored, or `None` for text that no job can have."""
    if not isinstance(value, str | UUID):
        checks.refuse("A job id", "text", value)
    try:
        return str(UUID(str(value).strip()))
    except ValueError:
        return None
