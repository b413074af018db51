"""CART and random forest: grown by scikit-learn, kept as a Forest."""

from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from hvacbench.arrays import FloatArray
from hvacbench.models.base import Regressor
from hvacbench.models.forest import Forest
from hvacbench.models.settings import ForestSettings, TreeSettings, seeds


class RegressionTree(TreeSettings, Regressor):
    """One unpruned tree. As in MATLAB's fitrtree, a node needs ten rows to be split.

    Parameters
    ----------
    min_samples_split : the fewest rows in a node that is split
    min_samples_leaf : the fewest rows in a leaf
    max_depth : the most splits from root to leaf; None for no limit
    max_rows : with more rows, the tree is grown on a random sample of this many
    random_state : seeds every random draw; None for a new seed at each fit
    """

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


class RandomForest(ForestSettings, Regressor):
    """scikit-learn's random forest, with its defaults.

    Parameters
    ----------
    n_estimators : the number of trees
    max_features : the share of the inputs that each split may choose from
    min_samples_leaf : the fewest rows in a leaf
    max_depth : the most splits from root to leaf; None for no limit
    max_rows : the most rows that each tree draws
    random_state : seeds every random draw; None for a new seed at each fit
    """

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
