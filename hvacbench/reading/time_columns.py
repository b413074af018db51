"""Finding the columns that hold the time, when the config does not name them."""

import re

import pandas as pd

from hvacbench.reading.cells import NUMBER, TIME
from hvacbench.reading.headers import Layout
from hvacbench.reading.names import name_key, name_words
from hvacbench.reading.stamps import COUNTED_TIMES

_TIME_WORDS = {"time", "date", "timestamp", "datetime", "ts", "epoch", "unix", "month", "datum", "zeit", "时间", "日期"}
_PARTS = ("year", "month", "day", "hour", "minute")
_CLOCK = re.compile(r"[^/-]{0,3}\d(:| ?[AaPp])[^/]*")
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
    if set(keys.values()) <= set(_PARTS):
        return sorted(positions, key=lambda at: _PARTS.index(keys[at]))
    return sorted(positions, key=lambda at: _is_clock(layout, at))


def find_time_columns(layout: Layout) -> list[int]:
    """The column that holds the time, or the date's and the clock's, or those of year, month, day and hour."""
    keys = [name_key(name) for name in layout.names]
    numeric = [at for at, kind in enumerate(layout.kinds) if kind == NUMBER]
    named = [at for at in numeric if name_words(layout.names[at]) & _TIME_WORDS]
    timed = [at for at, kind in enumerate(layout.kinds) if kind == TIME]
    cells = {at: _first_cells(layout, at) for at in [*timed, *named]}
    clocks = [at for at in timed if _is_clock(layout, at)]
    dates = [at for at in timed if at not in clocks] or [at for at in named if _is_time_as_number(cells[at])]
    if not dates:
        parts = [part for part in _PARTS if part in keys]
        return [keys.index(part) for part in parts] if len(parts) > 1 and tuple(parts) == _PARTS[: len(parts)] else []
    with_clock = [at for at in dates if any(re.search(r"[1-9]\d?:\d|:\d?[1-9]|^\d{5}[.,]", cell) for cell in cells[at])]
    clocks += [at for at in numeric if keys[at] in ("hour", "hourending", "time") and at not in dates]
    return [dates[0], clocks[0]] if clocks and dates[0] not in with_clock else (with_clock or dates)[:1]
