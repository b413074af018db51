"""Which stretch of time a row covers, and what a register has counted in it."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from hvacbench import InputError

DAYS = pd.date_range("2023-01-01", "2023-05-31")
WEATHER = pd.DataFrame({"date": DAYS, "x": range(len(DAYS))}).to_csv(index=False)
EDGES = [pd.Timestamp(day) for day in ("2023-01-13", "2023-02-14", "2023-03-15", "2023-04-17")]
ONE_DAY = pd.Timedelta(days=1)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Start Date,End Date", "{start:%m/%d/%y},{end:%m/%d/%y}"),
        ("From,To", "{start:%d.%m.%Y},{last:%d.%m.%Y}"),
        ("Period End,Period Start", "{last:%Y-%m-%d},{start:%Y-%m-%d}"),
        ("Period", "{start:%Y-%m-%d} to {end:%Y-%m-%d}"),
        ("Period", '"{start:%b %d, %Y} - {last:%b %d, %Y}"'),
        ("Date,Number of Days", "{end:%Y-%m-%d},{days}"),
        ("Date,Days", "{start:%Y-%m-%d},{days}"),
    ],
)
def test_a_bill_takes_the_weather_of_its_own_days(load, header, row):
    rows = [
        row.format(start=start, end=end, last=end - ONE_DAY, days=(end - start).days) for start, end in pairwise(EDGES)
    ]
    bills = "\n".join([f"{header},kwh", *(f"{own},{use}" for own, use in zip(rows, [500, 300, 400], strict=True))])
    assert load({"bills.csv": bills, "w.csv": WEATHER}, target="kwh").table["x"].tolist() == [27.5, 58, 89]


def test_a_read_date_closes_its_bill_and_a_months_last_day_its_month(load):
    bills = "Read Date,kwh\n" + "".join(f"{day:%Y-%m-%d},{day.day}\n" for day in EDGES[1:])
    assert load({"bills.csv": bills, "w.csv": WEATHER}, target="kwh").table["x"].tolist()[1:] == [58, 89]
    months = "date,kwh\n2023-01-31,5\n2023-02-28,4\n2023-03-31,6\n"
    assert load({"bills.csv": months, "w.csv": WEATHER}, target="kwh").table["x"].tolist() == [15, 44.5, 74]


HOURS = pd.date_range("2023-01-13 01:00", periods=72, freq="h")  # From a Friday's first hour to a Sunday's last.


@pytest.mark.parametrize(
    ("times", "settings"),
    [
        ({"time": HOURS}, {"stamps": "end"}),
        ({"Interval End": HOURS}, {}),
        ({"Date": (HOURS - pd.Timedelta("1h")).date, "Time": HOURS.strftime("%H:%M")}, {}),
        ({"Date": (HOURS - pd.Timedelta("1h")).date, "HE": np.arange(72) % 24 + 1}, {}),
        ({"End Time": HOURS - pd.Timedelta("1min"), "Start Time": HOURS - pd.Timedelta("1h")}, {}),
    ],
)
def test_hours_that_are_stamped_at_their_end_fall_on_their_own_day(load, times, settings):
    text = pd.DataFrame(times | {"kwh": np.repeat([5, 1, 2], 24)}).to_csv(index=False)
    weekend = load(text, target="kwh", inputs=["hour"], keep="weekend == 1", **settings)
    assert (weekend.target.sum(), weekend.table["hour"].tolist()) == (72, [*range(24)] * 2)
    assert load(text, target="kwh", inputs=["weekday"], resample="1D", **settings).target.tolist() == [120, 24, 48]
    rest = load(text, target="kwh", inputs=["hour"], exclude=[["2023-01-13", "2023-01-13", "closed"]], **settings)
    assert rest.target.sum() == 72


def test_one_of_two_registers_that_share_their_stamps(load):
    time = pd.date_range("2024-01-01", periods=49, freq="h").repeat(2)
    readings = np.column_stack([np.cumsum([3, 5] * 25)[:49] + 900, np.cumsum([1, 2] * 25)[:49]]).ravel()
    text = pd.DataFrame({"time": time, "register": ["in", "out"] * 49, "stand": readings}).to_csv(index=False)
    assert load(text, target="stand", inputs=["weekday"], keep='register == "in"', resample="1D").target.tolist() == [
        96,
        96,
    ]


USE = np.tile([4.0, 6, 5, 7], 24)


@pytest.mark.parametrize(
    ("fault", "days"),
    [
        (lambda totals: totals, [132] * 4),
        (lambda totals: totals - 9 * (np.arange(97) == 30), [132] * 4),
        (lambda totals: totals * ((np.arange(97) < 30) | (np.arange(97) > 35)), [132] * 4),
        (lambda totals: totals + 5e4 * (np.arange(97) == 30), [132] * 4),
        (lambda totals: totals - 5000 * (np.arange(97) >= 30), [132] * 3),
    ],
    ids=["sound", "steps back", "drops out", "spikes", "replaced"],
)
@pytest.mark.parametrize("name", ["Zählerstand", "电表读数"])
def test_a_register_invents_no_energy(load, name, fault, days):
    totals = fault(5000 + np.append(0, USE.cumsum()))
    text = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=97, freq="h"), name: totals}).to_csv(index=False)
    assert load(text, target=name, inputs=["weekday"], resample="1D").target.tolist() == days


def test_a_register_that_is_cleared_each_midnight(load):
    totals = USE.reshape(4, 24).cumsum(axis=1).ravel()
    log = pd.DataFrame({"time": pd.date_range("2024-01-01 01:00", periods=96, freq="h"), "today": totals})
    settings = {"target": "today", "inputs": ["weekday"], "stamps": "end"}
    assert load(log.to_csv(index=False), resample="1D", **settings).target.tolist() == [132] * 4
    log.loc[log["time"].dt.hour == 0, "today"] = 0  # Now each day's last hour is never seen.
    assert load(log.to_csv(index=False), resample="1h", **settings).target.sum() == 4 * (132 - 7)


def test_what_only_rises_is_not_always_a_register(load):
    rising = np.cumsum(USE[:48])
    log = pd.DataFrame(
        {"time": pd.date_range("2024-01-01", periods=48, freq="h"), "kw": rising, "temp": rising, "n": range(48)}
    )
    kinds = {
        name: own.kind for name, own in load(log.to_csv(index=False), inputs=["temp", "n"], time="time").columns.items()
    }
    assert kinds == {"kw": "rate", "temp": "rate", "n": None}


@pytest.mark.parametrize("meter_zone", [" CST", ""])
def test_a_join_that_depends_on_an_unknown_zone_asks_for_it(load, meter_zone):
    files = {
        "m.csv": "time,kw\n" + "".join(f"2024-01-01 {hour + 8}:00{meter_zone},{hour}\n" for hour in range(6)),
        "w.csv": "time,x\n" + "".join(f"2024-01-01T{hour:02}:00Z,{hour}\n" for hour in range(24)),
    }
    with pytest.raises(InputError, match="joined hours apart") as error:
        load(files)
    assert error.value.setting == "data.timezone"
    assert load(files, timezone="Asia/Shanghai").table["x"].tolist() == [*range(6)]


def test_a_short_sawtooth_of_amounts_is_no_register(load):
    log = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=48, freq="h"), "kwh": np.arange(48) % 8 + 1})
    assert load(log.to_csv(index=False), target="kwh", inputs=["weekday"], resample="1D").target.tolist() == [108] * 2
