"""`check`: what a config makes of its data."""

from dataclasses import dataclass

import pandas as pd

from hvacbench.common import located, one_thread
from hvacbench.config import ConfigSource, FileSource, load_config
from hvacbench.dataset import Dataset, load_dataset
from hvacbench.experiment.plan import TooFewRows, plan_experiment


@dataclass(frozen=True)
class Checked:
    """What a config makes of its data.

    Attributes
    ----------
    name : the config's name
    dataset : the table that the models would see, with its account of the rows and its findings
    splits : protocol, description, splits, and the mean train_rows and test_rows. Empty if there are too few rows
    notes : sentences on how the rows are split, or why they cannot be
    """

    name: str
    dataset: Dataset
    splits: pd.DataFrame
    notes: tuple[str, ...]


def check(config: ConfigSource, data: FileSource | None = None) -> Checked:
    """Prepare and split the data as a run would, and train nothing.

    Parameters
    ----------
    config : a YAML file's path, a dictionary or a `Config`. In a dictionary, `data.path` may be a DataFrame
    data : a file, folder, glob or DataFrame to read in place of `data.path`

    Returns
    -------
    Checked : the table, what became of every row, and the splits. A table too small to split is still given
    """
    settings = load_config(config, data)
    try:
        with one_thread():  # On these small probes, threads only get in each other's way.
            plan = plan_experiment(settings)
    except TooFewRows as error:
        with located(settings.origin):
            dataset = load_dataset(settings.data)
        return Checked(settings.name, dataset, pd.DataFrame(), (f"This cannot be run yet. {error}",))
    return Checked(settings.name, plan.dataset, plan.summary, plan.notes)
