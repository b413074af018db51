"""Which trees join the networks, and with what weight."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from hvacbench.analysis import shuffled_folds, stretch_folds
from hvacbench.arrays import FloatArray
from hvacbench.models.ensemble.blend import tree_features
from hvacbench.models.ensemble.boosting import boosted_trees
from hvacbench.models.ensemble.committee import MEMBERS, STRETCHES
from hvacbench.models.ensemble.extra_trees import extra_trees
from hvacbench.models.ensemble.frame import Views
from hvacbench.models.forest import LEAF, Forest, Tree
from hvacbench.models.settings import seeds

CORRECTING_FOLDS, DIRECT_FOLDS = 5, 4
CORRECTING_SPLIT, DIRECT_SPLIT = 3, 8  # The fewest rows in a node that is split.
MOST_DIRECT = 0.5
MOST_BOOSTED_ROWS = 2000
OPTIMISM = 1.2  # On the corrections' weight: a left-out row gets only a fifth of the trees, and so more noise.

Member = tuple[list[Tree], FloatArray]


@dataclass(frozen=True)
class Effort:
    """How many extra trees learn the networks' residuals and the target itself, and whether any are boosted."""

    correcting: int
    direct: int
    boosting: bool


def _on_a_grid(z: FloatArray) -> bool:
    """Whether every input repeats a few values, as in a designed study or a calendar."""
    return all(len(np.unique(column)) ** 2 <= 4 * len(z) for column in z.T)


def _weighted(members: list[Member], residuals: FloatArray) -> list[tuple[list[Tree], float]]:
    """Each set of trees with its weight, from what it predicts for rows that it left out."""
    weights = nnls(np.column_stack([unseen for _, unseen in members]), residuals)[0] * OPTIMISM
    return [(trees, weight) for (trees, _), weight in zip(members, weights / max(weights.sum(), 1), strict=True)]


def stacked(views: Views, smooth: FloatArray, y: FloatArray, effort: Effort, seed: int) -> tuple[float, Forest]:
    """The share of the prediction that the networks' `smooth` one keeps, and the trees that supply the rest."""
    dealing, correcting, growing = seeds(seed, 3)
    features, residuals = tree_features(views, smooth), y - smooth
    bias = float(residuals.mean())  # Robust networks aim nearer the median than the mean, and totals need the mean.
    residuals -= bias
    folds = shuffled_folds(len(y), CORRECTING_FOLDS, np.random.default_rng(dealing))
    members = [extra_trees(features, residuals, folds, effort.correcting, CORRECTING_SPLIT, correcting)]
    share, direct = 1.0, list[Tree]()
    if effort.boosting and len(y) <= MOST_BOOSTED_ROWS and _on_a_grid(views[0]):
        members.append(boosted_trees(views[0], residuals, folds, growing))
    else:  # The noisier the target, the less the trees' steps cost beside the networks' smoothness.
        share = 1 - min(float(residuals.std()), MOST_DIRECT)
        stretches = stretch_folds(len(y), MEMBERS * STRETCHES, DIRECT_FOLDS)
        direct, _ = extra_trees(features[:, :-1], y, stretches, effort.direct, DIRECT_SPLIT, growing)
    corrections = _weighted(members, residuals)
    weighted = [*((trees, share * weight) for trees, weight in corrections), (direct, 1 - share)]
    kept = [tree.times(weight) for trees, weight in weighted if weight for tree in trees]
    return share, Forest.summing([_constant(share * bias), *kept], features.shape[1])


def _constant(value: float) -> Tree:
    return Tree(np.array([LEAF]), np.zeros(1), np.array([LEAF]), np.array([LEAF]), np.array([value]))
