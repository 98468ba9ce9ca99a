"""Three MySQL servers under Group Replication, with a single primary."""

import uuid

from tests.rigs.clusters.cluster import Cluster, ask, says
from tests.rigs.mysql import MysqlServer
from tests.rigs.process import HOST, wait_until

_CATCHING_UP_SECONDS = 600  # A member replays what it missed while the others go on writing.
_ONLINE = "SELECT count(*) FROM performance_schema.replication_group_members WHERE member_state = 'ONLINE'"
_TAKES_WRITES = """
SELECT member_role, @@read_only FROM performance_schema.replication_group_members
WHERE member_id = @@server_uuid
"""


class _Node(MysqlServer):
    def __init__(self, number, group):
        settings = {
            "group_name": group,
            "start_on_boot": "OFF",
            "communication_stack": "MYSQL",  # The other one listens on every interface.
            "recovery_get_public_key": "ON",
            "ssl_mode": "REQUIRED",
            "recovery_use_ssl": "ON",
            "member_expel_timeout": 0,
        }
        super().__init__(
            server_id=number,
            log_bin="binlog",
            relay_log="relay",
            gtid_mode="ON",
            enforce_gtid_consistency="ON",
            report_host=HOST,
            plugin_load_add="group_replication.so",
            **{f"group_replication_{name}": value for name, value in settings.items()},
        )

    def start_read_only(self):
        """Outside its group a member would take writes, and the URL may name it first."""
        self._settings |= {"super_read_only": "ON", "init_file": ""}
        self.start()

    def join(self, members, *, founds=False):
        seeds = ",".join(f"{HOST}:{member.port}" for member in members)
        ask(
            self,
            f"SET GLOBAL group_replication_local_address = '{HOST}:{self.port}'",
            f"SET GLOBAL group_replication_group_seeds = '{seeds}'",
            f"SET GLOBAL group_replication_bootstrap_group = {int(founds)}",
            f"CHANGE REPLICATION SOURCE TO SOURCE_USER = 'pq', SOURCE_PASSWORD = '{self.password}' "
            "FOR CHANNEL 'group_replication_recovery'",
            "START GROUP_REPLICATION",
            "SET GLOBAL group_replication_bootstrap_group = 0",
        )


class GroupReplication(Cluster):
    install_hint = MysqlServer.install_hint
    is_installed = MysqlServer.is_installed

    @property
    def primary(self):
        return next((node for node in self.nodes if says(node, _TAKES_WRITES, "PRIMARY", 0)), None)

    def form(self, stack):
        group = uuid.uuid4()
        self.nodes, self._lost = [_Node(number, group) for number in (1, 2, 3)], None
        for node in self.nodes:
            node.password = self.nodes[0].password
            stack.enter_context(node)
        for node in reversed(self.nodes):
            node.join(self.nodes, founds=node is self.nodes[-1])
        self.heal()

    def lose_primary(self):
        self._lost = self.primary
        self._lost.crash()
        wait_until(lambda: self.primary, "an election")

    def switch_over(self):
        old = self.primary
        ((heir,),) = ask(next(node for node in self.nodes if node is not old), "SELECT @@server_uuid")
        ask(old, f"SELECT group_replication_set_as_primary('{heir}', 5)")
        wait_until(lambda: self.primary not in (None, old), "an election")

    def heal(self):
        if self._lost:
            self._lost.start_read_only()
            self._lost.join(self.nodes)
            self._lost = None
        wait_until(self._all_are_online, "all members to be online", _CATCHING_UP_SECONDS)

    def _all_are_online(self):
        return all(says(node, _ONLINE, 3) for node in self.nodes)
