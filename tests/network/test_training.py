import subprocess
import sys
import tracemalloc
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.neural_network import MLPRegressor

from hvacbench.common import compiled
from hvacbench.network import Layout, Problem, Schedule, train
from hvacbench.network.descent import gradient_descent
from hvacbench.network.layout import forward, nguyen_widrow

layouts = st.builds(Layout, st.integers(0, 31), st.integers(1, 17), st.sampled_from(["tanh", "sigmoid"]), st.booleans())


def case(layout, rows, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, layout.inputs))
    y = np.sin(2 * x.sum(axis=1)) + rng.normal(0, 0.2, rows)
    return x, y, rng.uniform(0, 2, rows), rng.uniform(-1, 1, layout.size)


def outputs(layout, vector, x):
    return forward(layout.split(vector), layout.activation, x)


def jacobian(layout, vector, x):
    steps = 1e-6 * np.eye(layout.size)
    return np.array([outputs(layout, vector + h, x) - outputs(layout, vector - h, x) for h in steps]).T / 2e-6


def test_forward_by_hand():
    vector, x = np.array([2, -1, 0.5, 3, 0.25, 1, -2.0]), np.array([[1.0, 2]])
    assert outputs(Layout(2, 1, "sigmoid", skip=True), vector, x) == pytest.approx(3 * expit(0.5) + 0.25 - 3)
    assert outputs(Layout(2, 1), vector[:5], x) == pytest.approx(3 * np.tanh(0.5) + 0.25)
    assert (Layout(7, 15).size, Layout(3, 7).size) == (136, 36)


def test_the_kernels_tanh_is_accurate_everywhere():
    problem, z = Problem(Layout(0, 1), np.empty((1, 0)), np.zeros(1)), np.r_[np.linspace(-12, 12, 20_001), 1e30]
    sizes = problem.losses(np.column_stack([z, np.ones_like(z), np.zeros_like(z)]), absolute=True)
    assert np.abs(sizes - np.abs(np.tanh(z))).max() < 2e-6


@given(layouts, st.sampled_from([1, 63, 64, 65, 600]))
def test_kernels_match_full_precision(layout, rows):
    x, y, weights, vector = case(layout, rows)
    problem, errors = Problem.hardest_first(layout, x, y, weights), outputs(layout, vector, x) - y
    assert problem.mse(vector) == pytest.approx(np.mean(weights * errors**2), rel=1e-4, abs=1e-6)
    assert problem.losses(vector[None], absolute=True)[0] == pytest.approx(np.mean(weights * abs(errors)), abs=1e-5)
    (curvature, gradient), slopes = problem.linearise(vector), jacobian(layout, vector, x)
    np.testing.assert_allclose(curvature, slopes.T * weights @ slopes / rows, atol=2e-5)
    np.testing.assert_allclose(gradient, slopes.T * weights @ errors / rows, atol=1e-4)


def test_a_ceiling_changes_only_losses_that_exceed_it():
    layout = Layout(7, 15)
    problem, vectors = Problem(layout, *case(layout, 900)[:2]), np.random.default_rng(1).uniform(-1, 1, (51, 136))
    full = problem.losses(vectors)
    ceiling = np.median(full)
    cut, under = problem.losses(vectors, np.full(51, ceiling)), full <= ceiling
    assert np.array_equal(cut[under], full[under]) and np.all(cut[~under] > ceiling) and cut.sum() < 0.9 * full.sum()


def test_wrong_shapes_never_reach_a_kernel():
    layout = Layout(2, 3)
    x, y, _, vector = case(layout, 9)
    with pytest.raises(ValueError, match="cannot fit"):
        Problem(layout, x[:5], y)
    with pytest.raises(ValueError, match="13 weights"):
        Problem(layout, x, y).mse(vector[:-1])


def test_the_jacobian_is_never_held_whole():
    layout = Layout(7, 15)
    x, y, _, vector = case(layout, 50_000)
    problem = Problem(layout, x, y)
    problem.linearise(vector)
    tracemalloc.start()
    problem.linearise(vector)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000 * 136 * 4 / 20


@given(layouts)
def test_descent_steps_down_the_weighted_gradient(layout):
    x, y, weights, vector = case(layout, 1)
    stepped, _ = next(gradient_descent(Problem(layout, x, y, weights), vector, np.random.default_rng(0), 0.1))
    gradient = weights * (outputs(layout, vector, x) - y) @ jacobian(layout, vector, x)
    np.testing.assert_allclose(stepped, vector - 0.1 * gradient, atol=1e-5)


