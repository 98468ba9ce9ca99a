"""What is wrong with a worker, in words, and the loop that tells the database."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from ..spec import ProblemReports
from .schema_watch import SchemaWatch
from .services import Services

FIRST_VERSION_WITH_PROBLEMS = 2


class WorkerHealth(NamedTuple):
    """Each field is a sentence, or `None` if all is well."""

    wedged: str | None = None
    """Only a new process can mend this."""
    failing: str | None = None
    """Claims or writes fail, for now."""
    degraded: str | None = None
    """Jobs run, but something else does not work as it should."""


def merged(every: Iterable[WorkerHealth]) -> WorkerHealth:
    """Keep the first sentence of each kind."""
    return WorkerHealth(*(next(filter(None, field), None) for field in zip(*every, strict=True)))


class ProblemReporter:
    def __init__(self, services: Services, schema: SchemaWatch, health: Callable[[], WorkerHealth]) -> None:
        self._services, self._schema, self._health = services, schema, health
        self._may_be_stored = True  # An earlier process may have had this name.

    async def step(self) -> float:
        services, problem = self._services, next(filter(None, self._health()), None)
        has_column = self._schema.version >= FIRST_VERSION_WITH_PROBLEMS
        if (problem or self._may_be_stored) and has_column and isinstance(services.driver, ProblemReports):
            await services.pool.run(partial(services.driver.report_problem, services.instance_name, problem))
            self._may_be_stored = problem is not None
        return services.settings.maintenance_interval_seconds
