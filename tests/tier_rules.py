"""The tier of each test, and why. A `tier` marker on a test can only move it to a later one.

The default tier is for every change, so it needs no server but PostgreSQL and starts few processes. CI runs
each test wherever its result can differ. The rest repeats a test on a target that shares the code with one
that CI covers. Each list below holds parts of test ids.
"""

import inspect

DEFAULT, CI, ALL = TIERS = ["default", "ci", "all"]

DEFAULT_TARGETS = {None, "sqlite", "postgres"}

# CI runs the whole conformance suite on these.
MAIN_ENGINES = {"sqlite", "postgres", "mariadb"}

# What lies above the driver is the same on all engines, so by default only SQLite runs all of it.
CONFORMANCE_BY_DEFAULT = {
    "sqlite": ["/test_"],
    # Its own SQL, and what SQLite lacks: concurrent writers, and notices from the server.
    "postgres": ["/test_driver_", "/test_keys.py", "/test_busy_queues.py", "/test_waking.py"],
}

WAITS_AND_PLACES = [
    "test_a_workflow_waits_three_ways",
    "test_cancelling_a_job_cancels_its_children",
    "test_a_dead_workers_place_comes_back",
    "test_a_cancel_that_commits_late_keeps_the_place",
    "test_a_burst_runs_once_with_its_last_payload",
    "test_the_job_waits_for_the_transaction_of_a_repeat",
]

# These reach the statements of features that `test_driver_` leaves to the client's tests.
NEWER_STATEMENTS = [
    "/test_labels.py",
    "test_skipped_delays_add_up",
    "test_all_that_handlers_and_hooks_do_stays",
    "test_progress_shows_while_the_job_runs",
    "test_failed_runs_are_kept_through_a_retry",
    "test_an_unknown_task_keeps_its_attempts",
    "test_a_changed_schedule_does_not_flap",
    "test_a_snoozing_job_frees_its_slot",
    "test_groups_take_turns_and_priority_counts_within_one",
    "test_jobs_with_no_group_have_no_limit_or_order",
    "test_a_stored_limit_takes_the_place",
    "test_get_groups_lists",
    "test_each_limit_is_named_and_counted",
    "test_an_ordered_group_names_the_job_that_is_first",
    "test_retrying_the_cause_puts_back",
    "test_retention_keeps_a_parent",
    "test_parents_and_dependents_are_counted",
    "test_each_wait_of_a_workflow_is_named",
    "test_a_delay_still_holds_and_expiry_counts",
    "test_a_checkpoint_commits_with",
    *WAITS_AND_PLACES,
]

CLAIMING = ["/test_driver_claims.py", "/test_driver_outcomes.py"]

PROBES = ["test_another_clients_delayed_job_brings", "test_held_back_jobs_cause_no_claims"]

CONFORMANCE_IN_CI = {
    # PostgreSQL's SQL, but a session lasts for one transaction and hears no notices.
    "pgbouncer": [
        "/test_driver_schema.py",
        "/test_driver_claims.py",
        "/test_spread_claims.py",
        "/test_transactions.py",
        "/test_waking.py",
    ],
    # PostgreSQL's SQL, but all take turns on one connection.
    "pglite": ["/test_driver_schema.py", "/test_transactions.py", "/test_waking.py", "/test_sync.py"],
    # MariaDB's driver, but another server's planner, locks and collations.
    "mysql": [*CLAIMING, "/test_driver_keys.py", "/test_content.py", *PROBES, *NEWER_STATEMENTS],
    # Its own claim and dialect. The other statements are portable, and tests/oracle checks their forms.
    "oracle": [*CLAIMING, "/test_content.py", "/test_labels.py", *WAITS_AND_PLACES],
}

# Of the adapter suite, what can differ from one engine to the next for the same client library.
ADAPTER_BY_ENGINE = [
    "test_a_commit_stores_the_order_and_the_job",
    "test_a_rollback_stores_neither",
    "test_an_add_rolls_back_with_its_savepoint",
    "test_the_adapter_counts_changed_rows",
    "test_awkward_text_comes_back_equal",
    "test_long_text_comes_back_equal",
    "test_unfit_objects_are_refused",
    "test_missing_tables_name_the_command_that_makes_them",
]
ADAPTER_BY_DEFAULT = ADAPTER_BY_ENGINE[:2]

# CI runs the whole adapter suite for a client on the first of these that it supports.
ADAPTER_HOMES = ["postgres", "sqlite", "mariadb"]

# These go through the same adapter as a client that runs the whole suite.
ADAPTER_VARIANTS = [
    "ScopedSession::",
    "SqlModel::",
    "TestFlaskSqlAlchemy::",
    "TestServerSideBinding::",
    "TestPeeweeOnPsycopg2::",
    "TestBlockingPrisma::",
]

