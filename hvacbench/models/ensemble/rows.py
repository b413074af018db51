"""Training rows in the members' coordinates, with all that is needed to get back from those."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hvacbench.arrays import FloatArray
from hvacbench.models.ensemble.blend import Blend
from hvacbench.models.ensemble.committee import Committee
from hvacbench.models.ensemble.frame import Frame, Views, standardising, tamed
from hvacbench.models.ensemble.process import Process
from hvacbench.models.ensemble.series import Series, series_columns
from hvacbench.models.forest import Forest

SMALL_TABLE = 400  # Rows, up to which a Gaussian process is the whole model.
SKEWED = 1.5


def _skewness(y: FloatArray) -> float:
    return float(np.mean(standardising(y).apply(y) ** 3))


def _varies_in_proportion(y: FloatArray) -> bool:
    """Whether the logarithm of a positive target is the better thing to learn.

    On a small table, it is if it makes the steps between rows smaller, once scaled by the geometric mean. On a
    large one it would cost accuracy at high values, so it must remove a long tail from a target that spans decades.
    """
    logs = np.log(y)
    if len(y) <= SMALL_TABLE:
        return bool(np.abs(np.diff(logs)).sum() * np.exp(logs.mean()) < np.abs(np.diff(y)).sum())
    return bool(logs.std() > 1 and _skewness(y) > max(SKEWED, 2 * abs(_skewness(logs))))


@dataclass(frozen=True)
class Rows:
    x: FloatArray
    series: Series
    frame: Frame
    logarithmic: bool
    views: Views
    target: FloatArray

    @classmethod
    def prepared(cls, x: FloatArray, y: FloatArray) -> Self:
        columns = series_columns(x, y)
        y = y if len(columns) else tamed(y)  # One meter may rightly dwarf all the others.
        logarithmic = bool(y.min() > 0) and (len(columns) > 0 or _varies_in_proportion(y))
        y = np.log(y) if logarithmic else y
        series = Series.measured(columns, x, y)
        coded, departures = series.coded(x), y - series.level(x)
        frame = Frame.around(coded, departures)
        return cls(x, series, frame, logarithmic, frame.views(coded), frame.target_scaling.apply(departures))

    @classmethod
    def prepared_as(cls, previous: Blend, x: FloatArray, y: FloatArray) -> Self:
        """In the coordinates of an earlier fit to a single series."""
        frame, y = previous.frame.widened(x), np.log(tamed(y)) if previous.logarithmic else tamed(y)
        return cls(x, previous.series, frame, previous.logarithmic, frame.views(x), frame.target_scaling.apply(y))

    def blend(self, smooth: Committee | Process, share: float, trees: Forest | None, full_fit_rows: int) -> Blend:
        """The predictor made of these members, with each series at its latest level."""
        blend = Blend(self.series, self.frame, smooth, share, trees, self.logarithmic, full_fit_rows)
        if not len(self.series.columns):
            return blend
        residuals = (self.target - blend.predict_scaled(self.views)) * self.frame.target_scaling.unit
        return replace(blend, series=self.series.brought_up_to_date(self.x, residuals))
