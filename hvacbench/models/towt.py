"""Time of week and temperature (Mathieu et al. 2011), with the occupancy rule of the CalTRACK methods."""

from dataclasses import replace

import numpy as np

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.models.settings import TowtSettings
from hvacbench.models.temperature_baseline import TemperatureBaseline
from hvacbench.models.weekly_curves import WEEK_HOURS, Fit, WeightedRows, fit_curve

SEGMENT_ROWS = 20  # CalTRACK merges a temperature bin that has fewer rows.
OCCUPIED_SHARE = 0.65


def equal_count_knots(rows: WeightedRows, temperature: int, segments: int) -> FloatArray:
    """Knots that share the rows equally. Unlike fixed ones, they suit any climate and either temperature scale."""
    values = rows.x[:, temperature]
    segments = max(min(segments, int(rows.weights.sum() // SEGMENT_ROWS)), 1)
    knots = np.quantile(values, np.arange(1, segments) / segments, weights=rows.weights, method="inverted_cdf")
    return np.unique(knots[(knots > values.min()) & (knots < values.max())])


def occupied_hours(rows: WeightedRows, temperature: int, linear: BoolArray) -> BoolArray:
    """The hours of the week in which use is mostly above what one curve for the whole week would give."""
    whole_week = replace(rows, hours=np.zeros_like(rows.hours))
    curve, _ = fit_curve(whole_week, temperature, equal_count_knots(rows, temperature, 3), linear)
    residuals = rows.y - curve.at(rows.x, temperature)
    residuals -= np.average(residuals, weights=rows.weights)
    return rows.hourly_means((residuals > 0).astype(float)) > OCCUPIED_SHARE


class TimeOfWeekAndTemperature(TowtSettings, TemperatureBaseline):
    """A level for each hour of the week, and one temperature curve each for occupied and other hours.

    The time of week comes from the inputs `hour` (0 to 23) and `weekday` (0 to 6). Further inputs enter linearly.

    Parameters
    ----------
    segments : the most straight pieces in a curve
    temperature : the outdoor temperature's column, by name or number, in any unit; None to find it by its name
    """

    def _curves(self, rows: WeightedRows, temperature: int, linear: BoolArray) -> Fit:
        if not np.ptp(rows.hours):
            self.notes_ += ("towt: neither `hour` nor `weekday` varies among the inputs, so it has no time of week.",)
        regimes = occupied_hours(rows, temperature, linear).astype(np.int64)
        parts = [rows.where(regimes[rows.hours] == regime) for regime in (0, 1)]
        if min(part.weights.sum() for part in parts) < SEGMENT_ROWS:
            parts, regimes = [rows], np.zeros(WEEK_HOURS, np.int64)
        fits = [fit_curve(p, temperature, equal_count_knots(p, temperature, self.segments), linear) for p in parts]
        return Fit("TOWT", tuple(curve for curve, _ in fits), regimes, sum(rank for _, rank in fits))
