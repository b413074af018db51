"""What a meter's past says about each of its rows, from the readings before that row's issue time.

Arrays have a row for each day and a column for each slot of the day. Where the step is a week or a month, that is the
"day", and it has one slot. docs/forecasting.md describes the inputs.
"""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from hvacbench.analysis.running_regression import running_regression
from hvacbench.arrays import BoolArray, FloatArray, IntArray
from hvacbench.common import one_thread

RECENT_DAYS, ANALOGUE_DAYS = 28, 400
SETTLING_DAYS = 14  # A log's first errors are too large to be remembered for long.
SPIKE = 20  # A reading this many times the highest of all earlier days but one is a logger's fault, unless it lasts.
CURVED_INPUTS, MOST_INPUTS = 3, 24  # The first few known inputs get lags and a bend. The rest enter as they are.
PERSISTING_HOURS = 3  # Up to this horizon, the latest reading is a harder control than yesterday's.


class History(NamedTuple):
    """The history inputs, all in the target's unit. Those before `latest_departure` are forecasts in themselves."""

    persistence: FloatArray
    similar_days: FloatArray
    last_similar_day: FloatArray
    four_weeks: FloatArray
    analogue_days: FloatArray
    latest_departure: FloatArray
    input_effect: FloatArray
    regression: FloatArray
    typical_error: FloatArray


LEAD = "lead_hours"
HISTORY_INPUTS = (LEAD, "time_of_day", "day_of_week", *(f"history_{name}" for name in History._fields))
"""The inputs that a forecast adds after the config's own."""


