"""Whether new rows still behave as the training rows did."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hvacbench.analysis import nmbe, rmse
from hvacbench.arrays import FloatArray
from hvacbench.dataset import InputCoding
from hvacbench.storage import SavedModel, TrainingRows

WORSE_RMSE, POOR_COVERAGE = 1.5, 0.7
"""Drift is an RMSE this many times the expected one, or 90% intervals that cover less than this share."""
JUDGED_ROWS, FAINT_CORRELATION = 20, 0.25


@dataclass(frozen=True)
class Drift:
    """A model's record on rows that it has not learned from."""

    rows: int
    rmse: float
    expected_rmse: float
    """On the unseen rows that the model has been tested on so far."""
    nmbe: float
    """In percent. Positive means that more was used than predicted."""
    coverage: float
    extrapolated: float
    drifted: bool
    implausible: str
    """Why the measurements look like a fault and not like a change in the plant; empty if they do not."""
    inputs: pd.DataFrame
    """input, trained_mean, new_mean, shift (training standard deviations), beyond (share out of range or unknown)."""


def _input_shifts(model: SavedModel, table: pd.DataFrame) -> pd.DataFrame:
    coding, shifts = model.coding.given, []
    out_of_range = model.support.out_of_range(coding.features(table).to_numpy()).mean(axis=0)
    for name, trained in zip(coding.inputs, model.card.given(model.rows.inputs).T, strict=True):
        if name in coding.levels:
            shifts.append((name, np.nan, np.nan, np.nan, 1 - table[name].isin(coding.levels[name]).mean()))
        else:
            shift = (table[name].mean() - trained.mean()) / ((np.ptp(trained) and trained.std()) or np.nan)
            beyond = out_of_range[list(coding.sources.values()).index(name)]
            shifts.append((name, trained.mean(), table[name].mean(), shift, beyond))
    return pd.DataFrame(shifts, columns=["input", "trained_mean", "new_mean", "shift", "beyond"])


def _implausible(model: SavedModel, observed: FloatArray, predicted: FloatArray, expected_rmse: float) -> str:
    """Judged on rows like the training rows. A model that learned a fault would also predict the fault better."""
    if len(observed) < JUDGED_ROWS:
        return ""
    if abs(np.mean(observed - predicted)) > max(np.ptp(model.rows.target), np.abs(predicted).mean() / 2):
        return "they are off by more than the whole training range, as with another unit or a dead meter"
    covariance = np.cov(observed, predicted)[0, 1] if np.ptp(observed) else 0
    if predicted.std() > 2 * expected_rmse and covariance <= FAINT_CORRELATION * observed.std() * predicted.std():
        return "they no longer follow the inputs, as with a stuck meter or misaligned rows"
    return ""


def measure_drift(model: SavedModel, new: TrainingRows, coding: InputCoding) -> tuple[Drift, FloatArray]:
    """The model's record on rows of this coding, which may have levels that it lacks; and its predictions for them."""
    table = new.table(coding)
    estimates = model.estimate(table, new.seconds)
    observed, predicted = new.target, estimates["predicted"].to_numpy()
    error, expected = rmse(observed, predicted), rmse(model.errors.observed, model.errors.predicted)
    within = (estimates["lower"] <= observed) & (observed <= estimates["upper"])
    coverage = float(within.mean()) if model.intervals else np.nan
    beyond_rounding = error > 1e-9 * float(np.abs(observed).max())
    drifted = beyond_rounding and (error > WORSE_RMSE * expected or coverage < POOR_COVERAGE)
    familiar = ~estimates["extrapolated"].to_numpy()
    drift = Drift(
        rows=len(new),
        rmse=error,
        expected_rmse=expected,
        nmbe=nmbe(observed, predicted),
        coverage=coverage,
        extrapolated=float(estimates["extrapolated"].mean()),
        drifted=drifted,
        implausible=_implausible(model, observed[familiar], predicted[familiar], expected) if drifted else "",
        inputs=_input_shifts(model, table),
    )
    return drift, predicted
