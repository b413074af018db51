"""The network regressor. ANN, DE-ANN, JADE-ANN, GA-BP and their controls differ only in its settings."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hvacbench.arrays import FloatArray
from hvacbench.common import InputError
from hvacbench.evolution import BatchObjective, Optimum, differential_evolution, genetic_algorithm, jade
from hvacbench.models.base import Regressor
from hvacbench.models.neural_settings import OPTIMISER_SETTINGS, NetworkSettings
from hvacbench.models.perceptron import Perceptron
from hvacbench.models.scaling import Scaling
from hvacbench.models.settings import seeds
from hvacbench.network import Layout, Problem, Schedule, Trained, Weights, nguyen_widrow, passes_per_epoch, train

MOST_WEIGHTS = 4000  # Levenberg-Marquardt holds several square matrices of this size.
FULL_EPOCH_ROWS = 10_000  # With more rows, the default number of epochs shrinks in proportion.
HIDDEN_OFFSETS = range(11)  # Lu et al.'s a, in sqrt(inputs + outputs) + a.
SEARCH_FRACTION = 0.15  # Rows that the search for a hidden size holds out, where training itself holds out none.
_OPTIMISERS: dict[str, Callable[..., Optimum]] = {"de": differential_evolution, "jade": jade, "ga": genetic_algorithm}


@dataclass(frozen=True)
class _ScaledRows:
    """Scaled rows. `relative` turns each row's absolute error on that scale into a relative error in original units."""

    x: FloatArray
    y: FloatArray
    relative: FloatArray

    def __getitem__(self, part: slice) -> "_ScaledRows":
        return _ScaledRows(self.x[part], self.y[part], self.relative[part])

    def __len__(self) -> int:
        return len(self.y)

    def held_out(self, fraction: float) -> tuple["_ScaledRows", "_ScaledRows"]:
        """Training and validation rows. Halves round up, as in MATLAB, and at least one row trains."""
        count = min(math.floor(fraction * len(self) + 0.5), len(self) - 1)
        return self[count:], self[:count]

    def problem(self, layout: Layout) -> Problem:
        return Problem(layout, self.x, self.y)

    def objective(self, layout: Layout, fitness: str) -> BatchObjective:
        """MSE on the scaled target, or mean relative error in percent."""
        if fitness == "mse":
            return BatchObjective(Problem.hardest_first(layout, self.x, self.y).losses)
        problem = Problem.hardest_first(layout, self.x, self.y, 100 * self.relative)
        return BatchObjective(partial(problem.losses, absolute=True))


def error_bases(y: FloatArray) -> FloatArray:
    """What errors are relative to: each target's size or, if the targets touch or cross zero, their mean size."""
    sizes = np.abs(y)
    one_sided = y.min() > 0 or y.max() < 0
    return sizes if one_sided and sizes.min() > 1e-9 * sizes.max() else np.full(len(y), sizes.mean() or 1.0)


