"""Keeping linear algebra on one thread."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


@lru_cache(1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Looked for anew after any import, which may have loaded another library."""
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Threaded linear algebra rounds differently for each thread count, and is slower at these sizes."""
    return _thread_pools(len(sys.modules)).limit(limits=1)
