"""What `portqueue doctor` says of the server's replication, and of Citus."""

from portqueue.spec import ClusterNote, Operation
from portqueue.sql import SqlDriver

# A logical subscriber is no standby. Any role may count both, though not see their state.
_REPLICATION = """
SELECT (SELECT count(*) FROM pg_stat_replication)
        - (SELECT count(*) FROM pg_replication_slots WHERE slot_type = 'logical' AND active),
    current_setting('synchronous_standby_names') <> '', current_setting('synchronous_commit')
"""
_DISTRIBUTION = "SELECT citus_table_type FROM public.citus_tables WHERE table_name = to_regclass(:job)"
_CAN_LOSE = "so a failover can lose the last jobs and run finished ones again."


def check_replication(driver: SqlDriver, hosts: int) -> Operation[list[ClusterNote]]:
    ((standbys, has_synchronous, level),) = yield from driver.schema_editor(driver).select(_REPLICATION)
    if not (standbys or has_synchronous):
        return []
    if not has_synchronous:
        remedy = "To lose nothing, set synchronous_standby_names, or Patroni's synchronous_mode."
        notes = [ClusterNote(f"Replication is asynchronous, {_CAN_LOSE}", remedy)]
    elif level in ("off", "local"):
        remedy = "Set it to on for this user and for the application's."
        notes = [
            ClusterNote(
                f"With synchronous_commit = {level}, commits wait for no standby, {_CAN_LOSE}", remedy
            )
        ]
    else:
        notes = [ClusterNote("Commits wait for a synchronous standby.")]
    if hosts < 2:
        remedy = "Unless that address follows the primary, list every node in the URL."
        notes.append(ClusterNote("The URL names one host of a cluster.", remedy))
    return notes


def check_citus(driver: SqlDriver) -> Operation[ClusterNote]:
    rows = yield from driver.schema_editor(driver).select(_DISTRIBUTION, job=driver.quoted(driver.tables.job))
    kind = rows[0][0] if rows else "local"
    if kind == "schema":
        return ClusterNote("Citus keeps the tables in a distributed schema, on one node.")
    remedy = "Keep them in the schema of their data, and call citus_schema_distribute on that."
    if kind == "local":
        message = (
            "Citus keeps the tables on the coordinator, so a transaction with distributed data spans nodes."
        )
        return ClusterNote(message, remedy)
    return ClusterNote(f"Citus has the job table as a {kind} table, where claims cannot lock.", remedy, True)
