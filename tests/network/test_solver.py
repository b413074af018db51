from dataclasses import dataclass
from itertools import islice

import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge, Ridge

from hvacbench.network import levenberg_marquardt
from hvacbench.network.cholesky import solve, work_space
from hvacbench.network.solver import effective_weights


@dataclass
class Curve:
    model: object
    x: np.ndarray
    y: np.ndarray

    @property
    def rows(self):
        return len(self.y)

    def mse(self, b):
        with np.errstate(all="ignore"):
            return np.mean((self.model(b, self.x) - self.y) ** 2)

    def linearise(self, b):
        """Complex-step derivatives, which are exact to rounding."""
        jacobian = np.array([self.model(b + 1e-30j * unit, self.x).imag * 1e30 for unit in np.eye(len(b))])
        return jacobian @ jacobian.T / self.rows, jacobian @ (self.model(b, self.x) - self.y) / self.rows


def curve(model, x, y):
    return Curve(model, np.array(x.split(), float), np.array(y.split(), float))


def saturation(b, x):
    return b[0] * (1 - np.exp(-b[1] * x))


# NIST Statistical Reference Datasets, nonlinear regression: data, certified parameters and residual sum of squares.
RAT42 = curve(
    lambda b, x: b[0] / (1 + np.exp(b[1] - b[2] * x)),
    "9 14 21 28 42 57 63 70 79",
    "8.93 10.8 18.59 22.33 39.35 56.11 61.73 64.62 67.08",
)
MISRA1A = curve(
    saturation,
    "77.6 114.9 141.1 190.8 239.9 289.0 332.8 378.4 434.8 477.3 536.8 593.1 689.1 760.0",
    "10.07 14.73 17.94 23.93 29.61 35.18 40.02 44.82 50.76 55.05 61.01 66.40 75.47 81.78",
)
BOXBOD = curve(saturation, "1 2 3 5 7 10", "109 149 149 191 213 224")


@pytest.mark.parametrize(
    ("problem", "starts", "certified", "squares"),
    [
        (RAT42, [(100, 1, 0.1), (75, 2.5, 0.07)], (72.462237576, 2.6180768402, 0.067359200066), 8.0565229338),
        (MISRA1A, [(500, 1e-4), (250, 5e-4)], (238.94212918, 5.5015643181e-4), 0.12455138894),
        (BOXBOD, [(1, 1), (100, 0.75)], (213.80940889, 0.54723748542), 1168.0088766),
    ],
    ids=["Rat42", "Misra1a", "BoxBOD"],
)
def test_nist_certified_values(problem, starts, certified, squares):
    for start in starts:
        *_, (found, mse) = levenberg_marquardt(problem, np.array(start, float))
        assert found == pytest.approx(certified, rel=1e-6)
        assert mse * problem.rows == pytest.approx(squares, rel=1e-9)


@pytest.fixture
def plane():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 12))
    return Curve(lambda b, x: x @ b, x, x @ rng.normal(0, 0.4, 12) + rng.normal(size=40))


@pytest.mark.parametrize("size", [1, 2, 5, 15, 16, 31, 32, 33, 64, 137, 501])
def test_cholesky_solves_as_lapack_does_even_after_a_failure(size):
    rng, work = np.random.default_rng(size), work_space(size)
    jacobian, right = rng.normal(size=(size, 3 * size)), rng.normal(size=size)
    matrix = jacobian @ jacobian.T / size
    assert not solve(-matrix, 0.0, right, work)
    solve(np.where(np.eye(size), matrix, np.inf), 0.0, right, work)
    assert solve(matrix, 0.1, right, work)
    assert work[-1, :size] == pytest.approx(np.linalg.solve(matrix + 0.1 * np.eye(size), right), abs=1e-5)


def test_first_step_is_trainlms(plane):
    x, y = plane.x, plane.y
    step, _ = next(levenberg_marquardt(plane, np.zeros(12)))
    assert step == pytest.approx(np.linalg.solve(x.T @ x / 40 + 1e-3 * np.eye(12), x.T @ y / 40), abs=1e-6)


def test_fixed_decay_is_ridge_regression(plane):
    *_, (found, _) = levenberg_marquardt(plane, np.ones(12), decay=0.1)
    assert found == pytest.approx(Ridge(0.1 * 40, fit_intercept=False).fit(plane.x, plane.y).coef_, abs=1e-6)


def test_bayesian_decay_reaches_the_evidence_optimum(plane):
    flat = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    peer = BayesianRidge(fit_intercept=False, tol=1e-12, **flat).fit(plane.x, plane.y)
    *_, (found, _) = islice(levenberg_marquardt(plane, np.ones(12), damping=0.005, bayesian=True), 200)
    assert found == pytest.approx(peer.coef_, abs=1e-5)


def test_effective_weights_survive_a_matrix_that_rounding_made_indefinite():
    assert effective_weights(np.diag([3.0, 1]), 1) == pytest.approx(3 / 4 + 1 / 2)
    assert effective_weights(np.diag([1, 1e-9, -1e-8]), 1e-9) == pytest.approx(1.5)
