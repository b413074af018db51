"""Whether models differ across many data sets, whose errors share no unit.

References
----------
Demšar 2006, Statistical comparisons of classifiers over multiple data sets, JMLR 7, 1-30.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # Its stats module loads on first use, which spares `report` half a second.

from hvacbench.analysis.significance import ALPHA
from hvacbench.arrays import FloatArray


@dataclass(frozen=True)
class RankTest:
    """Friedman's test that all models are equally good.

    Attributes
    ----------
    mean_ranks : each model's, where 1 is the lowest error and ties share their ranks
    statistic, p : chi-squared, corrected for ties, and its p-value
    critical_difference : Nemenyi's: the least gap between two mean ranks that is clear at 5%
    """

    mean_ranks: dict[str, float]
    statistic: float
    p: float
    critical_difference: float


def friedman_test(errors: FloatArray, models: list[str]) -> RankTest:
    """`errors` has a row per data set and a column per model. Unlike SciPy's test, this also takes two models."""
    ranks, (sets, count) = scipy.stats.rankdata(errors, axis=1), errors.shape
    centred = ranks - (count + 1) / 2
    statistic = float((count - 1) * np.sum(centred.sum(axis=0) ** 2) / (np.sum(centred**2) or 1))
    critical = scipy.stats.studentized_range.ppf(1 - ALPHA, count, np.inf) * np.sqrt(count * (count + 1) / (12 * sets))
    mean_ranks = dict(zip(models, ranks.mean(axis=0).tolist(), strict=True))
    return RankTest(mean_ranks, statistic, float(scipy.stats.chi2.sf(statistic, count - 1)), float(critical))


def signed_rank_test(first: FloatArray, second: FloatArray) -> tuple[float, float]:
    """Wilcoxon's two-sided test on the ratios of two models' errors, so that no data set counts more for its unit.

    Gives the sum of the signed ranks, which is negative if `first` tends to be lower, and p. Equal errors are left out.
    """
    differ = first != second
    if not differ.any():
        return 0.0, 1.0
    changes = (first - second)[differ] / (first + second)[differ]  # Ranked as the log ratios are, but finite at zero.
    return float(np.sign(changes) @ scipy.stats.rankdata(np.abs(changes))), float(scipy.stats.wilcoxon(changes).pvalue)
