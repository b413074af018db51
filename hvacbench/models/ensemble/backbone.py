"""The physics that the ensemble rests on, where a chiller's load and condenser temperature are known."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from hvacbench.arrays import FloatArray, require_shapes
from hvacbench.models.chiller import PER_KELVIN, Conditions, Sensors, robust_fit
from hvacbench.models.context import Sensor

# The normal prior of each coefficient, as (mean, standard deviation).
PRIOR = np.array([(0.3, 1.0), (0.5, 1.0), (0.2, 1.0), PER_KELVIN, PER_KELVIN, (0.0, 0.5)])
MOST_LOAD, MOST_KELVINS = 10, 30  # Further from the centre than this, a reading is taken to be at the limit.
LEAST_SHARE = 0.1  # Of the usual power. The target is divided by the backbone, which must stay clear of zero.
DECIMALS = 10
DIFFERENCES = [("cw_return", "cw_supply"), ("chw_return", "chw_supply"), ("cw_return", "chw_supply")]


def _differences(roles: Mapping[str, Sensor], inputs: int) -> FloatArray:
    pairs = [(roles[warmer], roles[colder]) for warmer, colder in DIFFERENCES if warmer in roles and colder in roles]
    weights = np.zeros((inputs, len(pairs)))
    for at, (warmer, colder) in enumerate(pairs):
        weights[[warmer.column, colder.column], at] = warmer.scale, -colder.scale
    return weights


def _shape(coefficients: FloatArray, centre: FloatArray, conditions: Conditions) -> FloatArray:
    idle, linear, square, per_condenser, per_chilled, bend = coefficients
    load = np.minimum(conditions.load / centre[0], MOST_LOAD)
    chilled, condenser = (np.clip(conditions[at] - centre[at], -MOST_KELVINS, MOST_KELVINS) for at in (1, 2))
    lift = (per_condenser * condenser - per_chilled * chilled) * np.exp(bend * (np.minimum(load, 2) - 1))
    return np.maximum((idle + linear * load + square * load**2) * np.exp(np.clip(lift, -2, 2)), LEAST_SHARE)


@dataclass(frozen=True, eq=False)
class Backbone:
    """size (a + b q + c q²) exp((d condenser - e chilled) exp(f (q - 1))), for the `coefficients` a to f.

    q is the load over that of the `centre`, and the temperatures are measured from the centre's. Only f may be
    negative, so power never falls as the lift rises. `hardest` holds the highest load, the coldest chilled water and
    the hottest condenser of the training rows. x @ `differences` gives the DIFFERENCES that are logged.
    """

    sensors: Sensors
    centre: FloatArray
    hardest: FloatArray
    size: float
    coefficients: FloatArray
    differences: FloatArray

    def __post_init__(self) -> None:
        require_shapes(self, centre=(3,), hardest=(3,), size=(), coefficients=(len(PRIOR),))
        if not isinstance(self.sensors, Sensors) or self.centre[0] <= 0:
            raise ValueError("a backbone needs its sensors, and a load above zero")
        require_shapes(self, differences=(self.sensors.inputs, np.size(self.differences) // self.sensors.inputs))

    @classmethod
    def fitted(cls, roles: Mapping[str, Sensor], x: FloatArray, y: FloatArray) -> Self | None:
        """None if the machine never runs."""
        sensors = Sensors.of(roles, x.shape[1])
        conditions, y, _ = sensors.running_rows(x, y)
        if not len(y):
            return None
        centre, size = np.median(conditions, axis=1), float(np.median(y))
        bounds = [0, 0, 0, 0, 0, -np.inf], np.inf
        found = robust_fit(lambda trial: _shape(trial, centre, conditions) - y / size, PRIOR[:, 0], PRIOR[:, 1], bounds)
        hardest = np.array([conditions.load.max(), conditions.chilled.min(), conditions.condenser.max()])
        return cls(sensors, centre, hardest, size, found, _differences(roles, x.shape[1]))

    def predict(self, x: FloatArray) -> FloatArray:
        return self.size * _shape(self.coefficients, self.centre, self.sensors.read(x))

    def features(self, x: FloatArray) -> FloatArray:
        """The inputs, then the temperature differences, and last the backbone's own prediction.

        Ranks and trees tell apart values that differ in their last bit, which varies with the processor and the number
        of rows. Rounding makes equal values equal.
        """
        differences, share = np.round(x @ self.differences, DECIMALS), np.round(self.predict(x) / self.size, DECIMALS)
        return np.column_stack([x, differences, self.size * share])

    def excess(self, x: FloatArray) -> FloatArray:
        """The logarithm of the factor by which conditions harder than the `hardest` raise the power."""
        load, chilled, condenser = conditions = self.sensors.read(x)
        most_load, least_chilled, most_condenser = self.hardest
        seen = Conditions(
            np.minimum(load, most_load), np.maximum(chilled, least_chilled), np.minimum(condenser, most_condenser)
        )
        return np.abs(
            np.log(_shape(self.coefficients, self.centre, conditions) / _shape(self.coefficients, self.centre, seen))
        )
