"""Finished fits on disk, so that a stopped run resumes and an unchanged one trains nothing."""

import json
import shutil
from dataclasses import asdict, replace
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import numpy as np

import hvacbench
from hvacbench.common import replacing
from hvacbench.config import ModelChoice
from hvacbench.experiment.fitting import Job, Outcome, Sample

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pandas")


@cache
def versions() -> dict[str, str]:
    """What the numbers depend on. `source` covers a checkout that was edited without a new version number."""
    package, source = Path(hvacbench.__file__).parent, sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        if not name.startswith(("cli/", "report/", "bundled/")):
            source.update((package / name).read_bytes().replace(b"\r\n", b"\n"))
    libraries = {name: version(name) for name in LIBRARIES}
    return {"hvacbench": hvacbench.__version__, "source": source.hexdigest()[:16], **libraries}


def data_hash(sample: Sample) -> str:
    digest = sha256(json.dumps(sample.columns).encode())
    digest.update(np.ascontiguousarray(sample.x).data)
    digest.update(np.ascontiguousarray(sample.y).data)
    return digest.hexdigest()


class FitCache:
    """One file per fit: a checksum, a line of JSON, then the predictions. With no folder, it keeps nothing."""

    def __init__(self, folder: Path | None, table_hash: str) -> None:
        era = sha256(json.dumps([table_hash, versions()]).encode()).hexdigest()[:16]
        self.folder = folder and folder / era

    def _path(self, job: Job) -> Path | None:
        if self.folder is None or not isinstance(job.model, ModelChoice):
            return None
        try:
            described = json.dumps([job.model.name, job.model.settings, job.seed, job.explain], sort_keys=True)
        except TypeError:  # A setting is a user's own object, such as an initialiser.
            return None
        return self.folder / sha256(described.encode() + job.split.roles.tobytes()).hexdigest()[:24]

    def get(self, job: Job) -> Outcome | None:
        """The stored outcome, unless it is absent or damaged."""
        path = self._path(job)
        if path is None or not path.is_file():
            return None
        checksum, _, content = path.read_bytes().partition(b"\n")
        if checksum != sha256(content).hexdigest().encode():
            return None
        details, _, predicted = content.partition(b"\n")
        return Outcome(**json.loads(details) | {"predicted": np.frombuffer(predicted, "<f8")})

    def put(self, job: Job, outcome: Outcome) -> None:
        if outcome.error or (path := self._path(job)) is None:
            return
        details = json.dumps(asdict(replace(outcome, predicted=np.empty(0))) | {"predicted": None})
        content = details.encode() + b"\n" + outcome.predicted.astype("<f8").tobytes()
        with replacing(path) as scratch:
            scratch.write_bytes(sha256(content).hexdigest().encode() + b"\n" + content)

    def drop_stale(self) -> None:
        """Remove the fits of other data and other versions."""
        if self.folder is not None:
            for era in self.folder.parent.glob("[0-9a-f]" * 16):
                if era != self.folder:
                    shutil.rmtree(era, ignore_errors=True)
