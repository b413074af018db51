"""Extremely randomised trees (Geurts et al. 2006): each node takes the best of one random cut for each of some inputs.

All of a node's cuts are tried at once, an input to each element of a vector. scikit-learn tries them one by one,
which took a seventh of a whole run.
"""

from collections.abc import Callable

import numpy as np

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import REGISTER, aligned_zeros, compiled, filled, if_above, inlined, load, store
from hvacbench.models.forest import LEAF, Tree

FEATURE_SHARE = 0.6  # Of the inputs, from which a node may choose.
ROUNDING = 2.0**-24  # Of float32. An input that was rounded down to a cut still goes below it.

Grower = Callable[[np.random.Generator], tuple[Tree, IntArray]]
"""Gives another tree for the same rows, with the mean at every node, and the number of rows in each node."""


@inlined
def _try_cuts(x: FloatArray, y: FloatArray, rows: IntArray, mean: float, work: FloatArray) -> None:
    """work[0] holds how far along its range to cut each input. Below it go the cuts, and their gains, or -1."""
    for at in range(0, x.shape[1], REGISTER):
        low = high = load(x, (rows[0], at), REGISTER)
        for row in rows:
            values = load(x, (row, at), REGISTER)
            low, high = if_above(low, values, values, low), if_above(values, high, values, high)
        cuts = low + (high - low) * load(work, (0, at), REGISTER)
        cuts = if_above(high, cuts, cuts, low)
        above = sums = filled(0.0, REGISTER)
        for row in rows:
            flags = if_above(load(x, (row, at), REGISTER), cuts, 1.0, 0.0)
            above, sums = above + flags, sums + flags * (y[row] - mean)
        store(work, (1, at), cuts)
        store(work, (2, at), if_above(above, 0.0, sums * sums / (above * (len(rows) - above)), -1.0))


@inlined
def _best_cut(gains: FloatArray, draws: FloatArray) -> int:
    """Among a random choice of the inputs that vary, made by Knuth's selection sampling. LEAF if none varies."""
    best, most, wanted, remaining = LEAF, -1.0, max(int(FEATURE_SHARE * len(draws)), 1), 0
    for column in range(len(draws)):
        remaining += gains[column] >= 0
    for column in range(len(draws)):
        chosen = (gains[column] >= 0) & (draws[column] * remaining < wanted)
        wanted, remaining = wanted - chosen, remaining - (gains[column] >= 0)
        if chosen & (gains[column] > most):
            best, most = column, gains[column]
    return best


@compiled
def _grow(
    x: FloatArray,
    y: FloatArray,
    least: int,
    rng: np.random.Generator,
    work: FloatArray,
    draws: FloatArray,
    order: IntArray,
    whole: IntArray,
    real: FloatArray,
) -> int:
    """Fill `whole` and `real` with a column for each node, whose rows are a stretch of `order`. Gives their count."""
    feature, left, starts, sizes, thresholds, means = whole[0], whole[1], whole[2], whole[3], real[0], real[1]
    starts[0], sizes[0], node, count = 0, len(y), 0, 1
    while node < count:
        rows = order[starts[node] : starts[node] + sizes[node]]
        total, varies = 0.0, False
        for row in rows:
            total, varies = total + y[row], varies | (y[row] != y[rows[0]])
        feature[node], left[node], thresholds[node], means[node] = LEAF, LEAF, 0.0, total / len(rows)
        if varies and len(rows) >= least:
            for column in range(len(draws)):
                draws[column] = rng.random()
                work[0, column] = draws[column] * 2**20 - int(draws[column] * 2**20)  # Its later digits.
            _try_cuts(x, y, rows, means[node], work)
            feature[node] = _best_cut(work[2], draws)
        if feature[node] != LEAF:
            asked, below = np.uint64(feature[node]), np.uint64(0)
            for place in range(len(rows)):
                row = rows[place]
                rows[place], rows[below] = rows[below], row
                below += np.uint64(x[row, asked] <= work[1, asked])
            left[node], thresholds[node] = count, work[1, asked] + abs(work[1, asked]) * ROUNDING
            starts[count], sizes[count] = starts[node], below
            starts[count + 1], sizes[count + 1] = starts[node] + sizes[count], sizes[node] - sizes[count]
            count += 2
        node += 1
    return count


def extra_trees(least: int, features: FloatArray, y: FloatArray) -> Grower:
    """Trees that split every node of at least `least` rows. The features must be finite."""
    rows, inputs = features.shape
    x, work = (aligned_zeros(height, inputs + -inputs % REGISTER) for height in (rows, 3))
    x[:, :inputs] = features
    whole, real = np.empty((4, 2 * rows), np.int32), np.empty((2, 2 * rows))

    def grow(rng: np.random.Generator) -> tuple[Tree, IntArray]:
        count = _grow(x, y, least, rng, work, np.empty(inputs), np.arange(rows, dtype=np.uint32), whole, real)
        (feature, left, _, sizes), (thresholds, means) = whole[:, :count].copy(), real[:, :count].copy()
        return Tree(feature, thresholds, left, left + 1, means), sizes

    return grow
