"""Two years of one office building's meter, for judging savings estimates against a known answer.

The coefficients are plausible values for an all-electric office, fitted to nothing.
"""

import numpy as np
import pandas as pd

from hvacbench.plant.climate import autoregressive, normal_temp_c

FIRST_DAY, DAYS, RETROFIT = "2021-01-01", 730, "2022-01-01"

# kW; heating and cooling also per kelvin beyond their balance temperatures.
ALWAYS_ON, IN_USE, HEATING, COOLING = 40.0, 50.0, 2.5, 5.0
HEATS_BELOW_C, COOLS_ABOVE_C = 13.0, 21.0
OPENS, CLOSES = 7, 19
SETBACK = 0.4  # The share of heating and cooling that goes on while the building is closed.

DAILY_SWING_K, WEATHER_K, WEATHER_MEMORY = 4.0, 3.0, 0.7
DAILY_NOISE, HOURLY_NOISE, HOURLY_MEMORY = 0.06, 0.08, 0.8
READ_SLIP_DAYS = 2


def simulate_meter(seed: int = 0, step: str = "daily", saving: float = 0.0, memory: float = 0.7) -> pd.DataFrame:
    """A simulated office's meter through 2021 and 2022.

    Parameters
    ----------
    seed : of the weather and the noise
    step : "hourly", "daily", or "bills" for 24 bills
    saving : the share by which use is lower in 2022
    memory : the noise's correlation from one day to the next

    Returns
    -------
    Each row's starting `time`, mean outdoor `temp_c` [°C] and use as `kwh` [kWh]. Bills also have their `days`.
    """
    random = np.random.default_rng(seed)
    days = pd.date_range(FIRST_DAY, periods=DAYS)
    hours = np.arange(24)
    daily_c = normal_temp_c(days) + WEATHER_K * autoregressive(random, DAYS, WEATHER_MEMORY)
    temp_c = daily_c[:, None] + DAILY_SWING_K * np.cos(2 * np.pi * (hours - 15) / 24)
    is_open = (days.day_of_week.to_numpy() < 5)[:, None] & (hours >= OPENS) & (hours < CLOSES)
    weather = HEATING * np.maximum(HEATS_BELOW_C - temp_c, 0) + COOLING * np.maximum(temp_c - COOLS_ABOVE_C, 0)
    noise = DAILY_NOISE * autoregressive(random, DAYS, memory)[:, None]
    noise = noise + HOURLY_NOISE * autoregressive(random, DAYS * 24, HOURLY_MEMORY).reshape(DAYS, 24)
    kwh = (ALWAYS_ON + np.where(is_open, IN_USE + weather, SETBACK * weather)) * (1 + noise)
    kwh[days >= RETROFIT] *= 1 - saving

    if step == "hourly":
        times = pd.date_range(FIRST_DAY, periods=kwh.size, freq="h")
        return pd.DataFrame({"time": times, "temp_c": temp_c.ravel(), "kwh": kwh.ravel()})
    if step == "daily":
        return pd.DataFrame({"time": days, "temp_c": daily_c, "kwh": kwh.sum(axis=1)})
    if step != "bills":
        raise ValueError(f"step is hourly, daily or bills, not {step!r}")
    months = np.flatnonzero(days.day == 1)
    starts = months + random.integers(-READ_SLIP_DAYS, READ_SLIP_DAYS + 1, len(months)) * (days.month[months] != 1)
    lengths = np.diff(starts, append=DAYS)
    means, totals = np.add.reduceat(daily_c, starts) / lengths, np.add.reduceat(kwh.sum(axis=1), starts)
    return pd.DataFrame({"time": days[starts], "days": lengths, "temp_c": means, "kwh": totals})
