"""A meter's record as intervals of known length and known energy, which is what savings are summed over."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray, FloatArray, IntArray
from hvacbench.config import DateRange
from hvacbench.dataset import within
from hvacbench.models import Sensor

DAY = pd.Timedelta(days=1)
MONTH_DAYS = 365.25 / 12
Cadence = Literal["hourly", "daily", "billing"]
"""Any step below a day counts as hourly, and any above it as billing."""


@dataclass(frozen=True)
class Meter:
    """Intervals in time order. Times are on the local clock, and lengths in days."""

    cadence: Cadence
    stamps: pd.DatetimeIndex
    starts: pd.DatetimeIndex
    days: FloatArray
    shares: FloatArray
    """The part of each interval's use that was measured, and so is in `energy`."""
    energy: FloatArray
    inputs: pd.DataFrame
    roles: Mapping[str, Sensor] = field(default_factory=dict)
    """Those among the inputs, by column."""

    @property
    def sizes(self) -> FloatArray:
        """What energy is divided by before it is modelled, and weighted by: its measured share, times a bill's days."""
        return self.shares * self.days if self.cadence == "billing" else self.shares

    @property
    def use(self) -> FloatArray:
        return self.energy / self.sizes

    @property
    def ends(self) -> pd.DatetimeIndex:
        return self.starts + (self.days * 86_400e6).round().astype("timedelta64[us]")

    def where(self, chosen: BoolArray) -> "Meter":
        parts = {
            name: getattr(self, name)[chosen] for name in ("stamps", "starts", "days", "shares", "energy", "inputs")
        }
        return replace(self, **parts)

    def during(self, period: DateRange) -> "Meter":
        return self.where(within(self.stamps.to_numpy(), period))

    def by_day(self, origin: pd.Timestamp) -> tuple[IntArray, IntArray, FloatArray]:
        """The intervals laid out on calendar days from `origin`: for each piece its row, day and share of the row."""
        counts = np.maximum(self.days.round().astype(int), 1)
        rows = np.repeat(np.arange(len(counts)), counts)
        into_row = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
        return rows, ((self.starts - origin) // DAY).to_numpy()[rows] + into_row, 1 / counts[rows]
