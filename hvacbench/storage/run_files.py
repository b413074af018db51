"""A stored run's JSON files, and what lets it be trusted when opened again: a format number and checksums."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from hvacbench.common import InputError, gist, replacing
from hvacbench.storage.file_list import FILE_LIST, own_files
from hvacbench.storage.fits import fit_cache
from hvacbench.storage.output_folder import files_in, finish_publishing

FORMAT = 1
SEAL = "seal"  # Among the fits, so that deleting those makes the next run train.


def checksum(part: Any) -> str:
    """Of a file's bytes, or of what was read from JSON, whose indents and line ends may change in transit."""
    if not isinstance(part, Path):
        return sha256(json.dumps(part).encode()).hexdigest()
    with part.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def require_unchanged(name: str, part: Any, expected: str) -> None:
    if checksum(part) != expected:
        raise ValueError(f"{name} has changed since it was written")


def _seal_of(folder: Path, names: Iterable[str], key: str) -> bytes:
    return checksum([key, {name: checksum(folder / name) for name in sorted(names)}]).encode()


def seal(staging: Path, folder: Path, key: str) -> None:
    """Note that the files about to be published in `folder` were made from what `key` stands for."""
    with replacing(fit_cache(folder) / SEAL) as scratch:
        scratch.write_bytes(_seal_of(staging, files_in(staging), key))


def is_sealed(folder: Path, key: str) -> bool:
    """Whether the folder was sealed with this key, and none of its files has changed or gone since."""
    with suppress(OSError):
        if (fit_cache(folder) / SEAL).is_file() and (folder / FILE_LIST).is_file():
            finish_publishing(folder)
            return (fit_cache(folder) / SEAL).read_bytes() == _seal_of(folder, own_files(folder), key)
    return False


def write_json(content: Any, path: Path) -> None:
    """A file name that the locale could not decode is written with escapes, which are JSON's own."""
    text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    path.write_text(text, encoding="utf-8", errors="backslashreplace")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


@contextmanager
def reading_record(folder: Path, name: str) -> Iterator[dict[str, Any]]:
    """Give the folder's JSON file `name`, and turn whatever a damaged record raises into one message."""
    try:
        finish_publishing(folder)
        if not (folder / name).is_file():
            raise InputError(f"{folder}: no {name} here. Give a folder that `hvacbench run` wrote.")
        record = read_json(folder / name)
        if record["format"] > FORMAT:
            raise InputError(f"{folder}: written by a newer hvacbench (format {record['format']}). Upgrade to open it.")
        yield record
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{folder}: this run folder is damaged ({gist(error)}). Restore a copy, or repeat `hvacbench run`."
        ) from error
