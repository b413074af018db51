"""Whether the baseline has seen the reporting period's seasons and conditions. No band can make up for it if not."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from hvacbench.analysis import beyond_range
from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.savings.meter import Meter

YEAR_DAYS = 365
SEASON_DAYS = 30
"""A day is in a season that the baseline has seen if some baseline day is this near to it in the year."""
UNSEEN_SEASON_SHARE = 0.05
RANGE_MARGIN = 0.1
"""An input may pass the baseline's range by this share of that range."""
UNSEEN_INPUT_SHARE = 0.2


@dataclass(frozen=True)
class Support:
    """Shares of the reporting period's time, and the `unseen` intervals, in which an input is out of range."""

    unseen_season: float
    unseen_inputs: dict[str, float]
    unseen: BoolArray
    unseen_share: float

    @property
    def reasons(self) -> list[str]:
        """Why no saving can be confirmed; empty if one can."""
        reasons = []
        if self.unseen_season > UNSEEN_SEASON_SHARE:
            reasons.append(f"{self.unseen_season:.0%} of the reporting period is in seasons that the baseline misses")
        if self.unseen_share > UNSEEN_INPUT_SHARE:
            reasons.append(self.extrapolation)
        return reasons

    @property
    def extrapolation(self) -> str:
        names = " or ".join(f'"{name}"' for name in list(self.unseen_inputs)[:5])
        return f"{self.unseen_share:.1%} of the reporting period has {names} outside the baseline's range"


def _days_of_year(meter: Meter) -> FloatArray:
    """How many days of data fall on each day of the year."""
    rows, days, shares = meter.by_day(pd.Timestamp("2000-01-01"))
    return np.bincount((days % 365.25).astype(int) % YEAR_DAYS, meter.days[rows] * shares, YEAR_DAYS).astype(float)


def support_for(before: Meter, after: Meter) -> Support:
    seen = maximum_filter1d(_days_of_year(before) > 0, 2 * SEASON_DAYS + 1, mode="wrap")
    known = before.inputs.to_numpy(float)
    outside = beyond_range(after.inputs.to_numpy(float), known.min(axis=0), known.max(axis=0), RANGE_MARGIN)
    time, unseen = after.days / after.days.sum(), outside.sum(axis=1) > 0
    shares = {name: float(share) for name, share in zip(after.inputs, time @ outside, strict=True) if share}
    return Support(float(np.average(~seen, weights=_days_of_year(after))), shares, unseen, float(time @ unseen))
