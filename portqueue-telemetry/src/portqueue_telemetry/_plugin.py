"""The entry point. Every client loads it, so it imports no SDK until a worker asks for metrics."""

from collections.abc import Callable
from importlib.util import find_spec

from portqueue import PortQueue, hookimpl


@hookimpl
def portqueue_metrics(client: PortQueue) -> Callable[[], str] | None:
    """Measure a client that has no `PrometheusPlugin` of its own, which would be asked first."""
    if find_spec("prometheus_client") is None:
        return None
    from .prometheus import PrometheusPlugin

    return PrometheusPlugin(name=client.name or "default").portqueue_metrics(client)
