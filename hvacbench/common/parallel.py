"""Sharing tasks between this process and joblib's worker processes on the other cores.

This process works from the first moment, and a worker joins once it has started. That is why the queue is hand-written:
under `joblib.Parallel` the caller waits while its workers import their libraries. On two cores, that took a small `fit`
from 1.1 to 2.0 s, `sensitivity` from 1.6 to 2.8 s, and the building example from 4.2 to at least 5.5 s.
Workers are spawned, never forked, and kept for the next call.
"""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing import Pipe
from queue import SimpleQueue
from typing import Any, TypeVar

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor, process_executor

from hvacbench.common.errors import InputError
from hvacbench.common.process import ONE_THREAD, prepare_process

Task = TypeVar("Task")
Result = TypeVar("Result")

IDLE_SECONDS = 120
_workers: list[ProcessPoolExecutor] = []
_LIFELINE, _HELD_END = Pipe(duplex=False)
"""Nothing is sent. The system closes the held end when this process dies, however it dies, and on Windows too."""


def _prepare_worker(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and stop if the parent is killed."""

    def stop_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    prepare_process()
    # joblib takes the libraries and tables that a worker loads for a leak, and would restart it with a warning.
    process_executor._MAX_MEMORY_LEAK_SIZE = float("inf")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=stop_with_parent, daemon=True).start()


def _import_all(modules: Sequence[str]) -> None:
    for module in modules:
        import_module(module)


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A child inherits this, which keeps a Ctrl-C during its start-up from printing a traceback."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def start_workers(jobs: int | None, modules: Sequence[str]) -> list[tuple[ProcessPoolExecutor, Future[None]]]:
    """Have `jobs - 1` workers (default: one for each other core) import `modules`, without waiting for them."""
    wanted = (cpu_count() if jobs is None else min(jobs, 4 * cpu_count())) - 1
    while len(_workers) < wanted:
        _workers.append(
            ProcessPoolExecutor(
                1, timeout=IDLE_SECONDS, initializer=_prepare_worker, initargs=[_LIFELINE], env=ONE_THREAD
            )
        )
    try:
        with _deaf_to_ctrl_c():
            return [(worker, worker.submit(_import_all, modules)) for worker in _workers[: max(wanted, 0)]]
    except BrokenExecutor:  # One was killed while idle.
        stop_workers()
        return start_workers(jobs, modules)


def stop_workers() -> None:
    while _workers:
        _workers.pop().shutdown(kill_workers=True)


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    finished: Callable[[int, Result], None],
    jobs: int | None = None,
    modules: Sequence[str] = (),
) -> None:
    """Apply `function` to each task. `finished` gets each position and result as it comes, one call at a time."""
    waiting, recording = deque(range(len(tasks))), threading.Lock()
    handed_back: SimpleQueue[int | Exception | None] = SimpleQueue()  # Per task: to redo here, fatal, or done.

    def record(position: int, result: Result) -> None:
        with recording:
            finished(position, result)

    def take() -> int | None:
        with suppress(IndexError):
            return waiting.popleft()
        return None

    def feed(worker: ProcessPoolExecutor, started: Future[None]) -> None:
        while started.exception() is None and (position := take()) is not None:
            try:
                handed_back.put(delegate(worker, position))
            except Exception as error:
                waiting.clear()
                handed_back.put(error)

    def delegate(worker: ProcessPoolExecutor, position: int) -> int | None:
        try:
            result = worker.submit(function, tasks[position]).result()
        except BrokenExecutor as error:
            raise InputError("a worker process stopped, most likely for lack of memory. Try --jobs 1.") from error
        except Exception:  # The task cannot be pickled, or fails; run here, it works or fails in plain view.
            return position
        record(position, result)
        return None

    for worker in start_workers(min(jobs or cpu_count(), len(tasks)), modules):
        for _ in range(2):  # One task waits behind the running one, so that the worker never idles.
            threading.Thread(target=feed, args=worker, daemon=True).start()
    try:
        for _ in tasks:
            step = handed_back.get() if (own := take()) is None else own
            if isinstance(step, Exception):
                raise step
            if step is not None:
                record(step, function(tasks[step]))
    except BaseException:
        waiting.clear()
        stop_workers()
        raise


def map_tasks(
    function: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None = None, modules: Sequence[str] = ()
) -> list[Result]:
    """Like `map`, on all cores."""
    results: list[Any] = [None] * len(tasks)
    run_tasks(function, tasks, results.__setitem__, jobs, modules)
    return results
