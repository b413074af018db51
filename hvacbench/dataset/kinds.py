"""What kind of quantity a column is, which decides how its readings combine."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hvacbench.config import Kind
from hvacbench.quantities import AMOUNT_UNITS, CURRENCIES, unit_in_name
from hvacbench.reading import name_words

_AMOUNT_WORDS = {"kwh", "mwh", "energy", "consumption", "usage", "volume", "therms", "电量", "用电量", "能耗"}
_COUNTER_WORDS = {"meter", "cumulative", "counter", "register", "totalizer", "totaliser", "total", "reading"}
_STATE_WORDS = {"status", "state", "mode", "stage", "on", "enable", "command", "cmd"}
CATCH_UP = 5
"""After a silence, an amount this many times the 90th percentile is taken to include the silence's use."""


def _counts_up(values: np.ndarray) -> bool:
    steps = np.diff(values[~np.isnan(values)][:50_000])
    falls = (steps < 0).sum()
    return len(steps) >= 8 and falls <= max(1, len(steps) / 20) and (steps > 0).sum() > 6 * falls + 2


def guess_kind(name: str, column: pd.Series, unit: str | None) -> Kind:
    """From the unit, the name and the values. What is not clearly anything else is a rate."""
    if column.dtype.kind != "f":
        return "state"
    values, words, unit = column.to_numpy(), name_words(name), unit or unit_in_name(name)
    if unit in AMOUNT_UNITS | CURRENCIES or (not unit and words & _AMOUNT_WORDS):
        return "total" if _counts_up(values) else "amount"
    if unit:
        return "rate"
    if words & _COUNTER_WORDS and _counts_up(values):
        return "total"
    present = values[~np.isnan(values)]
    is_whole = words & _STATE_WORDS and not (present % 1).any()
    return "state" if is_whole or ((present == 0) | (present == 1)).all() else "rate"


def kinds_of(frame: pd.DataFrame, units: Mapping[str, str], declared: Mapping[str, Kind]) -> dict[str, Kind]:
    return {name: declared.get(name) or guess_kind(name, frame[name], units.get(name)) for name in frame}


def _usual_high(amounts: np.ndarray) -> float:
    positive = amounts[amounts > 0]
    return float(np.quantile(positive, 0.9, method="lower")) if len(positive) > 3 else np.inf


def catch_ups(amounts: np.ndarray, after_gap: np.ndarray) -> np.ndarray:
    """Which amounts follow a gap or a blank, and are too large to be one interval's."""
    after_silence = after_gap | np.isnan(np.append(0, amounts[:-1]))
    return after_silence & (amounts > CATCH_UP * _usual_high(amounts))


def differences(totals: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The use between each pair of readings, which are `lengths` apart.

    It is NaN across a reset, and where a meter stood still or fell back and then caught up in one jump.
    """
    use = np.diff(totals)
    rates = use / np.maximum(lengths, 1)
    for jump in np.flatnonzero((rates > CATCH_UP * _usual_high(rates)) & (np.append(1, use[:-1]) <= 0)):
        first = jump
        while first and use[first - 1] == 0:
            first -= 1
        use[first : jump + 1] = np.nan
    return np.where(use < 0, np.nan, use)
