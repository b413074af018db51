"""Sharing tasks between this process and helper processes on the other cores.

This process works from the first moment, and a helper joins once it has started. So a short job never waits for a
helper's imports, and a long one uses every core. Helpers are spawned, never forked, and kept for the next call.
"""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from importlib import import_module
from queue import SimpleQueue
from typing import Any, TypeVar

from loky import ProcessPoolExecutor, cpu_count

from hvacbench.common.errors import InputError
from hvacbench.common.process import ONE_THREAD, prepare_process

Task = TypeVar("Task")
Result = TypeVar("Result")

IDLE_SECONDS = 120
# loky takes the libraries that a helper loads for a memory leak, and would restart it with a warning.
_ENVIRONMENT = ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
_helpers: list[ProcessPoolExecutor] = []


def _leave_with(parent: int) -> None:
    """Runs in each helper: leave Ctrl-C to the parent, and stop if the parent is killed."""

    def watch(first_seen: int) -> None:
        while os.getppid() == first_seen:
            time.sleep(0.5)
        os._exit(1)

    prepare_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, args=[parent if os.name == "posix" else os.getppid()], daemon=True).start()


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


def start_helpers(jobs: int | None, modules: Sequence[str]) -> list[tuple[ProcessPoolExecutor, Future[None]]]:
    """Have `jobs - 1` helpers (default: one for each other core) import `modules`, without waiting for them."""
    wanted = (cpu_count() if jobs is None else min(jobs, 4 * cpu_count())) - 1
    while len(_helpers) < wanted:
        _helpers.append(
            ProcessPoolExecutor(
                1, timeout=IDLE_SECONDS, initializer=_leave_with, initargs=[os.getpid()], env=_ENVIRONMENT
            )
        )
    try:
        with _deaf_to_ctrl_c():
            return [(helper, helper.submit(_import_all, modules)) for helper in _helpers[: max(wanted, 0)]]
    except BrokenExecutor:  # One was killed while idle.
        stop_helpers()
        return start_helpers(jobs, modules)


def stop_helpers() -> None:
    while _helpers:
        _helpers.pop().shutdown(kill_workers=True)


def spread(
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

    def feed(helper: ProcessPoolExecutor, started: Future[None]) -> None:
        while started.exception() is None and (position := take()) is not None:
            try:
                handed_back.put(delegate(helper, position))
            except Exception as error:
                waiting.clear()
                handed_back.put(error)

    def delegate(helper: ProcessPoolExecutor, position: int) -> int | None:
        try:
            result = helper.submit(function, tasks[position]).result()
        except BrokenExecutor as error:
            raise InputError("a worker process stopped, most likely for lack of memory. Try --jobs 1.") from error
        except Exception:  # The task cannot be pickled, or fails; run here, it works or fails in plain view.
            return position
        record(position, result)
        return None

    for helper in start_helpers(min(jobs or cpu_count(), len(tasks)), modules):
        for _ in range(2):  # One task waits behind the running one, so that the helper never idles.
            threading.Thread(target=feed, args=helper, daemon=True).start()
    try:
        for _ in tasks:
            step = handed_back.get() if (own := take()) is None else own
            if isinstance(step, Exception):
                raise step
            if step is not None:
                record(step, function(tasks[step]))
    except BaseException:
        waiting.clear()
        stop_helpers()
        raise


def gather(
    function: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None = None, modules: Sequence[str] = ()
) -> list[Result]:
    """Like `map`, on all cores."""
    results: list[Any] = [None] * len(tasks)
    spread(function, tasks, results.__setitem__, jobs, modules)
    return results
