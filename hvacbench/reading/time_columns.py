"""Finding the columns that hold the time, when the config does not name them."""

import re

import pandas as pd

from hvacbench.reading.cells import NUMBER, TIME
from hvacbench.reading.headers import Layout
from hvacbench.reading.names import TIME_WORDS, name_key, name_words
from hvacbench.reading.stamps import COMPACT_STAMP, COUNTED_TIMES

OTHER_SIDE, DAYS = "<other side>", "<days>"
"""What the column of an interval's other end, and that of a bill's length, are asked for by."""
_DAYS_KEYS = ("days", "billingdays", "billdays", "daysbilled", "ndays", "numdays", "numberofdays", "tage")
_PARTS = {
    "year": "yr yyyy yy",
    "month": "mo mon",
    "day": "dy dd",
    "hour": "hr hh he hourending hourbeginning",
    "minute": "",
}
_PART_NAMED = {word: place for place, (part, words) in enumerate(_PARTS.items()) for word in (part, *words.split())}
_HOUR = _PART_NAMED["hour"]
_SIDES = {
    "start": re.compile(r"\b(start\w*|begin\w*|from|van|von|d[ée]but|desde|inicio)\b|开始|起始"),
    "end": re.compile(
        r"\b(end|ending|ended|enddate|endtime|hourending|he|to|thru|through|until|tot|bis|ende|fin|hasta)\b|结束"
    ),
}

_CLOCK = re.compile(r"[^/-]{0,3}\d(:| ?[AaPp](?![a-ln-zA-LN-Z]))[^/]*")
_NUMBER_RANGES = [*((low, high) for low, high, *_ in COUNTED_TIMES), (190001, 220012), (19e6, 22e6), (19e10, 22e12)]


def _first_cells(layout: Layout, at: int) -> list[str]:
    return [row[at].strip() for row in layout.sample[:50] if row[at].strip()]


def _is_time_as_number(cells: list[str]) -> bool:
    numbers = pd.to_numeric(pd.Series(cells, dtype="str").str.replace(",", "."), errors="coerce")
    return len(numbers) > 0 and any(numbers.between(low, high).all() for low, high in _NUMBER_RANGES)


def _is_clock(layout: Layout, at: int) -> bool:
    return layout.kinds[at] == TIME and all(map(_CLOCK.fullmatch, _first_cells(layout, at)))


def largest_first(layout: Layout, positions: list[int]) -> list[int]:
    """Time columns in the order in which they are read, however they were listed: the date before the clock."""
    keys = {at: name_key(layout.names[at]) for at in positions}
    if set(keys.values()) <= _PART_NAMED.keys():
        return sorted(positions, key=lambda at: _PART_NAMED[keys[at]])
    return sorted(positions, key=lambda at: _is_clock(layout, at) or _PART_NAMED.get(keys[at]) == _HOUR)


def find_time_columns(layout: Layout) -> list[int]:
    """The column that holds the time, or the date's and the clock's, or those of year, month, day and hour."""
    keys = [name_key(name) for name in layout.names]
    numeric = [at for at, kind in enumerate(layout.kinds) if kind == NUMBER]
    named = [at for at in numeric if name_words(layout.names[at]) & TIME_WORDS]
    timed = [at for at, kind in enumerate(layout.kinds) if kind == TIME]
    cells = {at: _first_cells(layout, at) for at in [*timed, *named, *numeric[:3]]}
    named += [
        at
        for at in numeric[:3]
        if len(set(cells[at])) > 1 and all(re.fullmatch(COMPACT_STAMP, cell) for cell in cells[at])
    ]
    clocks = [at for at in timed if _is_clock(layout, at)]
    dates = [at for at in timed if at not in clocks] or [at for at in named if _is_time_as_number(cells[at])]
    if not dates:
        parts = {_PART_NAMED[key]: at for at, key in reversed(list(enumerate(keys))) if key in _PART_NAMED}
        return [parts[place] for place in sorted(parts)] if len(parts) > 1 and max(parts) == len(parts) - 1 else []
    with_clock = [
        at for at in dates if any(re.search(r"[1-9]\d?:\d|:\d?[1-9]|^\d{5}[.,]|^\d{10}", cell) for cell in cells[at])
    ]
    clocks += [
        at for at in numeric if (keys[at] in ("time", "hhmm") or _PART_NAMED.get(keys[at]) == _HOUR) and at not in dates
    ]
    return [dates[0], clocks[0]] if clocks and dates[0] not in with_clock else (with_clock or dates)[:1]


def side_named(header: str) -> str:
    """Which end of an interval a time column's header calls it: start, end, or empty for neither or both."""
    words = " ".join(name_words(header))
    sides = [side for side, pattern in _SIDES.items() if pattern.search(words)]
    return sides[0] if len(sides) == 1 else ""


def other_side(layout: Layout, at: int) -> int | None:
    """The column of ends that goes with this column of starts, or the reverse."""
    if not (side := side_named(layout.names[at])):
        return None
    others = (
        other for other, kind in enumerate(layout.kinds) if kind == layout.kinds[at] and not _is_clock(layout, other)
    )
    dates = (
        other for other in others if layout.kinds[other] == TIME or _is_time_as_number(_first_cells(layout, other))
    )
    return next((other for other in dates if side_named(layout.names[other]) not in ("", side)), None)


def days_column(layout: Layout) -> int | None:
    """The column that is named as a bill's length."""
    return next((at for at, name in enumerate(layout.names) if name_key(name) in _DAYS_KEYS), None)
