"""The rows of a reset table: bands of the given inputs, and the settings that were seen in each."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import InputError
from hvacbench.config import Control
from hvacbench.dataset import Dataset

TAIL = 0.01
"""This share at each end of a range is not counted as seen, so that a stray reading widens nothing."""
MAX_CONDITIONS = 500
STEPS_IN_RANGE = 40
DECIMALS = 10  # Clears the binary dust from 3 * 0.1.

Band = tuple[float, float] | float | str
"""From a number up to, but short of, another; or one value or level."""


@dataclass(frozen=True)
class Condition:
    bands: dict[str, Band]
    rows: IntArray
    """In the order of the first `by` input."""


@dataclass(frozen=True)
class SettingChoices:
    """One control at one condition: its usual setting, and the rising settings that advice may choose from."""

    now: float
    options: FloatArray

    def held(self) -> "SettingChoices":
        """Only the option nearest to the usual setting."""
        return SettingChoices(self.now, self.options[np.argsort(np.abs(self.options - self.now), kind="stable")[:1]])

    def toward(self, direction: int) -> "SettingChoices":
        """The options above the usual setting for 1, below it for -1, and all for 0; and the nearest one."""
        ahead = self.options[(self.options - self.now) * direction >= 0]
        return SettingChoices(self.now, np.union1d(ahead, self.held().options))


def round_number(size: float) -> float:
    """The nearest of 1, 2, 5, 10, 20 and so on, in either direction from 1."""
    decade = 10.0 ** math.floor(math.log10(size))
    return min((decade * factor for factor in (1, 2, 5, 10)), key=lambda near: abs(math.log(near / size)))


def _usual_range(values: FloatArray) -> tuple[float, float]:
    """Each end is a logged value, and never the single most extreme one."""
    return float(np.quantile(values, TAIL, method="higher")), float(np.quantile(values, 1 - TAIL, method="lower"))


def _banded(column: pd.Series, bins: int, category: bool) -> tuple[IntArray, list[Band]]:
    """Each row's band, or -1 beyond the bands. They have one round width, and there are about `bins` of them."""
    if category or column.nunique() <= bins:
        codes, levels = pd.factorize(column, sort=True)
        return codes, levels.tolist()
    values = column.to_numpy(float)
    low, high = _usual_range(values)
    width = round_number((high - low or float(np.ptp(values))) / bins)
    tenths = np.arange(math.floor(low / width), math.floor(high / width) + 2) * 10.0
    logged = np.floor(np.round(np.array([values.min(), values.max()]) / width * 10, 6))
    tenths = np.unique(tenths.clip(logged[0], logged[1] + 1))  # The outer bands stop where the log does.
    edges = np.round((tenths if bins > 1 else tenths[[0, -1]]) * width / 10, DECIMALS)
    codes = np.searchsorted(edges, values, side="right") - 1
    return np.where(codes < len(edges) - 1, codes, -1), list(zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True))


def operating_conditions(dataset: Dataset, by: tuple[str, ...], bins: int) -> list[Condition]:
    """Every combination of bands that has logged rows."""
    banded = {name: _banded(dataset.table[name], bins, name in dataset.coding.levels) for name in by}
    codes = pd.DataFrame({name: codes for name, (codes, _) in banded.items()})
    codes = codes.iloc[dataset.table[by[0]].argsort(kind="stable")]
    groups = codes[(codes >= 0).all(axis=1)].groupby(list(by))
    if groups.ngroups > MAX_CONDITIONS:
        raise InputError(
            f"setpoints.by: {groups.ngroups:,} conditions are over the limit of {MAX_CONDITIONS}. "
            "Name fewer inputs, or lower setpoints.bins."
        )
    return [
        Condition({name: banded[name][1][code] for name, code in zip(by, key, strict=True)}, rows.index.to_numpy())
        for key, rows in groups
    ]


def step_of(control: Control, logged: FloatArray) -> float:
    """The config's step, or else a round one that suits the logged range. Whole numbers, like a count, stay whole."""
    if control.step:
        return control.step
    low, high = _usual_range(logged)
    step = round_number(((high - low) or abs(high) or 1) / STEPS_IN_RANGE)
    return max(step, 1.0) if (logged == np.round(logged)).all() else step


def choices_for(control: Control, step: float, logged: FloatArray) -> SettingChoices:
    """The options are whole steps that were logged at this condition and lie within the limits."""
    low, high = _usual_range(logged)
    stepped = np.round(np.round(logged / step) * step, DECIMALS)
    now = float(np.quantile(stepped, 0.5, method="lower"))
    if not low <= now <= high:  # The step is coarser than the control's whole movement.
        median = float(np.quantile(logged, 0.5, method="lower"))
        now = next((near for places in range(DECIMALS) if low <= (near := round(median, places)) <= high), median)
    seen = np.unique(np.append(stepped[(stepped >= low) & (stepped <= high)], now))
    return SettingChoices(now, seen[(seen >= control.min) & (seen <= control.max)])
