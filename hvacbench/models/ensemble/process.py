"""A Gaussian process, which takes the networks' place on small tables."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from hvacbench.arrays import FloatArray, require_shapes
from hvacbench.models.ensemble.frame import REACH, Views

RANK_SHARE = 0.5
SINGLE_LENGTH = 1.5  # Of each input's own curve, in standard deviations.
# Normal priors on the logarithm of each setting, as (mean, standard deviation). On a few dozen rows, wider ones let
# the surface chase noise.
AMPLITUDE, NOISE, RELEVANCE, SINGLE = (-1.0, 1.0), (-3.0, 3.0), (-1.4, 1.0), (-3.0, 1.0)
STRAY = 12  # How far the search may go from those means, which keeps the covariance well conditioned.
ITERATIONS = 30
GRID_POINTS = 256


def _ranks(ordered: FloatArray) -> FloatArray:
    """The ranks of sorted values, scaled to mean 0 and standard deviation 1. Ties share their mean rank."""
    middles = (np.searchsorted(ordered, ordered, "left") + np.searchsorted(ordered, ordered, "right")) / 2
    return np.sqrt(12) * (middles / len(ordered) - 0.5)


def _spaced(z: FloatArray, knots: FloatArray, ranks: FloatArray) -> FloatArray:
    """Half way from each value to its rank, so that close but distinct levels stand apart. One row per input."""
    return (1 - RANK_SHARE) * z.T + RANK_SHARE * np.array(list(map(np.interp, z.T, knots, ranks)))


def matern(distance: FloatArray) -> FloatArray:
    """Matérn's correlation of order 3/2, for distances already multiplied by the root of 3."""
    return (1 + distance) * np.exp(-distance)


def _single(ours: FloatArray, theirs: FloatArray) -> FloatArray:
    return matern(np.abs(ours[:, None] - theirs) * (np.sqrt(3) / SINGLE_LENGTH))


class _Evidence:
    """How well settings explain the rows: their marginal likelihood, times a weak prior."""

    def __init__(self, z: FloatArray, spaced: FloatArray, y: FloatArray) -> None:
        inputs = len(spaced)
        self.y, self.linear = y, z @ z.T / inputs
        self.gaps = 3 * np.square(spaced[:, :, None] - spaced[:, None, :])
        self.singles = np.array([_single(column, column) for column in spaced])
        self.means, self.widths = np.array([AMPLITUDE, AMPLITUDE, NOISE, *[RELEVANCE] * inputs, *[SINGLE] * inputs]).T

    def cost(self, logs: FloatArray) -> tuple[float, FloatArray]:
        """The negative log posterior and its gradient. Leaves `coefficients` and `precision` for these settings."""
        settings, identity = np.exp(logs), np.eye(len(self.y))
        (joint, linear, noise), relevance, singles = np.split(settings, [3, 3 + len(self.gaps)])
        distance = np.sqrt(np.tensordot(relevance, self.gaps, 1))
        correlation = matern(distance)
        signal = 1 + joint * correlation + linear * self.linear + np.tensordot(singles, self.singles, 1)
        factor = scipy.linalg.cho_factor(signal + noise * identity)
        self.coefficients, self.precision = (scipy.linalg.cho_solve(factor, right) for right in (self.y, identity))
        slope = (self.precision - np.outer(self.coefficients, self.coefficients)) / 2
        by_amplitude = [np.vdot(slope, part) for part in (correlation, self.linear, identity)]
        by_relevance = np.tensordot(self.gaps, slope * correlation / (1 + distance), 2) * (-joint / 2)
        gradient = np.concatenate([by_amplitude, by_relevance, np.tensordot(self.singles, slope, 2)]) * settings
        strays = (logs - self.means) / self.widths
        cost = self.y @ self.coefficients / 2 + np.log(np.diag(factor[0])).sum() + strays @ strays / 2
        return cost, gradient + strays / self.widths

    def maximised(self) -> list[FloatArray]:
        """The most probable settings: the three variances, the inputs' relevances and their curves' variances."""
        bounds = self.means[:, None] + np.array([-STRAY, STRAY])
        options = {"maxiter": ITERATIONS, "ftol": 1e-5}
        logs = scipy.optimize.minimize(
            self.cost, self.means, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
        self.cost(logs)
        return np.split(np.exp(logs), [3, 3 + len(self.gaps)])


@dataclass(frozen=True, eq=False)
class Process:
    """A constant, a plane, a curve for each input and a surface over all inputs, each weighted as the evidence says.

    `knots` and `ranks` space the inputs. On those, each curve is tabulated on its `grids` row, and the surface is a sum
    of bumps at the training rows' `anchors`, once the inputs are multiplied by `stretch`.
    """

    constant: float
    plane: FloatArray
    knots: FloatArray
    ranks: FloatArray
    grids: FloatArray
    curves: FloatArray
    stretch: FloatArray
    anchors: FloatArray
    heights: FloatArray

    def __post_init__(self) -> None:
        rows, inputs = max(np.size(self.heights), 1), self.inputs
        require_shapes(self, constant=(), plane=(inputs,), knots=(inputs, rows), ranks=(inputs, rows))
        require_shapes(self, grids=(inputs, GRID_POINTS), curves=(inputs, GRID_POINTS))
        require_shapes(self, stretch=(inputs,), anchors=(rows, inputs), heights=(rows,))

    @property
    def inputs(self) -> int:
        return np.size(self.plane)

    @classmethod
    def trained(cls, z: FloatArray, y: FloatArray) -> tuple[Self, FloatArray]:
        """The process, and the matrix that turns a target into each row's residual when that row is left out."""
        knots = np.sort(z.T)
        ranks = np.array([_ranks(ordered) for ordered in knots])
        spaced = _spaced(z, knots, ranks)
        evidence = _Evidence(z, spaced, y)
        (joint, linear, _), relevance, singles = evidence.maximised()
        coefficients, stretch = evidence.coefficients, np.sqrt(3 * relevance)
        grids = np.linspace(spaced.min(axis=1) - REACH, spaced.max(axis=1) + REACH, GRID_POINTS, axis=1)
        curves = singles[:, None] * [_single(*pair) @ coefficients for pair in zip(grids, spaced, strict=True)]
        plane, surface = linear / len(spaced) * coefficients @ z, (stretch, spaced.T * stretch, joint * coefficients)
        process = cls(float(coefficients.sum()), plane, knots, ranks, grids, curves, *surface)
        return process, evidence.precision / np.diag(evidence.precision)[:, None]

    def predict(self, views: Views) -> FloatArray:
        spaced = _spaced(views[0], self.knots, self.ranks)
        surface = matern(scipy.spatial.distance.cdist(spaced.T * self.stretch, self.anchors)) @ self.heights
        return self.constant + views[0] @ self.plane + surface + sum(map(np.interp, spaced, self.grids, self.curves))
