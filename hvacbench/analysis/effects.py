"""Accumulated local effects: how a prediction moves with one input, judged only where rows lie.

Each row is moved a short way, so inputs that go together are never set to values that do not occur together.

References
----------
Apley and Zhu 2020, Visualizing the effects of predictor variables in black box supervised learning models,
Journal of the Royal Statistical Society B 82, 1059-1086.
"""

from collections.abc import Callable, Sequence

import numpy as np

from hvacbench.arrays import FloatArray

BINS = 20
Predict = Callable[[FloatArray], FloatArray]


def _with(x: FloatArray, columns: int | Sequence[int], values: FloatArray) -> FloatArray:
    moved = x.copy()
    moved[:, columns] = values
    return moved


def numeric_effect(predict: Predict, x: FloatArray, column: int) -> tuple[FloatArray, FloatArray]:
    """Quantiles of the column, and the effect at each. Its mean over the rows is zero."""
    edges = np.unique(np.quantile(x[:, column], np.linspace(0, 1, BINS + 1), method="inverted_cdf"))
    if len(edges) < 2:
        return edges, np.zeros(1)
    bins = np.maximum(np.searchsorted(edges, x[:, column]), 1) - 1
    steps = predict(_with(x, column, edges[bins + 1])) - predict(_with(x, column, edges[bins]))
    effect = np.append(0, np.cumsum(np.bincount(bins, steps) / np.bincount(bins)))
    return edges, effect - np.interp(x[:, column], edges, effect).mean()


def category_effect(predict: Predict, x: FloatArray, columns: Sequence[int]) -> tuple[FloatArray, FloatArray]:
    """The levels that occur, as places among their 0/1 `columns`, and the effect of each.

    Levels are lined up by the first principal component of their other inputs, and rows move only to the next in line.
    """
    levels, codes = np.unique(x[:, columns].argmax(axis=1), return_inverse=True)
    others, count = np.delete(x, columns, axis=1), len(levels)
    others = (others - others.mean(axis=0)) / np.where(np.ptp(others, axis=0) > 0, others.std(axis=0), 1)
    centres = np.array([others[codes == code].mean(axis=0) for code in range(count)])
    order = np.argsort(np.linalg.svd(centres, full_matrices=False)[0][:, 0]) if others.size else np.arange(count)
    places, intact = np.argsort(order)[codes], predict(x)
    up, down = (
        predict(_with(x, columns, np.eye(len(columns))[levels[order[np.clip(places + step, 0, count - 1)]]])) - intact
        for step in (1, -1)
    )
    rows = np.bincount(places)
    steps = (np.bincount(places, up)[:-1] - np.bincount(places, down)[1:]) / (rows[:-1] + rows[1:])
    effect = np.append(0, np.cumsum(steps))
    return levels, (effect - effect[places].mean())[np.argsort(order)]
