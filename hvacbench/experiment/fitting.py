"""One fit: a pure job from a table, a model and a split to predictions on the split's test rows."""

import time
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hvacbench.analysis import garson_shares, permutation_importance
from hvacbench.arrays import FloatArray
from hvacbench.common import gist, one_thread
from hvacbench.config import ModelChoice
from hvacbench.dataset import InputCoding
from hvacbench.experiment.contenders import Contender
from hvacbench.experiment.protocols import Split
from hvacbench.models import Context, for_context, predict_at

EXPLAINED_ROWS = 2000
"""Permutation importance uses at most this many test rows."""


@dataclass(frozen=True)
class Sample:
    """The numbers that every job of one table shares."""

    x: FloatArray
    y: FloatArray
    columns: tuple[str, ...]
    column_sets: tuple[tuple[int, ...], ...]
    """For each input, its columns of `x`: one, or one per level of a category."""
    context: Context = field(default_factory=Context)

    @classmethod
    def of(cls, coding: InputCoding, features: pd.DataFrame, target: ArrayLike, context: Context) -> "Sample":
        sources = coding.sources
        sets = [tuple(i for i, of in enumerate(sources.values()) if of == name) for name in coding.inputs]
        return cls(
            np.ascontiguousarray(features.to_numpy()), np.asarray(target, float), tuple(sources), tuple(sets), context
        )

    def frame(self, x: FloatArray) -> pd.DataFrame:
        return pd.DataFrame(x, columns=list(self.columns), copy=False)


@dataclass(frozen=True)
class Job:
    model: Contender
    split: Split
    seed: int
    explain: bool
    """Also measure the inputs' importance, and keep the training curves."""


@dataclass(frozen=True)
class Outcome:
    predicted: FloatArray
    seconds: float = np.nan
    error: str = ""
    notes: list[str] = field(default_factory=list)
    curves: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    importance: dict[str, list[float]] = field(default_factory=dict)


def seeded(model: Contender, seed: int) -> Any:
    """A new regressor with every `random_state` set from `seed`. One that the user gave is mixed in, not dropped."""
    regressor = model.build()
    settings = regressor.get_params() if hasattr(regressor, "get_params") else {}
    for key, own in settings.items():
        if key.rpartition("__")[2] == "random_state":
            mixed = np.random.SeedSequence([seed, own]).generate_state(1)[0] if isinstance(own, int) else seed
            regressor.set_params(**{key: int(mixed)})
    return regressor


def _curves(regressor: Any) -> dict[str, list[tuple[int, float]]]:
    curves = {kind: list(enumerate(map(float, values))) for kind, values in getattr(regressor, "curves_", {}).items()}
    if search := getattr(regressor, "hidden_search_", None):
        curves["hidden"] = [(int(size), float(error)) for size, error in search.items()]
    return curves


def input_importance(predict: Any, predictor: Any, sample: Sample, rows: Any, seed: int) -> dict[str, list[float]]:
    """Permutation importance on `rows`, and Eq. 15 if the predictor is a single network."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(rows)[:EXPLAINED_ROWS]
    found = {"permutation": permutation_importance(predict, sample.x[rows], sample.y[rows], sample.column_sets, rng)}
    if hasattr(predictor, "input_weights"):
        shares = garson_shares(predictor.input_weights, predictor.output_weights)
        found["garson"] = np.array([shares[list(columns)].sum() for columns in sample.column_sets])
    return {kind: values.tolist() for kind, values in found.items()}


def _fit(sample: Sample, job: Job) -> Outcome:
    regressor, train, test = for_context(seeded(job.model, job.seed), sample.context), job.split.train, job.split.test

    told = {"context": sample.context.of_rows(train)} if isinstance(job.model, ModelChoice) else {}

    def predict(x: FloatArray, times: FloatArray | None = None) -> FloatArray:
        if told:  # Checking a frame would take longer than predicting from it.
            return predict_at(regressor.predictor_, x, times)
        return np.asarray(regressor.predict(sample.frame(x)), dtype=float).reshape(len(x))

    start = time.perf_counter()
    regressor.fit(sample.frame(sample.x[train]), sample.y[train], **told)
    seconds = time.perf_counter() - start
    predicted, notes = (
        predict(sample.x[test], sample.context.of_rows(test).times),
        list(getattr(regressor, "notes_", ())),
    )
    if not np.isfinite(predicted).all():
        raise ArithmeticError("its predictions are not finite numbers")
    if not job.explain:
        return Outcome(predicted, seconds, notes=notes)
    importance = input_importance(predict, getattr(regressor, "predictor_", None), sample, test, job.seed)
    return Outcome(predicted, seconds, notes=notes, curves=_curves(regressor), importance=importance)


def run_job(sample: Sample, job: Job) -> Outcome:
    """Fit and predict. A model's failure is an outcome too, so that the other models can finish."""
    try:
        with one_thread(), warnings.catch_warnings(action="ignore"):
            return _fit(sample, job)
    except Exception as error:
        return Outcome(np.empty(0), error=gist(error))
