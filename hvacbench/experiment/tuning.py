"""The splits on which a list of settings is searched: inside the training rows, and of the same kind as the outer."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from hvacbench.arrays import IntArray
from hvacbench.common import InputError
from hvacbench.config import FixedHoldout, ValidationSettings
from hvacbench.dataset import Dataset
from hvacbench.experiment.plan import TooFewRows, plan_splits
from hvacbench.experiment.protocols import Split
from hvacbench.experiment.verdict import most_trusted

INNER_FOLDS = 5


def _inner_protocols(dataset: Dataset, settings: ValidationSettings, protocol: str) -> tuple[str, ...] | None:
    """One hold-out is too noisy to choose on, so folds of its kind stand in. None leaves the kind to the rows."""
    if protocol != "holdout":
        return (protocol,)
    if not (dataset.schedule or isinstance(settings.holdout, FixedHoldout)):
        return ("kfold",)
    return ("forward",) if dataset.schedule or getattr(settings.holdout, "last", None) else None


def _attempts(dataset: Dataset, settings: ValidationSettings, protocol: str) -> Iterator[dict[str, Any]]:
    """Changes to the settings, the most faithful first. The others are for too few rows, groups or fold numbers."""
    protocols = _inner_protocols(dataset, settings, protocol)
    counts = {"folds": settings.folds, "blocks": settings.blocks}
    fewer = {key: min(given, INNER_FOLDS) if isinstance(given, int) else given for key, given in counts.items()}
    if protocols in (("blocked",), ("forward",)) and not isinstance(settings.blocks, int):
        keeps_column = protocol == "blocked" and settings.blocks
        fewer |= {} if keeps_column else {"blocks": fewer["folds"] if isinstance(settings.folds, int) else INNER_FOLDS}
    yield fewer | {"protocols": protocols}
    if protocols == ("forward",):
        yield {"protocols": protocols, "blocks": 1}
    else:
        yield {"protocols": ("blocked",), "blocks": INNER_FOLDS, "block_by": None}


def inner_splits(dataset: Dataset, settings: ValidationSettings, protocol: str, train: IntArray) -> tuple[Split, ...]:
    """Splits of the rows `train`, which they number from 0. They are planned on those rows alone."""
    rows = dataset.without(~np.isin(np.arange(len(dataset.table)), train), "tested")
    for changes in _attempts(dataset, settings, protocol):
        with suppress(InputError):
            schemes = plan_splits(rows, settings.model_copy(update=changes | {"repeats": 1, "holdout": 0})).schemes
            return tuple(schemes[most_trusted(schemes)].splits)
    raise TooFewRows(
        f"models: too few rows: a list of settings cannot be searched inside the {len(train)} training rows of a "
        f"{protocol} split. Give each setting one value, or add rows."
    )
