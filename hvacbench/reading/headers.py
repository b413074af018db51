"""Finding the table in a file: its header among titles and legends, its units and its kinds of column."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hvacbench.common import InputError
from hvacbench.quantities import known_unit
from hvacbench.reading.cells import EMPTY, NUMBER, TEXT, TIME, cell_kind
from hvacbench.reading.grids import Block
from hvacbench.reading.names import TIME_WORDS, Headers, column_letter, label_key, name_key, name_words, tidy

MOST_METADATA_ROWS = 20
_NO_UNIT = re.compile(r"[-–—1]*|units?:?|ts|rn|[dmyhs/:. -]{6,}|(date|time)? ?(utc|local)")

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """A column with no header is named by its letter."""
    units: list[str | None]
    kinds: list[int]
    """What most cells of each column hold."""
    header_line: int
    """0 when there is no header."""
    first_line: int
    sample: list[Row]
    """The first rows of data."""
    first_column: int = 0
    """Where the table starts, if others stand to its left."""
    preamble: Sequence[Row] = ()
    """The rows above the table."""
    aliases: Mapping[str, int] = field(default_factory=dict)
    """Other names of columns, such as the placeholders that a legend has explained."""
    zone: dt.tzinfo | None = None
    """That of the stamps, if the preamble gives it."""

    @cached_property
    def headers(self) -> Headers:
        return Headers(self.names, self.aliases)

    @cached_property
    def anchor(self) -> int | None:
        """The column that best shows a row to be a reading: an early, full one of times, or else of numbers."""
        kind = TIME if TIME in self.kinds else NUMBER
        early = [at for at, found in enumerate(self.kinds) if found == kind][:3]
        return max(early, key=lambda at: sum(cell_kind(row[at]) == kind for row in self.sample), default=None)

    def position(self, name: str) -> int | None:
        """The column with this name, or at this place: `column C`, and with no header also `C` or `3`."""
        if (found := self.headers.find(name)) is not None:
            return found
        place = re.fullmatch(r"(col(?:umn)?[ _]?)?(\d{1,4}|[a-z]{1,3})", name.lower())
        if not place or (self.header_line and not place[1]):
            return None
        places = range(self.first_column, self.first_column + len(self.names))
        spellings = ((str(at + 1), column_letter(at).lower()) for at in places)
        return next((at for at, both in enumerate(spellings) if place[2] in both), None)


def _column_kinds(kinds: np.ndarray) -> np.ndarray:
    counts = np.array([(kinds == kind).sum(axis=0) for kind in (NUMBER, TIME, TEXT)])
    return np.where(counts.any(axis=0), np.array([NUMBER, TIME, TEXT])[counts.argmax(axis=0)], EMPTY)


def _is_units_row(row: Row, columns: np.ndarray) -> bool:
    """Mostly units, and no name over the time column."""
    is_blank = [bool(_NO_UNIT.fullmatch(label_key(cell).strip("()[]"))) for cell in row]
    if any(kind == TIME and not blank for kind, blank in zip(columns, is_blank, strict=True)):
        return False
    cells = [cell.strip() for cell, blank in zip(row, is_blank, strict=True) if not blank]
    return 2 * sum(bool(known_unit(cell)) or cell[:1] in "[(" for cell in cells) >= len(cells)


def _hits(rows: list[Row], at: int, wanted: Collection[str]) -> int:
    """How many of the wanted columns this row would name as the header."""
    headers = Headers(_names(rows[at], rows[at - 1] if at else None))
    return sum(bool(headers.matches(name)) for name in wanted)


def _legend_rows(rows: list[Row], is_data: np.ndarray) -> np.ndarray:
    """Rows above the data that explain a column of a later header, or are another `Key:` and its value."""
    found, later = np.zeros(len(rows), bool), set[str]()
    for at in reversed(range(int(np.argmax(is_data)))):
        key = rows[at][0].strip()
        found[at] = bool(later) and (key.endswith(":") or (key[-1:].isdigit() and name_key(key) in later))
        later |= {
            name_key(cell)
            for cell in rows[at][1:]
            if cell_kind(cell) == TEXT and not found[at] and not known_unit(cell)
        }
    return found


def _header_index(
    rows: list[Row], kinds: np.ndarray, columns: np.ndarray, above: list[int], wanted: Collection[str]
) -> int | None:
    """Of the rows above the data, the one that names the most wanted columns, or else labels the most columns."""
    holds_values, in_use = np.isin(columns, (NUMBER, TIME)), columns != EMPTY
    is_filled = (kinds != EMPTY) & in_use
    filled, with_above = is_filled.sum(axis=1), (is_filled[1:] | is_filled[:-1]).sum(axis=1)
    completes_above = (with_above > filled[:-1]) & (filled[:-1] > 1)  # The lower row of a header with merged cells.
    filled[1:] = np.where(completes_above, with_above, filled[1:])
    labels = ((kinds == TEXT) & (holds_values if holds_values.any() else in_use)).any(axis=1)
    candidates = [at for at in above if labels[at] and filled[at] >= max(in_use.sum() / 2, min(2, in_use.sum()))]
    if not holds_values.any():
        return candidates[0] if candidates else None

    def merit(at: int) -> tuple[int, bool, int, int]:
        is_units = at - 1 in candidates and _is_units_row(rows[at], columns)
        return _hits(rows, at, wanted), not is_units, filled[at], at

    return max(candidates[-10:], key=merit, default=None)


def _names(header: Row, over: Row | None, under: Row | None = None) -> list[str]:
    """A row of group names over the header fills its blanks. It tells repeated names apart, as does a row under it."""
    names, group = [tidy(cell) for cell in header], ""
    counts = Counter(names)
    if under:
        names = [
            tidy(f"{name} {cell}") if counts[name] > 1 and name else name
            for name, cell in zip(names, under, strict=True)
        ]
        counts = Counter(names)
    if over and sum(bool(cell.strip()) for cell in over) > 1:
        for at, (name, cell) in enumerate(zip(names, over, strict=True)):
            group = tidy(cell) or group
            names[at] = tidy(cell) if not name else f"{group} {name}".strip() if counts[name] > 1 else name
    return [name or column_letter(at) for at, name in enumerate(names)]


def _end_of_metadata(rows: list[Row], kinds: np.ndarray, values: np.ndarray, wanted: Collection[str]) -> int:
    """The row after a few lines of values, such as a station's place, that are wider than the table below.

    A new header parts the two, and names at least as many of the wanted columns as any line above it.
    """
    valued, widths = np.flatnonzero(values), (kinds != EMPTY).sum(axis=1)
    is_header = (values == 0) & ((kinds == TEXT).sum(axis=1) > 1)
    for count in range(min(MOST_METADATA_ROWS, len(valued) // 2), 0, -1):
        last, first = valued[count - 1 : count + 1]
        if is_header[last:first].any() and widths[valued[:count]].max() > widths[valued[count:]].max():
            hits = [_hits(rows, at, wanted) if is_header[at] else 0 for at in range(first)]
            return int(last) + 1 if max(hits[last:]) == max(hits) else 0
    return 0


def _has_row_names(header: Row, sample: Sequence[Row], columns: np.ndarray, separator: str) -> bool:
    """Whether the header is one cell short because, as R writes tables, it does not name the rows' own names."""
    width, firsts = len(header), [row[0] for row in sample]
    if not sample or width >= len(columns) or not all(row[width] and not any(row[width + 1 :]) for row in sample):
        return False
    timed = [at for at, name in enumerate(header) if name_words(name) & TIME_WORDS]
    if timed:
        return columns[timed[0] + 1] == TIME != columns[timed[0]]
    is_numbered = separator != "," and all(map(str.isdecimal, firsts)) and sorted(set(firsts), key=int) == firsts
    return bool(columns[0] == TIME or is_numbered)


