"""Machines compared at like conditions, within the range that they share."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from hvacbench.analysis.conditions import OUTLYING, fit_within, robust_sd, surface_terms
from hvacbench.analysis.robust import huber_weights
from hvacbench.arrays import BoolArray, FloatArray, IntArray

TAIL = 0.01
"""A machine's range leaves out this share of its rows at each end."""
FEWEST_ROWS, STRETCHES, MOST_ROWS = 16, 8, 50_000


@dataclass(frozen=True)
class Comparison:
    """Each array but the last two has a value for each machine, NaN or 0 if it could not be compared.

    Attributes
    ----------
    fraction, lower, upper : its use over the compared machines' mean, less 1, and the 90% interval
    rows : its rows within the shared range
    lowest, highest : that range, for each column of the conditions
    """

    fraction: FloatArray
    lower: FloatArray
    upper: FloatArray
    rows: IntArray
    lowest: FloatArray
    highest: FloatArray


def _shared_rows(machine: IntArray, x: FloatArray, count: int) -> tuple[BoolArray, FloatArray, FloatArray]:
    """The rows in every machine's range. While a machine has too few there, the most unlike machine is left out."""
    own = {at: rows for at in range(count) if len(rows := x[machine == at]) >= FEWEST_ROWS}
    ranges = {at: np.quantile(rows, [TAIL, 1 - TAIL], axis=0, method="nearest") for at, rows in own.items()}

    def within(at: int, low: FloatArray, high: FloatArray) -> BoolArray:
        return np.asarray(((own[at] >= low) & (own[at] <= high)).all(axis=1))

    while len(ranges) > 1:
        lows, highs = np.array(list(ranges.values())).transpose(1, 0, 2)
        low, high = lows.max(axis=0), highs.min(axis=0)
        if all(within(at, low, high).sum() >= FEWEST_ROWS for at in ranges):
            return np.isin(machine, list(ranges)) & ((x >= low) & (x <= high)).all(axis=1), low, high
        usual = np.median(lows, axis=0), np.median(highs, axis=0)
        del ranges[min(ranges, key=lambda at: within(at, *usual).mean())]
    return np.zeros(len(x), bool), np.full(x.shape[1], np.nan), np.full(x.shape[1], np.nan)


def _levels(machine: IntArray, both: FloatArray, weights: FloatArray) -> FloatArray:
    """Each machine's log use over their mean use, on one surface that is fitted within machines."""
    means, _, slopes, _ = fit_within(machine, both, weights)
    return means @ slopes - np.log(np.exp(means @ slopes).mean())


def compare_machines(machine: IntArray, x: FloatArray, use: FloatArray, count: int) -> Comparison:
    """Compare machines' use at like conditions.

    The interval is a jackknife over stretches of each machine's rows, so errors that persist widen it.

    Parameters
    ----------
    machine : each row's machine, from 0. Each machine's rows are in time order
    x : the conditions, a column for each
    use : power or energy, above zero
    count : of the machines

    Returns
    -------
    Comparison : against the mean of those that share a range
    """
    shared, lowest, highest = _shared_rows(machine, x, count)
    rows, bounds = np.bincount(machine[shared], minlength=count), np.full((3, count), np.nan)
    if shared.any():
        stride = np.maximum(rows * np.count_nonzero(rows) // MOST_ROWS, 1)
        own = [np.flatnonzero(shared & (machine == at))[:: stride[at]] for at in np.flatnonzero(rows)]
        chosen, which = np.concatenate(own), np.repeat(np.arange(len(own)), list(map(len, own)))
        stretch = np.concatenate([np.arange(len(part)) * STRETCHES // len(part) for part in own])
        y = np.log(use[chosen])
        weights: FloatArray = np.ones(len(y))
        both = np.column_stack([surface_terms(None, x[chosen], y), y])
        for _ in range(3):
            errors = fit_within(which, both, weights)[1]
            weights = huber_weights(errors, OUTLYING * robust_sd(errors))
        left_out = [_levels(which, both, weights * (stretch != at)) for at in range(STRETCHES)]
        half = stdtrit(STRETCHES - 1, 0.95) * np.sqrt((STRETCHES - 1) * np.var(left_out, axis=0))
        bounds[:, rows > 0] = np.expm1(_levels(which, both, weights) + np.outer([0, -1, 1], half))
    return Comparison(bounds[0], bounds[1], bounds[2], rows, lowest, highest)
