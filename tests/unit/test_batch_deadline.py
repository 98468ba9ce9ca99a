"""A third party's connection that sends a batch row by row."""

import sqlite3
from types import SimpleNamespace

from portqueue.spec import Batch, Result
from portqueue.sql import Connection


class RowByRow(Connection):
    paramstyle = "qmark"

    def __init__(self):
        self.sqlite = sqlite3.connect(":memory:")

    async def execute(self, statement):
        return Result(rowcount=self.sqlite.execute(statement.sql, statement.params).rowcount)

    def abort(self):
        self.sqlite.close()


async def test_each_row_restarts_the_deadline():
    connection, written_at_restart = RowByRow(), set()
    connection.sqlite.execute("CREATE TABLE numbers (n)")

    def script():
        yield SimpleNamespace(render=lambda _: Batch("INSERT INTO numbers VALUES (?)", [(1,), (2,), (3,)]))

    await connection.run(script(), lambda: written_at_restart.add(connection.sqlite.total_changes))
    connection.abort()
    assert written_at_restart == {0, 1, 2}
