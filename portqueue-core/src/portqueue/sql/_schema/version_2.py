"""Version 2, which is released and frozen. It only adds to version 1, whose processes keep working."""

from ...spec import SchemaVersion
from .steps import DOCUMENT, JOB_ID, NAME, NUMBER, AddColumn, AddIndex, AddTable, Version, code

_LABELS = {"task": NAME, "group": NAME, "tags": DOCUMENT}
_EDGE = {"parent_id": JOB_ID, "job_id": JOB_ID, "wave": NUMBER, "kind": NUMBER}

VERSION_2 = Version(
    SchemaVersion(version=2, oldest_code_version=1),
    [
        *(AddColumn(table, name, kind) for table in ("job", "schedule") for name, kind in _LABELS.items()),
        # For a schedule that a task declares: until when a worker vouches for it, and what it replaced.
        AddColumn("schedule", "declared_until", NUMBER),
        AddColumn("schedule", "replaced", code(64)),
        AddColumn("job", "debounce", DOCUMENT),
        AddColumn("job", "parent_ids", DOCUMENT),
        AddColumn("job", "even_if_failed", NUMBER),
        AddColumn("instance", "problem", NAME),
        # The limits count only while `limits_at` equals `last_seen_at`. So any check-in that names none
        # voids them at no cost, also that of a released worker which has taken over the name.
        AddColumn("instance", "limits", DOCUMENT),
        AddColumn("instance", "limits_at", NUMBER),
        AddIndex("job", "task", ["task", "id"], only_with="task"),
        AddIndex("job", "group", ["group", "id"], only_with="group"),
        # Due jobs by group. Those with no group take turns too, and must be found beside any backlog.
        AddIndex(
            "job",
            "turn",
            ["queue", "group", "claim_rank", "run_at", "id"],
            only_with="claim_rank",
            without=["finished_at", "wake_at"],
            only_with_suffices=True,
        ),
        # Unfinished jobs by group, in the order of adding.
        AddIndex(
            "job", "line", ["queue", "group", "created_at", "id"], only_with="group", without=["finished_at"]
        ),
        AddTable("tag", {"job_id": JOB_ID, "name": NAME}, key=["job_id", "name"]),
        AddIndex("tag", "name", ["name", "job_id"]),
        AddTable(
            "attempt",
            {
                "job_id": JOB_ID,
                **dict.fromkeys(("ordinal", "started_at", "finished_at"), NUMBER),
                "instance_name": NAME,
                "error": DOCUMENT,
            },
            key=["job_id", "ordinal"],
            required=["started_at", "finished_at"],
        ),
        AddTable(
            "progress",
            {"job_id": JOB_ID, "token": code(16), "report": DOCUMENT},
            key=["job_id"],
            required=["token", "report"],
        ),
        AddTable(
            "gate",
            {"queue": NAME, "turn": NAME, "is_awaited": NUMBER},
            key=["queue"],
            required=["is_awaited"],
        ),
        AddTable(
            "place",
            {"job_id": JOB_ID, "token": code(16), "kept_until": NUMBER, "queue": NAME, "group": NAME},
            key=["job_id", "token", "kept_until"],
            required=["queue"],
        ),
        AddIndex("place", "queue", ["queue"]),
        # A lane is a digest of a queue and one of its groups, or of the queue alone.
        AddTable(
            "start_log",
            {"lane": code(64), "started_at": NUMBER, "token": code(16), "jobs": NUMBER, "kept_until": NUMBER},
            key=["lane", "started_at", "token"],
            required=["jobs", "kept_until"],
        ),
        AddIndex("start_log", "age", ["kept_until"]),
        AddTable(
            "group_rule",
            {"lane": code(64), "queue": NAME, "name": NAME, "paused": NUMBER, "fleet_limit": NAME},
            key=["lane"],
            required=["queue", "name", "paused"],
        ),
        AddIndex("group_rule", "queue", ["queue"]),
        AddTable(
            "process",
            {
                "token": code(16),
                **dict.fromkeys(("instance_name", "host"), NAME),
                **dict.fromkeys(("pid", "last_seen_at", "alive_until"), NUMBER),
                "queues": DOCUMENT,
            },
            key=["token"],
            required=["instance_name", "host", "pid", "last_seen_at", "alive_until", "queues"],
        ),
        AddTable(
            "stopping",
            {"job_id": JOB_ID, "token": code(16), "kept_until": NUMBER},
            key=["job_id", "token"],
            required=["kept_until"],
        ),
        AddTable("debounce", {"digest": code(64), "job_id": JOB_ID}, key=["digest"], required=["job_id"]),
        AddIndex("debounce", "job", ["job_id"]),
        # A job has an edge to each job that it waits for, and also a blocker until it has seen that one end.
        *(
            step
            for name in ("edge", "blocker")
            for step in (
                AddTable(name, _EDGE, key=["parent_id", "job_id", "wave"], required=["kind"]),
                AddIndex(name, "job", ["job_id", "wave", "parent_id"]),
            )
        ),
        AddTable(
            "step",
            {
                "job_id": JOB_ID,
                "name": NAME,
                "kind": code(16),
                "token": code(16),
                **dict.fromkeys(("state", "ordinal", "due_at", "saved_at"), NUMBER),
                "data": DOCUMENT,
            },
            key=["job_id", "name"],
            required=["kind", "token", "state", "ordinal", "saved_at"],
        ),
        AddTable(
            "message",
            {"job_id": JOB_ID, "name": NAME, "token": code(16), "data": DOCUMENT},
            key=["job_id", "name"],
            required=["token", "data"],
        ),
    ],
)
