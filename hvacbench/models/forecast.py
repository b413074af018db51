"""A fitted forecaster. The history inputs are the last columns of its table; docs/forecasting.md explains them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hvacbench.analysis import History
from hvacbench.arrays import FloatArray, require_shapes

MOST_LEARNED, MOST_SEEN = 8, 30  # Typical errors: the largest departure of the target, and of a history input.
HISTORY_COLUMNS = len(History._fields)


def history_columns(x: FloatArray) -> History:
    return History(*x[:, -HISTORY_COLUMNS:].T)


def relative_history(x: FloatArray) -> FloatArray:
    """The history in typical errors from the regression's forecast. Those two columns have then done their work."""
    *forecasts, latest_departure, input_effect, regression, error = history_columns(x)
    departures = np.column_stack([*(own - regression for own in forecasts), latest_departure, input_effect])
    return np.column_stack([x[:, :-HISTORY_COLUMNS], np.clip(departures / error[:, None], -MOST_SEEN, MOST_SEEN)])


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
        history = history_columns(x)
        departure = np.clip(self.model.predict(relative_history(x)) - self.level, -MOST_LEARNED, MOST_LEARNED)
        predicted = history.regression + self.share * departure * history.typical_error
        return np.maximum(predicted, 0) if self.never_negative else predicted
