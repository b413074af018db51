"""Threads: one for linear algebra, and one on each core for long tables."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8  # More would mostly wait for Python's lock.
_confined = ContextVar("confined", default=False)


@lru_cache(1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Looked for anew after any import, which may have loaded another library."""
    return ThreadpoolController()


def limited_libraries() -> AbstractContextManager[Any]:
    """Threaded linear algebra rounds differently for each thread count, and is slower at these sizes."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@contextmanager
def one_thread() -> Iterator[None]:
    """Within this, neither the numerical libraries nor `in_threads` use another core."""
    token = _confined.set(True)
    try:
        with limited_libraries():
            yield
    finally:
        _confined.reset(token)


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, a few items ahead, for work that frees Python's lock. Each call is as if within `one_thread`."""

    def confined(item: Item) -> Result:
        _confined.set(True)
        return function(item)

    if _confined.get():
        yield from map(function, items)
        return
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    begun: deque[Future[Result]] = deque()
    with limited_libraries(), ThreadPoolExecutor(threads) as pool:  # Only one thread may set OpenBLAS's limit.
        for item in items:
            begun.append(pool.submit(copy_context().run, confined, item))
            if len(begun) > threads:
                yield begun.popleft().result()
        yield from (future.result() for future in begun)
