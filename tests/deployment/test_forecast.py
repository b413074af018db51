"""Forecasts, through every command. The loads are simulated, except in the last test."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

import hvacbench as hb
from hvacbench.common import InputError
from hvacbench.experiment import plan_experiment
from hvacbench.models import MODEL_NAMES, PHYSICAL_MODELS
from hvacbench.plant import simulate_chiller


def log(step="h", rows=24 * 42, start="2024-02-05", zone=None, seed=0):
    """An office whose base load wanders."""
    rng, time = np.random.default_rng(seed), pd.date_range(start, periods=rows, freq=step, tz=zone)
    temp = 15 + 5 * np.sin((time.hour - 9) / 24 * 2 * np.pi) + np.cumsum(rng.normal(0, 0.3, rows))
    is_open = (time.day_of_week < 5) & ((time.hour == 0).all() | ((time.hour >= 8) & (time.hour < 18)))
    kw = 200 + 40 * is_open + 2 * temp + np.cumsum(rng.normal(0, 0.2, rows)) + rng.normal(0, 1, rows)
    return pd.DataFrame({"time": time, "temp": temp, "kw": kw})


def config(frame, horizon="24h", models=("linear",), data=None, **more):
    data = {"path": frame, "time": "time", "target": "kw", "inputs": ["temp"]} | (data or {})
    return {"data": data, "models": list(models), "forecast": {"horizon": horizon}} | more


def forecasts(settings, *own):
    results = hb.run(settings, own, jobs=1)
    assert not results.failures
    return results.predictions.join(results.data, on="row")


def spoilt(frame, since, seed=1):
    factors = np.random.default_rng(seed).uniform(0.2, 3, len(frame))
    return frame.assign(kw=frame["kw"].where(frame["time"] < since, frame["kw"] * factors))


def blanked(frame, since):
    return frame.assign(kw=frame["kw"].where(frame["time"] < since))


CHICAGO = "America/Chicago"
ISSUES = {
    "hourly": (log(), "24h", {}, "2024-03-12", "2024-03-13"),
    "quarter hours": (log("15min", 96 * 20), "24h", {}, "2024-02-21", "2024-02-22"),
    "six hours": (log(), "6h", {}, "2024-03-12 12:00", "2024-03-12 18:00"),
    "one hour": (log(), "1h", {}, "2024-03-12 13:00", "2024-03-12 14:00"),
    "two days": (log(), "48h", {}, "2024-03-12", "2024-03-14"),
    "a week": (log(rows=24 * 70), "1W", {}, "2024-04-01", "2024-04-08"),
    "daily": (log("D", 500), "24h", {}, "2025-05-01", "2025-05-02"),
    "daily, a week": (log("D", 500), "1W", {}, "2025-05-05", "2025-05-12"),
    "weekly": (log("7D", 120), "1W", {}, "2026-01-05", "2026-01-12"),
    "monthly": (log("MS", 60), "1month", {}, "2028-06-01", "2028-07-01"),
    "resampled": (log("15min", 96 * 20), "24h", {"resample": "1h"}, "2024-02-21", "2024-02-22"),
    "resampled to days": (log(rows=24 * 60), "24h", {"resample": "1D"}, "2024-03-28", "2024-03-29"),
    "end stamps": (log(), "24h", {"stamps": "end"}, "2024-03-12 01:00", "2024-03-13 01:00"),
    "short day": (log(zone=CHICAGO), "24h", {}, "2024-03-10", "2024-03-11"),
    "after a short day": (log(zone=CHICAGO), "24h", {}, "2024-03-11", "2024-03-12"),
    "long day": (log(start="2024-10-01", zone=CHICAGO), "24h", {}, "2024-11-03", "2024-11-04"),
    "after a long day": (log(start="2024-10-01", zone=CHICAGO), "24h", {}, "2024-11-04", "2024-11-05"),
}


@pytest.mark.parametrize(("frame", "horizon", "data", "issue", "following"), ISSUES.values(), ids=ISSUES)
def test_readings_from_the_issue_time_on_change_no_forecast(frame, horizon, data, issue, following):
    """But they do change the next one, so the issue time is where it is said to be."""
    validation = {"holdout": {"last": len(hb.check(config(frame, horizon, data=data)).dataset.table) // 3 + 1}}
    both = frame, spoilt(frame, issue)
    before, after = (forecasts(config(own, horizon, data=data, validation=validation)) for own in both)
    model = hb.fit(config(frame[: len(frame) // 2], horizon, data=data), "linear", jobs=1)
    saved = [hb.predict(model, own, prepare="resample" in data) for own in both]
    linear = [own[own["model"] == "linear"] for own in (before, after)]
    for (old, new), columns in [((before, after), []), (linear, []), (saved, ["lower", "upper"])]:
        issued, columns = old["time"] < following, ["predicted", *columns]
        assert (old["time"][issued] >= issue).any()
        pd.testing.assert_frame_equal(old.loc[issued, columns], new.loc[issued, columns], check_exact=True)
        assert old["predicted"][~issued].iloc[0] != new["predicted"][~issued].iloc[0]


def test_the_second_pass_of_a_repeated_hour_is_no_history_for_the_first():
    frame = log("15min", 96 * 12, "2024-10-25", CHICAGO)
    second = pd.Timestamp("2024-11-03 07:00", tz="UTC")
    frame.loc[frame["time"] == second - pd.Timedelta("45min"), "kw"] = np.nan
    tables = [hb.check(config(own, "15min")).dataset.table for own in (frame, spoilt(frame, second))]
    pd.testing.assert_frame_equal(*(table[table["time"] < second] for table in tables))


def test_every_model_forecasts_and_sees_no_later_reading():
    quick = {"population": 8, "generations": 3, "epochs": 20}
    names = [name for name in MODEL_NAMES if name not in PHYSICAL_MODELS]
    models = [{name: quick if "-ann" in name or name == "ga-bp" else {}} for name in names]
    frame, validation = log(rows=24 * 28), {"protocols": "holdout", "holdout": {"last": 24 * 5}}
    before, after = (
        forecasts(config(own, models=models, validation=validation), KNeighborsRegressor())
        for own in (frame, spoilt(frame, "2024-03-01"))
    )
    issued = before["time"] < "2024-03-02"
    assert set(before["model"]) == {*names, "persistence", "KNeighborsRegressor"}
    assert before["predicted"][issued].equals(after["predicted"][issued])
    errors = (before["predicted"] - before["observed"]).pow(2).groupby(before["model"]).mean()
    assert (errors.drop("persistence") < errors["persistence"]).all()


def test_physical_models_keep_to_their_physics():
    frame = log().assign(
        load=lambda rows: rows["kw"] * 5 + rows["temp"] ** 2, chws=7.0, cws=lambda rows: rows["temp"] + 12
    )
    roles = {"load": "load", "chw_supply": "chws", "cw_supply": "cws"}
    data = {"inputs": list(roles.values()), "roles": roles, "units": {"load": "kW", "chws": "°C", "cws": "°C"}}
    settings = config(frame, models=[*PHYSICAL_MODELS, "ensemble"], data=data, validation={"blocks": 2})
    assert set(hb.run(settings, jobs=1).manifest["parameters"]) == set(PHYSICAL_MODELS)


@pytest.mark.parametrize(("horizon", "lag"), [("1h", 1), ("24h", 24), ("1W", 168)])
def test_the_control_repeats_an_earlier_reading(horizon, lag):
    frame = log()
    control = forecasts(config(frame, horizon)).query("model == 'persistence'")
    assert np.array_equal(control["predicted"], frame.set_index("time")["kw"].shift(lag)[control["time"]])


def test_errors_by_lead_time():
    results = hb.run(config(log()), jobs=1)
    assert list(results.manifest["protocols"]) == ["forward"] and results.manifest["reference"] == "persistence"
    tested = results.predictions.join(results.data, on="row").query("model == 'linear'")
    expected = (tested["predicted"] - tested["kw"]).pow(2).groupby(tested["time"].dt.hour).mean() ** 0.5
    found = results.lead_times.query("model == 'linear'")
    assert found["lead_hours"].tolist() == list(range(1, 25)) and np.allclose(found["rmse"], expected)


@pytest.mark.parametrize("holdout", [{"last": 100}, 0.1])
def test_training_stops_at_the_issue_time_of_the_first_test_row(holdout):
    plan = plan_experiment(hb.load_config(config(log(), validation={"holdout": holdout})))
    time = plan.dataset.time
    assert list(plan.schemes) == ["holdout", "forward"]
    for split in plan.splits:
        assert time[split.train].max() == time[split.test].min().normalize() - pd.Timedelta("1h")


def test_a_separate_test_file_continues_the_history():
    frame = log()
    validations = [{"protocols": "holdout", "holdout": own} for own in ({"path": frame[-240:]}, {"last": 240})]
    apart, whole = (
        forecasts(config(own, validation=rule)) for own, rule in zip((frame[:-240], frame), validations, strict=True)
    )
    assert np.array_equal(apart["predicted"], whole["predicted"])


def test_gaps_cost_no_forecast():
    frame = log()
    frame.loc[500:700, "kw"] = frame.loc[np.random.default_rng(0).choice(len(frame), 100), "kw"] = np.nan
    frame = frame.drop(range(800, 830))
    table = hb.check(config(frame)).dataset.table
    assert table["time"].tolist() == frame.dropna().query("time >= '2024-02-06'")["time"].tolist()
    predicted = hb.predict(hb.fit(config(frame[:480]), "linear", jobs=1), frame)[24:]
    assert predicted[["predicted", "lower", "upper"]].notna().all(axis=None)
    assert (predicted["predicted"] - predicted["kw"])[-168:].abs().mean() < 4


def test_a_reading_without_its_weather_is_still_history():
    frame = log()
    frame.loc[600:623, "temp"] = np.nan
    table = hb.check(config(frame)).dataset.table.set_index("time")
    assert np.array_equal(table.loc[frame["time"][624:648], "history_persistence"], frame["kw"][600:624])


def test_a_logger_s_spike_spoils_no_later_forecast():
    frame = log()
    frame.loc[700, "kw"] = 1e7
    later = forecasts(config(frame)).query("model == 'linear' and time >= '2024-03-06'")
    assert (later["predicted"] - later["kw"]).abs().mean() < 4


def test_a_season_s_start_is_no_spike():
    frame = log()
    table = hb.check(config(frame.assign(kw=frame["kw"].where(frame.index >= 480, 1)))).dataset.table
    assert table.set_index("time").loc["2024-02-26 12:00", "history_latest_departure"] > 150


def test_a_short_log_is_forecast_no_worse_than_by_the_control():
    scores = hb.run(config(log(rows=24 * 14), models=["linear", "cart"]), jobs=1).scores.set_index("model")["rmse"]
    assert scores.max() == scores["persistence"]


def test_setpoints_gets_no_history(config_for):
    settings = config_for(simulate_chiller(rows=300)) | {
        "setpoints": {"model": "linear", "controls": {"chw_supply_c": [6, 12]}}
    }
    with_forecast, without = (hb.advise_setpoints(settings | {"forecast": own}, jobs=1) for own in ({}, None))
    assert repr(with_forecast) == repr(without)


def test_each_meter_has_its_own_history(tmp_path):
    first, second = log(), log(seed=1).eval("kw = kw * 50")
    both = pd.concat([first.assign(meter="a"), second.assign(meter="b")]).sort_values("time", kind="stable")
    grouped = config(both[:-48], data={"group": "meter"})
    table = hb.check(grouped).dataset.table.query("meter == 'b'").drop(columns="meter").reset_index(drop=True)
    pd.testing.assert_frame_equal(table, hb.check(config(second[:-24])).dataset.table)
    hb.fit(grouped, "linear", jobs=1).save(tmp_path / "m")
    predicted = hb.predict(tmp_path / "m", pd.concat([both[-48:], first[-1:].assign(meter="new")]).drop(columns="kw"))
    assert predicted["predicted"][:48].to_numpy() == pytest.approx(both["kw"][-48:].to_numpy(), rel=0.06)
    assert np.isnan(predicted["predicted"].iloc[-1]) and sum(predicted.attrs["tally"]["missing"].values()) == 1


def test_predict_takes_history_from_the_model_and_the_file():
    frame, last_day = log(zone=CHICAGO), "2024-03-17"
    model = hb.fit(config(frame[:600]), "linear", jobs=1)
    whole = hb.predict(model, frame)[frame["time"] >= last_day]
    asked = blanked(frame, last_day)[600:]
    in_utc = asked.assign(time=asked["time"].dt.tz_convert("UTC"))
    for rows in (asked, asked[::-1], in_utc):
        found = hb.predict(model, rows).loc[whole.index[:24]]
        assert np.allclose(found[["predicted", "lower", "upper"]], whole[["predicted", "lower", "upper"]][:24])
    late = hb.predict(model, frame[600:672].drop(columns="kw"))
    assert late["predicted"].notna().all() and "48 rows came over 24h after" in late.attrs["tally"]["notes"][-1]


def test_a_week_ahead_starts_from_the_last_measurement():
    frame = log(rows=24 * 70)
    model, asked = hb.fit(config(frame[: 24 * 49], "1W"), "persistence", jobs=1), blanked(frame, "2024-04-04")
    predicted = hb.predict(model, asked).set_index("time")["predicted"]
    assert np.array_equal(
        predicted["2024-04-04":"2024-04-10"], frame.set_index("time")["kw"]["2024-03-28":"2024-04-03"]
    )
    model = hb.fit(config(frame[: 24 * 49], "1W"), "linear", jobs=1)
    old, new = (
        hb.predict(model, own).set_index("time").loc["2024-04-04 00:00"] for own in (asked, spoilt(asked, "2024-04-03"))
    )
    assert old["predicted"] != new["predicted"]


def test_intervals_follow_the_noise():
    """It grows fivefold after the fit, which would leave fixed intervals covering a third."""
    frame = log(rows=24 * 150)
    frame.loc[24 * 80 :, "kw"] += np.random.default_rng(2).normal(0, 8, 24 * 70)
    later = hb.predict(hb.fit(config(frame[: 24 * 70]), "linear", jobs=1), frame)[24 * 110 :]
    assert 0.85 < later["kw"].between(later["lower"], later["upper"]).mean() < 0.97


@pytest.mark.parametrize("days", [1, 10])
def test_update_extends_the_history(days, tmp_path):
    frame, end = log(), 24 * (28 + days)
    model = hb.fit(config(frame[: 24 * 28]), "ensemble", jobs=1)
    outcome = hb.update(model, frame[:end])
    assert outcome.kept and (outcome.added_readings, outcome.known_rows, outcome.corrected_rows) == (
        24 * days,
        24 * 27,
        0,
    )
    assert outcome.trial is None if days == 1 else outcome.trial.rows == 24
    outcome.model.save(tmp_path / "m")
    tomorrow = hb.predict(tmp_path / "m", frame[end : end + 24].drop(columns="kw"))
    assert np.allclose(tomorrow["predicted"], hb.predict(outcome.model, frame)["predicted"][end : end + 24])
    assert not hb.update(model, frame[: 24 * 28]).kept


def test_update_counts_a_corrected_reading_once_and_keeps_out_a_faulty_meter():
    frame = log()
    model = hb.fit(config(frame[:720]), "linear", jobs=1)
    assert hb.update(model, frame[:720].assign(kw=frame["kw"] + (frame.index == 300))).corrected_rows == 1
    assert not hb.update(model, frame[720:].eval("kw = kw * 1000")).kept


def test_savings_gets_no_history():
    frame = log("D", 730)
    settings = config(
        frame, savings={"baseline": ["2024-02-05", "2025-02-04"], "reporting": ["2025-02-05", "2026-02-03"]}
    )
    with_forecast, without = (hb.estimate_savings(own) for own in (settings, settings | {"forecast": None}))
    assert repr(with_forecast) == repr(without)


def test_a_meter_alone_is_enough():
    assert hb.run(config(log(), data={"inputs": []}), jobs=1).verdict.model == "linear"


def by_day(kw, how):
    return kw.groupby(kw.index // 24).transform(how)


def with_input(frame, made, horizon="24h", name="x7", **data):
    """`check`, with a further input that is `made` of the target."""
    frame = frame.assign(**{name: made(frame["kw"])})
    return hb.check(config(frame, horizon, data={"inputs": ["temp", name]} | data))


PASTS = {
    "copy": lambda kw: kw * 3.412,
    "scaled": lambda kw: (kw - 200) / 30,
    "filled": lambda kw: kw.round(1).fillna(0),
    "average": lambda kw: kw.rolling(24, min_periods=1).mean(),
    "short average": lambda kw: kw.rolling(5).mean(),
    "smoothed": lambda kw: kw.ewm(span=10).mean(),
    "change": lambda kw: kw.diff(),
}


@pytest.mark.parametrize("form", PASTS)
def test_the_targets_past_is_refused_unless_each_issue_time_knows_it(form):
    for lag in (-2, 0, 1, 23):
        with pytest.raises(InputError, match=r'"x7" is .*the target.*would not know.*lag it by 1D'):
            with_input(log(), lambda kw, lag=lag: PASTS[form](kw.shift(lag)))
    for lag in (24, 168):
        assert "x7" in with_input(log(), lambda kw, lag=lag: PASTS[form](kw.shift(lag))).dataset.coding.inputs


@pytest.mark.parametrize("how", ["sum", "max", "last"])
def test_a_figure_for_the_day_is_known_the_day_after(how):
    with pytest.raises(InputError, match="would not know"):
        with_input(log(), lambda kw: by_day(kw, how), "6h")
    assert with_input(log(), lambda kw: by_day(kw, how).shift(24))
    with pytest.raises(InputError, match="of 1D before"):
        with_input(log(), lambda kw: by_day(kw, how).shift(24), "48h")


TWO_METERS = pd.concat([log().assign(meter="a"), log(seed=1).assign(meter="b")[100:]], ignore_index=True)


@pytest.mark.parametrize(
    ("frame", "horizon", "known", "data"),
    [
        (log(), "6h", 6, {}),
        (log(zone=CHICAGO), "24h", 24, {}),
        (log("15min", 96 * 20), "24h", 96, {"resample": "1h"}),
        (log(), "24h", 18, {"keep": ["hour >= 8", "hour < 18"]}),
        (log().drop(range(50, 1000, 97)), "6h", 6, {}),
        (TWO_METERS, "24h", 24, {"group": "meter"}),
        (log("D", 200), "1W", 7, {}),
        (log("MS", 60), "12month", 12, {}),
    ],
)
def test_the_shortest_lag_that_is_known(frame, horizon, known, data):
    assert with_input(frame, lambda kw: kw.shift(known), horizon, **data)
    with pytest.raises(InputError, match="own past"):
        with_input(frame, lambda kw: kw.shift(known - 1), horizon, **data)


def test_a_past_of_no_usual_form_goes_by_its_name_or_its_derivation():
    with pytest.raises(InputError, match="would not know"):
        with_input(log(), lambda kw: kw.rolling(5).median(), name="kw_rolling")
    assert with_input(log(), lambda kw: kw.rolling(5).median().shift(48), name="kw_rolling")
    assert with_input(log(), lambda _: log(seed=1)["kw"], name="kw_last_year")
    with pytest.raises(InputError, match='"high" is made of the target'):
        hb.check(config(log(), data={"inputs": ["high"], "derive": {"high": "kw > 240"}}))


def test_degree_days_that_fit_a_few_bills_closely_are_no_copy_of_them():
    rng, months = np.random.default_rng(0), log("MS", 12)
    for _ in range(60):
        hdd = 250 + 240 * np.cos(np.arange(12) * np.pi / 6) + rng.normal(0, 20, 12)
        assert with_input(months.assign(kw=hdd * rng.normal(1, 0.03, 12)), lambda _, hdd=hdd: hdd, "1month")


def test_a_schedule_or_a_load_that_explains_the_target_is_a_fair_input():
    frame, noise = log(), np.random.default_rng(1).normal(0, 1, 24 * 42)
    is_on = frame["time"].dt.hour.between(9, 12) * 1.0
    assert with_input(frame.assign(kw=is_on * (50 + noise / 100)), lambda _: is_on)
    assert with_input(frame.assign(kw=is_on * (frame["temp"] * 5 + noise)), lambda _: is_on * frame["temp"])
    assert with_input(frame, lambda _: frame["temp"].shift(1))
    assert hb.check(config(frame.assign(kw=50 + 3 * frame["temp"])))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (config(log(), "30min"), "whole number of steps"),
        (config(log(), "36h"), "either divide a day or be whole days"),
        (config(log("D", 200), "1month"), "does not suit"),
        (config(log(), "60D"), "over the limit"),
        (config(log("10s")), "a minute or more"),
        (config(log(rows=40)), "too few rows"),
        (config(log(), validation={"protocols": ["kfold"]}), "no forecast can"),
        (config(log()[500:], validation={"holdout": {"path": log()[:500]}}), "must come after"),
        (config(log().drop(columns="time"), data={"time": None}), "data.time"),
        (config(pd.concat([log(), log(seed=1)])), "data.group"),
        (config(log(), models=["persistence"], forecast=None), "is for forecasts"),
    ],
)
def test_refusals(settings, words):
    with pytest.raises(InputError, match=words):
        hb.run(settings, jobs=1)


def test_readings_at_another_step_are_refused():
    with pytest.raises(InputError, match="not 1h apart"):
        hb.predict(hb.fit(config(log()), "linear", jobs=1), log("15min", start="2024-03-18"))


def test_the_commands(cli, tmp_path):
    frame = log()
    frame[:-48].to_csv(tmp_path / "log.csv", index=False)
    blanked(frame, "2024-03-17").to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "c.yaml").write_text(json.dumps(config("log.csv")), encoding="utf-8")
    for command in ("check c.yaml", "run c.yaml --out r", "fit c.yaml --out m", "predict m new.csv --out p.csv"):
        assert "(temp) were taken as known" in " ".join(cli(*command.split()).stdout.split())
    assert "by lead time" in (tmp_path / "r" / "report.html").read_text(encoding="utf-8")
    assert len(hb.load_results(tmp_path / "r").lead_times) == 48
    predicted = pd.read_csv(tmp_path / "p.csv")
    assert list(predicted) == [*frame, "predicted", "lower", "upper", "extrapolated"]
    assert predicted["predicted"][-24:].to_numpy() == pytest.approx(frame["kw"][-24:].to_numpy(), rel=0.05)
    assert "Added 24 rows to the history" in cli("update", "m", "new.csv", "--out", "m").stdout


def test_a_measured_school(real_data):
    files = [real_data / "buildings" / f"school-hourly-{name}.csv" for name in ("kwh", "temp")]
    scores = hb.run(config(files, data={"target": "eload"}), jobs=1).scores.set_index("model")["rmse"]
    assert scores["linear"] < 0.65 * scores["persistence"]
