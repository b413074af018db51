"""Any regressor as a forecaster, and the control that forecasters should beat."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hvacbench.analysis import HISTORY_INPUTS
from hvacbench.arrays import FloatArray
from hvacbench.common import InputError
from hvacbench.models.base import Regressor
from hvacbench.models.context import Context
from hvacbench.models.forecast import HISTORY_COLUMNS, MOST_LEARNED, Forecast, history_columns, relative_history
from hvacbench.models.predictors import Plane

DOUBTED_DAYS = 28  # A model of this many days counts half, since the history inputs were still settling in them.
LEVEL = 100.0  # Added to the departures, since some built-in networks minimise a relative error.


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
        history, frame = history_columns(x), pd.DataFrame(relative_history(x), columns=X.columns[:-2])
        departures = np.clip((y - history.regression) / history.typical_error, -MOST_LEARNED, MOST_LEARNED)
        times = context.times if context else None
        days = len(y if times is None else np.unique(times // 86_400))
        share = days**2 / (days**2 + DOUBTED_DAYS**2)
        forecast = Forecast(_ByName(regressor, list(frame)), share, 0.0, bool(y.min() >= 0))
        if isinstance(regressor, Regressor):
            regressor.refit(previous and previous.model, frame, departures + LEVEL, Context(times=times, history=True))
            forecast = replace(
                forecast, model=regressor.predictor_, share=share * regressor.forecast_share, level=LEVEL
            )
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
        return Plane(np.eye(x.shape[1])[-HISTORY_COLUMNS], 0.0)
