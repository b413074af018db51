import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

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


def sites_of(count, planned=()):
    """a always wins, b and c take turns, and d runs at two sites."""
    errors = [{"a": 1, "b": 2 + at / 100, "c": 2 + at / 100 + (-1) ** at / 2} for at in range(count)]
    errors = [own | {"d": 0.5} if at < 2 else own for at, own in enumerate(errors)]
    return League([Standing(str(at), recommended="a", rmse=own, planned=planned) for at, own in enumerate(errors)])


def test_tests_across_sites_that_lack_some_models(tmp_path):
    league = sites_of(10)
    assert league.friedman.mean_ranks == {"a": 1, "b": 2.5, "c": 2.5}
    pairs = league.comparisons.set_index(["model", "against"])
    assert pairs.loc["a", "b"][["sites", "wins", "p", "outcome"]].tolist() == [10, 10, 2 / 2**10, "better"]
    assert pairs.p_holm.min() == 6 * 2 / 2**10
    assert pairs.loc["d", "a"][["sites", "outcome"]].tolist() == [2, "too few sites"]
    assert pairs.loc["c", "b"].outcome == "no clear difference"
    hvacbench.write_report(league, tmp_path, jobs=1)
    assert (tmp_path / "figures" / "critical-difference.pdf").exists()
    assert "predictability, not efficiency" in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_a_planned_pair_needs_fewer_sites():
    assert set(sites_of(6).comparisons.outcome) == {"too few sites"}
    [row] = sites_of(6, [["b", "a"]]).comparisons.query("planned").itertuples()
    assert (row.model, row.against, row.p_holm, row.outcome) == ("b", "a", 2 / 2**6, "worse")


@pytest.fixture
def two_targets(tmp_path):
    x = np.random.default_rng(0).uniform(1, 2, 60)
    pd.DataFrame({"x": x, "heat": 3 * x + np.sin(99 * x) / 99, "cool": 5.0 + (x > 1.5)}).to_csv(tmp_path / "two.csv")
    (tmp_path / "two.yaml").write_text("data: {path: two.csv, Target: [heat, cool], inputs: [x]}\n" + QUICK, "utf-8")
    return tmp_path / "two.yaml"


def test_each_target_gets_the_experiment_that_it_would_get_alone(cli, two_targets, tmp_path):
    summary = json.loads(cli("run", two_targets, "--jobs", 1, "--json").stdout)
    assert {site["site"]: site["recommended"] for site in summary["sites"]} == {
        "two, heat": "linear",
        "two, cool": "cart",
    }
    league = hvacbench.run(two_targets, jobs=1, cache=tmp_path / "fits")
    assert [each.trained for each in hvacbench.run(two_targets, cache=tmp_path / "fits").results.values()] == [0, 0]
    hvacbench.write_report(league, tmp_path / "python", jobs=1)
    two_targets.write_text(two_targets.read_text("utf-8").replace("heat, ", ""), "utf-8")
    alone = hvacbench.run(two_targets, jobs=1).predictions
    for folder in (tmp_path / "results" / "two", tmp_path / "python"):
        assert hvacbench.load_results(folder / league.standings[1].folder).predictions.equals(alone)


@pytest.mark.parametrize("command", ["fit", "check", "sensitivity", "grey-relation", "savings"])
def test_other_commands_ask_for_one_target(cli, two_targets, command):
    result = cli(command, two_targets, *["--out", "two.model"] * (command == "fit"))
    assert result.returncode == 2
    assert "only `run` takes several" in " ".join(result.stderr.split())


def test_an_own_regressor_runs_at_every_site_and_may_be_the_reference(estate):
    estate.write_text(estate.read_text("utf-8") + "reference: mine\n", "utf-8")
    own = {"mine": LinearRegression()}
    errors = hvacbench.run_portfolio([estate], "site", models=own, jobs=1).errors
    assert errors["mine"].tolist() == pytest.approx(errors["linear"].tolist())
    assert {"linear", "cart"} <= set(hvacbench.run(estate, own, jobs=1).comparisons.query("against == 'mine'").model)
