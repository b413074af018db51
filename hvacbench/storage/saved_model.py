"""A fitted model with all that it needs to predict, to say how sure it is, and to learn more."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, field_serializer

from hvacbench.analysis import NEAR, Errors, Intervals, Support
from hvacbench.arrays import BoolArray, FloatArray, IntArray, require_shapes
from hvacbench.common import InputError, gist, located
from hvacbench.config import DataSettings, ModelChoice
from hvacbench.dataset import PANEL_SHARE, Dataset, Described, InputCoding, Readings, Schedule
from hvacbench.models import WORKING_VALUES, Context, in_blocks, predict_at
from hvacbench.reading import SECOND, Precedent, instants, on_clock, wall_clock, zone_named
from hvacbench.storage.model_file import decode, encode, is_model_file, read_archive, write_archive
from hvacbench.storage.upgrades import upgrade_format_1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Revision(_Record):
    """One update that was kept: its file's name, its new rows, and the RMSE of both models on the last of them."""

    source: str
    rows: int
    rmse_before: float
    rmse_after: float


class LevelStep(_Record):
    """A step in use among the rows, at a Unix time. `machine` is a value of `column`; both are None if there is one.

    The earlier rows are learned as `1 + fraction` times their use. If it `forgets`, they are not learned.
    """

    seconds: int
    fraction: float
    column: str | None = None
    machine: str | None = None
    forgets: bool = False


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
    precedent: Precedent
    """How the training file's columns and stamps were described."""
    groups: tuple[str, ...] = ()
    """The values of `data.group` among the training rows."""
    step_seconds: float | None
    """The usual time from one training row to the next."""
    protocol: str
    """The most trusted of the protocols in `scores`. The intervals come from its errors."""
    tested_on: dict[str, str]
    scores: dict[str, dict[str, float | None]]
    """Protocol, then metric, as measured by `fit`. None is undefined."""
    notes: tuple[str, ...]
    revisions: tuple[Revision, ...] = ()
    steps: tuple[LevelStep, ...] = ()
    """Those that `update` has allowed for."""
    floors_lower: bool = True
    """Whether an interval, like its prediction, stops at zero if the target was never negative."""
    schedule: Schedule | None = None
    """When it issues forecasts, if it does."""

    @property
    def coding(self) -> InputCoding:
        given = InputCoding(self.data.inputs, self.levels)
        return given.with_history() if self.schedule else given

    def given(self, x: FloatArray) -> FloatArray:
        """The columns of the config's own inputs. A forecast's history is relative, and so never out of range."""
        return x[:, : x.shape[1] - self.coding.history]

    def error_scales(self, x: FloatArray) -> FloatArray | float:
        """What each row's error is measured in: for a forecast, its last history input."""
        return x[:, -1] if self.schedule else 1.0

    @field_serializer("data")
    def _as_written(self, data: DataSettings) -> dict[str, Any]:
        return data.model_dump(mode="json", exclude_defaults=True)


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """`inputs` has one column per input. A category, like one of `groups`, is its position in the card's list.

    `seconds` is Unix time, or all 0. A group that was not recorded is -1.
    """

    inputs: FloatArray
    target: FloatArray
    seconds: IntArray
    groups: IntArray

    def __post_init__(self) -> None:
        rows = (np.size(self.target),)
        require_shapes(self, inputs=(*rows, np.shape(self.inputs)[-1]), target=rows, seconds=rows, groups=rows)

    @classmethod
    def of(cls, dataset: Dataset, card: Card) -> Self:
        table, time, zone = dataset.table, dataset.time, card.precedent.zone
        seconds = groups = np.zeros(len(table), np.int64)
        if time is not None:
            if zone is not None and bool(zone) != bool(time.dt.tz):  # Only one of the two files gives its zone.
                time = on_clock(wall_clock(time), zone_named(zone) if zone else None)
            seconds = instants(time) // SECOND
        if dataset.groups is not None:
            groups = pd.Index(card.groups, "str").get_indexer(dataset.groups)
        return cls(card.coding.positions(table), dataset.target.to_numpy(float), seconds, groups)

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, chosen: slice | IntArray | BoolArray) -> Self:
        return type(self)(*(part[chosen] for part in vars(self).values()))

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

    def described(self, card: Card) -> Described:
        seconds = self.seconds if self.seconds.any() else None
        return Described(card.data, card.units, self.table(card.coding), list(card.levels), seconds, card.step_seconds)

    def context(self, card: Card) -> Context:
        """What a model that learns these rows is told about them."""
        return replace(self.described(card), history=bool(card.schedule)).context(list(card.coding.sources))

    def floored(self, predicted: FloatArray) -> FloatArray:
        """Predictions, with none below zero unless one of these rows is."""
        return np.maximum(predicted, 0) if self.target.min() >= 0 else predicted

    def fingerprints(self, card: Card) -> np.ndarray:
        """Equal for rows with the same time, and the same values to about seven digits."""
        values = pd.DataFrame(np.column_stack([card.given(self.inputs), self.target]).astype(np.float32), self.seconds)
        return pd.util.hash_pandas_object(values).to_numpy()

    def identities(self, categories: Sequence[int]) -> np.ndarray:
        """Equal for rows with the same time, group and `categories`. Rows that share all that count in their order."""
        keys = pd.DataFrame(np.column_stack([self.seconds, self.groups, self.inputs[:, list(categories)]]))
        alike = keys.groupby(list(keys))
        return pd.util.hash_pandas_object(
            keys.assign(nth=alike.cumcount(), of=alike.transform("size")), index=False
        ).to_numpy()


