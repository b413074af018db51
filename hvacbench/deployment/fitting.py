"""`fit`: validate, choose a model, and fit it on all rows."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from hvacbench import __version__
from hvacbench.analysis import FEWEST_ERRORS, HISTORY_INPUTS, METRICS, Errors, Intervals, Support
from hvacbench.common import InputError, located, one_thread
from hvacbench.config import Config, ConfigSource, ModelChoice, load_config
from hvacbench.experiment import (
    LocalCores,
    Plan,
    Progress,
    Results,
    most_trusted,
    plan_experiment,
    run_plan,
    seeded,
    tuned,
)
from hvacbench.models import Context, for_context
from hvacbench.reading import SECOND
from hvacbench.storage import Card, SavedModel, TrainingRows

KEPT_ERRORS = 10_000
"""A 90% quantile is known well enough from this many."""


def _trusted_part(plan: Plan) -> Plan:
    """The protocol that the recommendation rests on, and those that give a second opinion cheaply."""
    wanted = (most_trusted(plan.schemes), "holdout", "beyond")
    return replace(plan, schemes={name: scheme for name, scheme in plan.schemes.items() if name in wanted})


def _require_plain_settings(choices: Sequence[ModelChoice]) -> None:
    for choice in choices:
        choice.require_built_in()
        try:
            json.dumps(choice.settings)
        except TypeError:
            raise InputError(
                f"{choice.label}: a model file holds no code, so its settings must be numbers, text or lists."
            ) from None


def _out_of_fold_errors(results: Results) -> Errors:
    """Each tested row counts once, since a repeat on the same row is no new evidence."""
    verdict, table = results.verdict, results.predictions
    tested = table[(table["model"] == verdict.model) & (table["protocol"] == verdict.protocol)].drop_duplicates("row")
    tested = tested.sample(min(len(tested), KEPT_ERRORS), random_state=0).sort_values("row")
    scales = results.data[HISTORY_INPUTS[-1]].to_numpy()[tested["row"]] if results.manifest["forecast"] else 1.0
    return Errors(tested["observed"].to_numpy(), tested["predicted"].to_numpy(), scales)


def _scores(scores: pd.DataFrame, label: str) -> dict[str, dict[str, float | None]]:
    by_protocol = scores[scores["model"] == label].set_index("protocol")[list(METRICS)].to_dict("index")
    return {
        protocol: {metric: value if math.isfinite(value) else None for metric, value in own.items()}
        for protocol, own in by_protocol.items()
    }


def _card(config: Config, plan: Plan, results: Results, choice: ModelChoice, notes: Sequence[str]) -> Card:
    dataset = plan.dataset
    failures = [f"{label} failed, and was left out of the comparison." for label in results.failures]
    return Card(
        name=config.name,
        version=__version__,
        model=choice,
        seed=config.validation.seed,
        data=dataset.settings.model_copy(update={"path": PurePath(dataset.source).name}),
        levels=dataset.coding.levels,
        units=dataset.units,
        precedent=dataset.precedent,
        groups=() if dataset.groups is None else tuple(dataset.groups.unique()),
        step_seconds=dataset.timing.step / SECOND if dataset.timing and dataset.timing.step else None,
        schedule=dataset.schedule,
        protocol=results.verdict.protocol,
        tested_on={protocol: scheme.description for protocol, scheme in plan.schemes.items()},
        scores=_scores(results.all_scores, choice.label),
        notes=(
            *results.verdict.warnings,
            *filter(None, [results.verdict.beyond]),
            *failures,
            *(finding.message for finding in dataset.findings),
            *notes,
        ),
    )


def fitted(choice: ModelChoice, seed: int, x: pd.DataFrame, y: Any, context: Context, previous: Any = None) -> Any:
    """The chosen regressor fitted on these rows, starting from the predictor `previous` where it can."""
    with choice.fitting():
        return for_context(seeded(choice, seed), context).refit(previous, x, y, context)


def fit(
    config: ConfigSource,
    model: str | None = None,
    *,
    jobs: int | None = None,
    cache: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> SavedModel:
    """Validate a model, or compare the config's models and take the recommended one. Then fit it on all rows.

    Parameters
    ----------
    config : a path, a dictionary or a `Config`
    model : a label in the config, or a built-in name. By default, the one that `run` would recommend
    jobs : how many processes; by default, one for each core
    cache : a folder in which finished fits are kept and reused
    progress : called with the fits done and their total

    Returns
    -------
    SavedModel : not yet written; `save` does that
    """
    config = load_config(config)
    with located("--model"):
        choices = config.models if model is None else (config.model(model),)
    _require_plain_settings(choices)
    config = config.with_calendar_for(*choices)
    plan = _trusted_part(plan_experiment(config))
    folder = None if cache is None else Path(cache)
    results = run_plan(config, plan, choices, LocalCores(jobs), folder, progress, drop_stale=False)
    if results.verdict.model is None:
        label, error = next(iter(results.failures.items()))
        raise InputError(f"{label} failed ({error}), and no other model could be used. Check its settings.")
    choice = next(choice for choice in choices if choice.label == results.verdict.model)
    notes = []
    if choice.searched:
        place = tuned(choice, plan.dataset, config.validation, results.verdict.protocol)
        choice, notes = choice.at(place), [f"{choice.search_note(place, 'all rows')} `update` keeps that choice."]
    x = plan.dataset.features
    context = plan.dataset.described.context(list(x))
    regressor = fitted(choice, config.validation.seed, x, plan.dataset.target.to_numpy(float), context)
    errors = _out_of_fold_errors(results)
    intervals, notes = Intervals.of(errors), [*notes, *regressor.notes_]
    if intervals is None:
        notes.append(f"Intervals need {FEWEST_ERRORS} tested rows, so `lower` and `upper` will be empty. Test more.")
    card = _card(config, plan, results, choice, notes)
    with one_thread():
        support, rows = Support.of(card.given(x.to_numpy())), TrainingRows.of(plan.dataset, card)
    return SavedModel(card, regressor.predictor_, support, intervals, errors, rows, plan.dataset.readings)
