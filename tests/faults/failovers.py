"""The faults of a cluster, and an upgrade from the released commit while the shop is open."""

import signal

from portqueue import PortQueue
from tests.faults.faults import Faults


class Failovers(Faults):
    """`addresses` are the proxies that stand in front of the cluster, and that follow its primary."""

    def __init__(self, *arguments, addresses):
        super().__init__(*arguments)
        self._addresses = addresses

    def kinds(self):
        return [kind for kind in super().kinds() if kind != self.crash_server]

    def lose_primary(self):
        self._change(self._server.lose_primary)

    def switch_over(self):
        self._change(self._server.switch_over)

    def upgrade(self):
        """The released processes go on, until the faults replace them one by one."""
        self.wait_until_over()
        pq = PortQueue(self._addresses[0].url).sync
        pq.migrate()
        pq.shutdown()
        self._fleet.checkout = None
        self._fleet.start("survivor")
        self._replace("producer", signal.SIGTERM)

    def _change(self, hand_over):
        hand_over()
        self._follow_primary()
        # On a busy machine, a member that returns replays no faster than the producers write.
        with self._fleet.holding("producer"):
            self._server.heal()
        self._follow_primary()  # Galera's first node is back.

    def _follow_primary(self):
        for address in self._addresses:
            if address.move_to(self._server.primary.url):
                address.cut()
        self._engine.dispose()
