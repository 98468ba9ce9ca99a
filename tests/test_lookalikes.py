"""Engines that speak our protocols are refused by name. Our servers stand in, with their greetings."""

import struct

import pytest

from portqueue import DatabaseError, DatabaseUnavailableError, PortQueue
from tests.rigs.proxy import Proxy

READY_FOR_QUERY = b"Z\0\0\0\5I"


def assert_refused(url, message):
    pq = PortQueue(url).sync
    with pytest.raises(DatabaseError, match=message) as raised:
        pq.init(consume=False)
    pq.shutdown()
    assert not isinstance(raised.value, DatabaseUnavailableError)  # for which a worker would wait


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("CockroachDB", b"crdb_version\0CockroachDB CCL v24.1.0\0"),
        ("YugabyteDB", b"server_version\0" + b"15.12-YB-2025.1.0.0-b0\0"),
    ],
)
def test_lookalikes_of_postgres(postgres_url, name, setting):
    status = b"S" + struct.pack("!I", len(setting) + 4) + setting
    with Proxy(postgres_url) as proxy:
        proxy.edit_reply = lambda reply: reply.replace(READY_FOR_QUERY, status + READY_FOR_QUERY)
        assert_refused(proxy.url, f"The server is {name}, .* no ctid")


@pytest.mark.tier("ci")
def test_tidb(servers):
    with servers.private("mariadb", version="8.0.11-TiDB-v8.5.0") as server:
        assert_refused(server.url, r"The server is TiDB \(.*v8.5.0\), .* accepts SKIP LOCKED and ignores it")
