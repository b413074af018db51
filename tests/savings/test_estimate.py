import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hvacbench import InputError, estimate_savings
from hvacbench.plant import simulate_meter


def exact(step):
    """Use per day is 500 + 10 T, less 10% in 2022."""
    table = simulate_meter(step=step)
    days = table.get("days", 1 / 24 if step == "hourly" else 1)
    return table.assign(kwh=(500 + 10 * table["temp_c"]) * days * np.where(table["time"] < "2022", 1, 0.9))


@pytest.mark.parametrize("step", ["hourly", "daily", "bills"])
def test_a_known_saving_is_recovered_and_the_intervals_add_up(estimate, step):
    table = exact(step)
    found = estimate(table)
    assert found.model == ("change-point" if step == "bills" else "towt")
    assert found.avoided == pytest.approx(table["kwh"][table["time"] >= "2022"].sum() / 9)
    assert (found.fraction, found.unit, found.verdict) == (pytest.approx(0.1), "kWh", "saving")
    assert found.intervals["avoided"].sum() == pytest.approx(found.avoided)
    assert (found.reporting.days, found.reporting.missing, found.warnings) == (pytest.approx(365), 0, ())


def test_a_flexible_model_is_judged_out_of_fold(estimate):
    found = estimate(simulate_meter(saving=0.2), {"inputs": ["temp_c", "weekday"]}, model="cart")
    assert found.assessment.formula.p == 0
    assert found.assessment.fit.cvrmse > 7  # The noise is 7.5%, and the tree's error on its own rows is far less.
    assert found.verdict == "saving"


def test_the_configs_only_model_is_the_default(estimate):
    assert estimate(exact("daily"), models=["change-point"]).model == "change-point"
    plain = estimate(exact("daily"), models=["towt", "linear"], model="linear", time_of_week=False)
    assert plain.summary()["inputs"] == ["temp_c"]


def test_a_six_month_report_matches_a_hand_calculation(estimate):
    table = simulate_meter(saving=0.1)
    found = estimate(table, reporting=["2022-01-01", "2022-06-30"], model="linear", time_of_week=False).summary()
    old, new = table[:365], table[365 : 365 + 181]
    line = np.polyfit(old["temp_c"], old["kwh"], 1)
    errors, predicted = old["kwh"] - np.polyval(line, old["temp_c"]), np.polyval(line, new["temp_c"]).sum()
    cv, r = np.sqrt((errors**2).sum() / 363) / old["kwh"].mean(), errors.autocorr()
    effective = 365 * (1 - r) / (1 + r)
    half = 1.26 * stats.t.ppf(0.95, 363) * cv * np.sqrt(365 / effective * (1 + 2 / effective) / 181) * predicted
    assert found["avoided"] == pytest.approx(predicted - new["kwh"].sum())
    assert found["guideline14"]["upper"] - found["avoided"] == pytest.approx(half)
    assert found["guideline14"]["checks"][1]["limit"] == "at most 20"


def test_gaps_and_exclusions_leave_both_sums(estimate):
    table = exact("daily")
    table.loc[400:409, "temp_c"] = table.loc[500:504, "kwh"] = np.nan
    table.loc[table["time"].between("2022-10-01", "2022-10-07"), "kwh"] = 0
    found = estimate(table, {"exclude": [["2022-10-01", "2022-10-07", "flood"]]})
    assert (found.fraction, found.reporting.intervals, found.reporting.missing) == (pytest.approx(0.1), 343, 22)
    assert "lacks 22 of its 365 intervals" in found.warnings[0]


@pytest.mark.parametrize("step", ["hourly", "daily"])
def test_a_log_that_is_mostly_gaps_keeps_its_step(estimate, step):
    table = exact(step).sample(frac=0.35, random_state=0).sort_index()
    assert estimate(table).avoided == pytest.approx(table["kwh"][table["time"] >= "2022"].sum() / 9)


@pytest.mark.parametrize("resample", [None, "1h", "1D", "1month"])
@pytest.mark.parametrize(("target", "per_kwh"), [("power_kw", 4), ("kwh", 1), ("usage", 1)])
def test_rates_and_amounts_give_the_same_energy(estimate, resample, target, per_kwh):
    hours = exact("hourly").query("time.dt.month < 5")
    quarters = hours.loc[hours.index.repeat(4)].reset_index(drop=True)
    quarters["time"] += pd.to_timedelta(quarters.index % 4 * 15, "min")
    quarters[target] = quarters.pop("kwh") / 4 * per_kwh
    found = estimate(quarters, {"target": target, "resample": resample}, model="linear")
    assert found.avoided == pytest.approx(hours["kwh"][hours["time"] >= "2022"].sum() / 9)


def test_summer_time_neither_adds_nor_loses_energy(estimate):
    table = exact("hourly")
    local = table["time"].dt.tz_localize("Etc/GMT+6").dt.tz_convert("America/Chicago").dt.tz_localize(None)
    for zone in (None, "America/Chicago"):
        found = estimate(table.assign(time=local), {"timezone": zone})
        assert found.avoided == pytest.approx(table["kwh"][8760:].sum() / 9)


def test_bills_give_the_same_result_however_their_lengths_are_known(estimate):
    table = exact("bills")
    expected = pytest.approx(table["kwh"][12:].sum() / 9)
    closing = table.assign(time=table["time"] + pd.to_timedelta(table["days"], "D"))
    late = {"baseline": ["2021-01-15", "2022-01-14"], "reporting": ["2022-01-15", "2023-01-14"]}
    assert estimate(table.rename(columns={"days": "span"}), days="span").avoided == expected
    assert estimate(table, {"inputs": ["temp_c", "days"]}).avoided == expected
    assert estimate(closing, **late).intervals["start"].tolist() == table["time"][12:].tolist()
    from_stamps = estimate(closing.drop(columns="days"), {"stamps": "end"}, **late)
    assert from_stamps.intervals["days"].tolist() == table["days"][12:].tolist()
    assert "from the previous date" in from_stamps.notes[0]


