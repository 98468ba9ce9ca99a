import dataclasses
from datetime import UTC, datetime, timedelta

import pytest

from portqueue import (
    Backoff,
    BackoffStrategy,
    InvalidOptionsError,
    JobOptions,
    JobStatus,
    Limiter,
    NewJob,
    Retention,
    Retry,
    Schedule,
    SystemLimiter,
)
from portqueue.spec import DriverConfig

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
NOT_DURATIONS = [-0.001, float("nan"), float("inf"), "5", True, timedelta(seconds=-5), 10**400]
NOT_COUNTS = [0, -1, 1.5, "2", True, 2**31]

REFUSED = {
    (Retry, "max_attempts"): [*NOT_COUNTS, None],
    (Retry, "delay_seconds"): NOT_DURATIONS,
    (Retry, "backoff"): ["EXPONENTIAL"],
    (Backoff, "strategy"): ["LINEAR", None],
    (Backoff, "factor"): [0.5, float("nan"), "2"],
    (Backoff, "max_delay_seconds"): NOT_DURATIONS,
    (Backoff, "jitter"): [0.5, None],
    (Schedule, "start_after_seconds"): NOT_DURATIONS,
    (Schedule, "start_at"): [
        NOON.replace(tzinfo=None),
        NOON.date(),
        NOON.isoformat(),
        NOON.replace(year=1969),
    ],
    (JobOptions, "priority"): [2**31, -(2**31) - 1, 1.0, True],
    (JobOptions, "retry"): [3],
    (JobOptions, "timeout_seconds"): [*NOT_DURATIONS, 0],
    (JobOptions, "expire_in_seconds"): [*NOT_DURATIONS, 0],
    (NewJob, "queue"): ["", "x" * 256, "\x00", "\udc80", b"emails", None],
    (Limiter, "concurrency"): NOT_COUNTS,
    (Limiter, "batch_size"): NOT_COUNTS,
    (Limiter, "poll_interval_seconds"): [*NOT_DURATIONS, 0],
    (Limiter, "lock_duration_seconds"): [*NOT_DURATIONS, 0],
    (Limiter, "rate_max"): [10],
    (Limiter, "rate_duration_seconds"): [60],
    (SystemLimiter, "max_cpu_percent"): [-1, 101],
    (Retention, "ttl_seconds"): NOT_DURATIONS,
    (DriverConfig, "table_prefix"): ["pq; DROP TABLE x", "pq_\n", "1st", "é", "x" * 41, None],
    (DriverConfig, "schema"): ["", 'a"b', "a.b", "x" * 64],
    (DriverConfig, "pool_size"): NOT_COUNTS,
}


@pytest.mark.parametrize(("kind", "field"), REFUSED)
def test_a_bad_value_is_refused_by_name(kind, field):
    for value in REFUSED[kind, field]:
        with pytest.raises(InvalidOptionsError, match=field):
            kind(**{field: value})


@pytest.mark.parametrize("value", ["x" * 1_000_000, 10**4000], ids=["text", "number"])
def test_a_refusal_stays_short_whatever_the_value(value):
    with pytest.raises(InvalidOptionsError) as raised:
        NewJob(value)
    assert len(str(raised.value)) < 300


@pytest.mark.parametrize("kind", [Retry, Backoff, Schedule, JobOptions, Limiter, SystemLimiter])
def test_options_are_frozen_and_keyword_only(kind):
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(kind(), dataclasses.fields(kind)[0].name, 1)
    with pytest.raises(TypeError, match="positional"):
        kind(1)


def test_defaults_are_the_documented_ones():
    assert dataclasses.astuple(Limiter()) == (1, None, 5, 30, None, None)
    assert dataclasses.astuple(Retry()) == (1, 0, None)
    assert dataclasses.astuple(Backoff()) == (BackoffStrategy.EXPONENTIAL, 2, None, False)
    assert Retention(ttl_seconds=1).statuses == (JobStatus.COMPLETED, JobStatus.CANCELLED, JobStatus.EXPIRED)


def test_a_schedule_takes_a_delay_or_a_time_but_not_both():
    with pytest.raises(InvalidOptionsError, match="not both"):
        Schedule(start_after_seconds=0, start_at=NOON)


def test_enum_values_may_be_typed_as_text_in_any_case():
    assert Backoff(strategy="fixed").strategy is BackoffStrategy.FIXED
    assert Retention(ttl_seconds=1, statuses=" failed").statuses == (JobStatus.FAILED,)


@pytest.mark.parametrize("status", [JobStatus.PENDING, JobStatus.ACTIVE, JobStatus.RETRY, "STALLED"])
def test_retention_takes_only_finished_statuses(status):
    with pytest.raises(InvalidOptionsError, match="statuses"):
        Retention(ttl_seconds=1, statuses=[status])


def test_a_refused_time_is_shown_whole():
    naive = NOON.replace(tzinfo=None, microsecond=123456)
    with pytest.raises(InvalidOptionsError) as refusal:
        Schedule(start_at=naive)
    assert repr(naive) in str(refusal.value)
