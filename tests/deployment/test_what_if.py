import json

import numpy as np
import pandas as pd
import pytest

from hvacbench import InputError, fit, load_model, predict, what_if

WARMER = {"chw_supply_c": 1}


def fitted(log, target="kw", model="linear", **data):
    data = {"path": log, "target": target, "inputs": [name for name in log if name not in ("time", target)]} | data
    timed = {"time": "time"} if "time" in log else {}
    return fit({"data": data | timed, "validation": {"protocols": ["holdout"], "repeats": 1}}, model, jobs=1)


@pytest.mark.parametrize("per_kelvin", [-0.01, -0.045])
def test_the_effect_is_learned_from_the_log_and_not_the_prior(chiller_log, per_kelvin):
    log = chiller_log("moved", per_kelvin)
    found = what_if(fitted(log), log, WARMER)
    assert found.fraction == pytest.approx(np.expm1(per_kelvin), abs=0.003)
    assert found.lower < np.expm1(per_kelvin) < found.upper < 0
    assert found.shifts[0].basis == "log"


@pytest.mark.parametrize("setting", ["scatters", "drifts", "reset", "moved"])
def test_a_log_with_the_sign_backwards_is_answered_from_physics_and_says_so(chiller_log, setting):
    log = chiller_log(setting, per_kelvin=0.05)
    model = fitted(log)
    assert predict(model, log.assign(chw_supply_c=log["chw_supply_c"] + 1))["predicted"].sum() > log["kw"].sum()
    found = what_if(model, log, WARMER)
    assert found.lower < -0.035 < found.fraction < -0.01 < found.upper < 0
    assert "cannot tell" in found.notes[0]


def test_two_shifts_multiply(chiller_log):
    log = chiller_log()
    found = what_if(fitted(log), log, {"CHW_supply_c": 0.5, "cw_supply_c": -2})
    assert found.fraction == pytest.approx(np.expm1(-0.01 - 0.06), abs=0.004)


def test_a_shift_is_in_the_columns_own_unit(chiller_log):
    log = chiller_log("scatters")
    imperial = log.assign(chw_supply_c=log["chw_supply_c"] * 1.8 + 32).rename(columns={"chw_supply_c": "CHWS"})
    in_kelvin = what_if(fitted(log), log, WARMER).fraction
    assert what_if(fitted(imperial), imperial, {"CHWS": 1.8}).fraction == pytest.approx(in_kelvin)


def test_return_temperatures_follow_and_hide_nothing(chiller_log):
    log = chiller_log()
    log["chw_return_c"] = log["chw_supply_c"] + log["load_kw"] / 100
    log["cw_return_c"] = log["cw_supply_c"] + (log["load_kw"] + log["kw"]) / 120
    model = fitted(log)
    found = what_if(model, log, WARMER)
    assert found.fraction == pytest.approx(-0.02, abs=0.003)
    assert found.shifts[0].follows == ("chw_return_c",)
    assert what_if(model, log, WARMER | {"chw_return_c": 1}).fraction == found.fraction
    with pytest.raises(InputError, match="follows"):
        what_if(model, log, {"cw_return_c": 1})


def test_without_a_load_the_chilled_waters_rise_is_held(chiller_log):
    log = chiller_log()
    log["chw_supply_c"] -= (log["load_kw"] - 400) / 400  # A reset with load.
    log["kw"] *= np.exp(0.02 * (log["load_kw"] - 400) / 400)
    log["chw_return_c"] = log["chw_supply_c"] + log.pop("load_kw") / 100
    assert what_if(fitted(log), log, WARMER).fraction == pytest.approx(-0.02, abs=0.003)


@pytest.mark.parametrize(("target", "hours"), [("kw", 0.25), ("kwh", 1)])
def test_energy_and_money_go_by_the_unit_and_leave_out_gaps(chiller_log, target, hours):
    log = chiller_log(step="15min").rename(columns={"kw": target})
    model, rows = fitted(log, target), log.drop(index=range(100, 400), columns=target)
    found = what_if(model, rows, WARMER, price=0.2)
    assert (found.before, found.unit) == (pytest.approx(hours * predict(model, rows)["predicted"].sum()), "kWh")
    assert found.cost["change"] == pytest.approx(0.2 * (found.after - found.before))
    assert found.cost["lower"] < found.cost["change"] < found.cost["upper"] < 0


@pytest.mark.parametrize("fault", ["no time", "no unit", "uneven"])
def test_an_energy_is_not_guessed(chiller_log, fault):
    target = "y" if fault == "no unit" else "kw"
    log = chiller_log(step="15min").rename(columns={"kw": target})
    rows = {"no time": log.drop(columns="time"), "uneven": pd.concat([log[:600], log[600::4]])}.get(fault, log)
    model = fitted(log, target)
    found = what_if(model, rows, WARMER)
    assert not found.summed
    assert found.before == pytest.approx(predict(model, rows)["predicted"].mean())
    with pytest.raises(InputError, match="no energy to price"):
        what_if(model, rows, WARMER, price=0.1)


def test_by_the_hour_a_target_needs_no_unit(chiller_log):
    log = chiller_log().rename(columns={"kw": "y"})
    assert what_if(fitted(log, "y"), log, WARMER).before == pytest.approx(log["y"].sum())


