"""`check`: what a config makes of its data."""

import os
from dataclasses import dataclass

import pandas as pd
from threadpoolctl import threadpool_limits

from hvacbench.common import located
from hvacbench.config import ConfigSource, load_config
from hvacbench.dataset import Dataset, load_dataset
from hvacbench.experiment.plan import TooFewRows, plan_experiment


@dataclass(frozen=True)
class Checked:
    """`dataset.table` is what the models would see."""

    name: str
    dataset: Dataset
    splits: pd.DataFrame
    """One row per protocol. It is empty when there are too few rows to split, and `notes` says so."""
    notes: tuple[str, ...]


def check(config: ConfigSource, data: str | os.PathLike[str] | None = None) -> Checked:
    """Prepare and split the data as a run would, and train nothing. A sample too small to split can still be seen."""
    settings = load_config(config, data)
    try:
        with threadpool_limits(1, "blas"):  # On these small probes, threads only get in each other's way.
            plan = plan_experiment(settings)
    except TooFewRows as error:
        with located(settings.origin):
            dataset = load_dataset(settings.data)
        return Checked(settings.name, dataset, pd.DataFrame(), (f"This cannot be run yet. {error}",))
    return Checked(settings.name, plan.dataset, plan.summary, plan.notes)
