"""Each export is run by the program that it is for, and compared with `predict`. All rows are simulated."""

import json
import re
import shutil
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import openpyxl
import pandas as pd
import pytest

import hvacbench
from hvacbench import InputError
from hvacbench.models import LEAF, Forest
from hvacbench.reading import spelt_as

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "saved"
STORED = {f"{path.parent.name}-{path.stem}": path for path in sorted(FIXTURES.glob("format-*/*.model"))}
FORMULAS = [name for name in STORED if name.endswith(("linear", "ann", "gordon-ng", "doe2"))]
ENSEMBLES = [name for name in STORED if "ensemble" in name]
LINEAR, DOE2 = STORED["format-2-linear"], STORED["format-2-doe2"]
AWKWARD = ["=1+1", "t0", '冷量 "#1"; !', "@shift"]


def fitted(name, rows, **data):
    data = {
        "path": rows,
        "target": "total_kw",
        "inputs": [name for name in rows if name not in ("total_kw", "timestamp")],
    } | data
    validation = {"protocols": ["holdout"], "repeats": 1}
    return hvacbench.fit({"name": "A, b; !\nc", "data": data, "models": [name], "validation": validation}, jobs=1)


def trial_rows(model, count=200):
    """Training rows, then rows scattered to far beyond them, a few with an unknown level."""
    table, rng = (
        model.rows.table(model.coding).astype(dict.fromkeys(model.card.levels, "str")),
        np.random.default_rng(0),
    )
    strays = table.sample(count, replace=True, random_state=0)
    for name in table:
        if name in model.card.levels:
            strays[name] = np.where(rng.random(count) < 0.1, "unheard of", strays[name])
        else:
            strays[name] += rng.normal(size=count) * np.ptp(table[name]) * rng.choice([0.01, 0.3, 3], count)
    return pd.concat([table.head(4 * count), strays], ignore_index=True)


def by_onnxruntime(model, rows, folder):
    path = hvacbench.export(model, folder / "model.onnx").path
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    assert [port.name for port in session.get_inputs()] == list(model.coding.inputs)
    feed = {name: rows[name].to_numpy(object if name in model.card.levels else float) for name in model.coding.inputs}
    return session.run(["predicted"], feed)[0]


def assert_onnx_agrees(model, folder):
    rows = trial_rows(model)
    expected = model.estimate(rows)["predicted"]
    np.testing.assert_allclose(by_onnxruntime(model, rows, folder), expected, rtol=1e-9, atol=1e-9, strict=True)


@pytest.fixture(scope="module")
def awkward(log):
    """Models of a table whose names and levels look like formulas, with a constant input and a negative target."""
    rows = log[["load_kw", "cw_supply_c"]][:200].set_axis(AWKWARD[:2], axis=1)
    rows[AWKWARD[2]], rows[AWKWARD[3]] = 5.0, np.resize(["=A1", 'a"b', "*", "007", "夜"], 200)
    rows["total_kw"] = log["total_kw"][:200] - 20 + np.resize([0, 1, 2, 3, 4], 200)
    return {
        name: fitted(choice, rows, categorical=AWKWARD[3:])
        for name, choice in {"linear": "linear", "bp": {"bp": {"epochs": 5}}}.items()
    }


@pytest.fixture(scope="module")
def chillers(log):
    """Physical models of an air-cooled machine that stops, logged in tons and °F, with no chilled water."""
    rows = pd.DataFrame(
        {"air": log["cw_supply_c"] * 1.8 + 32, "tons": log["load_kw"] / 3.517, "total_kw": log["total_kw"]}
    )
    rows.loc[::10, ["tons", "total_kw"]] = 0.0
    data = {"roles": {"load": "tons", "outdoor": "air"}, "units": {"air": "°F", "tons": "ton"}}
    return {name: fitted(name, rows, **data) for name in ("gordon-ng", "doe2")}


@pytest.fixture(scope="module")
def forecasts(log):
    data = {"path": log, "time": "timestamp", "target": "total_kw", "inputs": ["cw_supply_c"]}
    config = {"data": data, "forecast": {"horizon": "24h"}, "validation": {"protocols": ["holdout"]}}
    return {name: hvacbench.fit(config, name, jobs=1) for name in ("linear", "ensemble", "cart")}


