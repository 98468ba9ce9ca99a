"""Decides what the end of a run means for its job."""

import functools
import time
from typing import NamedTuple

from .._model import payload
from .._model.clock import to_ms
from .._model.errors import InvalidPayloadError, JobTimeoutError, PluginError, TransactionError
from .._model.options import Retry
from .._model.requests import RetryAfter, Snooze, find_request, find_wait
from .._model.signal import AbortReason
from .._model.status import JobStatus
from .._model.views import SUPERSEDED, error_json
from ..spec import FlowControl, Operation, OutcomeRecord, Suspensions
from ..spec._features import require
from .declaration import Declaration
from .held import HeldJob
from .services import Services
from .targets import is_among


@functools.lru_cache(maxsize=256)
def _read_retry(text: str) -> Retry | None:
    retry: Retry | None = payload.decode_stored(text, Retry)
    return retry


class EncodedResult(NamedTuple):
    """A return value that a child process has encoded."""

    value: object
    text: str | None


class OutcomePolicy:
    def __init__(self, declaration: Declaration, services: Services) -> None:
        self.declaration, self._events = declaration, services.events
        self._driver = services.driver
        self._max_bytes = services.settings.max_payload_bytes
        self._default_retry = declaration.defaults.retry or Retry()

    def retry_policy(self, held: HeldJob) -> Retry:
        return (
            (held.row.retry and _read_retry(held.row.retry))
            or held.target.defaults.retry
            or self._default_retry
        )

    def timeout_seconds(self, held: HeldJob) -> float | None:
        if held.row.timeout_ms is not None:
            return held.row.timeout_ms / 1000
        return held.target.defaults.timeout_seconds or self.declaration.defaults.timeout_seconds

    def not_started(self, held: HeldJob, status: JobStatus | None) -> OutcomeRecord:
        if status is JobStatus.CANCELLED:
            return OutcomeRecord(held.claim, status, error=SUPERSEDED)
        return held.handed_back()

    def keeping_place(self, held: HeldJob, operation: Operation[bool]) -> Operation[bool]:
        """Have a job's place outlast an operation that ends the job while its handler goes on."""
        declaration, value = self.declaration, (yield from operation)
        if value and declaration.is_limited:
            lock_ms = to_ms(declaration.limiter.lock_duration_seconds)
            limiting = require(self._driver, FlowControl, "limits across workers")
            yield from limiting.keep_places(declaration.name, [(held.claim, held.row.group)], lock_ms)
        return value

    def completion(self, held: HeldJob, value: object) -> OutcomeRecord:
        held.return_value = text = None
        if type(value) is EncodedResult:
            held.return_value, text = value
        elif value is not None:
            try:
                text = self._encode_result(held, value)
                held.return_value = value
            except Exception as error:
                job_id, queue = held.row.id, self.declaration.name
                self._events.report(error, f"Storing the result of job {job_id}", queue=queue, job_id=job_id)
        return OutcomeRecord(
            held.claim, JobStatus.COMPLETED, text, None, 0, held.row.singleton_key is not None
        )

    def _encode_result(self, held: HeldJob, value: object) -> str:
        if (codec := held.target.result) is None:
            return payload.encode("The return value", value, self._max_bytes)
        return codec.encode("The return value", value, self._max_bytes).decode()

    def decide(self, held: HeldJob, value: object, error: BaseException | None) -> OutcomeRecord:
        if held.started_at is not None:
            held.duration_seconds = time.monotonic() - held.started_at
        reason, error = held.signal.reason, held.raised(error)
        if reason is AbortReason.SHUTDOWN:
            if error is not None and find_wait(error) is None:
                return held.handed_back()
        elif held.timeout_seconds is not None and (
            reason is AbortReason.TIMEOUT or held.duration_seconds > held.timeout_seconds
        ):
            cause = error
            error = JobTimeoutError(
                f"The attempt ran past its limit of {held.timeout_seconds:g} s (timeout_seconds)."
            )
            error.__cause__ = cause
        if error is None and held.completed_in_tx:
            # A worker cannot see the handler's commit. If there was one, this failure is fenced off.
            error = TransactionError(
                "The handler called job.complete(tx=...), but that transaction did not commit."
            )
        if error is None:
            return self.completion(held, value)
        if isinstance(wait := find_wait(error), Snooze):
            return self._snooze(held, wait.seconds)
        if wait is not None:
            return OutcomeRecord(
                held.claim, JobStatus.PENDING, suspends=True, awaits=wait.awaits, wake_at=wait.wake_at
            )
        return self._failure(held, error)

    def _snooze(self, held: HeldJob, seconds: float) -> OutcomeRecord:
        try:
            require(self._driver, Suspensions, "Snooze")
        except PluginError as error:
            return self._failure(held, error)
        return OutcomeRecord(held.claim, JobStatus.PENDING, delay_ms=to_ms(seconds), suspends=True)

    def _forbids_retry(self, held: HeldJob, error: BaseException) -> bool:
        is_unreadable = held.job is None and isinstance(error, InvalidPayloadError)
        kinds = held.target.dont_autoretry_for + self.declaration.dont_autoretry_for
        return is_unreadable or is_among(error, kinds)

    def _failure(self, held: HeldJob, error: BaseException) -> OutcomeRecord:
        if asked := find_request(error, RetryAfter):
            error = asked.__cause__ or asked
        is_forbidden = not asked and self._forbids_retry(held, error)
        held.error, held.retry_is_chosen = error, is_forbidden or bool(asked)
        retry, failures = self.retry_policy(held), held.row.retry_attempt + 1
        if failures >= retry.max_attempts or is_forbidden:
            singleton = held.row.singleton_key is not None
            return OutcomeRecord(
                held.claim, JobStatus.FAILED, error=error_json(error), has_singleton_key=singleton
            )
        delay_ms = to_ms(asked.seconds if asked else retry.delay_after(failures))
        return OutcomeRecord(held.claim, JobStatus.RETRY, error=error_json(error), delay_ms=delay_ms)
