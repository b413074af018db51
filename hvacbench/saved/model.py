"""A fitted model with all that it needs to predict, to say how sure it is, and to learn more."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.analysis.intervals import NEAR, Errors, Intervals
from hvacbench.analysis.support import Support
from hvacbench.dataset.table import InputCoding
from hvacbench.errors import InputError, located
from hvacbench.models.base import one_thread, require_shapes
from hvacbench.saved.archive import is_model_file, read_archive, write_archive
from hvacbench.saved.card import Card
from hvacbench.saved.kinds import decode, encode
from hvacbench.saved.rows import TrainingRows
from hvacbench.wording import gist


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel:
    card: Card
    predictor: Any
    support: Support
    intervals: Intervals | None
    errors: Errors
    """What the intervals were made from, oldest first."""
    rows: TrainingRows

    def __repr__(self) -> str:
        return f"<SavedModel: {self.card.model.label} for {self.card.data.target}, from {len(self.rows):,} rows>"

    @property
    def coding(self) -> InputCoding:
        return InputCoding(self.card.data.inputs, self.card.levels)

    @property
    def ranges(self) -> pd.DataFrame:
        """input, unit, lowest, highest and levels (the last for a category) over the training rows."""
        table = pd.DataFrame({"input": self.coding.inputs})
        numeric = ~table["input"].isin(self.card.levels)
        return table.assign(
            unit=[self.card.units.get(name, "") for name in self.coding.inputs],
            lowest=np.where(numeric, self.rows.inputs.min(axis=0), np.nan),
            highest=np.where(numeric, self.rows.inputs.max(axis=0), np.nan),
            levels=[self.card.levels.get(name, ()) for name in self.coding.inputs],
        )

    def estimate(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """For prepared inputs with no gaps: predicted, lower, upper, extrapolated, and which inputs are the cause.

        `beyond` is the position of the first input that is out of range or an unknown category, or else -1.
        """
        x, sources = self.coding.features(inputs).to_numpy(), list(self.coding.sources.values())
        with one_thread(), np.errstate(over="ignore", invalid="ignore"):
            predicted, distance = self.predictor.predict(x), self.support.distance(x, NEAR)
            half = self.intervals.half_width(predicted, distance) if self.intervals else np.nan
            bounds = {"predicted": predicted, "lower": predicted - half, "upper": predicted + half}
        out_of_range, beyond = self.support.out_of_range(x), np.full(len(x), -1)
        for position, name in reversed(list(enumerate(self.coding.inputs))):
            levels = self.card.levels.get(name)
            beyond[~inputs[name].isin(levels) if levels else out_of_range[:, sources.index(name)]] = position
        return pd.DataFrame(bounds | {"extrapolated": (beyond >= 0) | (distance > 1), "beyond": beyond}, inputs.index)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model's file. It replaces an earlier model there, but no other file."""
        require_model_place(Path(path))
        arrays: dict[str, np.ndarray] = {}
        parts = {name: encode(getattr(self, name), name, arrays) for name in _PARTS}
        write_archive(Path(path), {"card": self.card.model_dump(mode="json"), **parts}, arrays)


ModelSource = SavedModel | str | os.PathLike[str]
_PARTS = [part.name for part in fields(SavedModel) if part.name != "card"]


def require_model_place(path: Path) -> None:
    """Refuse a path at which saving a model would destroy something else, or is sure to fail after the work."""
    folder = next(filter(os.path.lexists, path.absolute().parents))
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):  # noqa: PTH112
        raise InputError(f"{path}: cannot write here, since {folder} is not a writable folder. Choose another --out.")
    if os.path.exists(path) and not (is_model_file(path) or (path.is_file() and not path.stat().st_size)):  # noqa: PTH110
        raise InputError(f"{path}: this exists and is not a saved model, so it is left alone. Choose another --out.")


def _require_consistent(model: SavedModel) -> None:
    support, errors, intervals, coding = model.support, model.errors, model.intervals, model.coding
    columns = len(coding.sources)
    require_shapes(support, lower=(columns,), upper=(columns,), centre=(columns,), radius=())
    require_shapes(support, whitening=(columns, columns), landmarks=(len(support.landmarks) or 1, columns))
    require_shapes(errors, **dict.fromkeys(["observed", "predicted"], (len(errors.observed) or 1,)))
    if intervals is not None:
        require_shapes(intervals, **dict.fromkeys(["levels", "half_widths"], (len(intervals.levels),)))
    if model.card.protocol not in model.card.scores.keys() & model.card.tested_on.keys() or not support.radius > 0:
        raise ValueError("its parts do not belong together")
    model.estimate(model.rows.table(coding).iloc[[0]])


def load_model(source: ModelSource) -> SavedModel:
    """Open a file that `fit` wrote. Nothing in it is run as code."""
    if isinstance(source, SavedModel):
        return source
    with located(source):
        try:
            Path(source).open("rb").close()
        except OSError as error:
            raise InputError(f"cannot read this model ({error.strerror}). Check the path.") from error
        try:
            tree, arrays = read_archive(Path(source))
            parts = {name: decode(tree[name], name, arrays) for name in _PARTS}
            model = SavedModel(Card.model_validate(tree["card"]), **parts)
            _require_consistent(model)
        except InputError:
            raise
        except Exception as error:  # Damage can surface as any error of zip, JSON, NumPy or a part's own checks.
            raise InputError(f"this model file is damaged ({gist(error)}). Restore a copy, or fit it again.") from error
    return model
