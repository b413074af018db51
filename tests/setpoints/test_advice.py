import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hvacbench import advise_setpoints, load_config
from hvacbench.config.setpoints import Control
from hvacbench.plant import plant_state, true_operation
from hvacbench.setpoints.conditions import choices_for, step_of


def changes(found):
    advised = [advice for advice in found.conditions if advice.advised]
    assert advised
    return advised


def test_the_saving_matches_a_hand_calculation(log, advise):
    found = advise(log, controls={"supply": {"min": 5, "max": 9.3, "step": 0.5}, "fan": [0, 100]})
    for advice in found.conditions:
        rows = log[log["load"].between(*advice.condition["load"])]
        assert advice.advised["supply"] == 9.0
        assert advice.saving == pytest.approx(0.5 * (9.0 - rows["supply"].mean()), abs=0.05)
        assert 0 < advice.uncertainty < 0.3 * advice.saving
        assert advice.moved == ("supply",)
    assert found.fraction == pytest.approx(0.5 / 14, rel=0.15)
    assert list(found.table["advised.supply"]) == [9.0] * len(found.conditions)


@pytest.mark.parametrize("model", ["linear", "ensemble", "cart"])
def test_a_setpoint_that_does_nothing_gives_no_supported_change(log, advise, model):
    found = advise(log, controls={"fan": [0, 100]}, model=model)
    assert {advice.status for advice in found.conditions} == {"no supported change"}
    assert found.saving == 0
    assert found.table["advised.fan"].isna().all()


def test_a_setpoint_that_only_drifts_with_the_power_is_seldom_advised(log, advise):
    """Unrelated random walks look related to a plain regression."""
    fooled = []
    for seed in range(40):
        fan, drift = np.random.default_rng(seed).normal(size=(2, len(log))).cumsum(axis=1)
        drifting = log.assign(fan=fan, kw=log["kw"] + 0.05 * drift)
        fooled.append(advise(drifting, controls={"fan": [-500, 500]}, bins=1).saving > 0)
    assert np.mean(fooled) <= 0.1


def test_a_saving_below_its_own_margin_is_not_advised(log, advise):
    noisy = log.assign(kw=log["kw"] + 0.45 * log["supply"] + np.random.default_rng(1).normal(0, 2, len(log)))
    assert all(advice.best_saving < advice.uncertainty and not advice.advised for advice in advise(noisy).conditions)


def chiller_advice(log):
    data = {"path": log, "time": "time", "target": "kw", "inputs": list(log.columns.drop(["time", "kw"]))}
    return advise_setpoints({"data": data, "setpoints": {"controls": {"chw_supply_c": [4, 12]}}}, "linear", jobs=1)


def test_a_mean_saving_of_2_percent_is_found_under_a_rows_error_of_4(chiller_log):
    found = chiller_advice(chiller_log("moved", noise=0.04))
    assert found.fraction == pytest.approx(0.02, abs=0.006)
    assert found.rmse > 1.5 * found.saving


@pytest.mark.parametrize("per_kelvin", [-0.05, 0.05])
@pytest.mark.parametrize(("setting", "why"), [("scatters", "scatters"), ("drifts", "drifts"), ("reset", "only moves")])
def test_a_control_that_was_never_really_moved_gets_no_advice(chiller_log, setting, why, per_kelvin):
    found = chiller_advice(chiller_log(setting, per_kelvin))
    assert {advice.reason for advice in found.conditions if advice.rows >= 20} == {"the log cannot tell"}
    assert why in found.doubts["chw_supply_c"]


def test_a_return_temperature_with_no_rule_follows_and_blocks_nothing(chiller_log):
    log = chiller_log()
    found = chiller_advice(log.assign(chw_return_c=log["chw_supply_c"] + log["load_kw"] / 100))
    assert found.fraction == pytest.approx(0.02, abs=0.004)
    assert "no-rule" not in {finding.name for finding in found.dataset.findings}


def test_colder_water_is_not_advised_though_the_log_favours_it(chiller_log):
    found = chiller_advice(chiller_log("moved", per_kelvin=0.03))
    assert found.saving == 0
    assert "physics" in found.doubts["chw_supply_c"]


def test_an_interior_optimum_is_found(log, advise):
    found = advise(log.assign(kw=log["kw"] + 0.01 * (log["fan"] - 38) ** 2), model="jade-ann")
    assert all(advice.advised["fan"] == pytest.approx(38, abs=2) for advice in changes(found))


def test_settings_never_seen_together_are_not_advised(log, advise):
    """Each control saves most at its top, but the two were never high at once."""
    seen = log[(log["supply"] < 7.5) | (log["fan"] < 41)]
    for advice in changes(advise(seen.assign(kw=seen["kw"] - 0.07 * seen["fan"] + 5))):
        assert advice.advised["supply"] < 7.9 or advice.advised["fan"] < 44


