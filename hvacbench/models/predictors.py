"""What a fitted model is, and the two simplest. They stand apart from training, whose libraries are slow to load."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hvacbench.arrays import FloatArray, require_shapes
from hvacbench.common import in_threads, one_thread
from hvacbench.models.scaling import Scaling, scaled_columns

BLOCK_CELLS = 2**17  # A megabyte of working values, which stays in the processor's cache.
WORKING_VALUES = 32  # Per row. For blocks of 4,096 rows, over which each tree stays in the cache.
BLOCKS_AT_ONCE = 4  # For each task of a thread.


class Predictor(Protocol):
    def predict(self, x: FloatArray) -> FloatArray: ...


def in_blocks(predict: Callable[[FloatArray], FloatArray], x: FloatArray, inputs: int, width: int) -> FloatArray:
    """Predict a few rows at a time, on all cores if they are many, where each row needs `width` working values."""
    if x.ndim != 2 or x.shape[1] != inputs:
        raise ValueError(f"the model takes {inputs} inputs per row, not an array of shape {x.shape}")
    predicted, step = np.empty(len(x)), max(BLOCK_CELLS // max(width, inputs), 1)

    def predict_blocks(start: int) -> None:
        for first in range(start, min(start + BLOCKS_AT_ONCE * step, len(x)), step):
            predicted[first : first + step] = predict(np.array(x[first : first + step], dtype=float, order="C"))

    if len(x) > BLOCKS_AT_ONCE * step:
        list(in_threads(predict_blocks, range(0, len(x), BLOCKS_AT_ONCE * step)))
    else:
        with one_thread():
            predict_blocks(0)
    return predicted


@dataclass(frozen=True, eq=False)
class Plane:
    """x @ coefficients + intercept, in original units."""

    coefficients: FloatArray
    intercept: float

    def __post_init__(self) -> None:
        require_shapes(self, coefficients=(np.size(self.coefficients),), intercept=())

    def predict(self, x: FloatArray) -> FloatArray:
        return in_blocks(lambda block: block @ self.coefficients + self.intercept, x, len(self.coefficients), 1)


@dataclass(frozen=True, eq=False)
class SupportVectors:
    """The scaled target is intercept + sum(coefficients * exp(-gamma |scaled inputs - vectors|^2))."""

    input_scaling: Scaling
    target_scaling: Scaling
    vectors: FloatArray
    coefficients: FloatArray
    intercept: float
    gamma: float

    def __post_init__(self) -> None:
        count, inputs = np.size(self.coefficients), scaled_columns(self.input_scaling, self.target_scaling)
        require_shapes(self, vectors=(count, inputs), coefficients=(count,), intercept=(), gamma=())

    def predict(self, x: FloatArray) -> FloatArray:
        # -|a - b|^2 = 2 a.b - |a|^2 - |b|^2, so one matrix product gives every exponent.
        ones = np.ones(len(self.vectors))
        terms = self.gamma * np.vstack([2 * self.vectors.T, -ones, -np.square(self.vectors).sum(axis=1)])

        def predict_block(block: FloatArray) -> FloatArray:
            scaled = self.input_scaling.apply(block)
            exponents = np.column_stack([scaled, np.square(scaled).sum(axis=1), np.ones(len(block))]) @ terms
            return self.target_scaling.undo(np.exp(exponents, out=exponents) @ self.coefficients + self.intercept)

        return in_blocks(predict_block, x, self.vectors.shape[1], len(self.vectors))
