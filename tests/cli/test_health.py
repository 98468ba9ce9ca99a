"""What `--health-port` serves."""

import os
import signal
import socket
import sys
from pathlib import Path

import pytest

from portqueue.spec import ServerUrl
from tests.rigs.process import wait_until
from tests.rigs.proxy import Proxy


@pytest.mark.parametrize("processes", [[], ["--processes", "1"]], ids=["alone", "supervised"])
def test_a_worker_is_ready_until_it_is_told_to_stop(pq, start_worker, processes):
    pq.add_job("held")
    worker = start_worker("--health-port", "0", *processes)
    worker.wait_until_ready()
    assert worker.get("/livez") == worker.get("/healthz?verbose") == (200, "live\n")
    assert worker.get("/")[0] == 404

    assert worker.get("/metrics")[0] == 500
    Path("metrics.txt").write_text("orders_total 7\n")
    assert worker.get("/metrics") == (200, "orders_total 7\n")

    wait_until(Path("started").exists, "the job's start")
    worker.process.terminate()
    worker.wait_for_log("Stopping when")
    assert (worker.get("/readyz"), worker.get("/livez")[0]) == ((503, "Stopping.\n"), 200)
    Path("release").touch()
    assert worker.wait() == 0
    assert "Traceback" not in worker.log
    assert not list(Path().glob("portqueue-worker-*"))


@pytest.mark.parametrize("engine", ["postgres"])
def test_without_its_database_a_worker_is_live_but_not_ready(url, start_worker):
    unready = (503, "The database does not answer.\n")
    with Proxy(url) as proxy:
        worker = start_worker("--health-port", "0", "--database", proxy.url)
        worker.wait_until_ready()
        proxy.silence()
        assert worker.get("/readyz") == unready
    assert (worker.get("/readyz"), worker.get("/livez")[0]) == (unready, 200)
    with proxy:
        worker.wait_until_ready()


def test_a_child_that_has_stopped_turning_fails_both_probes(url, start_worker):
    worker = start_worker("--health-port", "0", "--processes", "1")
    worker.wait_until_ready()
    os.kill(worker.consumers()[0], signal.SIGSTOP)
    (beat,) = Path().glob("portqueue-worker-*/*.beat")

    def fails_once_the_beat_is_old(path):
        os.utime(beat, (0, 0))
        return worker.get(path)[0] == 503

    wait_until(lambda: all(map(fails_once_the_beat_is_old, ["/livez", "/readyz"])), "failing probes")


def test_a_port_in_use_is_one_line(url, start_worker):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        worker = start_worker("--health-port", str(taken.getsockname()[1]))
        assert worker.wait() == 1
    (line,) = worker.log.splitlines()
    assert "Change --health-port" in line


@pytest.mark.parametrize("engine", ["mariadb"])
def test_a_worker_is_ready_though_the_first_of_its_hosts_is_silent(url, start_worker):
    with Proxy(url) as mute:
        mute.drops_new = True
        gone, there = (ServerUrl.parse(each).hosts for each in (mute.url, url))
        hosts = url.replace(there, f"{gone},{there}")
        start_worker("--health-port", "0", "--database", hosts).wait_until_ready()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can time out unacknowledged data.")
@pytest.mark.parametrize("engine", ["postgres"])
def test_a_supervisor_is_ready_again_after_a_machine_has_vanished(url, start_worker):
    with Proxy(url) as first:
        gone, there = (ServerUrl.parse(each).hosts for each in (first.url, url))
        hosts = url.replace(there, f"{gone},{there}")
        worker = start_worker("--health-port", "0", "--processes", "1", "--database", hosts)
        worker.wait_until_ready()
        first.vanish()
        assert worker.get("/readyz")[0] == 503
        worker.wait_until_ready()
