"""How the package's inner loops are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit

# No fastmath: it lets the compiler reorder sums, so that fresh and cached code could differ in the last bit.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, and keep the result beside the source or else in the user's cache folder."""
    try:
        return njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # Neither folder can be written to.
        return njit(nogil=True, **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that only compiled functions call."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return njit(**options)(function)
