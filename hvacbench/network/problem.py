"""A network and the rows it is to fit, packed for the kernels."""

from functools import cached_property, lru_cache
from math import prod
from typing import Any, Self

import numpy as np

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import aligned_zeros
from hvacbench.network import kernels
from hvacbench.network.kernels import BLOCK, CHUNK, TILE
from hvacbench.network.layout import Layout


def _in_blocks(columns: FloatArray) -> FloatArray:
    """(rows, ...) to (blocks, ..., BLOCK), padded with zeros."""
    padded = np.zeros((-(-len(columns) // BLOCK), BLOCK, *columns.shape[1:]), np.float32)
    padded.reshape(len(padded) * BLOCK, *columns.shape[1:])[: len(columns)] = columns
    packed = aligned_zeros(len(padded), *columns.shape[1:], BLOCK)
    packed[:] = np.moveaxis(padded, 1, -1)
    return packed


def _pair_count(count: Any) -> Any:
    return count * (count + 1) // 2


def _pair_numbers(count: int) -> IntArray:
    """The number of each unordered pair, in the order in which the kernel lists them."""
    items = np.arange(count)
    return _pair_count(np.maximum.outer(items, items)) + np.minimum.outer(items, items)


def _sum_shapes(layout: Layout) -> list[tuple[int, ...]]:
    """Those of the kernel's `paired` and `rest`, in whole tiles."""
    terms, lines = layout.inputs + 1, layout.size + 1
    shapes = (_pair_count(terms), _pair_count(layout.hidden)), (lines, lines - layout.hidden * terms)
    return [tuple(size + -size % tile for size, tile in zip(shape, TILE, strict=True)) for shape in shapes]


@lru_cache(maxsize=4)
def _places(layout: Layout) -> tuple[IntArray, IntArray]:
    """Where the entries of J'J and of J'e stand among the sums that `Problem.linearise` forms."""
    hidden, terms = layout.hidden, layout.inputs + 1
    inner, lines, (of_paired, of_rest) = hidden * terms, layout.size + 1, _sum_shapes(layout)
    paired = _pair_numbers(hidden)[:, None, :, None] + of_paired[1] * _pair_numbers(terms)[None, :, None, :]
    rest = prod(of_paired) + np.arange(prod(of_rest)).reshape(of_rest)[:lines, : lines - inner]
    places = np.block([[paired.reshape(inner, inner), rest[:inner]], [rest.T]])
    return places[:-1, :-1].copy(), places[-1, :-1].copy()


class Problem:
    """Errors and their derivatives on scaled rows. Every mean is sum(row_weights * loss) / rows."""

    def __init__(self, layout: Layout, x: FloatArray, y: FloatArray, row_weights: FloatArray | None = None) -> None:
        self.layout, self.x, self.y, self.rows = layout, x, y, len(y)
        row_weights = np.ones(len(y)) if row_weights is None else row_weights
        if not len(y) or x.shape != (len(y), layout.inputs) or not y.shape == row_weights.shape == (len(y),):
            raise ValueError(f"a network with {layout.inputs} inputs cannot fit arrays of {x.shape} and {y.shape}")
        self._x, self._y = _in_blocks(np.column_stack([x, np.ones(len(y))])), _in_blocks(y)
        self.reweight(row_weights)
        self._sigmoid = layout.activation == "sigmoid"
        self._units = aligned_zeros(layout.hidden, BLOCK)

    @classmethod
    def hardest_first(cls, layout: Layout, x: FloatArray, y: FloatArray, row_weights: FloatArray | None = None) -> Self:
        """With outlying rows first. Poor weights err most on those, so `losses` passes its ceilings sooner."""
        in_x, in_y = np.square(x - x.mean(axis=0)).sum(axis=1), np.square(y - y.mean())
        order = np.argsort(-in_x * in_y.mean() - in_y * in_x.mean(), kind="stable")
        return cls(layout, x[order], y[order], None if row_weights is None else row_weights[order])

    def reweight(self, row_weights: FloatArray) -> None:
        self.row_weights, self._shares = row_weights, _in_blocks(row_weights / self.rows)
        self._roots = np.sqrt(self._shares)

    def losses(self, vectors: FloatArray, ceilings: FloatArray | None = None, absolute: bool = False) -> FloatArray:
        """Mean squared or absolute error of each weight vector. One above its ceiling is only a lower bound."""
        losses = np.zeros(len(vectors))
        ceilings = np.full(len(vectors), np.inf) if ceilings is None else ceilings
        packed = self._x, self._y, self._shares
        kernels.add_losses(*packed, self._single(vectors), self._sigmoid, absolute, ceilings, self._units, losses)
        return losses

    def mse(self, vector: FloatArray) -> float:
        return float(self.losses(vector[None])[0])

    def linearise(self, vector: FloatArray) -> tuple[FloatArray, FloatArray]:
        """J'J / rows and J'e / rows, from a few rows at a time, so that memory does not grow with the rows.

        The derivative by unit j's weight on input i is slope_j x_i. An entry of J'J between two such weights is the
        sum of (slope_j slope_k)(x_i x_l), which is the same for four orders of the indices. Forming each once takes
        half the work of a symmetric matrix product. The last J'J is kept as `curvature`.
        """
        (sums, *parts), (in_curvature, in_gradient) = self._scratch, _places(self.layout)
        sums[:] = 0
        packed = self._x, self._y, self._roots
        kernels.add_derivative_products(*packed, self._single(vector), self._sigmoid, self._units, *parts)
        self.curvature = sums.astype(np.float32).take(in_curvature, mode="wrap")  # The quickest mode.
        return self.curvature, sums[in_gradient]

    @cached_property
    def _scratch(self) -> list[FloatArray]:
        """All the sums, and then the kernel's last five arguments."""
        paired, rest = _sum_shapes(self.layout)
        sums = np.zeros(prod(paired) + prod(rest))
        # The extra width keeps a column's entries from competing for the same few cache lines.
        lines = [aligned_zeros(height, CHUNK * BLOCK + 16) for height in (rest[0] + TILE[1], paired[1], paired[0])]
        return [sums, *lines, sums[: prod(paired)].reshape(paired), sums[prod(paired) :].reshape(rest)]

    def _single(self, vectors: FloatArray) -> FloatArray:
        if vectors.shape[-1] != self.layout.size:
            raise ValueError(f"this network has {self.layout.size} weights, not {vectors.shape[-1]}")
        return vectors.astype(np.float32, order="C")
