import datetime as dt
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hvacbench import InputError
from hvacbench.reading import delimited

HEADER = "time,x,kw\n"
ROWS = "2024-01-13 00:00,-1.5,1200.25\n2024-01-13 01:00,2,30\n2024-01-13 02:00,3.25,0\n"
CLEAN = HEADER + ROWS
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(" ", "T").replace(",", "   "),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200.25", '"1,200.25"'),
    "accountant's minus": CLEAN.replace("-1.5", "(1.5)"),
    "typographic digits": CLEAN.replace("-1.5", "−１.５"),
    "separator line": "sep=;\n" + EUROPEAN,
    "titles": "Plant log\nSite,HQ\nFrom,2024-01-13\nPoints,2,of 40\n\n" + CLEAN,
    "group row": "When,Chiller 1,\n" + CLEAN,
    "units row": HEADER + ",°C,kW\n" + ROWS,
    "logger's header": 'TOA5,Plant,CR1000\ntime,x,kw\nTS,Deg C,kW\n"",Avg,Avg\n' + ROWS,
    "names as words": " Time ,X (°C),KW\n" + ROWS,
    "units in cells": HEADER + ROWS.replace("\n", " kW {ok}\n"),
    "summaries": CLEAN + "\nTotal,3.75,1230.25\nDurchschnitt,1.25,410.08\nRows:,3\n*** End ***\n,,\n",
    "pages": CLEAN.replace("30\n", "30\nSubtotal,0.5,1230.25\n\nPage 2\n" + HEADER),
    "newest first": HEADER + "".join(ROWS.splitlines(keepends=True)[::-1]),
    "trailing separators": HEADER + ROWS.replace("\n", ",\n"),
    "short rows": "time,x,kw,event\n" + ROWS.replace("30\n", '30,"filter, changed\nby night shift"\n'),
}


def assert_clean(dataset):
    assert dataset.table["x"].tolist() == [-1.5, 2, 3.25]
    assert dataset.target.tolist() == [1200.25, 30, 0]
    assert dataset.time.tolist() == list(pd.date_range("2024-01-13", periods=3, freq="h"))


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_as_users_save_it_reads_like_a_clean_one(load, text):
    assert_clean(load(text, time="time"))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Temp (°C)", code) for code in ("utf-8", "utf-16", "cp1252")]
    + [("冷冻水流量", "gbk"), ("Kälte (m³)", "cp1252"), ("°C €", "utf-8"), ("Mië Mîdü 👩‍🔬", "utf-8")],
)
def test_encodings(load, name, encoding):
    assert load({"a.csv": CLEAN.replace("x", name).encode(encoding)}, inputs=[name]).table[name][0] == -1.5


@pytest.mark.parametrize(("name", "encoding"), [("Θερμοκρασία", "cp1253"), ("外気温度", "cp932"), ("Расход", "cp1251")])
def test_a_garbled_header_is_shown_with_the_encoding_setting(load, name, encoding):
    files = {"a.csv": CLEAN.replace("x", name).encode(encoding)}
    with pytest.raises(InputError, match=r"time, .*data\.encoding"):
        load(files, inputs=[name])
    assert len(load(files, inputs=[name], encoding=encoding).table) == 3


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


CELLS = [[dt.datetime(2024, 1, 13, hour), x, kw] for hour, x, kw in [(0, -1.5, 1200.25), (1, 2, 30), (2, 3.25, 0)]]


def test_the_sheet_is_found_or_named(load, tmp_path):
    header = ["time", "x", "kw"]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], Log=[["Title"], header, *CELLS], Old=[header, CELLS[1]])
    assert_clean(load(path, time="time"))
    assert load(path, sheet="old").target.tolist() == [30]
    with pytest.raises(InputError, match=r'no sheet "Logg".*Did you mean "Log"'):
        load(path, sheet="Logg")


@pytest.mark.parametrize("names", ["ABC", "123"])
def test_a_workbook_with_no_header_is_read_by_position(load, tmp_path, names):
    dataset = load(workbook(tmp_path / "a.xlsx", Log=CELLS), time=names[0], inputs=[names[1]], target=names[2])
    assert dataset.target.tolist() == [1200.25, 30, 0]


def test_old_excel_and_parquet(load, tmp_path):
    assert_clean(load(Path(__file__).with_name("log.xls"), time="time"))
    pd.DataFrame(CELLS, columns=["time", "x", "kw"]).assign(tags=[[1]] * 3).to_parquet(tmp_path / "a.parquet")
    assert_clean(load(tmp_path / "a.parquet", time="time"))


def test_no_data_is_counted_and_never_zero(load, found):
    dataset = load("x,kw\n1,Data Loss\n2,#N/A\n3,\n4,-2\n5,0\n6,inf\n7,5 {down}\n8,geen\n,9\n", missing="geen")
    assert dataset.target.tolist() == [-2, 0]
    assert dataset.account.dropped == {"missing kw": 6, "missing x": 1}
    assert '"Data Loss" (1)' in found(dataset, "no_data")


def test_states_are_one_and_zero_but_off_among_readings_is_not(load):
    assert load("x,kw\nON,1\noff,2\nRunning,3\n").table["x"].tolist() == [1, 0, 1]
    with pytest.raises(InputError, match='line 3, column "x": "OFF"'):
        load("x,kw\n5.5,1\nOFF,2\n7,3\n")


