"""The steps and ramps that describe a series of block means best, whether or not they last.

Steps are added while they raise the likelihood, and those that raise it too little are taken out again. The likelihood
allows for errors that persist, so a slow wander earns no step. Where a ramp does better than a step, it replaces it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from hvacbench.analysis.conditions import OUTLYING, Blocks, robust_sd
from hvacbench.analysis.persistence import PersistentRegression
from hvacbench.analysis.robust import huber_weights
from hvacbench.arrays import FloatArray

EDGE_BLOCKS, MOST_STEPS, MEDIAN_BLOCKS = 3, 8, 21
TRIED, PROVEN, SLOPED, GRADUAL = 10.0, 18.0, 6.0, 2.0
"""Gains in twice the log likelihood: to try a step, to keep a term, to allow for a trend, and to prefer a ramp."""
RAMP_DAYS, RAMP_BLOCKS = (14, 28, 56, 112), 8
SLOPE_SD = 0.3
"""Before any data, one standard deviation of a term moves log use by about this."""


class Term(NamedTuple):
    """A rise from 0 at one block to 1 at another: a step if they are neighbours, and else a ramp."""

    before: int
    after: int

    @property
    def is_step(self) -> bool:
        return self.after == self.before + 1


def running_median(values: FloatArray, width: int) -> FloatArray:
    """It keeps steps sharp, and also a new level in the first or last few values."""
    padded = np.pad(values, width, "median", stat_length=EDGE_BLOCKS)
    return scipy.ndimage.median_filter(padded, width | 1)[width : width + len(values)]


def _prior(blocks: Blocks, noise: float) -> FloatArray:
    return noise**2 / 2 * (blocks.precision + np.eye(len(blocks.precision)) / SLOPE_SD**2)


def _regression(blocks: Blocks) -> PersistentRegression:
    """With lone outliers pulled in. They are found from first differences, which hardly see steps or drift."""
    terms, rises = np.diff(blocks.terms, axis=0), np.diff(blocks.y)
    left = rises
    for _ in range(3):
        noise = robust_sd(left)
        weighted = terms.T * huber_weights(left, OUTLYING * noise) / 2
        slopes = np.linalg.solve(weighted @ terms + _prior(blocks, noise), weighted @ rises)
        left = rises - terms @ slopes
    rough, noise = blocks.y - blocks.terms @ slopes, robust_sd(left)
    strays = rough - running_median(rough, min(MEDIAN_BLOCKS, len(rough) // 4))
    limit, gaps, rows = OUTLYING * max(robust_sd(strays), noise), np.diff(blocks.days), np.bincount(blocks.block)
    y, weights = blocks.y - strays + np.clip(strays, -limit, limit), np.minimum(2 * rows / np.median(rows), 1)
    return PersistentRegression(gaps / np.median(gaps), weights, y, blocks.terms, _prior(blocks, noise))


class Segmentation:
    """The `terms` that were found, and the `fit` of those followed by the steps at `known` times [days]."""

    def __init__(self, blocks: Blocks, known: Sequence[float]) -> None:
        self._days, self._regression = blocks.days, _regression(blocks)
        self._column, self._plain_score = cache(self._rise), cache(self._likelihood)
        self._trend = Term(0, len(self._days) - 1)
        self.known = [Term(at - 1, at) for at in np.searchsorted(self._days, known).tolist() if 0 < at < len(blocks.y)]
        terms: list[Term] = []
        while len(terms) < MOST_STEPS and (step := self._best_step(terms, TRIED)):
            terms.append(step)
        for step in list(terms):
            terms.remove(step)
            terms += filter(None, [self._best_step(terms, TRIED)])
        terms = self._pruned(terms)
        for step in list(terms):
            terms = self._or_ramp(step, terms) if step in terms else terms
        terms = self._pruned(terms)
        gain = self._plain_score(frozenset([*terms, self._trend])) - self._plain_score(frozenset(terms))
        self.has_trend = gain > TRIED
        self.terms = sorted(terms) + [self._trend] * (gain > SLOPED)
        self.columns = np.array([self._column(term) for term in self.terms + self.known]).reshape(-1, len(self._days))
        # A step falls somewhere within the two blocks beside it, so these are kept out of its size.
        beside = [1.0 * (np.arange(len(self._days)) == at) for term in terms if term.is_step for at in term]
        fit, count = self._regression.fit([*self.columns, *beside]), len(self.columns)
        self.fit = replace(fit, sizes=fit.sizes[:count], covariance=fit.covariance[:count, :count])

    def _rise(self, term: Term) -> FloatArray:
        return np.interp(self._days, self._days[list(term)], [0.0, 1.0])

    def _likelihood(self, terms: frozenset[Term]) -> float:
        return self._regression.score([self._column(term) for term in [*terms, *self.known]])

    def _score(self, terms: list[Term]) -> float:
        return max(self._plain_score(frozenset(terms)), self._plain_score(frozenset([*terms, self._trend])) - SLOPED)

    def _best_step(self, terms: list[Term], gain: float) -> Term | None:
        columns, scan = [self._column(term) for term in terms + self.known], self._regression.step_scores
        scores = np.maximum(scan(columns), scan([*columns, self._column(self._trend)]) - SLOPED)
        for edge in (0, len(scores), *(term.after for term in terms + self.known)):
            scores[max(edge - EDGE_BLOCKS + 1, 0) : edge + EDGE_BLOCKS] = -np.inf
        at = int(scores.argmax())
        return Term(at - 1, at) if scores[at] > self._score(terms) + gain else None

    def _pruned(self, terms: list[Term]) -> list[Term]:
        while terms:
            rest = max(([other for other in terms if other != term] for term in terms), key=self._score)
            if self._score(terms) > self._score(rest) + PROVEN:
                break
            terms = rest
        return terms

    def _or_ramp(self, step: Term, terms: list[Term]) -> list[Term]:
        """The terms, with a ramp in place of this step and perhaps of its neighbours, if that fits better."""
        count, best = len(self._days), terms

        def score(choice: list[Term]) -> float:
            return self._score(choice) + GRADUAL * (choice is terms) - TRIED * len(choice)

        for width in sorted(
            {min(max(round(days * count / np.ptp(self._days)), RAMP_BLOCKS), count) for days in RAMP_DAYS}
        ):
            starts = (step.after - quarters * width // 4 for quarters in (1, 2, 3))
            ramps = (Term(max(start, 0), min(start + width, count - 1)) for start in starts)
            own = max(([*(t for t in terms if not r.before < t.after <= r.after), r] for r in ramps), key=score)
            if score(own) < score(best) - TRIED:  # A wider ramp would do worse still.
                break
            best = max(best, own, key=score)
        return best
