import re
import runpy

import pandas as pd
import pytest


def test_the_committed_tables_are_what_the_simulators_give(root, tmp_path):
    runpy.run_path(str(root / "data" / "generate.py"))["write_tables"](tmp_path)
    for name in ["chiller.csv", "building.csv", "planned-building.csv", "retrofit.csv"]:
        committed = pd.read_csv(root / "data" / name)
        pd.testing.assert_frame_equal(committed, pd.read_csv(tmp_path / name), rtol=0, atol=0.011)
        assert set(committed["source"]) == {"simulated"}


def test_the_readme_gives_the_chiller_tables_statistics(root):
    readme = (root / "data" / "README.md").read_text(encoding="utf-8")
    stated = dict(re.findall(r"\| `(\w+)` \| Zhu .*\n\| \| simulated \| (.*) \|", readme))
    table = pd.read_csv(root / "data" / "chiller.csv").select_dtypes("number")
    assert list(stated) == list(table.columns)
    for column, cells in stated.items():
        measured = table[column].agg(["mean", "std", "min", "max"])
        assert [float(cell) for cell in cells.split("|")] == pytest.approx(list(measured), abs=0.051), column
