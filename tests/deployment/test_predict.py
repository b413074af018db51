import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench import InputError

ADDED = ["predicted", "lower", "upper", "extrapolated"]


def test_columns_match_by_name_and_rows_keep_their_order(cli, network, log):
    rows = log[300:].sample(frac=1, random_state=0).drop(columns=["total_kw", "timestamp"]).iloc[:, ::-1]
    rows.rename(columns=str.upper).assign(tag="007").to_csv("new.csv", index=False, sep=";", decimal=",")
    assert cli("predict", network, "new.csv", "--out", "out.csv").returncode == 0
    found = pd.read_csv("out.csv", dtype={"tag": str})
    assert list(found) == [*map(str.upper, rows), "tag", *ADDED] and (found["tag"] == "007").all()
    assert np.allclose(found["predicted"], hvacbench.predict(network, log)["predicted"][rows.index], rtol=1e-12)


def test_intervals_hold_on_ordinary_new_rows(network, log):
    found = hvacbench.predict(network, log[300:])
    assert found.index.equals(log.index[300:])
    assert 0.85 <= found["total_kw"].between(found["lower"], found["upper"]).mean() <= 0.97
    assert (found["upper"] - found["lower"]).median() < 0.1 * log["total_kw"].mean()


def test_rows_with_a_missing_input_stay_and_are_counted(cli, network, log):
    rows = log[:6].astype({"load_kw": object})
    rows.loc[[1, 4], "load_kw"] = ["", "No Data"]
    rows.to_csv("new.csv", index=False)
    summary = json.loads(cli("predict", network, "new.csv", "--out", "out.csv", "--json").stdout)
    assert (summary["rows"], summary["predicted"], summary["missing"]) == (6, 4, {"load_kw": 2})
    assert pd.read_csv("out.csv")[ADDED].isna().all(axis=1).tolist() == [False, True, False, False, True, False]
    assert "load_kw (2)" in cli("predict", network, "new.csv", "--out", "out.csv").stdout
    assert hvacbench.predict(network, log[:3].assign(load_kw=np.nan))["predicted"].isna().all()


def test_flat_believable_values_outside_the_training_rows_are_flagged(log, config_for):
    rows = log[:300].assign(mode=np.where(log["load_kw"][:300] > 90, "High", "Low"))
    inputs = ["load_kw", "chw_supply_c", "chw_return_c", "mode"]
    model = hvacbench.fit(config_for(rows, inputs=inputs), "cart", jobs=1)
    new = rows.loc[[rows["load_kw"].idxmax()] * 5].reset_index(drop=True)
    new.loc[1, "mode"], new.loc[2, "mode"], new.loc[3, "load_kw"] = " high", "boost", 900
    new.loc[4, "load_kw"] = rows["load_kw"].quantile(0.3)
    found = hvacbench.predict(model, new)
    assert found["extrapolated"].tolist() == [False, False, True, True, True]
    assert found["predicted"][3] == found["predicted"][0] and found["upper"][3] > found["upper"][0]
    assert (found.attrs["tally"]["beyond"], found.attrs["tally"]["combinations"]) == ({"load_kw": 1, "mode": 1}, 1)


def test_chunks_make_no_difference(network, log, tmp_path, monkeypatch):
    pd.concat([log] * 8).to_csv(tmp_path / "new.csv", index=False)
    whole = hvacbench.predict(network, tmp_path / "new.csv")
    monkeypatch.setattr("hvacbench.reading.delimited.BLOCK_CHARACTERS", 100_000)
    monkeypatch.setattr("hvacbench.deployment.predicting.BATCH_CELLS", 2000)
    parts = hvacbench.predict(network, tmp_path / "new.csv")
    pd.testing.assert_frame_equal(parts, whole)
    assert parts.attrs["tally"]["rows"] == 4800


@pytest.mark.parametrize("out", ["new.csv", "./sub/../new.csv", "ann.model", "out.xlsx"])
def test_the_output_never_replaces_the_input_or_the_model(cli, network, log, out):
    shutil.copy(network, "ann.model")
    Path("sub").mkdir()
    log[:5].to_csv("new.csv", index=False)
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    assert cli("predict", "ann.model", "new.csv", "--out", out).returncode == 2
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_a_failure_leaves_the_earlier_output(cli, network, log):
    Path("out.csv").write_text("earlier", encoding="utf-8")
    log[:5].drop(columns="load_kw").to_csv("new.csv", index=False)
    done = cli("predict", network, "new.csv", "--out", "out.csv", "--force")
    assert done.returncode == 2 and 'no column "load_kw"' in done.stderr
    assert Path("out.csv").read_text(encoding="utf-8") == "earlier"


def test_earlier_predictions_are_kept_beside_the_new(network, log):
    twice = hvacbench.predict(network, hvacbench.predict(network, log[:3]))
    assert list(twice)[-8:] == [*(f"earlier_{name}" for name in ADDED), *ADDED]


