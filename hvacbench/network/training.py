"""Training from given weights, with the stopping rules that every trainer shares."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from hvacbench.arrays import FloatArray
from hvacbench.network.descent import gradient_descent
from hvacbench.network.layout import Layout, Trainer
from hvacbench.network.problem import Problem
from hvacbench.network.solver import levenberg_marquardt

ACTIVATION_COST = 12  # Arithmetic operations in one tanh or sigmoid.


@dataclass(frozen=True)
class Schedule:
    """A trainer and its limits. The defaults are trainlm's."""

    trainer: Trainer = "lm"
    epochs: int = 1000
    goal: float = 0.0
    patience: int = 6
    damping: float = 1e-3
    min_gradient: float = 1e-7
    learning_rate: float = 0.01


@dataclass(frozen=True)
class Trained:
    """The weights kept and their MSE, on the validation rows if any. Each curve starts before the first epoch."""

    weights: FloatArray
    error: float
    training: FloatArray
    validation: FloatArray


def _epochs(problem: Problem, start: FloatArray, plan: Schedule, seed: int) -> Iterator[tuple[FloatArray, float]]:
    yield start, problem.mse(start)
    if plan.trainer == "sgd":
        yield from gradient_descent(problem, start, np.random.default_rng(seed), plan.learning_rate)
    else:
        yield from levenberg_marquardt(
            problem, start, damping=plan.damping, bayesian=plan.trainer == "bayesian", min_gradient=plan.min_gradient
        )


def train(
    problem: Problem, start: FloatArray, schedule: Schedule, validation: Problem | None = None, seed: int = 0
) -> Trained:
    """Train until the epochs run out, the goal is met, or the validation error has exceeded its best `patience` times.

    Keeps the weights that did best on the validation rows, or else on the training rows. Bayesian training without
    validation keeps its last weights, since it trades training error for smaller weights on purpose.
    """
    training_curve, validation_curve = [], []
    kept, least, failures = start, math.inf, 0
    keep_last = validation is None and schedule.trainer == "bayesian"
    for weights, mse in islice(_epochs(problem, start, schedule, seed), schedule.epochs + 1):
        error = mse
        training_curve.append(mse)
        if validation is not None:
            error = validation.mse(weights)
            validation_curve.append(error)
            failures += error > least
        if error < least or keep_last:
            kept, least, failures = weights, error, 0
        if not schedule.goal < mse < math.inf or failures >= schedule.patience:
            break
    return Trained(kept.copy(), least, np.array(training_curve), np.array(validation_curve))


def passes_per_epoch(layout: Layout, trainer: Trainer) -> float:
    """The arithmetic of one epoch, as a multiple of one forward pass through the same rows.

    Descent goes forward, back, and forward again to score. Levenberg-Marquardt does as much, and also forms J'J.
    """
    return 3 if trainer == "sgd" else 3 + layout.size**2 / 4 / (layout.size + ACTIVATION_COST * layout.hidden)
