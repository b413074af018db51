"""Ranking a table's inputs by grey relational grade, each beside what chance alone would earn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hvacbench.analysis import NORMALISATIONS, grey_grades, normalise, shuffled_grades
from hvacbench.arrays import FloatArray
from hvacbench.common import InputError, located
from hvacbench.config import ConfigSource, load_config
from hvacbench.dataset import Dataset, load_dataset

MAX_GROUPS = 100
SHUFFLES = 200
FEWEST_SHUFFLES = 20
SHUFFLED_CELLS = 2_000_000
"""Large tables get fewer shuffles, about this many cells in all, since their shuffled grades barely vary."""


@dataclass(frozen=True)
class GreyRelation:
    """Each input's grey relational grade against the target (Lu et al. 2022).

    Attributes
    ----------
    name, target : the config's name, and the target's column
    simulated : whether the config says that the data is simulated
    normalisation : the config's choice of mean, initial or range
    resolution : the distinguishing coefficient, above 0 and at most 1
    table : group (missing for all rows together), normalisation (all three), input, grade [0 to 1], and the mean and
        95th percentile of the grade by chance: shuffled, shuffled_95
    notes : sentences on what has no grade, and why
    units : each column's, where it is known
    """

    name: str
    target: str
    simulated: bool
    normalisation: str
    resolution: float
    table: pd.DataFrame
    notes: list[str]
    units: dict[str, str]

    @property
    def grades(self) -> dict[str, float]:
        """Each input's grade over all rows, under the config's normalisation."""
        chosen = self.table[self.table["group"].isna() & (self.table["normalisation"] == self.normalisation)]
        return dict(zip(chosen["input"], chosen["grade"], strict=True))


def _series(dataset: Dataset) -> pd.DataFrame:
    """The target, then the inputs that are numbers."""
    numeric = [name for name in dataset.coding.given.inputs if name not in dataset.coding.levels]
    return dataset.table[[dataset.settings.target, *numeric]].astype(float)


def _graded(series: FloatArray, method: str, resolution: float, shuffles: int, seed: int) -> FloatArray:
    scaled = normalise(series, method)
    if len(series) < 2 or np.isnan(scaled[0]).any():
        return np.full((series.shape[1] - 1, 3), np.nan)
    reference, factors = scaled[:, 0], scaled[:, 1:]
    chance = shuffled_grades(reference, factors, resolution, shuffles, np.random.default_rng(seed))
    return np.column_stack([grey_grades(reference, factors, resolution), chance.mean(0), np.quantile(chance, 0.95, 0)])


def _parts(dataset: Dataset, series: pd.DataFrame) -> Iterator[tuple[str | None, pd.DataFrame]]:
    yield None, series
    if dataset.groups is not None and 1 < dataset.groups.nunique() <= MAX_GROUPS:
        yield from ((str(group), part) for group, part in series.groupby(dataset.groups, sort=False))


def grey_table(dataset: Dataset, resolution: float, seed: int, methods: Sequence[str] = NORMALISATIONS) -> pd.DataFrame:
    """group (missing for all rows together), normalisation, input, grade, shuffled, shuffled_95.

    `shuffled` is the mean grade with the target's rows shuffled, and `shuffled_95` its 95th percentile: only a grade
    above that shows a relation. Grades are NaN where a series' divisor is at or near zero. Categories have no grade.
    """
    series = _series(dataset)
    shuffles = int(np.clip(SHUFFLED_CELLS // series.size, FEWEST_SHUFFLES, SHUFFLES))
    rows = [
        (group, method, name, *figures)
        for group, part in (_parts(dataset, series) if series.shape[1] > 1 else ())
        for method in methods
        for name, figures in zip(
            series.columns[1:], _graded(part.to_numpy(), method, resolution, shuffles, seed), strict=True
        )
    ]
    columns = ["group", "normalisation", "input", "grade", "shuffled", "shuffled_95"]
    return pd.DataFrame(rows, columns=columns).astype({"group": "str"})


def _obstacle(series: pd.DataFrame, method: str) -> str:
    unusable = series.columns[np.isnan(normalise(series.to_numpy(), method)[0])]
    divisor = "mean" if method == "mean" else "first value"
    return next((f'the {divisor} of "{name}" is at or near zero, so cannot be divided by' for name in unusable), "")


def grey_relation(config: ConfigSource) -> GreyRelation:
    """Grade each numeric input against the target, over all rows and within each group.

    Parameters
    ----------
    config : a YAML file's path, a dictionary or a `Config`. In a dictionary, `data.path` may be a DataFrame

    Returns
    -------
    GreyRelation : the grades. Only one above `shuffled_95` shows a relation
    """
    config = load_config(config)
    chosen = config.grey.normalisation
    with located(config.origin):
        dataset = load_dataset(config.data)
        series = _series(dataset)
        if len(series) < 3:
            raise InputError(f"data.path: too few rows: {dataset.source} has {len(series)} usable. Give at least 3.")
        if series.shape[1] < 2:
            raise InputError("data.inputs: every input is a category. Grey relation needs one that is a number.")
        obstacles = {method: cause for method in NORMALISATIONS if (cause := _obstacle(series, method))}
        if chosen in obstacles:
            raise InputError(f"grey.normalisation: {obstacles[chosen]}. Set `grey: {{normalisation: range}}`.")
    notes = [f"No grades for {method} normalisation: {cause}." for method, cause in obstacles.items()]
    notes += [f'"{name}" is a category, and has no grade.' for name in dataset.coding.levels]
    if dataset.groups is not None and dataset.groups.nunique() > MAX_GROUPS:
        notes.append(f"There are more than {MAX_GROUPS} groups, so they are not graded one by one.")
    if dropped := dataset.account.read - dataset.account.used:
        notes.append(f"{dropped:,} of {dataset.account.read:,} rows were not used; `hvacbench check` says why.")
    table = grey_table(dataset, config.grey.resolution, config.validation.seed)
    about = config.name, config.data.target, dataset.settings.simulated
    return GreyRelation(*about, chosen, config.grey.resolution, table, notes, dataset.units)
