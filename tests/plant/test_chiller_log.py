import numpy as np
import pandas as pd
import pytest

from hvacbench.common import InputError
from hvacbench.plant import plant_state, simulate_chiller, true_operation

SETPOINTS = ["chw_supply_c", "chw_flow_m3_h", "cw_supply_c", "cw_flow_m3_h"]

# Zhu et al. 2022, Table 1: mean and standard deviation.
ZHU = {
    "load_kw": (93.2, 24.5),
    "chw_supply_c": (11.7, 1.3),
    "chw_return_c": (14.3, 1.1),
    "chw_flow_m3_h": (30.6, 1.1),
    "cw_supply_c": (30.8, 1.9),
    "cw_return_c": (32.3, 2.0),
    "cw_flow_m3_h": (45.3, 1.3),
    "total_kw": (13.4, 3.0),
}


@pytest.mark.parametrize("step", ["1h", "10min"])
def test_statistics_are_near_zhus_at_any_step(step):
    rows = pd.Timedelta(hours=1050) // pd.Timedelta(step)
    logs = pd.concat(simulate_chiller(rows, seed, step) for seed in range(10))
    for column, (mean, deviation) in ZHU.items():
        allowed = 0.35 if column == "cw_return_c" else 0.15  # The paper's condenser heat does not balance.
        assert logs[column].mean() == pytest.approx(mean, abs=allowed * deviation), column
        assert logs[column].std() == pytest.approx(deviation, rel=0.2), column


def test_true_operation_is_the_callable_plant():
    truth = true_operation()
    state = plant_state(**truth[["load_kw", *SETPOINTS]])
    for column in ["total_kw", "chw_return_c", "cw_return_c"]:
        np.testing.assert_allclose(truth[column], getattr(state, column))


def test_sensor_noise_is_as_documented():
    log, truth = simulate_chiller(20_000), true_operation(20_000)
    for column in ZHU:
        if column.endswith("_c"):
            error, expected = log[column] - truth[column], 0.05
        else:
            error, expected = log[column] / truth[column] - 1, 0.015 if column == "load_kw" else 0.005
        assert error.std() == pytest.approx(expected, rel=0.03), column
        assert abs(error.mean()) < 0.03 * expected, column


def test_most_of_each_setpoints_variance_is_its_own():
    correlation = simulate_chiller()[["load_kw", *SETPOINTS]].corr()
    unexplained = 1 / np.diag(np.linalg.inv(correlation))
    assert unexplained.min() > 0.5


def test_a_seed_repeats_and_another_differs():
    pd.testing.assert_frame_equal(simulate_chiller(seed=3), simulate_chiller(seed=3))
    assert np.all(simulate_chiller(seed=3)["total_kw"] != simulate_chiller(seed=4)["total_kw"])


@pytest.mark.parametrize("rows", [1, 100])
def test_a_longer_log_continues_a_shorter_one(rows):
    pd.testing.assert_frame_equal(simulate_chiller(rows), simulate_chiller(500).head(rows))


def test_a_year_of_minutes_is_whole_and_has_seasons():
    log = simulate_chiller(525_600, step="1min")
    assert log["timestamp"].iloc[-1] == pd.Timestamp("2022-06-30 23:59")
    assert log.notna().all(axis=None)
    monthly_kw = log.groupby(log["timestamp"].dt.month)["total_kw"].mean()
    assert monthly_kw[7] > 1.2 * monthly_kw[1]


@pytest.mark.parametrize(
    "bad", [{"rows": 0}, {"step": "hourly"}, {"step": "0min"}, {"step": "-1h"}, {"step": 60}, {"step": ""}]
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))}: "):
        simulate_chiller(**bad)
