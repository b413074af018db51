"""Layouts in which a reading could land in the wrong column, row or moment without any error."""

import datetime as dt

import openpyxl
import pytest

from hvacbench.common import InputError
from hvacbench.config.data import DataSettings
from hvacbench.dataset import RowStream
from hvacbench.reading import Precedent

PAIRS = "{}\n2024-01-01 01:00,10,2024-01-01 00:00,1\n2024-01-01 02:00,20,2024-01-01 01:00,2\n,,2024-01-01 02:00,3\n"
SCATTER = [(3, 10), (9, 31), (4, 17), (7, 22), (1, 8), (8, 29), (2, 5), (6, 26), (5, 13), (5, 19)]


def rows_of(dataset):
    return dataset.table.iloc[:, -2:].to_numpy().tolist()


def stamps_of(dataset):
    return [f"{stamp:%Y-%m-%d %H:%M%z}" for stamp in dataset.time]


@pytest.fixture
def workbook(tmp_path):
    def save(*rows):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


@pytest.mark.parametrize("header", ["Time,x,Time,kw", "Time,x,Time.1,kw", "x time,x,kw time,kw"])
@pytest.mark.parametrize("name", ["x", "column B"])
def test_points_with_their_own_time_columns_are_joined(load, header, name):
    assert rows_of(load({"kw.csv": PAIRS.format(header)}, inputs=[name])) == [[10, 2], [20, 3]]


def test_other_dates_of_one_table_are_not_joined_on(load):
    assert rows_of(load(PAIRS.format("Paid,x,Read,kw"))) == [[10, 1], [20, 2]]


def test_rows_of_different_moments_are_not_streamed(tmp_path):
    (tmp_path / "a.csv").write_text(PAIRS.format("Time,x,Time,kw"), encoding="utf-8")
    with pytest.raises(InputError, match="a time column for each point"):
        RowStream(DataSettings(path=tmp_path / "a.csv", target="kw", inputs=["x"]), Precedent({}))


@pytest.mark.parametrize("header", ["% x y kw", "# x y kw", "x (C)  y [%]  kw"])
def test_a_header_parted_by_spaces_stays_over_its_columns(load, header):
    assert rows_of(load(f"{header}\n1 2 3\n4 5 6\n")) == [[1, 3], [4, 6]]


def test_a_name_with_a_space_cannot_shift_the_others(load):
    with pytest.raises(InputError, match="line 1 has more names"):
        load("outdoor temp x kw y\n1 2 3 4\n4 5 6 7\n")


def test_tabs_with_decimal_commas(load):
    assert rows_of(load("x\tkw\n17,8\t163,400\n28,8\t209,300\n")) == [[17.8, 163.4], [28.8, 209.3]]


@pytest.mark.parametrize("second", ["time,kw,x,y", "time,x,flow,y"])
def test_a_second_table_with_other_columns_is_refused(load, second):
    with pytest.raises(InputError, match="line 4 starts a table"):
        load(f"time,x,kw,y\n2024-01-01,1,2,3\n2024-01-02,1,2,3\n{second}\n2024-01-03,2,1,3\n")


@pytest.mark.parametrize(("header", "gap"), [("time", " "), ("date,time", ",")])
def test_daily_subtotals_are_no_readings(load, header, gap):
    text = "".join(f"2024-01-{day}{gap}{row}\n" for day in (14, 15) for row in ("00:00,1,2", "12:00,3,4", "Total,4,6"))
    later = "".join(f"2024-01-16{gap}00:{minute:02},0,0\n" for minute in range(40))
    dataset = load(f"{header},x,kw\n{text}{later}")
    assert (dataset.target.sum(), dataset.account.dropped) == (12, {"summary row": 2})


@pytest.mark.parametrize("foot", [[(5, 18)], [(50, 180), (5, 18)], [(5, 18), (50, 180)]])
def test_unlabelled_means_and_sums_at_the_foot(load, workbook, foot):
    assert load(workbook(["x", "kw"], *SCATTER, [], *foot)).target.sum() == 180


@pytest.mark.parametrize("last", [(5, 19), (6, 18)])
def test_a_last_row_that_is_the_mean_of_one_column_is_a_reading(load, workbook, last):
    assert len(load(workbook(["x", "kw"], *SCATTER, last)).table) == 11


