"""Chooses a server, logs in to it, and learns what it is."""

import random
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

import asyncpg

from portqueue import DatabaseError
from portqueue.spec import DriverConfig, Rotating
from portqueue.sql import connect_to_primary

from ._citus import TRANSACTION_SETTINGS
from ._connection import IS_READ_ONLY, PostgresConnection
from ._dialing import dial
from ._locating import HAS_CITUS
from ._parameters import unmet
from ._url import Address, parse_url

# The defaults of the server, the database and the role are meant for other programs. We keep our own
# deadlines, and a migration may take long. Read-only and durability settings are left as they are.
_SESSION_SETTINGS = """
SET statement_timeout = 0;
SET lock_timeout = 0;
SELECT set_config(name, '0', false) FROM unnest(ARRAY['idle_session_timeout', 'transaction_timeout']) AS name
WHERE current_setting(name, true) IS NOT NULL; -- Older releases lack these.
SET exit_on_error = off;
SET default_transaction_isolation = 'read committed';
SET default_transaction_deferrable = off;
SET standard_conforming_strings = on;
SET transform_null_equals = off;
SET array_nulls = on;
SET tcp_keepalives_idle = 30;
SET tcp_keepalives_interval = 10;
"""
# Every statement is written for an index. A queue's table swings between empty and huge faster than its
# statistics follow, and a plan that was cached while it was empty would read all of it for every claim.
_PLANNER_SETTINGS = """
SET enable_indexscan = on;
SET enable_indexonlyscan = on;
SET enable_tidscan = on;
SET enable_nestloop = on;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET enable_sort = off;
SET jit = off;
SET plan_cache_mode = force_generic_plan;
"""
_FACTS = f"SELECT {IS_READ_ONLY}, {HAS_CITUS}, now(), pg_postmaster_start_time()"
_LONGEST_SETTING_MS = 2**31 - 1


def _refuse_lookalike(connection: asyncpg.Connection) -> None:
    """Go by the greeting, since such an engine may reject our very first statement."""
    greeting = connection.get_settings()
    if hasattr(greeting, "crdb_version"):
        name = "CockroachDB"
    elif "-YB-" in greeting.server_version:
        name = "YugabyteDB"
    else:
        return
    raise DatabaseError(
        f"The server is {name}, on which PortQueue does not run: it has no ctid, by which jobs are claimed. "
        "Use PostgreSQL for the queue, or Citus to go past one server."
    )


class Connector:
    """Connects to one URL.

    Attributes:
        pooled: A pooler such as PgBouncer changes the server's session between transactions, so nothing may
            be kept in it.
        has_citus: The database has the Citus extension.
        server: That of the newest writable connection. `on_move` is called, on any thread, when it changes.
    """

    def __init__(self, url: str, config: DriverConfig) -> None:
        self.address = Rotating(url, config, parse_url)
        # A client that is cut off or frozen would keep its row locks. Our own deadline comes first.
        idle_ms = int(min((config.timeout_seconds + 1) * 1000, _LONGEST_SETTING_MS))
        self._settings = (
            f"{_SESSION_SETTINGS}{_PLANNER_SETTINGS}SET idle_in_transaction_session_timeout = {idle_ms};"
        )
        self._has_schema = bool(config.schema or self.address.latest.schema)
        self._timeout_seconds, self._last_primary = config.timeout_seconds, ""
        self._silent: dict[str, float] = {}
        self.pooled, self.has_citus = bool(self.address.latest.pooled), False
        self.server: datetime | None = None
        self.on_move: set[Callable[[], None]] = set()

    async def connect(self) -> PostgresConnection:
        address = await self.address.current()
        wanted = address.options.get("target_session_attrs", "primary")
        if len(address.hosts) < 2 or wanted not in ("primary", "read-write"):
            connection = await self._connect_to(address)
        else:
            each = {
                f"{host}:{host.port or address.default_port}": replace(address, hosts=[host])
                for host in address.hosts
            }
            names = list(each)
            if address.shuffles_hosts:
                random.shuffle(names)
            else:
                names.sort(key=lambda name: name != self._last_primary)
            connection = await connect_to_primary(
                names, partial(self._try, each), self._timeout_seconds, self._silent
            )
        connection.after_begin = TRANSACTION_SETTINGS if self.has_citus else ""
        if not connection.is_read_only and connection.server != self.server:
            self.server = connection.server
            for tell in self.on_move.copy():
                tell()
        return connection

    def refuse_search_path(self) -> None:
        """In a session that others share, refuse a path that would decide where the tables are."""
        if self.address.latest.search_path and not self._has_schema:
            raise unmet(
                "search_path", "A shared session keeps no settings, so name the tables' schema with schema=."
            )

    async def _try(self, addresses: dict[str, Address], name: str) -> PostgresConnection:
        if not (connection := await self._connect_to(addresses[name])).is_read_only:
            self._last_primary = name
        return connection

    async def _connect_to(self, address: Address) -> PostgresConnection:
        cache = {"statement_cache_size": 0 if self.pooled else 250, "max_cached_statement_lifetime": 0}
        was_pooled, client = self.pooled, await dial(address, **cache)
        try:
            _refuse_lookalike(client)
            # A pooler makes up the process id that it greets us with.
            check = f"SELECT WHERE pg_backend_pid() = {client.get_server_pid()}"
            is_direct = not was_pooled and await client.execute(check) == "SELECT 1"
            if was_pooled:
                self.refuse_search_path()
                return await self._describe_pooled(client)
            if is_direct or address.pooled is False:
                return await self._set_up(client, address, is_direct=is_direct)
        except BaseException:
            client.terminate()
            raise
        client.terminate()
        self.pooled = True
        return await self._connect_to(address)

    async def _describe_pooled(self, client: asyncpg.Connection) -> PostgresConnection:
        connection = PostgresConnection(client)
        connection.is_read_only, self.has_citus, *_ = await client.fetchrow(_FACTS)
        return connection

    async def _set_up(
        self, client: asyncpg.Connection, address: Address, *, is_direct: bool
    ) -> PostgresConnection:
        await client.execute(self._settings)
        if address.search_path:
            await client.execute("SELECT set_config('search_path', $1, false)", address.search_path)
        is_read_only, self.has_citus, now, server = await client.fetchrow(_FACTS)
        if self.has_citus:  # It plans some statements only once it has their parameters.
            await client.execute("SET plan_cache_mode = auto")
        # A proxy may hand the session to someone else once we are gone, so we must never end it.
        connection = PostgresConnection(client, (client.get_server_pid(), now) if is_direct else None)
        connection.is_read_only, connection.server = is_read_only, server
        return connection
