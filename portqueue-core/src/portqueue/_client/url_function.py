"""Asks an application's function for the URL of each new connection."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Hashable
from contextlib import closing
from dataclasses import replace

from .._model import checks
from .._plugins import url_text
from .._runtime.threads import DaemonThreads
from .._url_spellings import usual_spelling
from ..spec import DriverConfig, ServerUrl

_log = logging.getLogger("portqueue")

_WAIT_SECONDS = 5  # half of the time that a connect has
_PARAMETERS_THAT_PLACE_TABLES = (
    "database", "db", "dbname", "service", "service_name", "sid", "dsn", "schema", "search_path",
    "currentSchema", "options",
)  # fmt: skip


def in_thread(function: Callable[[], object]) -> asyncio.Future[object]:
    """Use a thread of its own, so that a call that hangs holds up neither the next one nor the exit."""
    with closing(DaemonThreads("portqueue-url", 1)) as threads:
        return threads.run(function)


def database_of(url: str) -> Hashable:
    parts = ServerUrl.parse(usual_spelling(url))
    # An Oracle dsn may start with the login.
    places = [parts.options.get(name, "").rpartition("@")[2] for name in _PARAMETERS_THAT_PLACE_TABLES]
    return parts.scheme, parts.database, *places


class UrlFunction:
    """Keeps the last good answer, which may still open a connection while a secrets service is down."""

    def __init__(self, function: Callable[[], str], first_url: str) -> None:
        self._function, self._url = function, url_text(first_url)
        self._context = contextvars.copy_context()  # Flask's current_app, for one, lives in it.

    async def ask(self) -> str:
        answered, _ = await asyncio.wait([in_thread(self._renew)], timeout=_WAIT_SECONDS)
        if not answered:  # A late answer serves the next connection.
            _log.warning("The URL function took over %d s, so its last URL is used.", _WAIT_SECONDS)
        return self._url

    def _renew(self) -> None:
        try:
            url = url_text(self._context.copy().run(self._function))
            if url == self._url or database_of(url) == database_of(self._url):
                self._url = url
            else:  # Connections to two databases would split the jobs between them.
                _log.warning("The URL function now names another database, which is used after a shutdown.")
        except Exception:
            _log.warning("The URL function failed, so its last URL is used.", exc_info=True)


def with_listen_url(config: DriverConfig, given: str | Callable[[], str] | None) -> DriverConfig:
    """Ask a `listen_url` function for its first answer. Text is in the config already."""
    if not callable(given):
        return config
    checks.check_instance("What the listen_url function returns", url := given(), str, optional=False)
    return replace(config, listen_url=url_text(url), fresh_listen_url=UrlFunction(given, url).ask)
