"""Levenberg-Marquardt for any least-squares problem, with the damping schedule of MATLAB's trainlm and trainbr."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.linalg.lapack import strtri

from hvacbench.arrays import FloatArray
from hvacbench.network.cholesky import solve, work_space

DAMPING_FACTOR = 10.0
LEAST_DAMPING, MOST_DAMPING = 1e-20, 1e10


class LeastSquares(Protocol):
    rows: int

    def mse(self, vector: FloatArray) -> float: ...

    def linearise(self, vector: FloatArray) -> tuple[FloatArray, FloatArray]:
        """J'J / rows and J'e / rows, for errors e = prediction - target and their Jacobian J."""


@dataclass(frozen=True)
class _Penalty:
    """Minimise MSE + decay * |w|^2. trainbr states its damping on another scale, which `damping_unit` converts."""

    decay: float
    damping_unit: float = 1.0


def _evidence(effective: float, vector: FloatArray, mse: float, rows: int) -> _Penalty:
    """MacKay's estimates of the weights' and the noise's precision, given the effective number of weights."""
    size = float(vector @ vector)
    alpha = effective / (2 * size) if size else 1.0
    beta = (rows - effective) / (2 * mse * rows) if mse and rows > effective else 1.0
    return _Penalty(alpha / (beta * rows), 1 / (beta * rows))


def effective_weights(curvature: FloatArray, decay: float) -> float:
    """How many of the weights the data determine, rather than the decay: K - decay * trace((J'J/N + decay I)^-1)."""
    size, work = len(curvature), work_space(len(curvature))
    if solve(curvature, decay, np.zeros(size), work):
        inverse = strtri(np.triu(work[:size, :size]).T, lower=True, overwrite_c=True)[0].ravel("K")
        if (count := size - decay * (inverse @ inverse)) > 0:
            return float(count)
    strengths = np.linalg.eigvalsh(curvature)
    strengths = strengths[strengths > 0]
    return float(np.sum(strengths / (strengths + decay)))


def levenberg_marquardt(
    problem: LeastSquares,
    start: FloatArray,
    *,
    damping: float = 1e-3,
    decay: float = 0.0,
    bayesian: bool = False,
    min_gradient: float = 1e-7,
) -> Iterator[tuple[FloatArray, float]]:
    """Yield the vector and its MSE after each step that lowers MSE + decay * |w|^2, until no step does.

    With `bayesian`, the decay is estimated anew from the data after each step, as in trainbr.
    """
    vector, mse, work = start, problem.mse(start), work_space(len(start))
    penalty = _evidence(len(vector), vector, mse, problem.rows) if bayesian else _Penalty(decay)
    while True:
        curvature, gradient = problem.linearise(vector)
        gradient = gradient + penalty.decay * vector
        if not 2 * np.sqrt(gradient @ gradient) > min_gradient:
            return
        cost = mse + penalty.decay * (vector @ vector)
        while True:
            if solve(curvature, penalty.decay + damping * penalty.damping_unit, gradient, work):
                trial = vector - work[-1, : len(vector)]
                mse = problem.mse(trial)
                if mse + penalty.decay * (trial @ trial) < cost:
                    break
            damping *= DAMPING_FACTOR
            if damping > MOST_DAMPING:
                return
        vector, damping = trial, max(damping / DAMPING_FACTOR, LEAST_DAMPING)
        yield vector, mse
        if bayesian:
            penalty = _evidence(effective_weights(curvature, penalty.decay), vector, mse, problem.rows)
