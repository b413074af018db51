import json

import numpy as np
import pandas as pd
import pytest
import yaml


@pytest.fixture
def run(cli, config_for, tmp_path):
    def call(frame, *options, **section):
        (tmp_path / "plant.yaml").write_text(yaml.safe_dump(config_for(frame, **section)), encoding="utf-8")
        done = cli("setpoints", "plant.yaml", "--jobs", 1, *options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return call


def test_the_table_the_json_and_the_report_agree(log, run, tmp_path):
    summary = json.loads(run(log, "--json"))
    folder = tmp_path / "results" / "plant-setpoints"
    table = pd.read_csv(folder / "tables" / "reset-table.csv")
    assert list(table["load"]) == ["40 to 50", "50 to 100", "100 to 120"]
    assert list(table["supply"]) == [condition["advised"]["supply"] for condition in summary["conditions"]]
    assert (folder / "figures" / "reset-schedule.png").is_file()
    page = (folder / "report.md").read_text(encoding="utf-8")
    assert all(words in page for words in ("needs a trial on the plant", "tower fans", "No supported change to fan"))


def test_no_supported_change_is_said_first_for_categories_too(log, run):
    log["mode"] = np.where(np.arange(len(log)) % 2, "day", "night")
    printed = run(log, "--out", "advice", controls={"fan": [0, 100]}, by="mode")
    assert printed.index("No supported change") < printed.index("as now") < printed.index("needs a trial")
