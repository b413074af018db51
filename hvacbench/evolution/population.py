"""What the optimisers share: objectives, a scored population in a box, and the result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hvacbench.arrays import FloatArray
from hvacbench.common import InputError

Objective = Callable[[FloatArray], float]
Seed = int | np.random.Generator | None


@dataclass(frozen=True)
class BatchObjective:
    """An objective that scores a whole generation at once, as `score(vectors, ceilings)`.

    A vector that scores above its ceiling is discarded, so `score` may stop work on it and return any value above
    that ceiling. It may also ignore the ceilings.
    """

    score: Callable[[FloatArray, FloatArray], FloatArray]

    def __call__(self, vector: ArrayLike) -> float:
        return float(self.score(np.array([vector], dtype=float), np.array([np.inf]))[0])


@dataclass(frozen=True)
class Optimum:
    """The best vector found. `history` holds the best fitness at the start and after each generation."""

    vector: FloatArray
    fitness: float
    history: FloatArray


def checked_box(lower: ArrayLike, upper: ArrayLike) -> tuple[FloatArray, FloatArray]:
    low, high = np.array(lower, dtype=float, ndmin=1), np.array(upper, dtype=float, ndmin=1)
    if low.ndim != 1 or low.shape != high.shape or not low.size or not np.all(np.isfinite(high - low) & (low <= high)):
        raise InputError("bounds: give one finite lower and upper bound per coordinate, with lower <= upper.")
    return low, high


def scored(objective: Objective, vectors: FloatArray, ceilings: FloatArray | None = None) -> FloatArray:
    """Each vector's fitness. NaN becomes infinity, so that it ranks last."""
    if isinstance(objective, BatchObjective):
        scores = objective.score(vectors, np.full(len(vectors), np.inf) if ceilings is None else ceilings)
    else:
        scores = np.array([float(objective(vector)) for vector in vectors.copy()])
    return np.fmin(scores, np.inf, dtype=float)


def best_of(members: FloatArray, fitness: FloatArray, history: list[float]) -> Optimum:
    best = fitness.argmin()
    return Optimum(members[best].copy(), float(fitness[best]), np.array(history))


def require_population(population: int, least: int) -> None:
    if population < least:
        raise InputError(f"population: must be at least {least}, not {population}.")
