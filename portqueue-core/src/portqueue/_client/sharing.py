"""Lets the clients that have one database work through the same connections."""

import threading
from collections.abc import Hashable
from typing import Any

from .._runtime.forks import reset_after_fork
from ..spec import ConnectionSharing, Driver


class Sharing:
    def __init__(self) -> None:
        self._firsts: dict[Hashable, Any] = {}
        self._after_fork()
        reset_after_fork(self)

    def admit(self, driver: Driver, source: Hashable) -> bool:
        """`source` is the URLs, or their functions. With a single writer there is little to save."""
        if not (isinstance(driver, ConnectionSharing) and driver.capabilities.concurrent_writes):
            return False
        with self._lock:
            first = self._firsts.setdefault((source, type(driver), driver.config.timeout_seconds), driver)
        driver.share_connections(first)
        return True

    def _after_fork(self) -> None:
        self._lock = threading.Lock()
