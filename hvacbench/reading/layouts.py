"""Tables that do not have one row per moment and one column per point."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.common import InputError, located, suggest
from hvacbench.config import FileSettings
from hvacbench.quantities import known_unit
from hvacbench.reading.cells import EMPTY, NUMBER, TEXT, TIME, cell_kind, read_labels
from hvacbench.reading.dates import clock_seconds
from hvacbench.reading.grids import Block
from hvacbench.reading.headers import Layout
from hvacbench.reading.metadata import with_metadata
from hvacbench.reading.names import VALUE_WORDS, Headers, column_letter, name_words, shown
from hvacbench.reading.sheets import Sheet
from hvacbench.reading.time_columns import find_time_columns

POINT, VALUE = "<point>", "<value>"
MAX_POINTS = 20_000
FEWEST_INTERVALS = 24
_NUMBERED = re.compile(r"(?i)(?:he?|hr|hour(?: ?ending)?|int(?:erval)?|period|kwh)?[ _]?(\d\d?\d?)")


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
        aliases={alias: at - own.start for alias, at in layout.aliases.items() if at in own},
    )
    name = f"columns {column_letter(own[0])}-{column_letter(own[-1])} of {sheet.name}"
    return replace(sheet, name=name, grid=replace(sheet.grid, blocks=blocks), layout=layout)


def _interval_clocks(layout: Layout) -> dict[int, str]:
    """Where each row is a day: the time of day that each interval's column stands for. Those from 1 are ends."""
    timed = {at: clock_seconds(name) for at, name in enumerate(layout.names) if cell_kind(name) == TIME}
    seconds = {
        at: clock for at, clock in timed.items() if clock is not None and not re.search(r"\d{3}", layout.names[at])
    }
    if not seconds:
        numbered = {at: int(match[1]) for at, name in enumerate(layout.names) if (match := _NUMBERED.fullmatch(name))}
        seconds = {at: number * 86_400 / len(numbered) for at, number in numbered.items()}
    if len(seconds) < FEWEST_INTERVALS or layout.kinds.count(NUMBER) < len(seconds) / 2:
        return {}
    clocks, step = np.array(list(seconds.values())), 86_400 / len(seconds)
    clocks[-1] = clocks[-1] or 86_400
    if step % 60 or clocks[0] not in (0, step) or (np.diff(clocks) != step).any():
        return {}
    return {at: f"{clock // 3600:02.0f}:{clock % 3600 // 60:02.0f}" for at, clock in zip(seconds, clocks, strict=True)}


