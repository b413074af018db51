"""Robust, Bayesian-regularised networks with a linear path, each blind to some stretches of the rows."""

from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from hvacbench import network  # Its training names load the compiler, which predicting does without.
from hvacbench.analysis import huber_weights, stretch_folds
from hvacbench.arrays import FloatArray, require_shapes
from hvacbench.models.ensemble.frame import Views
from hvacbench.network import Layout, forward

MEMBERS = 8
STRETCHES = 24  # Of the rows, dealt to the members in turn. Each is blind to its own.
HIDDEN_RANGE, WEIGHT_BUDGET = (3, 10), 200
ROUNDS, STEPS = 8, 5  # The rows' weights and the decay are set anew between rounds of Levenberg-Marquardt steps.
SETTLED = 0.02  # After two rounds, a member stops once another changes its squared error by less than this share.
START_SPREAD, START_DECAY = 0.3, 0.1
FIRST_DAMPING = 10  # Of a round's first step, as a multiple of the decay.
CAUTION = 2.0  # MacKay's decay assumes independent rows, and a log's neighbouring rows are not.
HUBER_LIMIT = 3.7  # Median absolute errors, which is 2.5 standard deviations of normal ones.
TINY = 1e-9


def _huber_weights(errors: FloatArray) -> FloatArray:
    return huber_weights(errors, HUBER_LIMIT * float(np.median(np.abs(errors))) + TINY)


def _round(problem: "network.Problem", vector: FloatArray, decay: float, steps: int) -> tuple[FloatArray, float]:
    """A few steps, then the decay that the evidence favours, by MacKay's rule."""
    path = network.levenberg_marquardt(problem, vector, damping=FIRST_DAMPING * decay, decay=decay)
    vector = [vector, *(reached for reached, _ in islice(path, steps))][-1]
    used = network.effective_weights(problem.curvature, decay)
    favoured = CAUTION * used * problem.mse(vector) / (max(problem.rows - used, 1) * (vector @ vector) + TINY)
    return vector, float(np.clip(favoured, TINY, 1))


@dataclass(frozen=True, eq=False)
class Committee:
    """One weight vector per member. Even members take the standardised inputs, and odd ones the whitened."""

    inputs: int
    hidden: int
    vectors: FloatArray
    decays: FloatArray

    def __post_init__(self) -> None:
        require_shapes(self, inputs=(), hidden=())
        require_shapes(self, vectors=(MEMBERS, self.layout.size), decays=(MEMBERS,))

    @property
    def layout(self) -> Layout:
        return Layout(self.inputs, self.hidden, skip=True)

    @classmethod
    def trained(cls, views: Views, y: FloatArray, rng: np.random.Generator, rounds: int = ROUNDS) -> Self:
        inputs = views[0].shape[1]
        layout = Layout(inputs, int(np.clip(WEIGHT_BUDGET // (inputs + 2), *HIDDEN_RANGE)), skip=True)
        vectors = rng.normal(0, START_SPREAD, (MEMBERS, layout.size))
        vectors[:, layout.hidden * (inputs + 1) :] *= START_SPREAD
        start = cls(inputs, layout.hidden, vectors, np.full(MEMBERS, START_DECAY / len(y)))
        return start.trained_on(views, y, rounds, STEPS, fresh=True)

    def trained_on(self, views: Views, y: FloatArray, rounds: int, steps: int, fresh: bool = False) -> Self:
        """Train further. The errors of a `fresh` member say nothing about the rows, so its first round is plain."""
        vectors, decays, folds = (
            self.vectors.copy(),
            self.decays.copy(),
            stretch_folds(len(y), STRETCHES, MEMBERS),
        )
        for member in range(MEMBERS):
            x, seen = views[member % 2][folds != member], y[folds != member]
            problem = network.Problem(self.layout, x, seen)
            for number in range(rounds):
                if number or not fresh:
                    problem.reweight(_huber_weights(seen - forward(self.layout.split(vectors[member]), "tanh", x)))
                before = problem.mse(vectors[member])
                vectors[member], decays[member] = _round(problem, vectors[member], decays[member], steps)
                if number >= 2 and abs(problem.mse(vectors[member]) - before) < SETTLED * before:
                    break
        return type(self)(self.inputs, self.hidden, vectors, decays)

    def opinions(self, views: Views) -> FloatArray:
        """One row of predictions per member."""
        weights = map(self.layout.split, self.vectors)
        return np.array([forward(own, "tanh", views[member % 2]) for member, own in enumerate(weights)])

    def predict(self, views: Views) -> FloatArray:
        """The mean of the middle half of the opinions, so that a member or two may go astray."""
        return np.sort(self.opinions(views), axis=0)[MEMBERS // 4 : -(MEMBERS // 4)].mean(axis=0)
