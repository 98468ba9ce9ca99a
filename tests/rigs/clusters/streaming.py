"""Two PostgreSQL servers with synchronous streaming replication, and this rig as their operator."""

import shutil

from tests.rigs.clusters.cluster import Cluster, ask, says
from tests.rigs.postgres import PostgresServer
from tests.rigs.process import wait_until


class _Node(PostgresServer):
    def __init__(self, source=None, **settings):
        super().__init__(auth="md5", synchronous_standby_names="*", **settings)
        self._source = source
        if source:
            self.password = source.password

    def initialise(self):
        if self._source is None:
            super().initialise()
            with (self.directory / "data" / "postgresql.conf").open("a") as file:  # which pg_rewind reads
                file.write("wal_log_hints = on\nwal_keep_size = 2GB\n")
        else:
            self.copy(self._source)

    def copy(self, source):
        shutil.rmtree(self.directory / "data", ignore_errors=True)
        options = ["--pgdata=data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
        self.run(self._programs / "pg_basebackup", f"--dbname={source.url}", *options)

    def follow(self, source):
        ask(source, "CHECKPOINT")  # Until then, its control file has the old timeline.
        options = ["--target-pgdata=data", "--write-recovery-conf", "--no-sync"]
        self.run(self._programs / "pg_rewind", f"--source-server={source.url}", *options)
        self.start()


class StreamingPair(Cluster):
    """Keyword arguments are server settings. A new primary's commits wait until the old one follows it."""

    install_hint = PostgresServer.install_hint
    is_installed = PostgresServer.is_installed

    def __init__(self, **settings):
        self._settings = settings

    @property
    def primary(self):
        return self._primary

    def form(self, stack):
        self._primary = stack.enter_context(_Node(**self._settings))
        self.nodes = [stack.enter_context(_Node(self._primary, **self._settings)), self._primary]
        self.heal()

    def lose_primary(self):
        self._primary.crash()
        self._promote()

    def switch_over(self):
        self._primary.stop()
        self._promote()

    def heal(self):
        replicates = "SELECT sync_state FROM pg_stat_replication"
        wait_until(lambda: says(self._primary, replicates, "sync"), "a synchronous standby")

    def _promote(self):
        old, (self._primary,) = self._primary, [node for node in self.nodes if node is not self._primary]
        ask(self._primary, "SELECT pg_promote()")
        old.follow(self._primary)
        self.heal()