def test_an_amount_at_another_step_is_refused(chiller_log):
    log = chiller_log().rename(columns={"kw": "kwh"})
    with pytest.raises(InputError, match="training step"):
        what_if(fitted(log, "kwh"), chiller_log(step="15min"), WARMER)


def test_a_building_has_no_imposed_sign_and_derived_inputs_follow():
    rng = np.random.default_rng(0)
    outdoor = 12 - 9 * np.cos(np.arange(730) * 2 * np.pi / 365) + rng.normal(0, 3, 730)
    log = pd.DataFrame({"time": pd.date_range("2021", periods=730), "outdoor_c": outdoor})
    log["kwh"] = 40 * np.maximum(15 - outdoor, 0) + 100 + rng.normal(0, 10, 730)
    model = fitted(log, "kwh", inputs=["outdoor_c", "cold"], derive={"cold": "clip(15 - outdoor_c, 0, 99)"})
    true = (40 * np.maximum(13 - outdoor, 0) + 100).sum() / log["kwh"].sum() - 1
    found = what_if(model, log, {"outdoor_c": 2})
    assert found.fraction == pytest.approx(true, abs=0.01)
    assert found.lower < true < found.upper < 0


def test_a_derived_input_that_cannot_follow_does_not_hide_the_effect(chiller_log):
    log = chiller_log(per_kelvin=-0.03)
    model = fitted(log, inputs=["load_kw", "cw_supply_c", "lift"], derive={"lift": "cw_supply_c - chw_supply_c"})
    found = what_if(model, log, {"cw_supply_c": 1})
    assert found.lower < 0.03 < found.upper
    assert '"lift"' in found.notes[0]


def test_an_input_that_nothing_speaks_for_is_refused(chiller_log):
    log = chiller_log().assign(valve=40.0)
    with pytest.raises(InputError, match='"valve", which never changed'):
        what_if(fitted(log), log, {"valve": 5})


def test_a_drifting_input_with_no_physics_gets_a_band_that_holds_zero(chiller_log):
    log = chiller_log("drifts", per_kelvin=0).rename(columns={"chw_supply_c": "valve"})
    found = what_if(fitted(log), log, {"valve": 1})
    assert found.lower < 0 < found.upper
    assert found.shifts[0].basis == "model"


@pytest.mark.parametrize("name", ["format-1/ensemble", "format-1/cart", "format-2/ensemble-physical", "format-2/doe2"])
def test_stored_models_keep_the_signs(root, name):
    path = root / "tests" / "fixtures" / "saved" / f"{name}.model"
    model, rows = load_model(path), path.with_name("rows.csv")
    hotter, busier = (what_if(model, rows, {column: 1}) for column in ("cw_supply_c", "load_kw"))
    assert 0 < hotter.lower < hotter.upper < 0.08
    assert 0.003 < busier.fraction < 0.015
    assert (hotter.before, hotter.unit) == (pytest.approx(predict(model, rows)["predicted"].sum()), "kWh")


def test_a_forecast_responds_as_any_model_does(chiller_log):
    log = chiller_log()
    data = {"path": log, "time": "time", "target": "kw", "inputs": ["load_kw", "chw_supply_c", "cw_supply_c"]}
    model = fit({"data": data, "forecast": {"horizon": "24h"}}, "linear", jobs=1)
    assert what_if(model, log, WARMER).fraction == pytest.approx(-0.02, abs=0.003)


@pytest.mark.parametrize("plant", ["ibal", "esb"])
def test_the_signs_on_measured_plants(real_data, plant):
    log = pd.read_csv(real_data / "plants" / f"{plant}.csv").filter(regex="^(time|load|chw|cw|total)")
    model = fitted(log, "total_kw")
    assert what_if(model, log, WARMER).upper < 0 < what_if(model, log, {"cw_supply_c": 1}).fraction < 0.07


@pytest.fixture
def command(cli, chiller_log, tmp_path):
    log = chiller_log()
    log.to_csv(tmp_path / "log.csv", index=False)
    fitted(log).save(tmp_path / "plant.model")
    return lambda *options: cli("what-if", "plant.model", "log.csv", *options)


def test_the_json_and_the_page_agree(command, tmp_path):
    found = json.loads(command("--shift", "chw_supply_c=1", "--price", 0.1, "--json", "--out", "page").stdout)
    assert found["after"] / found["before"] - 1 == pytest.approx(found["fraction"])
    assert found["lower"] < found["fraction"] < found["upper"]
    assert (found["unit"], found["cost"]["before"]) == ("kWh", pytest.approx(0.1 * found["before"]))
    assert f"{found['fraction']:.1%}" in (tmp_path / "page" / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["chw_supply_c"], "is not COLUMN=DELTA"),
        (["chw_supply_c=warm"], "is not COLUMN=DELTA"),
        (["chw_supply_c=nan"], "should be a number"),
        (["chw_supply_c=44"], "not the new setting"),
        (["chw_suply_c=1"], 'Did you mean "chw_supply_c"'),
        (["load_kw=1", "--shift", "LOAD_KW=2"], "given twice"),
        (["load_kw=1", "--price", "-1"], "is no price"),
    ],
)
def test_a_bad_option_is_refused_by_name(command, options, message):
    done = command("--shift", *options)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
