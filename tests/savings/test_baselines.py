import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench import InputError, load_config, make_model
from hvacbench.plant import simulate_meter

TEMP = np.random.default_rng(0).uniform(-5, 35, 300)
NOISE = np.random.default_rng(1).normal(0, 1, 300)
HEAT, COOL = np.maximum(12.3 - TEMP, 0), np.maximum(TEMP - 21.7, 0)


def hourly():
    table = simulate_meter(step="hourly").iloc[: 24 * 120]
    return table.assign(hour=table["time"].dt.hour, weekday=table["time"].dt.day_of_week)


@pytest.mark.parametrize(
    ("form", "use", "points", "parameters"),
    [
        ("2P", 2 * TEMP, [], 2),
        ("3PH", 4 * HEAT, [12.3], 3),
        ("3PC", 6 * COOL, [21.7], 3),
        ("4P", 2 * TEMP + 6 * COOL, [21.7], 4),
        ("5P", 4 * HEAT + 6 * COOL, [12.3, 21.7], 5),
    ],
)
def test_each_form_and_its_change_points_are_found(form, use, points, parameters):
    exact = make_model("change-point", form=form.lower()).fit(TEMP[:, None], 100 + use)
    assert exact.predictor_.curves[0].knots == pytest.approx(points, abs=0.01)
    assert exact.predict(TEMP[:, None]) == pytest.approx(100 + use, abs=0.05)
    chosen = make_model("change-point").fit(TEMP[:, None], 100 + use + NOISE).predictor_
    assert (chosen.form, chosen.parameters) == (form, parameters)


def test_towt_is_least_squares_on_hour_of_week_dummies():
    table = hourly().assign(holiday=lambda table: (table["time"].dt.day == 5) * 1.0)
    inputs = table[["temp_c", "hour", "weekday", "holiday"]]
    model = make_model("towt").fit(inputs, table["kwh"])
    slots = (24 * table["weekday"] + table["hour"]).to_numpy()
    is_open = (table["weekday"] < 5) & table["hour"].between(7, 18)
    assert (model.predictor_.regimes[slots] == is_open).all()
    columns = [np.eye(168)[slots]]
    for regime, curve in enumerate(model.predictor_.curves):
        terms = [table["temp_c"], table["holiday"], *(np.maximum(table["temp_c"] - knot, 0) for knot in curve.knots)]
        columns += [term * (is_open == regime) for term in terms]
    design = np.column_stack(columns)
    assert model.predict(inputs) == pytest.approx(design @ np.linalg.lstsq(design, table["kwh"])[0])
    assert model.predictor_.parameters == np.linalg.matrix_rank(design)


@pytest.mark.parametrize("name", ["change-point", "towt"])
def test_fahrenheit_and_a_calendar_of_categories_change_nothing(name):
    table = hourly()
    plain = table[["hour", "temp_c", "weekday"]]
    other = pd.get_dummies(plain, columns=["weekday"], prefix_sep="=").assign(temp_c=table["temp_c"] * 1.8 + 32)
    first, second = (make_model(name).fit(inputs, table["kwh"]).predict(inputs) for inputs in (plain, other))
    assert second == pytest.approx(first, rel=1e-6)


@pytest.mark.parametrize(
    ("names", "settings", "column"),
    [
        (["humidity", "flag", "OAT"], {}, 2),
        (["zone_temp", "flag", "outdoor_temp"], {}, 2),
        (["people", "flag", "sensor (°F)"], {}, 2),
        (["hour", "flag", "point 7"], {}, 2),
        (["a", "flag", "temp"], {"temperature": "a"}, 0),
    ],
)
def test_the_temperature_is_found(names, settings, column):
    inputs = pd.DataFrame(np.column_stack([NOISE, NOISE > 0, TEMP]), columns=names)
    model = make_model("change-point", **settings).fit(inputs, NOISE)
    assert (model.predictor_.temperature, model.notes_) == (column, ())


def test_a_guess_at_the_temperature_is_reported_and_a_wrong_name_refused():
    inputs = pd.DataFrame({"first": NOISE, "second": TEMP})
    assert '"second" follows the target best' in make_model("change-point").fit(inputs, COOL).notes_[0]
    with pytest.raises(InputError, match='Did you mean "second"'):
        make_model("towt", temperature="secnod").fit(inputs, COOL)


def test_daily_stamps_that_move_with_summer_time_add_no_levels():
    table = simulate_meter()
    inputs = table[["temp_c"]].assign(weekday=table["time"].dt.day_of_week, hour=table["time"].dt.month.between(4, 10))
    with_hour, without = (make_model("towt").fit(x, table["kwh"]).predict(x) for x in (inputs, inputs.iloc[:, :2]))
    assert with_hour == pytest.approx(without)


def test_an_unseen_day_of_the_week_takes_the_nearest_seen_one():
    table = hourly()
    inputs, seen = table[["temp_c", "hour", "weekday"]], table["weekday"] < 6
    model = make_model("towt").fit(inputs[seen], table["kwh"][seen])
    assert model.predict(inputs[~seen]) == pytest.approx(model.predict(inputs[~seen].assign(weekday=5)))


def test_towt_brings_the_calendar_to_a_whole_run(root):
    data = {"path": str(root / "data" / "retrofit.csv"), "time": "time", "target": "kwh", "inputs": ["temp_c"]}
    assert load_config({"data": data, "models": ["linear"]}).data.inputs == ("temp_c",)
    config = load_config({"data": data, "models": ["towt", "linear"], "validation": {"protocols": ["holdout"]}})
    assert (config.data.inputs, config.listed_inputs) == (("temp_c", "hour", "weekday"), ("temp_c",))
    assert hvacbench.run(config, jobs=1).scores.set_index("model")["r2"]["towt"] > 0.8
