"""A fitted network, in original units."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from hvacbench.arrays import FloatArray, require_shapes
from hvacbench.models.predictors import in_blocks
from hvacbench.models.scaling import Scaling, scaled_columns
from hvacbench.network import Activation, Weights, forward


@dataclass(frozen=True, eq=False)
class Perceptron:
    """With s the scaled inputs, the scaled target is

    activation(s @ input_weights.T + hidden_biases) @ output_weights + output_bias + s @ skip_weights.
    """

    input_scaling: Scaling
    target_scaling: Scaling
    activation: str
    input_weights: FloatArray  # One row per hidden unit, one column per input.
    hidden_biases: FloatArray
    output_weights: FloatArray
    output_bias: float
    skip_weights: FloatArray

    def __post_init__(self) -> None:
        hidden, inputs = np.size(self.hidden_biases), scaled_columns(self.input_scaling, self.target_scaling)
        require_shapes(self, input_weights=(hidden, inputs), hidden_biases=(hidden,), output_weights=(hidden,))
        require_shapes(self, output_bias=(), skip_weights=(inputs,))
        if not isinstance(self.activation, str) or self.activation not in get_args(Activation):
            raise ValueError("a network's activation should be tanh or sigmoid")

    @property
    def weights(self) -> Weights:
        return Weights(self.input_weights, self.hidden_biases, self.output_weights, self.output_bias, self.skip_weights)

    def predict(self, x: FloatArray) -> FloatArray:
        def predict_block(block: FloatArray) -> FloatArray:
            return self.target_scaling.undo(forward(self.weights, self.activation, self.input_scaling.apply(block)))

        return in_blocks(predict_block, x, len(self.skip_weights), len(self.hidden_biases))
