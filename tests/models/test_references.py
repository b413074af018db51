"""The exported predictors against scikit-learn, and the models against figures measured independently."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from hvacbench.models import make_model, tree_walk
from hvacbench.models.forest import Forest
from hvacbench.models.settings import seeds


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform([0, 5, 100], [1, 15, 900], (rows, 3))
    return x, 50 + 30 * np.sin(3 * x[:, 0]) + x[:, 1] + rng.normal(size=rows)


(X, Y), (NEW_X, NEW_Y) = table(400), table(1000, seed=1)


@pytest.mark.parametrize(
    ("name", "settings", "peer"),
    [
        ("linear", {}, LinearRegression()),
        ("cart", {}, DecisionTreeRegressor(min_samples_split=10, random_state=seeds(0, 2)[1])),
        ("random-forest", {"n_estimators": 9}, RandomForestRegressor(9, random_state=seeds(0, 1)[0])),
        ("gradient-boosting", {}, HistGradientBoostingRegressor()),
    ],
)
def test_predictions_equal_scikit_learns(name, settings, peer):
    expected = peer.fit(X, Y).predict(NEW_X)
    assert make_model(name, **settings).fit(X, Y).predict(NEW_X) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("rows", "settings"), [(12_000, {"learning_rate": 0.5}), (900, {"max_depth": 3, "min_samples_leaf": 5})]
)
def test_boosting_stops_early_and_keeps_its_limits_as_scikit_learns_does(rows, settings):
    x, y = table(rows)
    x[:, 1] = x[:, 1].round()
    peer = HistGradientBoostingRegressor(random_state=seeds(0, 1)[0], **settings).fit(x, y)
    ours = make_model("gradient-boosting", **settings).fit(x, y)
    assert len(ours.predictor_.roots) == peer.n_iter_ and (peer.n_iter_ < 100) == (rows > 10_000)
    assert ours.predict(NEW_X) == pytest.approx(peer.predict(NEW_X), rel=1e-9)


def test_svm_is_libsvm_on_scaled_data():
    def scaled(values, like):
        return 2 * (values - like.min(axis=0)) / np.ptp(like, axis=0) - 1

    expected = SVR(gamma="auto", tol=1e-8).fit(scaled(X, X), scaled(Y, Y)).predict(scaled(NEW_X, X))
    assert scaled(make_model("svm").fit(X, Y).predict(NEW_X), Y) == pytest.approx(expected, abs=3e-3)


def test_inputs_beside_a_threshold_go_the_way_scikit_learn_sends_them():
    trees = ExtraTreesRegressor(3, random_state=0).fit(X[:, :1], Y)
    forest = Forest.averaging(trees.estimators_)
    limits = np.r_[trees[0].tree_.threshold, forest.number[forest.feature == 0]]
    x = np.r_[limits, np.nextafter(limits, 9), np.nextafter(limits, -9)][:, None]
    assert forest.predict(x) == pytest.approx(trees.predict(x), rel=1e-12)


def test_the_plain_walk_and_the_compiled_one_agree_to_the_bit(monkeypatch):
    forest = make_model("random-forest", n_estimators=9).fit(X, Y).predictor_
    x = np.vstack([NEW_X, np.full((3, X.shape[1]), [[np.nan], [np.inf], [-np.inf]])])
    compiled = forest.predict(x)
    monkeypatch.setattr(tree_walk, "_compiled", lambda: tree_walk._add_plainly)
    assert forest.predict(x).tolist() == compiled.tolist() and forest.predict(x[:1])[0] == compiled[0]


def test_a_forest_cannot_point_outside_itself_or_backwards():
    forest = make_model("cart").fit(X, Y).predictor_
    nodes = len(forest.feature)
    for name, first in [("children", 0), ("children", -1), ("children", nodes), ("feature", 3), ("feature", -2)]:
        damaged = getattr(forest, name).copy()
        damaged.flat[0] = first
        with pytest.raises(ValueError, match="should point"):
            replace(forest, **{name: damaged})
    for root in (-1, nodes):
        with pytest.raises(ValueError, match="should point"):
            replace(forest, roots=np.array([root], np.int32))


def test_linear_copes_with_collinear_and_far_off_columns():
    x = np.column_stack([X, X[:, 0] + X[:, 1], 1.7e9 + np.arange(400)])
    y = 3 * X[:, 0] + 0.01 * np.arange(400)
    assert make_model("linear").fit(x, y).predict(x) == pytest.approx(y, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("svm", {"sample_rows": 200}),
        ("cart", {"max_rows": 200}),
        ("random-forest", {"max_rows": 200, "n_estimators": 9}),
    ],
)
def test_bounded_work_is_named(name, settings):
    model = make_model(name, **settings)
    (note,) = model.fit(X, Y).notes_
    assert note.startswith(f"{name}: ") and "200 rows" in note and model.score(NEW_X, NEW_Y) > 0.85
    assert model.fit(X[:300], Y[:300]).notes_ == (note,) and model.fit(X[:200], Y[:200]).notes_ == ()


def test_svm_takes_more_rows_where_support_vectors_are_few():
    whole, bounded = (make_model("svm", sample_rows=rows).fit(X[:, :1], X[:, 0]) for rows in (400, 200))
    assert bounded.notes_ == () and np.array_equal(bounded.predictor_.vectors, whole.predictor_.vectors)


# Pooled RMSE on each plant's fixed shuffled folds, from a separate implementation run with one seed.
MEASURED = {
    "ibal": {"linear": 0.231, "svm": 0.198, "cart": 0.216, "ann": 0.128},
    "esb": {"linear": 7.16, "svm": 7.72, "cart": 5.39, "ann": 4.53},
    "singapore": {"linear": 11.15, "svm": 8.58, "cart": 7.50, "ann": 6.52},
}


@pytest.mark.parametrize("plant", MEASURED)
def test_accuracy_on_measured_plants(real_data, plant):
    rows, reference = pd.read_csv(real_data / "plants" / f"{plant}.csv"), MEASURED[plant]
    x, y, folds = rows.iloc[:, 1:-3], rows.iloc[:, -3], PredefinedSplit(rows["fold_shuffled"])

    def rmse(name, **settings):
        return np.sqrt(np.mean((cross_val_predict(make_model(name, **settings), x, y, cv=folds) - y) ** 2))

    for name, tolerance in [("linear", 0.003), ("svm", 0.003), ("cart", 0.03)]:  # CART breaks ties at random.
        assert rmse(name) == pytest.approx(reference[name], rel=tolerance)
    assert np.median([rmse("ann", random_state=seed) for seed in range(15)]) < 1.06 * reference["ann"]


def test_a_table_that_is_shared_among_threads_is_predicted_in_order():
    x = np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (70_000, X.shape[1]))
    peer = ExtraTreesRegressor(2, random_state=0).fit(X, Y)
    np.testing.assert_allclose(Forest.averaging(peer.estimators_).predict(x), peer.predict(x), rtol=1e-12)
