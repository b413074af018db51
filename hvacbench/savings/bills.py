"""How long each bill lasts, and which end of it the stamp marks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray
from hvacbench.common import InputError
from hvacbench.reading import name_key
from hvacbench.savings.meter import DAY

DAYS_COLUMNS = ("days", "billing_days", "bill_days", "days_billed", "n_days", "num_days", "number_of_days")
MOST_DAYS = 400
SKIPPED_BILL = 1.7
"""Stamps this many usual bills apart may have a missing bill between them."""


@dataclass(frozen=True)
class Lengths:
    """`days` is NaN where it cannot be known. `ends`: a stamp is the read that closes its bill."""

    days: FloatArray
    ends: bool
    explanation: str


def days_input(names: Iterable[str]) -> str | None:
    return next((name for name in names if name_key(name) in map(name_key, DAYS_COLUMNS)), None)


def is_degree_days(name: str) -> bool:
    """Degree days add up over a bill as use does, so they too are modelled per day."""
    return bool(re.search(r"(?<![a-z])[hc]dd|degree.?days", name.casefold())) and "per" not in name.casefold()


def _steps(stamps: pd.DatetimeIndex) -> FloatArray:
    return ((stamps[1:] - stamps[:-1]) / DAY).to_numpy().round()


def from_column(stamps: pd.DatetimeIndex, column: pd.Series, ends: bool | None) -> Lengths:
    days = pd.to_numeric(column, errors="coerce").to_numpy(float)
    if len(wrong := np.flatnonzero(~((days >= 1) & (days <= MOST_DAYS)))):
        raise InputError(
            f'savings.days: "{column.name}" is {column.iloc[wrong[0]]} on {stamps[wrong[0]]:%Y-%m-%d}. '
            f"A bill lasts 1 to {MOST_DAYS} days: correct it, or name another column."
        )
    if ends is None:
        ends = bool(np.sum(_steps(stamps) == days[1:]) > np.sum(_steps(stamps) == days[:-1]))
    side = "closes" if ends else "opens"
    return Lengths(days, ends, f"Each lasts as long as the table's column of days says, and its date {side} it.")


def from_stamps(stamps: pd.DatetimeIndex, ends: bool | None) -> Lengths:
    months = stamps.to_period("M")
    if months.is_unique and (stamps.is_month_end.all() or stamps.is_month_start.all()):
        count = int(np.diff(months.asi8).min())
        ends = bool(stamps.is_month_end.all() or ends)
        edges = (months + 1 if stamps.is_month_end.all() else months) - count * ends
        days = (((edges + count).to_timestamp() - edges.to_timestamp()) / DAY).to_numpy()
        return Lengths(
            days, ends, f"Each row is taken to cover {'a calendar month' if count == 1 else 'whole months'}."
        )
    steps = _steps(stamps)
    usual = float(np.median(steps).round())
    steps = np.where(steps < SKIPPED_BILL * usual, steps, np.nan)
    reach, odd_one = ("from the previous date", "first") if ends else ("to the next date", "last")
    explanation = (
        f"Each bill is taken to run {reach}, and the {odd_one} to last the usual {usual:g} days. "
        "A column of lengths (savings.days) is safer, and data.stamps says whether dates open or close the bills."
    )
    return Lengths(np.append(usual, steps) if ends else np.append(steps, usual), bool(ends), explanation)
