"""The plant at other settings: the model's power for each row as logged, changed by the response."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.analysis import Support, rms
from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import one_thread, run_tasks
from hvacbench.config import ModelChoice, ValidationSettings
from hvacbench.dataset import Dataset
from hvacbench.experiment import Progress, Response, learn_response, plan_splits, seeded
from hvacbench.models import Context
from hvacbench.setpoints.checks import logged_columns
from hvacbench.setpoints.roles import Roles, coded, tied_inputs

REFITS = 5
NEAR = 0.7
"""In radii of the support. A search seeks out the edge, so advice keeps closer to the log than a prediction must."""

Columns = dict[str, FloatArray]


def _matrix(columns: Columns, names: Iterable[str]) -> FloatArray:
    return np.column_stack([columns[name] for name in names])


@dataclass(frozen=True)
class Plant:
    roles: Roles
    logged: Columns
    """Every row, with the model's power and the following inputs by their rules: a biased sensor then saves nothing."""
    response: Response
    rmse: float
    """The model's, on blocks that it had not seen."""
    blocks: str
    notes: tuple[str, ...]
    tied: dict[str, str]
    """Each held input that moves with a control, and that control. A return temperature follows unasked."""
    watched: list[str]
    support: Support
    """Of the `watched` columns: the controls that may move, the condition and the inputs tied to the controls."""
    ranges: dict[str, tuple[float, float]]
    """Of the following inputs."""

    def rows_at(self, rows: IntArray, settings: FloatArray | None = None) -> Columns:
        """These rows as logged, or once at each row of `settings`, with their power and what follows."""
        if settings is None:
            return {name: values[rows] for name, values in self.logged.items()}
        (moved, changes), target = self._moved(rows, settings), self.roles.target
        return self.roles.followed(moved | {target: moved[target] + changes[:, 0]})

    def _moved(self, rows: IntArray, settings: FloatArray) -> tuple[Columns, FloatArray]:
        logged = self.rows_at(np.tile(rows, len(settings)))
        moved = logged | dict(zip(self.roles.controls, np.repeat(settings, len(rows), axis=0).T, strict=True))
        return moved, self.response.change(logged, moved, logged[self.roles.target])

    def savings(self, rows: IntArray, settings: FloatArray) -> FloatArray:
        """The fall in these rows' mean power at one set of settings, by each of the response's fits."""
        return -self._moved(rows, settings[None])[1].mean(axis=0)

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


def learn_plant(
    dataset: Dataset,
    roles: Roles,
    choice: ModelChoice,
    validation: ValidationSettings,
    jobs: int | None,
    progress: Progress | None,
) -> Plant:
    logged = roles.followed(logged_columns(dataset))
    # From an input that follows the power, a model could read the power off the heat balance.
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
    groups = None if dataset.groups is None else pd.factorize(dataset.groups)[0]
    with one_thread():
        response = learn_response(dataset.described, y, list(roles.controls), roles.rules, roles.by, groups)
    tied = {name: to for name, to in tied_inputs(dataset, roles).items() if name not in response.physics.returns}
    watched = coded(dataset, [*response.curves, *roles.by, *tied])
    return Plant(
        roles=roles,
        logged=roles.followed(logged | {roles.target: fits[0].predict(x)}),
        response=response,
        rmse=rms(errors),
        blocks=scheme.description,
        notes=models[0].notes_,
        tied=tied,
        watched=watched,
        support=Support.of(_matrix(logged, watched)),
        ranges={name: (float(logged[name].min()), float(logged[name].max())) for name in roles.rules},
    )
