"""--out never costs users a file of their own or one that is read, and never locks them out of their results."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import hvacbench
from hvacbench.storage.file_list import FILE_LIST, own_files

ONE = ("--jobs", 1)
RUN = ("run", "plant.yaml", *ONE)


def write_config(path="log.csv", **validation):
    config = {
        "name": "<a_[plant]> & co",
        "data": {"path": path, "target": "kw", "inputs": ["load", "supply"], "time": "day"},
        "models": ["linear"],
        "validation": {"folds": 2, "repeats": 1, **validation},
        "savings": {"baseline": ["2021-01-01", "2021-02-28"], "reporting": ["2021-03-01", "2021-03-21"]},
        "setpoints": {"controls": {"supply": [6, 12]}, "bins": 1, "model": "linear"},
    }
    Path("plant.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")


@pytest.fixture(autouse=True)
def _plant(cli):
    x = np.random.default_rng(0).uniform([5, 6, 0], [30, 12, 1], (80, 3))
    columns = {"load": x[:, 0], "supply": x[:, 1], "kw": 100 + x @ [3, -4, 1], "site": "north"}
    pd.DataFrame({"day": pd.date_range("2021-01-01", periods=80), **columns}).to_csv("log.csv", index=False)
    write_config()


def files_in(folder):
    found = {path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file()}
    return {name for name in found if not name.startswith((".hvacbench", "sites/", FILE_LIST))}


@pytest.mark.parametrize("command", [RUN, (*RUN, "--split-by", "site"), ("savings", "plant.yaml")])
def test_a_lost_file_list_locks_nobody_out(cli, command):
    assert cli(*command, "--out", "out").returncode == 0
    written, listing = files_in("out"), Path("out", FILE_LIST)
    mine = [Path("out", name) for name in ("notes.txt", "tables/mine.csv", "figures/mine.png")]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"mine")
    for damage in (b"", b"[]", b'"notes.txt"', b'{"notes.txt": 1}', b'[1, "\\u0000", ""]', b"\xff\x00", b'["report.'):
        listing.write_bytes(damage)
        assert own_files(Path("out")) == written
    listing.unlink()
    shutil.rmtree("out/.hvacbench")
    assert cli(*command, "--out", "out").returncode == 0
    assert [path.read_bytes() for path in mine] == [b"mine"] * 3


@pytest.mark.parametrize("name", ["report.html", "report.md", "tables.xlsx"])
def test_without_a_file_list_a_users_report_is_still_not_replaced(cli, name):
    cli("grey-relation", "plant.yaml", "--out", "out")
    Path("out", FILE_LIST).unlink()
    Path("out", name).write_bytes(b"# My own report")
    assert "did not write this" in cli("grey-relation", "plant.yaml", "--out", "out").stderr
    assert Path("out", name).read_bytes() == b"# My own report"


def earlier_results(folder, source):
    from hvacbench.storage import publishing

    with publishing(Path(folder)) as staging:
        shutil.copy(source, staging)
    return f"{folder}/../{Path(folder).name}/{source}"


def assert_refused(done, path):
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "this command reads it" in done.stderr
    assert Path(path).is_file()


@pytest.mark.parametrize(
    "command",
    ["run", "run --split-by site", "run plant.yaml", "sensitivity", "grey-relation", "savings", "setpoints"],
)
def test_no_command_removes_its_own_data(cli, command):
    write_config(data := earlier_results("out", "log.csv"))
    assert_refused(cli(*command.split(), "plant.yaml", "--out", "out"), data)


def test_nor_its_config_or_its_hold_out_or_a_sites_table(cli):
    config = earlier_results("a", "plant.yaml")
    assert_refused(cli("run", config, "--data", "log.csv", "--out", "a"), config)
    write_config(holdout={"path": (holdout := earlier_results("b", "log.csv"))})
    assert_refused(cli(*RUN, "--out", "b"), holdout)
    write_config(data := earlier_results("c/sites/north", "log.csv"))
    assert_refused(cli(*RUN, "--split-by", "site", "--out", "c"), data)


def test_nor_the_rows_that_a_saved_model_is_tested_on(cli):
    hvacbench.fit("plant.yaml", jobs=1).save("plant.model")
    data = earlier_results("out", "log.csv")
    assert_refused(cli("sensitivity", "plant.model", "--data", data, "--out", "out"), data)


def test_a_users_own_data_may_lie_in_the_folder(cli):
    for _ in range(2):
        assert cli("grey-relation", "plant.yaml", "--out", ".").returncode == 0
