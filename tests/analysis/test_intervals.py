import numpy as np
import pytest

from hvacbench.analysis.intervals import Errors, Intervals


def errors(rng, rows, noise=lambda predicted: 1):
    predicted = rng.uniform(10, 100, rows)
    return Errors(predicted + rng.normal(size=rows) * noise(predicted), predicted)


def coverage(intervals, errors):
    return np.mean(errors.sizes <= intervals.half_width(errors.predicted))


def test_nineteen_errors_give_the_eighteenth_smallest():
    intervals = Intervals.of(Errors(np.arange(1.0, 20), np.zeros(19)))
    assert intervals.half_width(np.zeros(3), np.array([0, 0.5, 2])) == pytest.approx([18, 18, 72])


def test_eight_errors_promise_nothing():
    assert Intervals.of(errors(np.random.default_rng(0), 8)) is None


@pytest.mark.parametrize("rows", [9, 19, 500])
def test_coverage_is_nine_in_ten_however_few_the_errors(rows):
    rng = np.random.default_rng(0)
    covered = [coverage(Intervals.of(errors(rng, rows)), errors(rng, 200)) for _ in range(400)]
    assert np.mean(covered) == pytest.approx(0.9, abs=0.015)


def test_intervals_are_wider_where_errors_are_larger():
    intervals = Intervals.of(errors(np.random.default_rng(0), 2000, lambda predicted: predicted / 20))
    low, high = intervals.half_width(np.array([15, 95]))
    assert high > 1.8 * low


def test_covering_widens_but_never_narrows():
    rng = np.random.default_rng(0)
    intervals, worse, better = Intervals.of(errors(rng, 300)), errors(rng, 300, lambda _: 3), errors(rng, 300, np.sign)
    assert coverage(intervals.covering(worse), worse) == pytest.approx(0.9, abs=0.01)
    wide = intervals.covering(worse)
    assert np.array_equal(wide.covering(better).half_widths, wide.half_widths)


def test_an_exact_model_has_no_width_until_it_errs():
    exact = Intervals.of(Errors(np.ones(300), np.ones(300)))
    assert not exact.half_widths.any()
    assert exact.covering(Errors(np.full(5, 3.0), np.ones(5))).half_widths == pytest.approx(2)
