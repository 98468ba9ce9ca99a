"""Run the benchmarks, on a machine that is doing nothing else."""

import argparse
import asyncio
import itertools
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks import dashboard, features, growth, migration, players, report, scale
from benchmarks.databases import Databases
from benchmarks.features import plain
from benchmarks.plan import TRIALS
from tests.rigs.redis import RedisServer


def main():
    parser = argparse.ArgumentParser(prog="scripts/run.py benchmark", description=__doc__)
    parser.add_argument("--runs", type=int, help="how often to measure each (default: 3, or 1 with --growth)")
    parser.add_argument(
        "--only", type=re.compile, default="", help='a pattern for "trial/contender", such as "drain 10/"'
    )
    parser.add_argument(
        "--python", default="3.12", help="the contenders' interpreter; Oban needs 3.12 or later"
    )
    parser.add_argument("--chart", type=Path, help="write the drain rates to this SVG file")
    parser.add_argument(
        "--dashboard", action="store_true", help='time its pages instead; --only takes "engine/shape"'
    )
    parser.add_argument(
        "--features", action="store_true", help='measure what each feature costs instead; try --only "^tasks"'
    )
    parser.add_argument(
        "--released", action="store_true", help="of those, only compare plain jobs with the released commit"
    )
    parser.add_argument(
        "--scale", type=float, default=1, help="multiply the sizes of --features, to try its scenarios out"
    )
    parser.add_argument(
        "--migration",
        action="store_true",
        help="time an upgrade of a million jobs instead; --only takes engines",
    )
    parser.add_argument(
        "--growth",
        action="store_true",
        help='time each operation at tenfold size instead; --only takes "engine/sizes" or "engine/waiters"',
    )
    parser.add_argument(
        "--clusters",
        action="store_true",
        help='measure failovers instead; --only takes a cluster, "tenants", "citus" or "sizes"',
    )
    options = parser.parse_args()
    options.runs = options.runs or (1 if options.growth else 3)
    for chosen, study in (
        (options.dashboard, dashboard),
        (options.migration, migration),
        (options.growth, growth),
        (options.clusters, scale),
    ):
        if chosen:
            with Databases() as databases:
                study.main(databases, options.only, options.runs)
            return
    if options.features or options.released:
        with tempfile.TemporaryDirectory() as folder:
            setting = features.Setting(Path(folder), options.scale)
            scenarios = list((features if options.features else plain).scenarios(setting))
            trials = choose(
                parser, {each.trial.name: each.trial for each in scenarios}.values(), options.only
            )
            if any(player.checkout is None for trial in trials for player in trial.players):
                players.install(options.python)
            samples = measure(trials, options.runs)
        print(features.table(scenarios, samples))
        return
    trials = choose(parser, TRIALS, options.only)
    on_redis = any(player.engine == "redis" for trial in trials for player in trial.players)
    if on_redis and not RedisServer.is_installed():
        parser.error(f"Celery and Dramatiq need {RedisServer.install_hint}.")
    players.install(options.python)
    samples = measure(trials, options.runs)
    print(report.figures(samples), report.targets(samples), sep="\n\n")
    if options.chart:
        options.chart.write_text(report.chart(samples), encoding="utf-8")


def choose(parser, trials, pattern):
    chosen = [
        trial._replace(players=matching)
        for trial in trials
        if (matching := [each for each in trial.players if pattern.search(f"{trial.name}/{each.name}")])
    ]
    if not chosen:
        parser.error(f"--only matches nothing. The trials are: {', '.join(trial.name for trial in trials)}.")
    return chosen


def measure(trials, runs):
    """Take turns, and reverse the order in every other run, so that a drifting machine affects all alike."""
    samples = defaultdict(list)
    with Databases() as databases:
        for run, trial in itertools.product(range(runs), trials):
            for player in reversed(trial.players) if run % 2 else trial.players:
                with getattr(databases, player.engine or trial.engine)() as database:
                    figures = asyncio.run(trial.measure(database, player))
                shown = ", ".join(f"{report.number(value)} {unit}" for unit, value in figures.items())
                print(f"{run + 1}/{runs} {trial.name}/{player.name}: {shown}", file=sys.stderr)
                for unit, value in figures.items():
                    samples[trial.name, player.name, unit].append(value)
    return samples


main()