class NeuralNetwork(NetworkSettings, Regressor):
    """One hidden layer and a linear output, started by `initialiser` and then trained by `trainer`.

    Inputs and target may be in any units. A setting left at None follows the trainer, as docs/models.md lists.

    Parameters
    ----------
    hidden : units in the hidden layer, or "auto" to search
    activation : "tanh" or "sigmoid"
    scaling : (low, high), the range onto which inputs and target are mapped; None for the activation's own
    trainer : "lm" (Levenberg-Marquardt), "bayesian" (the same, with Bayesian regularisation) or "sgd"
    epochs : the most epochs
    goal : stop at this MSE of the scaled target
    validation_fraction : the share of the rows that is held out to stop training
    patience : with such rows, stop after this many epochs in which their error is above its best
    damping, min_gradient : for "lm" and "bayesian": the first mu, and the gradient's length at which to stop
    learning_rate : for "sgd": the size of each step
    max_rows : with more rows, it trains on a random sample of this many
    initialiser : "nguyen-widrow", "uniform", "de", "jade", "ga", "restarts", or your own optimiser
    weight_range : (low, high), the bounds on each starting weight
    fitness, fitness_rows : what evolution minimises, "mse" or "relative" error, and on at most how many rows
    population, generations : the budget of evolution, or of the restarts
    scale_factor : for "de": F
    crossover_rate : for "de": CR. For "ga": the chance that a pair is crossed
    adaptation_rate, elite_fraction, archive : for "jade": c, p, and whether beaten parents stay as donors
    mutation_rate, mutation_shape, gene_bits : for "ga": the chance of a mutation, b, and the bits per weight
    random_state : seeds every random draw; None for a new seed at each fit

    Attributes
    ----------
    curves_ : the "evolution", "training" and "validation" curves that apply
    hidden_search_ : the mean relative error [%] of each size that `hidden="auto"` tried
    """

    def _learn(self, x: FloatArray, y: FloatArray) -> Perceptron:
        return self._fitted(x, y, Scaling.onto(x, self._span), Scaling.onto(y, self._span))

    def _relearn(self, previous: Perceptron, x: FloatArray, y: FloatArray) -> Perceptron:
        """Train on from the earlier weights, unless a column that they ignore as constant has begun to vary."""
        inputs, target = previous.input_scaling, previous.target_scaling
        if np.any(np.ptp(x[:, inputs.unit == 0], axis=0)) or not target.unit.all():
            return self._learn(x, y)
        start = previous.weights._replace(input_weights=previous.input_weights[:, inputs.unit != 0])
        return self._fitted(x, y, inputs, target, start)

    def _fitted(
        self, x: FloatArray, y: FloatArray, inputs: Scaling, target: Scaling, start: Weights | None = None
    ) -> Perceptron:
        splitting, self._starting, self._shuffling = seeds(self.random_state, 3)
        varying = inputs.unit != 0
        order = np.random.default_rng(splitting).permutation(len(y))[: self.max_rows]
        if len(y) > self.max_rows:
            self.notes_ += (f"Networks: trained on a seeded random sample of {self.max_rows:,} rows, to bound time.",)
        rows = _ScaledRows(
            inputs.apply(x[order])[:, varying], target.apply(y[order]), target.unit / error_bases(y)[order]
        )

        self.curves_: dict[str, FloatArray] = {}
        self.hidden_search_: dict[int, float] = {}
        schedule = self._schedule(len(rows))
        layout = self._layout(rows, len(start.hidden_biases) if start else self._hidden(rows, schedule))
        trained = self._trained(layout, rows, schedule, start)
        if self.trainer == "sgd" and not np.isfinite(trained.training[-1]):
            raise InputError(f"learning_rate: training diverged at {self.learning_rate:g}. Try a tenth of that.")
        self.curves_["training"] = trained.training
        if trained.validation.size:
            self.curves_["validation"] = trained.validation

        weights = layout.split(trained.weights)
        input_weights = np.zeros((layout.hidden, len(varying)))
        input_weights[:, varying] = weights.input_weights
        weights = weights._replace(input_weights=input_weights, skip_weights=np.zeros(len(varying)))
        return Perceptron(inputs, target, self.activation, *weights)

    def _layout(self, rows: _ScaledRows, hidden: int) -> Layout:
        layout = Layout(rows.x.shape[1], hidden, self.activation)
        if layout.size > MOST_WEIGHTS:
            raise InputError(
                f"hidden: {hidden} units on {layout.inputs} inputs make {layout.size:,} weights, and the limit is "
                f"{MOST_WEIGHTS:,}. Use fewer units or inputs."
            )
        return layout

    def _schedule(self, rows: int) -> Schedule:
        epochs = self._or_default("epochs")
        if self.epochs is None and rows > FULL_EPOCH_ROWS:
            epochs = max(epochs * FULL_EPOCH_ROWS // rows, 1)
            self.notes_ += (f"Networks: above {FULL_EPOCH_ROWS:,} rows, the limit on epochs shrank in proportion.",)
        goal, damping = self._or_default("goal"), self._or_default("damping")
        return Schedule(self.trainer, epochs, goal, self.patience, damping, self.min_gradient, self.learning_rate)

    def _trained(self, layout: Layout, rows: _ScaledRows, schedule: Schedule, start: Weights | None) -> Trained:
        training, held_out = rows.held_out(self._or_default("validation_fraction"))
        problem, validation = training.problem(layout), held_out.problem(layout) if held_out else None
        train_from = partial(train, problem, schedule=schedule, validation=validation, seed=self._shuffling)
        rng = np.random.default_rng(self._starting)
        if start:
            return train_from(layout.join(start))
        if self.initialiser == "restarts":
            return self._best_restart(problem, lambda: train_from(self._plain_start(layout, rng)))
        if self.initialiser in ("nguyen-widrow", "uniform"):
            return train_from(self._plain_start(layout, rng))
        return train_from(self._evolved_start(layout, training, rng))

    def _best_restart(self, problem: Problem, attempt: Callable[[], Trained]) -> Trained:
        """Spend on further attempts the forward passes that evolution would make.

        An evolved network also trains once, so the first attempt is free. The last may overrun the budget.
        """
        passes = self.population * (self.generations + 1) * min(self.fitness_rows / problem.rows, 1)
        best, self.restarts_ = attempt(), 0
        while passes > 0:
            again = attempt()
            best = again if again.error < best.error else best
            passes -= 1 + (len(again.training) - 1) * passes_per_epoch(problem.layout, self.trainer)
            self.restarts_ += 1
        return best

    def _plain_start(self, layout: Layout, rng: np.random.Generator) -> FloatArray:
        """The start that was asked for, or else the one that the trainer's paper uses."""
        if self.initialiser == "uniform" or (self.initialiser != "nguyen-widrow" and self.trainer == "sgd"):
            return rng.uniform(*self.weight_range, layout.size)
        return nguyen_widrow(layout, rng, self._span)

    def _evolved_start(self, layout: Layout, training: _ScaledRows, rng: np.random.Generator) -> FloatArray:
        if len(training) > self.fitness_rows:
            self.notes_ += (f"Evolved networks: fitness was scored on {self.fitness_rows:,} of the training rows.",)
        fitness = self.fitness or ("relative" if self.initialiser == "ga" else "mse")
        objective = training[: self.fitness_rows].objective(layout, fitness)
        lower, upper = (np.full(layout.size, end) for end in self.weight_range)
        found = self._optimiser()(objective, lower, upper, rng)
        if isinstance(found, Optimum):
            self.curves_["evolution"], found = found.history, found.vector
        if np.shape(found) != (layout.size,) or not np.isfinite(found).all():
            raise InputError(f"initialiser: should return an Optimum, or a vector of {layout.size} finite weights.")
        return np.array(found, dtype=float)

    def _optimiser(self) -> Callable[..., Any]:
        if callable(self.initialiser):
            return self.initialiser
        settings = {name: getattr(self, name) for name in OPTIMISER_SETTINGS[self.initialiser]}
        return partial(_OPTIMISERS[self.initialiser], **settings)

    def _hidden(self, rows: _ScaledRows, schedule: Schedule) -> int:
        """For "auto", Lu et al.'s search: a plain network of each size, judged on rows that it did not train on."""
        if self.hidden != "auto":
            return self.hidden
        fraction = self._or_default("validation_fraction")
        training, held_out = rows.held_out(max(fraction or SEARCH_FRACTION, 1 / len(rows)))
        for offset in HIDDEN_OFFSETS:
            layout = self._layout(rows, math.isqrt(rows.x.shape[1] + 1) + offset)
            start = self._plain_start(layout, np.random.default_rng(self._starting))
            validation = held_out.problem(layout) if fraction and held_out else None
            weights = train(training.problem(layout), start, schedule, validation, self._shuffling).weights
            self.hidden_search_[layout.hidden] = (held_out or training).objective(layout, "relative")(weights)
        return min(self.hidden_search_, key=self.hidden_search_.__getitem__)
