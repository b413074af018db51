import json

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.model_selection import GridSearchCV

import hvacbench
from hvacbench.experiment import plan_experiment
from hvacbench.experiment.tuning import inner_splits

DEPTHS = [1, 3, 30]
TUNED = [{"cart": {"max_depth": DEPTHS, "min_samples_leaf": [1, 12]}}]
QUICK = {"protocols": ["kfold"], "folds": 3, "repeats": 1}


def nested(config):
    """Each outer split, with the rows that each of its inner splits trains on and tests."""
    config = hvacbench.load_config(config)
    plan = plan_experiment(config)
    for split in plan.splits:
        inner = inner_splits(plan.dataset, config.validation, split.protocol, split.train)
        yield split, [(split.train[own.train], split.train[own.test]) for own in inner]


def test_the_search_agrees_with_scikit_learns(table, config_for):
    grid = {"C": [0.1, 3, 100], "gamma": [0.05, 1, 30]}
    config, x = config_for(table, [{"svm": grid}], **QUICK), table[["a", "b", "c"]]
    results = hvacbench.run(config, jobs=1)
    for split, inner in nested(config):
        peer = GridSearchCV(hvacbench.make_model("svm"), grid, scoring="neg_mean_squared_error", cv=inner, refit=False)
        best = peer.fit(x, table.kw).best_params_
        assert dict(results.chosen.query("fold == @split.fold")[["setting", "value"]].values) == best
        model = hvacbench.make_model("svm", **best).fit(x.iloc[split.train], table.kw[split.train])
        predicted = results.predictions.query("fold == @split.fold").predicted
        assert predicted.to_numpy() == pytest.approx(model.predict(x.iloc[split.test]))


def test_test_rows_change_no_choice_and_no_prediction(table, config_for):
    def run(rows):
        return hvacbench.run(config_for(rows, TUNED, protocols=["holdout"], holdout={"last": 50}, repeats=1), jobs=1)

    first, second = run(table), run(table.assign(kw=table.kw.mask(table.index >= 150, 7.0)))
    assert first.chosen.equals(second.chosen)
    assert first.predictions.predicted.equals(second.predictions.predicted)


@pytest.mark.parametrize(
    ("data", "validation", "holds"),
    [
        ({"group": "day"}, {"protocols": ["blocked"]}, lambda train, test: not set(train // 10) & set(test // 10)),
        ({}, {"protocols": ["kfold"], "folds": "day"}, lambda train, test: not set(train // 10) & set(test // 10)),
        ({}, {"protocols": ["blocked"], "gap": 4}, lambda train, test: np.abs(train[:, None] - test).min() > 4),
        ({}, {"protocols": ["forward"]}, lambda train, test: train.max() < test.min()),
        ({}, {"protocols": ["holdout"], "holdout": {"last": 9}}, lambda train, test: train.max() < test.min()),
        ({"group": "half"}, {"protocols": ["blocked"]}, lambda train, test: np.ptp(test) == len(test) - 1),
    ],
)
def test_inner_splits_are_of_the_outer_kind(table, config_for, data, validation, holds):
    table = table.assign(day=table.index // 10, half=table.index // 100)
    for split, inner in nested(config_for(table, data=data, repeats=1, **validation)):
        assert inner
        assert all(holds(*pair) and not np.isin(np.concatenate(pair), split.test).any() for pair in inner)


def test_a_pair_is_searched_only_as_a_list_of_pairs(table, config_for):
    models = [{"ann": {"scaling": [0, 1]}}, {"ann": {"label": "two", "hidden": [2], "scaling": [[0, 1], [-1, 1]]}}]
    chosen = hvacbench.run(config_for(table, models, **QUICK), jobs=1).chosen
    assert set(zip(chosen.model, chosen.setting, strict=True)) == {("two", "scaling")}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"C": []}, "empty"),
        ({"C": [1, -1]}, "C: should be greater"),
        ({"C": range(1, 18), "gamma": range(1, 18)}, "289"),
    ],
)
def test_a_bad_list_is_refused_at_once(table, config_for, settings, words):
    with pytest.raises(hvacbench.InputError, match=words):
        hvacbench.load_config(config_for(table, [{"svm": settings}]))


def test_a_combination_that_fails_is_passed_over(table, config_for):
    models = [{"bp": {"epochs": 20, "learning_rate": [1e9, 0.01]}}]
    assert set(hvacbench.run(config_for(table, models, **QUICK), jobs=1).chosen.value) == {0.01}


def test_choices_are_reported_stored_and_reused(cli, table, config_for, tmp_path):
    (tmp_path / "tuned.yaml").write_text(yaml.safe_dump(config_for(table, TUNED, **QUICK)), encoding="utf-8")
    first = json.loads(cli("run", "tuned.yaml", "--jobs", 2, "--json", "--out", "run").stdout)
    again = json.loads(cli("run", "tuned.yaml", "--jobs", 1, "--json", "--out", "run").stdout)
    assert (again["fits"]["trained"], again["chosen"]) == (0, first["chosen"])
    assert hvacbench.run(tmp_path / "tuned.yaml", jobs=1).chosen.to_dict("records") == first["chosen"]
    assert hvacbench.load_results(tmp_path / "run").chosen.to_dict("records") == first["chosen"]
    assert pd.read_csv(tmp_path / "run" / "tables" / "chosen.csv").kfold.sum() == 3 * 2


def test_a_saved_model_keeps_its_choice_through_an_update(table, config_for, tmp_path):
    hvacbench.fit(config_for(table[:100], [{"svm": {"C": [0.001, 30]}}], **QUICK), jobs=1).save(tmp_path / "m.model")
    update = hvacbench.update(tmp_path / "m.model", table.assign(kw=table.kw + 1)[100:])
    assert update.kept
    assert update.model.card.model.settings == {"C": 30}
    assert any("chose {C: 30}" in note for note in update.model.card.notes)


def test_savings_searches_inside_the_baseline(root):
    config = hvacbench.load_config(root / "configs" / "savings.yaml").resolved()

    def saved(settings):
        return hvacbench.estimate_savings(config | {"savings": config["savings"] | {"model": {"svm": settings}}})

    tuned = saved({"C": [1e-4, 1]})
    assert tuned.avoided == saved({"C": 1}).avoided
    assert any("chose {C: 1}" in note for note in tuned.notes)
