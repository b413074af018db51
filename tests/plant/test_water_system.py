import numpy as np
import pytest

from hvacbench.plant import plant_state
from hvacbench.plant.curves import CAPFT, EIRFT, biquadratic, doe2_kw

TYPICAL = {"load_kw": 93.2, "chw_supply_c": 11.7, "chw_flow_m3_h": 30.6, "cw_supply_c": 30.8, "cw_flow_m3_h": 45.3}


def at(**changes):
    return plant_state(**TYPICAL | changes)


@pytest.fixture(scope="module")
def conditions():
    """Well beyond the logged ranges, and beyond the curves' on both sides."""
    random = np.random.default_rng(0)
    ranges = [(5, 190), (5, 16), (20, 45), (20, 36), (25, 60)]
    return {name: random.uniform(low, high, 5000) for name, (low, high) in zip(TYPICAL, ranges, strict=True)}


def test_the_published_curves_are_one_at_their_rating_point():
    assert biquadratic(CAPFT, 6.67, 29.4) == pytest.approx(1.003342, abs=1e-6)
    assert biquadratic(EIRFT, 6.67, 29.4) == pytest.approx(0.999088, abs=1e-6)


def test_the_stock_chiller_matches_a_hand_calculation():
    assert doe2_kw(60, 7, 30, rated_kw=100, rated_cop=5.5) == pytest.approx(10.533581, abs=1e-6)


def test_the_stock_chiller_stops_unloading_and_then_cycles():
    off, cycling, least, unloaded = doe2_kw(np.array([0, 5, 11, 20]), 6.67, 29.4, rated_kw=100, rated_cop=5.5)
    assert off == 0
    assert least == unloaded
    assert cycling == pytest.approx(least * 5 / 10.03342)


def test_the_plant_is_the_curves_at_their_chilled_supply_and_design_flows():
    expected = doe2_kw(93.2, 6.67, 30.8, rated_kw=230, rated_cop=7.4)
    assert at(chw_supply_c=6.67).chiller_kw == pytest.approx(expected)


def test_heat_balances_on_both_sides(conditions):
    state = plant_state(**conditions)
    absorbed = conditions["chw_flow_m3_h"] * 1000 / 3600 * 4.186 * (state.chw_return_c - conditions["chw_supply_c"])
    rejected = conditions["cw_flow_m3_h"] * 1000 / 3600 * 4.186 * (state.cw_return_c - conditions["cw_supply_c"])
    assert absorbed == pytest.approx(conditions["load_kw"])
    assert rejected == pytest.approx(conditions["load_kw"] + state.chiller_kw)


def test_the_chiller_never_beats_carnot(conditions):
    state = plant_state(**conditions)
    carnot_cop = (conditions["chw_supply_c"] + 273.15) / (state.cw_return_c - conditions["chw_supply_c"])
    assert np.all(conditions["load_kw"] / state.chiller_kw < carnot_cop)


def test_half_the_flow_takes_an_eighth_of_the_pump_power():
    half = at(chw_flow_m3_h=15.3, cw_flow_m3_h=22.65)
    assert (half.chw_pump_kw, half.cw_pump_kw) == pytest.approx((1.1 / 8, 1.2 / 8))
    assert half.total_kw - half.chiller_kw == pytest.approx(2.3 / 8)


@pytest.mark.parametrize(
    ("name", "sign"), [("chw_supply_c", -1), ("cw_supply_c", 1), ("chw_flow_m3_h", -1), ("cw_flow_m3_h", -1)]
)
def test_less_lift_always_takes_less_chiller_power(conditions, name, sign):
    moved = plant_state(**conditions | {name: conditions[name] + 0.1})
    assert np.all(np.sign(moved.chiller_kw - plant_state(**conditions).chiller_kw) == sign)


def test_more_load_takes_more_power_while_the_chiller_modulates(conditions):
    loads = np.linspace(55, 190, 20)[:, None]
    assert np.all(np.diff(plant_state(**conditions | {"load_kw": loads}).total_kw, axis=0) > 0)


@pytest.mark.parametrize("name", ["chw_flow_m3_h", "cw_flow_m3_h"])
def test_pump_and_chiller_trade_off_at_a_flow_that_rises_with_load(name):
    flows = np.linspace(5, 70, 200)
    light, heavy = flows[at(load_kw=[[60], [190]], **{name: flows}).total_kw.argmin(axis=1)]
    assert flows[0] < light < heavy < flows[-1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "change", [{"load_kw": 300}, {"load_kw": -1}, {"chw_flow_m3_h": 0}, {"cw_flow_m3_h": -5}, {"cw_supply_c": 10}]
)
def test_an_impossible_condition_has_no_power(change):
    assert np.isnan(at(**change).total_kw)
