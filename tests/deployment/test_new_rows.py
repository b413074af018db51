"""Later rows mean what the training rows meant, and nothing of the user's is written over."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench.storage.model_file import read_archive, write_archive

HOURS = pd.date_range("2024-01-01", periods=480, freq="h")
OAT = np.random.default_rng(0).uniform(5, 30, 480)
LOG = pd.DataFrame({"time": HOURS, "oat": OAT, "kw": 2 * OAT + np.random.default_rng(1).normal(0, 0.5, 480)})


def config(rows, **data):
    data = {"path": rows, "time": "time", "target": "kw", "inputs": ["oat"]} | data
    return {"data": data, "models": ["linear"], "validation": {"folds": 3, "repeats": 1}}


def fit(rows, **data):
    return hvacbench.fit(config(rows, **data), jobs=1)


def test_a_frame_serves_wherever_a_file_does_with_no_file_written(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "no such folder")
    settings = config("absent.csv") | {
        "savings": {"baseline": ["2024-01-01", "2024-01-10"], "reporting": ["2024-01-11", "2024-01-20"]}
    }
    model = fit(LOG[:240].set_index("time"))
    assert hvacbench.predict(model, LOG[240:][["oat"]])["predicted"].to_numpy() == pytest.approx(2 * OAT[240:], abs=0.3)
    assert hvacbench.update(model, LOG).known_rows == 240
    assert hvacbench.sensitivity(model, data=LOG).held_out
    assert len(hvacbench.check(settings, [LOG[["time", "kw"]], LOG[["time", "oat"]]]).dataset.table) == 480
    assert abs(hvacbench.estimate_savings(settings, LOG).fraction) < 0.01
    results = hvacbench.run(
        config(LOG[:400]) | {"validation": {"protocols": "holdout", "holdout": {"path": LOG[400:]}}}, jobs=1
    )
    assert results.predictions["row"].min() == 400
    assert json.loads(json.dumps(results.manifest))["config"]["data"]["path"] == "data frame"


@pytest.mark.parametrize(
    "future", [LOG[["time", "oat"]], LOG.assign(kw=LOG["kw"][:100]), [LOG[["time", "kw"]][:100], LOG[["time", "oat"]]]]
)
def test_rows_that_are_yet_to_be_measured_are_predicted(future):
    model = fit(LOG, resample="1D", keep="kw > -1")
    days = hvacbench.predict(model, future, prepare=True)
    assert days["predicted"].to_numpy() == pytest.approx(2 * OAT.reshape(20, 24).mean(axis=1), abs=0.2)


def test_rows_that_fail_the_keep_rule_get_no_prediction():
    rows = LOG.assign(running=HOURS.hour >= 6)
    model = fit(rows, keep="running == 1")
    found = hvacbench.predict(model, rows)
    assert found["predicted"].notna().tolist() == rows["running"].tolist()
    tally = found.attrs["tally"]
    assert (tally["not_kept"], tally["total"] / tally["predicted"]) == (
        120,
        pytest.approx(rows["kw"][rows["running"]].mean()),
    )
    assert hvacbench.predict(model, LOG)["predicted"].notna().all()


@pytest.mark.parametrize(("offset", "lowest"), [(0, 0), (-30, -70)])
def test_only_a_target_that_has_been_negative_is_predicted_so(offset, lowest):
    found = hvacbench.predict(fit(LOG.assign(kw=LOG["kw"] + offset)), pd.DataFrame({"oat": [-20.0]}))
    assert found["predicted"][0] == pytest.approx(lowest, abs=0.5)
    assert (found["lower"][0] == 0) == (offset == 0)


def test_later_rows_keep_the_training_files_convention_for_stamps():
    ends = pd.DataFrame({"End Time": HOURS + pd.Timedelta("1h"), "kw": HOURS.hour + 1.0})
    model = fit(ends, time="End Time", inputs=["hour"])
    assert hvacbench.predict(model, pd.DataFrame({"time": ["2025-01-02 00:00"]}))["predicted"][0] == pytest.approx(24)


def test_a_format_1_model_prepares_rows_as_it_was_trained_to(tmp_path):
    """It took `hour` from a closing stamp, and averaged `kwh_phase_c` as a temperature."""
    rows = pd.DataFrame({"time": HOURS, "a": HOURS.hour // 2 % 5 + 1.0, "hour": HOURS.hour})
    fit(rows.assign(kw=rows["a"] + rows["hour"]), inputs=["a", "hour"]).save(path := tmp_path / "old.model")
    tree, arrays = read_archive(path)
    for key in ("precedent", "groups", "floors_lower"):
        del tree["card"][key]
    del tree["rows"]["fields"]["groups"], arrays["rows/groups"]
    tree["card"]["data"] |= {"inputs": ["kwh_phase_c", "hour"], "stamps": "end", "resample": {"every": "2h"}}
    tree["card"] |= {"units": {"kwh_phase_c": "°C"}, "step_seconds": 7200}
    write_archive(path, tree, arrays)
    later = pd.DataFrame({"time": HOURS[1:5], "kwh_phase_c": [1, 3, 2, 4]})
    assert hvacbench.predict(path, later, prepare=True)["predicted"].tolist() == pytest.approx([2 + 2, 3 + 4])


def test_a_corrected_reading_replaces_the_stored_one():
    wrong = LOG[:240].assign(kw=LOG["kw"][:240] + 4 * (np.arange(240) < 48))
    outcome = hvacbench.update(fit(wrong), LOG[:240].assign(time=HOURS[:240].strftime("%d %b %Y %H:%M")))
    assert (outcome.known_rows, outcome.corrected_rows, outcome.drift, outcome.kept) == (192, 48, None, True)
    assert outcome.model.rows.target.tolist() == LOG["kw"][:240].tolist()
    assert outcome.model.predictor.coefficients == pytest.approx(np.polyfit(OAT[:240], LOG["kw"][:240], 1)[:1])


def test_a_row_is_known_by_its_time_and_group():
    model = fit(LOG[:240].assign(meter="A"), group="meter")
    again = pd.concat([LOG[:240].assign(meter="a").round({"kw": 1}), LOG[:100].assign(meter="B", kw=LOG["kw"] + 1)])
    outcome = hvacbench.update(model, again)
    assert (outcome.known_rows + outcome.corrected_rows, outcome.drift.rows) == (240, 100)


def test_a_faulty_export_corrects_nothing():
    outcome = hvacbench.update(model := fit(LOG), LOG.assign(kw=LOG["kw"] * 1000))
    assert outcome.model is model and "another unit" in outcome.rejected


def test_no_output_replaces_the_users_files(cli):
    LOG[:400].to_csv("train.csv", index=False)
    LOG[400:].to_csv("test.csv", index=False)
    Path("c.txt").write_text(
        json.dumps(config("train.csv") | {"validation": {"holdout": {"path": "test.csv"}}}), encoding="utf-8"
    )
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cli("fit", "c.txt", "--out", "m.model", "--jobs", 1).returncode == 0
    for name in ("train.csv", "test.csv", "c.txt"):
        assert cli("check", "c.txt", "--export", name).returncode == 2
        assert cli("predict", "m.model", "test.csv", "--out", name).returncode == 2
    assert cli("predict", "m.model", "test.csv", "--out", "test.csv", "--force").returncode == 2
    assert {path: path.read_bytes() for path in before} == before
    Path("out.csv").touch()
    assert [cli("predict", "m.model", "test.csv", "--out", "out.csv").returncode for _ in range(2)] == [0, 0]
    assert cli("predict", "m.model", "test.csv", "--out", "train.csv", "--force").returncode == 0
