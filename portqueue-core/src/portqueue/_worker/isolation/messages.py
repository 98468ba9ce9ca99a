"""What a worker and its child say to each other, over sockets that no other process holds."""

import pickle
import socket
import struct
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

from ..._model.events import PortQueueEvent
from ..._model.job import Report
from ..._model.signal import AbortReason
from ...spec import Claim
from .errors import PackedError
from .values import Packed

_LENGTH = struct.Struct("!Q")
CHUNK_BYTES = 65536


Run: TypeAlias = tuple[tuple[Any, ...], str, int]
"""The fields of a `ClaimedJob`, its claim's token and its most attempts. A list of these asks for one call.

What travels for every job is a bare tuple, since pickle looks up each class by name at both ends.
"""


class Abort(NamedTuple):
    """It has a socket of its own, since the child reads the other only between jobs."""

    claim: Claim
    reason: AbortReason


class Started(NamedTuple):
    error: PackedError | None


class Done(NamedTuple):
    result_text: str | None
    result: Packed | None
    error: PackedError | None
    completed_in_tx: bool
    progress: Report | None


class Ended(NamedTuple):
    """The answer to a list of `Run`, in its order. Each of `jobs` has the fields of `Done`."""

    jobs: list[tuple[Any, ...]]
    is_over_memory: bool


class Progressed(NamedTuple):
    claim: Claim
    report: Report


class LockDoubted(NamedTuple):
    claim: Claim


class Emitted(NamedTuple):
    kind: PortQueueEvent
    event: Packed


def frame(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(body)) + body


class Frames:
    """Finds the messages in a stream of bytes."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes | memoryview) -> Iterator[Any]:
        buffer = self._buffer
        buffer += data
        while len(buffer) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(buffer)[0]
            if len(buffer) < end:
                return
            body = buffer[_LENGTH.size : end]
            del buffer[:end]
            yield pickle.loads(body)


class Channel:
    """The child's end of a socket. Any thread may send."""

    def __init__(self, end: socket.socket) -> None:
        end.set_inheritable(False)
        end.setblocking(True)
        self._socket, self._lock = end, threading.RLock()

    def __iter__(self) -> Iterator[Any]:
        frames = Frames()
        try:
            while data := self._socket.recv(CHUNK_BYTES):
                yield from frames.feed(data)
        except OSError:  # The worker has gone.
            return

    def send(self, message: object) -> bool:
        """Say whether the worker could be told."""
        data = frame(message)
        try:
            with self._lock:
                self._socket.sendall(data)
        except OSError:
            return False
        return True

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

    def _after_fork(self) -> None:
        """A copy that stayed open in a handler's own child would hide this process's death."""
        self._lock = threading.RLock()
        self.close()
