import os
import subprocess
import sys
import threading
import time

import numpy  # noqa: F401 - loads a BLAS.
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from hvacbench import InputError
from hvacbench.common import in_threads, map_tasks, one_thread, start_workers, stop_workers


@pytest.fixture(autouse=True)
def started():
    for _, future in start_workers(2, []):
        future.result()


def test_results_keep_their_order_and_both_processes_work():
    results = map_tasks(lambda task: (time.sleep(0.01), task, os.getpid())[1:], range(30), jobs=2)
    assert [task for task, _ in results] == list(range(30))
    assert len({process for _, process in results}) == 2


def test_what_cannot_be_pickled_runs_here():
    lock = threading.Lock()
    assert map_tasks(lambda _: (time.sleep(0.01), lock.locked())[1], range(10), jobs=2) == [False] * 10


def test_a_worker_that_grows_is_not_restarted():
    def grow(_):
        vars(os).setdefault("ballast", b"x" * 400_000_000 if os.getpid() != here else b"")
        time.sleep(0.3)
        return os.getpid()

    here = os.getpid()
    try:
        assert len(set(map_tasks(grow, range(16), jobs=2))) == 2
    finally:
        del os.ballast
        stop_workers()


def test_a_worker_that_dies_is_reported_and_replaced():
    here = os.getpid()
    with pytest.raises(InputError, match="worker process stopped"):
        map_tasks(lambda _: time.sleep(0.05) if os.getpid() == here else os._exit(1), range(40), jobs=2)
    assert map_tasks(abs, [-1, -2], jobs=2) == [1, 2]


def test_a_script_needs_no_main_guard_and_its_workers_die_with_it(tmp_path):
    (script := tmp_path / "unguarded.py").write_text(
        "import os, time\n"
        "from hvacbench.common import start_workers\n"
        "[(worker, _)] = start_workers(2, [])\n"
        "print(worker.submit(os.getpid).result(), flush=True)\n"
        "worker.submit(time.sleep, 100).result()\n",
        encoding="utf-8",
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent:
        assert psutil.Process(int(parent.stdout.readline())) in psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
        assert parent.communicate(timeout=30)[0] == b""  # Returns only once the worker has let go of the pipe.


def test_threads_keep_the_order_and_leave_the_users_own_limits_as_they_were():
    def work(number):
        with one_thread():
            time.sleep(number % 3 / 1000)
        return number, {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(3, "blas"):
        assert list(in_threads(work, range(30))) == [(number, {1}) for number in range(30)]
        assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {3}
    with one_thread():
        assert set(in_threads(lambda _: threading.get_ident(), range(5))) == {threading.get_ident()}
