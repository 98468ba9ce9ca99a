"""Installs the contenders, and runs each in a process of its own."""

import asyncio
import functools
import json
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from uv import find_uv_bin

from tests.released.checkout import environment
from tests.rigs import npm
from tests.rigs.process import kill_with_children

HERE = Path(__file__).parent
ENVIRONMENT = HERE.parent / ".cache" / "peers"
PYTHON = ENVIRONMENT / "bin" / "python"
ANSWER_SECONDS = 120


class Player(NamedTuple):
    """`unfinished` is a query that finds a row for as long as the database shows a job to do.

    It may compare with `{jobs}`, the number added. On Redis it lists the keys that exist for that long.
    `durability` says what a crash can lose. An `engine` replaces the trial's, and `processes` share a drain.
    With a `checkout`, it runs that copy of PortQueue on this interpreter, and needs no `install`.
    """

    name: str
    module: str
    unfinished: str
    durability: str = ""
    settings: dict = {}  # noqa: RUF012
    checkout: Path | None = None
    engine: str | None = None
    processes: int = 1

    def using(self, name=None, **settings):
        return self._replace(name=name or self.name, settings=self.settings | settings)


_COMMITS = "Synchronous commits."
_DURABLE = f"{_COMMITS} A crash loses no job"
_RERUNS = f"{_DURABLE}, and a dead worker's jobs run again"
_SNAPSHOTS = "A crash of Redis loses up to an hour, back to its last snapshot."
_OURS = "SELECT 1 FROM pq_job WHERE status IN ('PENDING', 'ACTIVE') AND queue = 'q'"
# awa changes no row as a job ends. It appends a record, and keeps only a count once it prunes those.
_AWA_UNFINISHED = """SELECT 1 WHERE {jobs} >
    (SELECT coalesce(sum(completed_count), 0) FROM awa.receipt_completion_batches)
    + (SELECT count(*) FROM awa.done_entries WHERE state = 'completed')
    + (SELECT coalesce(sum(pruned_completed_count), 0) FROM awa.queue_terminal_rollups)"""

PORTQUEUE = Player("PortQueue", "portqueue", _OURS, f"{_RERUNS}.")
BARE = Player("Bare SQL loop", "bare", _OURS, f"{_COMMITS} A dead worker's jobs never run again.")
PGQUEUER = Player("PgQueuer", "pgqueuer", "SELECT 1 FROM pgqueuer", f"{_RERUNS}.")
OBAN = Player(
    "Oban", "oban", "SELECT 1 FROM oban_jobs WHERE state IN ('available', 'executing')", f"{_RERUNS}."
)
PROCRASTINATE = Player(
    "Procrastinate",
    "procrastinate",
    "SELECT 1 FROM procrastinate_jobs WHERE status <> 'succeeded'",
    f"{_DURABLE}, but your own code must retry a dead worker's jobs.",
)
AWA = Player("awa", "awa", _AWA_UNFINISHED, f"{_RERUNS}.")
GRAPHILE = Player(
    "Graphile Worker",
    "graphile",
    "SELECT 1 FROM graphile_worker._private_jobs",
    f"{_RERUNS} after four hours.",
)
DBOS = Player(
    "DBOS",
    "dbos",
    "SELECT 1 FROM dbos.workflow_status WHERE status <> 'SUCCESS'",
    f"{_RERUNS} when it restarts.",
)
ABSURD = Player("Absurd", "absurd", "SELECT 1 FROM absurd.t_q WHERE state <> 'completed'", f"{_RERUNS}.")
HUEY = Player(
    "huey",
    "huey",
    "SELECT 1 FROM task",
    f"{_COMMITS} A job is deleted as it starts, so a dead worker loses it.",
)
CELERY = Player(
    "Celery",
    "celery",
    "q unacked",
    f"{_SNAPSHOTS} A dead worker loses the job that it was running.",
    engine="redis",
)
DRAMATIQ = Player(
    "Dramatiq", "dramatiq", "dramatiq:q.msgs", f"{_SNAPSHOTS} A dead worker's jobs run again.", engine="redis"
)


def install(python):
    """Put PortQueue and its peers in one environment, so that they share an interpreter."""
    uv = [find_uv_bin(), "--quiet", "--directory", HERE.parent]
    subprocess.run(
        [*uv, "venv", "--allow-existing", "--no-project", "--python", python, ENVIRONMENT], check=True
    )
    ours = [
        f"--editable=portqueue-{name}"
        for name in ("core", "tx", "sqlite", "postgres", "mysql", "dashboard", "django")
    ]
    requirements = ["--requirements", HERE / "requirements.txt", *ours]
    subprocess.run(
        [*uv, "pip", "install", "--compile-bytecode", "--no-sources", "--python", PYTHON, *requirements],
        check=True,
    )


@functools.cache
def _node_modules():
    return npm.install(HERE / "package.json")


class Running:
    def __init__(self, process):
        self._process = process
        self.pid = process.pid

    def tell(self, command, **arguments):
        self._process.stdin.write(json.dumps([command, arguments]).encode() + b"\n")

    async def hear(self):
        async with asyncio.timeout(ANSWER_SECONDS):
            line = await self._process.stdout.readline()
        if not line:
            raise RuntimeError("A contender ended early. Its error is above.")
        return json.loads(line)

    async def do(self, command, **arguments):
        """Return the seconds that the command took."""
        self.tell(command, **arguments)
        return (await self.hear())["seconds"]


@asynccontextmanager
async def started(player, url):
    if player.module == "graphile":
        program = ["node", HERE / "contenders" / "graphile.mjs", _node_modules()]
    else:
        program = [
            sys.executable if player.checkout else PYTHON,
            "-m",
            "benchmarks.contenders",
            player.module,
        ]
    process = await asyncio.create_subprocess_exec(
        *program,
        url,
        json.dumps(player.settings),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=HERE.parent,
        env=environment(player.checkout) if player.checkout else None,
    )
    try:
        running = Running(process)
        await running.hear()
        yield running
    finally:
        if process.returncode is None:
            kill_with_children(process.pid)
        await process.communicate()
