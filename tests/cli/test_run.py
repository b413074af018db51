import json
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def config(tmp_path, root):
    def write(models="[linear, cart]", inputs="[load_kw, chw_supply_c]", validation="{folds: 3, repeats: 1}"):
        data = f"{{path: '{root / 'data' / 'chiller.csv'}', target: total_kw, inputs: {inputs}, time: timestamp}}"
        text = f"data: {data}\nmodels: {models}\nvalidation: {validation}\n"
        (tmp_path / "plant.yaml").write_text(text, encoding="utf-8")
        return "plant.yaml"

    return write


def test_patterns_are_expanded_by_the_program(cli, tmp_path, root):
    table = pd.read_csv(root / "data" / "chiller.csv")
    for name, rows in {"a": table[:50], "b": table[50:80]}.items():
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    data = "{path: a.csv, target: total_kw, inputs: [load_kw]}"
    (tmp_path / "one.yaml").write_text(f"data: {data}\nmodels: [linear]\nvalidation: {{folds: 2}}", encoding="utf-8")
    assert json.loads(cli("run", "*.yaml", "--data", "*.csv", "--jobs", 1, "--json").stdout)["rows"]["read"] == 80


@pytest.mark.parametrize(
    ("command", "settings", "said"),
    [
        ("run", "hiden: 3", 'Did you mean "hidden"?'),
        ("run", "activation: tahn", "models: ann: activation: should be 'tanh' or 'sigmoid', not 'tahn'."),
        ("check", "hidden: [3, -5]", "not -5."),
        *((name, "", 'Did you mean "folds"?') for name in ["run", "check", "savings", "sensitivity", "grey-relation"]),
    ],
)
def test_a_mistyped_config_is_refused_before_the_heavy_libraries_load(config, tmp_path, command, settings, said):
    plant = config(f"[linear, ann: {{{settings}}}]", validation="{}" if settings else "{flods: 3}")
    options = ["--jobs", "1"] * (command == "run")
    line = [sys.executable, "-X", "importtime", "-m", "hvacbench", command, plant, *options]
    printed = subprocess.run(line, cwd=tmp_path, capture_output=True, encoding="utf-8").stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in printed}
    assert "pydantic" in loaded
    assert not loaded & {"pandas", "sklearn", "scipy", "numba"}
    assert any(said in line for line in printed)


def test_a_run_is_repeated_only_if_its_data_config_or_files_have_changed(cli, config, tmp_path, root):
    table, folder = pd.read_csv(root / "data" / "chiller.csv")[:60], tmp_path / "results" / "plant"
    table.to_csv(tmp_path / "log.csv", index=False)

    def run(**changes):
        plant = config("[linear]", **{"validation": "{folds: 2, protocols: [kfold], repeats: 1}"} | changes)
        done = cli("run", plant, "--data", "log.csv", "--jobs", 1, "--json")
        summary = json.loads(done.stdout)
        return "Nothing has changed" in done.stderr, summary.pop("fits")["trained"], summary

    first, written = run(), (folder / "report.html").stat().st_mtime_ns
    assert first[:2] == (False, 2) and run() == (True, 0, first[2])
    assert (folder / "report.html").stat().st_mtime_ns == written

    scores = (folder / "scores.csv").read_bytes()
    (folder / "scores.csv").write_bytes(scores.replace(b"linear", b"lineal"))
    assert run() == (False, 0, first[2]) and (folder / "scores.csv").read_bytes() == scores

    table.assign(total_kw=2 * table.total_kw).to_csv(tmp_path / "log.csv", index=False)
    assert run()[2]["scores"][0]["rmse"] == pytest.approx(2 * first[2]["scores"][0]["rmse"])
    assert run(inputs="[load_kw]")[:2] == (False, 2)


