"""The trees that join the networks. The rows that each tree left out decide how far it is shrunk, and its weight."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import nnls
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from hvacbench.analysis import shuffled_folds, stretch_folds
from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import compiled
from hvacbench.models.ensemble.blend import tree_features
from hvacbench.models.ensemble.boosting import boosted_trees
from hvacbench.models.ensemble.committee import STRETCHES
from hvacbench.models.ensemble.frame import Views
from hvacbench.models.forest import Forest, Tree
from hvacbench.models.settings import seeds

FOLDS = 4
FEATURE_SHARE = 0.6
SHRINKAGES = np.array([0.0, 1.0, 3.0, 10.0, 30.0])  # In rows.
MOST_LEAVES = 1500  # Roughly, per extra tree. This bounds the saved model's size and the time to predict.
PEAK_LEAVES = 12
MOST_DIRECT, DIRECT_SPLIT = 0.5, 8  # The direct trees' greatest share, and the fewest rows in a node that they split.
MOST_BOOSTED_ROWS = 2000

Member = tuple[list[Tree], FloatArray]
"""Trees whose sum predicts a target, and each row's prediction by the trees that left it out."""


@dataclass(frozen=True)
class Effort:
    """How many extra trees learn the networks' residuals and the target itself, and whether any are boosted."""

    correcting: int
    direct: int
    boosting: bool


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


def bagged(
    make: Callable[..., Any], features: FloatArray, y: FloatArray, folds: IntArray, count: int, seed: int
) -> Member:
    """`count` of the scikit-learn trees that `make` gives, a multiple of FOLDS. Each leaves one fold out."""
    features, state = features.astype(np.float32), np.random.RandomState(seed)
    unseen, grown = np.zeros((len(y), len(SHRINKAGES))), []
    for number in range(count):
        out = folds == number % FOLDS
        with config_context(skip_parameter_validation=True):
            estimator = make(random_state=state).fit(features[~out], y[~out], check_input=False)
        tree = Tree.exported(estimator)
        parts = tree.left, tree.right, tree.value, estimator.tree_.n_node_samples
        values = _shrunk(*map(np.ascontiguousarray, parts), SHRINKAGES)
        unseen[out] += values[estimator.apply(features[out], check_input=False)] * (FOLDS / count)
        grown.append(tree._replace(value=values))
    best = np.square(unseen - y[:, None]).sum(axis=0).argmin()
    return [tree._replace(value=tree.value[:, best] / count) for tree in grown], unseen[:, best]


def _peak_trees(z: FloatArray, residuals: FloatArray, folds: IntArray, seed: int) -> Member:
    """Small trees that search for their splits, and so find a rare peak, such as Monday's warm-up."""
    return bagged(partial(DecisionTreeRegressor, max_leaf_nodes=PEAK_LEAVES), z, residuals, folds, FOLDS, seed)


def _on_a_grid(z: FloatArray) -> bool:
    """Whether every input repeats a few values, as in a designed study or a calendar."""
    return all(len(np.unique(column)) ** 2 <= 4 * len(z) for column in z.T)


def stacked(views: Views, smooth: FloatArray, y: FloatArray, effort: Effort, seed: int) -> tuple[float, Forest | None]:
    """The share of the prediction that the networks' `smooth` one keeps, and the trees that supply the rest."""
    dealing, correcting, growing = seeds(seed, 3)
    features, residuals = tree_features(views, smooth), y - smooth
    residuals -= residuals.mean()
    extra = partial(ExtraTreeRegressor, max_features=FEATURE_SHARE, min_samples_split=max(3, 2 * len(y) // MOST_LEAVES))
    folds = shuffled_folds(len(y), FOLDS, np.random.default_rng(dealing))
    boosted = effort.boosting and len(y) <= MOST_BOOSTED_ROWS and _on_a_grid(views[0])
    members = [
        bagged(extra, features, residuals, folds, effort.correcting, correcting),
        (boosted_trees if boosted else _peak_trees)(views[0], residuals, folds, correcting),
    ]
    unseen = np.column_stack([unseen for _, unseen in members])
    weights = nnls(unseen, residuals)[0]
    weights /= max(weights.sum(), 1)
    # The noisier the target, the less the direct trees' steps cost beside the networks' smoothness.
    share = 1.0 if boosted else 1 - min(float(np.std(residuals - unseen @ weights)), MOST_DIRECT)
    # The direct trees stand in for the networks and their extra trees, but could not find the peaks.
    weighted = [(members[0][0], share * weights[0]), (members[1][0], weights[1])]
    if share < 1:
        stretches = stretch_folds(len(y), STRETCHES, FOLDS)
        coarse = partial(extra, min_samples_split=max(DIRECT_SPLIT, extra.keywords["min_samples_split"]))
        direct, _ = bagged(coarse, features[:, :-1], y - weights[1] * unseen[:, 1], stretches, effort.direct, growing)
        weighted.append((direct, 1 - share))
    kept = [tree.times(weight) for trees, weight in weighted if weight for tree in trees]
    return share, Forest.summing(kept, features.shape[1]) if kept else None
