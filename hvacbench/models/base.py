"""What the built-in regressors share.

A regressor inherits a dataclass of `settings`, and adds a `_learn` method. That returns a predictor: a frozen
dataclass of numbers, text and numeric arrays, which is all that prediction needs and all that is saved.
"""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from hvacbench.analysis import sampled
from hvacbench.arrays import FloatArray
from hvacbench.common import one_thread
from hvacbench.models.context import Context, predict_at
from hvacbench.models.predictors import Predictor
from hvacbench.models.settings import Settings


class Regressor(Settings, RegressorMixin, BaseEstimator):
    """A scikit-learn regressor whose fitted state is plain arrays.

    Attributes
    ----------
    predictor_ : the fitted model, which is all that prediction needs and all that is saved
    notes_ : a sentence for each limit that bounded the work, and for anything else that the user should know
    """

    predictor_: Any
    notes_: tuple[str, ...]
    _context: Context
    forecast_share: ClassVar[float] = 1.0
    """The weight of its correction to a forecast's running regression. With 0, it learns the target itself."""
    reads_names: ClassVar[bool] = False
    """Whether the columns' names matter to it. If not, an experiment spares it the checks that a DataFrame needs."""

    def fit(self, X: ArrayLike, y: ArrayLike, *, context: Context | None = None) -> Self:
        """Learn from the rows.

        Parameters
        ----------
        X : the inputs, one row per reading: an array or a DataFrame of finite numbers, in any units
        y : the target, in any unit
        context : the inputs' roles, and each row's meter and time, for the models that use them

        Returns
        -------
        This model, fitted.
        """
        return self.refit(None, X, y, context)

    def refit(self, previous: Predictor | None, X: ArrayLike, y: ArrayLike, context: Context | None = None) -> Self:
        """Fit, starting from an earlier fit where this model can.

        Parameters
        ----------
        previous : the earlier fit's `predictor_`, or None to start afresh
        X, y, context : as for `fit`: the earlier rows, then the new ones

        Returns
        -------
        This model, fitted.
        """
        learner = self.checked()
        x, target = validate_data(self, X, y, dtype=np.float64, order="C", y_numeric=True)
        learn = learner._learn if previous is None else partial(learner._relearn, previous)
        learner.__dict__.update({name: value for name, value in vars(self).items() if name.endswith("_in_")})
        learner.notes_, learner._context = (), context or Context()
        with one_thread():
            learner.predictor_ = learn(x, target.astype(float))
        self.__dict__.update({name: value for name, value in vars(learner).items() if name.endswith("_")})
        return self

    def predict(self, X: ArrayLike, times: ArrayLike | None = None) -> FloatArray:
        """Predict the target.

        Parameters
        ----------
        X : the inputs, with the columns and units that `fit` was given
        times : each row's time, as in the `context` of `fit`. Only an ensemble of several meters uses it

        Returns
        -------
        One prediction per row, in the target's unit.
        """
        check_is_fitted(self, "predictor_")
        return predict_at(self.predictor_, validate_data(self, X, dtype=np.float64, reset=False), times)

    def _learn(self, x: FloatArray, y: FloatArray) -> Predictor:
        """Runs on the checked copy. Attributes that it sets, if they end in _, pass to the fitted model."""
        raise NotImplementedError

    def _relearn(self, previous: Any, x: FloatArray, y: FloatArray) -> Predictor:
        return self._learn(x, y)

    def _sample(self, x: FloatArray, y: FloatArray, most: int, seed: int, note: str) -> tuple[FloatArray, FloatArray]:
        """At most `most` of the rows, in their order. Adds the note if any were left out."""
        if len(y) <= most:
            return x, y
        self.notes_ += (note,)
        rows = sampled(np.arange(len(y)), most, seed)
        return x[rows], y[rows]
