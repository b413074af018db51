import datetime as dt

import pandas as pd
import pytest

from hvacbench import InputError


@pytest.fixture
def times(load):
    def call(*stamps, **settings):
        text = "time;x;kw\n" + "".join(f"{stamp};{row};1\n" for row, stamp in enumerate(stamps))
        dataset = load(text, time="time", **settings)
        return [str(moment) for moment in dataset.time[dataset.table["x"].argsort()]]

    return call


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-03-14T15:30:00",
        "2024/3/14 15:30",
        "14/03/2024 15:30",
        "3/14/2024 3:30 PM",
        "3/14/24 3:30:00 p.m.",
        "14.03.2024 15.30",
        "14-Mar-24 3:30:00 PM",
        "March 14th, 2024 at 3:30pm",
        "Thu Mar 14 15:30:00 2024",
        "15:30 14/03/2024",
        "14. März 2024 15:30 Uhr",
        "2024年3月14日 15时30分",
        "2024/3/14 下午 3:30:00",
        "20240314T153000",
        "202403141530",
        "2024-03-14 15:30 - 15:45",
        "45365.645833",
        "45365,645833",
        "739325.645833333",
    ],
)
def test_spellings(times, stamp):
    assert times(stamp) == ["2024-03-14 15:30:00"]


@pytest.mark.parametrize("labels", ["2015-01 2015-02 2015-03", "Jan-15 Feb-15 Mar-15", "01/2015 02/2015 03/2015"])
def test_month_labels(times, labels):
    assert times(*labels.split()) == [f"2015-0{month}-01 00:00:00" for month in (1, 2, 3)]


@pytest.mark.parametrize("clock", ["13:00", "1 PM", "13", "1300", "0.5416666667", "1899-12-30 13:00:00"])
def test_date_and_time_in_two_columns(load, clock):
    dataset = load(f"Date,Time,x,kw\n2024-03-14 00:00:00,{clock},1,2\n", time=["Date", "Time"])
    assert dataset.time[0] == pd.Timestamp("2024-03-14 13:00")


def test_year_month_day_and_hour_in_columns(load):
    dataset = load("Year,Month,Day,Hour,kw\n2024,3,14,24,2\n", inputs=["weekday"])
    assert dataset.time[0] == pd.Timestamp("2024-03-15")


def test_unix_time_is_utc(times):
    assert times(1710430200, 1710430260000) == ["2024-03-14 15:30:00+00:00", "2024-03-14 15:31:00+00:00"]
    assert times(1710430200, timezone="Asia/Shanghai") == ["2024-03-14 23:30:00+08:00"]


def test_no_year_and_24_00(times):
    assert times("12/31 23:00", "12/31 24:00", "01/01 01:00", year=2023) == [
        "2023-12-31 23:00:00",
        "2024-01-01 00:00:00",
        "2024-01-01 01:00:00",
    ]
    with pytest.raises(InputError, match=r"data\.year"):
        times("12/31 23:00", inputs=["x", "weekday"])


def test_day_and_month_are_never_guessed(times):
    stamps = ["01/02/2024", "02/02/2024", "03/02/2024"]
    with pytest.raises(InputError, match=r'line 2.*"01/02/2024".*data\.date_order'):
        times(*stamps)
    assert times(*stamps, date_order="DMY")[0] == times(*stamps, "13/02/2024")[0] == "2024-02-01 00:00:00"
    assert times(*stamps, date_order="mdy")[0] == "2024-01-02 00:00:00"
    with pytest.raises(InputError, match=r"line 5.*is not month/day/year"):
        times(*stamps, "13/02/2024", date_order="mdy")


@pytest.mark.parametrize("bad", ["2024-02-30 00:00", "2024-02-03 25:00", "soon", "2024-02-03 00:00 XYZ"])
def test_a_bad_stamp_among_readings_is_an_error(times, bad):
    with pytest.raises(InputError, match=r"data.time: log.csv, line 3"):
        times("2024-02-01 00:00", bad, "2024-02-04 00:00")


@pytest.mark.parametrize("as_real", [str, lambda day: day.toordinal() - dt.date(1899, 12, 30).toordinal()])
@pytest.mark.parametrize("month", [1, 3])
def test_dates_that_excel_swapped_are_put_back(times, as_real, month):
    days = [dt.date(2024, month, day) for day in range(1, 20)]
    cells = [as_real(dt.date(2024, day.day, day.month)) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days]
    assert times(*cells) == [f"{day} 00:00:00" for day in days]
    honest = [as_real(day) if day.day <= 12 else f"{day:%d/%m/%Y}" for day in days]
    assert times(*honest) == [f"{day} 00:00:00" for day in days]


def test_abbreviations_and_offsets_keep_the_local_clock(times):
    autumn = ["2022-11-06 01:00:00-05:00", "2022-11-06 01:00:00-06:00"]
    assert times("06-Nov-22 1:00 AM CDT", "06-Nov-22 1:00 AM CST") == times(*autumn) == autumn
    assert times("2022-07-01 12:00 CST", timezone="Asia/Shanghai") == ["2022-07-01 12:00:00+08:00"]
    assert times("2022-07-01 12:00 CST") == ["2022-07-01 12:00:00-06:00"]
    assert times("2022-07-01T12:00:00Z", timezone="Europe/Berlin") == ["2022-07-01 14:00:00+02:00"]


def test_the_result_does_not_depend_on_the_computers_zone(cli_process, tmp_path):
    (tmp_path / "a.csv").write_text("time,kw\n06-Nov-22 1:00 AM CST,1\n06-Nov-22 2:00 AM CST,2\n", encoding="utf-8")
    (tmp_path / "a.yaml").write_text("data: {path: a.csv, target: kw, inputs: [hour]}", encoding="utf-8")
    assert cli_process("check", "a.yaml", "--export", "b.csv", TZ="Asia/Shanghai", LC_ALL="C").returncode == 0
    assert "2022-11-06 01:00:00-06:00,1,1" in (tmp_path / "b.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("zone", [None, "America/Chicago"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("day", "hours"), [("2022-11-05", 25), ("2022-03-12", 23)])
def test_energy_is_conserved_across_daylight_saving(load, zone, order, day, hours):
    stamps = pd.date_range(day, periods=4 * (48 + hours), freq="15min", tz="America/Chicago")
    text = "time,kwh\n" + "".join(f"{stamp:%Y-%m-%d %H:%M},1\n" for stamp in stamps[::order])
    rows = {"target": "kwh", "inputs": ["weekday"], "timezone": zone}
    assert load(text, **rows, resample="1D").target.tolist() == [96, 4 * hours, 96]
    assert load(text, **rows, resample="1h").target.sum() == len(stamps)
    assert not zone or load(text, **rows).time.tolist() == stamps.tolist()


def test_calendar_inputs(load):
    text = "month,kw\n2020-01,1\n2020-02,2\n2020-03,3\n"
    inputs, vacations = ["month", "weekday", "non_vacation_share"], [["2020-01-22", "2020-02-10"]]
    table = load(text, time="month", inputs=inputs, vacations=vacations).table
    assert table["month"].tolist() == [1, 2, 3]
    assert table["weekday"].tolist() == [2, 5, 6]
    assert table["non_vacation_share"].tolist() == [21 / 31, 19 / 29, 1]
    assert load("time,hour,kw\n2020-01-01 05:00,7,1\n", inputs=["hour"]).table["hour"][0] == 7
