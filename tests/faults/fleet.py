"""The application's processes, and how each of them ended."""

import os
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager

from tests.released.checkout import environment
from tests.rigs.process import PATIENCE_SECONDS, wait_until
from tests.rigs.servers import REPOSITORY


class Fleet:
    """A survivor is a worker that is never killed. New processes run from `checkout`, if it is set."""

    def __init__(self, queue_url, database_url, folder, chance, variables):
        self._arguments, self._folder, self._chance = [queue_url, database_url, folder], folder, chance
        self._environment, self.checkout = variables, None
        self.running = {"worker": [], "producer": [], "survivor": []}
        self.deaths = []

    def __enter__(self):
        return self

    def __exit__(self, *exc_info):
        for processes in self.running.values():
            for process in processes:
                process.kill()
                process.wait()

    def start(self, role, count=1):
        for _ in range(count):
            seed = str(self._chance.getrandbits(64))
            with (self._folder / f"{role}s.log").open("ab") as log:
                command = [sys.executable, "-m", "tests.faults.application", role, *self._arguments, seed]
                variables = (environment(self.checkout) if self.checkout else os.environ) | self._environment
                process = subprocess.Popen(
                    command, cwd=self.checkout or REPOSITORY, env=variables, stderr=log
                )
            self.running[role].append(process)
        wait_until(lambda: all(map(self._has_started, self.running[role])), f"a {role} to start")

    def end(self, role, process, how):
        """Kill a process, or ask it to stop. It must not have ended by itself, or end with an error."""
        process.send_signal(how)
        process.send_signal(signal.SIGCONT)
        if process.wait(PATIENCE_SECONDS) != (-how if how == signal.SIGKILL else 0):
            self.deaths.append(f"A {role} ended with code {process.returncode}.")
        self.running[role].remove(process)

    def stop_all(self, role):
        for process in self.running[role].copy():
            if process.poll() == 0:
                self.deaths.append(f"A {role} stopped unasked.")
            self.end(role, process, signal.SIGTERM)

    @contextmanager
    def holding(self, role):
        for process in self.running[role]:
            process.send_signal(signal.SIGSTOP)
        yield
        for process in self.running[role]:
            process.send_signal(signal.SIGCONT)

    def journals(self):
        """Map each kind of note to its numbers."""
        notes = defaultdict(list)
        for journal in self._folder.glob("*.journal"):
            for kind, number in map(str.split, journal.read_text().splitlines()):
                notes[kind].append(int(number))
        return notes

    def _has_started(self, process):
        journal = self._folder / f"{process.pid}.journal"
        return process.poll() is not None or (journal.exists() and journal.stat().st_size > 0)
