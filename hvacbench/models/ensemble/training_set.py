"""Training rows in the members' coordinates, with all that is needed to get back from those."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.ndimage import median_filter

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.models.ensemble.blend import Blend
from hvacbench.models.ensemble.committee import Committee
from hvacbench.models.ensemble.frame import Frame, Views, clip_outliers, standardising
from hvacbench.models.ensemble.process import Process
from hvacbench.models.ensemble.series import Series, series_columns
from hvacbench.models.forest import Forest

SMALL_TABLE = 400  # Rows, up to which a Gaussian process is the whole model.
SKEWED = 1.5
NEIGHBOURHOOD = 5  # Rows. An error that lasts for three of them is a way of running, and not a glitch.
LEAST_MEDIANS = 15  # Median absolute residuals, which is ten standard deviations of normal ones.
LEAST_SIZE = 0.5  # Standard deviations of the target.
MOST_SHARE = 0.06  # If there are more, spikes are how this target behaves.


def glitches(residuals: FloatArray) -> BoolArray:
    """The rows whose residual, of the standardised target, is huge and unlike its neighbours'."""
    sizes = np.abs(residuals)
    departures = np.abs(residuals - median_filter(residuals, NEIGHBOURHOOD, mode="mirror"))
    found = np.minimum(sizes, departures) > max(LEAST_MEDIANS * np.median(sizes), LEAST_SIZE)
    return found & (found.mean() <= MOST_SHARE)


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
class TrainingSet:
    x: FloatArray
    series: Series
    frame: Frame
    logarithmic: bool
    views: Views
    target: FloatArray

    @classmethod
    def prepared(cls, x: FloatArray, y: FloatArray) -> Self:
        columns = series_columns(x, y)
        y = y if len(columns) else clip_outliers(y)  # One meter may rightly dwarf all the others.
        logarithmic = bool(y.min() > 0) and (len(columns) > 0 or _varies_in_proportion(y))
        y = np.log(y) if logarithmic else y
        series = Series.measured(columns, x, y)
        coded, departures = series.coded(x), y - series.level(x)
        frame = Frame.around(coded, departures)
        return cls(x, series, frame, logarithmic, frame.views(coded), frame.target_scaling.apply(departures))

    @classmethod
    def prepared_as(cls, previous: Blend, x: FloatArray, y: FloatArray) -> Self:
        """In the coordinates of an earlier fit to a single series."""
        frame, y = previous.frame.widened(x), np.log(clip_outliers(y)) if previous.logarithmic else clip_outliers(y)
        return cls(x, previous.series, frame, previous.logarithmic, frame.views(x), frame.target_scaling.apply(y))

    def blend(self, smooth: Committee | Process, share: float, trees: Forest | None, full_fit_rows: int) -> Blend:
        """The predictor made of these members, with each series at its latest level."""
        blend = Blend(self.series, self.frame, smooth, share, trees, self.logarithmic, full_fit_rows)
        if not len(self.series.columns):
            return blend
        residuals = (self.target - blend.predict_scaled(self.views)) * self.frame.target_scaling.unit
        return replace(blend, series=self.series.brought_up_to_date(self.x, residuals))