def test_a_forecast_takes_the_history_inputs_that_check_gives(forecasts, log, tmp_path):
    data = {"path": log, "time": "timestamp", "target": "total_kw", "inputs": ["cw_supply_c"]}
    rows = hvacbench.check({"data": data, "forecast": {"horizon": "24h"}}).dataset.table[-48:]
    for name in ("linear", "ensemble"):
        expected = hvacbench.predict(forecasts[name], log)["predicted"][-48:].to_numpy()
        assert by_onnxruntime(forecasts[name], rows, tmp_path) == pytest.approx(expected, abs=1e-9)
    for name, suffix in [("cart", ".onnx"), ("ensemble", ".xlsx")]:
        with pytest.raises(InputError, match=f"{name} cannot be exported"):
            hvacbench.export(forecasts[name], tmp_path / f"other{suffix}")


@pytest.mark.parametrize("name", FORMULAS + ENSEMBLES)
def test_onnxruntime_gives_a_stored_models_predictions(name, tmp_path):
    model = hvacbench.load_model(STORED[name])
    rows = hvacbench.predict(model, STORED[name].with_name("rows.csv"), prepare=True).dropna(subset="predicted")
    assert by_onnxruntime(model, rows, tmp_path) == pytest.approx(rows["predicted"].to_numpy(), abs=1e-9)
    assert_onnx_agrees(model, tmp_path)


def test_onnx_takes_any_names_and_units(awkward, chillers, tmp_path):
    for model in [*awkward.values(), *chillers.values()]:
        assert_onnx_agrees(model, tmp_path)


@pytest.mark.parametrize("count", [150, 600], ids=["process", "boosted trees"])
@pytest.mark.parametrize("returns", [["chw_return"], ["chw_return", "cw_return"]], ids=len)
def test_onnx_breaks_ties_as_the_ensemble_does(count, returns, tmp_path):
    """On a grid, rows lie exactly on the trees' thresholds, and equal differences differ in their last bit."""
    rng = np.random.default_rng(0)
    levels = {"load": [300, 500, 800], "chw_supply": [42.1, 44.3, 46.7], "cw_supply": [75.2, 80.9, 85.3]}
    rows = pd.DataFrame({name: rng.choice(values, count) for name, values in levels.items()})
    for name in returns:
        rows[name] = (rows[name.replace("return", "supply")] + rng.choice([6.1, 8.3, 10.7], count)).round(1)
    roles, lift = {name: name for name in rows}, rows["cw_supply"] - rows["chw_supply"]
    rows["total_kw"] = rows["load"] * lift / 200 + 9 * np.sin(rows.prod(axis=1)) + rng.normal(size=count)
    units = dict.fromkeys(roles, "°F") | {"load": "kW"}
    model = fitted("ensemble", rows, roles=roles, units=units)
    assert_onnx_agrees(model, tmp_path)
    seen = model.rows.table(model.coding)
    alone = [model.estimate(seen[at : at + 1])["predicted"].item() for at in range(30)]
    assert alone == pytest.approx(model.estimate(seen)["predicted"][:30].tolist(), abs=1e-9)


@pytest.mark.parametrize("count", [300, 600], ids=["process", "trees"])
def test_onnx_takes_an_ensemble_that_narrows_a_wide_table(count, tmp_path):
    rng = np.random.default_rng(0)
    site, load = rng.integers(60, size=count), rng.choice([310.7, 520.3, 830.9], count)
    rows = pd.DataFrame({"site": [f"s{number}" for number in site], "load": load})
    rows["total_kw"] = load / 5 + rng.normal(0, 3, 60)[site] + rng.normal(size=count)
    model = fitted("ensemble", rows)
    assert model.predictor.narrowing is not None
    assert_onnx_agrees(model, tmp_path)


def test_onnx_has_drifting_meters_at_their_latest_level_and_says_so(log, tmp_path):
    rows = pd.concat(
        log[["timestamp", "load_kw"]][:250].assign(
            meter=name, total_kw=log["total_kw"][:250] * size * np.repeat([1, step], [190, 60])
        )
        for name, size, step in [("east", 1, 1.3), ("west", 4, 0.8)]
    )
    model = fitted("ensemble", rows, time="timestamp", group="meter")
    assert model.predictor.takes_times
    later = rows.assign(timestamp=rows["timestamp"] + pd.Timedelta(days=365))
    expected = hvacbench.predict(model, later)["predicted"].to_numpy()
    assert by_onnxruntime(model, later, tmp_path) == pytest.approx(expected, abs=1e-9)
    assert "latest level" in hvacbench.export(model, tmp_path / "model.onnx").notes[-1]


@pytest.mark.parametrize("splits", [0, 1])
def test_onnx_takes_a_tree_that_is_one_leaf(splits, tmp_path):
    model = hvacbench.load_model(STORED["format-2-ensemble-networks"])
    nodes = 1 + 3 * splits
    feature, children = np.int32([LEAF, 0, LEAF, LEAF]), np.int32([[0, 0], [2, 3], [0, 0], [0, 0]])
    parts = np.int32([0, 1])[: 1 + splits], feature[:nodes], np.array([0.5, 0, -1, 1])[:nodes], children[:nodes]
    trees = Forest(model.predictor.trees.inputs, *parts, offset=0.25)
    assert_onnx_agrees(replace(model, predictor=replace(model.predictor, trees=trees)), tmp_path)


