"""Serves liveness, readiness and metrics from threads, which a busy handler cannot hold up."""

import socket
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ..._client.signals import StopSwitch
from ..._model.errors import InvalidOptionsError
from ..._runtime.loops import shared_thread
from ..._worker.logs import log
from .application import Application
from .beats import last_beats
from .probes import ServerProbe

_STUCK_SECONDS = 60

_Answer = tuple[HTTPStatus, str]


class Health:
    def __init__(self, application: Application, switch: StopSwitch, folder: str) -> None:
        self._application, self._switch, self._folder = application, switch, folder
        by_server = defaultdict(list)
        for client in application.clients.values():
            by_server[client._connections.source].append(client)
        self._servers = list(map(ServerProbe, by_server.values()))

    def answer(self, path: str) -> _Answer:
        routes = {
            "/livez": self._live,
            "/healthz": self._live,
            "/readyz": self._ready,
            "/metrics": self._metrics,
        }
        route = routes.get(path.partition("?")[0].rstrip("/"))
        return route() if route else (HTTPStatus.NOT_FOUND, "Try /livez, /readyz or /metrics.\n")

    def _live(self) -> _Answer:
        """An outage is no reason to restart a worker, so this asks nothing of the database."""
        for seconds_ago, health in last_beats(self._folder):
            if seconds_ago > _STUCK_SECONDS:
                return (
                    HTTPStatus.SERVICE_UNAVAILABLE,
                    f"An event loop has not turned for {_STUCK_SECONDS} s.\n",
                )
            if health.wedged:
                return HTTPStatus.SERVICE_UNAVAILABLE, f"{health.wedged}\n"
        return HTTPStatus.OK, "live\n"

    def _ready(self) -> _Answer:
        if self._switch.urgency:
            return HTTPStatus.SERVICE_UNAVAILABLE, "Stopping.\n"
        turning = [beat.health for beat in last_beats(self._folder) if beat.seconds_ago < _STUCK_SECONDS]
        if not turning:
            return HTTPStatus.SERVICE_UNAVAILABLE, "No process is consuming.\n"
        probes = [shared_thread().submit(server.find_fault()) for server in self._servers]
        if all(faults := [probe.result() for probe in probes]):
            return HTTPStatus.SERVICE_UNAVAILABLE, f"{faults[0]}\n"
        if all(reasons := [health.wedged or health.failing for health in turning]):
            return HTTPStatus.SERVICE_UNAVAILABLE, f"{reasons[0]}\n"
        return HTTPStatus.OK, "ready\n"

    def _metrics(self) -> _Answer:
        if self._application.metrics is None:
            return HTTPStatus.NOT_IMPLEMENTED, 'For metrics, pip install "portqueue[prometheus]".\n'
        try:
            return HTTPStatus.OK, self._application.metrics()
        except Exception as error:
            log.error("Reading the metrics failed: %s: %s", type(error).__name__, error)
            return HTTPStatus.INTERNAL_SERVER_ERROR, "The metrics cannot be read. See the log.\n"


@contextmanager
def serving_health(
    application: Application, switch: StopSwitch, folder: str, host: str, port: int
) -> Iterator[str]:
    health = Health(application, switch, folder)

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def handle(self) -> None:
            with suppress(OSError):  # a probe that gave up
                super().handle()

        def do_GET(self) -> None:
            status, text = health.answer(self.path)
            body = text.encode()
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET  # noqa: N815

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise InvalidOptionsError(
            f"Cannot serve on {host}, port {port}: {error.strerror}. Change --health-port or --health-host."
        ) from error
    with server:
        threading.Thread(
            target=server.serve_forever, args=(0.1,), name="portqueue-health", daemon=True
        ).start()
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{server.server_port}"
        finally:
            server.shutdown()
