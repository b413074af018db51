"""Ranking a table's inputs by what fitted models make of them, over several seeds."""

from dataclasses import dataclass

import pandas as pd

from hvacbench.config import ConfigSource, load_config
from hvacbench.errors import InputError, located
from hvacbench.experiment.comparison import Progress, run_plan
from hvacbench.experiment.design import plan_experiment
from hvacbench.experiment.workers import LocalCores


@dataclass(frozen=True)
class Sensitivity:
    name: str
    model: str
    target: str
    unit: str
    simulated: bool
    fits: pd.DataFrame
    """repeat, input, garson (Eq. 15, summing to 1; NaN unless the model is one network), permutation (rise in RMSE)."""
    method: str
    """A sentence on which fits and rows the figures come from."""

    @property
    def table(self) -> pd.DataFrame:
        """input, garson, garson_sd, permutation, permutation_sd: means and spreads over the fits, largest first."""
        by_input = self.fits.groupby("input", sort=False)[["garson", "permutation"]]
        table = by_input.mean().join(by_input.std().add_suffix("_sd")).sort_index(axis=1)
        return table.sort_values(["garson", "permutation"], ascending=False).reset_index()


def sensitivity(
    config: ConfigSource,
    model: str = "jade-ann",
    seeds: int = 10,
    *,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Sensitivity:
    """Fit `model` on `seeds` hold-out splits. Give Eq. 15 of Zhu et al. and permutation importance for each."""
    config = load_config(config)
    with located("--model"):
        choice = config.model(model)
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