def test_another_unit_is_converted_or_else_refused(log, config_for):
    rows = log[:60].assign(rise=log["chw_return_c"] - log["chw_supply_c"])
    rows = rows.rename(columns={"cw_supply_c": "Tower (°C)", "rise": "Delta T (°C)"})
    model = hvacbench.fit(config_for(rows, inputs=["load_kw", "Tower", "Delta T"]), "linear", jobs=1)
    other = {"Tower (deg F)": rows["Tower (°C)"] * 1.8 + 32, "Delta T (F)": rows["Delta T (°C)"] * 1.8}
    other = pd.DataFrame(other | {"load_kw": (rows["load_kw"] / 3.5168528).map("{:.8f} tons".format)})
    expected = hvacbench.predict(model, rows)["predicted"].tolist()
    assert hvacbench.predict(model, other)["predicted"].tolist() == pytest.approx(expected)
    with pytest.raises(InputError, match='"Tower" is in kPa, but the training rows are in °C'):
        hvacbench.predict(model, rows.rename(columns={"Tower (°C)": "Tower (kPa)"}))


def test_a_file_may_be_read_differently(cli, log, config_for):
    hvacbench.fit(config_for(log[:60], inputs=["load_kw", "weekday"]), "linear", jobs=1).save("m")
    Path("new.csv").write_text("timestamp,load_kw\n03/07/2021 10:00,90\n", encoding="utf-8")
    assert "--set date_order=" in cli("predict", "m", "new.csv", "--out", "out.csv").stderr
    assert cli("predict", "m", "new.csv", "--out", "out.csv", "--set", "date_order=dmy").returncode == 0
    saturday = hvacbench.load_model("m").predictor.predict(np.array([[90.0, 5]]))
    assert pd.read_csv("out.csv")["predicted"].to_numpy() == pytest.approx(saturday)
    assert 'Did you mean "sheet"' in cli("predict", "m", "new.csv", "--out", "out.csv", "--set", "shet=1").stderr


@pytest.fixture(scope="module")
def quarter_hours():
    rng, times = np.random.default_rng(0), pd.date_range("2024-01-01", periods=400, freq="15min")
    rows = pd.DataFrame({"timestamp": times, "cooling_kwh": rng.uniform(10, 20, 400)})
    return rows.assign(power_kwh=1 + rows["cooling_kwh"] / 4)


def test_a_resampled_model_refuses_another_step_or_resamples_it(quarter_hours, config_for):
    config = config_for(quarter_hours, inputs="cooling_kwh", target="power_kwh", resample="1h")
    model, hours = hvacbench.fit(config, "linear", jobs=1), quarter_hours.resample("1h", on="timestamp").sum()
    for other in (quarter_hours, quarter_hours.resample("1D", on="timestamp").sum()):
        with pytest.raises(InputError, match=r"apart, but the model learned from rows resampled to 1h.*--prepare"):
            hvacbench.predict(model, other)
    for found in (
        hvacbench.predict(model, hours),
        hvacbench.predict(model, quarter_hours, prepare=True),
        hvacbench.predict(model, quarter_hours.drop(columns="power_kwh"), prepare=True),
    ):
        assert np.allclose(found["predicted"], hours["power_kwh"])
    assert "no time step" in hvacbench.predict(model, hours.reset_index(drop=True)).attrs["tally"]["notes"][0]


def test_any_model_warns_of_another_step(network, log):
    assert not hvacbench.predict(network, log.drop(range(5, 90))).attrs["tally"]["notes"]
    assert "1D apart" in hvacbench.predict(network, log[::24]).attrs["tally"]["notes"][0]


def test_sensitivity_says_which_rows_it_shuffled(cli, network, log):
    own = json.loads(cli("sensitivity", network, "--json").stdout)
    assert "300 of its own training rows" in own["method"] and not own["held_out"]
    assert max(own["inputs"], key=lambda found: found["permutation"])["input"] == "load_kw"
    assert sum(found["garson"] for found in own["inputs"]) == pytest.approx(1)
    cli("sensitivity", network, "--out", "own", "--jobs", 1)
    assert "held-out" not in Path("own/report.md").read_text(encoding="utf-8").replace("\\", "")
    log[200:500].to_csv("new.csv", index=False)
    new = json.loads(cli("sensitivity", network, "--data", "new.csv", "--json").stdout)
    assert "200 rows of new.csv" in new["method"] and new["held_out"]
    assert cli("sensitivity", network, "--seeds", 3).returncode == 2


@pytest.mark.parametrize("name", ["ensemble", "ensemble-physical", "ann", "svm", "cart", "doe2", "gordon-ng", "towt"])
def test_predicting_loads_no_training_library(root, name):
    model = root / "tests" / "fixtures" / "saved" / "format-2" / f"{name}.model"
    code = (
        "import sys, hvacbench; model = hvacbench.load_model(sys.argv[1]); "
        "rows = hvacbench.predict(model, model.rows.table(model.coding)); "
        "print(len(rows) > 0, bool({'sklearn', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, model], text=True).split() == ["True", "False"]
