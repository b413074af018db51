import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as peer

from hvacbench.analysis.metrics import METRICS, cvrmse, mae, mape, nmbe, r2, rmse

OBSERVED = np.array([100.0, 120, 90, 110, 130, 150])
PREDICTED = np.array([98.0, 125, 92, 105, 128, 141])


@pytest.mark.parametrize(("parameters", "bias", "variation"), [(1, 1.885714, 4.583912), (0, 1.571429, 4.184520)])
def test_guideline_14_figures_match_a_hand_calculation(parameters, bias, variation):
    assert nmbe(OBSERVED, PREDICTED, parameters) == pytest.approx(bias, abs=1e-6)
    assert cvrmse(OBSERVED, PREDICTED, parameters) == pytest.approx(variation, abs=1e-6)


@given(st.integers(0, 10_000))
def test_metrics_agree_with_scikit_learn(seed):
    observed, predicted = np.random.default_rng(seed).normal(3, 5, (2, 30))
    assert r2(observed, predicted) == pytest.approx(peer.r2_score(observed, predicted))
    assert mae(observed, predicted) == pytest.approx(peer.mean_absolute_error(observed, predicted))
    assert rmse(observed, predicted) == pytest.approx(peer.root_mean_squared_error(observed, predicted))
    assert mape(observed, predicted) == pytest.approx(100 * peer.mean_absolute_percentage_error(observed, predicted))


def test_r2_is_not_a_squared_correlation():
    assert r2(OBSERVED, OBSERVED + 100) < 0


@pytest.mark.parametrize(
    ("name", "observed"), [("r2", [0.1, 0.1, 0.1]), ("mape", [0, 1, 2]), ("cvrmse", [-1, 0, 1]), ("nmbe", [-1, 0, 1])]
)
def test_a_zero_divisor_is_undefined(name, observed):
    assert np.isnan(METRICS[name].compute(np.array(observed, dtype=float), np.ones(3)))


def test_weighted_r2_agrees_with_scikit_learn():
    from sklearn.metrics import r2_score

    from hvacbench.analysis import r2

    observed, error, weights = np.random.default_rng(0).uniform(1, 2, (3, 12))
    assert r2(observed, observed + error, weights) == pytest.approx(
        r2_score(observed, observed + error, sample_weight=weights)
    )
