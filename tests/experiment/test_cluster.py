"""A real scheduler and two worker processes, on loopback, each in a folder of its own."""

import json
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest

import hvacbench

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path_factory):
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0"]
        processes.append(subprocess.Popen(command, cwd=tmp_path_factory.mktemp("node"), stderr=subprocess.DEVNULL))

    try:
        contact = tmp_path_factory.mktemp("contact") / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", str(contact))
        while not (contact.exists() and contact.read_text(encoding="utf-8").endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.05)
        address = json.loads(contact.read_text(encoding="utf-8"))["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", "2", "--no-nanny")
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_the_numbers_equal_a_local_run_even_when_a_worker_is_killed(cluster, table, config_for):
    address, _, *workers = cluster
    config = config_for(table, ["ann", "svm", {"jade-ann": {"generations": 30}}], folds=6, repeats=2)
    local = hvacbench.run(config, jobs=1).predictions

    def kill_one_midway(done, total):
        if done == total // 4:
            workers[0].kill()

    for progress in (None, kill_one_midway):
        remote = hvacbench.run(config, cluster=address, progress=progress).predictions
        pd.testing.assert_frame_equal(remote, local, check_exact=True)
    assert workers[0].wait(5) != 0


def test_a_lost_scheduler_gets_one_message(cluster, root, tmp_path):
    address, scheduler, *_ = cluster
    command = [sys.executable, "-m", "hvacbench", "run", root / "configs/chiller.yaml", "--cluster", address]
    with subprocess.Popen([*command, "--out", tmp_path], stderr=subprocess.PIPE, encoding="utf-8") as process:
        while not list(tmp_path.glob(".hvacbench/fits/*")) and process.poll() is None:
            time.sleep(0.05)
        scheduler.kill()
        messages = process.communicate(timeout=120)[1]
    assert "Traceback" not in messages
    assert messages.splitlines()[-1].startswith(f"--cluster {address}: ")


def test_an_unreachable_scheduler_is_a_clear_error(table, config_for):
    with socket.socket() as reserved:  # Ours, and not listening.
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(hvacbench.InputError, match="no Dask scheduler answers"):
            hvacbench.run(config_for(table), cluster=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")
