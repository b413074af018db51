"""Ordinary least squares: the control that any other model should beat."""

from dataclasses import dataclass

import numpy as np

from hvacbench.arrays import FloatArray
from hvacbench.models.base import Regressor
from hvacbench.models.predictors import Plane
from hvacbench.models.scaling import Scaling

COLLINEAR = 1e-10  # Directions in which the scaled inputs vary less than this, relatively, are rounding error.


@dataclass(eq=False, repr=False)
class Linear(Regressor):
    """Least squares with an intercept. Of equally good fits, it takes the smallest coefficients on scaled inputs.

    It has no parameters. `predictor_.coefficients` are in the target's unit per unit of each input.
    """

    def _learn(self, x: FloatArray, y: FloatArray) -> Plane:
        means = x.mean(axis=0)
        scaling = Scaling(means, Scaling.onto(x).unit)
        slopes = np.linalg.lstsq(scaling.apply(x), y - y.mean(), rcond=COLLINEAR)[0]
        coefficients = Scaling(np.zeros_like(means), scaling.unit).apply(slopes)
        return Plane(coefficients, float(y.mean() - means @ coefficients))
