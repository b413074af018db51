"""Linear maps between original units and the range that a model works in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hvacbench.arrays import FloatArray, require_shapes

ROUNDING = 1e-13  # A column that varies by less than this share of its size is constant.


@dataclass(frozen=True, eq=False)
class Scaling:
    """scaled = (value - origin) / unit, per column. A constant column has unit 0 and scales to 0, so it is ignored."""

    origin: FloatArray
    unit: FloatArray

    def __post_init__(self) -> None:
        require_shapes(self, origin=(np.size(self.origin),), unit=(np.size(self.origin),))

    @classmethod
    def onto(cls, values: FloatArray, span: tuple[float, float] = (-1, 1)) -> Self:
        """Map each column's least and greatest value to the ends of `span`, as MATLAB's mapminmax does."""
        least, most = np.atleast_1d(values.min(axis=0), values.max(axis=0))
        unit = (most - least) / (span[1] - span[0]) * (most - least > ROUNDING * np.abs(most))
        return cls(least - span[0] * unit, unit)

    def apply(self, values: FloatArray) -> FloatArray:
        scaled = values - self.origin
        scaled /= np.where(self.unit == 0, np.inf, self.unit)
        return scaled

    def undo(self, scaled: FloatArray) -> FloatArray:
        return self.origin + scaled * self.unit


def scaled_columns(inputs: Scaling, target: Scaling) -> int:
    """For a predictor's __post_init__: the number of inputs, once both scalings are known to be sound."""
    if not (isinstance(inputs, Scaling) and isinstance(target, Scaling) and len(target.unit) == 1):
        raise ValueError("a model needs a scaling of its inputs and one of its single target")
    return len(inputs.unit)