def find_layout(head: Block, header_line: int | None, wanted: Collection[str], separator: str = "") -> Layout:
    """Data rows are those like the fullest ones, and the header is the best row of text above them."""
    written = head.rows()
    rows: list[Row] = [[cell or "" for cell in row] for row in written]
    kinds = np.array([[cell_kind(cell) for cell in row] for row in rows])
    is_value = np.isin(kinds, (NUMBER, TIME))
    values = is_value.sum(axis=1) * (head.lines > (header_line or 0))
    if header_line is None:
        metadata = slice(_end_of_metadata(rows, kinds, values, wanted))
        values[metadata], is_value[metadata] = 0, False
    is_full = 2 * values > values.max() if values.any() else (kinds != EMPTY).any(axis=1)
    columns = _column_kinds(kinds[is_full])
    if (columns == TIME).any():
        is_data = kinds[:, np.argmax((kinds[is_full] == TIME).sum(axis=0) * (columns == TIME))] == TIME
    else:
        is_data = is_value.sum(axis=1) > (kinds[:, columns == NUMBER] == TEXT).sum(axis=1)
    if header_line is None:
        first_full = int(np.argmax(is_full & is_data)) if (is_full & is_data).any() else len(rows)
        may_head = ~is_data & ~_legend_rows(rows, is_data)
        at = _header_index(rows, kinds, columns, [at for at in range(first_full) if may_head[at]], wanted)
        if at is None and first_full == 1 and columns.tolist() == [TIME, NUMBER] and written[0][1] is None:
            at = 0 if _hits(rows, 0, wanted) or not {"A", "B", "1", "2"} & set(wanted) else None  # R's one series.
        if at is None or not _hits(rows, at, wanted):  # A summary table may stand above the one that is wanted.
            for later in np.flatnonzero(may_head & (kinds == TEXT).any(axis=1))[:50]:
                if _hits(rows, int(later), wanted) > 1:
                    return find_layout(head, int(head.lines[later]), wanted, separator)
    else:
        at = int(np.searchsorted(head.lines, header_line)) if header_line else None
        if at == len(rows):
            raise InputError(
                f"data.header is {header_line}, but the header must be in the first {len(rows)} lines.", "data.header"
            )

    width = len(columns) if at is None else sum(cell is not None for cell in written[at])
    units: list[str | None] = [None] * len(columns)
    first = int(np.argmax(is_data)) if at is None else at + 1
    under = None
    while first < len(rows) and not is_data[first]:
        if _is_units_row(rows[first], columns):
            found = (cell.strip("()[] ") for cell in rows[first])
            units = [
                old or known_unit(cell) or (None if _NO_UNIT.fullmatch(cell.lower()) else tidy(cell))
                for old, cell in zip(units, found, strict=True)
            ]
        elif is_value[first].any() or not (kinds[first, columns == NUMBER] == TEXT).any():
            break
        else:
            under = under or rows[first]
        first += 1
    names = _names([""] * len(columns) if at is None else rows[at], rows[at - 1] if at else None, under)
    first_line = int(head.lines[first]) if first < len(rows) else int(head.lines[-1]) + 1
    sample = [rows[index] for index in range(first, len(rows)) if is_data[index]]
    line = 0 if at is None else int(head.lines[at])
    if at is not None and _has_row_names(names[:width], sample, columns, separator):
        names, width = [column_letter(0), *names], width + 1
    preamble = rows[: first if at is None else at]
    return Layout(names[:width], units[:width], columns[:width].tolist(), line, first_line, sample, preamble=preamble)
