"""A fitted model with all that it needs to predict, to say how sure it is, and to learn more."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, field_serializer

from hvacbench.analysis import NEAR, Errors, Intervals, Support
from hvacbench.arrays import BoolArray, FloatArray, IntArray, require_shapes
from hvacbench.common import InputError, gist, located, one_thread
from hvacbench.config import DataSettings, ModelChoice
from hvacbench.dataset import Dataset, InputCoding
from hvacbench.storage.model_file import decode, encode, is_model_file, read_archive, write_archive


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Revision(_Record):
    """One update that was kept: its file's name, its new rows, and the RMSE of both models on the last of them."""

    source: str
    rows: int
    rmse_before: float
    rmse_after: float


class Card(_Record):
    name: str
    version: str
    """The hvacbench that fitted it."""
    model: ModelChoice
    seed: int
    data: DataSettings
    """How rows are read and prepared. Its path is a file name, with no folder."""
    levels: dict[str, tuple[str, ...]]
    units: dict[str, str]
    step_seconds: float | None
    """The usual time from one training row to the next."""
    protocol: str
    """The most trusted of the protocols in `scores`. The intervals come from its errors."""
    tested_on: dict[str, str]
    scores: dict[str, dict[str, float | None]]
    """Protocol, then metric, as measured by `fit`. None is undefined."""
    notes: tuple[str, ...]
    revisions: tuple[Revision, ...] = ()

    @field_serializer("data")
    def _as_written(self, data: DataSettings) -> dict[str, Any]:
        return data.model_dump(mode="json", exclude_defaults=True)


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """`inputs` has one column per input; a category is its level's position. `seconds` is Unix time, or all 0."""

    inputs: FloatArray
    target: FloatArray
    seconds: IntArray

    def __post_init__(self) -> None:
        rows = np.size(self.target)
        require_shapes(self, inputs=(rows, np.shape(self.inputs)[-1]), target=(rows,), seconds=(rows,))

    @classmethod
    def of(cls, dataset: Dataset, coding: InputCoding) -> Self:
        table, time = dataset.table, dataset.time
        columns = [
            pd.Index(coding.levels[name]).get_indexer(table[name]) if name in coding.levels else table[name]
            for name in coding.inputs
        ]
        seconds = np.zeros(len(table), np.int64) if time is None else time.dt.as_unit("s").astype("int64").to_numpy()
        return cls(np.column_stack(columns).astype(float), dataset.target.to_numpy(float), seconds)

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, chosen: slice | IntArray | BoolArray) -> Self:
        return type(self)(self.inputs[chosen], self.target[chosen], self.seconds[chosen])

    def __add__(self, later: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True)))

    def table(self, coding: InputCoding) -> pd.DataFrame:
        """The inputs under their names, with categories spelt out."""
        table = pd.DataFrame(self.inputs, columns=list(coding.inputs))
        for name, levels in coding.levels.items():
            table[name] = pd.Categorical.from_codes(table[name].astype(int), levels)
        return table

    def features(self, coding: InputCoding) -> pd.DataFrame:
        return coding.features(self.table(coding))

    def among(self, others: Self) -> BoolArray:
        """Which of these rows are also in `others`: the same time, and the same values to about seven digits."""
        return self._fingerprints().isin(others._fingerprints()).to_numpy()

    def _fingerprints(self) -> pd.Series:
        values = pd.DataFrame(np.column_stack([self.inputs, self.target]).astype(np.float32), self.seconds)
        return pd.util.hash_pandas_object(values)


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
