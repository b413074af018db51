"""`update`: score new rows, learn from them, and keep the result only if it does better on later rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.analysis import Errors, Intervals, Support, rmse
from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import one_thread
from hvacbench.config import FileSource
from hvacbench.dataset import Change, Dataset
from hvacbench.deployment import regimes
from hvacbench.deployment.drift import Drift, measure_drift
from hvacbench.deployment.fitting import KEPT_ERRORS, fitted
from hvacbench.models import SET_ASIDE, predict_at
from hvacbench.storage import (
    Card,
    ModelSource,
    Overrides,
    Revision,
    SavedModel,
    TrainingRows,
    load_model,
    measured_rows,
    with_own_history,
)

FEWEST_ROWS = 6
FORGETTING = 0.9
"""The rows before a step are left out only if that brings the RMSE under this share of what scaling them gives."""


@dataclass(frozen=True)
class Trial:
    """The RMSE of the old and the new model on the last new rows, which neither had learned from."""

    rows: int
    rmse_before: float
    rmse_after: float


@dataclass(frozen=True)
class Update:
    """What `update` found, and what it did.

    Attributes
    ----------
    model : the new model if `kept`, and else the old one, unchanged
    kept : whether the model has changed, by new rows, corrected ones or a longer history
    drift : how the model did on the new rows, in the target's unit; None if no row is new
    trial : the RMSE of both models on the last new rows; None if too few are new, or if they are implausible
    known_rows : rows that it had already learned. They are skipped, so a growing log can be given again
    corrected_rows : rows at a time and of a group that it had learned with other values
    rejected : why those corrections look faulty, and were not made; empty if they were
    dataset : the file's prepared rows, with their account
    added_readings : how many measurements a forecaster has added to its history
    changes : steps in use that the model had not allowed for. If it is `kept`, it is at the level after them
    """

    model: SavedModel
    kept: bool
    drift: Drift | None
    trial: Trial | None
    known_rows: int
    corrected_rows: int
    rejected: str
    dataset: Dataset
    added_readings: int = 0
    changes: tuple[Change, ...] = ()


def _with_new_levels(card: Card, dataset: Dataset) -> Card:
    """New levels and groups go last, so that the stored rows keep their meaning."""

    def extended(old: Sequence[str], column: pd.Series | None) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*old, *(() if column is None else sorted(column.unique()))]))

    levels = {name: extended(old, dataset.table[name]) for name, old in card.levels.items()}
    data = card.data.model_copy(update={"simulated": card.data.simulated or dataset.settings.simulated})
    return card.model_copy(update={"data": data, "levels": levels, "groups": extended(card.groups, dataset.groups)})


def _learned(card: Card, previous: Any, known: TrainingRows, new: TrainingRows) -> Any:
    """A regressor for the known rows and the new. `previous` is no start if it ignores a column that now varies."""
    rows = regimes.levelled(card, known + new)
    x = rows.features(card.coding)
    if usable := previous is not None:
        varied_before, varies = (np.ptp(x.to_numpy()[:last], axis=0) > 0 for last in (-len(new), len(rows)))
        usable = bool((varied_before == varies).all() and np.ptp(known.target) > 0)
    return fitted(card.model, card.seed, x, rows.target, rows.context(card), previous if usable else None)


def _notes(card: Card, regressor: Any) -> tuple[str, ...]:
    """The card's notes, with the readings that the new fit sets aside in place of the old."""
    aside = (note for note in regressor.notes_ if note.startswith(SET_ASIDE))
    return (*(note for note in card.notes if not note.startswith(SET_ASIDE)), *aside)


