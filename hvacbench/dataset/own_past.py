"""Inputs that are made of the target's own readings. They hide a saving, and can tell a forecast its answer."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.dataset.leaks import EARLIER_WORDS, EXACT
from hvacbench.quantities import LEVEL_WORDS, measured_by
from hvacbench.reading import (
    BILL_STEP,
    DAY,
    HOUR,
    STAMP,
    Column,
    calendar_name,
    instants,
    name_words,
    shortest_step,
    step_length,
    step_name,
    wall_clock,
)

JUDGED_STEPS, COMPARED_ROWS, FEWEST_ROWS = 100_000, 200, 10
WINDOW_HOURS = (1, 2, 3, 4, 6, 8, 12, 24, 48, 72, 168, 336, 672, 720)
"""The usual lengths of a moving average, besides a few rows."""
_PAST_WORDS = EARLIER_WORDS - {"baseline"} | {"rolling", "moving", "trailing", "ewm", "ewma", "smoothed"}
_PERIOD_WORDS = {"h", "d", "hour", "hours", "day", "days", "week", "month", "year", "mean", "avg", "average", "same"}


def _likeliest(values: FloatArray, target: FloatArray, windows: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Each window, with the lags at which the changes of the target's moving average agree best with the values'."""
    size, changes = 2 ** (2 * len(target)).bit_length(), np.diff([values, target])
    spectra = np.fft.rfft(np.nan_to_num([*changes, *np.isfinite(changes)]), size)
    agreement, pairs = np.fft.fftshift(np.fft.irfft(spectra[::2] * spectra[1::2].conj()), axes=1)
    for own in (agreement, agreement / np.sqrt(np.maximum(pairs, 10))):  # In all, and for each row that both have.
        yield from ((1, int(at) - size // 2) for at in np.argpartition(-own, 3)[:3])
    running = np.append(0, np.cumsum(agreement))
    for window in (window for window in windows if window < len(target)):
        yield window, int(np.argmax(running[window:] - running[:-window])) - size // 2


def _misfits(values: FloatArray, forms: FloatArray, with_offset: bool = False) -> FloatArray:
    """How far most of the values are from a multiple of each form, or all from a line, as a share of their spread."""
    both = np.isfinite(values + forms)
    x, y = (np.ma.array(own, mask=~both) for own in np.broadcast_arrays(values, forms))
    errors = abs(x - np.ma.median(x / y, axis=1)[:, None] * y) / (np.ptp(np.quantile(values, [0.16, 0.84])) / 2)
    found = np.ma.median(errors, axis=1) + errors.clip(0, 1).mean(axis=1) * EXACT / 10  # The other rows break ties.
    if with_offset:
        x, y = (own - own.mean(axis=1)[:, None] for own in (x, y))
        explained = (x * y).sum(axis=1) ** 2 / (x**2).sum(axis=1) / (y**2).sum(axis=1)
        found = np.ma.minimum(found, np.ma.sqrt(abs(1 - explained)))
    rows = both.sum(axis=1)  # Among many forms, one may come near to a few rows by chance.
    return np.where(rows < FEWEST_ROWS, np.inf, found.filled(np.inf) * (1 + 4 * FEWEST_ROWS / rows))


def _telling_rows(values: FloatArray) -> IntArray:
    """A row for each of some different values, so that a plant's idle rows or a schedule prove nothing."""
    rows = np.flatnonzero(np.isfinite(values))[::-1]
    rows = rows[np.unique(values[rows], return_index=True)[1]]
    return rows[:: len(rows) // COMPARED_ROWS + 1]


def _fits(values: FloatArray, target: FloatArray, step: int, with_offset: bool) -> Iterator[tuple[float, int, bool]]:
    """On an even grid of time: each form's misfit, the age of its newest reading [µs], and whether it is a copy.

    The forms are the target's delayed readings, its moving averages, its changes and its exponential smoothing.
    """
    if len(rows := _telling_rows(values)) < FEWEST_ROWS:
        return
    sums, counts = (np.append(0, np.cumsum(own)) for own in (np.nan_to_num(target), np.isfinite(target)))

    def means(rows: IntArray, lags: IntArray, windows: IntArray | int = 1) -> FloatArray:
        after, first = (np.clip(rows + 1 - own[:, None], 0, len(target)) for own in (lags, lags + windows))
        return (sums[after] - sums[first]) / (counts[after] - counts[first])

    lengths = {*range(1, 8), 12, *(round(hours * HOUR / step) for hours in WINDOW_HOURS)} - {0}
    forms = {*_likeliest(values, target, lengths), *product(lengths, (0, 1, DAY // step))}
    windows, lags = np.array(sorted(forms)).T
    found = _misfits(values[rows], means(rows, lags, windows), with_offset)
    yield from zip(found, lags * step, windows == 1, strict=True)
    lags, rises = np.union1d(lags, lags[windows == 1] - 1), np.diff(values, prepend=np.nan)
    found = _misfits(values[rows], means(rows, lags) - means(rows, lags + 1))
    if len(rows := _telling_rows(rises)) >= FEWEST_ROWS:
        found = np.minimum(found, _misfits(rises[rows], means(rows, lags) - values[rows - 1]))
    yield from ((misfit, lag * step, False) for misfit, lag in zip(found, lags, strict=True))


def own_past(
    frame: pd.DataFrame, target: str, group: str | None, columns: Mapping[str, Column], copies: bool
) -> dict[str, int]:
    """The columns that are made of the target's readings, row by row or day by day, or that are named so.

    Parameters
    ----------
    frame : STAMP, the target, the group and the columns to judge, in time order within each group
    columns : what each of them is
    copies : whether a plain copy of the target counts, and a past that was scaled with an offset

    Returns
    -------
    dict : for each, the age of the newest reading in it [µs]. For a day's total that is in whole days
    """
    numbers = [name for name in frame if frame[name].dtype.kind == "f" and name != group]
    names = [name for name in numbers if name != target and not calendar_name(name)]
    if not names or target not in numbers or not (step := shortest_step(frame[STAMP])):
        return {}
    step, times = step_length(step_name(step)), instants(frame[STAMP])
    series = pd.factorize(frame[group])[0] if group else 0
    rows = frame[numbers].assign(**{name: frame[name].diff() for name in numbers if columns[name].kind == "total"})

    def gridded(places: IntArray, how: str) -> pd.DataFrame:
        """One row for each place, with the series end to end."""
        places = places - places.min() + series * (np.ptp(places) + 1)
        return rows.groupby(places).agg(how).reindex(range(min(places.max() + 1, JUDGED_STEPS)))

    places = (times - times.min() + step // 2) // step
    even = gridded(np.unique(times, return_inverse=True)[1] if step >= BILL_STEP else places, "mean")
    steady = [name for name in names if step < DAY / 2 and (rows[name].diff() == 0).mean() > 0.5]
    days = wall_clock(frame[STAMP]).view(np.int64) // DAY
    daily = {how: gridded(days, how) for how in ("median", "mean", "max", "last") if steady}
    is_sensor = {
        name: measured_by(columns[name].unit) == "temperature" or bool(name_words(name) & LEVEL_WORDS)
        for name in numbers
    }
    found = {}
    for name in names:
        pairs = [(even[name], even[target], step)]
        pairs += [(daily["median"][name], own[target], DAY) for own in daily.values() if name in steady]
        with_offset = copies and is_sensor[name] <= is_sensor[target]  # A load can be a line in the weather.
        with np.errstate(all="ignore"):
            fits = [
                (round(misfit, 6), -age, is_plain and length == step)
                for values, goal, length in pairs
                for misfit, age, is_plain in _fits(values.to_numpy(), goal.to_numpy(), length, with_offset)
            ]
        misfit, youth, is_plain = min((fit for fit in fits if fit[0] < np.inf), default=(np.inf, 0, False))
        words = name_words(name) - _PERIOD_WORDS
        is_named = words & _PAST_WORDS and words - _PAST_WORDS == name_words(target) - _PERIOD_WORDS
        if is_named and misfit >= EXACT and "year" in name_words(name):  # The log is too short to show it.
            found[name] = 364 * DAY
        elif is_named or (misfit < EXACT and (copies or youth or not is_plain)):
            found[name] = -int(youth)
    return found
