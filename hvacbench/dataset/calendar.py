"""Inputs that come from the clock and the calendar, on local time."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from hvacbench.common import InputError
from hvacbench.config import DateRange
from hvacbench.reading import BILL_STEP, DAY, END, STAMP, START, Timing, calendar_name, calendar_time, wall_clock

NON_VACATION_SHARE = "non_vacation_share"
_FROM_CLOCK: dict[str, Callable[[pd.DatetimeIndex], np.ndarray]] = {
    "hour": lambda clock: clock.hour,
    "weekday": lambda clock: clock.day_of_week,
    "weekend": lambda clock: clock.day_of_week >= 5,
    "hour_of_week": lambda clock: clock.day_of_week * 24 + clock.hour,
    "day_of_year": lambda clock: clock.day_of_year,
    "month": lambda clock: clock.month,
    "year": lambda clock: clock.year,
}


def within(wall: np.ndarray, period: DateRange) -> np.ndarray:
    """Which clock readings lie in the period. A last month or day counts to its end."""
    last = np.datetime64(period.last)
    end = wall.astype(last.dtype) if len(period.last) <= 10 else wall  # To the day or month, as `last` is written.
    return (wall >= np.datetime64(period.first)) & (end <= last)


def _days_covered(rows: pd.DataFrame, timing: Timing) -> tuple[np.ndarray, np.ndarray]:
    """Each row's first day, and the day after its last. A row shorter than a day stands for its own."""
    days = wall_clock(calendar_time(rows, timing)).astype("datetime64[D]")
    one, months = np.timedelta64(1, "D"), days.astype("datetime64[M]")
    if START in rows and timing.step >= BILL_STEP:
        return wall_clock(rows[START]).astype(days.dtype), wall_clock(rows[END]).astype(days.dtype)
    closes = bool(timing.ends) and timing.step >= BILL_STEP
    if closes and (days + one == months + np.timedelta64(1, "M"))[~np.isnat(days)].all():
        return months.astype(days.dtype), days + one
    if (wall_clock(rows[STAMP]) == months)[~np.isnat(days)].all() and not 0 < timing.step < BILL_STEP:
        months -= np.timedelta64(int(closes), "M")
        return months.astype(days.dtype), (months + np.timedelta64(1, "M")).astype(days.dtype)
    length = max(1, round(timing.step / DAY)) * one
    return (days - length, days) if closes else (days, days + length)


def _non_vacation_share(first: np.ndarray, after: np.ndarray, vacations: Sequence[DateRange]) -> np.ndarray:
    """The share of each row's days that are outside every vacation (the third input of Lu et al.)."""
    known, share = first < after, np.full(len(first), np.nan)
    if known.any():
        days = np.arange(first[known].min(), after[known].max())
        working = np.cumsum([0, *~np.any([within(days, vacation) for vacation in vacations], axis=0)])
        start, end = ((edge[known] - days[0]).astype(int) for edge in (first, after))
        share[known] = (working[end] - working[start]) / (end - start)
    return share


def calendar_input(name: str, rows: pd.DataFrame, timing: Timing, vacations: Sequence[DateRange] = ()) -> pd.Series:
    """For each row's interval: `hour` 0-23, `weekday` 0 (Monday) to 6, `month` 1-12 and so on. `date` is text."""
    clock, own_name = pd.DatetimeIndex(wall_clock(calendar_time(rows, timing))), calendar_name(name)
    if not timing.has_year and own_name not in ("hour", "month", "day_of_year", "date"):
        raise InputError(f'data.year: "{name}" depends on the year, which the stamps do not give. Set data.year.')
    if own_name == "date":
        codes, days = pd.factorize(clock.normalize())
        return pd.Series(pd.array(days.strftime("%Y-%m-%d"), "str").take(codes, allow_fill=True), rows.index, name=name)
    if own_name != NON_VACATION_SHARE:
        return pd.Series(np.where(clock.isna(), np.nan, _FROM_CLOCK[own_name](clock)), rows.index, float, name)
    if not vacations:
        raise InputError(
            f'data.vacations: there is no column "{name}", so it is worked out from dates. '
            "List them, as in vacations: [[2024-07-01, 2024-08-31]], or add the column."
        )
    return pd.Series(_non_vacation_share(*_days_covered(rows, timing), vacations), rows.index, name=name)
