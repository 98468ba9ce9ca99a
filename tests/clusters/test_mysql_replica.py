"""What `doctor` says of a MySQL source, which unlike MariaDB does not count its replicas."""

import json
import subprocess

import pytest

from tests.cli.commands import PORTQUEUE
from tests.rigs.clusters.cluster import ask, says
from tests.rigs.process import HOST, wait_until

pytestmark = [pytest.mark.tier("all"), pytest.mark.timeout(300)]


def cluster_notes(url):
    printed = subprocess.run(
        [*PORTQUEUE, "doctor", "--json", "--database", url], capture_output=True, check=False
    )
    return [each["message"] for each in json.loads(printed.stdout) if each["check"] == "cluster"]


def test_an_asynchronous_replica_is_noted(servers):
    with (
        servers.private("mysql", server_id=1, log_bin="binlog") as source,
        servers.private("mysql", server_id=2) as replica,
    ):
        subprocess.run([*PORTQUEUE, "migrate", "--database", source.url], check=True)
        assert cluster_notes(source.url) == []
        ask(
            replica,
            f"CHANGE REPLICATION SOURCE TO SOURCE_HOST = '{HOST}', SOURCE_PORT = {source.port}, "
            f"SOURCE_USER = 'pq', SOURCE_PASSWORD = '{source.password}', SOURCE_SSL = 1",
            "START REPLICA",
        )
        wait_until(lambda: says(replica, "SELECT COUNT(*) FROM pq_job", 0), "the replica to follow")
        assert cluster_notes(source.url)[0].startswith("Replication is asynchronous")