def _trial_start(new: TrainingRows, issues: IntArray | None) -> int:
    """The last tenth is tested, or up to a quarter to reach 24 rows. Rows of one time stay on one side.

    A longer trial would keep the most recent rows from the candidate, and so turn down updates that help.
    A forecast's trial starts at an issue time, so with only one it starts at 0.
    """
    start = len(new) - max(len(new) // 10, min(len(new) // 4, 24), FEWEST_ROWS // 2)
    if issues is not None:
        return int(np.searchsorted(issues, max(issues[start], issues[0] + 1))) % len(new)
    return int(np.searchsorted(new.seconds, new.seconds[start])) or start


def _current(model: SavedModel, card: Card, predictor: Any, new: TrainingRows, trial: Errors) -> SavedModel:
    """The model with its ranges and intervals brought up to date.

    A short trial can miss a change, so the intervals must also hold on the new rows that have just been learned.
    """
    rows, new = model.rows + new, regimes.levelled(card, new)
    x, scale = rows[regimes.is_current(card, rows)].features(card.coding).to_numpy(), regimes.level_ratio(model, card)
    errors = replace(model.errors, observed=scale * model.errors.observed, predicted=scale * model.errors.predicted)
    errors = errors.followed_by(trial, KEPT_ERRORS)
    intervals = Intervals.of(errors)
    if intervals and not card.schedule:  # A forecast's intervals follow its recent errors by themselves.
        learned = Errors(new.target, predict_at(predictor, x[-len(new) :], new.seconds))
        intervals = intervals.covering(trial).covering(learned)
    return SavedModel(card, predictor, Support.of(card.given(x)), intervals, errors, rows, model.readings)


def _corrected(model: SavedModel, card: Card, places: IntArray, rows: TrainingRows) -> SavedModel:
    """The model fitted afresh, with `rows` in these places among its own."""
    order = np.arange(len(model.rows))
    order[places] = len(order) + np.arange(len(places))
    stored = (model.rows + rows)[order]
    x, predictor = stored.features(card.coding), _learned(card, None, stored, stored[:0]).predictor_
    with one_thread():
        return replace(model, card=card, predictor=predictor, support=Support.of(card.given(x.to_numpy())), rows=stored)


def _with_new_rows(outcome: Update, card: Card, new: TrainingRows, issues: IntArray | None) -> Update:
    model, coding = outcome.model, card.coding
    drift, predicted = measure_drift(model, new, coding)
    is_dated = outcome.dataset.timing and outcome.dataset.timing.has_year
    steps = regimes.find_steps_in(card, model.rows + new, predicted) if is_dated else {}
    changes = tuple(change for step, change in steps.items() if not regimes.is_among(step, card.steps))
    outcome = replace(outcome, drift=drift, changes=changes)
    if len(new) < FEWEST_ROWS or drift.implausible or not (start := _trial_start(new, issues)):
        return outcome

    earlier, later = new[:start], new[start:]
    cards, x = regimes.cards_to_try(card, steps, model.rows + earlier), later.features(coding).to_numpy()
    observed = regimes.levelled(cards[0], later).target

    def tried(card: Card) -> tuple[Card, Any, FloatArray]:
        previous = model.predictor if coding == model.coding and regimes.has_same_steps(card, model.card) else None
        candidate = _learned(card, previous, model.rows, earlier).predictor_
        return card, candidate, (model.rows + earlier).floored(predict_at(candidate, x, later.seconds))

    tries = list(map(tried, cards))
    card, candidate, after = tries[-1 if rmse(observed, tries[-1][2]) < FORGETTING * rmse(observed, tries[0][2]) else 0]
    trial = Trial(len(later), rmse(observed, predicted[start:]), rmse(observed, after))
    if not trial.rmse_after < trial.rmse_before:
        return replace(outcome, trial=trial)

    regressor = _learned(card, candidate, model.rows + earlier, later)
    with one_thread():
        current = _current(model, card, regressor.predictor_, new, Errors(observed, after, card.error_scales(x)))
    source = PurePath(outcome.dataset.source).name
    revision = Revision(source=source, rows=len(new), rmse_before=trial.rmse_before, rmse_after=trial.rmse_after)
    card = card.model_copy(update={"revisions": (*card.revisions, revision), "notes": _notes(card, regressor)})
    return replace(outcome, model=replace(current, card=card), kept=True, trial=trial)


def _with_readings(outcome: Update, card: Card) -> Update:
    """A forecaster adds sound measurements to its history, whether or not they improve its fit."""
    old, new = outcome.model.readings, outcome.dataset.readings
    if not (old and new) or outcome.rejected or (outcome.drift and outcome.drift.implausible):
        return outcome
    added = int(np.isfinite(new.target).sum() - np.isfinite(old.target).sum())
    if not (added or outcome.kept):
        return outcome
    card = outcome.model.card.model_copy(update={"data": card.data})
    return replace(outcome, model=replace(outcome.model, card=card, readings=new), kept=True, added_readings=added)


def _updated(model: SavedModel, card: Card, dataset: Dataset) -> Update:
    given = TrainingRows.of(dataset, card)
    places = model.places_of(given, dataset)
    is_known = (places >= 0) & (given.fingerprints(card) == model.rows.fingerprints(card)[places])
    is_known |= ~regimes.is_current(card, given)
    is_corrected = (places >= 0) & ~is_known
    outcome = Update(model, False, None, None, int(is_known.sum()), int(is_corrected.sum()), "", dataset)
    if is_corrected.any():
        rows = given[is_corrected]
        if fault := measure_drift(model, rows, card.coding)[0].implausible:
            return replace(outcome, rejected=fault)
        outcome = replace(outcome, model=_corrected(model, card, places[is_corrected], rows), kept=True)
    new = np.flatnonzero((places < 0) & ~is_known)
    new = new[np.argsort(given.seconds[new], kind="stable")]
    issues = dataset.issues[new] if card.schedule else None
    return _with_new_rows(outcome, card, given[new], issues) if len(new) else outcome


def update(model: ModelSource, file: FileSource, reading: Overrides = None) -> Update:
    """Report how a model does on later measurements, and try to learn from them. Nothing is written.

    Parameters
    ----------
    model : a saved model, or its file
    file : a file, folder, glob or DataFrame with the inputs and the measured target
    reading : settings in place of those with which the training file was read, such as `sheet` or `date_order`

    Returns
    -------
    Update : its `model` is the one to save
    """
    model = load_model(model)
    dataset = measured_rows(model.card, file, reading)
    card = _with_new_levels(model.card, dataset)
    return _with_readings(_updated(model, card, with_own_history(model, card, dataset)), card)
