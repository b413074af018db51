"""Use at like conditions: a smooth surface of log use over the inputs and the time of week, and its means over time."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import scipy

from hvacbench.analysis.robust import huber_weights
from hvacbench.arrays import FloatArray, IntArray

MOST_INPUTS, MOST_CURVED, MOST_CROSSED = 30, 8, 5
"""Of the inputs that follow use best, so many are used at all, get a curve, and are crossed with each other."""
FEWEST_LEVELS = 6
MOST_ROWS, ROWS_PER_DAY = 10_000, 4
"""A longer log is sampled down to the first of these, or to the second if that leaves more."""
BLOCK_DAYS, FEWEST_BLOCKS = (1.0, 0.5, 0.25, 0.125), 120
"""Rows are averaged over the longest of these that gives so many blocks."""
OUTLYING = 2.5
"""Errors beyond this many robust standard deviations lose weight."""
RIDGE = 1e-4
LEAST_ERROR = 1e-3
"""No meter is better than this share of its reading, though a formula may be."""


def robust_sd(errors: FloatArray) -> float:
    """The standard deviation about zero that the median size implies."""
    return max(1.4826 * float(np.median(np.abs(errors))), LEAST_ERROR)


def sample_of(days: FloatArray) -> IntArray:
    """Rows spread evenly over the log. Their places are jittered by the golden ratio, so no hour is favoured."""
    wanted = max(MOST_ROWS, int(ROWS_PER_DAY * np.ptp(days))) if len(days) else 0
    places = np.arange(min(wanted, len(days)))
    return (
        places
        if len(days) <= wanted
        else np.unique(((places + places * 0.618034 % 1) * len(days) / wanted).astype(int))
    )


def _standard(columns: FloatArray) -> FloatArray:
    columns = columns - columns.mean(axis=0)
    sizes = np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(columns))
    return columns[:, sizes > 1e-9] / sizes[sizes > 1e-9]


def _time_of_week(days: FloatArray) -> list[FloatArray]:
    if np.median(np.diff(np.unique(days)) if np.ptp(days) else np.inf) > 1.5:
        return []
    weekday, angle = (days // 1 + 3) % 7, 2 * np.pi * (days % 1)
    is_weekend = (weekday >= 5) * 1.0
    waves = [wave(turns * angle) for turns in (1, 2) for wave in (np.sin, np.cos)] if np.ptp(angle) > 1 else []
    weekly = [is_weekend, (weekday == 6) * 1.0, *(wave * is_weekend for wave in waves)] if np.ptp(days) >= 14 else []
    return [*waves, *weekly]


def surface_terms(days: FloatArray | None, x: FloatArray, y: FloatArray) -> FloatArray:
    """Columns, each of unit variance, whose weighted sum can follow `y` over the inputs and the time of week."""
    x = x[:, (np.ptp(x, axis=0) > 0) & (x.std(axis=0) > 0)]
    x = x[:, np.argsort(-np.abs((y - y.mean()) @ (x - x.mean(axis=0))) / x.std(axis=0))[:MOST_INPUTS]]
    terms, curved = [np.zeros(len(y)), *([] if days is None else _time_of_week(days))], list[FloatArray]()
    for column, ordered in zip(x.T, np.sort(x.T), strict=True):
        if np.count_nonzero(np.diff(ordered)) < FEWEST_LEVELS or len(curved) == MOST_CURVED:
            terms.append(column)
            continue
        low, *knots, high = ordered[(np.array([0.01, 0.2, 0.5, 0.8, 0.99]) * len(y)).astype(int)]
        column = np.clip(column, low - (high - low) / 2, high + (high - low) / 2)
        terms += [column, *(np.maximum(column - knot, 0) for knot in knots)]
        if 0 < 2 * low < high:  # Such as a load, to which use is nearly proportional.
            column = np.log(np.maximum(column, low / 4))
            terms.append(column)
        curved.append(column - column.mean())
    terms += [first * second for first, second in combinations(curved[:MOST_CROSSED], 2)]
    return _standard(np.array(terms).T)


def block_numbers(days: FloatArray) -> IntArray:
    """Each row's block, from 0: its day, or in a short log a part of its day. `days` is in order."""
    for length in BLOCK_DAYS:
        numbers = np.append(0, np.cumsum(np.diff(days // length) > 0))
        if numbers[-1] >= FEWEST_BLOCKS:
            break
    return numbers


def fit_within(group: IntArray, both: FloatArray, weights: FloatArray) -> tuple[FloatArray, ...]:
    """Weighted least squares of the last column on the others, with a level for each group.

    Returns each group's means, each row's error, the weights that turn a row into its target less the fitted slopes,
    and the sums of products of the other columns within the groups.
    """
    shares = weights / np.bincount(group, weights)[group]
    means = scipy.sparse.csr_array((shares, (group, np.arange(len(group))))) @ both
    within = both - means[group]
    products, ridge = (within.T * weights) @ within, RIDGE * len(both) * np.eye(both.shape[1] - 1)
    slopes = np.append(-np.linalg.solve(products[:-1, :-1] + ridge, products[:-1, -1]), 1)
    return means, within @ slopes, slopes, products[:-1, :-1]


@dataclass(frozen=True)
class Blocks:
    """Means of rows over blocks of time, less a surface that is fitted within the blocks, where no step can bend it.

    Attributes
    ----------
    block, errors : each row's block, and its log use less the surface
    days, y, terms : each block's mean time, mean of those errors, and mean terms
    precision : of the surface's coefficients, if each block counts as one row, however many it has
    """

    block: IntArray
    errors: FloatArray
    days: FloatArray
    y: FloatArray
    terms: FloatArray
    precision: FloatArray

    @classmethod
    def of(cls, days: FloatArray, block: IntArray, terms: FloatArray, y: FloatArray) -> Self:
        counts, both = np.bincount(block), np.column_stack([terms, y])
        weights: FloatArray = np.ones(len(y))
        for _ in range(2):
            means, errors, slopes, products = fit_within(block, both, weights)
            shared = errors[counts[block] > 1]
            if len(shared) <= 2 * len(slopes):
                slopes[:-1], sd = 0, np.inf
                break
            sd = robust_sd(shared)
            weights = huber_weights(errors, OUTLYING * sd) ** 2
        precision = products * len(counts) / len(y) / sd**2
        return cls(block, both @ slopes, np.bincount(block, days) / counts, means @ slopes, means[:, :-1], precision)
