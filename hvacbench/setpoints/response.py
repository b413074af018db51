"""What the log says the plant would do at other settings, and how far that can be trusted.

An input that follows from the power, such as the condenser return, is left out of the model. A model that saw it could
read the power off the heat balance, and a fixed point through that model would multiply its errors. Instead the model
learns power from what is set and what is given, and the rule is applied to that power: the balance holds exactly.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.analysis import Support
from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import run_tasks
from hvacbench.config import ModelChoice, ValidationSettings
from hvacbench.dataset import Dataset
from hvacbench.experiment import Progress, plan_splits, seeded
from hvacbench.models import Context
from hvacbench.setpoints.checks import logged_columns
from hvacbench.setpoints.roles import Roles, coded

REFITS = 5
NEAR = 0.7
"""In radii of the support. A search seeks out the edge, so advice keeps closer to the log than a prediction must."""

Columns = dict[str, FloatArray]


def _matrix(columns: Columns, names: Iterable[str]) -> FloatArray:
    return np.column_stack([columns[name] for name in names])


@dataclass(frozen=True)
class Response:
    roles: Roles
    logged: Columns
    """Every row, with the following inputs as their rules give them: a biased sensor then cannot pose as a saving."""
    modelled: list[str]
    fits: list[Any]
    """Predictors: one from all rows, then one without each block."""
    errors: FloatArray
    """Each row's error from the fit that did not see its block."""
    blocks: str
    notes: tuple[str, ...]
    watched: list[str]
    support: Support
    """Of the `watched` columns: the controls, the condition and the inputs tied to the controls."""
    ranges: dict[str, tuple[float, float]]
    """Of the following inputs."""

    def rows_at(self, rows: IntArray, settings: FloatArray | None = None) -> Columns:
        """These rows as logged, or once at each row of `settings`, with their predicted power and what follows."""
        columns = {name: values[rows] for name, values in self.logged.items()}
        if settings is not None:
            columns = {name: np.tile(values, len(settings)) for name, values in columns.items()}
            columns |= dict(zip(self.roles.controls, np.repeat(settings, len(rows), axis=0).T, strict=True))
        columns = self.roles.followed(columns)
        return self.roles.followed(columns | {self.roles.target: self.power(columns, self.fits[0])})

    def power(self, columns: Columns, fit: Any) -> FloatArray:
        """NaN where a rule has no value."""
        x = _matrix(columns, self.modelled)
        return np.where(np.isnan(x).any(axis=1), np.nan, fit.predict(np.nan_to_num(x)))

    def strangeness(self, columns: Columns) -> FloatArray:
        """Up to 1 for a row within observed operation, and growing with its distance outside."""
        strangeness = self.support.distance(_matrix(columns, self.watched)) / NEAR
        for name, (low, high) in self.ranges.items():
            excess = np.maximum(low - columns[name], columns[name] - high) / (high - low or 1)
            strangeness = np.maximum(strangeness, 1 + excess)
        return strangeness


def _fit(choice: ModelChoice, x: pd.DataFrame, y: FloatArray, context: Context, task: tuple[Any, int]) -> Any:
    rows, seed = task
    with choice.fitting():
        return seeded(choice, seed).fit(x.iloc[rows], y[rows], context=context.of_rows(rows))


def learn_response(
    dataset: Dataset,
    roles: Roles,
    tied: Iterable[str],
    choice: ModelChoice,
    validation: ValidationSettings,
    jobs: int | None,
    progress: Progress | None,
) -> Response:
    logged = roles.followed(logged_columns(dataset))
    modelled = coded(dataset, set(dataset.coding.inputs) - set(roles.after_power))
    x, y = _matrix(logged, modelled), logged[roles.target]
    blocking = validation.model_copy(update={"protocols": ("blocked",), "blocks": REFITS})
    scheme = plan_splits(dataset, blocking).schemes["blocked"]
    tasks = [(slice(None), validation.seed), *((split.train, split.seed(validation.seed)) for split in scheme.splits)]
    models: dict[int, Any] = {}

    def finished(position: int, model: Any) -> None:
        models[position] = model
        if progress:
            progress(len(models), len(tasks))

    context = dataset.described.context(modelled)
    run_tasks(partial(_fit, choice, pd.DataFrame(x, columns=modelled), y, context), tasks, finished, jobs, [__name__])
    fits, errors = [models[position].predictor_ for position in range(len(tasks))], np.empty(len(y))
    for split, fit in zip(scheme.splits, fits[1:], strict=True):
        errors[split.test] = y[split.test] - fit.predict(x[split.test])
    watched = coded(dataset, [*roles.controls, *roles.by, *tied])
    return Response(
        roles=roles,
        logged=logged,
        modelled=modelled,
        fits=fits,
        errors=errors,
        blocks=scheme.description,
        notes=models[0].notes_,
        watched=watched,
        support=Support.of(_matrix(logged, watched)),
        ranges={name: (float(logged[name].min()), float(logged[name].max())) for name in roles.rules},
    )