NOT_BY_DEFAULT = [
    # They wait out several locks, or play hundreds of random steps.
    "test_a_job_that_lasts_ten_locks",
    "test_a_stopping_worker_keeps_its_lock",
    "test_random_histories_agree_with_the_model",
    "test_any_payload_reaches_the_handler",
    "outages/test_sqlite_write_lock.py",
    # They load the database with many thousands of rows or jobs.
    "costs/test_plans.py",
    "costs/test_limited_plans.py",
    "outages/test_leaks.py",
    "tests/faults/",
    # They start a server of their own, a browser or Node.js.
    "outages/test_crashes.py",
    "outages/test_refused_writes.py",
    "rigs/test_servers.py",
    "test_notify_is_lost_in_pgbouncer",
    "test_a_database_of_the_same_name_on_another_server",
    "dashboard/browser/",
    "prisma",
    # Most of their time goes to starting Python, often several times for one test.
    "conformance/test_isolation.py",
    "cli/test_isolation.py",
    "conformance/test_process_limits.py",
    "conformance/test_process_migrations.py",
    "conformance/test_process_scripts.py",
    "conformance/test_process_workflows.py",
    "cli/test_errors.py::test_a_reader_that_leaves_early",
    "cli/test_health.py",
    "cli/test_reload.py",
    "cli/test_signals.py",
    "cli/test_terminal.py",
    "cli/test_worker.py::test_a_worker_that_cannot_start",
    "cli/test_worker.py::test_django",
    "cli/test_worker.py::test_the_log",
    "dashboard/test_access.py::test_the_command",
    "telemetry/test_worker_metrics.py",
    "test_broken_drivers.py",
    "tests/django_app/",
    "test_example_fastapi.py",
    "test_pytest_fixtures.py",
    "test_the_code_runs",
    "released/test_side_by_side.py",
    "tests/clusters/",
]

NOT_IN_CI = [
    # Each keeps both cores busy for long. CI strikes with the same faults on PostgreSQL, and has shorter
    # tests of contention on MySQL and MariaDB.
    "test_nothing_is_lost[sqlite]",
    "test_nothing_is_lost[mariadb]",
    "test_the_checks_catch_a_driver_with_no_fence",
    "test_eight_workers_drain_beside_four_producers",
    # The same driver passes these on MariaDB, and MySQL's server is slow to set up and to load.
    "test_a_server_with_careless_settings[mysql]",
    "test_adding_claiming_and_pruning_at_once_raises_nothing[mysql-20000]",
    # Long soaks, of which CI runs the one on PostgreSQL.
    "test_jobs_idle_polls_and_reconnects_leave_nothing_behind[sqlite]",
    "test_jobs_idle_polls_and_reconnects_leave_nothing_behind[mariadb]",
    # CI runs the released Django project's own tests on each engine, and these on one.
    "test_its_tests_pass_in_parallel[sqlite]",
    "test_it_serves_from_a_preloading_gunicorn[sqlite]",
    # Prefix and placeholders change no statement's form, and CI checks one pair of them.
    "only_the_emulator_takes[-",
    "only_the_emulator_takes[pq_-format]",
    # Each starts pytest or builds an environment, to show what a neighbour in CI shows for another case.
    "is_caught[lockless-postgres]",
    "test_a_driver_that_writes_outside_the_transaction_is_caught",
    "test_a_sound_driver_passes_the_same_tests",
    "test_a_named_file_runs_on_every_engine",
    "test_a_given_database_gets_the_whole_suite",
    "test_the_example_runs_a_job_beside_a_plugin",
    "test_the_django_extra_gives_the_app",
    # CI has one failover, on plain streaming replication. The other clusters take minutes.
    "clusters/test_citus.py",
    "[patroni",
    "[galera",
    "[group_replication",
    # The bytes reach the same server as on PostgreSQL.
    "test_any_payload_reaches_the_handler_and_comes_back_as_its_result[pg",
]


# Each test here makes tables or starts processes. CI runs it on the targets named, and on none.
ONLY_ON_IN_CI = {
    "tests/migrations/": MAIN_ENGINES,
    "tests/costs/": MAIN_ENGINES,
    "tests/test_round_trips.py": MAIN_ENGINES,
    "test_jobs_read_back_whole": MAIN_ENGINES,
    "test_a_worker_takes_up_where_the_old_one_stopped": MAIN_ENGINES,
    # What these show is decided above the driver.
    "released/test_new_features.py": {"postgres"},
    "released/test_workflows.py": {"postgres"},
    "test_a_shutdown_amid_connecting": {"postgres"},
}


def _among(test, parts):
    return any(part in test.nodeid for part in parts)


def _conformance_tier(test, target):
    if _among(test, CONFORMANCE_BY_DEFAULT.get(target, [])):
        return DEFAULT
    if target is None or target in MAIN_ENGINES or _among(test, CONFORMANCE_IN_CI.get(target, [])):
        return CI
    return ALL


def _adapter_suite_tier(test, target):
    is_awaited = test.callspec.params.get("style") != "sync"
    if is_awaited and target in DEFAULT_TARGETS and _among(test, ADAPTER_BY_DEFAULT):
        return DEFAULT
    engines = inspect.getattr_static(test.cls, "url").servers
    home = next((engine for engine in ADAPTER_HOMES if engine in engines), None)
    if target == home and not _among(test, ADAPTER_VARIANTS):
        return CI
    # A client talks to MySQL as it does to MariaDB, so one of the two gets the full list.
    is_second = target == "mysql" and "mariadb" in engines
    return CI if is_awaited and _among(test, ADAPTER_BY_DEFAULT if is_second else ADAPTER_BY_ENGINE) else ALL


def tier_by_rules(test, target):
    """The tier of a pytest item that runs on `target`, which is a key of `ENGINES` or `None`."""
    if _among(test, NOT_IN_CI):
        return ALL
    if target and any(part in test.nodeid and target not in kept for part, kept in ONLY_ON_IN_CI.items()):
        return ALL
    if test.path.parent.name == "conformance":
        tier = _conformance_tier(test, target)
    elif test.path.parent.name == "adapters" and test.function.__module__.startswith("portqueue."):
        tier = _adapter_suite_tier(test, target)
    else:
        tier = DEFAULT if target in DEFAULT_TARGETS or test.path.parent.name == "unit" else CI
    return CI if tier == DEFAULT and _among(test, NOT_BY_DEFAULT) else tier
