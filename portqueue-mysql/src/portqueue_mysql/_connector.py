"""Chooses a server and logs in to it."""

import math
import time
from functools import cached_property
from pathlib import Path
from ssl import SSLContext
from typing import Any

import asyncmy
from asyncmy.constants import CLIENT

from portqueue import InvalidOptionsError
from portqueue.sql import connect_to_primary

from ._connection import MysqlConnection
from ._tls import TlsMode
from ._url import Address, Server

# Processes that start once the first host is back will use it, so the others must soon return there too.
_AWAY_SECONDS = 10


class Connector:
    """Connects to one address, and learns which of its servers offer no TLS."""

    def __init__(self, address: Address, timeout_seconds: float) -> None:
        self.address = address
        self._without_tls = set(address.servers if address.tls.mode is TlsMode.DISABLED else ())
        self._lock_wait_seconds = math.ceil(timeout_seconds) + 1  # so that our own deadline comes first
        self._timeout_seconds, self._silent = timeout_seconds, dict[Server, float]()

    @cached_property
    def _tls_context(self) -> SSLContext:
        return self.address.tls.context()

    @cached_property
    def _public_key(self) -> bytes | None:
        path = self.address.public_key_file
        try:
            return Path(path).expanduser().read_bytes() if path else None
        except OSError as error:
            raise InvalidOptionsError(f"The URL's server_public_key_path cannot be read: {error}.") from error

    async def connect(self) -> MysqlConnection:
        """Take the first server that accepts writes, always in order, so that all workers meet on one."""
        if len(servers := self.address.servers) == 1:
            return await self._connect_to(servers[0])
        return await connect_to_primary(servers, self._connect_to_member, self._timeout_seconds, self._silent)

    async def _connect_to_member(self, server: Server) -> MysqlConnection:
        connection = await self._connect_to(server)
        try:
            has_other_writers = await connection.look_at_cluster()
        except BaseException:
            connection.abort()
            raise
        if has_other_writers and server != self.address.servers[0]:
            connection.retire_at = time.monotonic() + _AWAY_SECONDS
        return connection

    async def _connect_to(self, server: Server) -> MysqlConnection:
        address, uses_tls = self.address, server not in self._without_tls
        user, password = address.login()
        client: Any = asyncmy.Connection(  # type: ignore[no-untyped-call]
            host=server.host,
            port=server.port,
            unix_socket=address.socket,
            user=user,
            password=password.encode(errors="surrogateescape"),  # asyncmy would encode text as Latin-1
            database=address.database,
            charset="utf8mb4",
            autocommit=True,
            client_flag=CLIENT.FOUND_ROWS,
            ssl=self._tls_context if uses_tls else None,
            server_public_key=self._public_key,
            allow_public_key_retrieval=address.may_fetch_public_key,
            # IAM tokens need it. asyncmy does so only over TLS, where MySQL's default login does the same.
            enable_cleartext_plugin=address.may_send_password_over_tls,
            program_name="portqueue",
        )
        try:
            await client.connect()
            connection = MysqlConnection(client, self._lock_wait_seconds)
            await connection.set_up(address.first_statements)
        except BaseException as error:
            client.close()
            offered = getattr(client, "server_capabilities", 0)
            if not (isinstance(error, Exception) and uses_tls and offered and not offered & CLIENT.SSL):
                raise
            if address.tls.mode is not TlsMode.PREFERRED:
                raise ConnectionError("the URL asks for TLS, which the server does not offer") from error
            self._without_tls.add(server)
            return await self._connect_to(server)
        return connection
