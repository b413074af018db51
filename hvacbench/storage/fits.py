"""Finished fits on disk, so that a stopped run resumes and an unchanged one trains nothing."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from hvacbench.arrays import FloatArray
from hvacbench.common import writing_to
from hvacbench.storage.file_list import PRIVATE

_GROUP_DIGITS, _KEY_DIGITS = 16, 24


def fit_cache(folder: Path) -> Path:
    """Where a run folder keeps its fits."""
    return folder / PRIVATE / "fits"


class FitFile:
    """One line per fit: its key, a checksum, its details as JSON and its predictions. Folders are shared, so no pickle.

    Lines are only added, so a kill or any damage costs just the lines that it touches. Fits that go out of date
    together share a `group`, and so a file. The caller says what makes a group, and a fit's `key`.
    """

    def __init__(self, cache: Path, group: bytes) -> None:
        self.path = cache / f"{sha256(group).hexdigest()[:_GROUP_DIGITS]}.fits"
        self.offsets: dict[bytes, int] = {}
        if self.path.is_file():
            with self.path.open("rb") as file:
                for line in file:
                    self.offsets[line[:_KEY_DIGITS]] = file.tell() - len(line)

    def read(self, key: bytes) -> tuple[dict[str, Any], FloatArray] | None:
        """The details and the predictions, unless they are absent or damaged."""
        if (name := _digest(key)) not in self.offsets:
            return None
        with self.path.open("rb") as file:
            file.seek(self.offsets[name] + _KEY_DIGITS)
            checksum, content = file.read(_KEY_DIGITS), file.readline().rstrip()
        if checksum != _digest(name + content):
            return None
        details, _, predicted = content.partition(b"\t")
        return json.loads(details), np.frombuffer(b64decode(predicted), "<f8")

    def write(self, key: bytes, details: dict[str, Any], predicted: FloatArray) -> None:
        name, content = _digest(key), json.dumps(details).encode() + b"\t" + b64encode(predicted.astype("<f8").data)
        with writing_to(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:  # The line's end comes first, in case the one before was cut short.
                file.write(b"\n" + name + _digest(name + content) + content)

    def drop_other_groups(self) -> None:
        for group in set(self.path.parent.glob("[0-9a-f]" * _GROUP_DIGITS + ".fits")) - {self.path}:
            with suppress(OSError):
                group.unlink()


def _digest(content: bytes) -> bytes:
    return sha256(content).hexdigest()[:_KEY_DIGITS].encode()
