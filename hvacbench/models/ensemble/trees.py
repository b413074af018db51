"""The trees that join the networks. The rows that each tree left out decide how far it is shrunk, and its weight."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import nnls
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from hvacbench.analysis import shuffled_folds, stretch_folds
from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import compiled
from hvacbench.models.ensemble.blend import tree_features
from hvacbench.models.ensemble.boosting import boosted_trees
from hvacbench.models.ensemble.committee import STRETCHES
from hvacbench.models.ensemble.extra_trees import Grower, extra_trees
from hvacbench.models.ensemble.frame import Views
from hvacbench.models.forest import LEAF, Forest, Tree
from hvacbench.models.settings import seeds

FOLDS = 4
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
def _shrink(tree: Tree, rows: IntArray, values: FloatArray, features: FloatArray, sums: FloatArray) -> None:
    """Fill in each node's value for each shrinkage, and add those of the leaves that `features` reach to `sums`.

    The step from a node's parent counts for less the fewer rows it rests on.
    """
    for k in range(len(SHRINKAGES)):
        values[0, k] = tree.value[0]
    for node in range(len(rows)):
        if tree.feature[node] != LEAF:
            for child in (tree.left[node], tree.right[node]):
                step = (tree.value[child] - tree.value[node]) * rows[child]
                for k in range(len(SHRINKAGES)):
                    values[child, k] = values[node, k] + step / (rows[child] + SHRINKAGES[k])
    for row in range(len(features)):
        node = 0
        while tree.feature[node] != LEAF:
            node = tree.right[node] if features[row, tree.feature[node]] > tree.threshold[node] else tree.left[node]
        for k in range(len(SHRINKAGES)):
            sums[row, k] += values[node, k]


def bagged(
    kind: Callable[[FloatArray, FloatArray], Grower],
    features: FloatArray,
    y: FloatArray,
    folds: IntArray,
    count: int,
    seed: int,
) -> Member:
    """`count` trees of one kind, a multiple of FOLDS. Each leaves one fold out."""
    features, rng = features.astype(np.float32, order="C"), np.random.default_rng(seed)
    unseen, grown = np.zeros((len(y), len(SHRINKAGES))), []
    for fold in range(FOLDS):
        out = folds == fold
        grow, left_out, sums = kind(features[~out], y[~out]), features[out], unseen[out]
        for tree, rows in (grow(rng) for _ in range(count // FOLDS)):
            _shrink(tree, rows, values := np.empty((len(rows), len(SHRINKAGES))), left_out, sums)
            grown.append((tree, values))
        unseen[out] = sums * (FOLDS / count)
    best = np.square(unseen - y[:, None]).sum(axis=0).argmin()
    return [tree._replace(value=values[:, best] / count) for tree, values in grown], unseen[:, best]


def _searching_trees(features: FloatArray, y: FloatArray) -> Grower:
    def grow(rng: np.random.Generator) -> tuple[Tree, IntArray]:
        estimator = DecisionTreeRegressor(max_leaf_nodes=PEAK_LEAVES, random_state=int(rng.integers(2**32)))
        with config_context(skip_parameter_validation=True):
            estimator.fit(features, y, check_input=False)
        parts = *Tree.exported(estimator), estimator.tree_.n_node_samples
        *tree, rows = (np.array(part, np.int32 if part.dtype.kind == "i" else float) for part in parts)
        return Tree(*tree), rows

    return grow


def _peak_trees(z: FloatArray, residuals: FloatArray, folds: IntArray, seed: int) -> Member:
    """Small trees that search for their splits, and so find a rare peak, such as Monday's warm-up."""
    return bagged(_searching_trees, z, residuals, folds, FOLDS, seed)


def _on_a_grid(z: FloatArray) -> bool:
    """Whether every input repeats a few values, as in a designed study or a calendar."""
    return all(len(np.unique(column)) ** 2 <= 4 * len(z) for column in z.T)


def stacked(views: Views, smooth: FloatArray, y: FloatArray, effort: Effort, seed: int) -> tuple[float, Forest | None]:
    """The share of the prediction that the networks' `smooth` one keeps, and the trees that supply the rest."""
    dealing, correcting, growing = seeds(seed, 3)
    features, residuals = tree_features(views, smooth), y - smooth
    residuals -= residuals.mean()
    least = max(3, 2 * len(y) // MOST_LEAVES)
    folds = shuffled_folds(len(y), FOLDS, np.random.default_rng(dealing))
    boosted = effort.boosting and len(y) <= MOST_BOOSTED_ROWS and _on_a_grid(views[0])
    members = [
        bagged(partial(extra_trees, least), features, residuals, folds, effort.correcting, correcting),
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
        coarse = partial(extra_trees, max(DIRECT_SPLIT, least))
        direct, _ = bagged(coarse, features[:, :-1], y - weights[1] * unseen[:, 1], stretches, effort.direct, growing)
        weighted.append((direct, 1 - share))
    kept = [tree.times(weight) for trees, weight in weighted if weight for tree in trees]
    return share, Forest.summing(kept, features.shape[1]) if kept else None
