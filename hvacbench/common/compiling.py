"""How the package's inner loops are compiled."""

import os
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba import config, njit
from numba.extending import register_jitable

# No fastmath: it lets the compiler reorder sums, so that fresh and cached code could differ in the last bit.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
# numba tries a folder with `tempfile`, which on Windows retries almost for ever where it may not write.
_WINDOWS_CACHE = os.environ.get("LOCALAPPDATA") and str(Path(os.environ["LOCALAPPDATA"], "hvacbench", "kernels"))


@cache
def _edition(module: str, file: str) -> str:
    """A hash of what a kernel may draw on: this file, the vectors, and every file of its own part of the package."""
    part = Path(file).absolute().parents[max(module.count(".") - 2, 0)]
    sources = [
        Path(__file__),
        Path(__file__).with_name("simd.py"),
        *sorted(part.rglob("*.py") if "." in module else []),
    ]
    return sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, and keep the result beside the source or else in the user's cache folder.

    numba watches only the function's own file. So the name under which it keeps the result stands for the others.
    """
    function.__qualname__ += "_" + _edition(function.__module__, function.__code__.co_filename)
    settings = vars(config)
    chosen = settings["CACHE_DIR"]
    settings["CACHE_DIR"] = chosen or _WINDOWS_CACHE
    try:
        return njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # No folder can be written to.
        return njit(nogil=True, **_OPTIONS)(function)
    finally:
        settings["CACHE_DIR"] = chosen


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that compiled functions may call. To Python it stays as it is."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)
