"""Finished fits on disk, so that a stopped run resumes and an unchanged one trains nothing."""

import json
import shutil
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from hvacbench.arrays import FloatArray
from hvacbench.common import replacing
from hvacbench.storage.file_list import PRIVATE

_GROUP_DIGITS, _KEY_DIGITS = 16, 24


def fit_cache(folder: Path) -> Path:
    """Where a run folder keeps its fits."""
    return folder / PRIVATE / "fits"


class FitFiles:
    """One file per fit: a checksum, a line of JSON, then the predictions. Folders are shared, so none is a pickle.

    Fits that go out of date together share a `group`. The caller says what makes a group, and a fit's `key`.
    """

    def __init__(self, cache: Path, group: bytes) -> None:
        self.folder = cache / sha256(group).hexdigest()[:_GROUP_DIGITS]

    def _path(self, key: bytes) -> Path:
        return self.folder / sha256(key).hexdigest()[:_KEY_DIGITS]

    def read(self, key: bytes) -> tuple[dict[str, Any], FloatArray] | None:
        """The details and the predictions, unless they are absent or damaged."""
        if not (path := self._path(key)).is_file():
            return None
        checksum, _, content = path.read_bytes().partition(b"\n")
        if checksum != sha256(content).hexdigest().encode():
            return None
        details, _, predicted = content.partition(b"\n")
        return json.loads(details), np.frombuffer(predicted, "<f8")

    def write(self, key: bytes, details: dict[str, Any], predicted: FloatArray) -> None:
        content = json.dumps(details).encode() + b"\n" + predicted.astype("<f8").tobytes()
        with replacing(self._path(key)) as scratch:
            scratch.write_bytes(sha256(content).hexdigest().encode() + b"\n" + content)

    def drop_other_groups(self) -> None:
        for group in self.folder.parent.glob("[0-9a-f]" * _GROUP_DIGITS):
            if group != self.folder:
                shutil.rmtree(group, ignore_errors=True)
