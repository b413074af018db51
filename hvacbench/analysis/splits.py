"""Ways to divide rows. Each function gives every row a fold number."""

from collections.abc import Callable

import numpy as np

from hvacbench.arrays import FloatArray, IntArray

NEAR_COPY_CORRELATION = 0.5
FORGOTTEN_CORRELATION = 0.1
PROBE_ROWS = 4000
Probe = Callable[[IntArray], FloatArray]
"""Gives the inputs of some rows, with the target as a last column. A large table is sampled, never copied."""


def shuffled_folds(rows: int, folds: int, rng: np.random.Generator) -> IntArray:
    """Folds of equal size, to within one row, drawn at random."""
    return rng.permutation(np.arange(rows, dtype=np.int32) % folds)


def stretch_folds(rows: int, stretches: int, folds: int) -> IntArray:
    """Equal stretches of consecutive rows, dealt to the folds in turn, so that each fold spans the whole table."""
    return np.arange(rows) * min(stretches, rows) // rows % folds


def contiguous_folds(units: IntArray, folds: int) -> IntArray:
    """Runs of consecutive units, of about equal rows. A unit (0, 1, ...: a time stamp or a group) is never divided.

    There must be at least as many units as folds.
    """
    ends = np.cumsum(np.bincount(units))
    starts = [0]
    for fold in range(1, folds):
        even = int(np.argmin(np.abs(ends - fold * len(units) / folds))) + 1
        starts.append(min(max(even, starts[-1] + 1), len(ends) - (folds - fold)))
    return (np.searchsorted(starts, np.arange(len(ends)), side="right").astype(np.int32) - 1)[units]


def neighbour_correlation(values: Probe, rows: int) -> float:
    """The mean correlation between one row and the next, over the columns that vary."""
    if rows < 3:
        return 0.0
    first = np.arange(0, rows - 1, max(rows // PROBE_ROWS, 1))
    here, after = values(first), values(first + 1)
    varies = (np.ptp(here, axis=0) > 0) & (np.ptp(after, axis=0) > 0)
    correlations = [np.corrcoef(here[:, column], after[:, column])[0, 1] for column in np.flatnonzero(varies)]
    return float(np.mean(correlations)) if correlations else 0.0


def drift_memory(values: Probe, rows: IntArray) -> int:
    """How many of `rows`, taken in order, it takes for what a straight line cannot explain to be forgotten.

    Within this distance, a model can copy the level of neighbouring rows in place of learning from its inputs.
    """
    stride = max(len(rows) // PROBE_ROWS, 1)
    probed = values(rows[::stride])
    probed = probed - probed.mean(axis=0)
    x, y = probed[:, :-1], probed[:, -1]
    residuals = y - x @ np.linalg.lstsq(x, y)[0]
    if residuals @ residuals <= 1e-12 * (y @ y):
        return 0
    covariance = np.fft.irfft(np.abs(np.fft.rfft(residuals, 2 * len(y))) ** 2)[1 : len(y)]
    threshold = max(FORGOTTEN_CORRELATION, 2 / np.sqrt(len(y))) * (residuals @ residuals)
    return int(np.argmax(covariance < threshold)) * stride


def sampled(rows: IntArray, most: int, seed: int) -> IntArray:
    """At most `most` of the rows, in their order. At random, since every n-th could be the same hour of each day."""
    return rows if len(rows) <= most else rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, False))]
