"""Shapes in which meters, automation systems, weather services and R export. All values are made up."""

import datetime as dt

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import hvacbench
from hvacbench import InputError


def lines(header, *rows):
    """With a time column first, an hour apart."""
    return "\n".join([f"time,{header}", *(f"2024-01-01 {hour:02}:00,{row}" for hour, row in enumerate(rows))]) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        lines("Status,kw,x", "{ok},5,1", "{down},0,2", "{overridden},7,3"),
        lines("kw,Reliability,x", "5,Reliable,1", "0,Unreliable,2", "7,No Fault,3"),
        lines("x,kw,Status", "1,5,", "2,6,Bad: Comm Failure", "3,7,"),
        lines("kw,kw_quality,x,x_quality", "5,Good,1,Good", "6,Uncertain,2,Good", "7,Good,3,Good"),
        lines("kw,x,Status", "5,1,OK", "0,2,Offline", "7,3,Manual"),
        lines("kw,valid,x", "5,true,1", "6,false,2", "7,true,3"),
        lines("kw,kw Flag,x", "5,,1", "0,M,2", "7,,3"),
        lines("kw,x", "5,1", "6s,2", "7 E,3"),
        lines("kw,Quality,x", "5,192,1", "0,24,2", "7,192,3"),
        lines("kw,x", "5 (good),1", "0.0 [Unreliable],2", "7 estimated,3"),
    ],
)
def test_a_flagged_reading_is_no_reading(load, text):
    assert load(text).table[["x", "kw"]].to_numpy().tolist() == [[1, 5], [3, 7]]


@pytest.mark.parametrize(
    "text",
    [
        lines("kw,x,Status", "5,1,Running", "0,2,Fault", "7,3,Running"),
        lines("kw,x,pump_status", "5,1,Normal", "0,2,Fault", "7,3,Normal"),
        lines("kw,x,y,y_status", "5,1,1,ok", "0,2,1,bad", "7,3,1,ok"),
        lines("kw,holiday_flag,x", "5,0,1", "0,1,2", "7,0,3"),
    ],
)
def test_other_statuses_leave_readings_alone(load, text):
    assert load(text).target.tolist() == [5, 0, 7]


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        (lines("kw,x", '5,"-0015,5"', '6,"+0123,1"', '7,"+9999,9"'), "data.decimal"),
        ("x;kw\n1;888\n2;1,234\n3;941\n", "data.decimal"),
        (lines("kw,x", "5,1", "6,2", "see log,3"), "data.missing"),
        ("100,NEM12,202402010000,A,B\n200,1,E1,E1,E1,N1,M,KWH,30,\n300,20240108,1,2,A\n900\n", "data.path"),
        ("y,kw\n1,2\n", "data.inputs"),
    ],
)
def test_a_refusal_carries_its_setting(load, text, setting):
    with pytest.raises(InputError) as error:
        load(text)
    assert error.value.setting == setting


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": lines("kw,x", "2 kW,1", "3000 W,2", "0.004 MW,3")},
        {"a.csv": lines("kw,unit,x", "2,kW,1", "3000,W,2", "4,KW,3")},
        {"a.csv": "x,kw (kW)\n1,2\n", "b.csv": "x,kw (W)\n2,3000\n3,4000\n"},
    ],
)
def test_convertible_units_in_one_column(load, files):
    dataset = load(files)
    assert (dataset.target.tolist(), dataset.units["kw"]) == (pytest.approx([2, 3, 4]), "kW")


def test_gas_and_electricity_are_not_pooled_though_they_convert(load):
    rows = [
        f"2023-{month:02}-{day},{month},{use}"
        for month in range(1, 7)
        for day, use in ((13, "90,therms"), (20, "700,kWh"))
    ]
    text = "\n".join(["date,x,use,Usage Units", *rows])
    with pytest.raises(InputError, match="different units"):
        load(text, target="use", time="date")
    assert load(text, target="use", time="date", keep='`Usage Units` == "therms"').units["use"] == "therm"


@pytest.mark.parametrize(
    "above",
    [
        "latitude,longitude,elevation,utc_offset_seconds,timezone,abbreviation\n41.0,-88.0,180.0,-3600,X/Y,X\n\n",
        "site,height,timezone\nRoof,180.0,GMT-1\n\n",
        "# Station: 12\n# Time zone: UTC-01:00\n",
        "Site,Roof\nTimezone,Atlantic/Cape_Verde\n\n",
    ],
)
def test_the_zone_above_a_table_is_used(load, above):
    files = {"m.csv": lines("kw", *range(4)), "w.csv": above + lines("x", *range(10, 16))}
    assert load(files, timezone="UTC").table["x"].tolist() == [10, 11, 12]


