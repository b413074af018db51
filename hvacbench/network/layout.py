"""A network's shape, where each weight sits in its flat vector, and the plain ways to start."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from hvacbench.arrays import FloatArray

Activation = Literal["tanh", "sigmoid"]
Trainer = Literal["lm", "bayesian", "sgd"]


class Weights(NamedTuple):
    """output = activation(x @ input_weights.T + hidden_biases) @ output_weights + output_bias + x @ skip_weights."""

    input_weights: FloatArray  # One row per hidden unit.
    hidden_biases: FloatArray
    output_weights: FloatArray
    output_bias: float
    skip_weights: FloatArray  # Zeros where there is no linear path.


@dataclass(frozen=True)
class Layout:
    """The flat vector holds each hidden unit's input weights and bias, then the output weights, the output bias and,
    with `skip`, a linear path from the inputs to the output."""

    inputs: int
    hidden: int
    activation: Activation = "tanh"
    skip: bool = False

    @property
    def size(self) -> int:
        return self.hidden * (self.inputs + 2) + 1 + self.skip * self.inputs

    def split(self, vector: FloatArray) -> Weights:
        output, bias = self.hidden * (self.inputs + 1), self.hidden * (self.inputs + 2)
        units = vector[:output].reshape(self.hidden, self.inputs + 1)
        skip = vector[bias + 1 :].copy() if self.skip else np.zeros(self.inputs)
        return Weights(units[:, :-1].copy(), units[:, -1].copy(), vector[output:bias].copy(), float(vector[bias]), skip)

    def join(self, weights: Weights) -> FloatArray:
        units = np.column_stack([weights.input_weights, weights.hidden_biases]).ravel()
        return np.concatenate([units, weights.output_weights, [weights.output_bias], weights.skip_weights])[: self.size]


def forward(weights: Weights, activation: str, x: FloatArray) -> FloatArray:
    """The network's output in full precision. Training uses the float32 kernels instead."""
    sums = x @ weights.input_weights.T + weights.hidden_biases
    hidden = np.tanh(sums) if activation == "tanh" else 0.5 + 0.5 * np.tanh(sums / 2)
    return hidden @ weights.output_weights + weights.output_bias + x @ weights.skip_weights


def nguyen_widrow(layout: Layout, rng: np.random.Generator, span: tuple[float, float] = (-1, 1)) -> FloatArray:
    """Starting weights that spread the units' active regions over inputs lying in `span`, as MATLAB's initnw does."""
    half_active_range = 2 if layout.activation == "tanh" else 4
    length = 0.7 * layout.hidden ** (1 / max(layout.inputs, 1)) * half_active_range
    rows = rng.uniform(-1, 1, (layout.hidden, layout.inputs))
    rows *= length / np.linalg.norm(rows, axis=1, keepdims=True) if layout.inputs else 0
    biases = length * np.linspace(-1, 1, layout.hidden) * np.sign(rows[:, :1].sum(axis=1)) * (layout.hidden > 1)
    rows *= 2 / (span[1] - span[0])
    biases -= rows.sum(axis=1) * (span[0] + span[1]) / 2
    output = rng.uniform(-1, 1, layout.hidden + 1)
    return layout.join(Weights(rows, biases, output[:-1], output[-1], np.zeros(layout.inputs)))
