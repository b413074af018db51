"""Ranking inputs by what models make of them: fresh fits over several seeds, or one saved model."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hvacbench.common import InputError, located
from hvacbench.config import Config, ConfigSource, FileSource, load_config, sources_of
from hvacbench.experiment.fitting import EXPLAINED_ROWS, Sample, input_importance
from hvacbench.experiment.plan import plan_experiment
from hvacbench.experiment.running import Progress, run_plan
from hvacbench.experiment.workers import LocalCores
from hvacbench.models import Context
from hvacbench.storage import SavedModel, TrainingRows, is_model_file, load_model, measured_rows, with_own_history

DEFAULT_MODEL, DEFAULT_SEEDS = "jade-ann", 10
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
    """

    name: str
    model: str
    target: str
    unit: str
    simulated: bool
    fits: pd.DataFrame
    method: str
    held_out: bool = True

    @property
    def table(self) -> pd.DataFrame:
        """input, garson, garson_sd, permutation, permutation_sd: means and spreads over the fits, largest first."""
        by_input = self.fits.groupby("input", sort=False)[["garson", "permutation"]]
        table = by_input.mean().join(by_input.std().add_suffix("_sd")).sort_index(axis=1)
        return table.sort_values(["garson", "permutation"], ascending=False).reset_index()


def _of_fresh_fits(config: Config, model: str, seeds: int, jobs: int | None, progress: Progress | None) -> Sensitivity:
    with located("--model"):
        choice = config.model(model)
    config = config.with_calendar_for(choice)
    holdouts = {"protocols": ("holdout",), "repeats": seeds, "holdout": config.validation.holdout or 0.2}
    config = config.model_copy(update={"validation": config.validation.model_copy(update=holdouts)})
    plan = plan_experiment(config)
    results = run_plan(config, plan, [choice], LocalCores(jobs), progress=progress)
    if results.failures:
        raise InputError(f"{choice.label} failed ({results.failures[choice.label]}). Check its settings.")
    method = f"{seeds} fits of {choice.label}, each with its own seed, tested on {plan.schemes['holdout'].description}."
    return Sensitivity(
        name=config.name,
        model=choice.label,
        target=config.data.target,
        unit=plan.dataset.units.get(config.data.target, ""),
        simulated=plan.dataset.settings.simulated,
        fits=results.importance.drop(columns="model"),
        method=" ".join([method, *results.manifest["notes"]]),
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
    found = input_importance(model.predictor.predict, model.predictor, sample, np.arange(len(rows)), card.seed)
    used = f"The saved {card.model.label}, with inputs shuffled among {min(len(rows), EXPLAINED_ROWS):,}"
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
    )


def sensitivity(
    source: ConfigSource | SavedModel,
    model: str | None = None,
    seeds: int | None = None,
    *,
    data: FileSource | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Sensitivity:
    """Rank the inputs by a network's weights and by permutation importance.

    Parameters
    ----------
    source : a config, as for `run`; or a saved model or its file, which is taken as it is
    model : for a config, a model's name or label; jade-ann by default
    seeds : for a config, how many fits, each on its own hold-out split; 10 by default
    data : a file, folder, glob or DataFrame. For a config, it stands for `data.path`. For a saved model, it has the
        rows to shuffle, which are otherwise the training rows
    jobs : the most processes to use; all cores by default. The numbers do not depend on it
    progress : called with the number of fits done, and their total

    Returns
    -------
    Sensitivity : its `table` has one row for each input
    """
    if isinstance(source, str | os.PathLike) and is_model_file(Path(source)):
        source = load_model(source)
    if not isinstance(source, SavedModel):
        config = load_config(source, data)
        return _of_fresh_fits(config, model or DEFAULT_MODEL, seeds or DEFAULT_SEEDS, jobs, progress)
    if model is not None or seeds is not None:
        raise InputError("--model and --seeds make new fits, so they need a config. Leave them out for a saved model.")
    return _of_saved_model(source, data)
