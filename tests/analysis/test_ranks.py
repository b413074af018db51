import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hvacbench.analysis import friedman_test, signed_rank_test
from hvacbench.report.figures.league import alike_spans

# Demšar 2006, Table 6: the AUC of four forms of C4.5 on 14 data sets, in thousandths. It ranks the two 975s apart.
AUC = {
    "C4.5": [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
    "m": [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
    "cf": [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
    "m+cf": [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
}


def test_demsars_example():
    test = friedman_test(-np.array(list(AUC.values())).T, list(AUC))
    assert list(test.mean_ranks.values()) == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=5e-4)
    assert test.critical_difference == pytest.approx(1.25, abs=5e-3)
    # The paper's 9.28 has no correction for ties: one of four models, and three of two.
    assert test.statistic * (1 - (60 + 3 * 6) / (14 * 60)) == pytest.approx(9.28, abs=5e-3)
    # Its Figure 1a: at the 10% level, whose critical difference is 1.12, two groups.
    assert alike_spans([1.964, 2.0, 2.893, 3.143], 1.12) == [(1.964, 2.893), (2.893, 3.143)]


@given(st.integers(0, 10**6), st.integers(3, 9), st.integers(3, 30))
def test_friedman_agrees_with_scipy_despite_ties(seed, models, sets):
    errors = np.random.default_rng(seed).integers(1, 9, (sets, models)).astype(float)
    test = friedman_test(errors, list(map(str, range(models))))
    assert (test.statistic, test.p) == pytest.approx(tuple(stats.friedmanchisquare(*errors.T)))


@given(st.integers(0, 10**6), st.integers(2, 60))
def test_pairs_agree_with_scipy_on_log_ratios_whatever_the_units(seed, sets):
    first, second, units = np.random.default_rng(seed).lognormal(size=(3, sets))
    p = signed_rank_test(first * units**5, second * units**5)[1]
    assert p == pytest.approx(stats.wilcoxon(np.log(first / second)).pvalue)


def test_equal_errors_show_nothing():
    assert friedman_test(np.ones((5, 3)), list("abc")).p == signed_rank_test(np.zeros(5), np.zeros(5))[1] == 1
