"""The physical models, against published fits and against machines whose curves are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hvacbench.common import InputError
from hvacbench.models import PHYSICAL_MODELS, Context, Sensor, make_model
from hvacbench.plant.curves import RatedCurves, biquadratic, doe2_kw

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
CURVE_TERMS = [("capft", 6), ("eirft", 6), ("eirfplr", 3)]
both = pytest.mark.parametrize("name", PHYSICAL_MODELS)


def conditions(rows=400, seed=0):
    return np.random.default_rng(seed).uniform([250, 5, 24], [850, 10, 33], (rows, 3))


def stock_kw(x):
    return doe2_kw(*x.T, rated_kw=1000, rated_cop=5.5)


def cv(predicted, observed):
    return np.sqrt(np.mean(np.square(predicted - observed))) / observed.mean()


def test_gordon_ng_finds_the_losses_that_satisfy_its_linear_form():
    x, (entropy, leak, resistance) = conditions(), (0.11, 40, 0.015)
    load, te, tc = x[:, 0], x[:, 1] + 273.15, x[:, 2] + 273.15
    # (1 + P/Q) Te/Tc - 1 = a1 Te/Q + a2 (Tc - Te)/(Tc Q) + a3 (P + Q)/Tc, solved for P + Q.
    rejected = (1 + entropy * te / load + leak * (tc - te) / (tc * load)) / (te / (tc * load) - resistance / tc)
    found = make_model("gordon-ng").fit(x, rejected - load).predictor_
    assert (found.entropy, found.heat_leak, found.resistance) == pytest.approx((entropy, leak, resistance), rel=0.01)


@pytest.mark.parametrize(
    ("machine", "entropy", "resistance", "error"),
    [("cent-igv", 0.078, 0.033, 0.020), ("cent-vsd", 0.183, 0.0067, 0.034), ("screw", 0.112, 0.018, 0.023)],
)
def test_the_catalogue_machines_match_their_linear_fits(real_data, machine, entropy, resistance, error):
    rows = pd.read_csv(real_data / "curves" / "pnnl-three-chiller-maps.csv").query("chiller == @machine")
    x, y = rows[["load_kw", "chw_out_c", "cw_in_c"]].to_numpy(), rows["chiller_kw"].to_numpy()
    found = make_model("gordon-ng").fit(x, y).predictor_
    assert (found.entropy, found.resistance) == pytest.approx((entropy, resistance), rel=0.15)
    assert cv(make_model("doe2").fit(x, y).predict(x), y) < cv(found.predict(x), y) < error


def test_doe2_learns_the_stock_machine_in_the_form_that_energyplus_reads():
    x, new = conditions(), conditions(seed=1)
    found = make_model("doe2").fit(x, stock_kw(x)).predictor_
    assert cv(found.predict(new), stock_kw(new)) < 0.01
    at_reference = [biquadratic(curve, *found.reference) for curve in (found.capft, found.eirft)]
    assert [*at_reference, found.eirfplr.sum()] == pytest.approx([1, 1, 1])
    curves = RatedCurves(found.capft, found.eirft, found.eirfplr, found.min_unloading)
    rating = {"rated_kw": found.capacity, "rated_cop": found.capacity / found.power}
    inside = new[new[:, 0] < 700]
    assert doe2_kw(*inside.T, **rating, curves=curves) == pytest.approx(found.predict(inside))


def test_doe2_learns_machines_simulated_from_the_energyplus_curves(real_data):
    machines = pd.read_csv(real_data / "curves" / "energyplus-chillers.csv").query("model == 'eir'")
    errors = []
    for _, machine in machines[::25].iterrows():
        terms = [tuple(machine[f"{curve}_c{at + 1}"] for at in range(count)) for curve, count in CURVE_TERMS]
        low, high = (
            [share, *machine[[f"eirft_x{end}", f"eirft_y{end}"]]] for share, end in [(250, "min"), (800, "max")]
        )
        x = np.random.default_rng(0).uniform(low, high, (500, 3))
        y = doe2_kw(*x.T, rated_kw=1000, rated_cop=machine["cop"], curves=RatedCurves(*terms, machine["min_unloading"]))
        x, y = x[y > 0], y[y > 0]
        errors.append(cv(make_model("doe2").fit(x[::2], y[::2]).predict(x[1::2]), y[1::2]))
    assert np.median(errors) < 0.01 and max(errors) < 0.1


@both
def test_corrupt_readings_change_little(name):
    x = conditions()
    y = stock_kw(x) * np.random.default_rng(1).normal(1, 0.01, len(x))
    clean, bad_x, bad_y = make_model(name).fit(x, y).predict(x), x.copy(), y.copy()
    bad_x[3, 0], bad_x[4, 1], bad_x[5, 2], bad_x[6, 0], bad_y[7:10] = 1e7, -9999, 0, 1, [1e6, 0, 400]
    assert cv(make_model(name).fit(bad_x, bad_y).predict(x), clean) < 0.003


@both
@settings(max_examples=6)
@given(st.floats(-0.05, 0.05), st.floats(-0.05, 0.05), st.floats(-0.01, 0.01))
def test_power_never_falls_as_the_lift_rises_whatever_the_log_says(name, per_chilled, per_condenser, bend):
    x = conditions(100)
    hotter = x[:, 2] - 28
    y = (30 + 0.15 * x[:, 0]) * np.exp(per_chilled * (x[:, 1] - 7) + per_condenser * hotter + bend * hotter**2)
    model, probes = make_model(name).fit(x, y), np.random.default_rng(0).uniform([0, -5, 0], [2000, 25, 60], (5000, 3))
    power = model.predict(probes)
    assert power.min() >= 0
    assert all((model.predict(probes + step) >= power - 1e-9).all() for step in np.array([[0, 0, 0.2], [0, -0.2, 0]]))


@both
def test_units_and_the_order_of_columns_do_not_matter(name):
    x = conditions()
    expected = make_model(name).fit(x, stock_kw(x)).predict(x)
    frame = pd.DataFrame({"CWS": x[:, 2] * 1.8 + 32, "other": 5.0, "tons": x[:, 0] / 3.517, "CHWS": x[:, 1] + 273.15})
    roles = {"cw_supply": Sensor(0, 1 / 1.8, -32 / 1.8), "load": Sensor(2, 3.517), "chw_supply": Sensor(3, 1, -273.15)}
    watts = 1000 * stock_kw(x)
    known, unknown = (make_model(name).fit(frame, watts, context=Context(roles, unit)) for unit in (0.001, None))
    assert known.predict(frame) == pytest.approx(1000 * expected, rel=1e-3)
    assert cv(unknown.predict(frame), watts) < 1.05 * cv(known.predict(frame), watts)
    with pytest.raises(InputError, match=r"data\.roles: a physical model needs the load"):
        make_model(name).fit(frame, watts)


@both
def test_a_machine_that_was_seen_to_stop_uses_nothing_at_no_load(name):
    x = conditions()
    y = stock_kw(x)
    x[::3, 0] = y[::3] = 0
    predicted = make_model(name).fit(x, y).predict(x)
    assert not predicted[::3].any() and cv(predicted, y) < 0.05
