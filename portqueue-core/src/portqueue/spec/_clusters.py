"""What a driver may offer to clients that go past one server, or past one set of tables."""

from typing import NamedTuple, Protocol, Self, runtime_checkable

from ._driver import Pool
from ._operation import Operation


class ClusterNote(NamedTuple):
    """What `portqueue doctor` says of a cluster. With no `remedy`, all is well.

    Attributes:
        message: What was found.
        remedy: What to do about it.
        is_problem: One of the queue's guarantees does not hold, even while no server fails.
    """

    message: str
    remedy: str | None = None
    is_problem: bool = False


@runtime_checkable
class Failovers(Protocol):
    """Knows how its engine behaves when it is replicated."""

    def is_outage(self, error: BaseException) -> bool:
        """Say whether any client library's error means a server that is lost, read-only or not ready."""

    def check_cluster(self) -> Operation[list[ClusterNote]]:
        """Describe the replication that this user can see."""


@runtime_checkable
class ConnectionSharing(Protocol):
    """Lets the members of `Clients` that have one URL work through the same connections."""

    def share_connections(self, other: Self) -> None:
        """Share with another driver, whose `DriverConfig` may differ in `schema` and `table_prefix`."""

    def open_shared_pool(self, size: int) -> Pool:
        """Do as `open_pool` does. The pools of one size on one event loop have that many between them."""
