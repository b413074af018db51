"""The recommended model: robust networks, with extra trees on what they leave unexplained."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from hvacbench.arrays import FloatArray
from hvacbench.models.base import Regressor
from hvacbench.models.forest import Forest
from hvacbench.models.perceptron import Perceptron
from hvacbench.models.scaling import Scaling
from hvacbench.models.settings import Count, RandomState, seeds
from hvacbench.network import Layout, Problem, levenberg_marquardt
from hvacbench.network.layout import forward


@dataclass(frozen=True, eq=False)
class Blend:
    """The median of the networks, plus the trees."""

    networks: tuple[Perceptron, ...]
    trees: Forest

    def __post_init__(self) -> None:
        networks = isinstance(self.networks, tuple) and {type(network) for network in self.networks} == {Perceptron}
        if not (networks and isinstance(self.trees, Forest)):
            raise ValueError("an ensemble needs networks and a forest")

    def predict(self, x: FloatArray) -> FloatArray:
        return np.median([network.predict(x) for network in self.networks], axis=0) + self.trees.predict(x)


def _standardising(values: FloatArray) -> Scaling:
    return Scaling(np.atleast_1d(values.mean(axis=0)), values.std(axis=0) * (Scaling.onto(values).unit != 0))


def _trained(layout: Layout, x: FloatArray, y: FloatArray, vector: FloatArray, rounds: int, steps: int) -> FloatArray:
    for _ in range(rounds):
        errors = np.abs(forward(layout.split(vector), "tanh", x) - y)
        limit = 3 * np.median(errors) + 1e-9
        problem = Problem(layout, x, y, limit / np.maximum(errors, limit))
        for reached, _ in islice(levenberg_marquardt(problem, vector, decay=0.3 / len(y)), steps):
            vector = reached
    return vector


@dataclass(eq=False, repr=False, kw_only=True)
class Ensemble(Regressor):
    """The recommended model. docs/ensemble.md gives the method."""

    max_rows: Count = 20_000
    random_state: RandomState = 0

    def _learn(self, x: FloatArray, y: FloatArray) -> Blend:
        layout = Layout(x.shape[1], min(max(150 // (x.shape[1] + 2), 2), 12), skip=True)
        starts = np.random.default_rng(seeds(self.random_state, 3)[2]).normal(0, 0.3, (6, layout.size))
        return self._blend(x, y, (_standardising(x), _standardising(y)), layout, list(starts), (3, 8, 40))

    def _relearn(self, previous: Blend, x: FloatArray, y: FloatArray) -> Blend:
        """Continue from an earlier fit, on its rows followed by new ones."""
        first = previous.networks[0]
        layout = Layout(x.shape[1], len(first.hidden_biases), skip=True)
        starts = [layout.join(network.weights) for network in previous.networks]
        return self._blend(x, y, (first.input_scaling, first.target_scaling), layout, starts, (1, 3, 10))

    def _blend(
        self,
        x: FloatArray,
        y: FloatArray,
        scalings: tuple[Scaling, Scaling],
        layout: Layout,
        starts: list[FloatArray],
        effort: tuple[int, int, int],
    ) -> Blend:
        sampling, growing, _ = seeds(self.random_state, 3)
        note = f"ensemble: trained on a seeded random sample of {self.max_rows:,} rows, to bound its time."
        x, y = self._sample(x, y, self.max_rows, sampling, note)
        scaled = scalings[0].apply(x), scalings[1].apply(y)
        vectors = (_trained(layout, *scaled, start, *effort[:2]) for start in starts)
        networks = tuple(Perceptron(*scalings, "tanh", *layout.split(vector)) for vector in vectors)
        residuals = y - np.median([network.predict(x) for network in networks], axis=0)
        trees = ExtraTreesRegressor(effort[2], min_samples_leaf=max(3, len(y) // 1500), random_state=growing)
        return Blend(networks, Forest.averaging(trees.fit(x, residuals).estimators_))
