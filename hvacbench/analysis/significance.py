"""Whether two models' errors differ by more than the luck of the split."""

from dataclasses import dataclass

import numpy as np
import scipy

from hvacbench.arrays import FloatArray

ALPHA = 0.05


@dataclass(frozen=True)
class PairedTest:
    """The mean difference, its 95% interval, t and the two-sided p. All but the mean are NaN for a single split."""

    mean: float
    lower: float
    upper: float
    t: float
    p: float


def corrected_t_test(differences: FloatArray, test_to_train: float) -> PairedTest:
    """Nadeau and Bengio's corrected resampled t-test on one paired difference per split.

    Splits share training rows, so their differences are correlated; `test_to_train`, the ratio of test rows to
    training rows, widens the variance to match.
    """
    splits, mean = len(differences), float(np.mean(differences))
    if splits < 2:
        return PairedTest(mean, np.nan, np.nan, np.nan, np.nan)
    error = float(np.sqrt((1 / splits + test_to_train) * np.var(differences, ddof=1)))
    t = mean / error if error else float(np.copysign(np.inf, mean)) if mean else 0.0
    margin = float(scipy.special.stdtrit(splits - 1, 1 - ALPHA / 2)) * error
    return PairedTest(mean, mean - margin, mean + margin, t, float(2 * scipy.special.stdtr(splits - 1, -abs(t))))


def holm(p_values: FloatArray) -> FloatArray:
    """Holm's step-down adjustment, which holds the chance of any false finding in the family to ALPHA."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