@pytest.mark.parametrize("name", ["format-2-doe2", "format-2-ensemble-physical", "format-2-ensemble-networks"])
def test_onnx_predicts_nothing_from_a_gap(name, tmp_path):
    model = hvacbench.load_model(STORED[name])
    rows = trial_rows(model)[:3].copy()
    rows.loc[1, "cw_supply_c"] = np.nan
    assert np.isnan(by_onnxruntime(model, rows, tmp_path)).tolist() == [False, True, False]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed, so nothing can recalculate")
def test_libreoffice_recalculates_the_predictions(awkward, chillers, forecasts, tmp_path):
    models = [*(hvacbench.load_model(STORED[name]) for name in FORMULAS), *awkward.values(), *chillers.values()]
    models.append(forecasts["linear"])
    for number, model in enumerate(models):
        path = hvacbench.export(model, tmp_path / f"{number}.xlsx").path
        book, rows = openpyxl.load_workbook(path), trial_rows(model, 20)
        for row, values in enumerate(rows.itertuples(index=False), start=12):
            for column, value in enumerate(values, start=1):
                cell = book["Predict"].cell(row, column, f" {value.upper()}" if isinstance(value, str) else value)
                cell.data_type = "s" if isinstance(value, str) else "n"
        book["Predict"]["A12"] = None
        book.save(path)
    hvacbench.export(LINEAR, tmp_path / "untouched.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "done"]
    subprocess.run([*command, *tmp_path.glob("*.xlsx")], check=True, capture_output=True)
    assert pd.read_excel(tmp_path / "done" / "untouched.xlsx")["predicted"].count() == 10
    for number, model in enumerate(models):
        inputs, levels = list(model.coding.inputs), model.card.levels
        sheet = pd.read_excel(tmp_path / "done" / f"{number}.xlsx", dtype=dict.fromkeys(levels, "str"))
        whole = sheet[inputs].notna().all(axis=1)
        assert whole.sum() >= 80 and not whole[10]
        assert sheet["predicted"].notna().equals(whole)
        sheet = sheet[whole]
        expected = model.estimate(sheet.assign(**{name: spelt_as(sheet[name], levels[name]) for name in levels}))
        expected = expected["predicted"]
        assert sheet["predicted"].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-9, abs=1e-9)
        beyond = np.zeros(len(sheet), bool)
        for name, _, lowest, highest, _ in model.ranges.itertuples(index=False):
            beyond |= (
                sheet[name].str.contains("UNHEARD")
                if name in levels
                else ~sheet[name].between(lowest - 1e-12, highest + 1e-12)
            )
        assert sheet["out of range"].astype(bool).tolist() == beyond.tolist()


def test_users_text_is_in_no_formula(awkward, tmp_path):
    path = hvacbench.export(awkward["bp"], tmp_path / "model.xlsx").path
    book = openpyxl.load_workbook(path)
    assert [(cell.value, cell.data_type) for cell in book["Predict"][1][:4]] == [(name, "s") for name in AWKWARD]
    with zipfile.ZipFile(path) as archive:
        formulas = [re.findall("<f>(.*?)</f>", archive.read(f"xl/worksheets/sheet{n}.xml").decode()) for n in (1, 2, 3)]
    assert formulas[0] and not formulas[1] and not formulas[2]
    assert all(re.match(r"IF\(\$G\d+,|AND\(COUNT", text) and text.isascii() for text in formulas[0])


def idf_objects(path):
    text = re.sub("!.*", "", path.read_text(encoding="utf-8"))
    return [[field.strip() for field in part.split(",")] for part in text.split(";")[:-1]]


def by_the_engineering_reference(objects, load_w, chilled, condenser):
    """Chiller:Electric:EIR's power [W], from the file's fields by their positions in EnergyPlus's dictionary."""
    chiller, curves = objects[0], {own[1]: [float(field) for field in own[2:]] for own in objects[1:4]}
    capacity, cop, least, unloading = (float(chiller[at]) for at in (2, 3, 11, 14))

    def curve(name):
        *c, x_low, x_high, y_low, y_high = curves[name]
        x, y = np.clip(chilled, x_low, x_high), np.clip(condenser, y_low, y_high)
        return c[0] + c[1] * x + c[2] * x * x + c[3] * y + c[4] * y * y + c[5] * x * y

    available = capacity * curve(chiller[8])
    *c, low, high = curves[chiller[10]]
    ratio = np.clip(np.maximum(load_w / available, unloading), low, high)
    return available / cop * curve(chiller[9]) * np.polyval(c[::-1], ratio) * np.minimum(load_w / available / least, 1)


