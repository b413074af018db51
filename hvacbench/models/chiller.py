"""What the physical models of a chiller share: its conditions in kW and °C, and a fit that bad readings cannot ruin."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import least_squares

from hvacbench.arrays import FloatArray, IntArray, require_shapes
from hvacbench.common import InputError
from hvacbench.models.base import Regressor
from hvacbench.models.context import Context, Sensor
from hvacbench.models.outliers import absurd, clip_outliers
from hvacbench.quantities import ROLES_NEEDED, condenser_role, describes_a_chiller

USUAL_CHW_SUPPLY_C, USUAL_CONDENSER_C = 7.0, 30.0
USUAL_COPS = (0.5, 20)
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
        parameters = least_squares(
            residuals, parameters, bounds=bounds, x_scale=spreads, ftol=1e-5, max_nfev=40, args=(weights,)
        ).x
    return parameters


class ChillerModel(Regressor):
    """A model of a chiller's power from its load and two temperatures. It ignores all other inputs."""

    forecast_share = 0.0

    def _learn(self, x: FloatArray, y: FloatArray) -> Any:
        context = self._context
        if not context.roles and not hasattr(self, "feature_names_in_"):
            in_order = zip(["load", "chw_supply", "cw_supply"], map(Sensor, range(x.shape[1])), strict=False)
            context = Context(dict(in_order), target_kw=1.0)
        elif not describes_a_chiller(context.roles):
            raise InputError(ROLES_NEEDED, "data.roles")
        sensors = Sensors.of(context.roles, x.shape[1])
        conditions, power, cycles_below = sensors.running_rows(x, y)
        if not len(power):
            raise InputError(
                "data.roles: no row has both a load and a target above zero. Check their columns and signs."
            )
        target_kw = context.target_kw
        if target_kw and not USUAL_COPS[0] < (cop := np.median(conditions.load / power) / target_kw) < USUAL_COPS[1]:
            target_kw = None
            self.notes_ += (
                "Physical models: the units of the load and the target give a COP that no chiller has, "
                f"{'over ' + str(USUAL_COPS[1]) if cop > 1 else 'under ' + str(USUAL_COPS[0])}, so they were not used. "
                "Check data.units.",
            )
        return self._fitted(sensors, conditions, power, cycles_below, target_kw)

    def _fitted(
        self, sensors: Sensors, conditions: Conditions, y: FloatArray, cycles_below: float, target_kw: float | None
    ) -> Any:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score, tags.target_tags.positive_only = True, True
        return tags
