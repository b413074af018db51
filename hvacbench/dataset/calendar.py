"""Inputs that come from the clock and the calendar, on local time."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from hvacbench.common import InputError
from hvacbench.config import DateRange
from hvacbench.reading import DAY, cadence, calendar_name, wall_clock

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


def needs_year(name: str) -> bool:
    return calendar_name(name) not in ("hour", "month", "day_of_year", "date")


def within(wall: np.ndarray, period: DateRange) -> np.ndarray:
    """Which clock readings lie in the period. A last month or day counts to its end."""
    last = np.datetime64(period.last)
    end = wall.astype(last.dtype) if len(period.last) <= 10 else wall  # To the day or month, as `last` is written.
    return (wall >= np.datetime64(period.first)) & (end <= last)


def row_period(time: pd.Series) -> int | str:
    """How long a row lasts: `month`, or a number of days, which is 1 for anything shorter."""
    wall = np.unique(wall_clock(time.dropna()))
    if len(wall) and (wall.astype("datetime64[M]") == wall).all():
        return "month"
    return max(1, round(cadence(wall.view(np.int64)).step / DAY))


def non_vacation_share(time: pd.Series, vacations: Sequence[DateRange], period: int | str) -> np.ndarray:
    """The share of each row's days that are outside every vacation (the third input of Lu et al.)."""
    first = wall_clock(time).astype("datetime64[D]")
    known = ~np.isnat(first)
    share = np.full(len(first), np.nan)
    if known.any():
        first = first[known]
        after = (
            (first.astype("datetime64[M]") + np.timedelta64(1, "M")).astype("datetime64[D]")
            if period == "month"
            else first + period
        )
        days = np.arange(first.min(), after.max())
        working = np.cumsum([0, *~np.any([within(days, vacation) for vacation in vacations], axis=0)])
        start, end = (first - days[0]).astype(int), (after - days[0]).astype(int)
        share[known] = (working[end] - working[start]) / (end - start)
    return share


def calendar_input(
    name: str, time: pd.Series, vacations: Sequence[DateRange] = (), period: int | str | None = None
) -> pd.Series:
    """One of CALENDAR_INPUTS for each stamp: `hour` 0-23, `weekday` 0 (Monday) to 6, `month` 1-12. `date` is text."""
    clock, own_name = pd.DatetimeIndex(wall_clock(time)), calendar_name(name)
    if own_name == "date":
        codes, days = pd.factorize(clock.normalize())
        return pd.Series(pd.array(days.strftime("%Y-%m-%d"), "str").take(codes, allow_fill=True), time.index, name=name)
    if own_name != NON_VACATION_SHARE:
        return pd.Series(np.where(clock.isna(), np.nan, _FROM_CLOCK[own_name](clock)), time.index, float, name)
    if not vacations:
        raise InputError(
            f'data.vacations: there is no column "{name}", so it is worked out from dates. '
            "List them, as in vacations: [[2024-07-01, 2024-08-31]], or add the column."
        )
    return pd.Series(non_vacation_share(time, vacations, period or row_period(time)), time.index, name=name)
