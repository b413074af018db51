"""A Gaussian process, which takes the networks' place on small tables."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from hvacbench.arrays import FloatArray
from hvacbench.models.base import require_shapes
from hvacbench.models.ensemble.frame import Views

RANK_SHARE = 0.5
SINGLE_LENGTH = 1.5  # Of each input's own curve, in standard deviations.
# Normal priors on the logarithm of each setting, as (mean, standard deviation).
JOINT, LINEAR, NOISE, RELEVANCE, SINGLE = (0.0, 2.0), (-2.0, 2.0), (-3.0, 3.0), (-1.4, 2.0), (-3.0, 2.0)
PRIOR_WIDTHS = 4  # How far the search may stray, which also keeps the covariance well conditioned.
ITERATIONS = 30


def _spaced(z: FloatArray, known: FloatArray) -> FloatArray:
    """Half way from each value to its rank among the known ones, so that close but distinct levels stand apart."""
    ranks = np.empty_like(z)
    for column in range(z.shape[1]):
        values, counts = np.unique(known[:, column], return_counts=True)
        ranks[:, column] = np.interp(z[:, column], values, (np.cumsum(counts) - counts / 2) / len(known))
    return (1 - RANK_SHARE) * z + RANK_SHARE * np.sqrt(12) * (ranks - 0.5)


def _matern(distance: FloatArray) -> FloatArray:
    """Matérn's correlation of order 3/2, for distances already multiplied by the root of 3."""
    return (1 + distance) * np.exp(-distance)


def _single(ours: FloatArray, theirs: FloatArray) -> FloatArray:
    return _matern(np.abs(ours[:, None] - theirs) * (np.sqrt(3) / SINGLE_LENGTH))


class _Evidence:
    """How well settings explain the rows (Rasmussen & Williams 2006, section 5.4)."""

    def __init__(self, z: FloatArray, y: FloatArray) -> None:
        spaced, inputs = _spaced(z, z).T, z.shape[1]
        self.y, self.linear = y, z @ z.T / inputs
        self.gaps = 3 * np.square(spaced[:, :, None] - spaced[:, None, :])
        self.singles = np.array([_single(column, column) for column in spaced])
        self.means, self.widths = np.array([JOINT, LINEAR, NOISE, *[RELEVANCE] * inputs, *[SINGLE] * inputs]).T

    def cost(self, logs: FloatArray) -> tuple[float, FloatArray]:
        """The negative log posterior and its gradient. Leaves `coefficients` and `precision` for these settings."""
        settings, identity = np.exp(logs), np.eye(len(self.y))
        (joint, linear, noise), relevance, singles = np.split(settings, [3, 3 + len(self.gaps)])
        distance = np.sqrt(np.tensordot(relevance, self.gaps, 1))
        correlation = _matern(distance)
        signal = 1 + joint * correlation + linear * self.linear + np.tensordot(singles, self.singles, 1)
        factor = cho_factor(signal + noise * identity)
        self.coefficients, self.precision = cho_solve(factor, self.y), cho_solve(factor, identity)
        slope = (self.precision - np.outer(self.coefficients, self.coefficients)) / 2
        by_amplitude = [np.vdot(slope, part) for part in (correlation, self.linear, identity)]
        by_relevance = np.tensordot(self.gaps, slope * correlation / (1 + distance), 2) * (-joint / 2)
        gradient = np.concatenate([by_amplitude, by_relevance, np.tensordot(self.singles, slope, 2)]) * settings
        strays = (logs - self.means) / self.widths
        cost = self.y @ self.coefficients / 2 + np.log(np.diag(factor[0])).sum() + strays @ strays / 2
        return cost, gradient + strays / self.widths


@dataclass(frozen=True, eq=False)
class Process:
    """A constant, a plane, a curve for each input and a surface over all inputs, each weighted as the evidence says."""

    rows: FloatArray
    coefficients: FloatArray
    joint: float
    linear: float
    relevance: FloatArray
    singles: FloatArray

    def __post_init__(self) -> None:
        count, inputs = np.size(self.coefficients), self.inputs
        require_shapes(self, rows=(count, inputs), coefficients=(count,), relevance=(inputs,), singles=(inputs,))
        require_shapes(self, joint=(), linear=())
        if not count or np.any(self.relevance < 0):
            raise ValueError("a Gaussian process needs rows, and relevances that are not negative")

    @property
    def inputs(self) -> int:
        return np.size(self.relevance)

    @classmethod
    def trained(cls, z: FloatArray, y: FloatArray) -> tuple[Self, FloatArray]:
        """The process, and each row's residual when that row is left out."""
        evidence = _Evidence(z, y)
        bounds = evidence.means[:, None] + np.outer(evidence.widths, [-PRIOR_WIDTHS, PRIOR_WIDTHS])
        options = {"maxiter": ITERATIONS, "ftol": 1e-5}
        logs = minimize(evidence.cost, evidence.means, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        evidence.cost(logs)
        (joint, linear, _), relevance, singles = np.split(np.exp(logs), [3, 3 + z.shape[1]])
        process = cls(z, evidence.coefficients, float(joint), float(linear), relevance, singles)
        return process, evidence.coefficients / np.diag(evidence.precision)

    def predict(self, views: Views) -> FloatArray:
        z, stretch = views[0], np.sqrt(3 * self.relevance)
        ours, theirs = _spaced(z, self.rows), _spaced(self.rows, self.rows)
        covariance = 1 + self.joint * _matern(cdist(ours * stretch, theirs * stretch))
        covariance += z @ self.rows.T * (self.linear / self.inputs)
        for column, weight in enumerate(self.singles):
            covariance += weight * _single(ours[:, column], theirs[:, column])
        return covariance @ self.coefficients
