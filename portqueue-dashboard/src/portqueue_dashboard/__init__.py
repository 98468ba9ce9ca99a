"""PortQueue's web dashboard."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from portqueue import Clients, InvalidOptionsError, PortQueue

if TYPE_CHECKING:
    from starlette.applications import Starlette
    from starlette.requests import Request
    from starlette.responses import Response

__all__ = ["create_app"]


def create_app(
    pq: PortQueue | Clients,
    *,
    authorize: "Callable[[Request], bool | Response | Awaitable[bool | Response]]",
    read_only: bool = False,
) -> "Starlette":
    """Return the dashboard as an ASGI application, to serve or to mount under any path.

    Args:
        pq: The client to work through. The dashboard neither starts it nor shuts it down. Each member of a
            `Clients` is served under its name, with a menu to choose among them.
        authorize: Plain or async, and asked about every request. Only `True` lets one in. A `Response`, such
            as a redirect to your login page, is sent in place of the refusal.
        read_only: Offer no changes, and refuse them.
    """
    if not isinstance(pq, PortQueue | Clients):
        raise InvalidOptionsError(f"pq must be a PortQueue, not a {type(pq).__name__}.")
    if not callable(authorize):
        raise InvalidOptionsError(
            "authorize must be a function that takes a request and returns True or False."
        )
    # Every client imports this package, as a plugin, and most have no use for a web stack.
    from ._app import build, build_for_several

    if isinstance(pq, Clients):
        return build_for_several(pq, authorize, read_only=read_only)
    return build(pq, authorize, read_only=read_only)
