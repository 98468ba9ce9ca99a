"""Three PostgreSQL servers under Patroni, whose own Raft stands in for etcd."""

import json
import secrets
import signal
import subprocess
from pathlib import Path

import httpx
from uv import find_uv_bin

from tests.rigs.clusters.cluster import Cluster, says
from tests.rigs.postgres import PostgresServer
from tests.rigs.process import HOST, free_port, kill_with_children, wait_until

# The nodes run as an ordinary user, who may not be able to read the Python that runs the tests.
_SYSTEM_PYTHON = Path("/usr/bin/python3")
_TIMING = {"ttl": 20, "loop_wait": 1, "retry_timeout": 5}


class _Node(PostgresServer):
    stop_signal = signal.SIGTERM

    def __init__(self, cluster, name):
        super().__init__()
        self._cluster, self.name, self.password = cluster, name, cluster.password
        self.api, self.raft = (f"{HOST}:{free_port()}" for _ in range(2))

    def initialise(self):
        """Patroni does."""

    def command(self):
        address, login = f"{HOST}:{self.port}", {"username": "pq", "password": self.password}
        partners = [node.raft for node in self._cluster.nodes if node is not self]
        postgresql = {
            "use_pg_rewind": True,
            "parameters": {"max_connections": 300},
            "pg_hba": [f"host {database} all {HOST}/32 md5" for database in ("all", "replication")],
        }
        settings = {
            "scope": "portqueue",
            "name": self.name,
            "restapi": {"listen": self.api, "connect_address": self.api},
            "raft": {"self_addr": self.raft, "partner_addrs": partners, "data_dir": "raft"},
            "watchdog": {"mode": "off"},
            "bootstrap": {
                "dcs": {**_TIMING, "synchronous_mode": True, "postgresql": postgresql},
                "initdb": [{"encoding": "UTF8"}, {"locale": "C"}, "no-sync"],
            },
            "postgresql": {
                "listen": address,
                "connect_address": address,
                "data_dir": str(self.directory / "data"),
                "bin_dir": str(self._programs),
                "pgpass": str(self.directory / "pgpass"),
                "authentication": {"superuser": login, "replication": {**login, "username": "replicator"}},
                "parameters": {"unix_socket_directories": ""},
                "basebackup": {"checkpoint": "fast"},
            },
        }
        (self.directory / "patroni.yml").write_text(json.dumps(settings))
        (self.directory / "patroni.yml").chmod(0o644)
        return [self._cluster.directory / "venv" / "bin" / "patroni", "patroni.yml"]

    def is_ready(self):
        """No node is until most have started."""
        return True

    def crash(self):
        """Patroni's postmaster is no child of it."""
        postmaster = int((self.directory / "data" / "postmaster.pid").read_text().split()[0])
        super().crash()
        kill_with_children(postmaster)


class Patroni(Cluster):
    install_hint = f"{PostgresServer.install_hint}, and a Python at {_SYSTEM_PYTHON}"

    @classmethod
    def is_installed(cls):
        return PostgresServer.is_installed() and _SYSTEM_PYTHON.exists()

    @property
    def primary(self):
        return next((node for node in self.nodes if says(node, "SELECT pg_is_in_recovery()", False)), None)

    def form(self, stack):
        self.directory.chmod(0o755)
        uv, venv = [find_uv_bin(), "--quiet", "--no-config"], self.directory / "venv"
        subprocess.run([*uv, "venv", "--no-project", "--python", _SYSTEM_PYTHON, venv], check=True)
        install = ["pip", "install", "--link-mode=copy", "--python", venv, "patroni[raft,psycopg3]"]
        subprocess.run([*uv, *install], check=True)
        self.password, self._lost = secrets.token_hex(12), None
        self.nodes = [_Node(self, name) for name in "abc"]
        for node in self.nodes:
            stack.enter_context(node)
        self.heal()
        self.nodes.sort(key=lambda node, primary=self.primary: node is primary)

    def lose_primary(self):
        self._lost = self.primary
        self._lost.crash()
        wait_until(lambda: self.primary, "a promotion")

    def switch_over(self):
        old = self.primary
        httpx.post(f"http://{old.api}/switchover", json={"leader": old.name}, timeout=60, trust_env=False)
        wait_until(lambda: self.primary not in (None, old), "a promotion")

    def heal(self):
        if self._lost:
            self._lost.start()
            self._lost = None
        wait_until(self._is_whole, "a synchronous standby that Patroni knows of, and another")

    def _is_whole(self):
        if (primary := self.primary) is None:
            return False
        members = httpx.get(f"http://{primary.api}/cluster", trust_env=False).json()["members"]
        roles = sorted(each["role"] for each in members if each["state"] in ("running", "streaming"))
        streams = "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'"
        return roles == ["leader", "replica", "sync_standby"] and says(primary, streams, 2)
