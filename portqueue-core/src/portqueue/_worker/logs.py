"""How a worker logs exceptions, whose text may come from a job."""

import logging

from .._model.views import describe_error

log = logging.getLogger("portqueue")
job_log = log.getChild("jobs")

_ESCAPED_CONTROLS = {
    **{code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"},
    # These break a line or reverse the text that follows.
    **{code: f"\\u{code:04x}" for code in (*range(0x2028, 0x202F), *range(0x2066, 0x206A))},
}


def printable(text: str) -> str:
    """Escape what a terminal would obey."""
    return text.translate(_ESCAPED_CONTROLS)


def job_and_task(job_id: str, task: str | None) -> str:
    return job_id if task is None else f"{job_id} ({printable(repr(task)[1:-1])})"


def job_facts(job_id: str, queue: str, task: str | None, member: str | None) -> dict[str, str]:
    """The fields of a record about a job."""
    facts = {"job_id": job_id, "queue": queue, "task": task, "client": member}
    return {name: value for name, value in facts.items() if value}


def queue_and_member(queue: str, member: str | None) -> str:
    return f"{queue!r} of {member}" if member else repr(queue)


def log_exception(
    logger: logging.Logger, level: int, error: BaseException, message: str, *args: object, **extra: object
) -> None:
    """Log with `exc_info`, for error trackers, and with a traceback that is bounded and safe to print."""
    if logger.isEnabledFor(level):
        path, line, function, _ = logger.findCaller(stacklevel=2)
        exc_info = type(error), error, error.__traceback__
        record = logger.makeRecord(logger.name, level, path, line, message, args, exc_info, function, extra)
        record.exc_text = printable(describe_error(error).traceback.rstrip())
        logger.handle(record)
