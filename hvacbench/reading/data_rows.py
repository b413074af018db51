"""Telling a table's readings from the empty rows, repeated headers, totals and notes among them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.common import InputError
from hvacbench.reading.cells import EMPTY, NO_DATA, NUMBER, STARTS_LIKE_NUMBER, TEXT, TIME, cell_kind
from hvacbench.reading.dates import STARTS_LIKE_TIME
from hvacbench.reading.grids import Block
from hvacbench.reading.headers import Layout, Row
from hvacbench.reading.names import label_key, name_key, shown

FOOTER_ROWS = 30
_SUMMARY_WORDS = (
    "(grand |sub-? ?)?totals?|sum|summary|average|avg|mean|median|min|max|minimum|maximum|count|std ?dev|stdev|std"
    "|summe|gesamt|mittelwert|totaal|gemiddelde|somme|moyenne|totale|promedio|итого|всего"
    "|合计|总计|小计|合計|累计|平均值?|最[大小]值?|합계"
)
_SUMMARY = re.compile(rf"(?:{_SUMMARY_WORDS})(?P<more>\W.*)?")
_ENDS_AS_SUMMARY = rf"(?i)(^|\s)({_SUMMARY_WORDS})\W*$"
"""In a time column: `2024-01-31 Total`."""


def _reason_to_skip(row: Row, layout: Layout, in_footer: bool) -> str | None:
    """Why this row is no reading, if it is not."""
    kinds = [cell_kind(cell) for cell in row]
    filled = [at for at, kind in enumerate(kinds) if kind != EMPTY]
    if not filled:
        return "empty row"
    pairs = list(zip(layout.kinds, kinds, strict=False))
    if any(pair == (TIME, TEXT) and re.search(_ENDS_AS_SUMMARY, cell) for pair, cell in zip(pairs, row, strict=False)):
        return "summary row"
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


def _is_other_header(row: Row, layout: Layout) -> bool:
    """Whether a row is like the header, but names something else over a column of numbers."""
    keys, names = [name_key(cell.strip()) for cell in row], [name_key(name) for name in layout.names]
    if not layout.header_line or not set(keys) & set(names) or NUMBER in map(cell_kind, row):
        return False
    return any(kind == NUMBER and key not in name for kind, key, name in zip(layout.kinds, keys, names, strict=False))


def _matching(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy()


def _start_and_end_in_digits(cells: pa.ChunkedArray) -> bool:
    """Far quicker to see than a pattern, and true of most logs' stamps."""
    if cells.null_count or not len(cells):
        return False
    least, most = pc.min_max(cells).as_py().values()
    return "0" <= least <= most < ":" and pc.all(pc.ascii_is_decimal(pc.utf8_slice_codeunits(cells, -1))).as_py()


def _unusual_rows(block: Block, layout: Layout) -> np.ndarray:
    """Rows that may be no reading. Python looks only at these."""
    if layout.anchor is None or layout.anchor >= len(block.columns):
        return np.ones(len(block.lines), bool)
    anchor = block.columns[layout.anchor]
    if layout.kinds[layout.anchor] != TIME:
        return ~_matching(anchor, STARTS_LIKE_NUMBER) if anchor.type == pa.string() else anchor.is_null().to_numpy()
    unusual = np.zeros(len(block.lines), bool)
    for cells, kind in zip(block.columns, layout.kinds, strict=False):
        if kind == TIME and not _start_and_end_in_digits(cells):
            unusual |= _matching(cells, _ENDS_AS_SUMMARY)
            unusual |= cells is anchor and ~_matching(cells, STARTS_LIKE_TIME)
    return unusual


def _refuse_extra_cells(block: Block, layout: Layout) -> None:
    for column in block.columns[len(layout.names) :]:
        row = pc.index(pc.not_equal(pc.utf8_trim_whitespace(column), ""), True).as_py()
        if row >= 0:
            raise InputError(
                f"line {block.lines[row]} has more cells than the {len(layout.names)} of the header, from "
                f"{shown(column[row].as_py())} on. Put quotes around any cell that holds the separator."
            )


def data_blocks(blocks: Iterable[Block], layout: Layout, skipped: Counter[str], is_text: bool) -> Iterator[Block]:
    """The rows of data, as wide as the header. The others are counted in `skipped`, except blank ones at the end."""
    blank_at_end = 0
    for block, following in pairwise(chain(blocks, [None])):
        assert block
        if block.lines[0] < layout.first_line:
            block = block.take(np.flatnonzero(block.lines >= layout.first_line))
        size, near_end = len(block.lines), following is None or len(following.lines) < FOOTER_ROWS
        unusual = _unusual_rows(block, layout)
        unusual[-FOOTER_ROWS:] |= near_end
        rows = np.flatnonzero(unusual)
        is_data, is_blank, footer_from = np.ones(size, bool), np.zeros(size, bool), size if near_end else -1
        for at, written in zip(rows[::-1], block.take(rows).rows()[::-1] if len(rows) else [], strict=True):
            row, in_footer = [cell or "" for cell in written], at + 1 == footer_from
            if reason := _reason_to_skip(row, layout, in_footer):
                if reason != "empty row" and not in_footer and _is_other_header(row, layout):
                    raise InputError(
                        f"line {block.lines[at]} starts a table whose columns differ from those of line "
                        f"{layout.header_line}. Save each table as a file of its own, and list them all in data.path."
                    )
                skipped[reason] += 1
                is_data[at], is_blank[at] = False, reason == "empty row"
                footer_from -= in_footer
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
