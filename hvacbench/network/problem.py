"""A network and the rows it is to fit, packed for the kernels."""

from functools import cached_property

import numpy as np
from scipy.linalg.blas import ssyrk

from hvacbench.arrays import FloatArray
from hvacbench.network import kernels
from hvacbench.network.kernels import BLOCK
from hvacbench.network.lanes import aligned_zeros
from hvacbench.network.layout import Layout


def _in_blocks(columns: FloatArray) -> FloatArray:
    """(rows, ...) to (blocks, ..., BLOCK), padded with zeros."""
    padded = np.zeros((-(-len(columns) // BLOCK), BLOCK, *columns.shape[1:]), np.float32)
    padded.reshape(len(padded) * BLOCK, *columns.shape[1:])[: len(columns)] = columns
    packed = aligned_zeros(len(padded), *columns.shape[1:], BLOCK)
    packed[:] = np.moveaxis(padded, 1, -1)
    return packed


class Problem:
    """Errors and their derivatives on scaled rows. Every mean is sum(row_weights * loss) / rows."""

    def __init__(self, layout: Layout, x: FloatArray, y: FloatArray, row_weights: FloatArray | None = None) -> None:
        self.layout, self.x, self.y, self.rows = layout, x, y, len(y)
        self.row_weights = np.ones(len(y)) if row_weights is None else row_weights
        if not len(y) or x.shape != (len(y), layout.inputs) or not y.shape == self.row_weights.shape == (len(y),):
            raise ValueError(f"a network with {layout.inputs} inputs cannot fit arrays of {x.shape} and {y.shape}")
        self._x, self._y, self._shares = _in_blocks(x), _in_blocks(y), _in_blocks(self.row_weights / self.rows)
        self._sigmoid = layout.activation == "sigmoid"
        self._units = aligned_zeros(layout.hidden, BLOCK)

    def losses(self, vectors: FloatArray, ceilings: FloatArray | None = None, absolute: bool = False) -> FloatArray:
        """Mean squared or absolute error of each weight vector. One above its ceiling is only a lower bound."""
        losses = np.empty(len(vectors))
        ceilings = np.full(len(vectors), np.inf) if ceilings is None else ceilings
        packed = self._x, self._y, self._shares
        kernels.mean_losses(*packed, self._single(vectors), self._sigmoid, absolute, ceilings, self._units, losses)
        return losses

    def mse(self, vector: FloatArray) -> float:
        return float(self.losses(vector[None])[0])

    def linearise(self, vector: FloatArray) -> tuple[FloatArray, FloatArray]:
        """J'J / rows and J'e / rows. The Jacobian J is never held whole, so memory does not grow with the rows."""
        size, w = self.layout.size, self._single(vector)
        total = np.zeros((size + 1, size + 1), order="F")
        for first in range(0, len(self._x), 16):
            part = slice(first, first + 16)
            out = np.empty((size + 1, len(self._x[part]) * BLOCK), np.float32)
            kernels.jacobian(self._x[part], self._y[part], self._roots[part], w, self._sigmoid, self._units, out)
            total += ssyrk(1.0, out.T, trans=1, lower=1)
        total += np.tril(total, -1).T
        return total[:size, :size], total[size, :size]

    @cached_property
    def _roots(self) -> FloatArray:
        return np.sqrt(self._shares)

    def _single(self, vectors: FloatArray) -> FloatArray:
        if vectors.shape[-1] != self.layout.size:
            raise ValueError(f"this network has {self.layout.size} weights, not {vectors.shape[-1]}")
        return vectors.astype(np.float32, order="C")
