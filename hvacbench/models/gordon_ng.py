"""The Gordon-Ng universal model: a chiller's power from the first and second laws, with three losses."""

from dataclasses import dataclass

import numpy as np

from hvacbench.arrays import FloatArray, require_shapes
from hvacbench.models.chiller import Conditions, Parameter, Sensors, robust_fit
from hvacbench.models.predictors import in_blocks

ZERO_C_IN_K, LEAST_K, USUAL_K = 273.15, 200.0, 280.0
MOST_DROP = 0.5  # Of the evaporator's absolute temperature. The equation has a pole where the drop is all of it.
USUAL_COP = 5.0


def gordon_ng_kw(conditions: Conditions, entropy: float, heat_leak: float, resistance: float) -> FloatArray:
    """Compressor power by the Gordon-Ng universal model.

    A negative heat leak counts for no more than the load. With the other two losses at zero or above, power then never
    falls as the lift rises.

    Parameters
    ----------
    conditions : the load [kW] and the two temperatures [°C]
    entropy, heat_leak, resistance : entropy generation [kW/K], heat leak [kW] and thermal resistance [K/kW]

    Returns
    -------
    Power [kW], never below zero.
    """
    load = conditions.load
    chilled, condenser = (np.maximum(celsius + ZERO_C_IN_K, LEAST_K) for celsius in conditions[1:])
    losses = entropy * chilled * condenser + np.maximum(heat_leak, -load) * (condenser - chilled)
    evaporating = np.maximum(chilled - resistance * load, (1 - MOST_DROP) * chilled)
    return np.maximum((load * condenser + losses) / evaporating - load, 0)


@dataclass(frozen=True, eq=False)
class GordonNgChiller:
    """The target is `gordon_ng_kw` / `target_kw`. Unless the units were known, `target_kw` was fitted too.

    Below the load `cycles_below` [kW], the machine runs for only that share of the time.
    """

    sensors: Sensors
    entropy: float
    heat_leak: float
    resistance: float
    cycles_below: float
    target_kw: float
    units_known: bool

    def __post_init__(self) -> None:
        require_shapes(self, entropy=(), heat_leak=(), resistance=(), cycles_below=(), target_kw=())
        if not (isinstance(self.sensors, Sensors) and isinstance(self.units_known, bool) and self.target_kw > 0):
            raise ValueError("a Gordon-Ng chiller needs its sensors, and the size of its target's unit")

    def predict(self, x: FloatArray) -> FloatArray:
        def predict_block(block: FloatArray) -> FloatArray:
            conditions = self.sensors.read(block)
            running = np.minimum(conditions.load / self.cycles_below, 1) if self.cycles_below > 0 else 1
            return running * gordon_ng_kw(conditions, self.entropy, self.heat_leak, self.resistance) / self.target_kw

        return in_blocks(predict_block, x, self.sensors.inputs, 1)

    def physical_parameters(self) -> list[Parameter]:
        power = "kW" if self.units_known else "load units"
        return [
            Parameter("entropy generation", self.entropy, f"{power}/K"),
            Parameter("heat leak", self.heat_leak, power),
            Parameter("thermal resistance", self.resistance, f"K/{power}"),
        ]


def fit_gordon_ng(
    sensors: Sensors, conditions: Conditions, y: FloatArray, cycles_below: float, target_kw: float | None
) -> GordonNgChiller:
    load, size = float(np.median(conditions.load)), float(np.median(y))

    def unpacked(trial: FloatArray) -> tuple[float, float, float, float]:
        """From numbers of like size: each loss as a share of the load, and the logarithm of the unit."""
        entropy, heat_leak, resistance, unit = trial.tolist()
        unit = target_kw or load / size / USUAL_COP * float(np.exp(unit))
        return entropy * load / USUAL_K, heat_leak * load, resistance * USUAL_K / load, unit

    def errors(trial: FloatArray) -> FloatArray:
        *losses, unit = unpacked(trial)
        return (gordon_ng_kw(conditions, *losses) / unit - y) / size

    prior, spreads = np.array([0.05, 0.0, 0.03, 0.0]), np.array([0.3, 1.0, 0.1, 0.5])
    bounds = [0, -1, 0, -5], [np.inf, np.inf, MOST_DROP, 5]
    entropy, heat_leak, resistance, unit = unpacked(robust_fit(errors, prior, spreads, bounds))
    return GordonNgChiller(sensors, entropy, heat_leak, resistance, cycles_below, unit, bool(target_kw))
