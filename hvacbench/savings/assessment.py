"""Avoided energy between two periods of a meter, with its band."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import InputError, one_thread
from hvacbench.config import ModelChoice
from hvacbench.savings import guideline
from hvacbench.savings.band import ROUNDING, drift_share, monthly_scatter, running_half_widths
from hvacbench.savings.baseline import Baseline, fit_baseline
from hvacbench.savings.meter import Meter
from hvacbench.savings.support import Support, support_for

CONFIDENCE = 0.9
FEWEST_ROWS = 4
SPARE_ROWS = 2


class BandParts(NamedTuple):
    """They add up to the band's half-width. Noise and drift combine in quadrature, and `drift` is what that adds."""

    noise: float
    drift: float
    not_credited: float


@dataclass(frozen=True)
class Assessment:
    """`predicted` is the baseline model's energy in each interval of `after`."""

    before: Meter
    after: Meter
    baseline: Baseline
    predicted: FloatArray
    support: Support

    @property
    def avoided(self) -> float:
        return float(np.sum(self.predicted - self.after.energy))

    @property
    def fraction(self) -> float:
        """Of predicted use; undefined where that is not positive, as on a meter that exports."""
        total = self.predicted.sum()
        return float(self.avoided / total) if total > 0 else np.nan

    @cached_property
    def scatter(self) -> float:
        return monthly_scatter(self.baseline, self.before)

    def band_parts(self, cuts: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The `BandParts` after each of `cuts` intervals.

        Whatever was avoided under conditions that the baseline has not seen may be the model's error, all of it.
        So may a bias that the model shows in the baseline itself, which least squares never does.
        """
        use, avoided = self.predicted / self.after.sizes, self.predicted - self.after.energy
        with one_thread():
            noise = running_half_widths(self.baseline, self.before, self.after, use, cuts, CONFIDENCE)
        drift = drift_share(self.scatter) * np.abs(self.predicted).cumsum()[cuts - 1]
        bias = abs(np.average(self.before.use - self.baseline.fitted, weights=self.before.sizes))
        doubted = avoided if self.support.reasons else avoided * self.support.unseen
        not_credited = np.abs(doubted.cumsum()) + bias * self.after.sizes.cumsum()
        not_credited[not_credited < ROUNDING * drift.max()] = 0
        return noise, np.hypot(noise, drift) - noise, not_credited[cuts - 1]

    @cached_property
    def parts(self) -> BandParts:
        return BandParts(*(float(part[0]) for part in self.band_parts(np.array([len(self.predicted)]))))

    @property
    def lower(self) -> float:
        return self.avoided - sum(self.parts)

    @property
    def upper(self) -> float:
        return self.avoided + sum(self.parts)

    @cached_property
    def fit(self) -> guideline.FitStatistics:
        return guideline.fit_statistics(self.baseline, self.before)

    @property
    def formula(self) -> guideline.Formula:
        n, p, m = len(self.before.days), self.baseline.parameters, len(self.after.days)
        return guideline.Formula(CONFIDENCE, self.fit.cvrmse / 100, n, p, self.fit.r, m, self.fraction)

    @property
    def guideline_half_width(self) -> float:
        return float(self.formula.share_of_predicted * abs(self.predicted.sum()))

    @property
    def intervals(self) -> pd.DataFrame:
        """One row for each interval of the reporting period. `avoided` adds up to the headline."""
        after, avoided = self.after, self.predicted - self.after.energy
        when = {"start": after.starts} | ({"days": after.days} if after.cadence == "billing" else {})
        when |= {"measured_share": after.shares} if (after.shares < 1).any() else {}
        amounts = {"predicted": self.predicted, "measured": after.energy, "avoided": avoided}
        return pd.DataFrame(when | amounts | {"cumulative": avoided.cumsum(), "extrapolated": self.support.unseen})


def with_calendar(meter: Meter) -> Meter:
    """The meter with as much of the time of week among its inputs as its step allows."""
    wanted = {"hour": meter.starts.hour} if meter.cadence == "hourly" else {}
    wanted |= {} if meter.cadence == "billing" else {"weekday": meter.starts.day_of_week}
    given = {name.partition("=")[0].casefold() for name in meter.inputs}
    lacking = {name: values.to_numpy(float) for name, values in wanted.items() if name not in given}
    return replace(meter, inputs=meter.inputs.assign(**lacking))


def assess(before: Meter, after: Meter, choice: ModelChoice, time_of_week: bool = True) -> Assessment:
    """Fit the model to `before`, and set its prediction against what was measured in `after`."""
    if time_of_week or choice.name == "towt":
        before, after = with_calendar(before), with_calendar(after)
    rows = len(before.days)
    baseline = fit_baseline(choice, before) if rows >= FEWEST_ROWS else None
    if baseline is None or rows < baseline.parameters + SPARE_ROWS:
        raise InputError(f"savings.baseline: its {rows} usable rows are too few for {choice.label}. Lengthen it.")
    if not len(after.days):
        raise InputError("savings.reporting: none of its rows is usable. Lengthen it, or set data.days.")
    predicted = baseline.model.predict(after.inputs) * after.sizes
    return Assessment(before, after, baseline, predicted, support_for(before, after))
