"""Error metrics in the target's own units. A metric whose divisor is zero is NaN, shown as "undefined"."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hvacbench.arrays import FloatArray


def _ratio(numerator: float, divisor: float) -> float:
    return float(numerator / divisor) if divisor else np.nan


def r2(observed: FloatArray, predicted: FloatArray, weights: FloatArray | None = None) -> float:
    """Coefficient of determination (Zhu et al. 2022, Eq. 4). It is not a squared correlation, and can be negative."""
    weight = 1.0 if weights is None else weights
    total = np.sum(weight * (observed - np.average(observed, weights=weights)) ** 2) if np.ptp(observed) else 0.0
    return 1 - _ratio(np.sum(weight * (observed - predicted) ** 2), total)


def rms(values: FloatArray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def rmse(observed: FloatArray, predicted: FloatArray) -> float:
    """Root mean square error (Zhu et al. 2022, Eq. 5)."""
    return rms(observed - predicted)


def mae(observed: FloatArray, predicted: FloatArray) -> float:
    """Mean absolute error (Zhu et al. 2022, Eq. 6)."""
    return float(np.mean(np.abs(observed - predicted)))


def relative_errors(observed: FloatArray, predicted: FloatArray) -> FloatArray:
    """Each row's absolute error as a percentage of its measured value; NaN where that is zero."""
    return 100 * np.abs(observed - predicted) / np.where(observed == 0, np.nan, np.abs(observed))


def mape(observed: FloatArray, predicted: FloatArray) -> float:
    """Mean absolute percentage error: the mean relative error of Lu et al. 2022."""
    return float(np.mean(relative_errors(observed, predicted)))


def cvrmse(observed: FloatArray, predicted: FloatArray, parameters: int = 0) -> float:
    """CV(RMSE) in percent. `parameters` is Guideline 14's p, which is 0 for rows that the model did not see."""
    variance = _ratio(np.sum((observed - predicted) ** 2), max(len(observed) - parameters, 0))
    return 100 * _ratio(np.sqrt(variance), abs(observed.mean()))


def nmbe(observed: FloatArray, predicted: FloatArray, parameters: int = 0) -> float:
    """Normalised mean bias error in percent. Positive means that the model predicts too little."""
    return 100 * _ratio(np.sum(observed - predicted), max(len(observed) - parameters, 0) * abs(observed.mean()))


@dataclass(frozen=True)
class Metric:
    title: str
    compute: Callable[[FloatArray, FloatArray], float]
    unit: str | None
    """None stands for the target's unit."""


METRICS = {
    "r2": Metric("R²", r2, ""),
    "mae": Metric("MAE", mae, None),
    "rmse": Metric("RMSE", rmse, None),
    "mape": Metric("MAPE", mape, "%"),
    "cvrmse": Metric("CV(RMSE)", cvrmse, "%"),
    "nmbe": Metric("NMBE", nmbe, "%"),
}