def _row_per_interval(sheet: Sheet, clocks: dict[int, str], date: int, wanted: Collection[str]) -> Sheet:
    """The date with the time of day, the day's labels, and a column called Value, or with no labels also its unit."""
    layout, count = sheet.layout, len(clocks)
    labels = [at for at, kind in enumerate(layout.kinds) if at not in clocks and (kind != NUMBER or at < min(clocks))]
    labels = [at for at in labels if at != date]

    def unpivoted(block: Block) -> Block:
        size = len(block.lines)
        rows, slots = np.repeat(np.arange(size), count), np.tile(np.arange(count), size)
        days = pc.replace_substring_regex(block.columns[date].cast(pa.string()), r"[ T]0?0:00[:0.]*$", "").take(rows)
        stamps = pc.binary_join_element_wise(days, pa.array(list(clocks.values())).take(slots), " ")
        values = pa.chunked_array([chunk for at in clocks for chunk in block.columns[at].cast(pa.string()).chunks])
        columns = [stamps, *(block.columns[at].take(rows) for at in labels), values.take(slots * size + rows)]
        return Block(columns, block.lines[rows])

    def blocks(_numeric: Collection[int] = ()) -> Iterator[Block]:
        return map(unpivoted, sheet.blocks(Counter()))

    first = next(blocks(), None)
    sample = first.take(np.arange(0, len(first.lines), len(first.lines) // 400 + 1)).rows() if first else []
    turned = replace(
        layout,
        names=[*(layout.names[at] for at in (date, *labels)), "Value"],
        units=[*(layout.units[at] for at in (date, *labels)), layout.units[min(clocks)]],
        kinds=[TIME, *(layout.kinds[at] for at in labels), NUMBER],
        sample=[[cell or "" for cell in row] for row in sample],
    )
    aliases = {
        name: len(labels) + 1 for name in wanted if known_unit(name) and TEXT not in turned.kinds and len(name) > 1
    }
    turned = replace(with_metadata(turned), aliases=aliases)
    return replace(sheet, grid=replace(sheet.grid, blocks=blocks), layout=turned, typed=True)


def tables_in(sheet: Sheet, wanted: Collection[str]) -> list[Sheet]:
    """The sheet's tables, with one row per moment. Those that stand side by side are joined like separate files.

    A row per day stays so if one of its columns of numbers, such as the day's total, is `wanted`.
    """
    layout = sheet.layout
    if (clocks := _interval_clocks(layout)) and len(date := find_time_columns(layout)) == 1:
        named = (at for name in wanted for at in layout.headers.matches(name))
        if not any(layout.kinds[at] == NUMBER and at not in date for at in named):
            return [_row_per_interval(sheet, clocks, date[0], wanted)]
    return [_table(sheet, own) for own in _column_ranges(layout)] or [sheet]


@dataclass(frozen=True)
class LongTable:
    point: int
    value: int
    labels: list[str]

    def matching(self, names: Collection[str]) -> dict[str, str]:
        """The label of each of these names that is a point."""
        headers = Headers(self.labels)
        found = {name: headers.matches(name) for name in names}
        for name, matches in found.items():
            if len(matches) > 1:
                both = " and ".join(shown(self.labels[at]) for at in matches[:2])
                raise InputError(f'data: "{name}" could be the points {both}. Write the name in full.')
        return {name: self.labels[matches[0]] for name, matches in found.items() if matches}


def _named_columns(sheet: Sheet, settings: FileSettings) -> tuple[list[int], list[int]]:
    """The columns that may hold the points' names, and those that may hold their values."""
    layout = sheet.layout
    if settings.long:
        with located("data.long"):
            point, value = layout.position(settings.long.point), layout.position(settings.long.value)
        if (point is None) != (value is None):
            name = settings.long.point if point is None else settings.long.value
            raise InputError(f'data.long: no column "{name}" in {sheet.name}. {suggest(name, layout.names)}')
        return ([], []) if point is None or value is None else ([point], [value])
    if not (timed := find_time_columns(layout)):
        return [], []
    others = [at for at, kind in enumerate(layout.kinds) if at not in timed and kind != EMPTY]
    by_name = [at for at in others if name_words(layout.names[at]) & VALUE_WORDS]
    numeric = [at for at in others if layout.kinds[at] == NUMBER]
    values = [at for at in by_name if at in numeric] or by_name or numeric
    return [at for at in others if layout.kinds[at] == TEXT and at not in values], values if len(values) == 1 else []


def find_points(sheet: Sheet, names: Collection[str], settings: FileSettings) -> LongTable | None:
    """The sheet as a long table, by the column whose cells hold the most of `names`."""
    points, values = _named_columns(sheet, settings)
    if not points or not values:
        return None
    seen: dict[int, list[pa.Array]] = {at: [] for at in points}
    for block in sheet.blocks(Counter()):
        for at in points:
            seen[at].append(pc.unique(block.columns[at]).cast(pa.string()))
    distinct = {at: pc.unique(pa.chunked_array(found, pa.string())) for at, found in seen.items()}
    tables = [
        LongTable(at, values[0], read_labels(pa.chunked_array([found])).dropna().unique().tolist())
        for at, found in distinct.items()
        if len(found) <= MAX_POINTS
    ]
    return max(tables, key=lambda table: (len(table.matching(names)), len(table.labels)), default=None)
