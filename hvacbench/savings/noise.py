"""How far a sum of errors may stray, when errors have a memory whose length is itself uncertain.

Daily errors are taken as an AR(1) process, whose size is either steady or in proportion to use. Each such noise model
is weighted by its restricted likelihood on block means of the baseline's residuals (Patterson and Thompson 1971), which
allows for what the regression has absorbed. With the scale integrated out, each gives a Student's t for the error of
the sum, and the band is the central part of their mixture.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.special import softmax, stdtr, stdtrit

from hvacbench.arrays import FloatArray

MEMORY_DAYS = {0.01: 3.0, 1.0: 1.0, 2.0: 1.0, 4.0: 1.0, 8.0: 1.0, 16.0: 0.7, 32.0: 0.4}
"""The time in which the errors are forgotten, with its prior weight."""


@dataclass(frozen=True)
class Evidence:
    """Weights on daily errors, with one row for each day from the baseline's first to the reporting period's last."""

    contrasts: FloatArray
    """Columns of combinations that the fitted model cannot have changed."""
    observed: FloatArray
    """The residuals' value for each contrast."""
    sums: FloatArray
    """Columns of combinations whose spread is wanted."""
    level: FloatArray
    """The size of a day's use, relative to the usual."""


def _covariances(evidence: Evidence, scale: FloatArray, memory: float) -> tuple[FloatArray, FloatArray]:
    """Of the contrasts, and the variances of the sums, under an AR(1) process of unit variance times `scale`.

    The process is a filter of white noise, so filtering the weights backwards turns covariances into dot products.
    """
    correlation, count = np.exp(-1 / memory), len(evidence.observed)
    weights = np.vstack([evidence.contrasts.T, evidence.sums.T]) * scale
    shocks = lfilter([1], [1, -correlation], weights[:, ::-1])
    shocks[:, :-1] *= np.sqrt(1 - correlation**2)
    return shocks[:count] @ shocks[:count].T, np.square(shocks[count:]).sum(axis=1)


def _noise_models(evidence: Evidence) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For each model: its prior weight, the contrasts' covariance and the sums' variances."""
    models = [
        (prior, *_covariances(evidence, scale, memory))
        for scale in (np.ones(len(evidence.level)), evidence.level)
        for memory, prior in MEMORY_DAYS.items()
    ]
    priors, covariances, variances = map(np.array, zip(*models, strict=True))
    return priors, covariances, variances


def half_widths(evidence: Evidence, confidence: float) -> FloatArray:
    """For each of the sums, the distance from zero within which it lies with this probability."""
    if not evidence.observed.any():
        return np.zeros(evidence.sums.shape[1])
    priors, covariances, variances = _noise_models(evidence)
    freedom = len(evidence.observed)
    roots = np.linalg.cholesky(covariances)
    squares = np.square(np.linalg.solve(roots, evidence.observed[:, None])).sum(axis=(1, 2))
    volumes = np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
    weights = softmax(np.log(priors) - volumes - freedom / 2 * np.log(squares))
    spreads = np.sqrt(variances * squares[:, None] / freedom) + np.finfo(float).tiny
    tail = (1 + confidence) / 2
    low, high = stdtrit(freedom, tail) * np.array([spreads.min(axis=0), spreads.max(axis=0)])
    for _ in range(16):
        middle = np.sqrt(low) * np.sqrt(high)
        enough = weights @ stdtr(freedom, middle / spreads) >= tail
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high
