"""Times each page of `portqueue dashboard` over a million jobs."""

import statistics
import time
from uuid import UUID

import httpx

from portqueue import PortQueue
from tests.costs.meters import METERS
from tests.dashboard.serving import dashboard_command

FIRST, JOBS = 1_000_000, 1_000_000
ID_START = "00000000-0000-7000-8000-00000"
ERROR = f'{{"type": "TimeoutError", "message": "No answer", "traceback": "{"x" * 1000}"}}'
FILL = """
INSERT INTO pq_job (
    id, queue, priority, data, retry_attempt, stall_count, run_at, created_at, {task_column}
    status, claim_rank, finished_at, error
)
SELECT {id}, CASE n % 20 WHEN 1 THEN 'a' WHEN 2 THEN 'b' WHEN 3 THEN 'c' ELSE 'big' END,
    0, '{{"order": 7}}', 0, 0, {time}, {time},
    {task} {state}
FROM {numbers}
"""
TASK = "CASE n % 2 WHEN 0 THEN 'send' ELSE 'resize' END,"
SHAPES = {
    "finished": (
        "CASE n % 21 WHEN 0 THEN 'FAILED' ELSE 'COMPLETED' END, NULL, {time}, "
        "CASE n % 21 WHEN 0 THEN '{error}' END"
    ),
    "waiting": "'PENDING', 0, NULL, NULL",
    # One task's jobs all wait and the other's have all ended, so a task and a status may have none in common.
    "split": (
        "CASE n % 2 WHEN 0 THEN 'PENDING' ELSE 'COMPLETED' END, CASE n % 2 WHEN 0 THEN 0 END, "
        "CASE n % 2 WHEN 1 THEN {time} END, NULL"
    ),
}
PAGES = [
    "",
    "?chart=1",
    "?chart=1&window=week",
    "jobs",
    "jobs?status=completed",
    "jobs?status=pending",
    "jobs?queue=big",
    "jobs?queue=big&status=failed",
    f"jobs?queue=big&before={UUID(f'{ID_START}{FIRST + 100}')}",
    f"jobs/{UUID(f'{ID_START}{FIRST}')}",
    f"jobs?queue=big&after={UUID(f'{ID_START}{FIRST + 100}')}",
    "jobs?status=waiting",
    "jobs?task=send",
    "jobs?task=send&status=failed",
    "jobs?task=send&status=pending",
    "jobs?task=send&status=completed",
    f"find?id=00000{FIRST + 100}",
    "find?id=no-such-key",
    "failures",
    "failures?whole=1",
    "tasks",
    "tasks?whole=1",
    "groups",
    "schedules",
    "instances",
]


def fill(database, engine, shape, *, with_tasks=True):
    """All the jobs are from the last 50 minutes, so that the chart has to count every one."""
    if is_mysql := engine in {"mysql", "mariadb"}:
        database.run(f"SET GLOBAL innodb_buffer_pool_size = {2 * 2**30}")
    moment = f"{int(time.time() - 3000) * 1000} + 3 * (n - {FIRST})"
    sql = FILL.format(
        id=f"CONCAT('{ID_START}', n)" if is_mysql else f"'{ID_START}' || n",
        time=moment,
        task_column="task," if with_tasks else "",
        task=TASK if with_tasks else "",
        state=SHAPES[shape].format(time=moment, error=ERROR),
        numbers=METERS[engine].numbers.format(first=FIRST, last=FIRST + JOBS - 1),
    )
    database.run(sql)
    database.settle()


def time_pages(url, runs):
    """Give each page's median, in milliseconds."""
    with (
        dashboard_command("--database", url) as address,
        httpx.Client(timeout=60, trust_env=False, follow_redirects=True) as http,
    ):

        def milliseconds(page):
            last = http.get(address + page).raise_for_status()
            return sum(each.elapsed.total_seconds() for each in [*last.history, last]) * 1000

        return {page: statistics.median(milliseconds(page) for _ in range(runs)) for page in PAGES}


def main(databases, only, runs):
    for engine in METERS:
        for shape in SHAPES:
            if only.search(f"{engine}/{shape}"):
                with getattr(databases, engine)() as database:
                    client = PortQueue(database.url).sync
                    client.migrate()
                    client.shutdown()
                    fill(database, engine, shape)
                    for page, milliseconds in time_pages(database.url, runs).items():
                        print(f"{engine}/{shape} {milliseconds:6.0f} ms  /{page}", flush=True)
