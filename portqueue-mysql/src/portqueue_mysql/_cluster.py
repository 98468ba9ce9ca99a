"""What `portqueue doctor` says of the server's replication."""

from collections.abc import Iterator, Mapping

from portqueue.spec import ClusterNote, Operation
from portqueue.sql import SqlDriver

# Each engine and plugin has its own of these. Asking by pattern passes over those that are missing.
_VARIABLES = """SHOW GLOBAL VARIABLES WHERE Variable_name IN (
    'wsrep_on', 'wsrep_provider_options', 'group_replication_group_name', 'group_replication_consistency',
    'group_replication_single_primary_mode'
)"""
_STATUS = """SHOW GLOBAL STATUS WHERE Variable_name IN (
    'wsrep_cluster_size', 'wsrep_local_cert_failures', 'wsrep_local_bf_aborts', 'Slaves_connected',
    'Rpl_semi_sync_master_status', 'Rpl_semi_sync_source_status'
)"""
# MySQL has no count of its replicas, and shows their sessions only to a user with the PROCESS privilege.
_REPLICAS = """
SELECT 'replica_sessions', COUNT(*) FROM information_schema.processlist
WHERE command IN ('Binlog Dump', 'Binlog Dump GTID')
"""
_LIMITS = "Row locks do not span them, so fleet limits, group limits and order hold only while all use one."


def check_cluster(driver: SqlDriver, hosts: int) -> Operation[list[ClusterNote]]:
    editor = driver.schema_editor(driver)
    facts: dict[str, str] = {}
    for sql in (_VARIABLES, _STATUS, _REPLICAS):
        facts |= {name.lower(): str(value) for name, value in (yield from editor.select(sql))}
    if facts.get("wsrep_on") == "ON":
        notes = list(_of_galera(facts))
    elif facts.get("group_replication_group_name"):
        notes = list(_of_group_replication(facts))
    else:
        notes = list(_of_replicas(facts))
    if notes and hosts == 1:
        remedy = "Unless that address follows the primary, list every node in the URL."
        notes.append(ClusterNote("The URL names one host of a cluster.", remedy))
    return notes


def _of_galera(facts: Mapping[str, str]) -> Iterator[ClusterNote]:
    size = int(facts["wsrep_cluster_size"])
    conflicts = int(facts["wsrep_local_cert_failures"]) + int(facts["wsrep_local_bf_aborts"])
    seen = f" This node has lost {conflicts:,} conflicts to the others, so several are in use." * (
        conflicts > 0
    )
    yield ClusterNote(
        f"Each of Galera's {size} nodes takes writes. {_LIMITS}{seen}",
        "Give every process the same hosts in the same order, or a proxy that has one writer.",
    )
    if "pc.ignore_sb = true" in facts["wsrep_provider_options"]:
        message = "With pc.ignore_sb, both halves of a split cluster run the same jobs."
        yield ClusterNote(message, "Turn it off.", is_problem=True)
    if size < 3:
        yield ClusterNote(
            "With fewer than three nodes, a crash of one stops the cluster.", "Add a node or garbd."
        )


def _of_group_replication(facts: Mapping[str, str]) -> Iterator[ClusterNote]:
    if facts["group_replication_single_primary_mode"] == "ON":
        yield ClusterNote("Group Replication has a single primary.")
    else:
        remedy = "SELECT group_replication_switch_to_single_primary_mode()"
        yield ClusterNote(f"Each member of the group takes writes. {_LIMITS}", remedy, is_problem=True)
    if facts["group_replication_consistency"] == "EVENTUAL":
        yield ClusterNote(
            "A new primary serves before it has caught up, and may pass a limit meanwhile.",
            "On each member: SET PERSIST group_replication_consistency = 'BEFORE_ON_PRIMARY_FAILOVER'",
        )


def _of_replicas(facts: Mapping[str, str]) -> Iterator[ClusterNote]:
    if "ON" in (facts.get("rpl_semi_sync_master_status"), facts.get("rpl_semi_sync_source_status")):
        yield ClusterNote("Commits wait for a replica, until the semi-synchronous timeout passes.")
    elif int(facts.get("slaves_connected", facts["replica_sessions"])):
        yield ClusterNote(
            "Replication is asynchronous, so a failover can lose the last jobs and run finished ones again.",
            "To lose nothing, turn on semi-synchronous replication.",
        )