def test_a_comma_before_three_digits_is_never_guessed(load):
    assert load("x;kw\n1;5,445\n2;6,120\n").target.tolist() == [5.445, 6.12]
    assert load('x,kw\n1,"5,445"\n2,980\n').target.tolist() == [5445, 980]
    with pytest.raises(InputError, match=r"line 2.*data\.decimal"):
        load('x,kw\n1,"5,445"\n2,"6,120"\n')
    assert load('x,kw\n1,"5,445"\n2,"6,120"\n', decimal=",").target.tolist() == [5.445, 6.12]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,kw\n1,2\n\n2,about 3\n3,4\n", r'data.target: log.csv, line 4, column "kw": "about 3".*data.missing'),
        ("x,kw\nabc,2\n2,3\n3,4\n", 'line 2, column "x": "abc"'),
        ("x,kw\n1,2\n2,3\n3x,4\n", 'line 4, column "x": "3x"'),
        ("x,kw\n1,2 kW\n2,3 kW\n3,4 kWh\n", "line 4.*is in kWh, but earlier values are in kW"),
        ("x,kw\n1,2\n2,3,5\n3,4\n", "line 3 has more cells"),
        ('x,kw,note\n1,2,"a\n2,3,b\n3,4,c\n', "line 2: a quote is opened"),
        ('x,kw,note\n1,2,a\n2,3,"b\n3,4,c\n', "line 3: a quote is opened"),
        ("x,kw,kw\n1,2,3\n", 'could be "kw" .column B. and "kw" .column C.'),
        ("xx,kw\n1,2\n", 'data.inputs: no column "x" in log.csv. Did you mean "xx"'),
        ("x,kw\n", "no rows"),
        ("", "is empty"),
        ("<html><table></table></html>", "web page"),
        ("PK\x03\x04 cut short", "cannot be read as a workbook"),
        ("x," * 6000 + "kw\n", "limit is 5,000"),
        ("x" * 1_100_000, "over the limit"),
    ],
    ids=lambda text: text[:25],
)
def test_bad_files_get_the_place_and_the_cause(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_repeated_names_are_told_apart_by_the_row_above(load):
    text = "time,CH1,,CH2,\n,power,flow,power,flow\n2024-01-13,1,2,3,4\n2024-01-14,5,6,7,8\n"
    assert load(text, target="CH2 power", inputs=["CH1 flow"], time="time").target.tolist() == [3, 7]


def test_a_total_with_no_label_and_a_table_above_are_not_data(load):
    dataset = load("Name,Min,Max\nx,5,7\nkw,2,4\n\nn,x,kw\n1,5,2\n2,6,3\n3,7,4\n,18,9\n")
    assert (dataset.target.tolist(), dataset.account.dropped) == ([2, 3, 4], {"summary row": 1})


def test_words_are_a_category_but_not_among_readings(load):
    assert load("x,kw\nOn,1\nOff,2\nAuto,3\nOn,3\n").coding.levels == {"x": ("Auto", "Off", "On")}
    with pytest.raises(InputError, match='line 3, column "x": "Weg"'):
        load("x,kw\n1,1\nWeg,2\nWeg,3\n2.5,3\nWeg,3\n")


def test_labels_have_one_spelling(load):
    dataset = load("x,kw\nOffice,1\n office.,2\nOffice,3\nlab,4\nunknown,5\n")
    assert dataset.coding.levels == {"x": ("lab", "Office", "unknown")}
    assert dataset.features["x=Office"].tolist() == [1, 1, 1, 0, 0]


def test_units_come_from_headers_rows_cells_and_names(load):
    text = "a (deg F),b,c,flow_m3_h,kw\n,psi,,,\n1,2,3 gpm,4,5\n"
    dataset = load(text, inputs=["a", "b", "c", "flow_m3_h"], units={"kw": "MW"})
    assert dataset.units == {"a": "°F", "b": "psi", "c": "gpm", "flow_m3_h": "m³/h", "kw": "MW"}


def test_brackets_in_real_names_are_not_globs(load):
    files = {"site [1]/a [2].csv": CLEAN, "site [1]/b.csv": CLEAN}
    assert len(load(files, path="site [1]/a [2].csv").table) == 3
    assert len(load(files, path="site [1]/*.csv").table) == 6


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.integers(0, 2**31), st.sampled_from([",", ";"]), st.sampled_from(["", "No Data", "nan"]))
def test_blocks_change_no_value_and_no_line_number(load, monkeypatch, seed, separator, blank):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 700)
    monkeypatch.setattr(delimited, "HEAD_ROWS", 20)
    rng = np.random.default_rng(seed)
    values, gone = rng.normal(0, 1e3, 150).tolist(), rng.random(150) < 0.02
    cells = [
        blank if out else repr(v).replace(".", ",."[separator == ","]) for v, out in zip(values, gone, strict=True)
    ]
    text = f"x{separator}kw\n" + "".join(f"{n}{separator}{c}\n" + "\n" * (n == 99) for n, c in enumerate(cells))
    assert load(text + "End of report\n").target.tolist() == np.array(values)[~gone].tolist()
    with pytest.raises(InputError, match="line 153,"):
        load(f"{text}1{separator}oops\n2{separator}3\n")


def test_a_name_that_starts_with_a_tilde_is_no_home_folder(load):
    assert len(load({"~log.csv": CLEAN}).table) == 3