def test_a_missing_bill_does_not_stretch_its_neighbour(estimate):
    found = estimate(exact("bills").drop(columns="days", index=15), reporting=["2022-01", "2022-11-15"])
    assert found.fraction == pytest.approx(0.1)
    assert found.reporting.intervals == 9


@pytest.mark.parametrize("frequency", ["MS", "ME"])
def test_months_have_their_calendar_lengths_and_degree_days_are_per_day(estimate, frequency):
    table = pd.DataFrame(
        {"time": pd.date_range("2021", periods=24, freq=frequency), "hdd": np.tile(np.arange(12), 2) % 7}
    )
    table["kwh"] = (100 * table["time"].dt.days_in_month + 50 * table["hdd"]) * np.repeat([1, 0.9], 12)
    found = estimate(table.drop(index=[3, 17]), {"inputs": ["hdd"]}, model="linear")
    assert (found.fraction, found.reporting.missing) == (pytest.approx(0.1), 1)
    assert found.assessment.fit.cvrmse == pytest.approx(0, abs=1e-9)
    assert found.reporting.start == pd.Timestamp("2022-01-01")


def test_an_input_that_the_retrofit_changed_is_pointed_out(estimate):
    table = simulate_meter(saving=0.1)
    table = table.assign(
        fan_kwh=0.3 * table["kwh"] + np.random.default_rng(0).normal(0, 9, 730), rh=np.arange(730) % 11
    )
    [warning] = estimate(table, {"inputs": ["temp_c", "fan_kwh", "rh"]}).warnings
    assert warning.startswith('"fan_kwh" is lower in the reporting period')


def test_a_meter_that_exports_has_a_saving_but_no_fraction(estimate):
    table = simulate_meter(saving=0.2)
    usual, exporting = estimate(table), estimate(table.assign(kwh=table["kwh"] - 3000))
    assert exporting.avoided == pytest.approx(usual.avoided)
    assert exporting.lower > 0
    assert np.isnan(exporting.fraction)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (None, {"reporting": ["2021-12-31 12:00", "2022-12-31"]}, "overlap"),
        (None, {"baseline": ["2021-01", "2022-01"], "reporting": ["2022-01-20", "2022-12"]}, "overlap"),
        (None, {"reporting": ["2030-01-01", "2030-12-31"]}, "savings.reporting: .* run from 2021-01-01 to 2022-12-31"),
        (None, {"baseline": ["2021-01-01", "2021-01-07"]}, "savings.baseline: its 7 usable rows are too few"),
        (None, {"model": "twot"}, 'savings.model: .*Did you mean "towt"'),
        (None, {"days": "temp_c"}, "savings.days: it is for bills"),
        (lambda table: table.drop(columns="time"), {"data": {"time": None}}, "data.time"),
        (lambda table: table.assign(kwh=table["kwh"].cumsum()), {}, "running total"),
        (lambda table: pd.concat([table, table.assign(kwh=5)]), {}, "one meter"),
        (lambda table: pd.concat([table[:365], simulate_meter(step="hourly")[8760:9760]]), {}, "data.resample"),
    ],
)
def test_what_cannot_be_summed_is_refused(estimate, change, settings, message):
    with pytest.raises(InputError, match=message):
        estimate((change or pd.DataFrame)(simulate_meter()), **settings)


def test_the_command_writes_a_table_that_adds_up_to_its_headline(cli, root, tmp_path):
    found = json.loads(cli("savings", root / "configs" / "savings.yaml", "--json").stdout)
    folder = tmp_path / found["out"]
    assert found["lower"] < found["avoided"] < 0.1 * found["predicted"] < found["upper"]
    assert pd.read_csv(folder / "tables" / "intervals.csv")["avoided"].sum() == pytest.approx(found["avoided"])
    symbols = pd.read_csv(folder / "tables" / "guideline-14.csv", index_col="Symbol")["Value"]
    k, t, cv, n, effective, m, fraction = symbols[["k", "t", "CV", "n", "n'", "m", "F"]]
    assert k * t * cv * np.sqrt(n / effective * (1 + 2 / effective) / m) / fraction == pytest.approx(symbols["U"])
    assert (folder / "figures" / "cumulative.png").exists()
    assert "Simulated data" in (folder / "report.md").read_text(encoding="utf-8")
    refused = cli("savings", root / "configs" / "chiller.yaml")
    assert (refused.returncode, "savings: this section is missing" in refused.stderr) == (2, True)


def test_nmecrs_published_figures_are_reproduced(real_data):
    files = [str(real_data / "buildings" / f"retrofit-daily-{name}.csv") for name in ("kwh", "temp")]
    data = {"path": files, "time": "time", "target": "eload", "inputs": ["temp"]}
    periods = {"baseline": ["2012-03-01", "2013-02-27"], "reporting": ["2014-02-28", "2015-02-27"]}
    linear, bent, weekly = (
        estimate_savings({"data": data, "savings": periods | {"model": model, "time_of_week": False}}).assessment
        for model in ("linear", {"change-point": {"form": "4P"}}, "towt")
    )
    assert (round(linear.fit.r2, 7), round(linear.fit.cvrmse, 2)) == (0.6908902, 11.46)
    found = bent.fit.cvrmse, weekly.fit.cvrmse, weekly.avoided, weekly.predicted.sum()
    assert found == pytest.approx((10.93, 6.79, 408_142, 5_509_903), rel=0.01)
