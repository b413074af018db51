"""Regression on a series whose errors persist, for every place of a step at once, in time linear in its length.

An error is white noise plus an AR(1) process on uneven times. That process has a tridiagonal precision Q, so with
white precisions W the errors' precision is W - W (W + Q)⁻¹ W. Its memory and size are unknown: a small family of noise
models is carried along, and each hypothesis is scored by the restricted likelihood of the one that suits it best.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from hvacbench.arrays import FloatArray

NOISE_MODELS = (
    (1, 0.02),
    (1.5, 0.4),
    (1.5, 0.9),
    (5, 0.1),
    (5, 0.4),
    (5, 0.9),
    (30, 0.01),
    (30, 0.1),
    (30, 0.4),
    (30, 0.9),
)
"""The memory, in usual steps of time, and the persistent part's share of the variance from one value to the next."""
TINY = 1e-12


def tail_sums(values: FloatArray, axis: int = -1) -> FloatArray:
    """Each value plus all later ones: the product with a step at each place."""
    return np.flip(np.flip(values, axis).cumsum(axis), axis)


def _backwards(own: FloatArray, carried: FloatArray) -> FloatArray:
    """r[k] = own[k] + carried[k] r[k + 1]."""
    return scipy.linalg.lapack.dtbtrs(np.array([np.append(0, -carried), own]), own, diag="U")[0]


class _Noise:
    """One noise model, with the covariates projected out."""

    def __init__(
        self, gaps: FloatArray, weights: FloatArray, memory: float, share: float, x: FloatArray, prior: FloatArray
    ) -> None:
        kept = np.exp(-gaps / memory)
        fresh = np.append(1, 1 - kept**2) * share / (1 - np.exp(-1 / memory))
        self.weights = weights = weights / (1 - share)
        diagonal = 1 / fresh + np.append(kept**2 / fresh[1:], 0)
        self.pivots, self.links, _ = scipy.linalg.lapack.dpttrf(diagonal + weights, -kept / fresh[1:])
        weighted = self._weighted(x)
        root = np.linalg.cholesky(x.T @ weighted + prior)
        self.whitening = np.linalg.inv(root).T
        self.absorbed = weighted @ self.whitening
        self.log_volume = np.log(self.pivots * fresh / weights).sum() + 2 * np.log(root.diagonal()).sum()
        own = _backwards(1 / self.pivots, self.links**2) * weights
        steps = weights * (1 + own - 2 * _backwards(own, -self.links))
        self.step_information = tail_sums(steps) - np.square(tail_sums(self.absorbed, 0)).sum(axis=1)

    def _weighted(self, columns: FloatArray) -> FloatArray:
        weighted = self.weights[:, None] * columns
        return weighted - self.weights[:, None] * scipy.linalg.lapack.dpttrs(self.pivots, self.links, weighted)[0]

    def projected(self, columns: FloatArray) -> FloatArray:
        return self._weighted(columns) - self.absorbed @ (self.absorbed.T @ columns)


@dataclass(frozen=True)
class Fit:
    """`sizes` are the terms' coefficients, with their `covariance`, and `slopes` the covariates'."""

    sizes: FloatArray
    covariance: FloatArray
    slopes: FloatArray


class PersistentRegression:
    """Generalised least squares of `y` on covariates that are always there, and on terms that are tried.

    Parameters
    ----------
    gaps : the time from each value to the next, in usual steps
    weights : of each value's white noise; 1 is usual
    y, x : the series, and its covariates without a constant
    prior : the precision of the covariates' coefficients about zero, in units of the noise from value to value
    """

    def __init__(self, gaps: FloatArray, weights: FloatArray, y: FloatArray, x: FloatArray, prior: FloatArray) -> None:
        x, prior = np.column_stack([np.ones(len(y)), x]), np.pad(prior, (1, 0))
        self._models = [_Noise(gaps, weights, memory, share, x, prior) for memory, share in NOISE_MODELS]
        self._volumes = np.array([model.log_volume for model in self._models])
        self._information = np.array([model.step_information for model in self._models])
        self._known: dict[bytes, FloatArray] = {}
        self._y = y

    def _projected(self, column: FloatArray) -> FloatArray:
        if (key := column.tobytes()) not in self._known:
            self._known[key] = np.array([model.projected(column[:, None])[:, 0] for model in self._models])
        return self._known[key]

    def _solved(self, terms: Sequence[FloatArray]) -> tuple[FloatArray, FloatArray, FloatArray]:
        """For each noise model: the inverse of the terms' information, their coefficients, and the sum of squares."""
        columns = np.array([*terms, self._y]).T
        products = np.array([self._projected(column) @ columns for column in columns.T]).transpose(1, 0, 2)
        inverse = np.linalg.inv(products[:, :-1, :-1] + np.sqrt(TINY) * np.eye(len(terms)))
        sizes = inverse @ products[:, :-1, -1:]
        return inverse, sizes, products[:, -1, -1] - (products[:, -1:, :-1] @ sizes)[:, 0, 0]

    def _scores(self, squares: FloatArray) -> FloatArray:
        return -self._volumes - (len(self._y) - 1) * np.log(np.maximum(squares, TINY))

    def score(self, terms: Sequence[FloatArray]) -> float:
        """Twice the log likelihood with these terms, under the noise model that suits them best."""
        return float(self._scores(self._solved(terms)[2]).max())

    def step_scores(self, terms: Sequence[FloatArray]) -> FloatArray:
        """The score with a further step, at each place."""
        inverse, sizes, squares = self._solved(terms)
        tails = tail_sums(np.stack([self._projected(column) for column in (*terms, self._y)], axis=1))
        pull = tails[:, -1] - (sizes * tails[:, :-1]).sum(axis=1)
        information = self._information - (tails[:, :-1] * (inverse @ tails[:, :-1])).sum(axis=1)
        return self._scores(squares - (pull**2 / np.maximum(information, np.sqrt(TINY))).T).max(axis=1)

    def fit(self, terms: Sequence[FloatArray]) -> Fit:
        inverse, sizes, squares = self._solved(terms)
        best = self._scores(squares).argmax()
        model, left = self._models[best], self._y - sizes[best, :, 0] @ np.reshape(terms, (-1, len(self._y)))
        covariance = inverse[best] * max(squares[best], TINY) / max(len(left) - 1 - len(terms), 1)
        return Fit(sizes[best, :, 0], covariance, (model.whitening @ (left @ model.absorbed))[1:])
