from tests.stored.loading import pq, upgraded  # noqa: F401
