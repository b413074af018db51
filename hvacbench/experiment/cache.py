"""When a stored fit may stand for a new one: the same data, code, model, seed and split."""

import json
from hashlib import sha256
from pathlib import Path

import numpy as np

from hvacbench.config import ModelChoice
from hvacbench.experiment.fitting import Job, Outcome, Sample
from hvacbench.experiment.provenance import versions
from hvacbench.models import is_built_in
from hvacbench.storage import FitFile


def data_hash(sample: Sample) -> str:
    digest, context = sha256(json.dumps(sample.columns).encode()), sample.context
    digest.update(json.dumps([context.roles, context.target_kw, context.meters], sort_keys=True).encode())
    digest.update(b"" if context.times is None else context.times.tobytes())
    digest.update(np.ascontiguousarray(sample.x).data)
    digest.update(np.ascontiguousarray(sample.y).data)
    return digest.hexdigest()


def _key(job: Job) -> bytes | None:
    """None for a job that involves a user's own object or another package's model, whose code may have changed."""
    if not (isinstance(job.model, ModelChoice) and is_built_in(job.model.name)):
        return None
    try:
        described = json.dumps([job.model.name, job.model.settings, job.seed, job.explain], sort_keys=True)
    except TypeError:  # A setting is such an object, as an initialiser is.
        return None
    return described.encode() + b"".join(split.roles.tobytes() for split in (job.split, *job.inner))


class FitCache:
    """The outcomes of one table's jobs. With no folder, it keeps nothing."""

    def __init__(self, folder: Path | None, table_hash: str) -> None:
        self.file = FitFile(folder, json.dumps([table_hash, versions()]).encode()) if folder else None

    def get(self, job: Job) -> Outcome | None:
        if self.file and (key := _key(job)) and (stored := self.file.read(key)):
            details, predicted = stored
            return Outcome(predicted, **details)
        return None

    def put(self, job: Job, outcome: Outcome) -> None:
        if self.file and not outcome.error and (key := _key(job)):
            details = dict(vars(outcome))
            self.file.write(key, details, details.pop("predicted"))

    def drop_stale(self) -> None:
        """Remove the fits of other data and other versions."""
        if self.file:
            self.file.drop_other_groups()
