"""Histogram gradient boosting on squared error, which predicts as scikit-learn's does.

scikit-learn gives no public view of these trees, and a saved model needs them, so they are grown here. A test holds
the two to the same predictions.
"""

import numpy as np
from sklearn.model_selection import train_test_split

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import compiled
from hvacbench.models.base import Regressor
from hvacbench.models.forest import LEAF, Forest, Tree
from hvacbench.models.settings import BoostingSettings, seeds

BINS, BINNING_ROWS = 255, 200_000
EARLY_STOPPING_ROWS, VALIDATION_SHARE, PATIENCE, TOLERANCE = 10_000, 0.1, 10, 1e-7


def _bin_edges(column: FloatArray) -> FloatArray:
    """Midway between the distinct values, or at evenly spaced percentiles if there are too many."""
    distinct = np.unique(column)
    if len(distinct) <= BINS:
        return (distinct[:-1] + distinct[1:]) / 2
    return np.unique(np.percentile(column, np.linspace(0, 100, BINS + 1)[1:-1], method="averaged_inverted_cdf"))


@compiled
def _histogram(bins: IntArray, residuals: FloatArray, rows: IntArray, sums: FloatArray) -> None:
    """Add each row's residual, and its count, to its bin of each input."""
    for row in rows:
        for column in range(bins.shape[1]):
            sums[column, bins[row, column], 0] += residuals[row]
            sums[column, bins[row, column], 1] += 1


@compiled
def _best_split(sums: FloatArray, total: float, count: int, least_leaf: int) -> tuple[float, int, int]:
    """The greatest fall in squared error, with its input and the last bin on its left."""
    best = 0.0, 0, 0
    for column in range(len(sums)):
        left = on_left = 0.0
        for last in range(BINS - 1):
            left, on_left = left + sums[column, last, 0], on_left + sums[column, last, 1]
            if count - on_left < least_leaf:
                break
            if on_left >= least_leaf and sums[column, last, 1]:
                gain = left**2 / on_left + (total - left) ** 2 / (count - on_left) - total**2 / count
                if gain > best[0]:
                    best = gain, column, last
    return best


class _Leaf:
    """Some rows and their best split. `sums` is their histogram."""

    def __init__(self, number: int, depth: int, rows: IntArray, sums: FloatArray, least_leaf: int) -> None:
        self.number, self.depth, self.rows, self.sums, self.total = number, depth, rows, sums, sums[0, :, 0].sum()
        self.gain, self.column, self.last_bin = _best_split(sums, self.total, len(rows), least_leaf)


class GradientBoosting(BoostingSettings, Regressor):
    """Histogram gradient boosting, with the defaults of scikit-learn's `HistGradientBoostingRegressor`.

    Over 10,000 rows, a tenth of them is held out, and boosting stops when ten trees have not lowered their error.

    Parameters
    ----------
    n_estimators : the most trees
    learning_rate : the share of each tree's correction that is kept
    max_leaf_nodes : the most leaves of a tree
    min_samples_leaf : the fewest rows in a leaf
    max_depth : the most splits from root to leaf; None for no limit
    random_state : seeds the held-out rows, and the sample that sets a large table's bins
    """

    def _learn(self, x: FloatArray, y: FloatArray) -> Forest:
        seed = np.random.RandomState(seeds(self.random_state, 1)[0]).randint(2**32 - 1, dtype="u8")
        held_x, held_y = x[:0], y[:0]
        if len(y) > EARLY_STOPPING_ROWS:
            x, held_x, y, held_y = train_test_split(x, y, test_size=VALIDATION_SHARE, random_state=seed)
        sample = x[np.random.RandomState(seed).choice(len(y), BINNING_ROWS)] if len(y) > BINNING_ROWS else x
        edges = [_bin_edges(column) for column in sample.T]
        bins = np.column_stack([np.searchsorted(*pair).astype(np.uint8) for pair in zip(edges, x.T, strict=True)])
        residuals, held_residuals, trees = y - y.mean(), held_y - y.mean(), list[Tree]()
        losses = [held_residuals @ held_residuals / 2]
        while len(trees) < self.n_estimators:
            trees.append(self._grown(bins, edges, residuals))
            if len(held_y):
                held_residuals -= Forest.summing(trees[-1:], x.shape[1]).predict(held_x)
                losses.append(held_residuals @ held_residuals / 2)
                if len(trees) >= PATIENCE and min(losses[-PATIENCE:]) >= losses[-PATIENCE - 1] - TOLERANCE * len(
                    held_y
                ):
                    break
        return Forest.summing(trees, x.shape[1], float(y.mean()))

    def _grown(self, bins: IntArray, edges: list[FloatArray], residuals: FloatArray) -> Tree:
        """Split the leaf that gains most, again and again. The tree's values are taken off `residuals`."""
        rounded, everything = residuals.astype(np.float32), np.arange(len(bins), dtype=np.uint32)

        def histogram(rows: IntArray) -> FloatArray:
            _histogram(bins, rounded, rows, sums := np.zeros((bins.shape[1], BINS, 2)))
            return sums

        leaves, nodes = [_Leaf(0, 0, everything, histogram(everything), self.min_samples_leaf)], {}
        while len(leaves) < self.max_leaf_nodes:
            splittable = [leaf for leaf in leaves if leaf.gain > 0 and leaf.depth != self.max_depth]
            if not splittable:
                break
            parent, first = max(splittable, key=lambda leaf: leaf.gain), 2 * len(leaves) - 1
            nodes[parent.number] = parent.column, edges[parent.column][parent.last_bin], first, first + 1, 0.0
            leaves.remove(parent)
            left, right = _divided(bins, parent.rows, parent.column, parent.last_bin)
            smaller = histogram(min(left, right, key=len))
            sums = (smaller, parent.sums - smaller)[:: 1 if len(left) <= len(right) else -1]
            for side, rows in enumerate([left, right]):
                leaves.append(_Leaf(first + side, parent.depth + 1, rows, sums[side], self.min_samples_leaf))
        for leaf in leaves:
            value = self.learning_rate * leaf.total / len(leaf.rows)
            nodes[leaf.number] = LEAF, 0.0, 0, 0, value
            residuals[leaf.rows] -= value
        return Tree(*map(np.array, zip(*(nodes[number] for number in range(len(nodes))), strict=True)))


@compiled
def _divided(bins: IntArray, rows: IntArray, column: int, last_bin: int) -> tuple[IntArray, IntArray]:
    left, right, on_left = np.empty_like(rows), np.empty_like(rows), 0
    for place, row in enumerate(rows):
        left[on_left] = right[place - on_left] = row
        on_left += bins[row, column] <= last_bin
    return left[:on_left], right[: len(rows) - on_left]
