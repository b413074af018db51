"""`what-if`: the energy and money that a change of some inputs would save or cost, over a file's rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray
from hvacbench.common import InputError, counted, listed, one_thread
from hvacbench.config import FileSource
from hvacbench.dataset import row_hours, summed_as
from hvacbench.deployment.predicting import Prediction
from hvacbench.deployment.shifts import PREDICTED, Shift, combined, effects_of
from hvacbench.reading import HOUR, LARGEST, SECOND, Column, Timing, other_step, step_length
from hvacbench.storage import Card, ModelSource, Overrides, SavedModel

MOST_ROWS = 20_000
"""The share of change is worked out on so many of the file's rows, drawn at random."""
NOTABLE_SHARE = 0.05


@dataclass(frozen=True)
class WhatIf:
    """The effect of a change, over the rows of a file.

    Attributes
    ----------
    model : the saved model
    rows : how many rows were counted
    before : the model's prediction for them, in `unit`
    unit : that of the energy, or of the target
    summed : whether `before` and `after` are totals over time, or else means
    fraction, lower, upper : new use over old, less 1, and its 90% band. Positive is more use
    shifts : each input's part, and what it rests on
    price : of one `unit`, or None
    notes : what the reader should know
    """

    model: SavedModel
    rows: int
    before: float
    unit: str
    summed: bool
    fraction: float
    lower: float
    upper: float
    shifts: tuple[Shift, ...]
    price: float | None
    notes: tuple[str, ...]

    @property
    def after(self) -> float:
        """The use with the change, in `unit`."""
        return self.before * (1 + self.fraction)

    @property
    def change(self) -> dict[str, float]:
        """`after` less `before` as `change`, with the `lower` and `upper` ends of its band, in `unit`."""
        return self._scaled(self.before)

    @property
    def cost(self) -> dict[str, float] | None:
        """`before`, `after`, `change`, `lower` and `upper` in money; None without a price."""
        if self.price is None:
            return None
        totals = {"before": self.before * self.price, "after": self.after * self.price}
        return totals | self._scaled(totals["before"])

    def _scaled(self, total: float) -> dict[str, float]:
        lower, upper = sorted([total * self.lower, total * self.upper])
        return {"change": total * self.fraction, "lower": lower, "upper": upper}


def _summing(card: Card, is_hourly: bool) -> tuple[str, float | None] | None:
    """By the hour, a rate and an amount are the same. Format 1 took whatever it did not know for a rate."""
    data, name = card.data, card.data.target
    column = card.precedent.columns.get(name, Column())
    kind = "amount" if data.resample and column.kind == "total" else column.kind
    unit, is_format_1 = card.units.get(name, column.unit), card.precedent.calendar_on_stamps
    if is_format_1 and name not in data.declared_kinds and (unit or column.written):
        kind = None
    is_rate = kind == "rate" and (name in data.declared_kinds or not is_format_1)
    return summed_as(name, Column(unit, kind, column.written), is_rate or (is_hourly and kind != "total"))


def _energy(card: Card, inputs: pd.DataFrame, seconds: FloatArray) -> tuple[FloatArray, str] | str:
    """What one of the target comes to in each row, and in which unit; or else why the rows have no total."""
    data, name, is_dated = card.data, card.data.target, ~np.isnan(seconds)
    if not is_dated.any():
        return "the rows have no time. Add a time column"
    time = pd.Series(pd.to_datetime(seconds, unit="s").as_unit("us"))[is_dated]
    step = round((card.step_seconds or 0) * SECOND)
    summing = _summing(card, step == HOUR and not other_step(time, step))
    if summing is None:
        return f'"{name}" is not known to be a power or an energy. Set data.units, and fit again'
    unit, per_hour = summing
    if per_hour is None:
        if step and other_step(time, step):
            raise InputError(
                f'FILE: "{name}" is the use in one training step, and these rows are at another. Resample them.'
            )
        return is_dated * 1.0, unit
    if len(card.groups) > 1 and data.group not in inputs and step and other_step(time, step):
        return f'the rows may be of several machines, at uneven times. Give one "{data.group}" at a time'
    timing = Timing(step, card.precedent.ends, step_length(data.hold) if data.hold else None)
    series = inputs[data.group][is_dated] if data.group in inputs else np.zeros(len(time))
    weights = np.zeros(len(seconds))
    for _, own in time.groupby(series, dropna=False):
        if (hours := row_hours(own, timing)) is None:
            return "the rows do not all last equally long. Resample them"
        weights[own.index] = hours * per_hour
    return weights, unit