def test_run_then_report(cli, config, tmp_path):
    first = cli("run", config(), "--jobs", 1, "--json", "--require", "r2>=0.5")
    summary, folder = json.loads(first.stdout), tmp_path / "results" / "plant"
    assert (first.returncode, summary["fits"], summary["simulated"]) == (0, {"trained": 14, "reused": 0}, True)
    predictions = pd.read_parquet(folder / "predictions.parquet")
    assert list(predictions) == ["model", "protocol", "repeat", "fold", "row", "observed", "predicted"]
    scores = pd.read_csv(folder / "scores.csv").set_index(["model", "protocol"])
    blocked = predictions.query("model == 'cart' and protocol == 'blocked'")
    assert scores.mae["cart", "blocked"] == pytest.approx((blocked.observed - blocked.predicted).abs().mean())

    page = (folder / "report.md").read_bytes()
    (folder / "report.md").unlink()
    rebuilt = cli("report", folder, "--jobs", 1)
    assert (folder / "report.md").read_bytes() == page
    assert max(map(len, rebuilt.stdout.splitlines())) <= 80

    failed = cli("run", config(inputs="[lod_kw]"))
    assert (failed.returncode, failed.stdout) == (2, "")
    assert failed.stderr.startswith("plant.yaml: data.inputs: ")
    assert 'Did you mean "load_kw"?' in failed.stderr
    assert (folder / "report.md").read_bytes() == page


def test_an_unmet_requirement_exits_with_one(cli, config):
    result = cli("run", config("[linear]"), "--jobs", 1, "--require", "rmse<0.001")
    assert result.returncode == 1
    assert "NOT met" in result.stderr


def test_a_failed_model_exits_with_three(cli, config, monkeypatch):
    monkeypatch.setattr("sklearn.tree.DecisionTreeRegressor.fit", lambda *_: 1 / 0)
    result = cli("run", config(), "--jobs", 1, "--json")
    summary = json.loads(result.stdout)
    assert (result.returncode, summary["recommended"], list(summary["failed"])) == (3, "linear", ["cart"])


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["run", "absent.yaml"], "absent.yaml: cannot read"),
        (["run", "plant.yaml", "--out", "plant.yaml/out"], "cannot write here"),
        (["run", "plant.yaml", "--require", "r2"], "--require: cannot read"),
        (["report", "."], "no manifest.json"),
        (["sensitivity", "--model", "jade"], 'Did you mean "jade-ann"?'),
    ],
)
def test_bad_input_gets_one_line(cli, config, arguments, expected):
    config()
    result = cli(*arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert expected in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_resumes_with_the_same_numbers(cli, config, tmp_path, stop):
    import hvacbench

    plant = config("[jade-ann]", validation="{folds: 10, repeats: 2}")
    command = [sys.executable, "-m", "hvacbench", "run", plant, "--out", "out", "--jobs", "2"]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job inherits deafness to Ctrl-C.
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        while (
            sum(path.read_bytes().count(b"\n") for path in tmp_path.glob("out/.hvacbench/fits/*")) < 4
            and process.poll() is None
        ):
            time.sleep(0.01)
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.communicate(timeout=60)[1]  # Returns only once the workers have gone too.
    fits = json.loads(cli("run", plant, "--out", "out", "--jobs", 1, "--json").stdout)["fits"]
    assert fits["reused"] >= 3
    assert fits["trained"] > 0
    resumed = pd.read_parquet(tmp_path / "out" / "predictions.parquet")
    pd.testing.assert_frame_equal(resumed, hvacbench.run(plant, jobs=1).predictions, check_exact=True)


def test_the_ranking_commands_work_in_any_folder(cli):
    grades = json.loads(cli("grey-relation", "--json").stdout)["grades"]
    assert list(grades) == ["mean_temp_c", "floor_area_m2", "non_vacation_share"]
    ranked = json.loads(cli("sensitivity", "--seeds", 2, "--json").stdout)
    assert (ranked["model"], ranked["simulated"], len(ranked["inputs"])) == ("jade-ann", True, 7)


def test_examples_are_copied_but_never_over_a_changed_file(cli, tmp_path):
    assert cli("examples").returncode == 0
    assert cli("grey-relation", "configs/building.yaml").returncode == 0
    (tmp_path / "configs" / "chiller.yaml").write_text("mine", encoding="utf-8")
    assert cli("examples").returncode == 2
    assert (tmp_path / "configs" / "chiller.yaml").read_text(encoding="utf-8") == "mine"


def test_the_next_command_quotes_a_folder_with_a_space(cli):
    assert f'hvacbench run "{Path("my plant", "configs", "chiller.yaml")}"' in cli("examples", "my plant").stderr


def test_help_loads_no_heavy_library():
    probe = "import sys, hvacbench.cli; print({'numpy', 'pandas', 'pydantic', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "set()"