def _places(keys: np.ndarray, among: np.ndarray) -> IntArray:
    distinct, firsts = np.unique(among, return_index=True)
    return np.append(firsts, -1)[pd.Index(distinct).get_indexer(keys)]


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel:
    """A fitted model, as `fit` gives it and `load_model` opens it.

    Attributes
    ----------
    card : its name and settings, how its rows are prepared, their units, and its validation `scores` and `notes`
    predictor : the fitted arrays
    support : the operation that it has seen
    intervals : the widths of its 90% intervals, in the target's unit; None with under nine tested rows
    errors : what those were made from, oldest first
    rows : the rows that it learned from
    readings : for a forecast, the history that it knows; or None
    """

    card: Card
    predictor: Any
    support: Support
    intervals: Intervals | None
    errors: Errors
    rows: TrainingRows
    readings: Readings | None = None

    def __repr__(self) -> str:
        return f"<SavedModel: {self.card.model.label} for {self.card.data.target}, from {len(self.rows):,} rows>"

    @property
    def coding(self) -> InputCoding:
        """How its inputs become the predictor's columns."""
        return self.card.coding

    @property
    def ranges(self) -> pd.DataFrame:
        """input, unit, lowest, highest and levels (the last for a category) over the training rows."""
        names, inputs = self.card.data.inputs, self.card.given(self.rows.inputs)
        table = pd.DataFrame({"input": names})
        numeric = ~table["input"].isin(self.card.levels)
        return table.assign(
            unit=[self.card.units.get(name, "") for name in names],
            lowest=np.where(numeric, inputs.min(axis=0), np.nan),
            highest=np.where(numeric, inputs.max(axis=0), np.nan),
            levels=[self.card.levels.get(name, ()) for name in names],
        )

    def estimate(self, inputs: pd.DataFrame, seconds: ArrayLike | None = None) -> pd.DataFrame:
        """Predict rows that are already prepared. A target that was never negative is never predicted so.

        Parameters
        ----------
        inputs : one column for each input, in the training units, with no gaps
        seconds : each row's Unix time. Without it, an ensemble of several meters has each at its latest level

        Returns
        -------
        DataFrame : `predicted`, `lower` and `upper` in the target's unit; `extrapolated`; and `beyond`, the position
            of the first input that is out of range or an unknown category, or else -1
        """
        x, sources = self.coding.features(inputs).to_numpy(), list(self.coding.sources.values())
        given = self.card.given(x)
        with np.errstate(over="ignore", invalid="ignore"):
            predicted = predict_at(self.predictor, x, seconds)
            distance = in_blocks(partial(self.support.distance, floor=NEAR), given, given.shape[1], WORKING_VALUES)
            remoteness = 0 if self.card.schedule else distance  # A forecast's errors were measured in new seasons too.
            half = self.intervals.half_width(predicted, remoteness) if self.intervals else np.nan
            half *= self.card.error_scales(x)
            predicted = self.rows.floored(predicted)
            lower = self.rows.floored(predicted - half) if self.card.floors_lower else predicted - half
            bounds = {"predicted": predicted, "lower": lower, "upper": predicted + half}
        out_of_range, beyond = self.support.out_of_range(given), np.full(len(x), -1)
        for position, name in reversed(list(enumerate(self.card.data.inputs))):
            levels = self.card.levels.get(name)
            beyond[~inputs[name].isin(levels) if levels else out_of_range[:, sources.index(name)]] = position
        return pd.DataFrame(bounds | {"extrapolated": (beyond >= 0) | (distance > 1), "beyond": beyond}, inputs.index)

    def places_of(self, rows: TrainingRows, dataset: Dataset) -> IntArray:
        """Find rows among those that it has learned: by their time and group, or failing that by their values.

        Parameters
        ----------
        rows : the rows to look for
        dataset : where they come from

        Returns
        -------
        array : each one's position in `self.rows`, or -1
        """
        stored = self.rows
        places = _places(rows.fingerprints(self.card), stored.fingerprints(self.card))
        if not (dataset.timing and dataset.timing.has_year and stored.seconds.any()):
            return places
        categories = [at for at, name in enumerate(self.coding.inputs) if name in self.card.levels]
        is_panel = pd.DataFrame({"time": stored.seconds, "group": stored.groups}).duplicated().mean() > PANEL_SHARE
        keys = (own.identities(categories if is_panel else ()) for own in (rows, stored))
        by_time = np.where(rows.groups >= 0, _places(*keys), -1)
        return np.where(by_time >= 0, by_time, places)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model's file.

        Parameters
        ----------
        path : where; an earlier model there is replaced, but no other file

        Returns
        -------
        None
        """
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


def require_file_place(out: Path, example: str) -> None:
    """Refuse to write any other file in place of a folder, a device or a saved model."""
    with suppress(OSError):
        if out.exists() and not out.is_file():
            raise InputError(
                f"{out}: this is a folder or a device. Give --out a file name, such as {example}.", "--out"
            )
    if is_model_file(out):
        raise InputError(f"{out}: this is a saved model, which is left as it is. Choose another --out.", "--out")


def _require_consistent(model: SavedModel) -> None:
    support, errors, intervals, coding = model.support, model.errors, model.intervals, model.coding
    columns = len(coding.given.sources)
    require_shapes(support, lower=(columns,), upper=(columns,), centre=(columns,), radius=())
    require_shapes(support, whitening=(columns, columns), landmarks=(len(support.landmarks) or 1, columns))
    require_shapes(errors, **dict.fromkeys(["observed", "predicted"], (len(errors.observed) or 1,)))
    if intervals is not None:
        require_shapes(intervals, **dict.fromkeys(["levels", "half_widths"], (len(intervals.levels),)))
    if model.card.protocol not in model.card.scores.keys() & model.card.tested_on.keys() or not support.radius > 0:
        raise ValueError("its parts do not belong together")
    if bool(model.card.schedule) != isinstance(model.readings, Readings):
        raise ValueError("a forecast needs its schedule and its readings")
    zone_named(model.card.precedent.zone or "UTC")
    model.estimate(model.rows.table(coding).iloc[[0]])


def load_model(source: ModelSource) -> SavedModel:
    """Open a file that `fit` wrote, with this or any earlier release. Nothing in it is run as code.

    Parameters
    ----------
    source : the file's path, or a model, which is given back

    Returns
    -------
    SavedModel : a damaged or foreign file raises `InputError`
    """
    if isinstance(source, SavedModel):
        return source
    with located(source):
        try:
            Path(source).open("rb").close()
        except OSError as error:
            raise InputError(f"cannot read this model ({error.strerror}). Check the path.") from error
        try:
            tree, arrays = read_archive(Path(source))
            if "precedent" not in tree["card"]:
                upgrade_format_1(tree, arrays)
            parts = {name: decode(tree[name], name, arrays) for name in _PARTS if name in tree}
            model = SavedModel(Card.model_validate(tree["card"]), **parts)
            _require_consistent(model)
        except InputError:
            raise
        except Exception as error:  # Damage can surface as any error of zip, JSON, NumPy or a part's own checks.
            raise InputError(f"this model file is damaged ({gist(error)}). Restore a copy, or fit it again.") from error
    return model
