"""Run the fault harness on servers of its own."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.faults import harness
from tests.rigs import ENGINES
from tests.rigs.clusters import CLUSTERS

CHOICES = ["sqlite", "postgres", "mariadb", "mysql", *CLUSTERS]

parser = argparse.ArgumentParser(prog="scripts/run.py faults", description=__doc__)
parser.add_argument("--engines", nargs="+", choices=CHOICES, default=CHOICES[:3])
parser.add_argument("--first-seed", type=int, default=1)
parser.add_argument("--seeds", type=int, default=1, help="how many seeds to run in a row")
parser.add_argument(
    "--long", action="store_true", help="100,000 jobs and 100 faults, or ten times both on a cluster"
)
parser.add_argument("--only", metavar="FAULT", help="the one kind of fault to use, such as jump_clock")
options = parser.parse_args()

for engine in options.engines:
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        folder = Path(tempfile.mkdtemp(prefix="portqueue-faults-"))
        if engine in CLUSTERS:
            size = harness.LONG_ON_A_CLUSTER if options.long else harness.ON_A_CLUSTER
        else:
            size = harness.LONG if options.long else harness.FULL
        with (ENGINES | CLUSTERS)[engine]() as server:
            report = harness.run(server, folder, seed, only=options.only, **size)
        print(f"{engine}, seed {seed}: {report}\n{dict(report.faults)}", flush=True)
        if report.broken:
            sys.exit(f"The logs and journals are in {folder}.")
        shutil.rmtree(folder)
