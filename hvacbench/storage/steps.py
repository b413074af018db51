"""The time from one row to the next. A model of hourly kWh gives wrong answers for quarter hours, and looks right."""

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray
from hvacbench.dataset import Dataset
from hvacbench.reading import SECOND, step_length, step_name

TOLERANCE = 1.2
"""Steps within this factor are the same: months differ by a ninth, and loggers jitter."""


def _gaps(time: pd.Series | None) -> FloatArray:
    if time is None:
        return np.empty(0)
    return np.diff(np.unique(time.dropna().dt.as_unit("ms").astype("int64"))) / 1000


def usual_step(dataset: Dataset) -> float | None:
    """In seconds; None without two distinct times."""
    if dataset.settings.resample:
        return step_length(dataset.settings.resample.every) / SECOND
    return float(np.median(gaps)) if len(gaps := _gaps(dataset.time)) else None


def other_step(time: pd.Series | None, seconds: float | None) -> float | None:
    """The rows' usual step, if it is not `seconds`. Rows that are missing here and there do not make it another."""
    gaps = _gaps(time)
    if seconds is None or not len(gaps):
        return None
    usual = float(np.median(gaps))
    return usual if usual * TOLERANCE < seconds or gaps.min() > seconds * TOLERANCE else None


def spoken(seconds: float) -> str:
    """As a config spells it: 15min, 1D."""
    return step_name(round(seconds * SECOND))
