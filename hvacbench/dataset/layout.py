"""Finding the table in a file: its header among titles and legends, and its rows among notes and totals."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.dataset.cells import EMPTY, NO_DATA, NUMBER, STARTS_LIKE_NUMBER, TEXT, TIME, cell_kind
from hvacbench.dataset.dates import STARTS_LIKE_TIME
from hvacbench.dataset.grids import Block
from hvacbench.dataset.names import Headers, column_letter, label_key, shown, tidy
from hvacbench.dataset.units import known_unit
from hvacbench.errors import InputError

FOOTER_ROWS = 30
_SUMMARY_WORDS = (
    "(grand |sub-? ?)?totals?|sum|summary|average|avg|mean|median|min|max|minimum|maximum|count|std ?dev|stdev|std"
    "|summe|gesamt|mittelwert|totaal|gemiddelde|somme|moyenne|totale|promedio|итого|всего"
    "|合计|总计|小计|合計|累计|平均值?|最[大小]值?|합계"
)
_SUMMARY = re.compile(rf"(?:{_SUMMARY_WORDS})(?P<more>\W.*)?")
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

    @cached_property
    def headers(self) -> Headers:
        return Headers(self.names)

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
        spellings = ((str(at + 1), column_letter(at).lower()) for at in range(len(self.names)))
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


def _header_index(
    rows: list[Row], kinds: np.ndarray, columns: np.ndarray, above: list[int], wanted: Collection[str]
) -> int | None:
    """Of the rows above the data, the one that names the most wanted columns, or else labels the most columns."""
    holds_values, in_use = np.isin(columns, (NUMBER, TIME)), columns != EMPTY
    filled = ((kinds != EMPTY) & in_use).sum(axis=1)
    labels = ((kinds == TEXT) & (holds_values if holds_values.any() else in_use)).any(axis=1)
    candidates = [at for at in above if labels[at] and filled[at] >= max(in_use.sum() / 2, min(2, in_use.sum()))]
    if not holds_values.any():
        return candidates[0] if candidates else None

    def merit(at: int) -> tuple[int, bool, int, int]:
        is_units = at - 1 in candidates and _is_units_row(rows[at], columns)
        return _hits(rows, at, wanted), not is_units, filled[at], at

    return max(candidates[-10:], key=merit, default=None)


def _names(header: Row, over: Row | None) -> list[str]:
    """A row of group names over the header fills its blanks, and tells its repeated names apart."""
    names, group = [tidy(cell) for cell in header], ""
    counts = Counter(names)
    if over and sum(bool(cell.strip()) for cell in over) > 1:
        for at, (name, cell) in enumerate(zip(names, over, strict=True)):
            group = tidy(cell) or group
            names[at] = tidy(cell) if not name else f"{group} {name}".strip() if counts[name] > 1 else name
    return [name or column_letter(at) for at, name in enumerate(names)]


def find_layout(head: Block, header_line: int | None, wanted: Collection[str]) -> Layout:
    """Data rows are those like the fullest ones, and the header is the best row of text above them."""
    written = head.rows()
    rows: list[Row] = [[cell or "" for cell in row] for row in written]
    kinds = np.array([[cell_kind(cell) for cell in row] for row in rows])
    is_value = np.isin(kinds, (NUMBER, TIME))
    values = is_value.sum(axis=1) * (head.lines > (header_line or 0))
    is_full = 2 * values > values.max() if values.any() else (kinds != EMPTY).any(axis=1)
    columns = _column_kinds(kinds[is_full])
    if (columns == TIME).any():
        is_data = kinds[:, np.argmax((kinds[is_full] == TIME).sum(axis=0) * (columns == TIME))] == TIME
    else:
        is_data = is_value.sum(axis=1) > (kinds[:, columns == NUMBER] == TEXT).sum(axis=1)
    if header_line is None:
        first_full = int(np.argmax(is_full & is_data)) if (is_full & is_data).any() else len(rows)
        at = _header_index(rows, kinds, columns, [at for at in range(first_full) if not is_data[at]], wanted)
        if at is None or not _hits(rows, at, wanted):  # A summary table may stand above the one that is wanted.
            for later in np.flatnonzero(~is_data & (kinds == TEXT).any(axis=1))[:50]:
                if _hits(rows, int(later), wanted) > 1:
                    return find_layout(head, int(head.lines[later]), wanted)
    else:
        at = int(np.searchsorted(head.lines, header_line)) if header_line else None
        if at == len(rows):
            raise InputError(f"data.header is {header_line}, but the header must be in the first {len(rows)} lines.")

    width = len(columns) if at is None else sum(cell is not None for cell in written[at])
    units: list[str | None] = [None] * len(columns)
    first = int(np.argmax(is_data)) if at is None else at + 1
    while first < len(rows) and not is_data[first]:
        if _is_units_row(rows[first], columns):
            found = (cell.strip("()[] ") for cell in rows[first])
            units = [
                old or known_unit(cell) or (None if _NO_UNIT.fullmatch(cell.lower()) else tidy(cell))
                for old, cell in zip(units, found, strict=True)
            ]
        elif is_value[first].any() or not (kinds[first, columns == NUMBER] == TEXT).any():
            break
        first += 1
    names = _names([""] * len(columns) if at is None else rows[at], rows[at - 1] if at else None)
    first_line = int(head.lines[first]) if first < len(rows) else int(head.lines[-1]) + 1
    sample = [rows[index] for index in range(first, len(rows)) if is_data[index]]
    line = 0 if at is None else int(head.lines[at])
    return Layout(names[:width], units[:width], columns[:width].tolist(), line, first_line, sample)


def _reason_to_skip(row: Row, layout: Layout, in_footer: bool) -> str | None:
    """Why this row is no reading, if it is not."""
    kinds = [cell_kind(cell) for cell in row]
    filled = [at for at, kind in enumerate(kinds) if kind != EMPTY]
    if not filled:
        return "empty row"
    pairs = list(zip(layout.kinds, kinds, strict=False))
    if (TIME, TIME) in pairs:
        return None
    if sum(label_key(cell) == label_key(name) for cell, name in zip(row, layout.names, strict=False)) > len(filled) / 2:
        return "repeated header"
    at, label = filled[0], label_key(row[filled[0]]).strip("#*:：() ")
    among_labels = at < len(pairs) and layout.kinds[at] == TEXT and TIME not in layout.kinds
    if (summary := _SUMMARY.fullmatch(label)) and not among_labels:
        return "summary row"
    if summary and not summary["more"]:
        is_level = sum(label_key(other[at]) == label for other in layout.sample) > max(1, len(layout.sample) / 5)
        return None if is_level or not in_footer else "summary row"
    if at < len(pairs) and layout.kinds[at] == TEXT and any(row[at] == other[at] for other in layout.sample):
        return None
    numbers = pairs.count((NUMBER, NUMBER)) + pairs.count((NUMBER, NO_DATA))
    is_misplaced = not numbers and (at >= len(pairs) or layout.kinds[at] != TEXT)
    is_labelled = kinds[at] == TEXT and (len(filled) == 1 or row[at].strip().endswith((":", "：")) or is_misplaced)
    is_footer = in_footer and kinds[at] == TEXT and (TIME in layout.kinds or 2 * numbers < layout.kinds.count(NUMBER))
    return "note or footer" if (is_labelled or is_footer) and len(layout.names) > 1 else None


def _unusual_rows(block: Block, layout: Layout) -> np.ndarray:
    """Rows that may be no reading. Python looks only at these."""
    if layout.anchor is None or layout.anchor >= len(block.columns):
        return np.ones(len(block.lines), bool)
    cells = block.columns[layout.anchor]
    if not pa.types.is_string(cells.type):
        return cells.is_null().to_numpy()
    pattern = STARTS_LIKE_TIME if layout.kinds[layout.anchor] == TIME else STARTS_LIKE_NUMBER
    return ~pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy()


def _refuse_extra_cells(block: Block, layout: Layout) -> None:
    for column in block.columns[len(layout.names) :]:
        row = pc.index(pc.not_equal(pc.utf8_trim_whitespace(column), ""), True).as_py()
        if row >= 0:
            raise InputError(
                f"line {block.lines[row]} has more cells than the {len(layout.names)} of the header, from "
                f"{shown(column[row].as_py())} on. Put quotes around any cell that holds the separator."
            )


def _with_endings(blocks: Iterable[Block]) -> Iterator[tuple[Block, int]]:
    """Each block, with the number of rows in the next."""
    blocks = iter(blocks)
    block = next(blocks, None)
    while block is not None:
        following = next(blocks, None)
        yield block, 0 if following is None else len(following.lines)
        block = following


def data_blocks(blocks: Iterable[Block], layout: Layout, skipped: Counter[str], is_text: bool) -> Iterator[Block]:
    """The rows of data, as wide as the header. The others are counted in `skipped`, except blank ones at the end."""
    blank_at_end = 0
    for block, rows_after in _with_endings(blocks):
        if block.lines[0] < layout.first_line:
            block = block.take(np.flatnonzero(block.lines >= layout.first_line))
        size, near_end = len(block.lines), rows_after < FOOTER_ROWS
        unusual = _unusual_rows(block, layout)
        unusual[-FOOTER_ROWS:] |= near_end
        rows = np.flatnonzero(unusual)
        is_data, is_blank, footer_from = np.ones(size, bool), np.zeros(size, bool), size if near_end else -1
        for at, row in zip(rows[::-1], block.take(rows).rows()[::-1], strict=True):
            if reason := _reason_to_skip([cell or "" for cell in row], layout, at + 1 == footer_from):
                skipped[reason] += 1
                is_data[at], is_blank[at] = False, reason == "empty row"
                footer_from -= at + 1 == footer_from
        blank_at_end = blank_at_end + size if is_blank.all() else int(np.argmin(is_blank[::-1]))
        if not is_data.all():
            block = block.take(np.flatnonzero(is_data))
        if is_text:
            _refuse_extra_cells(block, layout)
        padding = [pa.chunked_array([pa.nulls(len(block.lines), pa.string())])] * (
            len(layout.names) - len(block.columns)
        )
        if len(block.lines):
            yield Block([*block.columns, *padding][: len(layout.names)], block.lines)
    skipped["empty row"] -= blank_at_end
