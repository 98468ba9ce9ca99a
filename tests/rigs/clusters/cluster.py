"""What every cluster has in common."""

from abc import abstractmethod
from contextlib import ExitStack, suppress

import psycopg
import pymysql

from tests.rigs.process import HOST
from tests.rigs.server import Server
from tests.scratch_database import mysql_login


def ask(node, *statements):
    """Run statements on one node, and return the rows of the last."""
    if node.url.startswith("postgresql"):
        connection = psycopg.connect(node.url, autocommit=True, connect_timeout=5)
    else:
        connection = pymysql.connect(**mysql_login(node.url), autocommit=True, connect_timeout=5)
    with connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        return list(cursor.fetchall()) if cursor.description else []


def says(node, statement, *row):
    """Whether a node is up, and answers with that one row."""
    with suppress(psycopg.Error, pymysql.Error):
        return ask(node, statement) == [row]
    return False


class Cluster(Server):
    """Its commits are synchronous. After each change of primary, `heal` before the next."""

    nodes: list

    @property
    def url(self):
        return self.url_of(self.nodes)

    def url_of(self, nodes):
        first = self.nodes[0]
        return first.url.replace(f"{HOST}:{first.port}", ",".join(f"{HOST}:{node.port}" for node in nodes))

    @property
    @abstractmethod
    def primary(self):
        """The node that clients of `url` write to, or `None`."""

    @abstractmethod
    def form(self, stack):
        """Enter the nodes into the `ExitStack`, and return once they replicate."""

    @abstractmethod
    def lose_primary(self):
        """Kill it, and return as soon as another takes writes."""

    @abstractmethod
    def switch_over(self):
        """Hand over as an operator would, and return as soon as another takes writes."""

    @abstractmethod
    def heal(self):
        """Bring back the node that has left, and return once it replicates."""

    def start(self):
        self._stack = ExitStack()
        self.form(self._stack)

    def stop(self):
        self._stack.close()
