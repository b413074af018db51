"""Numbers that are no readings: loggers' codes for a failure, and values too large to be measured."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from hvacbench.common import counted, listing
from hvacbench.config import FileSettings
from hvacbench.reading.audit import Audit
from hvacbench.reading.names import shown

_LOW_CODES = (-999999, -99999, -32768, -32767, -9999.99, -9999.9, -9999, -3276.8, -999.99, -999.9, -999, -99.9, -99)
_HIGH_CODES = (999, 999.9, 3276.7, 6553.5, 9999, 9999.9, 32767, 65535, 99999, 999999, 2**31 - 1, 2**32 - 1)
_SENTINELS = _LOW_CODES + _HIGH_CODES
LARGEST = 1e30
"""No reading is larger, and the squares of larger numbers overflow in the models."""


def _listed_numbers(words: Collection[str]) -> list[float]:
    return pd.to_numeric(pd.Series(list(words), dtype="str"), errors="coerce").dropna().tolist()


def _sentinels(values: np.ndarray) -> np.ndarray:
    """Where the column holds a logger's code for a failed reading, far from its other readings."""
    is_code = np.isin(values, _SENTINELS) | (np.abs(values) > LARGEST)
    readings = values[~is_code & ~np.isnan(values)]
    if not len(readings):
        return np.zeros(len(values), bool)
    low, high = readings.min(), readings.max()
    margin = 2 * max(high - low, abs(high) / 10)
    is_varied = len(np.unique(readings[:10000])) > 2
    return is_code & ((values < low - margin) | (is_varied & (values > high + margin)))


def _extremes(values: np.ndarray) -> tuple[float, float]:
    return np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)


def too_large(values: np.ndarray) -> int | None:
    """The first row that is past `LARGEST`."""
    return int(np.argmax(np.abs(values) > LARGEST)) if max(map(abs, _extremes(values))) > LARGEST else None


def without_codes(
    values: np.ndarray, blanks: Counter[str], name: str, settings: FileSettings, audit: Audit
) -> np.ndarray:
    """Blank the numbers that mean no data, and note them along with the words that did."""
    if settings.missing and (codes := _listed_numbers(settings.missing)):
        blanks += Counter({f"{code:g}": int((values == code).sum()) for code in codes})
        values = np.where(np.isin(values, codes), np.nan, values)
    del blanks[""]
    if blanks:
        words = listing(f"{shown(word)} ({count:,})" for word, count in blanks.most_common())
        audit.note("no_data", f'"{name}" has no data where it says {words}.', name, blanks.total())
    may_have_codes = settings.sentinels and any(end in _SENTINELS or abs(end) > LARGEST for end in _extremes(values))
    if may_have_codes and (is_code := _sentinels(values)).any():
        found = listing(f"{code:g}" for code in np.unique(values[is_code]))
        message = (
            f'"{name}" holds the sentinel value {found} in {counted(is_code.sum(), "row")}, far from its other '
            "readings. That is taken as no data; set data.sentinels to false if it is a reading."
        )
        audit.note("sentinel", message, name, is_code.sum())
        values = np.where(is_code, np.nan, values)
    return values
