"""The DOE-2 electric chiller, which is EnergyPlus's Chiller:Electric:EIR: three curves around a reference point."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval

from hvacbench.arrays import FloatArray, require_shapes
from hvacbench.models.chiller import Conditions, Parameter, Sensors, robust_fit
from hvacbench.models.predictors import in_blocks
from hvacbench.plant import biquadratic

# A log seldom tells capacity from efficiency, so each number has a normal prior, as (mean, standard deviation). Those
# of the curves are rounded from the spread of the 273 machines in EnergyPlus's data sets. The temperature curves have
# the terms x, x², y, y² and xy, in kelvins from the reference point.
PRIOR = np.array(
    [
        *[(0.1, 0.15), (0.0, 1.0)],  # The logarithms of capacity over the highest load, and of power over its guess.
        *[(0.03, 0.02), (0.0, 0.002), (-0.008, 0.01), (0.0, 0.001), (0.0, 0.002)],  # CAPFT
        *[(-0.022, 0.015), (0.0003, 0.002), (0.027, 0.012), (0.0003, 0.0005), (-0.0005, 0.001)],  # EIRFT
        *[(0.2, 0.2), (0.35, 0.35), (0.12, 0.1)],  # EIRFPLR's constant and square, and the least unloading.
    ]
)
MARGINS = np.array([[-3.0, 2.0], [-3.0, 10.0]])  # How far the curves' limits lie beyond the rows: x, then y [K].
MIN_PART_LOAD, MAX_PART_LOAD = 0.1, 1.5
LEAST_CURVE, LEAST_SLOPE = 0.02, 5e-4  # Within the limits: each curve's value, and power's rise per kelvin of lift.
CURVE_TERMS = ("constant", "x", "x²", "y", "y²", "xy")


class _Curves(NamedTuple):
    capft: FloatArray
    eirft: FloatArray
    eirfplr: FloatArray
    min_unloading: float

    def power(self, load: FloatArray, chilled: FloatArray, condenser: FloatArray, min_part_load: float) -> FloatArray:
        """As a share of the reference power, for a load that is a share of the reference capacity."""
        capacity = biquadratic(self.capft, chilled, condenser)
        part_load = load / capacity
        unloading = polyval(np.clip(part_load, self.min_unloading, MAX_PART_LOAD), self.eirfplr)
        cycling = np.minimum(part_load / min_part_load, 1)
        return capacity * biquadratic(self.eirft, chilled, condenser) * unloading * cycling

    def slack(self, limits: FloatArray, points: int) -> FloatArray:
        """On a grid: what must stay above 1 for power to be positive, and to rise with lift and load."""
        x, y = (grid.ravel() for grid in np.meshgrid(*np.linspace(limits[:, 0], limits[:, 1], points, axis=1)))
        part_load = np.linspace(self.min_unloading, MAX_PART_LOAD, points)
        unloading = polyval(part_load, self.eirfplr)
        rise = self.eirfplr[1] + 2 * self.eirfplr[2] * part_load
        values = [biquadratic(curve, x, y) for curve in (self.capft, self.eirft)]
        capacity, efficiency = (
            np.array([-(b + 2 * c * x + f * y), d + 2 * e * y + f * x]) / np.maximum(value, LEAST_CURVE)
            for (_, b, c, d, e, f), value in zip((self.capft, self.eirft), values, strict=True)
        )
        # More capacity raises power in proportion, and lowers it by the part-load curve's elasticity: 0 where that
        # curve is level, and 1 while the machine cycles.
        elasticity = max((part_load * rise / np.maximum(unloading, LEAST_CURVE)).max(), 1)
        slopes = np.ravel([efficiency + capacity, efficiency + capacity * (1 - elasticity)])
        return np.concatenate([np.concatenate([*values, unloading, rise]) / LEAST_CURVE, slopes / LEAST_SLOPE])


@dataclass(frozen=True, eq=False)
class Doe2Chiller:
    """target = power CAPFT(x, y) EIRFT(x, y) EIRFPLR(part load), where part load = load / (capacity CAPFT(x, y)).

    x is the chilled water that leaves and y what enters the condenser [°C], each held within its row of `limits`. The
    coefficients are in EnergyPlus's order, and each curve is 1 at the `reference` x and y, or at full load. `capacity`
    is in kW and `power` in the target's unit, which is `target_kw` kW if the units are known.
    Part load is held between `min_unloading` and MAX_PART_LOAD, and below `min_part_load` the machine cycles.
    """

    sensors: Sensors
    reference: FloatArray
    limits: FloatArray
    capacity: float
    power: float
    capft: FloatArray
    eirft: FloatArray
    eirfplr: FloatArray
    min_unloading: float
    min_part_load: float
    target_kw: float | None

    def __post_init__(self) -> None:
        require_shapes(self, reference=(2,), limits=(2, 2), capft=(6,), eirft=(6,), eirfplr=(3,))
        require_shapes(self, capacity=(), power=(), min_unloading=(), min_part_load=())
        if self.target_kw is not None:
            require_shapes(self, target_kw=())
        if not isinstance(self.sensors, Sensors) or min(self.capacity, self.power, self.min_part_load) <= 0:
            raise ValueError("a DOE-2 chiller needs its sensors, and a capacity, power and least part load above zero")

    def predict(self, x: FloatArray) -> FloatArray:
        curves = _Curves(self.capft, self.eirft, self.eirfplr, self.min_unloading)

        def predict_block(block: FloatArray) -> FloatArray:
            load, chilled, condenser = self.sensors.read(block)
            chilled, condenser = np.clip(chilled, *self.limits[0]), np.clip(condenser, *self.limits[1])
            return self.power * curves.power(load / self.capacity, chilled, condenser, self.min_part_load)

        return in_blocks(predict_block, x, self.sensors.inputs, 1)

    def physical_parameters(self) -> list[Parameter]:
        rating = Parameter("reference power", self.power, "target units")
        if self.target_kw:
            rating = Parameter("reference COP", self.capacity / self.power / self.target_kw, "")
        curves = {"CAPFT": self.capft, "EIRFT": self.eirft, "EIRFPLR": self.eirfplr}
        return [
            Parameter("reference chilled water", self.reference[0], "°C"),
            Parameter(
                "reference outdoor air" if self.sensors.air_cooled else "reference condenser water",
                self.reference[1],
                "°C",
            ),
            Parameter("reference capacity", self.capacity, "kW" if self.target_kw else "load units"),
            rating,
            *(
                Parameter(f"{name} {term}", value, "")
                for name, curve in curves.items()
                for term, value in zip(CURVE_TERMS, curve, strict=False)
            ),
            Parameter("minimum unloading ratio", self.min_unloading, ""),
        ]


def _curves(trial: FloatArray, x: float, y: float) -> _Curves:
    """From the numbers that PRIOR lists, about the reference point (x, y), to EnergyPlus's coefficients."""
    capft, eirft = (
        np.array([biquadratic(np.r_[1, b, c, d, e, f], -x, -y), b - 2 * c * x - f * y, c, d - 2 * e * y - f * x, e, f])
        for b, c, d, e, f in (trial[2:7], trial[7:12])
    )
    constant, square, min_unloading = trial[12:]
    return _Curves(capft, eirft, np.array([constant, 1 - constant - square, square]), float(min_unloading))


