"""A regression on smooth curves, with a level that drifts, refitted without each stretch of the log in turn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hvacbench.analysis import huber_weights
from hvacbench.arrays import FloatArray

STRETCHES, DRIFT_PIECES = 16, 8
ROWS_PER_PIECE = 40
"""A curve, or the drift, gets one more piece for so many rows."""
STIFFNESSES = (1e3, 1, 0.03, 1e-3, 1e-5)
"""Ridge penalties per row on the optional terms, from one that removes them to one that leaves them free."""
AS_GOOD = 1.02
"""The stiffest fit is taken whose held-out error is within this factor of the best."""
HUBER = 3  # Median absolute errors beyond which a row counts for less.
TINY_RIDGE = 1e-7  # Per row. It settles terms that repeat each other.


@dataclass(frozen=True, eq=False)
class Curve:
    """A natural cubic spline in one column: smooth between its knots, and straight beyond them."""

    centre: float
    spread: float
    knots: FloatArray

    @classmethod
    def of(cls, values: FloatArray, most_knots: int) -> Self:
        count = min(most_knots, 3 + len(values) // ROWS_PER_PIECE)
        centre, spread = float(values.mean()), float(values.std()) or 1.0
        knots = np.quantile((values - centre) / spread, np.linspace(0.03, 0.97, count), method="nearest")
        return cls(centre, spread, np.unique(knots.round(2)))

    def line(self, values: FloatArray) -> FloatArray:
        """In standard deviations from the mean."""
        return (values - self.centre) / self.spread

    def terms(self, values: FloatArray) -> FloatArray:
        """The line, and then the bends (Hastie, Tibshirani and Friedman 2009, equation 5.4)."""
        line, knots = self.line(values), self.knots
        cubes = np.maximum(line[:, None] - knots, 0) ** 3
        slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
        return np.column_stack([line, (slopes[:, :-1] - slopes[:, -1:]) / (np.ptp(knots) or 1)])


def drift_terms(places: FloatArray) -> FloatArray:
    """A level that runs straight between evenly spaced places in the log, which go from 0 to 1."""
    pieces = int(np.clip(len(places) // ROWS_PER_PIECE, 1, DRIFT_PIECES))
    return np.maximum(1 - np.abs(places[:, None] * pieces - np.arange(pieces + 1)), 0)


def unexplained(values: FloatArray, terms: FloatArray) -> FloatArray:
    """What is left of the values after least squares on the terms."""
    ridge = TINY_RIDGE * len(terms) * np.eye(terms.shape[1])
    return values - terms @ np.linalg.solve(terms.T @ terms + ridge, terms.T @ values)


def _ridge_fits(products: FloatArray, optional: slice, rows: int) -> FloatArray:
    """A row of coefficients for each stiffness, from the sums of products of the terms and, last, the target.

    The terms that are always there may be a thousand, so they are solved for once, and eliminated.
    """
    places = np.arange(len(products))
    fixed, rest = np.delete(places[:-1], optional), np.append(places[optional], -1)
    across = products[np.ix_(fixed, rest)]
    explained = np.linalg.solve(products[np.ix_(fixed, fixed)] + TINY_RIDGE * rows * np.eye(len(fixed)), across)
    left, ridge = products[np.ix_(rest, rest)] - across.T @ explained, rows * np.eye(len(rest) - 1)
    fits = np.empty((len(STIFFNESSES), len(products) - 1))
    fits[:, optional] = [np.linalg.solve(left[:-1, :-1] + own * ridge, left[:-1, -1]) for own in STIFFNESSES]
    fits[:, fixed] = explained[:, -1] - fits[:, optional] @ explained[:, :-1].T
    return fits


def fits_by_stretch(terms: FloatArray, y: FloatArray, optional: slice, robust: bool) -> FloatArray:
    """Coefficients from all rows, and then without each stretch of them: one column for each fit."""
    both, weights = np.column_stack([terms, y]), np.ones(len(y))
    for _ in range(3 * robust):
        sizes = np.abs(unexplained(both[:, -1], both[:, :-1]) / weights)
        weights, earlier = np.sqrt(huber_weights(sizes, HUBER * float(np.median(sizes)) + 1e-9)), weights
        both *= (weights / earlier)[:, None]
    products, errors = both.T @ both, np.zeros(len(STIFFNESSES))
    trials = [_ridge_fits(products, optional, len(y))]
    for part in np.array_split(both, STRETCHES):
        trials.append(_ridge_fits(products - part.T @ part, optional, len(y)))
        errors += np.abs(part[:, -1:] - part[:, :-1] @ trials[-1].T).sum(axis=0)
    return np.array(trials)[:, np.argmax(errors <= AS_GOOD * errors.min())].T


def standard_error(estimates: FloatArray) -> FloatArray:
    """By the jackknife, from an estimate by each of the fits along the last axis."""
    return np.sqrt((STRETCHES - 1) * estimates[..., 1:].var(axis=-1))
