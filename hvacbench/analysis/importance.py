"""How much each input matters: by a network's weights, and by what shuffling the input costs."""

from collections.abc import Callable, Sequence

import numpy as np

from hvacbench.analysis.metrics import rmse
from hvacbench.arrays import FloatArray


def garson_shares(input_weights: FloatArray, output_weights: FloatArray) -> FloatArray:
    """Each input's share of the connection weights, summing to 1 (Zhu et al. 2022, Eq. 15).

    `input_weights` has one row per hidden unit. A unit with no input weight passes nothing on, and counts for nothing.
    """
    sizes = np.abs(input_weights).astype(float)
    totals = sizes.sum(axis=1, keepdims=True)
    shares = np.abs(output_weights) @ (sizes / np.where(totals > 0, totals, 1))
    return shares / shares.sum() if shares.any() else np.full(len(shares), np.nan)


def permutation_importance(
    predict: Callable[[FloatArray], FloatArray],
    x: FloatArray,
    y: FloatArray,
    column_sets: Sequence[Sequence[int]],
    rng: np.random.Generator,
    shuffles: int = 3,
) -> FloatArray:
    """The rise in RMSE when each set of columns is shuffled together, as the mean of `shuffles` tries."""
    stacked, observed = np.tile(x, (shuffles, 1)), np.tile(y, shuffles)
    order = np.concatenate([rng.permutation(len(y)) for _ in range(shuffles)])
    intact = rmse(y, predict(x))
    rises = []
    for columns in map(list, column_sets):
        shuffled = stacked.copy()
        shuffled[:, columns] = x[:, columns][order]
        predicted = predict(shuffled)
        tries = zip(np.split(observed, shuffles), np.split(predicted, shuffles), strict=True)
        rises.append(np.mean([rmse(*pair) for pair in tries]) - intact)
    return np.array(rises)
