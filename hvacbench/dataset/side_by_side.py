"""A sheet in which each point has a time column of its own, so that one row holds readings of different moments."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from hvacbench.dataset.cells import EMPTY, NUMBER, TIME
from hvacbench.dataset.grids import Block
from hvacbench.dataset.layout import Layout
from hvacbench.dataset.names import column_letter, name_words
from hvacbench.dataset.sheets import Sheet


def _column_ranges(layout: Layout) -> list[range]:
    """Each table's columns. Their time columns are named alike (`Time`, `Time.1`) or after their points (`OAT Time`).

    That tells them from the other dates of one table, such as the day on which a bill was paid.
    """
    kinds, words = layout.kinds, [name_words(name) for name in layout.names]
    starts = [at for at, kind in enumerate(kinds) if kind == TIME and (not at or kinds[at - 1] != TIME)]
    ranges = [range(start, stop) for start, stop in pairwise([*starts, len(kinds)])]
    values = [[at for at in own if kinds[at] == NUMBER] for own in ranges]
    if len(ranges) < 2 or not all(values) or set(kinds[: starts[0]]) - {EMPTY}:
        return []
    is_alike = all(words[start] == words[starts[0]] for start in starts)
    is_named_after = all(words[start] & words[own[0]] for start, own in zip(starts, values, strict=True))
    has_own_names = len({layout.names[own[0]] for own in values}) == len(ranges)
    return ranges if has_own_names and (is_alike or is_named_after) else []


def _table(sheet: Sheet, own: range) -> Sheet:
    cut, layout = slice(own.start, own.stop), sheet.layout

    def blocks(_numeric: Collection[int]) -> Iterator[Block]:
        for block in sheet.grid.blocks(()):
            yield Block(block.columns[cut] or [pa.chunked_array([np.full(len(block.lines), "")])], block.lines)

    layout = replace(
        layout,
        names=layout.names[cut],
        units=layout.units[cut],
        kinds=layout.kinds[cut],
        sample=[row[cut] for row in layout.sample],
        first_column=own.start,
    )
    name = f"columns {column_letter(own[0])}-{column_letter(own[-1])} of {sheet.name}"
    return replace(sheet, name=name, grid=replace(sheet.grid, blocks=blocks), layout=layout)


def tables_in(sheet: Sheet) -> list[Sheet]:
    """The tables that stand side by side, to be joined on time like separate files; or else the sheet itself."""
    return [_table(sheet, own) for own in _column_ranges(sheet.layout)] or [sheet]
