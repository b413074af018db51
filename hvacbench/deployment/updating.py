"""`update`: score new rows, learn from them, and keep the result only if it does better on later rows."""

import os
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np

from hvacbench.analysis import Errors, Intervals, Support, rmse
from hvacbench.common import one_thread
from hvacbench.dataset import Dataset, InputCoding
from hvacbench.deployment.drift import Drift, measure_drift
from hvacbench.deployment.fitting import KEPT_ERRORS, fitted
from hvacbench.storage import ModelSource, Overrides, Revision, SavedModel, TrainingRows, load_model, measured_rows

FEWEST_ROWS = 6


@dataclass(frozen=True)
class Trial:
    """The RMSE of the old and the new model on the last new rows, which neither had learned from."""

    rows: int
    rmse_before: float
    rmse_after: float


@dataclass(frozen=True)
class Update:
    model: SavedModel
    """The new model if `kept`, and else the old one, unchanged."""
    kept: bool
    drift: Drift | None
    """None if no row is new."""
    trial: Trial | None
    """None if too few rows are new, or if they are implausible."""
    known_rows: int
    """Rows of the file that the model had already learned. They are skipped, so a growing log can be given again."""
    dataset: Dataset


def _with_new_levels(coding: InputCoding, dataset: Dataset) -> InputCoding:
    """New levels go last, so that the stored rows keep their meaning."""
    found = {name: sorted(dataset.table[name].unique()) for name in coding.levels}
    return replace(
        coding, levels={name: (*dict.fromkeys([*old, *found[name]]),) for name, old in coding.levels.items()}
    )


def _learned(model: SavedModel, previous: Any, known: TrainingRows, new: TrainingRows, coding: InputCoding) -> Any:
    """A predictor for the known rows and the new. `previous` is no start if it ignores a column that now varies."""
    rows = known + new
    x = rows.features(coding)
    varied_before, varies = (np.ptp(x.to_numpy()[:last], axis=0) > 0 for last in (len(known), len(rows)))
    usable = (varied_before == varies).all() and np.ptp(known.target) > 0
    return fitted(model.card.model, model.card.seed, x, rows.target, previous if usable else None).predictor_


def _trial_start(new: TrainingRows) -> int:
    """The last tenth is tested, or up to a quarter to reach 24 rows. Rows of one time stay on one side.

    A longer trial would keep the most recent rows from the candidate, and so turn down updates that help.
    """
    start = len(new) - max(len(new) // 10, min(len(new) // 4, 24), FEWEST_ROWS // 2)
    return int(np.searchsorted(new.seconds, new.seconds[start])) or start


def _current(model: SavedModel, predictor: Any, new: TrainingRows, coding: InputCoding, trial: Errors) -> SavedModel:
    """The model with its ranges and intervals brought up to date.

    A short trial can miss a change, so the intervals must also hold on the new rows that have just been learned.
    """
    rows = model.rows + new
    x = rows.features(coding).to_numpy()
    pairs = zip(vars(model.errors).values(), vars(trial).values(), strict=True)
    errors = Errors(*(np.concatenate(pair)[-KEPT_ERRORS:] for pair in pairs))
    learned = Errors(new.target, predictor.predict(x[len(model.rows) :]))
    intervals = Intervals.of(errors)
    intervals = intervals and intervals.covering(trial).covering(learned)
    return SavedModel(model.card, predictor, Support.of(x), intervals, errors, rows)


def update_from(model: SavedModel, dataset: Dataset) -> Update:
    """As `update`, from rows that are already read."""
    coding = _with_new_levels(model.coding, dataset)
    given = TrainingRows.of(dataset, coding)
    new = given[~given.among(model.rows)]
    new = new[np.argsort(new.seconds, kind="stable")]
    outcome = Update(model, False, None, None, len(given) - len(new), dataset)
    if not len(new):
        return outcome
    table = new.table(coding)
    estimates = model.estimate(table)
    drift = measure_drift(model, new, table, estimates)
    outcome = replace(outcome, drift=drift)
    if len(new) < FEWEST_ROWS or drift.implausible:
        return outcome

    start = _trial_start(new)
    earlier, later = new[:start], new[start:]
    previous = model.predictor if coding == model.coding else None
    candidate, x = _learned(model, previous, model.rows, earlier, coding), later.features(coding).to_numpy()
    before, after = estimates["predicted"].to_numpy()[start:], candidate.predict(x)
    trial = Trial(len(later), rmse(later.target, before), rmse(later.target, after))
    if not trial.rmse_after < trial.rmse_before:
        return replace(outcome, trial=trial)

    predictor = _learned(model, candidate, model.rows + earlier, later, coding)
    with one_thread():
        current = _current(model, predictor, new, coding, Errors(later.target, after))
    card, source = model.card, PurePath(dataset.source).name
    revision = Revision(source=source, rows=len(new), rmse_before=trial.rmse_before, rmse_after=trial.rmse_after)
    data = card.data.model_copy(update={"simulated": card.data.simulated or dataset.settings.simulated})
    card = card.model_copy(update={"data": data, "levels": coding.levels, "revisions": (*card.revisions, revision)})
    return replace(outcome, model=replace(current, card=card), kept=True, trial=trial)


def update(model: ModelSource, file: str | os.PathLike[str], reading: Overrides = None) -> Update:
    """Report how the model does on a file of measured rows, and try to learn from them. Nothing is written.

    `reading` overrides the settings with which the training file was read, such as `sheet` or `date_order`.
    """
    model = load_model(model)
    return update_from(model, measured_rows(model.card, file, reading))
