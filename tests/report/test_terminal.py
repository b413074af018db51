import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len

from hvacbench.common import number
from hvacbench.report.cells import cells_of
from hvacbench.report.document import Document, Section, Table, Text
from hvacbench.report.terminal import print_document


def document_of(*blocks, simulated=False):
    return Document("Title", [Section("Section", blocks)], simulated)


def shown(frame):
    return Table("t", "Table", frame, in_terminal=True)


def test_shows_findings_and_marked_tables_only(capsys):
    hidden = Table("h", "Hidden", pd.DataFrame({"x": [1]}))
    texts = [Text("Headline", "lead"), Text("Careful", "warning"), Text("Detail")]
    print_document(document_of(*texts, hidden, shown(pd.DataFrame({"x": [np.nan]})), simulated=True))
    out = capsys.readouterr().out
    assert all(word in out for word in ("Headline", "Warning: Careful", "Simulated", "undefined"))
    assert "Detail" not in out and "Hidden" not in out


def test_a_wide_table_fits_80_columns_with_every_number_whole(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    numbers = {f"a rather long header {index}": [1_234_560.0 + index] for index in range(10)}
    print_document(document_of(shown(pd.DataFrame({"name": ["冷冻水" * 30], **numbers, "words": ["word " * 50]}))))
    out = capsys.readouterr().out
    assert max(map(cell_len, out.splitlines())) <= 80
    assert all(f"1,234,56{index}" in out for index in range(10))
    assert out.count("word") == 51


def test_names_stay_text(capsys, awkward):
    print_document(document_of(Text("[bold]\x1b[2J:smile:", "lead"), shown(pd.DataFrame({"[red]": awkward}))))
    out = capsys.readouterr().out
    assert all(name in out for name in [*awkward, "[red]", r"[bold]\x1b[2J:smile:"])
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("encoding", "expected"), [("ascii", r"R2 +/- \u51b7"), ("cp1252", r"R² ± \u51b7"), ("gbk", "R2 ± 冷")]
)
def test_a_legacy_console_gets_what_it_can_show(monkeypatch, encoding, expected):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    print_document(document_of(Text("R² ± 冷", "lead"), shown(pd.DataFrame({"R² ± 冷": [1.5]}))))
    assert sys.stdout.buffer.getvalue().decode(encoding).count(expected) == 2


def test_printing_does_not_load_matplotlib():
    code = "import sys, hvacbench.report.terminal, hvacbench.report.plotting; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.012345, "0.01235"),
        (12.345, "12.35"),
        (123456.7, "123,457"),
        (0, "0"),
        (2e-9, "2.00e-09"),
        (np.inf, "undefined"),
    ],
)
def test_number(value, text):
    assert number(value) == text


def test_a_small_number_among_large_ones_keeps_its_digits():
    frame = pd.DataFrame({"x": [25000.5, 30000.5, 0.0123, "failed", 41000.0], "year": 2024})
    mixed, years = cells_of(shown(frame)).columns
    assert mixed.cells[2:] == ["0.0123", "failed", "41,000"]
    assert years.cells[0] == "2024"


@pytest.mark.parametrize("seed", range(25))
def test_no_number_is_cut_or_wrapped_in_any_table_on_any_console(capsys, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setenv("COLUMNS", str(width := rng.choice([20, 60, 80])))
    frame = pd.DataFrame()
    for index in range(rng.integers(1, 12)):
        header = " ".join(["h" * rng.integers(1, 15)] * rng.integers(1, 5)) + chr(97 + index)
        frame[header] = rng.normal(size=2) * 1e6 if rng.random() < 0.6 else ["冷x " * rng.integers(1, 20), "x"]
    print_document(document_of(shown(frame)))
    out = capsys.readouterr().out
    numbers = {cell for column in cells_of(shown(frame)).columns if column.numeric for cell in column.cells}
    assert numbers <= set(out.split())
    assert out.count("冷") >= frame.iloc[0].astype(str).str.count("冷").sum()
    assert max(map(cell_len, out.splitlines())) <= max(width, 50)
