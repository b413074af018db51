"""Back-propagation as Lu et al. 2022 run it: one plain gradient step per row."""

from collections.abc import Iterator

import numpy as np

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import aligned_zeros
from hvacbench.network.kernels import UNITS, descend
from hvacbench.network.layout import Layout
from hvacbench.network.problem import Problem

STEPS_PER_CALL = 8192  # Enough to hide the cost of calling the kernel, with little wasted past an early stop.
WEIGHTS_PER_CALL = 2**18


def _places(layout: Layout) -> tuple[IntArray, IntArray]:
    """Where the kernel's `layer` and `linear` arrays sit in the flat vector."""
    places = layout.split(np.arange(layout.size, dtype=float))
    layer = np.vstack([places.hidden_biases, places.input_weights.T, places.output_weights])
    return layer.astype(int), np.arange(int(places.output_bias), layout.size)


def gradient_descent(
    problem: Problem, start: FloatArray, rng: np.random.Generator, learning_rate: float
) -> Iterator[tuple[FloatArray, float]]:
    """Yield the weights and their MSE after each pass through the rows, which are shuffled anew for each."""
    layout, rows = problem.layout, problem.rows
    x = np.ascontiguousarray(np.column_stack([np.ones(rows), problem.x]), np.float32)
    y, rates = problem.y.astype(np.float32), (learning_rate * problem.row_weights).astype(np.float32)
    in_layer, in_linear = _places(layout)
    layer = aligned_zeros(len(in_layer) + 2, -(-layout.hidden // UNITS) * UNITS)
    layer[:-1, : layout.hidden] = np.vstack([start[in_layer], np.ones(layout.hidden)])
    linear = start[in_linear].astype(np.float32)
    epochs = max(min(STEPS_PER_CALL // rows, WEIGHTS_PER_CALL // layout.size), 1)
    layers, linears = aligned_zeros(epochs, len(in_layer), layer.shape[1]), aligned_zeros(epochs, len(linear))
    orders = np.tile(np.arange(rows), (epochs, 1))
    while True:
        rng.permuted(orders, axis=1, out=orders)
        descend(x, y, rates, orders, layout.activation == "sigmoid", layer, linear, layers, linears)
        vectors = np.empty((epochs, layout.size))
        vectors[:, in_layer], vectors[:, in_linear] = layers[:, :, : layout.hidden], linears
        yield from zip(vectors, problem.losses(vectors).tolist(), strict=True)
