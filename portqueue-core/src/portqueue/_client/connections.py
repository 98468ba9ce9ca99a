"""Finds the driver, and runs operations on its pools or in a caller's transaction."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar, cast

from .._model.errors import OlderSchemaError, SchemaError, TransactionError
from .._plugins import Plugins
from .._runtime.forks import abandon, reset_after_fork
from .._runtime.loops import cancel_all, running_loop, shared_thread, spawn, wait_for_all
from .._runtime.native import wait_for_result
from .._runtime.styles import result_of
from ..spec import ConnectionSharing, Driver, DriverConfig, Locating, Operation, Place, Pool, TxAdapter
from .joining import Joiner
from .sharing import Sharing
from .upgrading import try_upgrade, upgrade
from .url_function import UrlFunction, database_of, in_thread, with_listen_url

T = TypeVar("T")

_CLOSE_SECONDS = 2
_UPGRADE_POLL_SECONDS = 0.05
_CALLS_WAIT_SECONDS, _INITS_WAIT_SECONDS = 1, 10  # for an upgrade
_WHERE_IT_CONNECTS = ("_database", "_config", "_driver", "_listen_url", "_urls", "_asks_again")


class _LoopPool(NamedTuple):
    pool: Pool
    keeper: AsyncGenerator[None, None]
    upgrades: list[asyncio.Task[None]]


async def _keep(pool: Pool, upgrades: list[asyncio.Task[None]]) -> AsyncGenerator[None, None]:
    """Close a pool with its loop: asyncio finalises every async generator before a loop ends."""
    try:
        yield
    finally:
        await cancel_all(upgrades)
        await pool.close()


class Connections:
    def __init__(
        self,
        database: str | Driver | Callable[[], str],
        config: DriverConfig,
        plugins: Sequence[object],
        *,
        migrate: bool,
        listen_url: str | Callable[[], str] | None = None,
    ) -> None:
        self._database, self._config, self.given_plugins, self._migrate = database, config, plugins, migrate
        self._driver = database if isinstance(database, Driver) else None
        self._listen_url = listen_url
        past_login = database.rpartition("@")[2] if isinstance(database, str) else None
        self.as_built = past_login, config.schema, config.table_prefix
        """Tells the client from others that the same code builds, also after a `redirect`."""
        self._urls: tuple[str, str | None] | None = None
        self._asks_again = False
        self._lock = threading.RLock()
        self._pools: dict[asyncio.AbstractEventLoop, _LoopPool] = {}
        self._schema_ready = self._schema_seen_in_tx = False
        self._joiner = Joiner()
        self._older_version: int | None = None
        self._upgrade: asyncio.Task[None] | None = None
        self.sharing: Sharing | None = None
        self._shared_driver: Driver | None = None
        reset_after_fork(self)

    def redirect(self, url: str) -> None:
        """Use another database with the same settings. Close first."""
        if isinstance(self._database, Driver):
            self._config, self._listen_url = self._database.config, None
        self._database, self._driver = url, None

    def follow(self, database: str | Driver | Callable[[], str], config: DriverConfig) -> None:
        """Use the database and the tables of another process, which sees to their upgrade. Close first."""
        self._database, self._config, self._migrate = database, config, False
        self._listen_url = None
        self._driver = database if isinstance(database, Driver) else None

    @property
    def source(self) -> str | Driver | Callable[[], str]:
        return self._database

    @property
    def url(self) -> str | None:
        """That of the driver in use, unless the client was given a driver."""
        return self._urls[0] if self._urls else None

    @contextmanager
    def borrowing(self, other: "Connections") -> Iterator[None]:
        """Use another client's database and tables for a while. Close first, and again before the end."""
        own = {name: getattr(self, name) for name in _WHERE_IT_CONNECTS}
        vars(self).update({name: getattr(other, name) for name in _WHERE_IT_CONNECTS})
        try:
            yield
        finally:
            vars(self).update(own)

    @cached_property
    def plugins(self) -> Plugins:
        return Plugins(self.given_plugins)

    @cached_property
    def _guards(self) -> list[Callable[[str], None]]:
        return list(self.plugins.hook.portqueue_guard())

    def guard(self, purpose: str) -> None:
        """Let plugins refuse a call that would use the client's own connections."""
        for guard in self._guards:
            guard(purpose)

    @property
    def driver(self) -> Driver:
        if self._driver is None or self._asks_again:
            with self._lock:
                if self._driver is None or self._asks_again:
                    assert not isinstance(self._database, Driver)
                    url = self._database() if callable(self._database) else self._database
                    config = with_listen_url(self._config, self._listen_url)
                    # The same URLs keep their driver, which may hold a database in memory.
                    if self._driver is None or (url, config.listen_url) != self._urls:
                        fresh_url = UrlFunction(self._database, url).ask if callable(self._database) else None
                        self._driver = self.plugins.driver(url, replace(config, fresh_url=fresh_url))
                        self._urls = url, config.listen_url
                    self._asks_again = False
        return self._driver

    @property
    def _has_url_function(self) -> bool:
        return callable(self._database) or callable(self._listen_url)

    async def _find_driver(self) -> None:
        """Make the first call of a URL function off the event loop too, as it may well block."""
        if self._has_url_function and (self._driver is None or self._asks_again):
            await in_thread(partial(copy_context().run, lambda: self.driver))

    async def prepare(self, *, for_init: bool = False) -> Pool:
        """Return the running loop's pool, with tables that can be used.

        An older version can be, so after a short wait its upgrade goes on in the background.
        """
        found, is_first = await self._loop_pool(), not self._schema_ready
        if is_first:
            self._older_version = await self._check_or_create(found.pool, create=self._migrate)
            self._joiner = Joiner(await self._find_home(found.pool))
            self._schema_ready = True
        if self._older_version and self._migrate and (is_first or for_init):
            is_open = (
                self._pools.get(asyncio.get_running_loop()) is found
            )  # A shutdown may have come between.
            if is_open and (self._upgrade is None or self._upgrade.done()):
                self._upgrade = spawn(self._try_upgrade(self._older_version), "portqueue-upgrade")
                found.upgrades.append(self._upgrade)
            await wait_for_all(found.upgrades, _INITS_WAIT_SECONDS if for_init else _CALLS_WAIT_SECONDS)
        return found.pool

    async def migrate(self, to_version: int | None) -> None:
        pool = (await self._loop_pool()).pool
        if to_version is not None:
            await upgrade(self.driver, to_version)
            return
        if await self._check_or_create(pool, create=True):
            await upgrade(self.driver)
        self._joiner = Joiner(await self._find_home(pool))
        self._schema_ready, self._older_version = True, None

    async def _try_upgrade(self, stored_version: int) -> None:
        await try_upgrade(self.driver, stored_version)
        self._older_version = None

    async def _check_or_create(self, pool: Pool, *, create: bool) -> int | None:
        """Return the stored version if there is a newer one to upgrade to."""
        try:
            version = (await pool.run(self.driver.check_schema)).version
        except SchemaError:
            if not create:
                raise
            await pool.run(self.driver.migrate, patient=True)
            return None
        return version if version < self.driver.schema_version else None

    async def _find_home(self, pool: Pool | None = None) -> Place:
        if not isinstance(driver := self.driver, Locating):
            return Place()
        return await (pool or (await self._loop_pool()).pool).run(driver.locate_tables)

    @property
    def is_shared(self) -> bool:
        driver = self.driver
        if self.sharing and driver is not self._shared_driver:
            # After a shutdown, the same function may name another database.
            named = database_of(self.url) if callable(self._database) and self.url else None
            is_admitted = self.sharing.admit(driver, (self._database, self._listen_url, named))
            self._shared_driver = driver if is_admitted else None
        return driver is self._shared_driver

    def open_pool(self, size: int) -> Pool:
        if self.is_shared:
            return cast("ConnectionSharing", self.driver).open_shared_pool(size)
        return self.driver.open_pool(size)

    async def _loop_pool(self) -> _LoopPool:
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            await self._find_driver()
        if (found := self._pools.get(loop)) is None:
            for closed in [other for other in self._pools.copy() if other.is_closed()]:
                self._pools.pop(closed, None)
            pool = self.open_pool(self.driver.config.pool_size)
            upgrades: list[asyncio.Task[None]] = []
            found = self._pools[loop] = _LoopPool(pool, _keep(pool, upgrades), upgrades)
            await anext(found.keeper)
        return found

    async def run(self, operation: Callable[[], Operation[T]], *, blocking: bool) -> T:
        """Run an operation in a short transaction of our own."""
        if blocking:
            _ = self.driver  # a URL function runs in its caller's thread
            return await result_of(shared_thread().submit(self.run(operation, blocking=False)), blocking=True)
        pool = await self.prepare()
        try:
            return await pool.run(operation)
        except OlderSchemaError:
            deadline = time.monotonic() + self.driver.config.timeout_seconds
            # The upgrade may be running on another loop.
            while self._upgrade and not self._upgrade.done() and time.monotonic() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(_UPGRADE_POLL_SECONDS)
            return await pool.run(operation)

    def adapter(self, tx: object, *, blocking: bool) -> TxAdapter:
        adapter = self.plugins.adapter(tx)
        if blocking and adapter.is_async:
            raise TransactionError(
                "tx belongs to an async client, which .sync cannot drive. Use await, without .sync."
            )
        return adapter

    async def join(
        self, tx: object, operation: Callable[[], Operation[T]], *, blocking: bool, writes: bool = True
    ) -> T:
        """Run an operation on the caller's connection, in the caller's thread."""
        if not blocking:
            await self._find_driver()
        adapter, driver = self.adapter(tx, blocking=blocking), self.driver

        def checked() -> Operation[T]:
            if writes and not (self._schema_ready or self._schema_seen_in_tx):
                yield from driver.check_schema(before_write=True)
                self._schema_seen_in_tx = True
            return (yield from operation())

        async def find_home() -> Place:
            if blocking:
                return await result_of(shared_thread().submit(self._find_home()), blocking=True)
            return await self._find_home()

        return await self._joiner.run(driver, adapter, checked(), find_home, writes=writes)

    async def run_or_join(
        self, tx: object, operation: Callable[[], Operation[T]], *, blocking: bool, writes: bool = True
    ) -> T:
        if tx is None:
            return await self.run(operation, blocking=blocking)
        return await self.join(tx, operation, blocking=blocking, writes=writes)

    async def close(self, *, blocking: bool) -> None:
        self._schema_ready = self._schema_seen_in_tx = False
        self._joiner = Joiner()
        self._asks_again = self._has_url_function and self._urls is not None
        for loop in self._pools.copy():
            await self.close_pool(loop, blocking=blocking)

    async def close_pool(self, loop: asyncio.AbstractEventLoop, *, blocking: bool) -> None:
        if (found := self._pools.pop(loop, None)) is None:
            return
        here = running_loop()
        if loop is here and not blocking:
            await _finish(found.keeper)
        elif loop.is_running():
            closing = asyncio.run_coroutine_threadsafe(_finish(found.keeper), loop)
            if loop is here:
                return
            # A loop that is too busy closes the pool when it can, and one that is ending does so itself.
            if blocking:
                with suppress(TimeoutError, CancelledError):
                    wait_for_result(closing, _CLOSE_SECONDS)
            else:
                await asyncio.wait([asyncio.wrap_future(closing)], timeout=_CLOSE_SECONDS)

    def _after_fork(self) -> None:
        abandon(self._pools)
        self._lock, self._pools, self._upgrade = threading.RLock(), {}, None


async def _finish(keeper: AsyncGenerator[None, None]) -> None:
    with suppress(RuntimeError):  # its loop is ending, and has begun to close it
        await keeper.aclose()
