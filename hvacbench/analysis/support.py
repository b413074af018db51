"""Whether a row lies within observed operation: inside every input's range, and near a row that was seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hvacbench.arrays import BoolArray, FloatArray

RANGE_MARGIN = 0.02
"""A value this share of the range past its end is still in range: a new record by a hair is no extrapolation."""
THINNEST = 0.1
"""Inputs that move together leave thin directions. None counts as thinner than this, in standard deviations."""
LANDMARKS = 1000
STRETCHES = 20
USUAL_SHARE, REACH = 0.95, 1.5
"""The radius is REACH times the distance within which USUAL_SHARE of the rows have a row of another stretch."""
_BLOCK_ROWS, _FIRST_LOOKS = 128, (31, 5)


def beyond_range(x: FloatArray, lower: FloatArray, upper: FloatArray, margin: float = RANGE_MARGIN) -> BoolArray:
    """For each cell, whether it passes its column's range by more than `margin`, a share of that range. NaN does."""
    slack = margin * (upper - lower) + 1e-9 * np.abs(upper)
    return ~((x >= lower - slack) & (x <= upper + slack))


def _nearest(points: FloatArray, others: FloatArray, barred: BoolArray | None = None) -> FloatArray:
    """Each point's distance to the nearest of `others`, leaving out the pairs that are `barred`."""
    # |p - o|^2 = |p|^2 + (|o|^2 - 2 o.p), and one matrix product gives every bracket.
    terms = np.column_stack([-2 * others, np.square(others).sum(axis=1)])
    padded, least = np.column_stack([points, np.ones(len(points))]), np.empty(len(points))
    step = _BLOCK_ROWS * max(LANDMARKS // len(others), 1)
    for block in (slice(first, first + step) for first in range(0, len(points), step)):
        squares = terms @ padded[block].T
        if barred is not None:
            squares[barred[:, block]] = np.inf
        least[block] = squares.min(axis=0)
    return np.sqrt(np.maximum(least + np.square(points).sum(axis=1), 0))


def _gaps(points: FloatArray, others: FloatArray, floor: float) -> FloatArray:
    """As `_nearest`, but never under `floor`. A few of the others show that for most points, so they go first."""
    gaps, unsettled = np.full(len(points), float(floor)), np.arange(len(points))
    for stride in _FIRST_LOOKS:
        unsettled = unsettled[~(_nearest(points[unsettled], others[::stride]) <= floor)]
    gaps[unsettled] = np.maximum(_nearest(points[unsettled], others), floor)
    return gaps


def _whitening(x: FloatArray) -> FloatArray:
    """The map to coordinates in which the rows spread equally in every direction. It ignores constant columns."""
    spread = x.std(axis=0)
    spread[(np.ptp(x, axis=0) == 0) | (spread == 0)] = np.inf  # Rounding can make either one miss a constant.
    standard = (x - x.mean(axis=0)) / spread
    variances, directions = np.linalg.eigh(standard.T @ standard / len(x))
    return directions / np.sqrt(np.maximum(variances, THINNEST**2)) / spread[:, None]


def _usual_gap(points: FloatArray) -> float:
    """How far a new row usually is from these. Neighbours in a log are near-copies, so its own stretch is barred."""
    stretch = np.arange(len(points)) * STRETCHES // len(points)
    gaps = _nearest(points, points, stretch[:, None] == stretch)
    return float(np.quantile(gaps, USUAL_SHARE)) if len(points) > 1 else 0.0


@dataclass(frozen=True, eq=False)
class Support:
    """Each input's range, and balls of one `radius` around `landmarks`: seen rows, as (x - centre) @ whitening."""

    lower: FloatArray
    upper: FloatArray
    centre: FloatArray
    whitening: FloatArray
    landmarks: FloatArray
    radius: float

    @classmethod
    def of(cls, x: FloatArray) -> Self:
        """From rows in their logged order. Every one of them lies within the result, unless thousands stand alone."""
        centre, whitening = x.mean(axis=0), _whitening(x)
        points = (x - centre) @ whitening
        # Random, because every n-th row of a log could be the same hour of each day.
        sample = points[np.sort(np.random.default_rng(0).permutation(len(x))[:LANDMARKS])]
        radius = max(REACH * _usual_gap(sample), THINNEST)
        rare: list[FloatArray] = []
        alone = points[_gaps(points, sample, radius) > radius]
        while len(alone) and len(rare) < LANDMARKS:
            rare.append(alone[0])
            alone = alone[np.linalg.norm(alone - alone[0], axis=1) > 0.999 * radius]
        return cls(x.min(axis=0), x.max(axis=0), centre, whitening, np.vstack([sample, *rare]), radius)

    def out_of_range(self, x: FloatArray) -> BoolArray:
        """For each cell, whether it is beyond its input's range. NaN is."""
        return beyond_range(x, self.lower, self.upper)

    def distance(self, x: FloatArray, floor: float = 0.0) -> FloatArray:
        """Each row's distance from the nearest landmark, in radii: above 1 is an unseen combination.

        Distances under `floor` are given as `floor`, which is quicker.
        """
        with np.errstate(over="ignore", invalid="ignore"):
            return _gaps((x - self.centre) @ self.whitening, self.landmarks, floor * self.radius) / self.radius

    def outside(self, x: FloatArray) -> BoolArray:
        """For each row, whether an input is out of range or the combination is unseen."""
        return self.out_of_range(x).any(axis=1) | (self.distance(x, floor=1) > 1)