def test_the_unit_above_a_table_is_used(load):
    assert load("Account,12\nUOM,therms\n" + lines("x,Usage", "1,2", "3,4"), target="Usage").units == {"Usage": "therm"}


def test_a_legend_names_the_points_and_keeps_two_reports_apart(load):
    def report(first, second, value):
        return f'Key,Name,,Used\nPoint_1:,{first},,1 hour\nPoint_2:,{second},,1 hour\n""\n' + lines(
            "Point_1,Point_2", *[f"{value},{value + 1}"] * 3
        )

    files = {"a.csv": report("PLANT.KW", "AMPS", 10), "b.csv": report("ROOM", "OAT", 20)}
    assert (
        load(files, target="PLANT.KW", inputs=["OAT"]).table[["OAT", "PLANT.KW"]].to_numpy().tolist() == [[21, 10]] * 3
    )
    with pytest.raises(InputError, match=r'"PLANT.KW" in a.csv but "ROOM" in b.csv'):
        load(files, target="Point_1", inputs=["Point_2"])


def test_a_row_under_the_header_tells_repeated_names_apart(load):
    text = "time,x,x,kw\n,,quality,\n" + lines("", "1,8,5", "0,1,6", "3,8,7").split("\n", 1)[1]
    assert load(text).table["x"].tolist() == [1, 3]


@pytest.mark.parametrize(
    ("header", "cells", "first"),
    [
        ("MESS_DATUM", "202301130{}", "2023-01-13 00:00"),
        ("Tag", "2019011{}", "2019-01-10"),
        ("date,time", "20190101,{}00", "2019-01-01 00:00"),
        ("MONTH,DAY,YEAR,HOUR", "3,1,95,1{}00", "1995-03-01 10:00"),
        ("when", "1 Apr 2021 0{}:00", "2021-04-01 00:00"),
        ("YEAR,MO,DY,HR", "2020,2,3,{}", "2020-02-03 00:00"),
    ],
)
def test_compact_stamps(load, header, cells, first):
    time = load("\n".join([f"{header},kw", *(f"{cells.format(row)},5" for row in range(4))]), inputs=["weekday"]).time
    assert (time[0], time.diff().nunique()) == (pd.Timestamp(first), 1)


@pytest.mark.parametrize(
    "columns",
    [
        [f"{hour}:00" for hour in range(24)],
        [f"{hour % 24}:00" for hour in range(1, 25)],
        [f"HE{hour}" for hour in range(1, 25)],
        range(1, 25),
    ],
)
def test_a_row_per_day(load, columns):
    rows = [
        [f"2024-01-{day}", unit, *(scale * np.arange(24))]
        for day in (13, 14)
        for unit, scale in (("kWh", 1), ("kVAh", 9))
    ]
    days = pd.DataFrame(rows, columns=["Date", "Units", *columns]).assign(Total=[276, 2484] * 2)
    table = load(days.to_csv(index=False), target="kWh", inputs=["hour", "weekday"]).table
    assert (table["kWh"].tolist(), table["hour"].tolist()) == ([*range(24)] * 2, [*range(24)] * 2)
    assert table["weekday"].tolist() == [5] * 24 + [6] * 24
    assert load(days.to_csv(index=False), target="Total", inputs=["weekday"], keep='Units == "kWh"').target.sum() == 552


