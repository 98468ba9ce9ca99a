"""The application's workflows, and what must hold for them.

Each transaction starts one, which comes after a job of the ledger. It saves two steps, sleeps, and waits at
once for its children and for a message from one of them. A last job comes after it.
"""

import asyncio
import json
import time
from collections import Counter

from sqlalchemy import select

from portqueue import NewJob, sql

QUEUES = ("flow", "part", "last")
PARTS = 2


def new_jobs(number, parent):
    flow = NewJob("flow", number, after=[parent])
    return [flow, NewJob("last", number, after=[parent, flow])]


def declare(pq, declared, journal):
    """Notes carry the monotonic clock, which is the same in every process."""

    async def parents_have_completed(job):
        return {parent.status for parent in await job.dependencies()} == {"COMPLETED"}

    @declared("flow", 4)
    async def flow(job):
        began = time.monotonic_ns()

        def effect(label):
            journal.note(f"ran:{label}", began)
            return began

        for name in ("a", "b"):
            label = f"{job.data}{name}"
            journal.note(f"value:{label}", await job.step(name, effect, label))
            journal.note(f"saved:{label}", time.monotonic_ns())
            await job.sleep(f"after {name}", 0.02)
        parts = [NewJob("part", [job.data, place, job.id]) for place in range(PARTS)]
        children, _ = await asyncio.gather(job.run_jobs("parts", parts), job.receive("go"))
        journal.note("flow", job.data)
        return [child.status for child in children] == ["COMPLETED"] * PARTS and await parents_have_completed(
            job
        )

    @declared("part", 4)
    async def part(job):
        number, place, flow_id = job.data
        journal.note("part", number)
        if place == 0:
            await pq.send(flow_id, "go")

    @declared("last", 2)
    async def last(job):
        journal.note("last", job.data)
        return await parents_have_completed(job)


def step_findings(notes):
    """A run that began before a step was saved may repeat it. A later one may not."""
    labels = [kind.partition(":")[2] for kind in notes if kind.startswith("saved:")]
    return {
        "no saved step runs again": [
            label for label in labels if max(notes[f"ran:{label}"]) > min(notes[f"saved:{label}"])
        ],
        "a step has one value in every run": [
            label for label in labels if len({*notes[f"value:{label}"]}) > 1
        ],
    }


def findings(connection, jobs, notes):
    rows = connection.execute(select(jobs.c.queue, jobs.c.data, jobs.c.return_value)).all()
    flows = [int(row.data) for row in rows if row.queue == "flow"]
    parts = Counter(json.loads(row.data)[0] for row in rows if row.queue == "part")
    return {
        "every confirmed workflow ran to its end": set(notes["with-features"]) - set(notes["last"]),
        "each child exists once": [number for number in flows if parts[number] != PARTS],
        "no job ran before those that it waits for": [
            row for row in rows if row.queue in ("flow", "last") and row.return_value == "false"
        ],
        "no job is left blocked": connection.execute(select(sql.metadata.tables["pq_blocker"])).all(),
        **step_findings(notes),
    }