def test_the_energyplus_chiller_gives_the_models_power(chillers, tmp_path):
    """benchmarks/export.py runs it in EnergyPlus itself."""
    load, chilled, condenser = np.random.default_rng(0).uniform([0, 2, 10], [600, 16, 45], (300, 3)).T
    rows = {"load_kw": load, "chw_supply_c": chilled, "cw_supply_c": condenser, "shift": "day", "lift_k": 0.0}
    rows = pd.DataFrame(rows | {"tons": load / 3.5168528420667, "air": condenser * 1.8 + 32})
    for model, kind in [(hvacbench.load_model(DOE2), "WaterCooled"), (chillers["doe2"], "AirCooled")]:
        objects = idf_objects(hvacbench.export(model, tmp_path / "chiller.idf").path)
        kinds = ["Chiller:Electric:EIR", "Curve:Biquadratic", "Curve:Biquadratic", "Curve:Quadratic"]
        assert [own[0] for own in objects] == kinds + ["OutdoorAir:Node"] * (kind == "AirCooled")
        assert objects[0][19] == kind
        least, most, best, unloading = map(float, objects[0][11:15])
        assert least <= unloading <= best <= most
        watts = by_the_engineering_reference(objects, load * 1000, chilled, condenser)
        assert watts / 1000 == pytest.approx(model.estimate(rows)["predicted"].to_numpy(), rel=1e-6)
    assert objects[0][1] == "A b c Chiller"


def test_a_chiller_without_units_is_no_energyplus_chiller(log, tmp_path):
    rows = log[["load_kw", "cw_supply_c", "total_kw"]][:100].rename(columns={"load_kw": "q"})
    with pytest.raises(InputError, match=r"Give both in data\.units"):
        hvacbench.export(fitted("doe2", rows, roles={"load": "q", "cw_supply": "cw_supply_c"}), tmp_path / "a.idf")


@pytest.mark.parametrize(
    ("name", "suffix"),
    [("svm", ".onnx"), ("cart", ".onnx"), ("towt", ".xlsx"), ("ensemble", ".xlsx"), ("gordon-ng", ".idf")],
)
def test_another_pairing_is_refused_by_name(cli, name, suffix, tmp_path):
    done = cli("export", STORED[f"format-2-{name}"], "--out", f"model{suffix}")
    assert done.returncode == 2 and f"{name} cannot be exported to {suffix}" in done.stderr
    assert not list(tmp_path.iterdir())


def test_other_refusals_say_what_to_do(cli, log, monkeypatch, tmp_path):
    assert "End --out with .onnx" in cli("export", LINEAR, "--out", "model.csv").stderr
    rows = log[["load_kw", "total_kw"]][:50].rename(columns={"load_kw": "predicted"})
    with pytest.raises(InputError, match="Rename that column"):
        hvacbench.export(fitted("linear", rows), "model.onnx")
    monkeypatch.setattr("hvacbench.deployment.exporting.find_spec", lambda name: None)
    assert "pip install onnx" in cli("export", LINEAR, "--out", "model.onnx").stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.onnx", "a.XLSX", "a.idf"])
def test_only_an_unchanged_export_is_replaced(cli, name):
    out = Path(name)
    assert json.loads(cli("export", DOE2, "--out", out, "--json").stdout)["format"] == out.suffix[1:].lower()
    assert cli("export", DOE2, "--out", out).returncode == 0
    exported = out.read_bytes()
    for content in (b"mine", exported + b"mine", b"mine" + exported):
        out.write_bytes(content)
        assert "add --force" in cli("export", DOE2, "--out", out).stderr
        assert out.read_bytes() == content
    assert cli("export", DOE2, "--out", out, "--force").returncode == 0
    assert b"mine" not in out.read_bytes()


def test_not_even_force_replaces_a_model_or_a_folder(cli):
    shutil.copy(LINEAR, "a.onnx")
    Path("b.onnx").mkdir()
    assert "an input of this command" in cli("export", "a.onnx", "--out", "./a.onnx", "--force").stderr
    assert "a saved model" in cli("export", DOE2, "--out", "a.onnx", "--force").stderr
    assert "a folder" in cli("export", DOE2, "--out", "b.onnx", "--force").stderr
    assert Path("a.onnx").read_bytes() == LINEAR.read_bytes()
