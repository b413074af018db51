"""Tables that hold one meter after another, such as a campus's buildings: each series' own level."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hvacbench.arrays import FloatArray, IntArray, require_shapes

LEAST_JUMP = 2.0  # From one series to the next, as a multiple of the usual step between rows.
RECENT_SHARE = 0.25


def series_columns(x: FloatArray, y: FloatArray) -> IntArray:
    """The 0/1 columns that each mark one unbroken run of rows and between them mark every row, in the rows' order.

    Seasons can look like that too, but the target passes smoothly from one season to the next. Empty if there are none.
    """
    counts, starts = x.sum(axis=0), x.argmax(axis=0)
    unbroken = ((x == 0) | (x == 1)).all(axis=0) & (len(x) - x[::-1].argmax(axis=0) - starts == counts)
    runs = {int(starts[column]): column for column in np.flatnonzero(unbroken & (counts < len(x)))[::-1]}
    columns, row = [], 0
    while row in runs:
        columns.append(runs[row])
        row += int(counts[runs[row]])
    if row < len(x):
        return np.zeros(0, int)
    steps = np.abs(np.diff(np.log(y) if y.min() > 0 else y))
    apart = np.median(steps[starts[columns[1:]] - 1]) > LEAST_JUMP * steps.mean()
    return np.array(columns if apart else [], int)


@dataclass(frozen=True, eq=False)
class Series:
    """Members see a series' mean level in place of its 0/1 column, and learn the target's departure from that level.

    Predictions start from `latest`, the level that each series had reached by its end. All levels are measured from
    the table's mean, which is what a row of no known series gets.
    """

    columns: IntArray
    levels: FloatArray
    latest: FloatArray

    def __post_init__(self) -> None:
        shape = (np.size(self.columns),)
        require_shapes(self, columns=shape, levels=shape, latest=shape)
        if self.columns.dtype.kind != "i" or len(np.unique(self.columns)) != len(self.columns):
            raise ValueError("an ensemble's series should be distinct columns")

    @classmethod
    def measured(cls, columns: IntArray, x: FloatArray, y: FloatArray) -> Self:
        levels = (y - y.mean()) @ x[:, columns] / x[:, columns].sum(axis=0)
        return cls(columns, levels, levels)

    def coded(self, x: FloatArray) -> FloatArray:
        if not len(self.columns):
            return x
        return np.column_stack([np.delete(x, self.columns, axis=1), x[:, self.columns] @ self.levels])

    def level(self, x: FloatArray) -> FloatArray:
        return x[:, self.columns] @ self.latest

    def brought_up_to_date(self, x: FloatArray, residuals: FloatArray) -> Self:
        """Move each level by the mean residual of its series' last rows."""
        runs = (residuals[x[:, column] == 1] for column in self.columns)
        drifts = np.array([run[int(len(run) * (1 - RECENT_SHARE)) :].mean() for run in runs])
        return type(self)(self.columns, self.levels, self.levels + drifts)