def workbook(path, epoch=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    book.epoch = epoch or book.epoch
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("header", [None, "Value"])
def test_a_sheet_or_a_file_per_point(load, tmp_path, header):
    points = {
        name: [[1_700_000_000 + 900 * row, (row % 5) ** power] for row in range(12)]
        for name, power in (("kw", 3), ("x", 1))
    }
    book = workbook(
        tmp_path / "b.xlsx",
        notes=[["Exported"]],
        **{name: [["log_time", header or name], *rows] for name, rows in points.items()},
    )
    files = {
        f"{name}.csv": pd.DataFrame(rows, columns=["log_time", header or name]).to_csv(index=False)
        for name, rows in points.items()
    }
    for table in (
        load(book).table,
        load(files).table,
        hvacbench.init(book, "kw", tmp_path / "c.yaml").checked.dataset.table,
    ):
        assert table["kw"].tolist() == (table["x"] ** 3).tolist() and len(table) == 12


@pytest.mark.parametrize(
    "text",
    [
        '"x" "kw"\n"1" 10 5\n"2" 20 6\n"4" 30 7\n',
        '"time";"x";"kw"\n"1";2021-01-01;10;5\n"2";2021-01-02;20;6\n"3";2021-01-03;30;7\n',
        "x,kw\n2021-01-01,10,5\n2021-01-02,20,6\n2021-01-03,30,7\n",
    ],
)
def test_a_header_without_a_cell_for_the_row_names(load, text):
    assert load(text).table[["x", "kw"]].to_numpy().tolist() == [[10, 5], [20, 6], [30, 7]]


def test_epw_hours_end_and_keep_standard_time(load):
    titles = [
        "LOCATION,X,,,,0,40,-90,-6.0,200",
        "DESIGN CONDITIONS," + "1," * 60,
        *["COMMENTS,none"] * 5,
        "DATA PERIODS,1,1,Data",
    ]
    rows = [f"1987,7,1,{hour},60,?9,{99.9 if hour == 4 else hour}" + ",1" * 28 for hour in range(1, 25)]
    meter = "time,kw\n" + "".join(f"2023-07-01 {hour:02}:00,{hour}\n" for hour in range(1, 6))
    dataset = load(
        {"m.csv": meter, "w.epw": "\n".join([*titles, *rows])},
        inputs=["dry bulb"],
        year=2023,
        timezone="America/Chicago",
    )
    assert dataset.table["dry bulb"].tolist() == dataset.target.tolist() == [1, 2, 3, 5]
    assert dataset.units["dry bulb"] == "°C"


@pytest.mark.parametrize("design_days", [["01/21", "07/21"], ["12/21", "07/21", "07/21"], []])
def test_design_days_are_not_part_of_the_year(load, design_days):
    rows = [
        f" {day}  {hour:02}:00:00,{hour},{3600 * len(day.strip('0'))}"
        for day in [*design_days, "01/13", "01/14"]
        for hour in range(1, 25)
    ]
    dataset = load("\n".join(["Date/Time,x,Meter [J](Hourly)", *rows]), target="Meter", year=2023, resample="1D")
    assert dataset.time.dt.strftime("%Y-%m-%d").tolist() == ["2023-01-13", "2023-01-14"]
    assert dataset.target.tolist() == [24 * 14400] * 2


def test_gbk(load):
    assert (
        load(
            {"a.csv": "建筑面积(㎡),用電量\n1,2\n3,4\n".encode("gbk")}, target="用電量", inputs=["建筑面积"]
        ).target.sum()
        == 6
    )


def test_the_1904_epoch(load, tmp_path):
    day = dt.datetime(2024, 1, 13)
    rows = [
        ["date", "clock", "serial_date", "kw"],
        [day, dt.time(23), 43842, 1],
        [day, dt.timedelta(hours=24), 43843, 2],
    ]
    book = workbook(tmp_path / "b.xlsx", CALENDAR_MAC_1904, log=rows)
    assert load(book, inputs=["hour"], time=["date", "clock"]).time.tolist() == [
        day.replace(hour=23),
        day.replace(day=14),
    ]
    assert load(book, inputs=["hour"], time="serial_date").time[0] == day


def test_a_formula_with_no_saved_value(load, tmp_path):
    book = workbook(tmp_path / "b.xlsx", log=[["x", "y", "kw"], [1, 2, 3], [2, 3, "=A3+B3"], [4, 5, "=A4+B4"]])
    with pytest.raises(InputError, match=r'row 3, column "kw" holds a formula with no saved value'):
        load(book)
    assert load(book, target="y").target.tolist() == [2, 3, 5]


@pytest.mark.parametrize("is_swapped", [True, False])
def test_date_order_repairs_dates_that_were_all_swapped(load, tmp_path, is_swapped):
    months = [(year, month) for year in (2021, 2022) for month in range(1, 13)]
    rows = [
        [dt.datetime(year, 1, month) if is_swapped else dt.datetime(year, month, 1), 1, month] for year, month in months
    ]
    time = load(workbook(tmp_path / "b.xlsx", bills=[["date", "x", "kw"], *rows]), time="date", date_order="dmy").time
    assert time.tolist() == pd.date_range("2021-01-01", periods=24, freq="MS").tolist()
