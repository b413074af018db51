"""One fit: a pure job from a table, a model and a split to predictions on the split's test rows."""

import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hvacbench.analysis import category_effect, garson_shares, numeric_effect, permutation_importance, rms
from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import gist, one_thread
from hvacbench.config import ModelChoice
from hvacbench.dataset import InputCoding
from hvacbench.experiment.contenders import Contender
from hvacbench.experiment.protocols import Split
from hvacbench.models import Context, Regressor, for_context, predict_at

EXPLAINED_ROWS = 2000
"""Permutation importance and effects use at most this many rows."""
EXPLAINED_CELLS, FEWEST_EXPLAINED = 2 * 10**8, 50
"""Each input costs a pass over all columns, so a wide table gets fewer rows."""
EFFECT_INPUTS = 36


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

    @property
    def explained_rows(self) -> int:
        rows = EXPLAINED_CELLS // (len(self.columns) * len(self.column_sets))
        return min(max(rows, FEWEST_EXPLAINED), EXPLAINED_ROWS)

    def frame(self, x: FloatArray) -> pd.DataFrame:
        return pd.DataFrame(x, columns=list(self.columns), copy=False)


@dataclass(frozen=True)
class Job:
    model: Contender
    split: Split
    seed: int
    explain: bool
    """Also measure the inputs' importance, and keep the training curves."""
    inner: tuple[Split, ...] = ()
    """Splits of the training rows, on which the model's lists are searched."""
    effects: bool = False


@dataclass(frozen=True)
class Outcome:
    predicted: FloatArray
    seconds: float = np.nan
    error: str = ""
    notes: list[str] = field(default_factory=list)
    curves: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    importance: dict[str, list[float]] = field(default_factory=dict)
    effects: list[tuple[int, float, float]] = field(default_factory=list)
    chosen: int = 0
    """The place in the model's grid that its search chose."""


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


def input_importance(
    predict: Any, predictor: Any, sample: Sample, rows: IntArray, donors: FloatArray, seed: int
) -> dict[str, list[float]]:
    """Permutation importance on `rows`, with values from `donors`, and Eq. 15 if the predictor is a single network."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(rows)[: sample.explained_rows]
    rises = permutation_importance(predict, sample.x[rows], sample.y[rows], sample.column_sets, rng, donors=donors)
    found = {"permutation": rises}
    if hasattr(predictor, "input_weights"):
        shares = garson_shares(predictor.input_weights, predictor.output_weights)
        found["garson"] = np.array([shares[list(columns)].sum() for columns in sample.column_sets])
    return {kind: values.tolist() for kind, values in found.items()}


def input_effects(predict: Any, sample: Sample, rises: Sequence[float]) -> list[tuple[int, float, float]]:
    """The input's place, a value or a level's place, and the effect there, for the inputs with the largest `rises`.

    Every fit of one table uses the same rows, and so the same values.
    """
    x = sample.x[np.random.default_rng(0).permutation(len(sample.x))[:EXPLAINED_ROWS]]
    points = []
    for place in sorted(np.argsort(np.negative(rises), kind="stable")[:EFFECT_INPUTS].tolist()):
        first, *others = columns = list(sample.column_sets[place])
        values, effects = category_effect(predict, x, columns) if others else numeric_effect(predict, x, first)
        points += [(place, value, effect) for value, effect in zip(values.tolist(), effects.tolist(), strict=True)]
    return points


def _trained(sample: Sample, model: Contender, rows: IntArray, seed: int) -> tuple[Any, Callable[..., FloatArray]]:
    """The regressor fitted on these rows, and its prediction from an array and perhaps times."""
    own = seeded(model, seed)
    told = {"context": sample.context.of_rows(rows)} if isinstance(own, Regressor) else {}
    regressor = for_context(own, sample.context)
    x = sample.x[rows]
    regressor.fit(sample.frame(x) if getattr(regressor, "reads_names", True) else x, sample.y[rows], **told)

    def predict(x: FloatArray, times: FloatArray | None = None) -> FloatArray:
        if told:  # Checking a frame would take longer than predicting from it.
            return predict_at(regressor.predictor_, x, times)
        return np.asarray(regressor.predict(sample.frame(x)), dtype=float).reshape(len(x))

    return regressor, predict


def search(sample: Sample, model: ModelChoice, rows: IntArray, splits: Sequence[Split], seed: int) -> int:
    """The place in the model's grid with the lowest RMSE, pooled over these splits of `rows`."""

    def error(candidate: ModelChoice) -> float:
        errors = []
        for split in splits:
            predict, test = _trained(sample, candidate, rows[split.train], seed)[1], rows[split.test]
            errors.append(sample.y[test] - predict(sample.x[test], sample.context.of_rows(test).times))
        return rms(np.concatenate(errors))

    return model.best_place(error)


def _fit(sample: Sample, job: Job) -> Outcome:
    model, train, test, chosen = job.model, job.split.train, job.split.test, 0
    start = time.perf_counter()
    if job.inner and isinstance(model, ModelChoice):
        model = model.at(chosen := search(sample, model, train, job.inner, job.seed))
    regressor, predict = _trained(sample, model, train, job.seed)
    seconds = time.perf_counter() - start
    predicted = predict(sample.x[test], sample.context.of_rows(test).times)
    if not np.isfinite(predicted).all():
        raise ArithmeticError("its predictions are not finite numbers")
    outcome = Outcome(predicted, seconds, notes=list(getattr(regressor, "notes_", ())), chosen=chosen)
    if not job.explain:
        return outcome
    donors = sample.x[np.random.default_rng(job.seed).permutation(train)[:EXPLAINED_ROWS]]
    importance = input_importance(predict, getattr(regressor, "predictor_", None), sample, test, donors, job.seed)
    effects = input_effects(predict, sample, importance["permutation"]) if job.effects else []
    return replace(outcome, curves=_curves(regressor), importance=importance, effects=effects)


def run_job(sample: Sample, job: Job) -> Outcome:
    """Fit and predict. A model's failure is an outcome too, so that the other models can finish."""
    try:
        with one_thread(), warnings.catch_warnings(action="ignore"):
            return _fit(sample, job)
    except Exception as error:
        return Outcome(np.empty(0), error=gist(error))
