"""Ridge regression that is fitted again before each forecast, on the rows before it, and forgets old rows."""

from typing import NamedTuple

import numpy as np
import scipy

from hvacbench.analysis.robust import huber_weights
from hvacbench.arrays import FloatArray, IntArray

HUBER_LIMIT = 2.0  # Mean absolute errors, beyond which a row counts for less.
FEWEST_ROWS = 7  # From one fit to the next, so that a daily series is fitted once a week.
REACH = 2.0  # Times the largest value so far.
WARM_UP = 4  # Periods before the first fit.


class Memory(NamedTuple):
    """How many `periods` a fit remembers, its `penalty` in periods, and over how many `hours` it shares rows."""

    periods: float
    penalty: float
    hours: float


MEMORIES = (Memory(25, 5, 6), Memory(500, 6, 0.8))
"""One fit follows the season, and the other knows each hour well. The forecast is their mean."""


def _sharing(days: int, parts: int, hours: float) -> FloatArray:
    """The weight that each part of a period gives to each other's rows."""
    day, part = np.divmod(np.arange(days * parts), parts)
    distances = np.square((part[:, None] - part) * 24 / parts / hours) + np.square((day[:, None] - day) / 3)
    weights = np.exp(-distances / 2)
    return weights / weights.sum(axis=1, keepdims=True)


def _coefficients(products: FloatArray, penalty: float, least: FloatArray) -> FloatArray:
    """From each part's sums of products, the target's being last. They are overwritten."""
    squares = np.einsum("pii->pi", products)
    sizes = np.maximum(squares[:, :-1] + squares[:, :-1].mean(axis=0) / 10, least * squares[:, -1:])
    is_seen = sizes > 1e-200
    squares[:, :-1] += np.where(is_seen, penalty * sizes, 1)
    # NumPy has no Cholesky solver. That needs no scaling of the inputs, and half the work.
    return is_seen * np.array([scipy.linalg.lapack.dposv(own[:-1, :-1].T, own[-1, :-1], 1)[1] for own in products])


def running_regression(x: FloatArray, y: FloatArray, periods: IntArray, least: FloatArray) -> FloatArray:
    """Forecast each period from the periods before it. Each hour of a period has coefficients of its own.

    Parameters
    ----------
    x : period, day within it, slot within the day, input. There is no intercept
    y : the same without the last axis; NaN where it was not measured
    periods : the periods' consecutive numbers, which fix when a short period is fitted
    least : each input is penalised as if its variance were at least this share of the target's, so that one which has
        hardly varied gets no huge coefficient. 0 marks an input in another unit, which is kept within reach instead

    Returns
    -------
    array : the shape of `y`, then the effects of the inputs in other units and of the rest
    """
    _, days, slots, inputs = x.shape
    parts = min(slots, 24)
    width = -(-slots // parts)
    parts = -(-slots // width)
    padding = [(0, 0), (0, 0), (0, parts * width - slots), (0, 0)]
    sharing = [_sharing(days, parts, memory.hours) for memory in MEMORIES]
    sums, counts = np.zeros((len(MEMORIES), days * parts, (inputs + 1) ** 2)), np.zeros(len(MEMORIES))
    coefficients, usual_error, seen = np.zeros((days * parts, inputs)), 0.0, 0.0
    sides = np.column_stack([least == 0, least > 0])
    reach = np.where(least > 0, np.inf, 0)
    caution, effects = (24 / parts) ** 0.5, np.zeros((*y.shape, 2))  # A day of few rows has fewer to share.
    every = -(-FEWEST_ROWS // (days * slots))
    for own in np.split(np.arange(len(y)), np.flatnonzero(periods[1:] % every == 0) + 1):
        rows = np.pad(np.concatenate([x[own], y[own, ..., None]], axis=-1), padding, constant_values=np.nan)
        rows = rows.reshape(len(own), days * parts, width, -1)
        known, rows = ~np.isnan(rows[..., -1]), np.nan_to_num(rows)
        found = np.clip(rows[..., :-1], -reach, reach) @ (coefficients[..., None] * sides)
        effects[own] = found.reshape(len(own), days, -1, 2)[:, :, :slots]
        if not known.any():
            continue
        errors, measured = np.abs(rows[..., -1] - found.sum(axis=-1)), known.mean() * len(own)
        seen, reach = seen + measured, np.maximum(reach, REACH * np.abs(rows[known, :-1]).max(axis=0))
        usual_error += (errors[known].mean() - usual_error) * min(measured / min(seen, 20), 1)
        limit = HUBER_LIMIT * usual_error or 1.0
        rows = rows * np.sqrt(known * huber_weights(errors, limit))[..., None]
        rows = rows.transpose(1, 0, 2, 3).reshape(days * parts, -1, inputs + 1)
        products, fits = (rows.transpose(0, 2, 1) @ rows).reshape(days * parts, -1), []
        for at, memory in enumerate(MEMORIES):
            kept = (1 - 1 / memory.periods) ** measured
            sums[at] *= kept
            sums[at] += products
            counts[at] = kept * counts[at] + measured
            shared = (sharing[at] @ sums[at]).reshape(-1, inputs + 1, inputs + 1)
            fits.append(_coefficients(shared, caution * memory.penalty / counts[at], least))
        if seen * days >= WARM_UP:
            coefficients = np.mean(fits, axis=0)
    return effects
