"""Boosted symmetric trees, which ask one question per level. They find the interactions among inputs on a grid."""

import numpy as np

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import compiled
from hvacbench.models.forest import LEAF, Forest, Tree

DEPTH, CANDIDATES = 8, 32  # Each level takes the best of this many random questions.
ROUNDS, LEARNING_RATE = 300, 0.15
LEAF_SHRINKAGE = 2.0  # In rows.


@compiled
def _tally(column: FloatArray, threshold: float, nodes: IntArray, y: FloatArray, sums: FloatArray) -> float:
    """Sum y and count the rows in each node's two children. Returns the fall in squared error that they allow."""
    sums[:] = 0.0
    for row in range(len(y)):
        child = np.uint64(2 * nodes[row] + (column[row] > threshold))
        sums[child, 0] += y[row]
        sums[child, 1] += 1.0
    gain = 0.0
    for node in range(len(sums)):
        gain += sums[node, 0] ** 2 / (sums[node, 1] + LEAF_SHRINKAGE)
    return gain


@compiled
def _boost(
    columns: FloatArray, y: FloatArray, features: IntArray, thresholds: FloatArray, chosen: IntArray, leaves: FloatArray
) -> None:
    """Fill in each level's chosen candidate and each tree's leaves. `y` is left holding the residuals."""
    nodes, sums = np.zeros(len(y), np.int64), np.zeros((leaves.shape[1], 2))
    for tree in range(len(leaves)):
        nodes[:] = 0
        for level in range(chosen.shape[1]):
            asked, limits, most = features[tree, level], thresholds[tree, level], -1.0
            for k in range(len(asked)):
                gain = _tally(columns[asked[k]], limits[k], nodes, y, sums[: 2 << level])
                if gain > most:
                    most, chosen[tree, level] = gain, k
            column, limit = columns[asked[chosen[tree, level]]], limits[chosen[tree, level]]
            _tally(column, limit, nodes, y, sums[: 2 << level])
            for row in range(len(y)):
                nodes[row] = 2 * nodes[row] + (column[row] > limit)
        for leaf in range(len(sums)):
            leaves[tree, leaf] = LEARNING_RATE * sums[leaf, 0] / (sums[leaf, 1] + LEAF_SHRINKAGE)
        for row in range(len(y)):
            y[row] -= leaves[tree, nodes[row]]


def _trees(z: FloatArray, y: FloatArray, rng: np.random.Generator) -> list[Tree]:
    shape = ROUNDS, DEPTH, CANDIDATES
    features = rng.integers(z.shape[1], size=shape)
    one, other = (z[rng.integers(len(y), size=shape), features] for _ in range(2))
    thresholds = one + (other - one) * rng.random(shape)
    chosen, leaves = np.zeros((ROUNDS, DEPTH), np.int64), np.zeros((ROUNDS, 2**DEPTH))
    _boost(np.ascontiguousarray(z.T), y.copy(), features, thresholds, chosen, leaves)

    nodes, widths = np.arange(2 ** (DEPTH + 1) - 1), 2 ** np.arange(DEPTH + 1)
    asked, limits = (np.take_along_axis(drawn, chosen[:, :, None], 2)[:, :, 0] for drawn in (features, thresholds))
    asked, limits = (
        np.pad(by_level, [(0, 0), (0, 1)], constant_values=LEAF).repeat(widths, 1) for by_level in (asked, limits)
    )
    values = np.pad(leaves, [(0, 0), (2**DEPTH - 1, 0)])
    return [Tree(asked[tree], limits[tree], 2 * nodes + 1, 2 * nodes + 2, values[tree]) for tree in range(ROUNDS)]


def boosted_trees(z: FloatArray, y: FloatArray, folds: IntArray, seed: int) -> tuple[list[Tree], FloatArray]:
    """Trees whose sum predicts y, and each row's prediction by trees that were boosted without its fold."""
    rng, unseen = np.random.default_rng(seed), np.zeros(len(y))
    for fold in range(folds.max() + 1):
        out = folds == fold
        unseen[out] = Forest.summing(_trees(z[~out], y[~out], rng), z.shape[1]).predict(z[out])
    return _trees(z, y, rng), unseen
