import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import hvacbench
from hvacbench.experiment import provenance

QUICK = {"folds": 4, "repeats": 2}
JADE = {"jade-ann": {"population": 8, "generations": 5}}


class FailsOnSmallTables(LinearRegression):
    def fit(self, x, y):
        if len(y) < 155:
            raise RuntimeError("needs more rows")
        return super().fit(x, y)


def predictions_of(results, model):
    return results.predictions.query("model == @model")["predicted"].tolist()


def test_predictions_and_scores_match_scikit_learn(table, config_for):
    results = hvacbench.run(config_for(table, **QUICK), jobs=1)
    pooled = []
    for _, rows in results.predictions.query("model == 'linear' and protocol == 'kfold'").groupby("repeat"):
        rows = rows.sort_values("row")
        expected = cross_val_predict(
            LinearRegression(), table[["a", "b", "c"]], table.kw, cv=PredefinedSplit(rows.fold)
        )
        assert rows.predicted.to_numpy() == pytest.approx(expected)
        pooled.append(r2_score(table.kw, expected))
    assert results.scores.set_index(["model", "protocol"]).r2["linear", "kfold"] == pytest.approx(np.mean(pooled))


def test_workers_order_and_company_change_nothing(table, config_for):
    first = hvacbench.run(config_for(table, ["ann", JADE], **QUICK), jobs=1)
    second = hvacbench.run(config_for(table, [JADE, "cart", "ann"], **QUICK), jobs=2)
    for model in ("ann", "jade-ann"):
        assert predictions_of(first, model) == predictions_of(second, model)


def test_test_rows_do_not_reach_the_fit(table, config_for):
    settings = {"protocols": ["holdout"], "holdout": {"last": 40}, "repeats": 1}
    models = ["svm", JADE, {"ann": {"hidden": "auto"}}]
    before = hvacbench.run(config_for(table, models, **settings), jobs=1).predictions
    table.loc[180:] *= 50
    after = hvacbench.run(config_for(table, models, **settings), jobs=1).predictions
    assert before.query("row < 180").predicted.tolist() == after.query("row < 180").predicted.tolist()


def test_a_failing_model_is_shown_while_the_others_finish(table, config_for):
    results = hvacbench.run(config_for(table, **QUICK), {"mine": FailsOnSmallTables()}, jobs=1)
    assert results.failures == {"mine": "RuntimeError: needs more rows"}
    assert results.scores.query("model == 'mine'").rmse.isna().all()  # Its hold-out fits worked, and count for nothing.
    assert results.verdict.model == "cart"


def test_only_what_changed_is_trained_again(table, config_for, tmp_path, monkeypatch):
    def trained(table, models, **validation):
        return hvacbench.run(config_for(table, models, **QUICK, **validation), jobs=1, cache=tmp_path / "fits").trained

    assert trained(table, ["cart"]) == 10
    assert trained(table, ["cart"]) == 0
    assert trained(table, ["cart", "svm"]) == 10
    assert trained(table, ["cart", {"svm": {"epsilon": 0.2}}]) == 10
    assert trained(table, ["cart"], seed=1) == 10
    table.loc[0, "kw"] += 0.001
    assert trained(table, ["cart"]) == 10
    damaged = next(path for path in (tmp_path / "fits").rglob("*") if path.is_file())
    damaged.write_bytes(damaged.read_bytes()[:-3] + b"bad")
    assert trained(table, ["cart"]) == 1
    damaged.write_bytes(damaged.read_bytes()[:-9])  # As a kill would leave it.
    assert [trained(table, ["cart"]) for _ in range(2)] == [1, 0]
    assert list((tmp_path / "fits").iterdir()) == [damaged]
    monkeypatch.setitem(provenance.versions(), "hvacbench", "99")
    assert trained(table, ["cart"]) == 10


def test_a_users_regressor_is_never_taken_from_the_cache(table, config_for, tmp_path):
    for _ in range(2):
        results = hvacbench.run(config_for(table, [], **QUICK), [LinearRegression()], jobs=1, cache=tmp_path / "fits")
        assert results.trained == 10


def test_a_saved_record_opens_whole(table, config_for, tmp_path):
    results = hvacbench.run(config_for(table, ["ann", "linear"], **QUICK), jobs=1)
    results.save(tmp_path / "run")
    loaded = hvacbench.load_results(tmp_path / "run")
    pd.testing.assert_frame_equal(loaded.scores, results.scores)
    assert loaded.verdict == results.verdict


def test_sensitivity_finds_the_inputs_that_matter(table, config_for):
    found = hvacbench.sensitivity(config_for(table), "ann", seeds=3).table.set_index("input")
    assert found.garson.sum() == pytest.approx(1)
    assert (found.garson_sd > 0).all()
    assert found.permutation["a"] > found.permutation["b"] > 0.3 > abs(found.permutation["c"])


def test_grey_relation_names_a_mean_near_zero(table, config_for):
    config = config_for(table.assign(b=table.b - table.b.mean() + 1e-4, c=0.0))
    with pytest.raises(hvacbench.InputError, match='mean of "b" is at or near zero'):
        hvacbench.grey_relation(config)
    grades = hvacbench.grey_relation(config | {"grey": {"normalisation": "range"}}).grades
    assert all(0 < grades[name] < 1 for name in "abc")
