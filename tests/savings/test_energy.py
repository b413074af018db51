"""The same use gives the same energy, however it is written and whatever is missing from it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hvacbench import InputError, estimate_savings

KWH_IN = {"kWh": 1, "Wh": 1e-3, "MWh": 1e3, "kBtu": 0.29307107, "ton-h": 3.5168528, "GJ": 277.77778, "therm": 29.307107}
RATES = {
    "kW": "kWh",
    "KW": "kWh",
    "watts": "Wh",
    "MW": "MWh",
    "kBtu/hr": "kBtu",
    "MBH": "kBtu",
    "tons": "ton-h",
    "GJ/h": "GJ",
}
AMOUNTS = {"kWh": "kWh", "KWH": "kWh", "Wh": "Wh", "kbtu": "kBtu", "ton-hr": "ton-h", "GJ": "GJ", "Therms": "therm"}
FORTNIGHTS = {"baseline": ["2024-06-03", "2024-06-16"], "reporting": ["2024-06-17", "2024-06-30"]}
YEARS = {"baseline": ["2021-01-01", "2021-12-31"], "reporting": ["2022-01-01", "2022-12-31"]}


def savings(table, target, periods, model="linear", **data):
    data = {"path": table, "target": target, "inputs": ["temp"]} | data
    return estimate_savings({"data": data, "savings": periods | {"model": model}})


@given(
    unit=st.sampled_from([*RATES, *AMOUNTS, None]),
    place=st.sampled_from(["header", "cells", "config", "name"]),
    minutes=st.sampled_from([5, 15, 30, 60, 120, 1440]),
    resample=st.sampled_from([None, "1D"]),
    as_register=st.booleans(),
)
def test_spelling_unit_and_step_change_no_energy(unit, place, minutes, resample, as_register):
    time = pd.date_range("2024-06-03", "2024-07-01", freq=f"{minutes}min")
    temp = np.array([15, 22, 18, 25, 20, 17, 24, 19, 16, 23, 21, 26, 14, 20])[(time - time[0]).days % 14]
    kw = (50 + 3 * temp) * np.where(time >= "2024-06-17", 0.9, 1)
    energy_unit = (RATES | AMOUNTS).get(unit, "kWh")
    values = kw / KWH_IN[energy_unit] * (1 if unit in RATES else minutes / 60)
    if as_register and unit not in RATES:
        values, resample = np.cumsum(values) - values + 1e3 * values[0], "1D"
    name = {"header": f"m ({unit})", "name": f"{unit}_site".replace("/", "_")}.get(place, "m") if unit else "m"
    cells = [f"{value:.12g} {unit}" for value in values] if unit and place == "cells" else values
    table = pd.DataFrame({"time": time, "temp": temp, name: cells})
    try:
        found = savings(
            table, name, FORTNIGHTS, resample=resample, units={"m": unit} if unit and place == "config" else {}
        )
    except InputError as error:
        assert (unit, error.setting) == (None, "data.units") and minutes not in (60, 1440)
    else:
        assert found.unit == (energy_unit if unit else "")
        assert found.avoided * KWH_IN[energy_unit] == pytest.approx(0.1 * 24 * (14 * 50 + 3 * 280))


def test_a_label_settles_no_kind_but_the_config_can():
    time = pd.date_range("2024-06-03", "2024-06-30 23:45", freq="15min")
    table = pd.DataFrame({"time": time, "temp": time.day % 5, "y": np.where(time.day > 16, 8.0, 10.0)})
    with pytest.raises(InputError, match="unknown unit people"):
        savings(table, "y", FORTNIGHTS, units={"y": "people"})
    assert savings(table, "y", FORTNIGHTS, kinds={"y": "amount"}).avoided == pytest.approx(2 * 96 * 14)
    summed = savings(table.rename(columns={"y": "a_kw"}).assign(b_kw=5), "y", FORTNIGHTS, derive={"y": "a_kw + b_kw"})
    assert (summed.avoided, summed.unit) == (pytest.approx(2 * 24 * 14), "kWh")


@pytest.fixture(scope="module")
def office():
    """Two simulated years with no change, in which the afternoons use most."""
    rng, time = np.random.default_rng(0), pd.date_range("2021-01-01", "2022-12-31 23:00", freq="h")
    temp = 12 - 9 * np.cos(time.day_of_year.to_numpy() / 58.1) + rng.normal(0, 3, 730).repeat(24)
    busy = (time.hour >= 12) & (time.hour < 18) & (time.day_of_week < 5)
    return pd.DataFrame({"time": time, "temp": temp, "kwh": 40 + 80 * busy + temp + rng.normal(0, 2, len(time))})


@pytest.mark.parametrize("resample", ["1D", "1W", "1month", {"every": "1D", "coverage": 0.5}])
@pytest.mark.parametrize("target", ["kwh", "kw"])
@pytest.mark.parametrize("lost", ["peak hours", "night hours", "warm days", "absent rows"])
def test_missing_hours_are_no_savings(office, resample, target, lost):
    hour, later = office["time"].dt.hour, office["time"] >= "2022"
    is_warm = office["temp"] - office["temp"].rolling(24 * 30, center=True, min_periods=1).mean() > 3.5
    gone = later & {"night hours": hour < 4, "warm days": is_warm}.get(lost, hour.between(13, 15))
    table = office[~gone] if lost == "absent rows" else office.assign(kwh=office["kwh"].mask(gone))
    found = savings(table.rename(columns={"kwh": target}), target, YEARS, "change-point", resample=resample)
    assert abs(found.fraction) < 0.005
    assert found.intervals["measured"].sum() <= office["kwh"][later & ~gone].sum() * 1.01


def test_one_missing_hour_costs_no_month(office):
    found = savings(office.drop(range(400, len(office), 720)), "kwh", YEARS, resample="1month")
    assert (found.baseline.intervals, found.reporting.intervals) == (12, 12)
    assert found.reporting.measured == pytest.approx(
        office.drop(range(400, len(office), 720)).query("time >= '2022'")["kwh"].sum()
    )


@pytest.mark.parametrize(
    "past",
    [
        lambda kwh: kwh.shift(1),
        lambda kwh: (kwh.shift(168) / 1000).round(5),
        lambda kwh: kwh.rolling(24).mean().shift(1),
        lambda kwh: kwh.groupby(kwh.index // 24).transform("sum").shift(24),
    ],
)
@pytest.mark.parametrize("resample", [None, "1month"])
def test_the_targets_own_past_is_refused_under_any_name(office, past, resample):
    with pytest.raises(InputError, match=r'"x7" is the target.s own past'):
        savings(office.assign(x7=past(office["kwh"])), "kwh", YEARS, inputs=["temp", "x7"], resample=resample)


def test_a_smoothed_past_is_refused_by_its_name(office):
    with pytest.raises(InputError, match="made of the target"):
        savings(office.assign(kwh_ewm_7d=office["kwh"].ewm(span=168).mean()), "kwh", YEARS, inputs=["kwh_ewm_7d"])


@pytest.mark.parametrize(
    ("name", "made"),
    [
        ("x7", lambda table: table["kwh"]),
        ("x7", lambda table: (table["kwh"] * 3.412).round(1)),
        ("cost", lambda table: 2 + table["kwh"] * 0.12),
        ("cost", lambda table: table["kwh"] * np.where(table.index % 24 > 7, 0.15, 0.12)),
    ],
)
@pytest.mark.parametrize("resample", [None, "1D"])
def test_an_input_that_falls_with_the_target_is_refused(office, name, made, resample):
    table = office.assign(kwh=office["kwh"] * np.where(office.index < 8760, 1, 0.9))
    with pytest.raises(InputError, match=f'"{name}" (gives the target away|is made of the target).*hide the saving'):
        savings(table.assign(**{name: made}), "kwh", YEARS, inputs=["temp", name], resample=resample)


def test_an_input_derived_from_the_target_is_refused(office):
    with pytest.raises(InputError, match='"busy" is derived from the target'):
        savings(office, "kwh", YEARS, inputs=["temp", "busy"], derive={"busy": "kwh > 100"})


def test_a_part_that_the_retrofit_leaves_alone_is_a_fair_input(office):
    servers = np.random.default_rng(0).uniform(20, 60, len(office))
    saved = np.where(office.index < 8760, 0, 5)
    table = office.assign(kwh=100 + 2 * office["temp"] + servers - saved, it_kwh=servers)
    found = savings(table, "kwh", YEARS, inputs=["temp", "it_kwh"])
    assert found.fraction * (table["kwh"] + saved)[8760:].sum() == pytest.approx(saved.sum())


@pytest.mark.parametrize(
    ("name", "noise"),
    [("temp", 0), *((name, 20) for name in ["daily_mean_temp", "cooling_degree_day", "daily_production", "sales ($)"])],
)
def test_a_load_that_is_a_line_in_its_driver_is_not_refused(name, noise):
    rng, days = np.random.default_rng(0), pd.date_range("2021-01-01", "2022-12-31")
    driver = 20 + 8 * np.sin(np.arange(len(days)) / 58) + rng.normal(size=len(days))
    table = pd.DataFrame({"time": days, name: driver, "kwh": 300 + 30 * driver + rng.normal(0, noise, len(days))})
    assert abs(savings(table, "kwh", YEARS, inputs=[name]).fraction) < 0.005


def test_yesterdays_weather_is_a_fair_input(office):
    table = office.assign(temp_lag=office["temp"].shift(24))
    assert abs(savings(table, "kwh", YEARS, inputs=["temp", "temp_lag"]).fraction) < 0.005


def test_every_model_gets_the_time_of_week(office):
    periods = {"baseline": ["2021-10", "2021-12"], "reporting": ["2022-01", "2022-01"]}
    given, plain = (savings(office, "kwh", periods | {"time_of_week": own}, "cart") for own in (True, False))
    assert given.summary()["inputs"] == ["temp", "hour", "weekday"]
    assert given.assessment.fit.cvrmse < plain.assessment.fit.cvrmse / 3
