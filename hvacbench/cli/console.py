"""The terminal: results on standard output, progress and errors on standard error."""

import errno
import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

from hvacbench.common import InputError, printable

if TYPE_CHECKING:
    from hvacbench.report import Document

FAILED = 1
BAD_INPUT = 2
INCOMPLETE = 3
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)  # The second is Windows'.


@contextmanager
def _printing(stream: TextIO) -> Iterator[None]:
    """A reader that stops early, as `| head` does, must not change the exit code, which may be a gate's."""
    try:
        yield
        stream.flush()
    except OSError as error:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if error.errno not in _CLOSED_PIPE and stream is sys.stdout:
            raise InputError(f"cannot print the result ({error.strerror}). Send it somewhere else.") from error


def say(message: str) -> None:
    """Print a line on standard error, with control characters from users' text made harmless."""
    with _printing(sys.stderr):
        print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


def fail(message: str) -> NoReturn:
    say(message)
    sys.exit(BAD_INPUT)


def _plain(value: Any) -> Any:
    """The value in JSON's own types, with null for what is undefined."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "columns"):
        return _plain(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def print_json(summary: Mapping[str, Any]) -> None:
    """Print one JSON object. Frames become lists of records."""
    with _printing(sys.stdout):
        print(json.dumps(_plain(summary), allow_nan=False))


def write_document(document: "Document", folder: Path) -> None:
    """Publish a document's pages, tables and figures in a folder, and say where."""
    from hvacbench.report import render
    from hvacbench.storage import publishing

    with publishing(folder) as staging:
        render(document, staging)
    say(f"Report: {folder / 'report.html'}")


def show(document: "Document", summary: Mapping[str, Any], as_json: bool) -> None:
    """Print a command's result: the summary as JSON, or else the document."""
    if as_json:
        print_json(summary)
    else:
        from hvacbench.report import print_document

        with _printing(sys.stdout):
            print_document(document)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function of (done, total) that moves a bar on standard error."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from hvacbench.report import PipeConsole

    columns = (title, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=PipeConsole(stderr=True), refresh_per_second=4, redirect_stdout=False)
    task = bar.add_task(title, total=None)

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        bar.start()  # Only once there is work, so that an error about the input stands alone.

    try:
        yield advance
    finally:
        if bar.live.is_started:
            with _printing(sys.stderr):
                bar.stop()
