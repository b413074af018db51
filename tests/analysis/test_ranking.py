import numpy as np
import pytest

from hvacbench.analysis.grey import grey_grades, normalise, shuffled_grades
from hvacbench.analysis.importance import garson_shares, permutation_importance

TEACHING_EXAMPLE = np.array(
    [
        [1988, 2061, 2335, 2750, 3356, 3806],
        [386, 408, 422, 482, 511, 561],
        [839, 846, 960, 1258, 1577, 1893],
        [763, 808, 953, 1010, 1268, 1352.0],
    ]
).T


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("mean", [0.508432, 0.624296, 0.757300]),
        ("initial", [0.668474, 0.731395, 0.829695]),
        ("range", [0.703527, 0.739523, 0.726793]),
    ],
)
def test_grey_grades_match_the_worked_example(method, expected):
    scaled = normalise(TEACHING_EXAMPLE, method)
    assert grey_grades(scaled[:, 0], scaled[:, 1:]) == pytest.approx(expected, abs=1e-6)


def test_identical_series_have_grade_one():
    assert grey_grades(np.arange(4.0), np.arange(4.0)[:, None]) == [1]


def test_noise_passes_the_papers_rule_but_not_the_shuffled_reference():
    rng, passes_rule, passes_reference = np.random.default_rng(0), [], []
    for _ in range(60):
        scaled = normalise(rng.uniform(1, 2, (48, 4)), "mean")
        grades = grey_grades(scaled[:, 0], scaled[:, 1:])
        passes_rule += list(grades > 0.6)
        passes_reference += list(
            grades > np.quantile(shuffled_grades(scaled[:, 0], scaled[:, 1:], 0.5, 99, rng), 0.95, 0)
        )
    assert np.mean(passes_rule) > 0.85
    assert np.mean(passes_reference) < 0.11


def test_equation_15_on_the_weights_of_gevrey_2003():
    weights = [
        [-1.67624, 3.29022, 1.32466],
        [-0.51874, -0.22921, -0.25526],
        [-4.01764, 2.12486, -0.08168],
        [-1.75691, -1.44702, 0.58286],
    ]
    shares = garson_shares(np.array(weights), np.array([4.57857, -0.48815, -5.73901, -2.65221]))
    assert 100 * shares == pytest.approx([47.6101, 40.7105, 11.6794], abs=1e-4)


def test_equation_15_with_one_live_hidden_unit():
    assert garson_shares(np.array([[1.0, -3.0], [0, 0]]), np.array([2.0, 5.0])) == pytest.approx([0.25, 0.75])


def test_permutation_importance_of_a_linear_function():
    """Shuffling a unit-variance input with slope b gives an RMSE of b times the square root of 2."""
    rng, slopes = np.random.default_rng(0), np.array([3.0, 1.0, 0.0])
    x = rng.normal(size=(4000, 3))
    rises = permutation_importance(lambda rows: rows @ slopes, x, x @ slopes, [[0], [1], [2]], rng)
    assert rises == pytest.approx(slopes * np.sqrt(2), rel=0.04)
