"""Replicated databases on loopback, whose primary a test can take away."""

from tests.rigs.clusters.galera import Galera
from tests.rigs.clusters.group_replication import GroupReplication
from tests.rigs.clusters.patroni import Patroni
from tests.rigs.clusters.streaming import StreamingPair

CLUSTERS = {
    "streaming": StreamingPair,
    "patroni": Patroni,
    "galera": Galera,
    "group_replication": GroupReplication,
}
