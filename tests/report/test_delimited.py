import codecs
import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hvacbench.common import InputError
from hvacbench.report.delimited import write_csv, write_csv_chunks


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=20))
def test_numbers_read_back_exactly(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    write_csv(pd.DataFrame({"row": range(len(values)), "x": values}), path)
    np.testing.assert_array_equal([float(x or "nan") for _, x in rows_of(path)[1:]], values)


@given(st.lists(st.text(), min_size=1, max_size=10))
def test_text_reads_back_with_at_most_an_apostrophe(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.csv"
    write_csv(pd.DataFrame({"row": 0, "text": texts}), path)
    for (_, cell), text in zip(rows_of(path)[1:], texts, strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.lstrip(" ").startswith(("=", "@", "\t", "\r"))


def test_formulas_become_text_and_signed_numbers_stay(tmp_path):
    texts = ["=1+1", "+SUM(A1)", "-2+3", "@x", " =1", "-5.2", "-5,2", "+1e-3"]
    write_csv(pd.DataFrame({"=head": texts, "mixed": [-1.5, "=2"] * 4}), tmp_path / "t.csv")
    first, second = zip(*rows_of(tmp_path / "t.csv"), strict=True)
    assert first == ("'=head", "'=1+1", "'+SUM(A1)", "'-2+3", "'@x", "' =1", "-5.2", "-5,2", "+1e-3")
    assert second[1:3] == ("-1.5", "'=2")


def test_ascii_has_no_byte_order_mark(tmp_path):
    write_csv(pd.DataFrame({"model": ["ann"], "r2": [0.5], "ok": [True]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == b"model,r2,ok\nann,0.5,True\n"


def test_chinese_in_a_late_chunk_still_gets_the_mark_for_excel(tmp_path):
    write_csv_chunks((pd.DataFrame({"name": [name]}) for name in ("a", "冷机")), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == codecs.BOM_UTF8 + "name\na\n冷机\n".encode()


def test_a_chunk_of_midnights_is_spelt_like_the_others(tmp_path):
    times = pd.DataFrame({"t": pd.to_datetime(["2024-01-01 23:00", "2024-01-02 00:00"])})
    times["zoned"] = times.t.dt.tz_localize("Asia/Shanghai")
    write_csv_chunks([times[:1], times[1:]], tmp_path / "t.csv")
    assert rows_of(tmp_path / "t.csv")[2] == ["2024-01-02 00:00:00", "2024-01-02 00:00:00+08:00"]


def test_other_column_types_and_their_gaps(tmp_path):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None], "Int64"),
            "kind": pd.Categorical(["=a", None]),
            "t": pd.to_datetime(["2024-01-01 00:00:00.25", None]),
            "empty": [None, None],
        }
    )
    write_csv(frame, tmp_path / "t.csv")
    assert rows_of(tmp_path / "t.csv")[1:] == [["1", "'=a", "2024-01-01 00:00:00.250000", ""], [""] * 4]


def test_a_failure_midway_leaves_the_earlier_file(tmp_path):
    def chunks():
        yield pd.DataFrame({"x": [1]})
        raise InputError("bad row")

    (tmp_path / "t.csv").write_bytes(b"earlier")
    with pytest.raises(InputError):
        write_csv_chunks(chunks(), tmp_path / "t.csv")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
