"""What the physical models of a chiller share: its conditions in kW and °C, and a fit that bad readings cannot ruin."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import scipy

from hvacbench.arrays import FloatArray, IntArray, require_shapes
from hvacbench.models.context import Sensor
from hvacbench.models.outliers import absurd, clip_outliers
from hvacbench.quantities import condenser_role

USUAL_CHW_SUPPLY_C, USUAL_CONDENSER_C = 7.0, 30.0
PER_KELVIN = (0.02, 0.012)  # The share by which a kelvin of lift raises the power: mean and standard deviation.
OFF_SHARE = 0.05  # Of the usual high power.
MOST_ROWS = 2000  # Evenly spaced. A dozen parameters need no more.
INDEPENDENT_ROWS = 200  # What a log is worth beside a prior, at most: neighbouring rows share their errors.
BIWEIGHT = 10  # Median absolute errors beyond which a row counts for nothing.
LEAST_ERROR = 1e-3  # No meter is better than this share of its reading.


class Parameter(NamedTuple):
    """A fitted number that has a physical meaning."""

    name: str
    value: float
    unit: str


class Conditions(NamedTuple):
    """Cooling delivered [kW], water leaving the evaporator [°C], and water or air entering the condenser [°C]."""

    load: FloatArray
    chilled: FloatArray
    condenser: FloatArray

    def where(self, rows: Any) -> "Conditions":
        return Conditions(*(values[rows] for values in self))


@dataclass(frozen=True, eq=False)
class Sensors:
    """The three `Conditions` are x[:, columns] * scales + offsets. One that is not logged has the scale 0."""

    inputs: int
    columns: IntArray
    scales: FloatArray
    offsets: FloatArray
    air_cooled: bool

    def __post_init__(self) -> None:
        require_shapes(self, inputs=(), columns=(3,), scales=(3,), offsets=(3,))
        if self.columns.dtype.kind != "i" or self.columns.min() < 0 or self.columns.max() >= self.inputs:
            raise ValueError("a chiller's sensors should be among its inputs")

    @classmethod
    def of(cls, roles: Mapping[str, Sensor], inputs: int) -> Self:
        condenser = condenser_role(roles)
        found = (
            roles["load"],
            roles.get("chw_supply", Sensor(0, 0, USUAL_CHW_SUPPLY_C)),
            roles[condenser] if condenser else Sensor(0, 0, USUAL_CONDENSER_C),
        )
        columns, scales, offsets = zip(*found, strict=True)
        return cls(inputs, np.array(columns), np.array(scales, float), np.array(offsets, float), condenser == "outdoor")

    def read(self, x: FloatArray) -> Conditions:
        load, chilled, condenser = (x[:, self.columns] * self.scales + self.offsets).T
        return Conditions(np.maximum(load, 0), chilled, condenser)

    def running_rows(self, x: FloatArray, y: FloatArray) -> tuple[Conditions, FloatArray, float]:
        """The sound rows in which the machine runs, and the load below which it was seen to stop, or else 0."""
        conditions = self.read(x)
        readings = np.column_stack(conditions)
        sound = (clip_outliers(readings) == readings).all(axis=1) & ~absurd(y)
        on = y > OFF_SHARE * max(float(np.quantile(y, 0.95)), 0)
        rows = np.flatnonzero(sound & on & (conditions.load > 0))
        if not len(rows):
            return conditions.where(rows), y[rows], 0.0
        least = float(np.quantile(conditions.load[rows], 0.01))
        stops = np.mean(~on & (conditions.load < least)) > 0.01
        rows = rows[:: -(-len(rows) // MOST_ROWS)]
        return conditions.where(rows), y[rows], least * bool(stops)


def robust_fit(
    errors: Callable[[FloatArray], FloatArray],
    prior: FloatArray,
    spreads: FloatArray,
    bounds: tuple[Any, Any] = (-np.inf, np.inf),
    penalties: Callable[[FloatArray], FloatArray] = lambda _: np.empty(0),
) -> FloatArray:
    """The most probable parameters under a normal prior, with Tukey's weights for the rows.

    `errors` gives each row's error as a share of the mean target. `penalties` are squared and added to the cost.
    """

    def residuals(parameters: FloatArray, weights: FloatArray) -> FloatArray:
        return np.concatenate([errors(parameters) * weights, (parameters - prior) / spreads, penalties(parameters)])

    parameters = prior
    for _ in range(4):
        sizes = np.abs(errors(parameters))
        typical = max(float(np.median(sizes)), LEAST_ERROR)
        weights = np.maximum(1 - (sizes / (BIWEIGHT * typical)) ** 2, 0)
        weights *= np.sqrt(min(INDEPENDENT_ROWS / len(sizes), 1)) / (1.5 * typical)
        parameters = scipy.optimize.least_squares(
            residuals, parameters, bounds=bounds, x_scale=spreads, ftol=1e-5, max_nfev=40, args=(weights,)
        ).x
    return parameters
