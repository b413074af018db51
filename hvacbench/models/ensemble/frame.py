"""The coordinates that the ensemble's members work in, and the way back to original units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hvacbench.arrays import BoolArray, FloatArray, require_shapes
from hvacbench.models.outliers import clip_outliers
from hvacbench.models.scaling import Scaling, scaled_columns

REACH = 1.0  # Standard deviations beyond the training range at which an input levels off.
WHITENING_RIDGE = 0.03  # Added to each direction's variance, so that one that hardly varies is not blown up.

Views = tuple[FloatArray, FloatArray]  # The standardised inputs and the whitened ones.


def standardising(values: FloatArray) -> Scaling:
    """To mean 0 and standard deviation 1. A constant column scales to 0."""
    return Scaling(np.atleast_1d(values.mean(axis=0)), values.std(axis=0) * (Scaling.onto(values).unit != 0))


def two_valued(x: FloatArray) -> BoolArray:
    return ((x == x.min(axis=0)) | (x == x.max(axis=0))).all(axis=0)


@dataclass(frozen=True, eq=False)
class Frame:
    """Standardised inputs that level off beyond the training range, `low` to `high`, and a standardised target.

    `whitening` turns those inputs into nearly uncorrelated ones. It brings out small differences between large,
    correlated readings, such as a condenser's temperature rise.
    """

    input_scaling: Scaling
    target_scaling: Scaling
    low: FloatArray
    high: FloatArray
    whitening: FloatArray

    def __post_init__(self) -> None:
        inputs = scaled_columns(self.input_scaling, self.target_scaling)
        require_shapes(self, low=(inputs,), high=(inputs,), whitening=(inputs, inputs))

    @classmethod
    def around(cls, x: FloatArray, y: FloatArray) -> Self:
        x = clip_outliers(x)
        plain = standardising(x)
        # A flag is scaled as if it were on half of the time. By its own spread, a rare one would dominate.
        scaling = Scaling(plain.origin, np.where(two_valued(x), Scaling.onto(x).unit, plain.unit))
        z = scaling.apply(x)
        variances, directions = np.linalg.eigh(z.T @ z / len(z))
        whitening = directions / np.sqrt(variances + WHITENING_RIDGE) @ directions.T
        return cls(scaling, standardising(y), z.min(axis=0), z.max(axis=0), whitening)

    def widened(self, x: FloatArray) -> Self:
        """The same coordinates, with the range of these rows."""
        z = self.input_scaling.apply(clip_outliers(x))
        return type(self)(self.input_scaling, self.target_scaling, z.min(axis=0), z.max(axis=0), self.whitening)

    def views(self, x: FloatArray) -> Views:
        z = self.input_scaling.apply(x)
        inside = np.clip(z, self.low, self.high)
        z = inside + REACH * np.tanh((z - inside) / REACH)
        return z, z @ self.whitening
