"""A trend log of the simulated plant: weather, load, operators and sensors around the water system.

Means, spreads and limits follow Table 1 of Zhu et al. 2022. Every process is defined in hours, not rows,
so the step changes how finely the plant is logged and not how it behaves.
"""

from datetime import timedelta

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray
from hvacbench.common import InputError
from hvacbench.plant.climate import autoregressive, normal_temp_c
from hvacbench.plant.water_system import plant_state

START = "2021-07-01"
HOURS_BETWEEN_CHANGES = 8.0  # Each setpoint is changed about once a shift.

# Standard deviations: half the accuracy of good plant instruments (±0.1 K, flow and power ±1%, heat meter ±3%).
TEMPERATURE_NOISE_K = 0.05
RELATIVE_NOISE = {"load_kw": 0.015, "chw_flow_m3_h": 0.005, "cw_flow_m3_h": 0.005, "total_kw": 0.005}


def simulate_chiller(rows: int = 1050, seed: int = 0, step: str | timedelta = "1h") -> pd.DataFrame:
    """The log that the sensors give of `true_operation`. More rows with the same seed and step continue it.

    Parameters
    ----------
    rows : how many, from 1 July 2021
    seed : of the weather, the load and the operators' choices
    step : the time between rows, such as "1min" or "1h"

    Returns
    -------
    The columns of `true_operation` with the sensors' noise, and `source`, which says "simulated".
    """
    log = true_operation(rows, seed, step)
    sensors = log.columns.drop("timestamp")
    errors = np.random.default_rng(seed).standard_normal((rows, len(sensors)))
    for column, error in zip(sensors, errors.T, strict=True):
        spread = log[column] * RELATIVE_NOISE[column] if column in RELATIVE_NOISE else TEMPERATURE_NOISE_K
        log[column] += spread * error
    return log.assign(source="simulated")


def true_operation(rows: int = 1050, seed: int = 0, step: str | timedelta = "1h") -> pd.DataFrame:
    """What the simulated plant really did.

    Parameters
    ----------
    rows : how many, from 1 July 2021
    seed : of the weather, the load and the operators' choices
    step : the time between rows, such as "1min" or "1h"

    Returns
    -------
    `timestamp`; the cooling `load_kw` [kW]; for chilled (`chw_`) and condenser (`cw_`) water, `supply_c` and
    `return_c` [°C] and `flow_m3_h` [m³/h]; and `total_kw`, the power of the chiller and its pumps [kW].
    """
    if rows < 1:
        raise InputError(f"rows: cannot simulate {rows} rows. Ask for 1 or more.")
    interval = _interval(step)
    times = pd.date_range(START, periods=rows, freq=interval)
    chance = _Chance(rows, interval / pd.Timedelta(hours=1), seed)
    hour = ((times - times.normalize()) / pd.Timedelta(hours=1)).to_numpy()

    outdoor_c = normal_temp_c(times) + 3.5 * np.cos(2 * np.pi * (hour - 15) / 24) + 1.8 * chance.drift(hours=36)
    occupancy = np.exp(-(((hour - 14) / 5) ** 4)) * np.where(times.day_of_week < 5, 1.0, 0.4)
    demand_kw = 58 + 3.2 * np.maximum(outdoor_c - 20, 0) + 17 * occupancy
    load_kw = np.clip(demand_kw * np.exp(0.18 * chance.drift(hours=3)), 17.5, 197.9)

    # The chilled supply is reset downward with load. The rest of each setpoint is the operators' own choice.
    chw_supply_c = np.clip(11.7 - 0.028 * (load_kw - 93) + 3.9 * (chance.setting() - 0.5), 9.4, 14.8)
    cw_supply_c = np.clip(32.3 + 0.25 * (outdoor_c - 28.5) - 6.0 * chance.setting() ** 3, 24.5, 32.6)
    chw_flow = 29.3 + 3.8 * chance.setting() ** 2
    cw_flow = 47.4 - 4.3 * chance.setting()

    state = plant_state(load_kw, chw_supply_c, chw_flow, cw_supply_c, cw_flow)
    return pd.DataFrame(
        {
            "timestamp": times,
            "load_kw": load_kw,
            "chw_supply_c": chw_supply_c,
            "chw_return_c": state.chw_return_c,
            "chw_flow_m3_h": chw_flow,
            "cw_supply_c": cw_supply_c,
            "cw_return_c": state.cw_return_c,
            "cw_flow_m3_h": cw_flow,
            "total_kw": state.total_kw,
        }
    )


def _interval(step: str | timedelta) -> pd.Timedelta:
    """A bare number would be read as nanoseconds, hence the floor."""
    refusal = f'step: {step!r} is not a time of one second or more. Give it with a unit, such as "1min" or "1h".'
    try:
        interval = pd.Timedelta(step)
    except ValueError as error:
        raise InputError(refusal) from error
    if not interval >= pd.Timedelta(seconds=1):
        raise InputError(refusal)
    return interval


class _Chance:
    """Random series. Each has its own stream, so that its first rows do not depend on how many follow."""

    def __init__(self, rows: int, step_hours: float, seed: int) -> None:
        self.rows = rows
        self.step_hours = step_hours
        self.streams = np.random.default_rng(seed)

    def drift(self, hours: float) -> FloatArray:
        """A standard normal series that forgets its past with this time constant (Ornstein-Uhlenbeck)."""
        return autoregressive(self.streams.spawn(1)[0], self.rows, np.exp(-self.step_hours / hours))

    def setting(self) -> FloatArray:
        """A dial between 0 and 1, turned to a random place at random times and left there."""
        when, where = self.streams.spawn(1)[0].random((self.rows, 2)).T
        turned = when < -np.expm1(-self.step_hours / HOURS_BETWEEN_CHANGES)
        return where[np.maximum.accumulate(np.where(turned, np.arange(self.rows), 0))]
