"""Every error that PortQueue raises."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .views import JobSnapshot


class PortQueueError(Exception):
    """The base of every PortQueue error."""


class InvalidOptionsError(PortQueueError, ValueError):
    """An argument cannot be used or stored faithfully. Nothing was written."""


class WrongCallError(InvalidOptionsError, TypeError):
    """Also the `TypeError` that Python would have raised."""


class QueueAlreadyDeclaredError(PortQueueError):
    """This client already has a queue of that name."""


class PluginError(PortQueueError):
    """A plugin is missing, or could not be loaded."""


class DriverNotFoundError(PluginError):
    """No installed driver knows the URL's scheme."""


class SchemaError(PortQueueError):
    """The tables are missing, or their version does not suit this release."""


class OlderSchemaError(SchemaError):
    """The call needs tables that an upgrade will add."""


class TransactionError(PortQueueError):
    """The object given as `tx` cannot carry the operation. Nothing was written."""


class DatabaseError(PortQueueError):
    """The database refused an operation on one of PortQueue's own connections."""


class DatabaseUnavailableError(DatabaseError, ConnectionError):
    """The database could not be reached, or did not answer in time."""


class AccessRefusedError(DatabaseUnavailableError):
    """The connection failed in a way that waiting cannot mend, such as a wrong password or database."""


class CommitUncertainError(DatabaseUnavailableError):
    """The connection failed around a commit, so the write may or may not be stored."""


class JobNotFoundError(PortQueueError, LookupError):
    """No job has that id."""


class WaitTimeoutError(PortQueueError, TimeoutError):
    """The job did not finish while `wait_for_job` waited, or no message came for `job.receive`."""


class LockLostError(PortQueueError):
    """The job is no longer this worker's: it was reclaimed, cancelled or finished."""


class AbortError(PortQueueError):
    """The job's signal has fired."""


class JobTimeoutError(PortQueueError, TimeoutError):
    """An attempt ran past its `timeout_seconds`."""


class JobStalledError(PortQueueError):
    """A job lost its worker more often than its queue's `max_stalls` allows."""


class ProcessDiedError(PortQueueError):
    """The child process that ran an attempt ended in the middle of it."""


class JobSupersededError(PortQueueError):
    """Stored with a debounced job that was cancelled, since a newer one has its key."""


class DependencyError(PortQueueError):
    """Stored with a job that was cancelled because of what became of another, which it names."""


class InvalidPayloadError(PortQueueError):
    """A stored payload, result or step does not fit the type that the code asks for."""


class JobFailedError(PortQueueError):
    """The job whose result was asked for ended without one. `job` is its snapshot."""

    def __init__(self, job: "JobSnapshot") -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        job = self.job
        cause = f", after {job.error.type}: {job.error.message}" if job.error else "."
        return f"Job {job.id} ({job.task or job.queue}) is {job.status}{cause}"
