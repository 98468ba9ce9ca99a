"""Three MariaDB servers in a Galera cluster. Each takes writes, and clients use the first that is up."""

import shutil
from pathlib import Path

from tests.rigs.clusters.cluster import Cluster, says
from tests.rigs.mysql import MariadbServer
from tests.rigs.process import HOST, free_port, wait_until

_PROVIDER = Path("/usr/lib/galera/libgalera_smm.so")


class _Node(MariadbServer):
    refuses_root = True  # rsync would serve the copy as nobody.

    def __init__(self, address, everyone):
        catching_up = f"{HOST}:{free_port()}"
        options = (
            f"gmcast.listen_addr=tcp://{address};ist.recv_addr={catching_up};ist.recv_bind={catching_up}"
        )
        super().__init__(
            wsrep_on="ON",
            wsrep_provider=_PROVIDER,
            wsrep_provider_options=f"{options};gcache.size=32M",
            wsrep_cluster_address=f"gcomm://{','.join(everyone)}",
            wsrep_node_address=address,
            wsrep_sst_method="rsync",
            wsrep_sst_receive_address=f"{HOST}:{free_port()}",
            binlog_format="ROW",
            innodb_autoinc_lock_mode=2,
        )
        self.founds = False

    def command(self):
        founding, self.founds = ["--wsrep-new-cluster"] * self.founds, False
        return [*super().command(), *founding]

    @property
    def is_synced(self):
        state = "SHOW STATUS LIKE 'wsrep_local_state_comment'"
        return says(self, state, "wsrep_local_state_comment", "Synced")


class Galera(Cluster):
    install_hint = "MariaDB with Galera (`apt-get install mariadb-server galera-4 rsync`)"

    @classmethod
    def is_installed(cls):
        return MariadbServer.is_installed() and _PROVIDER.exists() and shutil.which("rsync") is not None

    @property
    def primary(self):
        return next((node for node in self.nodes if node is not self._away and node.is_synced), None)

    def form(self, stack):
        addresses = [f"{HOST}:{free_port()}" for _ in range(3)]
        self.nodes, self._away = [_Node(address, addresses) for address in addresses], None
        self.nodes[0].founds = True
        for node in self.nodes:
            node.password = self.nodes[0].password
            stack.enter_context(node)
        self.heal()

    def lose_primary(self):
        self._leave(_Node.crash)

    def switch_over(self):
        self._leave(_Node.stop)

    def heal(self):
        if self._away:
            self._away.start()
            self._away = None
        wait_until(lambda: all(node.is_synced for node in self.nodes), "all nodes to be in step")

    def _leave(self, how):
        self._away = self.primary
        how(self._away)
        size = "SHOW STATUS LIKE 'wsrep_cluster_size'"
        wait_until(
            lambda: self.primary and says(self.primary, size, "wsrep_cluster_size", "2"), "a new quorum"
        )
