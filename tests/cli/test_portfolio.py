import json

import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench.experiment.league import League, Standing

QUICK = "models: [linear, cart]\nvalidation: {folds: 3, repeats: 1, protocols: [kfold]}\n"


@pytest.fixture
def estate(tmp_path):
    x = np.random.default_rng(0).uniform(1, 2, 60)
    sites = {"line": 3 * x + np.sin(99 * x) / 99, "a/step": 5.0 + (x > 1.5), "tiny": x[:2], "dead": x * np.nan}
    table = pd.concat([pd.DataFrame({"site": site, "x": x[: len(kw)], "kw": kw}) for site, kw in sites.items()])
    table.to_csv(tmp_path / "estate.csv", index=False)
    (tmp_path / "estate.yaml").write_text(
        "data: {path: estate.csv, target: kw, inputs: [x]}\n" + QUICK, encoding="utf-8"
    )
    return tmp_path / "estate.yaml"


def test_bad_sites_are_reported_and_stop_no_other(estate):
    sites = hvacbench.run_portfolio([estate], "site", jobs=1).sites.set_index("site")
    assert sites.recommended.to_dict() == {"line": "linear", "a/step": "cart", "tiny": "", "dead": ""}
    assert "too few rows" in sites.error["tiny"]
    assert sites.error["dead"]


def test_several_configs_make_one_league_that_can_be_rebuilt(cli, estate, tmp_path):
    result = cli("run", estate, "absent.yaml", estate, "--jobs", 1, "--json")
    summary, folder = json.loads(result.stdout), tmp_path / "results" / "portfolio"
    assert (result.returncode, [site["site"] for site in summary["sites"]]) == (3, ["estate", "estate-2", "absent"])
    assert hvacbench.load_results(folder / "sites" / "estate-2").verdict.scores["r2"] == summary["sites"][1]["r2"]
    assert json.loads(cli("report", folder, "--jobs", 1, "--json").stdout)["models"] == summary["models"]


def test_the_league_by_hand():
    league = League(
        [
            Standing("small", recommended="a", rmse={"a": 1.0, "b": 4.0}),
            Standing("large", recommended="b", rmse={"a": 225.0, "b": 100.0}),
        ]
    )
    assert league.models.values.tolist() == [["a", 2, 1, 1.5, pytest.approx(1.5)], ["b", 2, 1, 1.5, pytest.approx(2)]]
