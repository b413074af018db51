"""Ranking inputs by what models make of them: fresh fits over several seeds, or one saved model."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.common import InputError, counted, listed, located
from hvacbench.config import (
    Config,
    ConfigSource,
    FileSource,
    FixedHoldout,
    ModelChoice,
    ValidationSettings,
    load_config,
    sources_of,
)
from hvacbench.dataset import InputCoding
from hvacbench.experiment.cache import FitCache
from hvacbench.experiment.contenders import Contender, own_models
from hvacbench.experiment.fitting import Sample, input_effects, input_importance
from hvacbench.experiment.plan import plan_experiment
from hvacbench.experiment.running import (
    Progress,
    chosen_values,
    complete,
    importance_table,
    jobs_of,
    notes_of,
    sample_of,
)
from hvacbench.experiment.workers import LocalCores
from hvacbench.models import Context
from hvacbench.storage import SavedModel, TrainingRows, is_model_file, load_model, measured_rows, with_own_history

DEFAULT_MODELS, DEFAULT_SEEDS = ("jade-ann", "ensemble"), 10
FEWEST_ROWS = 5


@dataclass(frozen=True)
class Sensitivity:
    """How much a model relies on each input.

    Attributes
    ----------
    name, model : the config's name, and the model's label
    target, unit : the target's column, and its unit or else ""
    simulated : whether the config says that the data is simulated
    fits : repeat, input, garson (Zhu et al. 2022, Eq. 15: shares that sum to 1; NaN unless the model is one
        network), permutation (the rise in RMSE when the input is shuffled [target's unit])
    method : a sentence on which fits and rows the figures come from
    held_out : whether the shuffled rows were new to the model
    effects : repeat, input, value (of a number; else NaN), level (of a category; else ""), effect: the accumulated
        local effect [target's unit], which averages zero over the rows. Each fit gives its 36 most important inputs
    units : the unit of each column that has one
    """

    name: str
    model: str
    target: str
    unit: str
    simulated: bool
    fits: pd.DataFrame
    method: str
    held_out: bool = True
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)
    units: dict[str, str] = field(default_factory=dict)

    @property
    def effect_table(self) -> pd.DataFrame:
        """input, value, level, effect, effect_sd: the mean and spread of `effects` over the fits."""
        by_point = self.effects.groupby(["input", "value", "level"], sort=False, dropna=False)["effect"]
        return by_point.agg(effect="mean", effect_sd="std").reset_index()

    @property
    def table(self) -> pd.DataFrame:
        """input, garson, garson_sd, permutation, permutation_sd: means and spreads over the fits, largest first."""
        by_input = self.fits.groupby("input", sort=False)[["garson", "permutation"]]
        table = by_input.mean().join(by_input.std().add_suffix("_sd")).sort_index(axis=1)
        return table.sort_values(["garson", "permutation"], ascending=False).reset_index()


def _effects(by_fit: Sequence[Sequence[tuple[int, float, float]]], coding: InputCoding) -> pd.DataFrame:
    rows = []
    for repeat, points in enumerate(by_fit):
        for place, value, effect in points:
            levels = coding.levels.get(name := coding.inputs[place])
            at = (np.nan, levels[int(value) if len(levels) > 1 else 0]) if levels else (value, "")
            rows.append((repeat, name, *at, effect))
    return pd.DataFrame(rows, columns=["repeat", "input", "value", "level", "effect"])


def _random_holdouts(config: Config, seeds: int) -> Config:
    """Test rows that the user has fixed may be a narrow slice of the operation, so only a forecast keeps them."""
    holdout = config.validation.holdout
    if not holdout or (isinstance(holdout, FixedHoldout) and not config.forecast):
        holdout = ValidationSettings().holdout
    changes = {"protocols": ("holdout",), "repeats": seeds, "holdout": holdout}
    return config.model_copy(update={"validation": config.validation.model_copy(update=changes)})


def _of_fresh_fits(
    config: Config, choices: Sequence[Contender], seeds: int, jobs: int | None, progress: Progress | None
) -> Sensitivity:
    """By the first of `choices` that can be fitted."""
    config = _random_holdouts(config.with_calendar_for(*(c for c in choices if isinstance(c, ModelChoice))), seeds)
    plan, failures = plan_experiment(config), []
    dataset, sample = plan.dataset, sample_of(plan.dataset)
    for choice in choices:
        wanted = [replace(job, effects=True) for job in jobs_of(config, plan, [choice])]
        finished, _ = complete(sample, wanted, LocalCores(jobs), FitCache(None, ""), progress)
        if not (errors := [outcome.error for _, outcome in finished if outcome.error]):
            break
        failures.append(f"{choice.label} failed ({errors[0]}).")
    else:
        raise InputError(f"{failures[0]} Check its settings.")
    method = f"{counted(seeds, 'fit')} of {choice.label}{', each with its own seed' * (seeds > 1)}, "
    method += f"tested on {plan.schemes['holdout'].description}."
    chosen = Counter(f"{record['setting']}: {record['value']}" for record in chosen_values(finished))
    if chosen:
        method += f" Their searches chose {listed(f'{value} in {count}' for value, count in sorted(chosen.items()))}."
    return Sensitivity(
        name=config.name,
        model=choice.label,
        target=config.data.target,
        unit=dataset.units.get(config.data.target, ""),
        simulated=dataset.settings.simulated,
        fits=importance_table(finished, dataset.coding.inputs).drop(columns="model"),
        method=" ".join([*failures, method, *notes_of(plan, sample, finished)]),
        effects=_effects([outcome.effects for _, outcome in finished], dataset.coding),
        units=dataset.units,
    )


def _unseen_rows(model: SavedModel, file: FileSource) -> TrainingRows:
    dataset = with_own_history(model, model.card, measured_rows(model.card, file, None))
    rows = TrainingRows.of(dataset, model.card)
    rows = rows[model.places_of(rows, dataset) < 0]
    if len(rows) < FEWEST_ROWS:
        raise InputError(
            f"{dataset.source}: only {len(rows)} of its rows are new to this model, and {FEWEST_ROWS} are needed. "
            "Give later rows, or leave out --data to use the training rows."
        )
    return rows


def _of_saved_model(model: SavedModel, data: FileSource | None) -> Sensitivity:
    card, rows = model.card, model.rows if data is None else _unseen_rows(model, data)
    sample = Sample.of(model.coding, rows.features(model.coding), rows.target, Context())
    learned = Sample.of(model.coding, model.rows.features(model.coding), model.rows.target, Context())
    predict = model.predictor.predict
    found = input_importance(predict, model.predictor, sample, np.arange(len(rows)), learned.x, card.seed)
    used = f"The saved {card.model.label}, with inputs shuffled in {min(len(rows), sample.explained_rows):,}"
    if data is None:
        method = (
            f"{used} of its own training rows. That shows what it relies on, including anything it has memorised. "
            "To see what helps on new rows, give a file of them with --data."
        )
    else:
        method = f"{used} rows of {Path(str(sources_of(data))).name} that it has not learned from."
    return Sensitivity(
        name=card.name,
        model=card.model.label,
        target=card.data.target,
        unit=card.units.get(card.data.target, ""),
        simulated=card.data.simulated,
        fits=pd.DataFrame({"repeat": 0, "input": card.coding.inputs, "garson": np.nan} | found),
        method=method,
        held_out=data is not None,
        effects=_effects([input_effects(predict, learned, found["permutation"])], model.coding),
        units=card.units,
    )


def sensitivity(
    source: ConfigSource | SavedModel,
    model: Any = None,
    seeds: int | None = None,
    *,
    data: FileSource | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Sensitivity:
    """Rank the inputs by a network's weights and by permutation importance, and find each one's effect.

    Parameters
    ----------
    source : a config, as for `run`; or a saved model or its file, which is taken as it is
    model : for a config, a model's name or label, or your own regressor, alone or as {label: regressor}. By default
        jade-ann, or ensemble if that cannot be fitted, as on a very wide table
    seeds : for a config, how many fits, each on its own hold-out split; 10 by default
    data : a file, folder, glob or DataFrame. For a config, it stands for `data.path`. For a saved model, it has the
        rows to shuffle, which are otherwise the training rows
    jobs : the most processes to use; all cores by default. The numbers do not depend on it
    progress : called with the number of fits done, and their total

    Returns
    -------
    Sensitivity : its `table` has one row for each input, and `effect_table` their effects
    """
    if isinstance(source, str | os.PathLike) and is_model_file(Path(source)):
        source = load_model(source)
    if not isinstance(source, SavedModel):
        is_named = isinstance(model, str | None)
        own = [] if is_named else own_models(model if isinstance(model, Mapping) else [model])
        if not is_named and len(own) != 1:
            raise InputError("--model: sensitivity explains one model at a time. Give one.")
        config = load_config(source, data, [each.label for each in own])
        with located("--model"):
            choices: list[Contender] = [*own] or list(map(config.model, [model] if model else DEFAULT_MODELS))
        return _of_fresh_fits(config, choices, seeds or DEFAULT_SEEDS, jobs, progress)
    if model is not None or seeds is not None:
        raise InputError("--model and --seeds make new fits, so they need a config. Leave them out for a saved model.")
    return _of_saved_model(source, data)
