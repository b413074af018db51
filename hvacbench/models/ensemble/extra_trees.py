"""Extremely randomised trees, shrunk as far as the rows that each tree left out call for."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import compiled
from hvacbench.models.forest import Tree

FEATURE_SHARE = 0.6
SHRINKAGES = np.array([0.0, 1.0, 3.0, 10.0, 30.0])  # In rows.
MOST_LEAVES = 1500  # Roughly, per tree. This bounds the saved model's size and the time to predict.


@compiled
def _shrunk(left: IntArray, right: IntArray, means: FloatArray, rows: IntArray, shrinkages: FloatArray) -> FloatArray:
    """Each node's value for each shrinkage: the step from its parent counts for less the fewer rows it rests on."""
    values = np.full((len(means), len(shrinkages)), means[0])
    for node in range(len(means)):
        if left[node] >= 0:
            for child in (left[node], right[node]):
                for k in range(len(shrinkages)):
                    step = (means[child] - means[node]) * rows[child] / (rows[child] + shrinkages[k])
                    values[child, k] = values[node, k] + step
    return values


def _grown(features: FloatArray, y: FloatArray, least_split: int, state: np.random.RandomState) -> Any:
    tree = ExtraTreeRegressor(max_features=FEATURE_SHARE, min_samples_split=least_split, random_state=state)
    with config_context(skip_parameter_validation=True):
        return tree.fit(features, y, check_input=False)


def extra_trees(
    features: FloatArray, y: FloatArray, folds: IntArray, count: int, least_split: int, seed: int
) -> tuple[list[Tree], FloatArray]:
    """Trees whose sum predicts y, and each row's prediction by the trees that left its fold out.

    `count` must be a multiple of the number of folds.
    """
    features, state, fold_count = features.astype(np.float32), np.random.RandomState(seed), folds.max() + 1
    least_split = max(least_split, 2 * len(y) // MOST_LEAVES)
    unseen, grown = np.zeros((len(y), len(SHRINKAGES))), []
    for number in range(count):
        out = folds == number % fold_count
        estimator = _grown(features[~out], y[~out], least_split, state)
        tree = Tree.exported(estimator)
        parts = tree.left, tree.right, tree.value, estimator.tree_.n_node_samples
        values = _shrunk(*map(np.ascontiguousarray, parts), SHRINKAGES)
        unseen[out] += values[estimator.apply(features[out], check_input=False)] * (fold_count / count)
        grown.append(tree._replace(value=values))
    best = np.square(unseen - y[:, None]).sum(axis=0).argmin()
    return [tree._replace(value=tree.value[:, best] / count) for tree in grown], unseen[:, best]