def test_descent_matches_scikit_learn_row_by_row():
    layout = Layout(3, 7, "sigmoid")
    x, y, _, start = case(layout, 12)
    plain = {"solver": "sgd", "momentum": 0, "alpha": 0, "learning_rate_init": 0.05, "shuffle": False, "batch_size": 1}
    peer, weights = MLPRegressor(hidden_layer_sizes=[7], activation="logistic", **plain), layout.split(start)
    peer.partial_fit(x, y)
    peer.coefs_[0][:], peer.coefs_[1][:, 0] = weights.input_weights.T, weights.output_weights
    peer.intercepts_[0][:], peer.intercepts_[1][:] = weights.hidden_biases, weights.output_bias
    for order in np.random.default_rng(4).permuted(np.tile(np.arange(12), (5, 1)), axis=1):
        peer.partial_fit(x[order], y[order])
    *_, (ours, _) = islice(gradient_descent(Problem(layout, x, y), start, np.random.default_rng(4), 0.05), 5)
    assert outputs(layout, ours, x) == pytest.approx(peer.predict(x), abs=1e-5)


def test_nguyen_widrow_has_matlabs_geometry():
    layout, x = Layout(7, 15), np.random.default_rng(0).uniform(-1, 1, (9, 7))
    start = nguyen_widrow(layout, np.random.default_rng(0))
    weights, length = layout.split(start), 1.4 * 15 ** (1 / 7)
    assert np.linalg.norm(weights.input_weights, axis=1) == pytest.approx(length)
    assert weights.hidden_biases * np.sign(weights.input_weights[:, 0]) == pytest.approx(
        np.linspace(-1, 1, 15) * length
    )
    on_unit_span = nguyen_widrow(layout, np.random.default_rng(0), (0, 1))
    assert outputs(layout, on_unit_span, (x + 1) / 2) == pytest.approx(outputs(layout, start, x))


@pytest.fixture
def overfitting():
    layout = Layout(2, 15)
    x, y, _, start = case(layout, 100)
    return Problem(layout, x[:40], y[:40]), start, Problem(layout, x[40:], y[40:])


def test_validation_stops_training_and_its_best_weights_are_kept(overfitting):
    problem, start, validation = overfitting
    trained = train(problem, start, Schedule(), validation)
    assert np.all(np.diff(trained.training) < 0)
    assert len(trained.validation) - 1 == trained.validation.argmin() + 6
    assert validation.mse(trained.weights) == trained.validation.min() == trained.error


def test_bayesian_training_resists_overfitting(overfitting):
    problem, start, unseen = overfitting
    plain, bayesian = (unseen.mse(train(problem, start, Schedule(name, 200)).weights) for name in ("lm", "bayesian"))
    assert bayesian < 3 * 0.2**2 < plain


@pytest.mark.parametrize("trainer", ["lm", "bayesian", "sgd"])
def test_epochs_and_goal_stop_training(overfitting, trainer):
    problem, start, _ = overfitting
    assert np.array_equal(train(problem, start, Schedule(trainer, epochs=0)).weights, start)
    assert len(train(problem, start, Schedule(trainer, epochs=3)).training) == 4
    curve = train(problem, start, Schedule(trainer, goal=0.3)).training
    assert curve[-1] <= 0.3 < curve[:-1].min()


def test_diverging_descent_stops_with_finite_weights(overfitting):
    problem, start, _ = overfitting
    trained = train(problem, start, Schedule("sgd", learning_rate=50))
    assert len(trained.training) < 10 and np.array_equal(trained.weights, start)


def test_kernels_compile_where_nothing_can_be_cached():
    assert compiled(eval("lambda x: x + 1"))(2) == 3  # Code without a file has no folder to cache in.


def test_a_kernel_is_compiled_again_when_a_file_that_it_draws_on_changes(tmp_path):
    (part := tmp_path / "package" / "part").mkdir(parents=True)
    kernel = "from hvacbench.common import compiled\nfrom .limits import SIZE\n@compiled\ndef size():\n  return SIZE\n"
    (part / "kernel.py").write_text(kernel, encoding="utf-8")
    command = [sys.executable, "-c", "from package.part.kernel import size; print(size())"]
    for size in (1, 22):
        (part / "limits.py").write_text(f"SIZE = {size}\n", encoding="utf-8")
        assert int(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout) == size
