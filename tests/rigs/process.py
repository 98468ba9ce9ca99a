"""Servers that are a program listening on a loopback port."""

import contextlib
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from abc import abstractmethod
from typing import ClassVar

import psutil

from tests.rigs.server import Server

HOST = "127.0.0.1"
PATIENCE_SECONDS = 60


def wait_until(condition, what, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.05)


def has_ended(process):
    try:
        # A container's first process may never reap an orphan.
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill_with_children(pid):
    try:
        parent = psutil.Process(pid)
        parent.suspend()  # It must not replace the children that die first.
    except psutil.NoSuchProcess:
        return
    wait_until(lambda: has_ended(parent) or parent.status() == psutil.STATUS_STOPPED, "the server to freeze")
    family = [*parent.children(recursive=True), parent]
    # All freeze before any dies, or a client that has lost one session could still be served by another.
    for act in (psutil.Process.suspend, psutil.Process.kill):
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                act(process)
    wait_until(lambda: all(map(has_ended, family)), "the server's processes to end")


def free_port():
    # Below the ephemeral range, so that no outgoing connection takes the port while its server is down.
    for port in random.SystemRandom().sample(range(20_000, 32_000), 100):
        with contextlib.suppress(OSError), socket.create_server((HOST, port)):
            return port
    raise OSError("No loopback port is free between 20000 and 32000.")


class ProcessServer(Server):
    """A server that a test may also `crash()`, `stop()` and `start()` again, on the same port and data."""

    stop_signal: ClassVar[int] = signal.SIGTERM
    refuses_root: ClassVar[bool] = False

    port = None
    _process = None

    @abstractmethod
    def initialise(self):
        """Fill `self.directory`, before the first start."""

    @abstractmethod
    def command(self):
        """The command that runs the server in the foreground, on `HOST` and `self.port`."""

    @abstractmethod
    def is_ready(self):
        """Whether the server accepts connections."""

    @property
    def log(self):
        return self._log_file.read_text(errors="replace")

    def run(self, *command):
        """Run a set-up command as the server's user."""
        if self._spawn(command).wait() != 0:
            raise RuntimeError(f"{command[0]} failed:\n{self.log}")

    def start(self):
        if self.port is None:
            if self._user:
                shutil.chown(self.directory, self._user)
            self.initialise()
            self.port = free_port()
        self._process = self._spawn(self.command())
        wait_until(lambda: self._process.poll() is not None or self.is_ready(), "the server to start")
        if self._process.poll() is not None:
            raise RuntimeError(f"The server ended as it started:\n{self.log}")

    def stop(self):
        if self._process is None:
            return
        self._process.send_signal(self.stop_signal)
        try:
            self._process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.crash()

    def crash(self):
        """Kill the server and all its children, with no chance to clean up."""
        kill_with_children(self._process.pid)
        self._process.wait()

    @property
    def _user(self):
        return "nobody" if self.refuses_root and os.geteuid() == 0 else None

    @property
    def _log_file(self):
        return self.directory / "server.log"

    def _spawn(self, command):
        with self._log_file.open("ab") as log:
            return subprocess.Popen(
                command,
                cwd=self.directory,
                user=self._user,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