def test_a_header_with_cells_merged_down_and_across(load, workbook):
    path = workbook(["No", "Weather", None, "kw"], [None, "temp", "x", None], [1, 2, 3, 4], [2, 5, 6, 7])
    assert rows_of(load(path)) == [[3, 4], [6, 7]]


def test_a_workbook_s_true_numbers_say_nothing_of_its_text(load, workbook):
    mixed = workbook(["x", "kw"], [1.5, "163,4"], [2.5, 1.234], [3.5, "1.234"], [4.5, 2.5])
    assert load(mixed).target.tolist() == [163.4, 1.234, 1234, 2.5]
    unclear = workbook(["x", "kw"], [1.234, "163,400"], [2.5, "209,300"])
    with pytest.raises(InputError, match=r"data\.decimal"):
        load(unclear)
    assert rows_of(load(unclear, decimal=",")) == [[1.234, 163.4], [2.5, 209.3]]


def test_a_date_written_once_stands_while_the_clock_runs_on(load, workbook):
    days = [dt.date(2024, 3, 1), None, dt.date(2024, 3, 2), None, None]
    rows = [[day, dt.time(hour), 1, hour] for day, hour in zip(days, [8, 9, 8, 9, 7], strict=True)]
    dataset = load(workbook(["Date", "Time", "x", "kw"], *rows), time=["Date", "Time"])
    assert stamps_of(dataset) == [f"2024-03-0{day} 0{hour}:00" for day in (1, 2) for hour in (8, 9)]
    assert dataset.account.dropped == {"missing time": 1}


@pytest.mark.parametrize(
    ("header", "cells", "stamp"),
    [
        ("Time,Date", "15:30,2024-03-14", "2024-03-14 15:30"),
        ("Day,Month,Year", "4,3,2024", "2024-03-04 00:00"),
        ("Time", "2024-03-14 오후 3:30:00", "2024-03-14 15:30"),
        ("Time", "2024/03/14 午前 12:30", "2024-03-14 00:30"),
        ("Time", "2024-03-14T15:30:00-04:00 New_York", "2024-03-14 15:30-0400"),
    ],
)
def test_time_columns(load, header, cells, stamp):
    assert stamps_of(load(f"{header},x,kw\n{cells},1,2\n", time=header.split(","))) == [stamp]


@pytest.mark.parametrize("clocks", [(23, 24, 25), (45, 75, 105)])
def test_numbered_hours_and_minutes_are_not_taken_for_hhmm(load, clocks):
    with pytest.raises(InputError, match="no such time of day"):
        load("Date,Hour,x,kw\n" + "".join(f"2024-11-03,{clock},1,2\n" for clock in clocks), time=["Date", "Hour"])


def test_yearly_rows_are_not_taken_for_days(load):
    with pytest.raises(InputError, match="date_order"):
        load("time,x,kw\n31/12/19,1,2\n31/12/20,2,3\n31/12/21,3,4\n", time="time")


def test_a_log_whose_every_date_excel_swapped_is_pointed_out(load, found):
    rows = "".join(f"2024-0{month}-03 {hour:02}:00,1,2\n" for month in (1, 2, 3) for hour in range(24))
    assert "day 3 of a month" in found(load(f"time,x,kw\n{rows}", time="time"), "swapped_dates")


def test_the_c_runtime_s_words_for_no_number(load):
    assert rows_of(load("x,kw\n1,2\n2,-1.#IND\n3,1.#QNAN0\n4,5\n")) == [[1, 2], [4, 5]]


def test_derive_may_be_a_list(load):
    assert load("x,y\n1,2\n3,4\n", derive=[{"z": "x + y"}, {"kw": "2 * z"}]).target.tolist() == [6, 14]


def test_numbers_too_large_to_square_are_refused(load):
    with pytest.raises(InputError, match=r'line 2, column "kw".*limit of 1e\+30'):
        load("x,kw\n1,1e300\n2,2e300\n")
    with pytest.raises(InputError, match=r"data.derive.kw.*limit of 1e\+30"):
        load("x,y\n1,100\n2,200\n", derive={"kw": "exp(y)"})
    assert load("x,kw\n1,5\n2,6\n3,3.4e38\n4,7\n").target.tolist() == [5, 6, 7]
