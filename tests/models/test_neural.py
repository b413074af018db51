import numpy as np
import pytest
from scipy.optimize import minimize

from hvacbench.common import InputError
from hvacbench.evolution import jade
from hvacbench.models import make_model, neural

X = np.random.default_rng(0).uniform([0, 5, 100], [1, 15, 900], (200, 3))
Y = 50 + 30 * np.sin(3 * X[:, 0]) + X[:, 1] + np.random.default_rng(1).normal(size=200)
LIKE_ANN = {"hidden": 15, "activation": "tanh", "trainer": "lm"}


@pytest.fixture
def trainings(monkeypatch):
    """The arguments and result of each call to `train`."""
    calls, train = [], neural.train

    def recording(problem, start, schedule, validation, seed):
        result = train(problem, start, schedule, validation, seed)
        calls.append({"problem": problem, "start": start, "schedule": schedule, "held": validation, "result": result})
        return result

    monkeypatch.setattr(neural, "train", recording)
    return calls


def test_predictions_can_be_reproduced_by_hand():
    model = make_model("ann").fit(X, Y)
    net = model.predictor_
    scaled = 2 * (X - X.min(axis=0)) / np.ptp(X, axis=0) - 1
    output = np.tanh(scaled @ net.input_weights.T + net.hidden_biases) @ net.output_weights + net.output_bias
    assert model.predict(X) == pytest.approx(Y.min() + (output + 1) / 2 * np.ptp(Y))
    assert net.input_weights.shape == (15, 3) and model.score(X, Y) > 0.98


def test_only_the_start_differs_between_the_networks(trainings):
    for name in ("ann", "de-ann", "jade-ann", "ga-bp", "bp"):
        make_model(name, **LIKE_ANN, random_state=5).fit(X, Y)
    first = trainings[0]
    assert (first["problem"].rows, first["held"].rows) == (170, 30)
    assert len({call["start"].tobytes() for call in trainings}) == 5
    for call in trainings:
        assert (call["schedule"], call["problem"].layout) == (first["schedule"], first["problem"].layout)
        assert np.array_equal(call["held"].x, first["held"].x) and np.array_equal(call["held"].y, first["held"].y)


def test_bp_has_lus_settings(trainings):
    make_model("bp").fit(X[:42], Y[:42])
    (call,) = trainings
    problem, schedule = call["problem"], call["schedule"]
    assert (problem.rows, problem.layout.size, problem.layout.activation, call["held"]) == (42, 36, "sigmoid", None)
    assert (schedule.trainer, schedule.epochs, schedule.goal, schedule.learning_rate) == ("sgd", 2000, 0.001, 0.01)
    assert (problem.x.min(), problem.y.max()) == pytest.approx((0, 1)) and 0.8 < np.abs(call["start"]).max() < 1


def test_seeds_differ():
    first, other = (make_model("ann", random_state=seed).fit(X, Y).predict(X) for seed in (0, 1))
    assert not np.allclose(first, other)


@pytest.mark.parametrize("name", ["de-ann", "jade-ann"])
def test_training_starts_from_the_best_individual(name):
    curves = make_model(name, generations=20).fit(X, Y).curves_
    assert len(curves["evolution"]) == 21 and curves["evolution"][-1] < curves["evolution"][0]
    assert curves["training"][0] == pytest.approx(curves["evolution"][-1], rel=1e-5)


@pytest.mark.parametrize(("y", "one_sided"), [(Y, True), (-Y, True), (Y - Y.min(), False), (Y - 80, False)])
def test_ga_fitness_is_relative_error_in_original_units(y, one_sided):
    model = make_model("ga-bp", generations=5, epochs=0).fit(X, y)
    errors = np.abs(model.predict(X) - y) / (np.abs(y) if one_sided else np.abs(y).mean())
    assert model.curves_["evolution"][-1] == pytest.approx(100 * errors.mean(), rel=1e-4)


def test_hidden_search_covers_lus_range_on_held_out_rows(trainings):
    model = make_model("bp", hidden="auto", epochs=50).fit(X[:42], Y[:42])
    assert list(model.hidden_search_) == list(range(2, 13))
    assert len(model.predictor_.hidden_biases) == min(model.hidden_search_, key=model.hidden_search_.get)
    assert [call["problem"].rows for call in trainings] == [36] * 11 + [42]
    assert make_model("ga-bp", hidden="auto", epochs=50).fit(X[:42], Y[:42]).hidden_search_ == model.hidden_search_
    assert make_model("ann", hidden="auto").fit(X[:1], Y[:1]).predict(X[:2]) == pytest.approx(Y[0])


def test_restarts_spend_the_evolutions_work_and_keep_the_best(trainings):
    model = make_model("restart-ann").fit(X, Y)
    results = [call["result"] for call in trainings]
    passes = [1 + (len(result.training) - 1) * (3 + 76**2 / 4 / (76 + 12 * 15)) for result in results[1:]]
    assert sum(passes[:-1]) < 50 * 101 <= sum(passes) and model.restarts_ == len(passes)
    assert model.curves_["validation"].min() == min(result.error for result in results)
    assert np.array_equal(results[0].validation, make_model("ann").fit(X, Y).curves_["validation"])


def test_a_users_optimiser_chooses_the_start():
    def powell(objective, lower, upper, rng):
        found.append(minimize(objective, rng.uniform(lower, upper), method="Powell", options={"maxfev": 300}))
        return found[0].x

    found = []
    assert make_model("ann", initialiser=powell).fit(X, Y).curves_["training"][0] == pytest.approx(found[0].fun)
    ours = make_model("jade-ann", adaptation_rate=0.1, elite_fraction=0.05).fit(X, Y)
    assert np.array_equal(make_model("ann", initialiser=jade).fit(X, Y).predict(X), ours.predict(X))
    with pytest.raises(InputError, match=r"^initialiser: .* 76 finite weights"):
        make_model("ann", initialiser=lambda *_: [1, 2]).fit(X, Y)


def test_large_tables_are_sampled_and_say_so(trainings):
    x, y = np.tile(X, (300, 1)), np.tile(Y, 300)
    assert make_model("de-ann", generations=1, goal=1).fit(x[:10_000], y[:10_000]).notes_ == ()
    notes = make_model("de-ann", generations=1, goal=1).fit(x, y).notes_
    assert [(call["problem"].rows, call["schedule"].epochs) for call in trainings] == [(8500, 1000), (42_500, 200)]
    assert len(notes) == 3 and "50,000 rows" in notes[0]


def test_too_many_weights_are_refused():
    with pytest.raises(InputError, match=r"^hidden: .* 5,001 weights, and the limit is 4,000"):
        make_model("ann", hidden=1000).fit(X, Y)


def test_a_diverging_learning_rate_is_reported():
    with pytest.raises(InputError, match=r"^learning_rate: training diverged"):
        make_model("bp", learning_rate=50).fit(X, Y)


def test_refit_trains_on_from_the_earlier_weights(trainings):
    x = np.insert(X, 1, 4.0, axis=1)
    previous = make_model("jade-ann", generations=3).fit(x[:150], Y[:150]).predictor_
    model = make_model("jade-ann").refit(previous, x, Y)
    assert np.array_equal(trainings[1]["start"], trainings[0]["result"].weights) and "evolution" not in model.curves_
    x[-1, 1] = 5  # The constant column has moved, so the earlier weights no longer fit the inputs.
    assert model.refit(previous, x, Y).predictor_.input_weights[:, 1].all()
