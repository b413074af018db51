"""Inputs that are the target's own past. They follow a retrofit down, and so hide its saving."""

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray
from hvacbench.dataset.leaks import EARLIER_WORDS, is_multiple
from hvacbench.reading import BILL_STEP, DAY, HOUR, instants, name_words, shortest_step, wall_clock

JUDGED_STEPS = 100_000
WINDOW_HOURS = (2, 3, 4, 6, 8, 12, 24, 48, 72, 168, 336, 672, 720)
"""The usual lengths of a moving average, besides a few rows."""
_PAST_WORDS = EARLIER_WORDS - {"baseline"} | {"rolling", "moving", "trailing", "ewm", "ewma", "smoothed"}
_PERIOD_WORDS = {"h", "d", "hour", "hours", "day", "days", "week", "month", "year", "mean", "avg", "average", "same"}


def _shifted(values: FloatArray, lag: int) -> FloatArray:
    return np.append(np.full(lag, np.nan), values)[: len(values)]


def _likeliest_lags(values: FloatArray, target: FloatArray) -> list[int]:
    """Where the changes from row to row agree best, in all and for each row that both series have."""
    changes = [np.diff(own) for own in (values, target)]

    def crossed(first: FloatArray, second: FloatArray) -> FloatArray:
        size = 2 * len(first)
        return np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size).conj())[1 : len(first)]

    agreement = crossed(*map(np.nan_to_num, changes))
    pairs = crossed(*(np.isfinite(own).astype(float) for own in changes))
    return [
        int(lag) + 1 for own in (agreement, agreement / np.sqrt(np.maximum(pairs, 10))) for lag in np.argsort(-own)[:3]
    ]


def _follows(values: FloatArray, target: FloatArray, step: int) -> bool:
    """On an even grid of time: a delayed copy of the target, or a moving average of it."""
    if len(values) < 12 or is_multiple(values, target):
        return False
    if any(is_multiple(values, _shifted(target, lag)) for lag in _likeliest_lags(values, target)):
        return True
    windows = {2, 3, 4, 12, *(round(hours * HOUR / step) for hours in WINDOW_HOURS)} - {0, 1}
    averages = (pd.Series(target).rolling(window).mean().to_numpy() for window in windows)
    return any(is_multiple(values, _shifted(own, lag)) for own in averages for lag in {0, 1, DAY // step})


def own_past(inputs: pd.DataFrame, target: pd.Series, time: pd.Series) -> str | None:
    """The first input that is the target's past: by its name, row by row, or day by day."""
    for name in inputs:
        words = name_words(name) - _PERIOD_WORDS
        if words & _PAST_WORDS and words - _PAST_WORDS == name_words(str(target.name)) - _PERIOD_WORDS:
            return str(name)
    if not (step := shortest_step(time)):
        return None
    times, rows = instants(time), pd.concat([inputs, target], axis=1)
    grids = {
        step: times.argsort().argsort() if step >= BILL_STEP else ((times - times.min()) / step).round().astype(int)
    }
    if step < DAY / 2:
        days = wall_clock(time).view(np.int64) // DAY
        grids[DAY] = days - days.min()
    for length, places in grids.items():
        even = rows.groupby(places).mean().reindex(range(min(places.max() + 1, JUDGED_STEPS)))
        for name in inputs:
            if _follows(even[name].to_numpy(), even[target.name].to_numpy(), length):
                return str(name)
    return None
