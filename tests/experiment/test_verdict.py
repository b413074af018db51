import numpy as np
import pandas as pd
import pytest

import hvacbench
from hvacbench.experiment import protocols
from hvacbench.experiment.verdict import Threshold, compare_models


def test_a_real_difference_is_called_real(table, config_for):
    results = hvacbench.run(config_for(table, ["linear", "ann"]), jobs=1)
    assert results.verdict.model == "ann"
    [row] = results.comparisons.query("protocol == 'kfold'").itertuples()
    assert (row.model, row.against, row.outcome) == ("linear", "ann", "worse")
    assert 0 < row.lower < row.change < row.upper


def test_a_model_against_itself_shows_no_clear_difference(table, config_for):
    models = ["ann", {"ann": {"label": "twin"}}, {"ann": {"label": "reseeded", "random_state": 1}}]
    results = hvacbench.run(config_for(table, models, repeats=2), jobs=1)
    assert set(results.comparisons.query("protocol == 'kfold'").outcome) == {"no clear difference"}


def test_new_seeds_on_a_fixed_split_are_no_evidence(table, config_for):
    results = hvacbench.run(config_for(table, protocols=["holdout"], holdout={"last": 40}, repeats=10), jobs=1)
    assert results.comparisons[["splits", "outcome"]].values.tolist() == [[1, "too few splits"]]


def equal_models_called_different(protocol, models, seed):
    """Each model is a line on one of several inputs that matter equally, so that none is truly better."""
    rng, rows = np.random.default_rng(seed), 200
    series = rng.normal(size=(rows, models + 1))
    if protocol == "blocked":
        for row in range(1, rows):
            series[row] += 0.7 * series[row - 1]
    x, y = series[:, 1:], series.sum(axis=1)
    splits = {
        "kfold": lambda: [split for repeat in range(3) for split in protocols.kfold(rows, 10, repeat, seed)],
        "holdout": lambda: [protocols.random_holdout(rows, 40, repeat, seed) for repeat in range(3)],
        "blocked": lambda: protocols.stretches(np.arange(rows), 10, 0, None),
    }[protocol]()
    records = []
    for split in splits:
        train, test = split.train, split.test
        slopes = x[train].T @ y[train] / (x[train] ** 2).sum(axis=0)
        errors = np.sqrt(((y[test, None] - x[test] * slopes) ** 2).mean(axis=0))
        records += [
            (str(m), protocol, split.repeat, split.fold, e, len(train), len(test)) for m, e in enumerate(errors)
        ]
    folds = pd.DataFrame(records, columns=["model", "protocol", "repeat", "fold", "rmse", "train_rows", "test_rows"])
    folds = folds.sort_values("model", kind="stable")
    scores = folds.groupby(["model", "protocol"], as_index=False).rmse.mean()
    manifest = {"protocols": {protocol: {"fixed": protocol == "blocked"}}, "reference": "0"}
    return compare_models(scores, folds, manifest).outcome.isin(["better", "worse"]).any()


@pytest.mark.parametrize(("protocol", "models"), [("kfold", 2), ("holdout", 2), ("blocked", 2), ("kfold", 6)])
def test_equal_models_are_called_different_at_most_about_one_time_in_twenty(protocol, models):
    rate = np.mean([equal_models_called_different(protocol, models, seed) for seed in range(300)])
    assert rate <= 0.07


@pytest.mark.parametrize(
    ("rule", "value", "met"),
    [("r2>=0.9", 0.9, True), ("R2 > 0.9", 0.9, False), ("nmbe<=5%", -8, False), ("mape<10", float("nan"), False)],
)
def test_requirements(rule, value, met):
    assert Threshold.parse(rule).met_by(value) is met


def test_unrelated_models_do_not_change_a_planned_comparison(table, config_for):
    def planned(models, compare):
        config = config_for(table, models, protocols=["kfold"], repeats=1, compare=compare)
        return hvacbench.run(config, jobs=1).planned.reset_index(drop=True)

    alone, crowd = planned(["svm", "cart"], ["svm", "cart"]), ["linear", "ann", "cart", "svm"]
    assert alone.p_holm[0] == alone.p[0]
    assert planned(crowd, [["svm", "cart"], ["cart", "svm"]]).equals(alone)
    two = planned(crowd, [["svm", "cart"], ["ann", "linear"]]).sort_values("p")
    assert two.p_holm.iloc[0] == 2 * two.p.iloc[0]


@pytest.mark.parametrize(
    "compare", [[["cart", "svm"]], [["cart", "cart"]], [["cart"]], "cart", [["linear", "cart"], 3]]
)
def test_a_bad_plan_is_refused(table, config_for, compare):
    with pytest.raises(hvacbench.InputError, match=r"validation\.compare"):
        hvacbench.load_config(config_for(table, compare=compare))


def test_an_evolved_network_meets_the_plain_one_of_its_shape_and_trainer(table, config_for):
    brief = {"generations": 1, "epochs": 0}
    models = ["cart", {"ann": {"epochs": 0}}, {"bp": {"epochs": 0}}, {"ga-bp": brief}, {"de-ann": brief}]
    config = config_for(table, [*models, {"jade-ann": brief | {"hidden": 3}}], protocols=["kfold"], folds=2, repeats=1)
    others = hvacbench.run(config, jobs=1).comparisons.query("against != 'cart'")
    expected = {"cart": "ann", "bp": "ann", "ga-bp": "bp", "de-ann": "ann"}
    assert sorted(zip(others.model, others.against, strict=True)) == sorted(expected.items())
    named = hvacbench.run(config | {"reference": "ann"}, jobs=1).comparisons
    assert set(named.query("model == 'ga-bp'").against) == {"cart", "ann", "bp"}
