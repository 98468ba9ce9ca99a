"""Finds plugins and asks them for drivers, adapters and hooks."""

import functools
import logging
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import entry_points
from typing import NamedTuple

import pluggy

from ._model import checks
from ._model.errors import DriverNotFoundError, InvalidOptionsError, PluginError, TransactionError
from ._model.hooks import Hooks
from ._runtime.collector import collector_paused
from ._url_spellings import usual_spelling
from .spec import Driver, DriverConfig, PluginHooks, TxAdapter, url_scheme

_log = logging.getLogger("portqueue")

# Only for the advice in a message: the extras of the `portqueue` distribution that bring a scheme's driver.
_EXTRAS = {
    "postgres": "postgres",
    "postgresql": "postgres",
    "pglite": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
    "oracle": "oracle",
}


class InstalledPlugin(NamedTuple):
    name: str
    module: object
    problem: str | None


def _new_manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("portqueue")
    manager.add_hookspecs(PluginHooks)
    return manager


def _register(manager: pluggy.PluginManager, plugin: object) -> None:
    if not manager.is_registered(plugin):
        manager.register(plugin)
        manager.check_pending()  # a misspelled hook is an error


@functools.cache
def installed_plugins() -> tuple[InstalledPlugin, ...]:
    """Load the entry points one by one, so that a broken plugin stops no other."""
    found = []
    for entry in sorted(entry_points(group="portqueue"), key=lambda entry: entry.name):
        try:
            module = entry.load()
            _register(_new_manager(), module)
        except (Exception, SystemExit) as error:
            problem = f"{type(error).__name__}: {error}"
            _log.warning("The plugin %r could not be loaded, and is left out: %s", entry.name, problem)
            found.append(InstalledPlugin(entry.name, None, problem))
        else:
            found.append(InstalledPlugin(entry.name, module, None))
    return tuple(found)


def url_text(url: object) -> str:
    if not isinstance(url, str):
        raise InvalidOptionsError(f"The database URL must be text, not a {type(url).__name__}.")
    return url.strip().strip("\"'")  # as pasted from a .env file


class Plugins:
    """The installed plugins and those given to one client, which are asked first."""

    def __init__(self, given: Iterable[object] = ()) -> None:
        manager = _new_manager()
        for plugin in (*(found.module for found in installed_plugins() if not found.problem), *given):
            try:
                _register(manager, plugin)
            except pluggy.PluginValidationError as error:
                raise PluginError(
                    f"The plugin {plugin!r} does not fit: {error}. Check its hooks' names."
                ) from error
        self.hook = manager.hook

    def driver(self, url: str, config: DriverConfig) -> Driver:
        url = url_text(url)
        if not url_scheme(url):
            raise InvalidOptionsError(
                "The database URL must start with a scheme, as in sqlite:///shop.db or postgresql://localhost/shop."
            )
        # The URL as written comes first, since a plugin may have its own driver for postgis://, say.
        for spelling in dict.fromkeys((url, usual_spelling(url))):
            scheme = url_scheme(spelling)
            fits = config if spelling == url else _respelling(config)
            try:
                with collector_paused():
                    driver: Driver | None = self.hook.portqueue_driver(url=spelling, config=fits)
            except ImportError as error:
                raise DriverNotFoundError(
                    f"The driver for {scheme}:// cannot be loaded: {error}. {_advice(scheme)}"
                ) from error
            if driver is not None:
                return driver
        raise DriverNotFoundError(
            f"No driver for {scheme}:// is installed. {_advice(scheme)}{_broken_plugins()}"
        )

    def adapter(self, tx: object) -> TxAdapter:
        adapter: TxAdapter | None = tx if isinstance(tx, TxAdapter) else self.hook.portqueue_tx_adapter(tx=tx)
        if adapter is None:
            raise TransactionError(
                f"tx is a {type(tx).__module__}.{type(tx).__qualname__}, which no installed adapter knows. "
                f"Pass the connection or session that has the open transaction.{_broken_plugins()}"
            )
        return adapter

    def hooks(self, client: object) -> list[Hooks]:
        found: list[Hooks] = self.hook.portqueue_hooks(client=client)
        for hooks in found:
            checks.check_instance("What portqueue_hooks returns", hooks, Hooks)
        return found[::-1]  # pluggy calls the last registered first


def _respelling(config: DriverConfig) -> DriverConfig:
    if (fresh_url := config.fresh_url) is None:
        return config

    async def respelt() -> str:
        return usual_spelling(await fresh_url())

    return replace(config, fresh_url=respelt)


def _advice(scheme: str) -> str:
    if extra := _EXTRAS.get(scheme):
        return f'Install it with pip install "portqueue[{extra}]".'
    return (
        "PortQueue has drivers for postgresql://, mysql://, mariadb://, sqlite://, oracle:// and pglite://. "
        "Another engine needs a plugin."
    )


def _broken_plugins() -> str:
    return "".join(
        f" The plugin {found.name!r} failed to load: {found.problem}."
        for found in installed_plugins()
        if found.problem
    )


def load_driver(url: str, config: DriverConfig | None = None) -> Driver:
    """Return the installed driver for a URL, without connecting."""
    return Plugins().driver(url, config or DriverConfig())
