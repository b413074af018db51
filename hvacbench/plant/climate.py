"""The hot-summer, cold-winter climate of the Yangtze valley, where both papers took their data."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from hvacbench.arrays import FloatArray

YEARLY_MEAN_C = 17.0
YEARLY_SWING_K = 12.0
HOTTEST_DAY = 205  # 24 July


def normal_temp_c(times: pd.DatetimeIndex) -> FloatArray:
    """The mean outdoor temperature of each time's day, in a year with no weather: 5 °C in January, 29 °C in July."""
    return YEARLY_MEAN_C + YEARLY_SWING_K * np.cos(2 * np.pi * (times.day_of_year.to_numpy() - HOTTEST_DAY) / 365.25)


def autoregressive(random: np.random.Generator, count: int, correlation: float) -> FloatArray:
    """A stationary AR(1) series of unit variance, as weather and use wander about their normal."""
    shocks = random.standard_normal(count)
    shocks[1:] *= np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks)
