"""The baseline model: fitted to one period, and asked about another."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from hvacbench.analysis import rms, stretch_folds
from hvacbench.arrays import FloatArray
from hvacbench.config import ModelChoice
from hvacbench.models import SHAPES, Context, Plane, WeeklyCurves, calendar_weights, hinges, week_hours
from hvacbench.savings.meter import Meter

FOLDS = 6
HELD_OUT_STRETCHES = 24


@dataclass(frozen=True)
class Baseline:
    """`fitted` is the model's use over the baseline period.

    A regression is judged on its own rows, with its `parameters` counted. A flexible model has no such count, and
    would look too good there, so its `fitted` is out of fold and its `parameters` is 0.
    """

    model: Any
    fitted: FloatArray
    parameters: int

    def tangents(self, inputs: pd.DataFrame, predicted: FloatArray) -> FloatArray:
        """How the predictions move with each parameter, up to a constant: the columns of the model's design matrix.

        For a flexible model, its prediction for rows that it has not seen and its inputs stand in for them.
        """
        predictor, x = self.model.predictor_, inputs.to_numpy(float)
        if isinstance(predictor, Plane):
            return x.copy()
        undated = calendar_weights(list(inputs)) == 0
        if not isinstance(predictor, WeeklyCurves):
            return np.column_stack([predicted, x[:, undated]])
        undated[predictor.temperature] = False
        temperature, regimes = x[:, predictor.temperature], predictor.regimes[week_hours(x, predictor.calendar)]
        columns = []
        for regime, curve in enumerate(predictor.curves):
            bent = np.column_stack([temperature, hinges(temperature, curve.knots)])
            if predictor.form in SHAPES:  # Moving a change point shifts all that lies beyond it.
                bent = np.column_stack([bent @ SHAPES[predictor.form], temperature[:, None] > curve.knots])
            columns.append(np.column_stack([np.ones(len(x)), x[:, undated], bent]) * (regimes == regime)[:, None])
        return np.hstack(columns)


def _fitted_model(choice: ModelChoice, meter: Meter) -> Any:
    """Bills are weighted by their days. A model that takes no weights gets a copy of the bill for each day."""
    if choice.searched:
        place = choice.best_place(lambda own: rms(np.sqrt(meter.sizes) * (meter.use - _out_of_fold(own, meter))))
        model = _fitted_model(choice.at(place), meter)
        model.notes_ += (choice.search_note(place, "the baseline"),)
        return model
    with choice.fitting():
        model, sizes = choice.build(), meter.sizes
        if has_fit_parameter(model, "sample_weight"):
            return model.fit(meter.inputs, meter.use, sample_weight=sizes / sizes.mean())
        rows = np.repeat(np.arange(len(sizes)), np.maximum(sizes.round().astype(int), 1))
        return model.fit(meter.inputs.iloc[rows], meter.use[rows], context=Context(meter.roles))


def _out_of_fold(choice: ModelChoice, meter: Meter) -> FloatArray:
    """Stretches of about a fortnight a year, each predicted by a model that has seen every season but not it."""
    rows = len(meter.days)
    folds, predicted = stretch_folds(rows, HELD_OUT_STRETCHES, FOLDS), np.empty(rows)
    for fold in np.unique(folds):
        held_out = folds == fold
        predicted[held_out] = _fitted_model(choice, meter.where(~held_out)).predict(meter.inputs[held_out])
    return predicted


def fit_baseline(choice: ModelChoice, meter: Meter) -> Baseline:
    model = _fitted_model(choice, meter)
    if isinstance(model.predictor_, WeeklyCurves):
        parameters = model.predictor_.parameters
    elif isinstance(model.predictor_, Plane):
        parameters = 1 + int(np.count_nonzero(model.predictor_.coefficients))
    else:
        return Baseline(model, _out_of_fold(choice, meter), 0)
    return Baseline(model, model.predict(meter.inputs), parameters)
