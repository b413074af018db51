import os
import threading
import time

import pytest

from hvacbench import InputError
from hvacbench.common import gather, start_helpers, stop_helpers


@pytest.fixture(autouse=True)
def started():
    for _, future in start_helpers(2, []):
        future.result()


def test_results_keep_their_order_and_both_processes_work():
    results = gather(lambda task: (time.sleep(0.01), task, os.getpid())[1:], range(30), jobs=2)
    assert [task for task, _ in results] == list(range(30))
    assert len({process for _, process in results}) == 2


def test_what_cannot_be_pickled_runs_here():
    lock = threading.Lock()
    assert gather(lambda _: (time.sleep(0.01), lock.locked())[1], range(10), jobs=2) == [False] * 10


def test_a_helper_that_grows_is_not_restarted():
    def grow(_):
        vars(os).setdefault("ballast", b"x" * 400_000_000 if os.getpid() != here else b"")
        time.sleep(0.3)
        return os.getpid()

    here = os.getpid()
    try:
        assert len(set(gather(grow, range(16), jobs=2))) == 2
    finally:
        del os.ballast
        stop_helpers()


def test_a_helper_that_dies_is_reported_and_replaced():
    here = os.getpid()
    with pytest.raises(InputError, match="worker process stopped"):
        gather(lambda _: time.sleep(0.05) if os.getpid() == here else os._exit(1), range(40), jobs=2)
    assert gather(abs, [-1, -2], jobs=2) == [1, 2]
