"""An output folder that survives failures, kills and rival runs, and leaves the user's own files alone.

New files are made in `.hvacbench/ready`. Writing their list there commits them: from then on they are moved into place,
by the next command if this one is killed or finds a file held open. Only hvacbench's own files are replaced.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hvacbench.common import InputError, move, writing_to
from hvacbench.storage.file_list import FILE_LIST, LEAGUE, MANIFEST, PRIVATE, REPORT_FILES, own_files, write_file_list

READY = f"{PRIVATE}/ready"
NAME_BYTES = 200  # Of the usual limit of 255, which leaves room for a suffix.


def files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _check_replaceable(folder: Path, names: Iterable[str]) -> None:
    ours = own_files(folder)
    for name in sorted(names):
        path = folder / name
        in_the_way = [parent for parent in path.parents if parent.is_file()]
        if in_the_way or (os.path.lexists(path) and name not in ours):
            foreign = next(iter(in_the_way), path)
            raise InputError(f"{foreign}: hvacbench did not write this, so will not replace it. Choose another --out.")


def _check_closed(folder: Path, names: Iterable[str]) -> None:
    for path in (folder / name for name in sorted(names)):
        if path.is_file():
            with writing_to(path):
                path.open("ab").close()  # Windows refuses while Excel has the file open.


def _check_no_run_is_lost(folder: Path, names: set[str]) -> None:
    """Any other report can be made again in moments, but a run's record may have taken hours."""
    records = {MANIFEST, LEAGUE}
    if not names & records and any((folder / name).exists() for name in own_files(folder) & records):
        raise InputError(f"{folder}: this holds the results of a run, which would be lost. Choose another --out.")


def require_inputs_kept(folder: Path, reads: Iterable[Path]) -> None:
    """Refuse a folder whose earlier results, which new ones replace or remove, include a file that is to be read."""
    if not (ours := {_identity(folder / name) for name in own_files(folder)} - {None}):
        return
    for path in reads:
        if _identity(path) in ours:
            raise InputError(
                f"{path}: this command reads it, and new results in {folder} would replace or remove it. "
                "Choose another --out, or copy the file elsewhere."
            )


def require_not_read(path: Path, reads: Iterable[Path], option: str) -> None:
    """Refuse to write over a file that the command or its config reads."""
    if _identity(path) in set(map(_identity, reads)) - {None}:
        raise InputError(f"{option}: {path} is an input of this command, so it is left as it is. Choose another name.")


def _identity(path: Path) -> tuple[int, int | Path] | None:
    """The same under any spelling of a file's path, and through a link. Some network drives number no files."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino or path.resolve()


def _move_into_place(folder: Path) -> None:
    ready = folder / READY
    if (ready / FILE_LIST).exists():
        new, old, waiting = own_files(ready), own_files(folder), sorted(files_in(ready) - {FILE_LIST})
        try:
            _check_closed(folder, waiting)
            write_file_list(folder, new | old)
            for name in waiting:
                with writing_to(folder / name):
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    move(ready / name, folder / name)
        except InputError as error:
            raise InputError(f"{error} The finished results wait in {ready}, for the next command.") from error
        for name in old - new:
            with suppress(OSError):
                (folder / name).unlink()
        move(ready / FILE_LIST, folder / FILE_LIST)
    shutil.rmtree(ready, ignore_errors=True)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    with writing_to(folder):
        (folder / PRIVATE).mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / PRIVATE / "lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"{folder}: another hvacbench is writing here. Wait, or choose another --out.") from None
    with lock:
        with writing_to(folder):
            _move_into_place(folder)
        yield


def finish_publishing(folder: Path) -> None:
    """Complete what a killed command had committed, so that a reader never sees parts of two runs."""
    if (folder / READY / FILE_LIST).exists():
        with _claimed(folder):
            pass


@contextmanager
def publishing(folder: Path, reads: Iterable[Path] = ()) -> Iterator[Path]:
    """Hold `folder`, and give an empty one to fill. If the block finishes, that replaces the earlier results.

    `reads` are the files that the command reads, which must not be among those results.
    """
    staging = folder / READY
    with _claimed(folder), writing_to(folder):
        require_inputs_kept(folder, reads)
        _check_replaceable(folder, REPORT_FILES)  # Before the work, where it can be known.
        _check_closed(folder, REPORT_FILES)
        staging.mkdir()
        try:
            yield staging
            names = files_in(staging)
            _check_no_run_is_lost(folder, names)
            _check_replaceable(folder, names)
            write_file_list(staging, names)
        except BaseException:
            shutil.rmtree(staging, ignore_errors=True)
            raise
        _move_into_place(folder)


def default_folder(name: str, suffix: str = "") -> Path:
    """`results/<name>`, with the name made safe as one folder on any system."""
    return Path("results") / (safe_name(name) + suffix)


def safe_name(name: str) -> str:
    encoding = sys.getfilesystemencoding()
    spelt = name[:80].encode(encoding, "backslashreplace")[:NAME_BYTES].decode(encoding, "ignore")
    safe = "".join(c if c.isalnum() or c in "-_. " else "_" for c in spelt).strip(". ") or "_"
    device = safe.split(".")[0].upper().rstrip("123456789") in {"CON", "PRN", "AUX", "NUL", "COM", "LPT"}
    return f"_{safe}" if device else safe
