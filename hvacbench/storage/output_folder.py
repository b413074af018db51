"""An output folder that survives failures, kills and rival runs, and leaves the user's own files alone.

New files are made in `.hvacbench/staging`. Renaming that to `.hvacbench/ready` commits them: from then on they are
moved into place, by the next command if this one is killed. A ledger lists the files that hvacbench may replace.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hvacbench.common import InputError, replacing, writing_to

NAME_BYTES = 200  # Of the usual limit of 255, which leaves room for a suffix.
PRIVATE = ".hvacbench"
LEDGER = "hvacbench-files.json"
MANIFEST, LEAGUE = "manifest.json", "league.json"
"""What marks the folder of a run, and of a portfolio."""
USUAL_FILES = ("report.md", "report.html", "tables.xlsx")


def fit_cache(folder: Path) -> Path:
    return folder / PRIVATE / "fits"


def _ledger(folder: Path) -> set[str]:
    """The files here that hvacbench wrote. An entry that leads outside the folder is ignored."""
    try:
        names = json.loads((folder / LEDGER).read_text(encoding="utf-8"))
        return {name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())}
    except (FileNotFoundError, ValueError, TypeError, RecursionError):
        return set()


def _record(folder: Path, names: Iterable[str]) -> None:
    with replacing(folder / LEDGER) as scratch:
        scratch.write_text(json.dumps(sorted(names), indent=0) + "\n", encoding="utf-8")


def _files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _check_replaceable(folder: Path, names: Iterable[str]) -> None:
    ours = _ledger(folder)
    for name in sorted(names):
        path = folder / name
        in_the_way = [parent for parent in path.parents if parent.is_file()]
        if in_the_way or (os.path.lexists(path) and name not in ours):
            foreign = next(iter(in_the_way), path)
            raise InputError(f"{foreign}: hvacbench did not write this, so will not replace it. Choose another --out.")
        if path.exists():
            with writing_to(path):
                path.open("ab").close()  # Windows refuses while Excel has the file open.


def _check_no_run_is_lost(folder: Path, names: set[str]) -> None:
    """Any other report can be made again in moments, but a run's record may have taken hours."""
    records = {MANIFEST, LEAGUE}
    if not names & records and any((folder / name).exists() for name in _ledger(folder) & records):
        raise InputError(f"{folder}: this holds the results of a run, which would be lost. Choose another --out.")


def _move_into_place(folder: Path) -> None:
    ready = folder / PRIVATE / "ready"
    if not ready.is_dir():
        return
    if (ready / LEDGER).exists():
        new, old = _ledger(ready), _ledger(folder)
        _record(folder, new | old)
        for name in sorted(_files_in(ready) - {LEDGER}):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (ready / name).replace(folder / name)
        for name in old - new:
            with suppress(OSError):
                (folder / name).unlink()
        (ready / LEDGER).replace(folder / LEDGER)
    shutil.rmtree(ready)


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
    if (folder / PRIVATE / "ready").is_dir():
        with _claimed(folder):
            pass


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Hold `folder`, and give an empty one to fill. If the block finishes, that replaces the earlier results."""
    staging = folder / PRIVATE / "staging"
    with _claimed(folder), writing_to(folder):
        _check_replaceable(folder, USUAL_FILES)  # Before the work, where it can be known.
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
            names = _files_in(staging)
            _check_no_run_is_lost(folder, names)
            _check_replaceable(folder, names)
            _record(staging, names)
            staging.rename(folder / PRIVATE / "ready")
            _move_into_place(folder)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def default_folder(name: str, suffix: str = "") -> Path:
    """`results/<name>`, with the name made safe as one folder on any system."""
    return Path("results") / (safe_name(name) + suffix)


def safe_name(name: str) -> str:
    encoding = sys.getfilesystemencoding()
    spelt = name[:80].encode(encoding, "backslashreplace")[:NAME_BYTES].decode(encoding, "ignore")
    safe = "".join(c if c.isalnum() or c in "-_. " else "_" for c in spelt).strip(". ") or "_"
    device = safe.split(".")[0].upper().rstrip("123456789") in {"CON", "PRN", "AUX", "NUL", "COM", "LPT"}
    return f"_{safe}" if device else safe
