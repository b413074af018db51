"""What the regressors of the two baselines share: finding the temperature and the time of week, and the levels."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, validate_data

from hvacbench.arrays import BoolArray, FloatArray, IntArray
from hvacbench.common import InputError, one_thread, suggest
from hvacbench.models.base import Regressor
from hvacbench.models.settings import BaselineSettings
from hvacbench.models.weekly_curves import (
    COLLINEAR,
    WEEK_HOURS,
    Fit,
    WeeklyCurves,
    WeightedRows,
    calendar_weights,
    temperature_candidates,
    week_hours,
)


def _stand_ins(seen: IntArray) -> IntArray:
    """For each hour of the week, itself if it was seen, else the nearest seen day at the nearest time of day."""
    hours = np.arange(WEEK_HOURS)[:, None]
    apart = np.abs(hours % 24 - seen % 24) * 7 + np.abs(hours // 24 - seen // 24)
    return seen[apart.argmin(axis=1)]


class TemperatureBaseline(BaselineSettings, Regressor):
    """`temperature` names or numbers the outdoor temperature's column. Without it, `temperature_candidates` decides."""

    reads_names = True

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, *, context: object = None
    ) -> Self:
        """Learn from the rows.

        Parameters
        ----------
        X : the inputs, one row per reading: an array or a DataFrame of finite numbers, in any units
        y : the target, in any unit
        sample_weight : how many rows each row counts as; None for one each
        context : not used

        Returns
        -------
        This model, fitted.
        """
        learner = self.checked()
        x, target = validate_data(self, X, y, dtype=np.float64, order="C", y_numeric=True)
        weights = np.ones(len(x)) if sample_weight is None else check_array(sample_weight, ensure_2d=False, dtype=float)
        if weights.shape != target.shape or weights.min() < 0 or not weights.any():
            raise ValueError("sample weights should be one for each row, none negative and not all zero")
        names = list(getattr(self, "feature_names_in_", map(str, range(x.shape[1]))))
        calendar, learner.notes_ = calendar_weights(names), ()
        undated = calendar == 0
        clock = calendar % 24 > 0
        if clock.sum() == 1 and np.diff(np.unique(x[:, clock])).tolist() in ([1], [23]):
            calendar[clock] = 0  # Daily stamps that move with summer time tell no time of day.
        with one_thread():
            rows = WeightedRows(x, target.astype(float), weights, week_hours(x, calendar)).where(weights > 0)
            self.predictor_ = learner._levelled(rows, learner._temperature_column(names, rows), calendar, undated)
        self.notes_ = learner.notes_
        return self

    def refit(self, previous: object, X: ArrayLike, y: ArrayLike, context: object = None) -> Self:
        return self.fit(X, y)

    def _temperature_column(self, names: list[str], rows: WeightedRows) -> int:
        if self.temperature is not None:
            if str(self.temperature) in names:
                return names.index(str(self.temperature))
            if isinstance(self.temperature, int) and self.temperature < len(names):
                return self.temperature
            raise InputError(f'temperature: "{self.temperature}" is not an input. {suggest(self.temperature, names)}')
        found = temperature_candidates(names, rows.x)
        if len(found) == 1:
            return found[0]
        spans = rows.spans()[found]
        gram = rows.gram(lambda x: x[:, found] / spans)
        best = found[int(np.argmax(gram[-1, :-1] ** 2 / np.maximum(np.diag(gram)[:-1], COLLINEAR)))]
        self.notes_ += (
            f'Several inputs could be the outdoor temperature. "{names[best]}" follows the target best and was taken; '
            "the model's `temperature` setting names another.",
        )
        return best

    def _levelled(self, rows: WeightedRows, temperature: int, calendar: FloatArray, undated: BoolArray) -> WeeklyCurves:
        linear = undated & (np.arange(len(calendar)) != temperature)
        fit = self._curves(rows, temperature, linear)
        seen, explained = np.flatnonzero(np.bincount(rows.hours)), np.empty(len(rows.y))
        for regime, curve in enumerate(fit.curves):
            within_regime = fit.regimes[rows.hours] == regime
            explained[within_regime] = curve.at(rows.x[within_regime], temperature)
        sources = _stand_ins(seen)
        levels, regimes = rows.hourly_means(rows.y - explained)[sources], fit.regimes[sources]
        return WeeklyCurves(fit.form, fit.slopes + len(seen), temperature, calendar, levels, regimes, fit.curves)

    def _curves(self, rows: WeightedRows, temperature: int, linear: BoolArray) -> Fit:
        raise NotImplementedError
