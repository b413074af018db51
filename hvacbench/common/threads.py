"""Keeping linear algebra on one thread."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Threaded linear algebra rounds differently for each thread count, and is slower at these sizes."""
    return _thread_pools().limit(limits=1)