def test_a_setting_seen_only_at_low_load_is_not_advised_at_high_load(log, advise):
    seen = log[(log["load"] < 80) | (log["supply"] < 8)]
    advised = {advice.condition["load"][0]: advice.advised["supply"] for advice in changes(advise(seen, bins=4))}
    assert advised[40] > 9.5
    assert advised[100] <= 8


def test_limits_that_exclude_a_conditions_settings_give_no_advice(log, advise):
    seen = log[(log["load"] < 80) | (log["supply"] < 8)]
    last = advise(seen, controls={"supply": [9, 12]}, bins=4).conditions[-1]
    assert (last.advised, last.reason) == (None, "logged settings break the limits")


def test_stray_readings_and_a_stopped_plant_widen_nothing(log, advise):
    log.loc[7, "supply"] = 11.9
    log.loc[100:160, ["supply", "kw"]] = 11.5, 0.0
    found = advise(log)
    assert found.dataset.account.dropped["plant off"] == 61
    assert all(advice.advised["supply"] <= 10 for advice in changes(found))


def test_conditions_can_be_categories_and_several_inputs(log, advise):
    log["mode"] = np.where(np.arange(len(log)) % 2, "day", "night")
    found = advise(log, by=["mode", "load"])
    assert {advice.condition["mode"] for advice in changes(found)} == {"day", "night"}
    assert sum(advice.rows for advice in found.conditions) == len(log)


@pytest.mark.parametrize("model", ["ann", "svm", "gradient-boosting"])
def test_the_model_gives_the_power_now_and_not_the_direction(log, advise, model):
    [plain], [other] = (advise(log, bins=1, model=name).conditions for name in ("linear", model))
    assert other.advised["supply"] == plain.advised["supply"] > 9.5
    assert other.now["kw"] == pytest.approx(log["kw"].mean(), rel=0.02)


def test_a_rerun_gives_the_same_table(log, advise):
    pd.testing.assert_frame_equal(advise(log, model="ann").table, advise(log, model="ann").table)


@given(
    st.lists(st.floats(-50, 50).map(lambda value: round(value, 3)), min_size=20, max_size=60),
    st.sampled_from([None, 0.1, 0.25, 5, 200]),
    st.floats(-60, 0),
)
def test_options_are_logged_and_within_the_limits(values, step, lowest):
    logged, control = np.array(values), Control(min=lowest, max=20, step=step)
    step = step_of(control, logged)
    choice = choices_for(control, step, logged)
    for option in choice.options:
        assert max(lowest, logged.min()) <= option <= min(20, logged.max())
        assert option == choice.now or np.abs(logged - option).min() <= step / 2 + 1e-9


def test_the_example_cuts_true_power_and_keeps_both_heat_balances(root):
    found, truth = advise_setpoints(root / "configs" / "chiller.yaml", jobs=1), true_operation()
    assert sum(advice.rows for advice in changes(found)) > 0.9 * len(truth)
    for advice in changes(found):
        rows, advised = truth[truth["load_kw"].between(*advice.condition["load_kw"])], advice.advised
        state = plant_state(rows["load_kw"], **{name: advised[name] for name in found.roles.controls})
        assert advice.saving == pytest.approx(rows["total_kw"].mean() - state.total_kw.mean(), rel=0.3)
        load = advice.given["load_kw"]
        chilled = 1.163 * advised["chw_flow_m3_h"] * (advised["chw_return_c"] - advised["chw_supply_c"])
        rejected = 1.163 * advised["cw_flow_m3_h"] * (advised["cw_return_c"] - advised["cw_supply_c"])
        assert (chilled, rejected) == pytest.approx((load, load + advised["total_kw"]))


def test_a_condenser_supply_that_barely_varies_is_not_moved_beyond_what_was_seen(root, real_data):
    """The config's limits allow 20 to 32 °C, and this plant held about 29.4."""
    config, path = load_config(root / "configs" / "ibal.yaml"), real_data / "plants" / "ibal.csv"
    data = {"path": str(path), "target": "total_kw", "inputs": config.data.inputs, "group": "test_day"}
    found = advise_setpoints({"data": data, "setpoints": config.setpoints}, jobs=1)
    logged = pd.read_csv(path)
    for advice in changes(found):
        seen = logged[logged["load_kw"].between(*advice.condition["load_kw"])]
        assert all(seen[name].min() <= advice.advised[name] <= seen[name].max() for name in found.roles.controls)


def test_the_declared_load_defines_the_conditions_whatever_its_name(log, config_for):
    config = config_for(log.rename(columns={"load": "Q"}).assign(pump_load=log["fan"][::-1].to_numpy()))
    config["data"]["roles"] = {"load": "Q"}
    assert advise_setpoints(config, jobs=1).roles.by == ("Q",)
