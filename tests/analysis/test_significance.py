import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hvacbench.analysis.significance import corrected_t_test, holm
from hvacbench.analysis.splits import contiguous_folds, shuffled_folds


def test_corrected_t_matches_a_hand_calculation():
    test = corrected_t_test(np.array([0.02, 0.05, -0.01, 0.03, 0.04, 0, 0.06, 0.01, 0.02, 0.03]), 1 / 9)
    assert (test.t, test.p) == pytest.approx((2.503867, 0.033648), abs=1e-6)
    assert test.upper - test.mean == pytest.approx(2.262157 * 0.025 / 2.503867)  # Student's t, 9 degrees of freedom


def test_corrected_t_matches_the_scikit_learn_example():
    """There, 100 splits of 90/10 with a plain t of 2.611 give 0.750, and a one-sided p of 0.227."""
    noise = np.random.default_rng(0).normal(size=100)
    test = corrected_t_test((noise - noise.mean()) / noise.std(ddof=1) + 0.2611, 1 / 9)
    assert (test.t, test.p / 2) == pytest.approx((0.750, 0.227), abs=1e-3)


def test_no_difference_and_no_evidence():
    assert corrected_t_test(np.zeros(10), 0.1).p == 1
    assert np.isnan(corrected_t_test(np.ones(1), 0.1).p)


def test_holm_by_hand():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(st.lists(st.integers(1, 50), min_size=2, max_size=30), st.integers(2, 30))
def test_contiguous_folds_keep_units_whole_and_in_order(sizes, folds):
    folds, units = min(folds, len(sizes)), np.repeat(np.arange(len(sizes)), sizes)
    numbers = contiguous_folds(units, folds)
    assert list(np.unique(numbers)) == list(range(folds))
    assert (np.diff(numbers) >= 0).all()
    assert not np.diff(numbers)[np.diff(units) == 0].any()


@given(st.integers(10, 200), st.integers(2, 10))
def test_shuffled_folds_are_even(rows, folds):
    assert np.ptp(np.bincount(shuffled_folds(rows, folds, np.random.default_rng(0)), minlength=folds)) <= 1
