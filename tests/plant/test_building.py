import numpy as np
import pandas as pd
import pytest

from hvacbench.plant import expected_kwh, planned_building, simulate_buildings


def april(temp_c, share=1.0):
    rows = {"month": "2018-04", "floor_area_m2": 1000, "mean_temp_c": temp_c, "non_vacation_share": share}
    return expected_kwh(pd.DataFrame(rows))


def test_extreme_months_match_a_hand_calculation():
    cold, hot = 30_000 * (0.1 + 0.007 * 20), 30_000 * (0.1 + 0.014 * 20)
    assert april([-7, 41]) == pytest.approx([cold, hot])
    assert april([41], share=0) == pytest.approx([30_000 * (0.035 + 0.3 * 0.345)])


def test_mild_months_match_a_sum_over_scattered_days():
    days = np.random.default_rng(0).normal([[13], [17], [21]], 3, (3, 200_000))
    daily_kwh = 1000 * (0.1 + 0.007 * np.maximum(13 - days, 0) + 0.014 * np.maximum(days - 21, 0))
    assert april([13, 17, 21]) == pytest.approx(30 * daily_kwh.mean(axis=1), rel=0.002)


def test_two_buildings_share_24_months_of_weather_and_vacations():
    table = simulate_buildings().set_index(["building", "month"])[["mean_temp_c", "non_vacation_share"]]
    north = table.loc["north-hall"]
    assert len(table) == 48
    pd.testing.assert_frame_equal(north, table.loc["south-hall"])
    assert list(north.loc[["2018-01", "2018-02", "2019-10"], "non_vacation_share"]) == pytest.approx([24 / 31, 0, 1])
    assert north.loc["2018-01", "mean_temp_c"] < 10 < 25 < north.loc["2018-07", "mean_temp_c"]


def test_use_scatters_by_five_percent_about_the_truth():
    tables = pd.concat(simulate_buildings(seed) for seed in range(20))
    ratio = tables["kwh"].to_numpy() / expected_kwh(tables)
    assert (ratio.mean(), ratio.std()) == pytest.approx((1, 0.05), abs=0.005)
    assert tables["kwh"].is_unique


def test_the_planned_building_lies_within_the_built_ones():
    planned, built = planned_building(), simulate_buildings()
    assert len(planned) == 12
    assert list(planned.columns) == list(built.columns.drop("kwh"))
    for column in ["floor_area_m2", "mean_temp_c", "non_vacation_share"]:
        assert planned[column].between(built[column].min(), built[column].max()).all(), column
