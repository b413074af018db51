import json
import re

import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench.plant import simulate_chiller

SEVEN = ["load_kw", "chw_supply_c", "chw_return_c", "chw_flow_m3_h", "cw_supply_c", "cw_return_c", "cw_flow_m3_h"]


def test_init_leaves_out_what_is_unfair_and_says_why(cli, tmp_path):
    plant = simulate_chiller(120)
    extras = {"No.": range(1, 121), "cop": plant["load_kw"] / plant["total_kw"], "pump_kw": plant["total_kw"] ** 0.5}
    plant.assign(**extras, note=[1.5, "see log", *range(118)]).to_csv(tmp_path / "my plant.csv", index=False)
    done = cli("init", "my plant.csv", "--target", "TOTAL KW")
    assert done.returncode == 0
    assert 'hvacbench run "my plant.yaml"' in done.stderr
    text = (tmp_path / "my plant.yaml").read_text(encoding="utf-8")
    for reason in ("row counter.*: No.", "an efficiency.*: cop", "part of the target: pump_kw", '"see log"'):
        assert re.search(reason, text.replace("\n  #", ""))
    report = json.loads(cli("check", "my plant.yaml", "--json").stdout)
    assert (report["inputs"], report["rows"]["used"], report["simulated"]) == (SEVEN, 120, True)
    assert [split["protocol"] for split in report["splits"]] == ["kfold", "holdout", "blocked", "beyond"]

    again = cli("init", "my plant.csv", "--target", "load_kw")
    assert (again.returncode, "already exists" in again.stderr) == (2, True)
    assert (tmp_path / "my plant.yaml").read_text(encoding="utf-8") == text


def test_a_draft_runs_whatever_the_names(tmp_path):
    names = ["on", "a: b # c", "1e3", "=SUM(A1)", "温度 'x' \"y\"", "null"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 7)), columns=[*names, "y"])
    frame.to_csv(tmp_path / "odd.csv", index=False)
    draft = hvacbench.init(tmp_path / "odd.csv", "y", tmp_path / "configs" / "odd.yaml")
    assert "path: ../odd.csv" in draft.text
    checked = hvacbench.check(draft.path)
    assert checked.dataset.table.equals(frame)
    assert not checked.splits.empty


def test_init_finds_the_group_and_differences_a_meter(tmp_path):
    rng = np.random.default_rng(0)
    time, use = pd.date_range("2024-01-01", periods=60), rng.integers(50, 90, 60)
    meters = [pd.DataFrame({"day": time, "hall": hall, "t": rng.random(60), "kWh": use.cumsum()}) for hall in "ab"]
    pd.concat(meters).to_csv(tmp_path / "a.csv", index=False)
    dataset = hvacbench.init(tmp_path / "a.csv", "kWh", tmp_path / "a.yaml").checked.dataset
    assert dataset.settings.group == "hall"
    assert dataset.target.tolist() == use[1:].tolist() * 2


def test_init_names_its_own_option_for_an_open_date_order(cli, tmp_path):
    (tmp_path / "a.csv").write_text("time,x,kw\n01/02/2024,1,2\n02/02/2024,5,3\n", encoding="utf-8")
    refused = cli("init", "a.csv", "--target", "kw")
    assert (refused.returncode, "--date-order" in refused.stderr, (tmp_path / "a.yaml").exists()) == (2, True, False)
    assert cli("init", "a.csv", "--target", "kw", "--date-order", "dmy").returncode == 0


def test_the_export_keeps_names_and_digits_but_holds_no_formula(cli, tmp_path):
    text = "Flow (gpm),use,kw\n0.30000000000000004,=1+1,2\n2,lab,3\n"
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    (tmp_path / "a.yaml").write_text("data: {path: a.csv, target: kw, inputs: [flow, use]}", encoding="utf-8")
    done = cli("check", "a.yaml", "--export", "b.csv")
    assert (done.returncode, "too few rows" in " ".join(done.stdout.split())) == (0, True)
    assert (tmp_path / "b.csv").read_text(encoding="utf-8") == "flow,use,kw\n0.30000000000000004,'=1+1,2\n2,lab,3\n"
    assert cli("check", "a.yaml", "--export", "a.csv").returncode == 2
    assert (tmp_path / "a.csv").read_text(encoding="utf-8") == text


def test_the_nist_files_give_the_reference_rows(root, real_data):
    table = hvacbench.check(root / "configs/ibal.yaml", real_data / "ibal-raw").dataset.table
    reference = pd.read_csv(real_data / "plants/ibal.csv")
    reference = reference[reference["test_day"].isin(table["test_day"])]
    assert table["test_day"].tolist() == reference["test_day"].tolist()
    assert len(table) == 494
    np.testing.assert_allclose(table[[*SEVEN, "total_kw"]], reference[[*SEVEN, "total_kw"]], rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "target", "rows", "total", "last"),
    [
        ("utility-hourly-dst.csv", "Consumption", 721, 817.415, "2022-11-30 23:00:00"),
        ("trend-report-legend.csv", "Point_1", 4, 744.0, "2025-07-14 10:00:00"),
        ("summary-footer.csv", "总功率", 3, 1187.0, "2025-08-02 00:00:00"),
        ("niagara-boiler-plant.csv", "Boiler1_FireRate_value", 2976, None, "2023-01-31 23:45:00-06:00"),
        ("hobo-logger.csv", "Temp", 1000, None, "2017-02-23 16:00:00-08:00"),
        ("chinese-headers.xlsx", "送风温度", 6, None, "2022-07-29 11:54:00"),
        ("monthly-bills.csv", "Usage (Mcf)", 124, None, "2026-04-01 00:00:00"),
        ("gas-semicolon.csv", "Volume", 57, None, "2022-01-12 15:00:00"),
        ("metasys-long.csv", "KW_Total.Main-kW", 10, None, "2016-01-26 04:45:00"),
    ],
)
def test_real_exports_need_no_clean_up(real_data, tmp_path, name, target, rows, total, last):
    order = {"date_order": "dmy"} if name.startswith(("gas", "metasys")) else {}
    draft = hvacbench.init(real_data / "exports" / name, target, tmp_path / "a.yaml", **order)
    dataset = hvacbench.check(draft.path).dataset
    assert (len(dataset.table), str(dataset.time.max())) == (rows, last)
    assert total is None or dataset.target.sum() == pytest.approx(total)


def test_real_files_join_as_pandas_merges_them(real_data, load):
    paths = [real_data / f"buildings/retrofit-daily-{name}.csv" for name in ("kwh", "temp")]
    merged = pd.merge(*map(pd.read_csv, paths))
    np.testing.assert_allclose(
        load(paths, target="eload", inputs=["temp"]).table[["eload", "temp"]], merged.iloc[:, 1:]
    )