def fit_doe2(
    sensors: Sensors, conditions: Conditions, y: FloatArray, cycles_below: float, target_kw: float | None
) -> Doe2Chiller:
    load, chilled, condenser = conditions
    reference = np.median([chilled, condenser], axis=1).round(1)
    limits = np.quantile([chilled, condenser], [0.002, 0.998], axis=1).T + MARGINS
    chilled, condenser = np.clip(chilled, *limits[0]), np.clip(condenser, *limits[1])
    top, size = float(np.quantile(load, 0.99)), float(np.median(y))
    guess = size * top / float(np.median(load))
    cycles_below = cycles_below or min(MIN_PART_LOAD * top, load.min() / 2)

    def errors(trial: FloatArray) -> FloatArray:
        capacity, power = np.exp(trial[:2]) * [top, guess]
        share = _curves(trial, *reference).power(load / capacity, chilled, condenser, cycles_below / capacity)
        return (power * share - y) / size

    def penalties(trial: FloatArray) -> FloatArray:
        return 3 * np.minimum(_curves(trial, *reference).slack(limits, 5) - 1, 0)

    lowest, highest = np.full(len(PRIOR), -5.0), np.full(len(PRIOR), 5.0)
    lowest[[0, -1]], highest[-1] = (-0.1, 0), 0.6
    found = robust_fit(errors, PRIOR[:, 0], PRIOR[:, 1], (lowest, highest), penalties)
    found = _made_sound(found, reference, limits)
    capacity, power = (np.exp(found[:2]) * [top, guess]).tolist()
    capft, eirft, eirfplr, min_unloading = _curves(found, *reference)
    min_part_load = float(cycles_below / capacity)
    curves = capft, eirft, eirfplr, max(min_unloading, min_part_load), min_part_load
    return Doe2Chiller(sensors, reference, limits, capacity, power, *curves, target_kw)


def _made_sound(found: FloatArray, reference: FloatArray, limits: FloatArray) -> FloatArray:
    """Penalties can be outweighed. This moves the curves toward plain ones, if need be, until every rule holds."""
    plain = np.concatenate([found[:2], np.zeros(10), PRIOR[12:14, 0], found[14:]])
    plain[[7, 9]] = np.array([-0.25, 0.25]) / np.ptp(limits, axis=1).clip(10)
    for share in [0, *np.geomspace(0.002, 1, 20)]:
        trial = found + share * (plain - found)
        if _curves(trial, *reference).slack(limits, 41).min() > 0.1:
            break
    return trial
