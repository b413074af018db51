"""Tables of several meters, such as a campus's buildings: each one's size, and the level that it has reached."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hvacbench.arrays import FloatArray, IntArray, require_shapes

RECENT_SHARE = 0.25
DOUBT = 3.0  # Recent levels count only if their mean squared t-statistic, over the meters, is above this.


@dataclass(frozen=True, eq=False)
class Series:
    """Members see a meter's entry in `levels` in place of its 0/1 column, and predict its use less its own level.

    That level is `earlier` for a row dated before the meter's `since`, and `latest` for any other. If `proportional`,
    use is counted in multiples of the meter's size, exp(levels). A row of no known meter gets 0 for all of these.
    """

    columns: IntArray
    levels: FloatArray
    latest: FloatArray
    earlier: FloatArray | None = None
    since: FloatArray | None = None
    proportional: bool = False

    def __post_init__(self) -> None:
        shape = (np.size(self.columns),)
        require_shapes(self, columns=shape, levels=shape, latest=shape)
        if self.earlier is not None or self.since is not None:
            require_shapes(self, earlier=shape, since=shape)
        if self.columns.dtype.kind != "i" or len(np.unique(self.columns)) != len(self.columns):
            raise ValueError("an ensemble's series should be distinct columns")
        if not isinstance(self.proportional, bool):
            raise ValueError("a series' `proportional` should be true or false")

    @classmethod
    def measured(cls, meters: tuple[int, ...], x: FloatArray, y: FloatArray) -> Self:
        columns = np.array(meters, int)
        sizes = np.abs(y) @ x[:, columns] / np.maximum(x[:, columns].sum(axis=0), 1)
        levels, used = np.zeros(len(columns)), sizes > 0
        if used.any():
            levels[used] = np.log(sizes[used]) - np.log(sizes[used]).mean()
        return cls(columns, levels, np.zeros(len(columns)), proportional=bool(meters))

    def coded(self, x: FloatArray) -> FloatArray:
        if not len(self.columns):
            return x
        return np.column_stack([np.delete(x, self.columns, axis=1), x[:, self.columns] @ self.levels])

    def size(self, x: FloatArray) -> FloatArray | float:
        return np.exp(x[:, self.columns] @ self.levels) if self.proportional else 1.0

    def level(self, x: FloatArray, times: FloatArray | None = None) -> FloatArray:
        meters = x[:, self.columns]
        if times is None or self.since is None or self.earlier is None:
            return meters @ self.latest
        return np.where(times < meters @ self.since, meters @ self.earlier, meters @ self.latest)

    def levelled(self, x: FloatArray, residuals: FloatArray, times: FloatArray | None) -> Self:
        """With each meter at its mean residual, and its last rows at their own if the meters drift beyond noise."""
        means, steps, earlier_steps, since, scores = np.zeros((5, len(self.columns)))
        for meter, column in enumerate(self.columns):
            own = np.flatnonzero(x[:, column])
            means[meter] = residuals[own].mean() if len(own) else 0
            if times is None or not len(own):
                continue
            since[meter] = np.quantile(times[own], 1 - RECENT_SHARE, method="higher")
            recent = residuals[own[times[own] >= since[meter]]] - means[meter]
            if 1 < len(recent) < len(own) and recent.var():
                steps[meter], earlier_steps[meter] = recent.mean(), -recent.sum() / (len(own) - len(recent))
                scores[meter] = len(recent) * recent.mean() ** 2 / recent.var(ddof=1)
        if scores.mean() <= DOUBT:
            return replace(self, latest=means)
        return replace(self, latest=means + steps, earlier=means + earlier_steps, since=since)
