"""Every command, with names, tables, options and terminals that are nobody's happy path."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from rich.cells import cell_len

from hvacbench.report.cells import cells_of
from hvacbench.report.document import Table
from hvacbench.storage.output_folder import safe_name

ONE = ("--jobs", 1)
PLAIN = ("kw", "load", "supply", "site", "day")


@pytest.fixture(autouse=True)
def _without_drawing(monkeypatch):
    def fill_folder(document, folder, jobs):
        (folder / "report.md").write_text(repr(list(map(cells_of, document.blocks(Table)))), encoding="utf-8")

    monkeypatch.setattr("hvacbench.report.run_folder.render", fill_folder)


def lay_out(names=PLAIN, change=lambda table: table, **sections):
    """Write log.csv, later.csv and plant.yaml here. The target's name is also a model's label."""
    target, load, supply, group, time = names
    for seed, file in enumerate(["log.csv", "later.csv"]):
        rng = np.random.default_rng(seed)
        x = rng.uniform([5, 6], [30, 12], (80, 2))
        columns = [100 + x @ [3, -4] + rng.normal(size=80), *x.T, np.repeat(list("ABCD"), 20)]
        table = pd.DataFrame(dict(zip(names, [*columns, pd.date_range("2021-01-01", periods=80)], strict=True)))
        change(table).to_csv(file, index=False)
    config = {
        "name": load,
        "data": {"path": "log.csv", "target": target, "inputs": [load, supply], "time": time, "group": group},
        "models": [{"linear": {"label": target}}],
        "validation": {"folds": 2, "repeats": 1},
        "savings": {"baseline": ["2021-01-01", "2021-02-28"], "reporting": ["2021-03-01", "2021-03-31"]},
        "setpoints": {"controls": {supply: [6, 12]}, "bins": 1, "model": target},
    }
    Path("plant.yaml").write_text(yaml.safe_dump(config | sections), encoding="utf-8")


def commands(label="kw", supply="supply"):
    return [
        ("run", "plant.yaml", "--out", "run", *ONE),
        ("report", "run", *ONE),
        ("sensitivity", "plant.yaml", "--model", label, "--seeds", 2, *ONE),
        ("grey-relation", "plant.yaml"),
        ("fit", "plant.yaml", "--out", "plant.model", *ONE),
        ("predict", "plant.model", "later.csv", "--out", "predicted.csv"),
        ("update", "plant.model", "later.csv", "--out", "plant.model"),
        ("savings", "plant.yaml"),
        ("setpoints", "plant.yaml", *ONE),
        ("what-if", "plant.model", "later.csv", "--shift", f"{supply}=1"),
        ("diagnose", "plant.yaml"),
        ("export", "plant.model", "--out", "plant.xlsx"),
    ]


@pytest.mark.parametrize(
    "names", [("<b>", "[kW]", "a|b", "50%_$", "=1+1"), ("model", "row", "predicted", "fold", "组")]
)
def test_awkward_names_pass_through_every_command_as_one_json_object(cli, names):
    lay_out(names)
    for command in commands(names[0], names[2]):
        done = cli(*command, "--json")
        assert done.returncode == 0, done.stderr
        assert isinstance(json.loads(done.stdout), dict)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.assign(kw=5.0, site="A"),
        lambda table: table.assign(load=1.0, supply=7.0),
        lambda table: table.assign(load=table["load"] * 1e-300),
        lambda table: table.assign(load=table["load"] * 1e25),
    ],
    ids=["constant target", "constant inputs", "tiny input", "huge input"],
)
def test_a_degenerate_table_gives_80_columns_or_one_message(cli, change):
    lay_out(change=change)
    for command in commands():
        done = cli(*command)
        assert done.returncode in ((0, 2) if command[0] in ("setpoints", "what-if") else (0,)), done.stderr
        assert max(map(cell_len, done.stdout.split("\n"))) <= 80


# From Python 3.14, pathlib takes a name that the system refuses for one that is absent.
IS_TOLD_WHY = sys.version_info < (3, 14) and sys.platform != "win32"
OVERLONG_PATH = "--data: cannot follow this path" if IS_TOLD_WHY else "data.path: no file at"


@pytest.mark.parametrize(
    ("sections", "command", "message"),
    [
        ({}, ("fit", "--out", "m", "--model", "x" * 70), "--model: unknown model"),
        ({}, ("run", "--data", "x" * 300), OVERLONG_PATH),
        ({}, ("fit", "--out", "log.csv/m"), "is not a writable folder"),
        ({"validation": {"blocks": ""}}, ("run",), "validation.blocks: got ''"),
        ({"reference": "\ud800"}, ("run",), "stands for no character"),
        ({"setpoints": {"controls": {"supply": [6, 12]}, "model": ""}}, ("setpoints",), "setpoints.model: unknown"),
        ({"setpoints": {"controls": {"supply": {"min": 6, "max": 9, "step": 1e-320}}}}, ("setpoints",), "step: should"),
    ],
)
def test_an_absurd_setting_gets_one_message(cli, sections, command, message):
    lay_out(**sections)
    done = cli(*command, "plant.yaml", *ONE)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize("command", ["savings", "grey-relation"])
def test_another_report_never_erases_a_run(cli, command):
    lay_out()
    cli(*commands()[0])
    done = cli(command, "plant.yaml", "--out", "run")
    assert done.returncode == 2
    assert "holds the results of a run" in done.stderr
    assert cli("report", "run", *ONE).returncode == 0


def test_a_model_that_breaks_down_is_named_by_every_command(cli, monkeypatch):
    def singular(*_):
        raise np.linalg.LinAlgError("singular")

    lay_out()
    cli(*commands()[4])
    monkeypatch.setattr("hvacbench.models.base.Regressor.refit", singular)
    for command in commands():
        if command[0] not in ("report", "grey-relation", "predict", "what-if", "diagnose", "export"):
            done = cli(*command, "--json")
            assert done.returncode == (3 if command[0] == "run" else 2)
            assert "LinAlgError: singular" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_in_another_encoding_can_be_recorded(cli):
    lay_out()
    name = Path("log.csv").rename(os.fsdecode("数据.csv".encode("gbk")))
    assert cli(*commands()[0], "--data", name).returncode == 0
    assert cli("report", "run", *ONE).returncode == 0


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_predictions_never_take_the_place_of_a_pipe(cli):
    lay_out()
    cli(*commands()[4])
    os.mkfifo("pipe")
    assert cli("predict", "plant.model", "later.csv", "--out", "pipe").returncode == 2
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_closed_pipe_is_not_a_failed_threshold(options):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "hvacbench", "grey-relation", *options]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_default_folder_fits_the_file_system(monkeypatch):
    assert len(safe_name("𠀀" * 100).encode()) < 240
    monkeypatch.setattr(sys, "getfilesystemencoding", lambda: "ascii")
    assert safe_name("冷站").isascii()
    assert safe_name("冷站") != safe_name("热站")
