"""What `fit`, `predict` and `update` tell their user."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hvacbench.analysis import METRICS
from hvacbench.common import amount, counted, listed
from hvacbench.dataset import change_sentences
from hvacbench.experiment import bias_sentence
from hvacbench.models import PHYSICAL_MODELS
from hvacbench.report.cells import SHORT_ROWS, SIGNIFICANT
from hvacbench.report.data_account import account_section
from hvacbench.report.document import Block, Document, Section, Table, Text

if TYPE_CHECKING:
    from hvacbench.deployment import Drift, Tally, Update
    from hvacbench.storage import SavedModel

SHOWN_METRICS = ("rmse", "mae", "cvrmse", "nmbe", "r2")
_rows = partial(counted, noun="row")


def _amount(value: float, model: "SavedModel") -> str:
    return amount(value, model.card.units.get(model.card.data.target, ""))


def _document(model: "SavedModel", what: str, blocks: list[Block], *more: Section) -> Document:
    card = model.card
    return Document(f"{card.name}: {what}", [Section(card.model.label, blocks), *more], card.data.simulated)


def _forecasts(model: "SavedModel") -> list[Block]:
    schedule = model.card.schedule
    return [Text(schedule.described(model.card.data), "lead")] if schedule else []


def _scores(model: "SavedModel") -> Table:
    card = model.card
    scores = pd.DataFrame(card.scores, dtype=float).T[list(SHOWN_METRICS)]
    titles = {name: f"{METRICS[name].title} {METRICS[name].unit or ''}".strip() for name in SHOWN_METRICS}
    frame = scores.rename(index=card.tested_on, columns=titles).reset_index(names="Tested on")
    return Table("validation", "Validation", frame, in_terminal=True)


def _ranges(model: "SavedModel") -> Table:
    ranges = model.ranges.astype(object)
    categories = ranges["levels"].map(len) > 0
    ranges.loc[categories, "unit"] = [f"{len(levels)} categories" for levels in ranges["levels"][categories]]
    ranges.loc[categories, ["lowest", "highest"]] = ""
    frame = ranges.drop(columns="levels" if ranges["unit"].any() else ["levels", "unit"]).rename(columns=str.capitalize)
    formats = dict.fromkeys(["Lowest", "Highest"], SIGNIFICANT)
    return Table("ranges", "Training ranges", frame, formats=formats, in_terminal=len(frame) <= SHORT_ROWS)


def parameter_table(name: str, label: str, parameters: list[Any], in_terminal: bool = False) -> Table:
    """`parameters` holds the name, value and unit of each."""
    frame = pd.DataFrame(parameters).rename(columns={"name": "Parameter", "value": "Value", "unit": "Unit"})
    return Table(name, f"{label}, fitted on all rows", frame, formats={"Value": ".6g"}, in_terminal=in_terminal)


def model_document(model: "SavedModel", recommended: bool) -> Document:
    card = model.card
    tested = f"{card.tested_on[card.protocol]} ({card.protocol})"
    lead = f"Fitted {card.model.label} on all {_rows(len(model.rows))}. "
    lead += f"It had the lowest RMSE on {tested}." if recommended else f"It was validated on {tested}."
    if model.intervals:
        half = float(np.median(model.intervals.half_width(model.errors.predicted) * model.errors.scales))
        lead += f" Near the training rows, a typical 90% interval is ± {_amount(half, model)}."
    lead = f"{lead} {bias_sentence(card.scores[card.protocol].get('nmbe'))}".strip()
    blocks: list[Block] = [Text(lead, "lead"), *_forecasts(model), _scores(model), _ranges(model)]
    if card.model.name in PHYSICAL_MODELS:
        blocks.append(parameter_table("parameters", card.model.label, model.predictor.physical_parameters(), True))
    blocks += [Text(note, "warning") for note in card.notes]
    return _document(model, f"a model of {card.data.target}", blocks)


def _counts(by_cause: dict[str, int]) -> str:
    return listed([f"{cause} ({rows:,})" for cause, rows in by_cause.items()])


def prediction_document(model: "SavedModel", tally: "Tally") -> Document:
    lead = f"Predicted {tally.predicted:,} of {_rows(tally.rows)} with {model.card.model.label}."
    if tally.predicted:
        lead += f" The mean is {_amount(tally.total / tally.predicted, model)}."
        lead += "" if tally.extrapolated else " No row is extrapolated."
    warnings = list(tally.notes)
    if tally.not_kept:
        rules = listed(model.card.data.keep)
        warnings.append(f"No prediction for {_rows(tally.not_kept)}: the model knows only rows in which {rules}.")
    if tally.missing:
        warnings.append(f"No prediction for {_rows(sum(tally.missing.values()))}. Missing: {_counts(tally.missing)}.")
    if tally.extrapolated:
        causes = [f"Beyond the training rows: {_counts(tally.beyond)}."] * bool(tally.beyond)
        causes += [f"An unseen combination of inputs: {tally.combinations:,}."] * bool(tally.combinations)
        warnings.append(
            f"Extrapolated: {_rows(tally.extrapolated)}, where neither the prediction nor its interval can be trusted. "
            + " ".join(causes)
        )
    blocks: list[Block] = [Text(lead, "lead"), *_forecasts(model), *(Text(warning, "warning") for warning in warnings)]
    return _document(model, f"predictions of {model.card.data.target}", blocks)


def _drift_blocks(drift: "Drift", model: "SavedModel") -> list[Block]:
    words = (
        f"{'Drift' if drift.drifted else 'No drift'}: on {_rows(drift.rows)} that it had not seen, the model's RMSE is "
        f"{_amount(drift.rmse, model)}, against an expected {_amount(drift.expected_rmse, model)}."
    )
    if np.isfinite(drift.nmbe):
        words += f" It predicts {abs(drift.nmbe):.1f}% too {'little' if drift.nmbe > 0 else 'much'} (NMBE)."
    if np.isfinite(drift.coverage):
        words += f" Its 90% intervals cover {drift.coverage:.0%} of the rows."
    words += f" {drift.extrapolated:.0%} of the rows are extrapolated."
    frame = drift.inputs.assign(beyond=100 * drift.inputs["beyond"]).astype(object)
    frame.loc[frame["new_mean"].isna(), ["trained_mean", "new_mean", "shift"]] = ""
    frame.columns = ["Input", "Trained mean", "New mean", "Shift (SD)", "Beyond range (%)"]
    formats = {"Trained mean": SIGNIFICANT, "New mean": SIGNIFICANT, "Shift (SD)": "+z.2f", "Beyond range (%)": ".1f"}
    table = Table("drift", "How the inputs moved", frame, formats=formats, in_terminal=len(frame) <= SHORT_ROWS)
    return [Text(words, "warning" if drift.drifted else "lead"), table]


def _decision(outcome: "Update") -> str:
    if outcome.rejected:
        return f"The model is unchanged, because the corrected readings look faulty: {outcome.rejected}."
    unchanged = "Nothing else was learned" if outcome.kept else "The model is unchanged"
    if outcome.drift and outcome.drift.implausible:
        return f"{unchanged}, because the measurements look faulty: {outcome.drift.implausible}."
    if outcome.trial is None:
        return f"{unchanged}: there are too few new rows to learn from some and test on the rest."
    before, after = (_amount(rmse, outcome.model) for rmse in (outcome.trial.rmse_before, outcome.trial.rmse_after))
    evidence = (
        f"On the last {_rows(outcome.trial.rows)}, which neither model had learned from, "
        f"the old model's RMSE is {before} and the new one's is {after}."
    )
    if outcome.trial.rmse_after < outcome.trial.rmse_before:
        return (
            f"Kept the new model. {evidence} It has now learned those rows too; its ranges and intervals are current."
        )
    if outcome.added_readings:
        return f"Kept the old fit. {evidence}"
    return f"Kept the old model. {evidence} The new rows were not stored, so include them in the next update."


def update_document(outcome: "Update") -> Document:
    model, drift = outcome.model, outcome.drift
    blocks = _drift_blocks(drift, model) if drift else []
    blocks += [Text(sentence, "warning") for sentence in change_sentences(outcome.changes)]
    if outcome.known_rows:
        blocks.append(Text(f"Skipped {_rows(outcome.known_rows)} that the model had already learned.", "lead"))
    if outcome.corrected_rows and not outcome.rejected:
        replaced = f"Replaced {_rows(outcome.corrected_rows)} that it had learned with other values, and fitted again."
        blocks.append(Text(replaced, "lead"))
    if outcome.added_readings:
        blocks.append(Text(f"Added {_rows(outcome.added_readings)} to the history that forecasts start from.", "lead"))
    blocks.append(Text(_decision(outcome), "lead"))
    times = {round(change.time.timestamp()) for change in outcome.changes}
    if applied := [step for step in model.card.steps if step.seconds in times and step.fraction]:
        is_afresh = any(step.forgets for step in applied)
        earlier = "left out, since that predicts better than scaling them" if is_afresh else "scaled to the new level"
        blocks.append(Text(f"So as not to blend two regimes, the rows from before the step were {earlier}.", "lead"))
    elif drift and drift.drifted:
        advice = "If the plant or a sensor has changed for good, `fit` a new model on the rows since the change."
        blocks.append(Text(advice, "lead"))
    account = account_section(outcome.dataset.account, outcome.dataset.findings)
    return _document(model, f"updating the model of {model.card.data.target}", blocks, account)
