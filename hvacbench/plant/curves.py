"""The DOE-2 electric chiller model, with the stock curves "DOE-2 Centrifugal/5.50COP" of EnergyPlus."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hvacbench.arrays import FloatArray

Quantity = float | FloatArray

RATED_CHW_SUPPLY_C = 6.67
# The curves were fitted up to 35 °C, but in that last degree a nearly idle chiller's power stops rising with lift.
CW_SUPPLY_RANGE_C = (24.0, 34.0)
CYCLES_BELOW = 0.1
UNLOADS_TO = 0.2

CAPFT = (0.257896, 0.0389016, -0.00021708, 0.0468684, -0.00094284, -0.00034344)
EIRFT = (0.933884, -0.058212, 0.00450036, 0.00243, 0.000486, -0.001215)
EIRFPLR = (0.222903, 0.313387, 0.463710)


@dataclass(frozen=True)
class RatedCurves:
    """A machine's curves, with coefficients in EnergyPlus's order, and the part load below which its power is level."""

    capft: tuple[float, ...] = CAPFT
    eirft: tuple[float, ...] = EIRFT
    eirfplr: tuple[float, ...] = EIRFPLR
    unloads_to: float = UNLOADS_TO


STOCK_CURVES = RatedCurves()


def biquadratic(coefficients: Iterable[float], x: Quantity, y: Quantity) -> Any:
    """A temperature curve of the DOE-2 model.

    Parameters
    ----------
    coefficients : of 1, x, x², y, y² and xy, which is EnergyPlus's order
    x, y : water leaving the evaporator, and water or air entering the condenser [°C]

    Returns
    -------
    The curve's value, which has no unit.
    """
    a, b, c, d, e, f = coefficients
    return a + b * x + c * x**2 + d * y + e * y**2 + f * x * y


def doe2_kw(
    load_kw: Quantity,
    chw_supply_c: Quantity,
    cw_supply_c: Quantity,
    *,
    rated_kw: float,
    rated_cop: float,
    curves: RatedCurves = STOCK_CURVES,
) -> FloatArray:
    """Compressor power by the DOE-2 model.

    Parameters
    ----------
    load_kw : cooling delivered [kW]
    chw_supply_c, cw_supply_c : water leaving the evaporator, and water or air entering the condenser [°C]
    rated_kw, rated_cop : capacity [kW] and efficiency [kW/kW] at the reference point
    curves : the machine's curves; by default, the stock ones

    Returns
    -------
    Power [kW]. NaN for a load that cannot be met, lest an overloaded chiller pass for a thrifty one.
    """
    capacity_kw = rated_kw * biquadratic(curves.capft, chw_supply_c, cw_supply_c)
    full_load_kw = capacity_kw / rated_cop * biquadratic(curves.eirft, chw_supply_c, cw_supply_c)
    part_load = load_kw / capacity_kw
    running = np.minimum(part_load / CYCLES_BELOW, 1.0)
    unloading = np.polynomial.polynomial.polyval(np.maximum(part_load, curves.unloads_to), curves.eirfplr)
    return np.where((part_load >= 0) & (part_load <= 1), full_load_kw * unloading * running, np.nan)
