"""Writing a file so that a failure or a kill leaves its earlier content whole."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hvacbench.common.errors import InputError

PAUSES = (0.02, 0.1, 0.4, 1.5)  # Seconds.


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write at `path` into a message with the remedy."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: cannot write here ({error.strerror or error}). "
            "Close any program that has it open, free some space, or choose another --out."
        ) from error


def move(source: Path, target: Path) -> None:
    """Windows refuses while either file is open, as a new one briefly is in a virus scanner. So this waits a little."""
    for pause in PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path to fill; it takes the place of `path` only if the block finishes."""
    scratch = path.parent / f".{os.getpid()}.partial.{path.name}"
    try:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            move(scratch, path)
    finally:
        with suppress(OSError):
            scratch.unlink()
