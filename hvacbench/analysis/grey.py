"""Grey relational analysis (Lu et al. 2022, section 2.1)."""

import numpy as np

from hvacbench.arrays import FloatArray

NORMALISATIONS = ("mean", "initial", "range")
NEAR_ZERO = 0.05
"""A divisor below this share of the series' mean size inflates the series until it decides every grade."""


def normalise(series: FloatArray, method: str) -> FloatArray:
    """Make each column dimensionless. A column whose divisor is at or near zero becomes NaN."""
    span = np.ptp(series, axis=0)
    if method == "range":
        return (series - series.min(axis=0)) / np.where(span > 0, span, 1)
    divisor = series.mean(axis=0) if method == "mean" else series[0]
    usable = np.abs(divisor) > NEAR_ZERO * np.abs(series).mean(axis=0)
    return np.where(span > 0, series / np.where(usable, divisor, np.nan), 1.0)


def grey_grades(reference: FloatArray, factors: FloatArray, resolution: float = 0.5) -> FloatArray:
    """One grade per column of normalised `factors`. The extremes are taken over all factors and all rows."""
    distance = np.abs(factors - reference[:, None])
    slack = resolution * distance.max()
    if slack == 0:
        return np.ones(factors.shape[1])
    return np.mean((distance.min() + slack) / (distance + slack), axis=0)


def shuffled_grades(
    reference: FloatArray, factors: FloatArray, resolution: float, shuffles: int, rng: np.random.Generator
) -> FloatArray:
    """The grades that no relation at all would earn: one row per shuffle of the reference series."""
    return np.array([grey_grades(rng.permutation(reference), factors, resolution) for _ in range(shuffles)])
