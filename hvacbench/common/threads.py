"""Threads: one for linear algebra, and one on each core for long tables."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8  # More would mostly wait for Python's lock.
_confined = ContextVar("confined", default=False)
_limits: list[Any] = []
"""One for each open `one_thread`, in any thread. The first knows the user's own settings, so it is undone last."""
_changing = threading.Lock()


@lru_cache(1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Looked for anew after any import, which may have loaded another library."""
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Threaded linear algebra rounds differently for each thread count, and is slower at these sizes."""
    with _changing:
        _limits.append(_thread_pools(len(sys.modules)).limit(limits=1))
    token = _confined.set(True)
    try:
        yield
    finally:
        _confined.reset(token)
        with _changing:
            _limits.pop().restore_original_limits()


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, a few items ahead, for work that frees Python's lock. Within `one_thread`, it is plain `map`."""
    if _confined.get():
        yield from map(function, items)
        return
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    begun: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            begun.append(pool.submit(copy_context().run, function, item))
            if len(begun) > threads:
                yield begun.popleft().result()
        yield from (future.result() for future in begun)
