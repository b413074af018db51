"""The DOE-2 electric chiller model, with the stock curves "DOE-2 Centrifugal/5.50COP" of EnergyPlus."""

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


def biquadratic(coefficients: tuple[float, ...], x: Quantity, y: Quantity) -> Quantity:
    """A temperature curve: `x` is the chilled water that leaves, `y` the condenser water that enters, in °C."""
    a, b, c, d, e, f = coefficients
    return a + b * x + c * x**2 + d * y + e * y**2 + f * x * y


def doe2_kw(
    load_kw: Quantity, chw_supply_c: Quantity, cw_supply_c: Quantity, *, rated_kw: float, rated_cop: float
) -> FloatArray:
    """Compressor power. NaN for a load that cannot be met, lest an overloaded chiller pass for a thrifty one."""
    capacity_kw = rated_kw * biquadratic(CAPFT, chw_supply_c, cw_supply_c)
    full_load_kw = capacity_kw / rated_cop * biquadratic(EIRFT, chw_supply_c, cw_supply_c)
    part_load = load_kw / capacity_kw
    running = np.minimum(part_load / CYCLES_BELOW, 1.0)
    unloading = np.polynomial.polynomial.polyval(np.maximum(part_load, UNLOADS_TO), EIRFPLR)
    return np.where((part_load >= 0) & (part_load <= 1), full_load_kw * unloading * running, np.nan)
