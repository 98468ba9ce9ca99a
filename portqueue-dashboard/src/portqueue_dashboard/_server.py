"""Serves the dashboard by itself, behind a check of the Host header or a password."""

import asyncio
import base64
import ipaddress
import secrets
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import typer
import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from portqueue import Clients, InvalidOptionsError, PortQueue

from . import create_app

_ASK_FOR_PASSWORD = {"WWW-Authenticate": 'Basic realm="PortQueue", charset="UTF-8"'}


def _is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _host_name(authority: str) -> str:
    try:
        return (urlsplit(authority if "://" in authority else f"//{authority}").hostname or "").rstrip(".")
    except ValueError:
        return ""


class Gate:
    """A web page can point its own name at loopback, so without a password only known names are served."""

    def __init__(self, host: str, password: str | None, allowed_hosts: list[str]) -> None:
        if not password and not _is_loopback(host.strip("[]").lower()):
            raise InvalidOptionsError(
                f"Beyond loopback, {host!r} needs a password. Set PORTQUEUE_DASHBOARD_PASSWORD."
            )
        if password is not None and not password.strip():
            raise InvalidOptionsError(
                "The password is empty. Give PORTQUEUE_DASHBOARD_PASSWORD a value, or unset it to serve "
                "loopback without one."
            )
        self._password = password.encode(errors="surrogateescape") if password else None
        self._names = {_host_name(name.strip()) for name in allowed_hosts} - {""}
        self._checks_host = bool(self._names) or self._password is None

    @property
    def in_words(self) -> str:
        if self._password is not None:
            return "It asks for the password."
        names = "".join(f" or {name}" for name in sorted(self._names))
        return f"It has no password, and lets in anyone who reaches it as localhost{names}."

    async def admit(self, request: Request) -> bool | Response:
        name = _host_name(request.headers.get("host", ""))
        if self._checks_host and not (name in self._names or _is_loopback(name)):
            return PlainTextResponse("This host name is not served. Add it with --allow-host.\n", 400)
        if self._password is not None and not secrets.compare_digest(_password_of(request), self._password):
            return PlainTextResponse("Give the dashboard's password.\n", 401, _ASK_FOR_PASSWORD)
        return True


def _password_of(request: Request) -> bytes:
    _, _, credentials = request.headers.get("authorization", "").partition(" ")
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return b""


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InvalidOptionsError(
            f"Cannot serve there: {error.strerror}. Change --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each page waits 40 ms for an ACK
    return listener


def serve(pq: PortQueue | Clients, gate: Gate, host: str, port: int, *, read_only: bool) -> None:
    host = host.strip("[]")
    app = create_app(pq, authorize=gate.admit, read_only=read_only)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5))

    async def run() -> None:
        try:
            await pq.init(consume=False)  # so that a wrong URL shows here, not in the browser
            with _listen(host, port) as listener:
                shown = f"[{host}]" if ":" in host else host
                address = f"http://{shown}:{listener.getsockname()[1]}/"
                mode = " It is read-only." if read_only else ""
                typer.echo(f"The dashboard is at {address} (Ctrl-C stops it). {gate.in_words}{mode}")
                await server.serve([listener])
        finally:
            await pq.shutdown()

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
