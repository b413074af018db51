"""CART, random forest and gradient boosting: grown by scikit-learn, kept as a Forest."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from hvacbench.arrays import FloatArray
from hvacbench.models.base import Regressor
from hvacbench.models.forest import LEAF, Forest, Tree
from hvacbench.models.settings import Count, PositiveShare, RandomState, seeds, within

TreeCount = Annotated[int, *within(ge=1, le=10_000)]
AtLeastTwo = Annotated[int, *within(ge=2, le=10**9)]


@dataclass(eq=False, repr=False, kw_only=True)
class RegressionTree(Regressor):
    """One unpruned tree. As in MATLAB's fitrtree, a node needs ten rows to be split."""

    min_samples_split: AtLeastTwo = 10
    min_samples_leaf: Count = 1
    max_depth: Count | None = None
    max_rows: Count = 1_000_000
    random_state: RandomState = 0

    def _learn(self, x: FloatArray, y: FloatArray) -> Forest:
        sampling, growing = seeds(self.random_state, 2)
        note = f"cart: grown on a seeded random sample of {self.max_rows:,} rows, to bound its time."
        tree = DecisionTreeRegressor(
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            max_depth=self.max_depth,
            random_state=growing,
        )
        return Forest.averaging([tree.fit(*self._sample(x, y, self.max_rows, sampling, note))])


@dataclass(eq=False, repr=False, kw_only=True)
class RandomForest(Regressor):
    """scikit-learn's random forest, with its defaults. Each tree draws at most `max_rows` rows."""

    n_estimators: TreeCount = 100
    max_features: PositiveShare = 1.0
    min_samples_leaf: Count = 1
    max_depth: Count | None = None
    max_rows: Count = 10_000
    random_state: RandomState = 0

    def _learn(self, x: FloatArray, y: FloatArray) -> Forest:
        if len(y) > self.max_rows:
            self.notes_ += (f"random-forest: each tree drew {self.max_rows:,} rows, to bound its time and size.",)
        forest = RandomForestRegressor(
            self.n_estimators,
            max_features=self.max_features,
            min_samples_leaf=self.min_samples_leaf,
            max_depth=self.max_depth,
            max_samples=min(len(y), self.max_rows),
            random_state=seeds(self.random_state, 1)[0],
        )
        return Forest.averaging(forest.fit(x, y).estimators_)


@dataclass(eq=False, repr=False, kw_only=True)
class GradientBoosting(Regressor):
    """scikit-learn's histogram gradient boosting, with its defaults."""

    n_estimators: TreeCount = 100
    learning_rate: PositiveShare = 0.1
    max_leaf_nodes: AtLeastTwo = 31
    min_samples_leaf: Count = 20
    max_depth: Count | None = None
    random_state: RandomState = 0

    def _learn(self, x: FloatArray, y: FloatArray) -> Forest:
        boosted = HistGradientBoostingRegressor(
            max_iter=self.n_estimators,
            learning_rate=self.learning_rate,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_leaf=self.min_samples_leaf,
            max_depth=self.max_depth,
            random_state=seeds(self.random_state, 1)[0],
        ).fit(x, y)
        # scikit-learn has no public view of these trees; a test holds the export to its predictions.
        trees = (
            Tree(np.where(n["is_leaf"], LEAF, n["feature_idx"]), n["num_threshold"], n["left"], n["right"], n["value"])
            for n in (stage[0].nodes for stage in boosted._predictors)
        )
        return Forest.summing(trees, x.shape[1], boosted._baseline_prediction.item())
