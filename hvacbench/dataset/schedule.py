"""When forecasts are issued, and which slot of the local clock each row fills."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hvacbench.analysis import Grid
from hvacbench.arrays import BoolArray, IntArray
from hvacbench.common import InputError, listing
from hvacbench.config import DataSettings
from hvacbench.reading import (
    BILL_STEP,
    DAY,
    HOUR,
    MINUTE,
    STAMP,
    Cadence,
    Timing,
    calendar_name,
    calendar_time,
    split_step,
    step_length,
    step_name,
    wall_clock,
    zone_named,
)

MONDAY = np.datetime64("1970-01-05", "us")
MONTH, YEAR = step_length("1month"), step_length("12month")
LONGEST = 366 * DAY
MOST_PARTS = 31 * 24  # Hours of a horizon, each of which has a regression of its own.


@dataclass(frozen=True)
class Schedule:
    """Slots of one `step` [µs] are counted on the clock of `zone` from a Monday's midnight, and so are the horizons."""

    horizon: str
    step: int
    zone: str

    def __post_init__(self) -> None:
        if self.step < MINUTE * 0.98:
            raise InputError("forecast: it needs rows at a step of a minute or more. Set data.resample, as 15min.")
        length, step = step_length(self.horizon), step_name(self.step)
        if self.step >= BILL_STEP:
            is_whole = abs(length / self.step - self.steps) < 0.1 * self.steps
        elif length < DAY:
            is_whole = DAY % length == 0 and self.per_day % (DAY // length) == 0
        else:
            is_whole = length % DAY == 0 and split_step(self.horizon)[1] != "month"
        if not is_whole:
            examples = "6h, 24h, 48h or 1W" if self.step < 0.9 * DAY else f"{step} or a multiple of it"
            raise InputError(
                f"forecast.horizon: {self.horizon} does not suit rows that are {step} apart. It must be a whole number "
                f"of steps, and either divide a day or be whole days. Write it like {examples}."
            )
        if length > LONGEST or (self.per_day > 1 and length > MOST_PARTS * HOUR):
            raise InputError(
                f"forecast.horizon: {self.horizon} is over the limit of a year, or 31 days for a step under a day. "
                "Shorten it, or set data.resample."
            )

    @classmethod
    def of(cls, horizon: str, time: pd.Series | None, timing: Timing | None) -> Self:
        if time is None or timing is None or not timing.step:
            raise InputError("forecast: it needs rows at two or more times. Name their column in data.time.")
        return cls(horizon, int(timing.step), str(time.dt.tz or ""))

    @property
    def per_day(self) -> int:
        return max(round(DAY / self.step), 1)

    @property
    def months(self) -> int:
        """In a step; 0 unless it is whole months."""
        count, unit = split_step(step_name(self.step))
        return count * (unit == "month" and self.step != 28 * DAY)

    @property
    def length(self) -> float:
        """Of a slot [µs]."""
        return self.months * MONTH or (DAY / self.per_day if self.step < BILL_STEP else round(self.step / DAY) * DAY)

    @property
    def steps(self) -> int:
        """In a horizon."""
        return round(step_length(self.horizon) / self.length)

    def described(self, settings: DataSettings) -> str:
        """When forecasts are issued, and what they take as known."""
        length, when = step_length(self.horizon), f"every {self.horizon}"
        if self.step < BILL_STEP:
            when = {DAY: "at each midnight", 7 * DAY: "as each Monday begins"}.get(length, f"{when}, from midnight on")
        words = f"Forecasts for the next {self.horizon} are issued {when}, from the readings before that time."
        if known := [name for name in settings.inputs if name != settings.group and not calendar_name(name)]:
            words += (
                f" The weather and other inputs ({listing(known)}) were taken as known, so errors in forecasting them "
                "are not counted."
            )
        return words

    def slots(self, time: pd.Series, ends: bool | None) -> IntArray:
        """The slot in which each row starts. Stamps without a zone are taken to be on the schedule's clock."""
        if self.zone and time.dt.tz:
            time = time.dt.tz_convert(zone_named(self.zone))
        starts = wall_clock(calendar_time(time.to_frame(STAMP), Timing(self.step, ends)))
        if self.months:
            return starts.astype("datetime64[M]").view(np.int64) // self.months
        day, within = np.divmod((starts - MONDAY).view(np.int64) + Cadence(self.step, False).slack, DAY)
        return (
            day * self.per_day + within * self.per_day // DAY
            if self.step < BILL_STEP
            else day * DAY // int(self.length)
        )

    def issues(self, slots: IntArray) -> IntArray:
        """The first slot of each one's forecast."""
        return slots // self.steps * self.steps

    def repeated(self, time: pd.Series, ends: bool | None) -> BoolArray:
        """The rows in the second of two hours that the clock shows alike."""
        if self.per_day < 24:
            return np.zeros(len(time), bool)
        return self.slots(time - pd.Timedelta(hours=1), ends) == self.slots(time, ends)

    def grid(self, first: int, last: int, issue: int = 0) -> Grid:
        """Whole periods around these slots, after an empty one. `issue` is a day on which a forecast is issued."""
        period = max(self.steps // self.per_day, 1)
        start, end = ((slot // self.per_day - issue) // period * period + issue for slot in (first, last))
        days = np.arange(start - period, end + period)
        if self.step >= BILL_STEP:
            year = max(round(YEAR / self.length), 1)
            return Grid(1, year if self.months else 1, self.steps, days, np.full((2, len(days)), year))
        dates = pd.DatetimeIndex(MONDAY + days.astype("timedelta64[D]"))
        year_ago = np.array([np.full(len(days), 364), (dates - (dates - pd.DateOffset(years=1))).days])
        return Grid(self.per_day, 7, self.steps, days, year_ago)
