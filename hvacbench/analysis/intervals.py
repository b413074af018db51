"""Prediction intervals from errors on rows that a model had not seen: conformal prediction."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hvacbench.arrays import FloatArray

PERCENT = 90
FEWEST_ERRORS = math.ceil(PERCENT / (100 - PERCENT))
"""A new error is as likely to take any rank among n others, so the largest of them covers n / (n + 1)."""
NEAR = 0.5
"""Past this distance from the training rows, in a Support's radii, intervals widen in proportion."""
MOST_BANDS, BAND_ROWS = 5, 100


@dataclass(frozen=True, eq=False)
class Errors:
    """Unseen rows: what was measured, and what was predicted. A forecast's errors count in multiples of `scales`."""

    observed: FloatArray
    predicted: FloatArray
    scales: FloatArray | float = 1.0

    def followed_by(self, later: Self, most: int) -> Self:
        """The last `most` of both."""
        pairs = zip(vars(self).values(), vars(later).values(), strict=True)
        return type(self)(*(np.concatenate(pair)[-most:] if np.ndim(pair[0]) else pair[0] for pair in pairs))

    @property
    def sizes(self) -> FloatArray:
        return np.abs(self.observed - self.predicted) / self.scales


def conformal_quantile(scores: FloatArray) -> float:
    """The score that a new, exchangeable one stays within at least PERCENT times in 100. Needs FEWEST_ERRORS."""
    rank = math.ceil((len(scores) + 1) * PERCENT / 100)
    return float(np.partition(scores, rank - 1)[rank - 1])


@dataclass(frozen=True, eq=False)
class Intervals:
    """Near the training rows, a prediction at each of `levels` has the matching one of `half_widths`."""

    levels: FloatArray
    half_widths: FloatArray

    @classmethod
    def of(cls, errors: Errors) -> Self | None:
        """None if there are too few errors to promise anything."""
        scores = errors.sizes
        if len(scores) < FEWEST_ERRORS:
            return None
        order = np.argsort(errors.predicted, kind="stable")
        bands = np.array_split(order, np.clip(len(scores) // BAND_ROWS, 1, MOST_BANDS))
        levels = np.array([np.median(errors.predicted[band]) for band in bands])
        sizes = np.array([np.quantile(scores[band], PERCENT / 100) for band in bands])
        # The root trusts each band's own size only halfway, since a band's rows often come from a few days.
        shape = np.sqrt(np.maximum(sizes, scores.mean() / 10 or 1))
        return cls(levels, shape * conformal_quantile(scores / np.interp(errors.predicted, levels, shape)))

    def half_width(self, predicted: FloatArray, distance: FloatArray | float = 0) -> FloatArray:
        return np.interp(predicted, self.levels, self.half_widths) * np.maximum(distance / NEAR, 1)

    def covering(self, errors: Errors) -> Self:
        """These intervals, widened if they cover under PERCENT of these rows."""
        widths = self.half_width(errors.predicted)
        if not widths.all():
            return replace(self, half_widths=np.full_like(self.levels, np.quantile(errors.sizes, PERCENT / 100)))
        return replace(self, half_widths=self.half_widths * max(np.quantile(errors.sizes / widths, PERCENT / 100), 1))
