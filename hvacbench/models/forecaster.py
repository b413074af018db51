"""Any regressor as a forecaster, and the control that forecasters should beat.

The history inputs are the last columns of the table. docs/forecasting.md explains them.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hvacbench.analysis import HISTORY_INPUTS, History
from hvacbench.arrays import FloatArray, require_shapes
from hvacbench.common import InputError
from hvacbench.models.base import Regressor
from hvacbench.models.context import Context
from hvacbench.models.predictors import Plane

MOST_LEARNED, MOST_SEEN = 8, 30  # Typical errors: the largest departure of the target, and of a history input.
LEVEL = 100.0  # Added to the departures, since some built-in networks minimise a relative error.
_HISTORY = len(History._fields)


def _history(x: FloatArray) -> History:
    return History(*x[:, -_HISTORY:].T)


def _relative(x: FloatArray) -> FloatArray:
    """The history in typical errors from the regression's forecast. Those two columns have then done their work."""
    *forecasts, latest_departure, input_effect, regression, error = _history(x)
    departures = np.column_stack([*(own - regression for own in forecasts), latest_departure, input_effect])
    return np.column_stack([x[:, :-_HISTORY], np.clip(departures / error[:, None], -MOST_SEEN, MOST_SEEN)])


@dataclass(frozen=True, eq=False)
class Forecast:
    """The regression's forecast, plus `share` of the departure from it that `model` predicts, less `level`."""

    model: Any
    share: float
    level: float
    never_negative: bool

    def __post_init__(self) -> None:
        require_shapes(self, share=(), level=())

    def predict(self, x: FloatArray) -> FloatArray:
        history = _history(x)
        departure = self.model.predict(_relative(x)) - self.level
        predicted = history.regression + self.share * departure * history.typical_error
        return np.maximum(predicted, 0) if self.never_negative else predicted


@dataclass(frozen=True)
class _ByName:
    """A user's regressor, which is given frames."""

    regressor: Any
    columns: list[str]

    def predict(self, x: FloatArray) -> FloatArray:
        return np.asarray(self.regressor.predict(pd.DataFrame(x, columns=self.columns)), float).reshape(len(x))


class Forecaster:
    """Fits a regressor to the departures from the running regression, so that it outlasts a change of level."""

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, X: pd.DataFrame, y: FloatArray, *, context: Context | None = None) -> Self:
        return self.refit(None, X, y, context)

    def refit(self, previous: Forecast | None, X: pd.DataFrame, y: FloatArray, context: Context | None = None) -> Self:
        x, regressor = X.to_numpy(float), self.regressor
        history, frame = _history(x), pd.DataFrame(_relative(x), columns=X.columns[:-2])
        departures = np.clip((y - history.regression) / history.typical_error, -MOST_LEARNED, MOST_LEARNED)
        forecast = Forecast(_ByName(regressor, list(frame)), 1.0, 0.0, bool(y.min() >= 0))
        if isinstance(regressor, Regressor):
            times = context.times if context else None
            regressor.refit(previous and previous.model, frame, departures + LEVEL, Context(times=times))
            forecast = replace(forecast, model=regressor.predictor_, share=regressor.forecast_share, level=LEVEL)
        else:
            regressor.fit(frame, departures)
        self.predictor_ = forecast
        self.notes_, self.curves_ = getattr(regressor, "notes_", ()), getattr(regressor, "curves_", {})
        self.hidden_search_ = getattr(regressor, "hidden_search_", None)
        return self

    def predict(self, X: pd.DataFrame) -> FloatArray:
        return self.predictor_.predict(X.to_numpy(float))


def for_context(regressor: Any, context: Context) -> Any:
    """The regressor as it is to be fitted.

    Parameters
    ----------
    regressor : built in, or anything with `fit` and `predict`
    context : that of the rows

    Returns
    -------
    A `Forecaster` around it if the rows have history inputs, unless it is a physical model or the control.
    """
    is_direct = isinstance(regressor, Regressor) and not regressor.forecast_share
    return Forecaster(regressor) if context.history and not is_direct else regressor


@dataclass(eq=False, repr=False)
class Persistence(Regressor):
    """The control for forecasts: the latest reading at the same time of day, or of week. It has no parameters."""

    forecast_share = 0.0

    def _learn(self, x: FloatArray, y: FloatArray) -> Plane:
        if not (self._context.history and x.shape[1] >= len(HISTORY_INPUTS)):
            raise InputError("it repeats earlier readings, which only a forecast is given. Choose another model.")
        return Plane(np.eye(x.shape[1])[-_HISTORY], 0.0)
