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
    donors: FloatArray | None = None,
) -> FloatArray:
    """The rise in RMSE when each set of columns is shuffled together, as the mean of `shuffles` tries.

    The new values come from the rows of `donors`, or else of `x`. Shuffling among rows that are alike shows nothing.
    """
    donors = x if donors is None else donors
    stacked, observed = np.tile(x, (shuffles, 1)), np.split(np.tile(y, shuffles), shuffles)
    order = np.concatenate([np.resize(rng.permutation(len(donors)), len(y)) for _ in range(shuffles)])
    intact = rmse(y, predict(x))
    rises = []
    for columns in map(list, column_sets):
        own = stacked[:, columns]
        stacked[:, columns] = donors[:, columns][order]
        tries = zip(observed, np.split(predict(stacked), shuffles), strict=True)
        rises.append(np.mean([rmse(*pair) for pair in tries]) - intact)
        stacked[:, columns] = own
    return np.array(rises)
