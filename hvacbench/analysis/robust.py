"""Weights that keep a few large errors from steering a fit."""

import numpy as np

from hvacbench.arrays import FloatArray


def huber_weights(errors: FloatArray, limit: float) -> FloatArray:
    """1 for an error within the limit, which must be above zero, and less in proportion beyond it."""
    return limit / np.maximum(np.abs(errors), limit)
