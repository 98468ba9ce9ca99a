"""A worker's log, readable or as JSON, on standard error."""

import json
import logging
from datetime import UTC, datetime

from ..._client.client import PortQueue
from ..._model.events import JobCompletedEvent, PortQueueEvent
from ..._worker.logs import job_and_task, job_facts, job_log, printable, queue_and_member
from .application import Plan

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _ReadableFormatter(logging.Formatter):
    def formatTime(self, record: logging.LogRecord, datefmt: str | None = None) -> str:  # noqa: N802
        # In UTC like the reports. Django changes the process's zone.
        return f"{datetime.fromtimestamp(record.created, UTC):%Y-%m-%d %H:%M:%S}.{int(record.msecs):03}Z"

    def format(self, record: logging.LogRecord) -> str:
        # Indented, a job's text cannot pass for a line of the log.
        return printable(super().format(record)).replace("\n", "\n    ")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["traceback"] = record.exc_text or self.formatException(record.exc_info)
        extras = {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        return json.dumps(entry | {name: extras[name] for name in extras.keys() - entry.keys()}, default=str)


def configure_logging(plan: Plan) -> None:
    handler = logging.StreamHandler()
    readable = _ReadableFormatter("%(asctime)s %(levelname)-7s [%(process)d] %(message)s")
    handler.setFormatter(_JsonFormatter() if plan.log_json else readable)
    logging.basicConfig(handlers=[handler], level=plan.log_level)
    logging.captureWarnings(True)


def log_completions(client: PortQueue) -> None:
    """The worker logs failures by itself."""

    def completed(event: JobCompletedEvent) -> None:
        member = client._host.events.member
        facts = job_facts(event.job_id, event.queue, event.task, member)
        job_log.info(
            "Job %s in %s completed in %.3f s.",
            job_and_task(event.job_id, event.task),
            queue_and_member(event.queue, member),
            event.duration_seconds,
            extra={**facts, "duration_seconds": event.duration_seconds},
        )

    if job_log.isEnabledFor(logging.INFO):
        client.on(PortQueueEvent.JOB_COMPLETED, completed)
