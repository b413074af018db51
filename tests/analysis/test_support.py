import numpy as np
import pytest

from hvacbench.analysis.support import Support


def along_a_line(rows, seed):
    rng = np.random.default_rng(seed)
    load = rng.uniform(20, 100, rows)
    return np.column_stack([load, load / 20 + rng.normal(0, 0.05, rows), rng.normal(30, 2, rows)])


def test_ordinary_new_rows_raise_few_alarms_and_training_rows_none():
    x = along_a_line(3000, 0)
    support = Support.of(x)
    assert not support.outside(x).any()
    assert support.outside(along_a_line(3000, 1)).mean() < 0.02


def test_an_unseen_combination_of_values_in_range_is_outside():
    support, rows = Support.of(along_a_line(3000, 0)), np.array([[60, 3, 30], [40, 4, 30], [90, 1.5, 30]])
    assert not support.out_of_range(rows).any()
    assert support.outside(rows).tolist() == [False, True, True] == (support.distance(rows) > 1).tolist()


def test_a_hole_between_two_modes_is_outside():
    x = np.random.default_rng(0).normal(size=(500, 2)) + 20 * (np.arange(500) % 2)[:, None]
    assert Support.of(x).outside(np.array([[0, 0], [10, 10], [20, 20]])).tolist() == [False, True, False]


@pytest.mark.parametrize("row", [[105, 5, 30], [60, 3, 1e300], [60, np.nan, 30]])
def test_a_value_past_its_range_is_outside(row):
    assert Support.of(along_a_line(500, 0)).outside(np.array([row])).all()


def test_an_input_that_never_varied_must_keep_its_value():
    support = Support.of(np.column_stack([np.arange(50.0), np.full(50, 0.1)]))
    assert support.outside(np.array([[7.5, 0.1], [7.5, 0.11]])).tolist() == [False, True]


def test_units_make_no_difference():
    x, new, units = along_a_line(800, 0), along_a_line(200, 1) * 1.1, np.array([1000, 1.8, 0.01])
    assert np.allclose(Support.of(x).distance(new), Support.of(x * units + 32).distance(new * units + 32))