def _notes(shifts: list[Shift]) -> list[str]:
    notes = []
    for shift in shifts:
        if shift.doubt:
            source = (
                "a typical chiller's physics" if shift.basis == "physics" else "the model alone, which may be wrong"
            )
            notes.append(
                f'The log cannot tell the effect of "{shift.column}", which {shift.doubt}. '
                f"The answer comes from {source}, so its band is wide. A trial on the plant would settle it."
            )
        elif shift.outside > NOTABLE_SHARE:
            notes.append(
                f'"{shift.column}" leaves its logged range in {shift.outside:.0%} of the rows, which widens the band.'
            )
    return notes


def what_if(
    model: ModelSource,
    rows: FileSource,
    shift: Mapping[str, float],
    price: float | None = None,
    *,
    reading: Overrides = None,
    prepare: bool = False,
) -> WhatIf:
    """Estimate what changing some inputs would do to the use over a file's rows.

    Parameters
    ----------
    model : a saved model, or its file
    rows : a file or a DataFrame with the inputs, as for `predict`
    shift : what is added to each input, in that input's training unit. Return temperatures follow, at the same load
    price : of one unit of the energy
    reading, prepare : as for `predict`

    Returns
    -------
    WhatIf : totals if the rows have time and the target is a power or an energy, and otherwise means
    """
    if price is not None and not 0 <= price < LARGEST:
        raise InputError(f"--price: {price:g} is no price. Give that of one unit of energy, such as 0.15.", "--price")
    prediction = Prediction(model, rows, reading, prepare)
    model, card = prediction.model, prediction.model.card
    blocks = list(prediction.blocks(dated=True))
    inputs = pd.concat([block.inputs for block in blocks], ignore_index=True)
    seconds, kept = np.concatenate([b.seconds for b in blocks]), np.concatenate([b.kept for b in blocks])
    energy, notes = _energy(card, inputs, seconds), prediction.tally.notes
    if isinstance(energy, str):
        if price is not None:
            raise InputError(f"--price: there is no energy to price, since {energy}.", "--price")
        notes.append(f"These are means, not totals, since {energy}.")
    weights, unit = (np.ones(len(inputs)), card.units.get(card.data.target, "")) if isinstance(energy, str) else energy
    used = kept & inputs.notna().all(axis=1).to_numpy() & (weights > 0)
    if not used.any():
        raise InputError(f"FILE: no row has all of {listed(card.data.inputs)} and passes data.keep. Check the file.")
    if not used.all():
        notes.append(f"Left out, for a missing input or time, or by data.keep: {counted((~used).sum(), 'row')}.")
    inputs, seconds, weights = inputs[used], seconds[used], weights[used]
    found = model.estimate(inputs, seconds)
    if (share := found["extrapolated"].mean()) > NOTABLE_SHARE:
        notes.append(f"Before any change, {share:.0%} of the rows lie outside the operation that the model has seen.")
    before = float(weights @ found["predicted"].to_numpy() / (len(weights) if isinstance(energy, str) else 1))
    if not (before and math.isfinite(before)):
        raise InputError("FILE: the model predicts no use in these rows, so there is none to change. Check the file.")
    some = np.random.default_rng(0).permutation(len(inputs))[:MOST_ROWS]
    with one_thread(), np.errstate(all="ignore"):
        sample = inputs.assign(**{PREDICTED: found["predicted"]}).iloc[some]
        shifts = effects_of(model, shift, sample, seconds[some], weights[some])
    summed, notes = not isinstance(energy, str), [*_notes(shifts), *notes]
    return WhatIf(model, len(inputs), before, unit, summed, *combined(shifts), tuple(shifts), price, tuple(notes))