@dataclass(frozen=True)
class Grid:
    """`slots` make a day and `week` days a week. A forecast is issued every `horizon` slots, from the first.

    `days` numbers the days, and `year_ago` has two lags for each: to the same weekday, and to the same date.
    """

    slots: int
    week: int
    horizon: int
    days: IntArray
    year_ago: IntArray

    @property
    def period(self) -> int:
        """The days after which the issue times repeat."""
        return max(self.horizon // self.slots, 1)

    @cached_property
    def back(self) -> IntArray:
        """For each day, the lag to the last whole day before its issue time."""
        return 1 + np.arange(len(self.days)) % self.period

    @cached_property
    def weeks_back(self) -> IntArray:
        """The lag to the last such day of the same weekday."""
        return -(-self.back // self.week) * self.week

    @cached_property
    def leads(self) -> IntArray:
        """The slots from each row's issue time to its start."""
        return (np.arange(len(self.days) * self.slots) % self.horizon).reshape(-1, self.slots)

    def known(self, values: FloatArray, earlier: int = 0) -> FloatArray:
        """The values of the last whole day before the issue time, or of one that is `earlier` still."""
        return _lagged(values, self.back + earlier)

    def latest(self, values: FloatArray, earlier: int = 0) -> FloatArray:
        """The value of the last slot before the issue time, or of one that is `earlier` still."""
        places = np.arange(values.size).reshape(values.shape) - self.leads - 1 - earlier
        return values.ravel()[np.maximum(places, 0)]

    def hours(self, count: float) -> int:
        return max(round(count * self.slots / 24), 1)

    def trailing(self, values: FloatArray, hours: float) -> FloatArray:
        """The mean of the hours that end with each slot."""
        return _trailing(values.ravel(), self.hours(hours)).reshape(values.shape)

    def smoothed(self, values: FloatArray, hours: float) -> FloatArray:
        return _fading(values.ravel(), 1 + hours * self.slots / 24).reshape(values.shape)

    def blurred(self, values: FloatArray, hours: float) -> FloatArray:
        """Mixed with the neighbouring slots of the same day."""
        slots = np.arange(self.slots)
        weights = np.exp(-np.square((slots[:, None] - slots) * 24 / self.slots / hours) / 2)
        return values @ (weights / weights.sum(axis=0))

    def by_weekday(self, values: FloatArray, weeks: float) -> FloatArray:
        """Each day's fading mean over the days of its own weekday."""
        means = np.empty_like(values)
        for first in range(min(self.week, len(values))):
            means[first :: self.week] = _fading(values[first :: self.week], weeks)
        return means


def _lagged(values: np.ndarray, days: IntArray | int) -> np.ndarray:
    return values[np.maximum(np.arange(len(values)) - days, 0)]


def _fading(values: FloatArray, memory: float) -> FloatArray:
    """The exponentially weighted mean so far, down each column. It passes over NaN."""
    frame = pd.DataFrame(values.reshape(len(values), -1))
    return frame.ewm(alpha=1 / memory, ignore_na=True).mean().to_numpy().reshape(values.shape)


def _trailing(values: FloatArray, count: int) -> FloatArray:
    return sliding_window_view(np.concatenate([values[:1].repeat(count - 1, axis=0), values]), count, 0).mean(axis=-1)


def _daily(values: FloatArray) -> FloatArray:
    return values.mean(axis=1, keepdims=True)


def _carried(values: FloatArray, every: int) -> FloatArray:
    """With each gap filled from `every` places before it, in the flattened array."""
    flat = np.append(values, np.full(-values.size % every, np.nan)).reshape(-1, every)
    return pd.DataFrame(flat).ffill().to_numpy().ravel()[: values.size].reshape(values.shape)


def _filled(values: FloatArray, *lags: int) -> FloatArray:
    """Gaps take an earlier reading, at the first of `lags` that finds one, or else the latest. The start, the first."""
    filled, measured = values, values[~np.isnan(values)]
    for lag in (*lags, 1):
        filled = np.where(np.isnan(filled), _carried(values, lag), filled)
    return np.where(np.isnan(filled), measured[0] if len(measured) else 0, filled)


def _without_spikes(readings: FloatArray) -> FloatArray:
    peaks = np.nan_to_num(np.abs(readings)).max(axis=1)
    second_highest = _lagged(np.maximum.accumulate(np.minimum(peaks, _lagged(np.maximum.accumulate(peaks), 1))), 1)
    is_judged = _lagged(np.cumsum(peaks > 0), 1) >= 7
    is_high = (is_judged[:, None] & (np.abs(readings) > SPIKE * second_highest[:, None])).ravel()
    lasts = _lagged(is_high, 1) & _lagged(is_high, 2)  # As when a plant starts its season.
    return np.where((is_high & ~lasts).reshape(readings.shape), np.nan, readings)


@dataclass(frozen=True)
class _SimilarDays:
    """Weighted means over the recent days. Gaps, which were filled, hardly count."""

    grid: Grid
    weights: FloatArray
    measured: BoolArray

    def _sum(self, values: FloatArray) -> FloatArray:
        counted = values * (self.measured + 1e-4)
        return sum(weight[:, None] * self.grid.known(counted, lag) for lag, weight in enumerate(self.weights))  # type: ignore[return-value]

    @cached_property
    def _total(self) -> FloatArray:
        return self._sum(np.ones(self.measured.shape))

    def mean(self, values: FloatArray) -> FloatArray:
        return self._sum(values) / self._total

    def departure(self, values: FloatArray) -> FloatArray:
        """A constant's is exactly zero."""
        return np.where(np.abs(found := values - self.mean(values)) > 1e-12 * np.abs(values), found, 0)


def _likeness(grid: Grid, shapes: FloatArray, usual: FloatArray) -> FloatArray:
    """For each recent day, how like each day's its weekday has been, from 0 to 1. So a weekend may fall on any days."""
    own = _lagged(usual, grid.weeks_back)
    noise = grid.known(_fading(np.square(shapes - own).mean(axis=1), 33))
    distances = np.array([np.square(own - grid.known(usual, lag)).mean(axis=1) for lag in range(grid.week)])
    return np.exp(-np.minimum(2 * distances / (noise + 1e-200), 60))[np.arange(RECENT_DAYS) % grid.week]


def _analogues(grid: Grid, signs: list[FloatArray], departures: FloatArray) -> FloatArray:
    """The mean departure of the earlier days that had the same `signs` at their issue time."""
    found, days = np.zeros_like(departures), np.arange(len(departures))
    squares = [np.square(sign).sum(axis=1) for sign in signs]
    usual = [np.cumsum(own) / (days + 1) + 1e-200 for own in squares]
    for own in np.split(days, days[200::200]):
        past = days[max(own[0] - ANALOGUE_DAYS, 0) : own[-1] + 1]
        distances = sum(
            np.minimum((square[own, None] + square[past] - 2 * sign[own] @ sign[past].T), 1e6 * size[own, None])
            / size[own, None]
            for sign, square, size in zip(signs, squares, usual, strict=True)
        ) / len(signs)
        lags = own[:, None] - past
        is_known = (lags >= grid.back[own, None]) & (lags <= ANALOGUE_DAYS)
        distances = np.where(is_known, distances, 1e7)
        weights = is_known * np.exp(-4 * (distances - distances.min(axis=1, keepdims=True)))
        found[own] = weights @ departures[past] / (weights.sum(axis=1, keepdims=True) + 1)
    return found


def _input_terms(grid: Grid, similar: _SimilarDays, values: FloatArray, shape: FloatArray | None) -> list[FloatArray]:
    """How a known input departs from the similar days', now and before the issue time. `shape` asks for more."""
    now = similar.departure(values)
    terms = [now, grid.known(now)]
    if shape is None:
        return terms
    above = np.maximum(values - grid.known(_fading(_daily(values), 50)), 0)
    lasting = [similar.departure(own) for own in (grid.smoothed(values, 6), above)]
    slow = similar.departure(grid.smoothed(values, 24))
    return [*terms, grid.latest(now), *lasting, *map(grid.known, lasting), slow, now * shape, grid.trailing(now, 24)]


def _typical_error(grid: Grid, errors: FloatArray) -> FloatArray:
    """The recent mean absolute error: half that at this time of day, and half that of whole days."""
    known = ~np.isnan(errors)
    sizes, counts = np.where(known, np.abs(errors), 0), known * 1.0
    pooled = [(grid.blurred(own, 1.5) + _daily(own)) for own in (sizes, counts)]
    means = np.where(pooled[1] > 0, pooled[0] / np.maximum(pooled[1], 1e-9), np.nan)
    settled = np.where(np.cumsum(known.any(axis=1))[:, None] > SETTLING_DAYS, means, np.nan)
    latest, lasting = _fading(means, 3), 0.5 * _fading(settled, 14) + 0.2 * _fading(settled, 90)
    return grid.known(np.where(np.isnan(lasting), latest, 0.3 * latest + lasting))


def _persistence(grid: Grid, readings: FloatArray) -> FloatArray:
    if grid.horizon * 24 <= PERSISTING_HOURS * grid.slots:
        return grid.latest(_filled(readings))
    if grid.period >= grid.week:
        return _lagged(_filled(readings, grid.week * grid.slots, grid.slots), grid.weeks_back)
    return grid.known(_filled(readings, grid.slots))


def history_inputs(grid: Grid, readings: FloatArray, inputs: list[FloatArray]) -> History:
    """The history inputs of one meter.

    Parameters
    ----------
    grid : the days and the issue times. It starts with a period that has no readings, and ends with a whole one
    readings : the target, with NaN in its gaps
    inputs : the inputs that count as known, likewise

    Returns
    -------
    History : arrays like `readings`. Until an issue time has a reading before it, they mean nothing
    """
    import_module("scipy.linalg")  # It brings threads of its own, and only those already loaded can be limited.
    with one_thread():
        return _history(grid, readings, inputs)


def _history(grid: Grid, readings: FloatArray, inputs: list[FloatArray]) -> History:
    persistence, readings = _persistence(grid, readings), _without_spikes(readings)
    measured, week = ~np.isnan(readings), grid.week
    y = _filled(readings, week * grid.slots, grid.slots)
    has_begun = np.maximum.accumulate(measured.ravel()).reshape(y.shape)
    week_mean = grid.known(_trailing(y * (has_begun + 1e-9), week) / _trailing(has_begun + 1e-9, week))
    shapes = np.where(grid.known(has_begun), y - week_mean, np.nan)
    usual = np.nan_to_num(grid.by_weekday(shapes, 8))
    likeness, ages = _likeness(grid, np.nan_to_num(shapes), usual), np.arange(RECENT_DAYS)[:, None]
    similar, nearest = (_SimilarDays(grid, likeness * np.exp(-ages / days), measured) for days in (6, 1))
    base, last_similar, yesterday, last = similar.mean(y), nearest.mean(y), grid.known(y), grid.latest(y)
    departures = np.where(measured & grid.latest(has_begun), y - base, 0)
    weekly_lags = [grid.weeks_back + week * earlier for earlier in range(4)]
    weeks = [np.where(_lagged(has_begun, lag), _lagged(y, lag), base) for lag in weekly_lags]
    median, weekday = np.median(weeks, axis=0), _lagged(usual, grid.weeks_back)
    before, latest, hours = grid.known(departures), grid.latest(departures), grid.leads * 24 / grid.slots
    recent, trend = grid.latest(grid.trailing(departures, 4)), grid.known(_fading(y, 33)) - week_mean

    swing, size = base - base.min(axis=1, keepdims=True), grid.known(_fading(_daily(np.abs(y)), 90))
    shape = swing / (size + swing + 1e-200)
    known = [
        _input_terms(grid, similar, _filled(values, grid.slots), shape if at < CURVED_INPUTS else None)
        for at, values in enumerate(inputs[:MOST_INPUTS])
    ]
    signs = [before, before[:, -grid.hours(3) :], last_similar - base, weeks[0] - base, weekday, yesterday - base]
    analogue = _analogues(grid, [*signs, trend, *(terms[0] for terms in known[:CURVED_INPUTS])], departures)
    levels = [week_mean, week_mean + weekday, median, yesterday, weeks[0], last_similar, last, grid.blurred(base, 1)]
    own_past = [
        *(level - base for level in levels),
        *(before, grid.blurred(before, 2), grid.known(departures, 1), _lagged(departures, grid.weeks_back)),
        *(latest, latest * np.exp(-hours / 2), latest * np.exp(-hours / 8), recent),
        grid.latest(departures, 1) * np.exp(-hours / 3),
        grid.latest(grid.trailing(departures, 24)),
        grid.latest(grid.trailing(departures, 10), grid.hours(6)),
        *(similar.departure(yesterday), last - similar.mean(last), trend, analogue),
    ]
    beginnings = [yesterday, yesterday[:, -grid.hours(3) :], 3 * weekday, last_similar]
    own_past.append(_analogues(grid, beginnings, np.where(measured, y - last, 0)) + last - base)
    commonness = likeness[:week].mean(axis=0)[:, None] - 0.5  # So that a weekend may weigh its guides differently.
    own_past += [commonness * (level - base) for level in (median, weeks[0], last_similar, week_mean + weekday)]
    own_past += [commonness * trend, commonness * recent]
    same_weekday, same_date = grid.year_ago
    lags = (same_weekday, same_weekday + grid.back, same_date)
    last_year = [_lagged(departures, lag) * (lag >= grid.back)[:, None] for lag in lags]
    terms = [*(term for own in known for term in own), *own_past, *last_year]
    readings, shaped = np.where(grid.latest(has_begun), readings, np.nan), (-1, grid.period, grid.slots)
    effects = running_regression(
        np.stack(terms, axis=-1).reshape(*shaped, len(terms)),
        (readings - base).reshape(shaped),
        grid.days[:: grid.period] // grid.period,
        least=np.repeat([0, 0.1, 2], [sum(map(len, known)), len(own_past), len(last_year)]),
    ).reshape(*y.shape, 2)

    lowest = np.minimum.accumulate(y.ravel()).reshape(y.shape)
    forecast = np.maximum(base + effects.sum(axis=-1), np.where(grid.latest(lowest) >= 0, 0, -np.inf))
    error, is_stale = _typical_error(grid, readings - forecast), grid.latest(grid.trailing(measured * 1.0, 24)) == 0
    error = np.where(is_stale, np.fmax(error, _typical_error(grid, readings - median)), error)
    error = np.where(np.isnan(error), size / 10, np.maximum(error, size / 1000)) + 1e-12
    return History(persistence, base, last_similar, median, base + analogue, latest, effects[..., 0], forecast, error)
