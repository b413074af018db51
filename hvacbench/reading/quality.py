"""Which readings are bad: those that a status column marks, loggers' codes for a failure, and absurd sizes."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from hvacbench.common import counted, listing
from hvacbench.config import FileSettings
from hvacbench.quantities import split_unit
from hvacbench.reading.audit import Audit
from hvacbench.reading.cells import NUMBER, TIME, distinct_cells, flag_meaning, state_value
from hvacbench.reading.headers import Layout
from hvacbench.reading.names import VALUE_WORDS, name_key, name_words, shown

_LOW_CODES = (-999999, -99999, -32768, -32767, -9999.99, -9999.9, -9999, -3276.8, -999.99, -999.9, -999, -99.9, -99)
_HIGH_CODES = (999, 999.9, 3276.7, 6553.5, 9999, 9999.9, 32767, 65535, 99999, 999999, 2**31 - 1, 2**32 - 1)
_SENTINELS = _LOW_CODES + _HIGH_CODES
LARGEST = 1e30
"""No reading is larger, and the squares of larger numbers overflow in the models."""
_QUALITY = re.compile(r"(?i)quality|qualität|reliability|validat(?!ion$)\w*|(?<![a-z])q[cn](?![a-z])|品質情報|质量码")
_STATUS = re.compile(rf"{_QUALITY.pattern}|status|state|flags?|状态")
_VALIDITY = ("valid", "isvalid", "datavalid", "gültig")
MOST_CODES = 6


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


def _is_status(layout: Layout, at: int) -> bool:
    """Whether a column tells of readings, and not of equipment: by its words, or by its name and its few codes."""
    name, cells = layout.names[at], {row[at].strip() for row in layout.sample} - {""}
    if name_key(name) in _VALIDITY:
        return all(state_value(cell) is not None or cell in "01" for cell in cells)
    if layout.kinds[at] == TIME or any(state_value(cell) is not None for cell in cells):
        return False
    if _QUALITY.search(name):
        return len(cells) <= MOST_CODES and not name_words(name) & {"air", "water", "steam", "power"}
    if name_words(name) & {"flag", "flags"} and all(len(cell) == 1 and cell.isalpha() for cell in cells):
        return not cells & set("YNyn")
    meanings = {flag_meaning(cell) or "good" * (cell[0] + cell[-1] == "{}") for cell in cells}
    says_good = "good" in {flag_meaning(cell) for cell in cells if cell.casefold() != "normal"}  # So may a machine.
    is_named, is_all_flags = bool(_STATUS.search(name)), "" not in meanings
    return is_named + is_all_flags + says_good >= 2


def status_columns(layout: Layout) -> dict[int, list[int]]:
    """Each column of quality flags, with the columns of numbers that it speaks for.

    Those are the one that it is named after; or else its neighbour, if there are several status columns or the
    neighbour is called Value; or else the whole row.
    """
    suspects = (
        at
        for at, kind in enumerate(layout.kinds)
        if kind != NUMBER or _QUALITY.search(layout.names[at]) or name_key(layout.names[at]) in _VALIDITY
    )
    flags = [at for at in suspects if _is_status(layout, at)]
    numbers = [at for at, kind in enumerate(layout.kinds) if kind == NUMBER and at not in flags]
    if not flags or not numbers:
        return {}
    keys = {at: name_key(split_unit(layout.names[at])[0]) for at in numbers}
    side = 1 if flags[0] < numbers[0] else -1

    def spoken_for(flag: int) -> list[int]:
        stem = name_key(_STATUS.sub("", layout.names[flag]) + " ").strip()
        nearest_first = sorted(numbers, key=lambda at: (abs(at - flag), at != flag + side))
        named = [at for at in nearest_first if stem.isalnum() and stem in (keys[at], name_key(layout.names[at]))]
        beside = [at for at in nearest_first[:1] if abs(at - flag) == 1]
        is_own = len(flags) > 1 or any(name_words(layout.names[at]) & VALUE_WORDS for at in beside)
        is_general = _QUALITY.search(layout.names[flag]) or not name_words(stem) - {"data", "read", "reading", "point"}
        return named[:1] or (beside if is_own else numbers) * bool(is_general or not _STATUS.search(layout.names[flag]))

    return {flag: spoken_for(flag) for flag in flags}


def without_flagged(values: np.ndarray, flags: pa.ChunkedArray, name: str, header: str, audit: Audit) -> np.ndarray:
    """Blank what the column `header` marks as bad. A code has no known meaning, but an unusual one makes a 0 false."""
    codes, words = distinct_cells(flags)
    counts, meanings = np.bincount(codes, minlength=len(words)), np.array([flag_meaning(word) for word in words], str)
    is_odd = np.array([len(word) == 1 or word.isdecimal() for word in words], bool) & (counts < counts.max(initial=0))
    if name_key(header) in _VALIDITY:
        meanings = np.array(["bad" if word == "0" or state_value(word) == 0 else "" for word in words], str)
    is_read = ~np.isnan(values)
    is_bad = is_read & ((meanings == "bad")[codes] | (is_odd[codes] & (values == 0)))
    if is_bad.any():
        marks = listing(shown(words[code]) for code in np.unique(codes[is_bad]))
        message = (
            f'"{name}" is taken as no data in {counted(is_bad.sum(), "row")} where {shown(header)} says {marks}. '
            "If that column describes the plant and not the readings, list it in data.categorical."
        )
        audit.note("bad_readings", message, name, is_bad.sum())
    if estimates := (is_read & (meanings == "estimated")[codes]).sum():
        message = f'"{name}" has {counted(estimates, "estimate")}, by {shown(header)}. They are used as readings.'
        audit.note("estimated_readings", message, name, estimates)
    return np.where(is_bad, np.nan, values)
