"""From the cells of stacked files to typed columns, with the file and line of any cell that is wrong."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.common import InputError, counted
from hvacbench.config import FileSettings
from hvacbench.quantities import unit_in_name
from hvacbench.reading.audit import Audit
from hvacbench.reading.cells import Numbers, plain_floats, read_labels, read_numbers
from hvacbench.reading.dates import UnreadableStamp
from hvacbench.reading.grids import Block
from hvacbench.reading.names import label_key, shown
from hvacbench.reading.sentinels import LARGEST, too_large, without_codes
from hvacbench.reading.sheets import Sheet
from hvacbench.reading.stamps import Stamps, read_stamps

Role = Literal["number", "label", "category", "either"]
"""A category is read as numbers only if every cell is one; `either` is whatever most of its cells are."""


@dataclass(frozen=True)
class Cells:
    """Some columns of one sheet, under the names that they were asked for by."""

    sheet: Sheet
    positions: Mapping[str, int]
    columns: dict[str, pa.ChunkedArray]
    lines: np.ndarray

    @classmethod
    def of(
        cls, sheet: Sheet, positions: Mapping[str, int], blocks: Iterable[Block], numeric: Collection[int] = ()
    ) -> "Cells":
        """`numeric` gives the positions of columns that are kept as floats for as long as they are plain numbers."""
        gathered = {name: _Gathering(at in numeric) for name, at in positions.items()}
        lines = [np.zeros(0, int)]
        for block in blocks:
            lines.append(block.lines)
            for name, at in positions.items():
                gathered[name].add(block.columns[at])
        return cls(sheet, positions, {name: own.column() for name, own in gathered.items()}, np.concatenate(lines))

    def column(self, name: str) -> pa.ChunkedArray:
        return self.columns[name] if name in self.columns else _chained([pa.nulls(len(self.lines), pa.string())])


def _chained(chunks: Sequence[pa.Array]) -> pa.ChunkedArray:
    """One column, which is text if the chunks differ in type."""
    if len({chunk.type for chunk in chunks}) == 1:
        return pa.chunked_array(chunks)
    return pa.chunked_array([chunk.cast(pa.string()) for chunk in chunks], pa.string())


class _Gathering:
    """A column as its blocks arrive. Floats go into one growing buffer, so a large file is held once and not twice."""

    def __init__(self, is_plain: bool) -> None:
        self.is_plain, self.floats, self.chunks = is_plain, bytearray(), list[pa.Array]()

    def add(self, cells: pa.ChunkedArray) -> None:
        try:
            for chunk in plain_floats(cells).chunks if self.is_plain else ():
                self.floats += chunk.to_numpy(zero_copy_only=False).data
        except pa.ArrowInvalid:
            self.is_plain = False
        if not self.is_plain:
            self.chunks += cells.chunks

    def column(self) -> pa.ChunkedArray:
        floats = [pa.array(np.frombuffer(self.floats), from_pandas=bool(self.chunks))] if self.floats else []
        return _chained([*floats, *self.chunks])


def read_cells(sheet: Sheet, positions: Mapping[str, int], audit: Audit, numeric: Collection[int] = ()) -> Cells:
    skipped: Counter[str] = Counter()
    cells = Cells.of(sheet, positions, sheet.blocks(skipped, numeric), numeric)
    audit.read += len(cells.lines) + skipped.total()
    audit.dropped.update(skipped)
    return cells


def take_rows(stack: Sequence[Cells], rows: np.ndarray) -> list[Cells]:
    """These rows of stacked files, given in order."""
    starts = np.cumsum([0, *(len(cells.lines) for cells in stack)])
    taken = []
    for cells, own, start in zip(stack, np.split(rows, np.searchsorted(rows, starts[1:-1])), starts, strict=False):
        for name, column in cells.columns.items():
            if column.num_chunks > 1:  # Or Arrow would join the chunks again on each call.
                cells.columns[name] = pa.chunked_array([column.combine_chunks()])
        columns = {name: column.take(own - start) for name, column in cells.columns.items()}
        taken.append(replace(cells, columns=columns, lines=cells.lines[own - start]))
    return taken


def file_codes(stack: Sequence[Cells]) -> np.ndarray:
    return np.repeat(np.arange(len(stack)), [len(cells.lines) for cells in stack])


def stacked(stack: Sequence[Cells], name: str) -> pa.ChunkedArray:
    return _chained([chunk for cells in stack for chunk in cells.column(name).chunks])


def _cell_at(stack: Sequence[Cells], names: Sequence[str], row: int) -> str:
    """The place and the text of a cell, as the start of a sentence."""
    for cells in stack:
        if row < len(cells.lines):
            break
        row -= len(cells.lines)
    header = " and ".join(shown(cells.sheet.layout.names[cells.positions[name]]) for name in names)
    text = " ".join(str(cells.columns[name][row]) for name in names)
    return f"{cells.sheet.place(cells.lines[row])}, column {header}: {shown(text)}"


def _header_unit(cells: Cells, name: str) -> str | None:
    if (at := cells.positions.get(name)) is None:
        return None
    return cells.sheet.layout.units[at] or unit_in_name(cells.sheet.layout.names[at])


def _is_text(
    stack: Sequence[Cells], name: str, role: Role, values: np.ndarray, stray: np.ndarray, blanks: Collection[str]
) -> bool:
    """Whether numbers are the exception, both among the column's cells and among its distinct values."""
    if not stray.any():  # Alone, these words are a category's levels and not failed readings.
        return bool({"unknown", "none"} & set(map(label_key, blanks))) and bool(np.isnan(values).all())
    cells, numbers = stacked(stack, name), values[~np.isnan(values)]
    if role == "category" or not pc.any(pc.match_substring_regex(cells.filter(~stray), r"\d")).as_py():
        return True
    return 4 * len(numbers) < stray.sum() and len(np.unique(numbers)) <= max(2, len(pc.unique(cells.filter(stray))))


def _one_unit(stack: Sequence[Cells], name: str, read: Sequence[Numbers], setting: str) -> str | None:
    rows: dict[str, int] = {}
    start = 0
    for cells, numbers in zip(stack, read, strict=True):
        in_header = _header_unit(cells, name) if len(cells.lines) else None
        for unit, row in (numbers.units or ({in_header: 0} if in_header else {})).items():
            rows.setdefault(unit, start + row)
        start += len(cells.lines)
    if len(rows) > 1:
        first, second, *_ = sorted(rows, key=rows.__getitem__)
        raise InputError(
            f"{setting}: {_cell_at(stack, [name], rows[second])} is in {second}, but earlier values are in {first}. "
            "Use one unit; if each row is a different point, name the points themselves as columns."
        )
    return next(iter(rows), None)


def read_column(
    stack: Sequence[Cells], name: str, role: Role, setting: str, settings: FileSettings, audit: Audit
) -> tuple[pd.Series, str | None]:
    """The column as floats or as labels, and its unit. `setting` is the one that asked for it."""
    if role == "label":
        return read_labels(stacked(stack, name), settings.missing), None
    read = [
        read_numbers(c.column(name), c.sheet.decimal_mark, c.sheet.grid.separator, settings.decimal, settings.missing)
        for c in stack
    ]
    values = np.concatenate([numbers.values for numbers in read]) if len(read) > 1 else read[0].values
    stray = np.concatenate([numbers.stray for numbers in read])
    blanks = sum((numbers.blanks for numbers in read), Counter[str]())
    if role != "number" and _is_text(stack, name, role, values, stray, blanks):
        return read_labels(stacked(stack, name), settings.missing), None
    if stray.any():
        category = " If it is a category, list the column in data.categorical." * (setting == "data.inputs")
        others = f" Nor are {counted(stray.sum() - 1, 'other cell')}." if stray.sum() > 1 else ""
        raise InputError(
            f"{setting}: {_cell_at(stack, [name], int(stray.argmax()))} is not a number.{others} "
            f"Correct it, or list it under data.missing if it means no data.{category}"
        )
    for cells, numbers in zip(stack, read, strict=True):
        if numbers.in_doubt is not None:
            raise InputError(
                f"{setting}: {_cell_at([cells], [name], numbers.in_doubt)} could have a decimal mark or a thousands "
                'mark. Set data.decimal to "," or "." to say which is the decimal mark.'
            )
    values = without_codes(values, blanks, name, settings, audit)
    if (row := too_large(values)) is not None:
        raise InputError(
            f"{setting}: {_cell_at(stack, [name], row)} is over the limit of {LARGEST:g} in size. "
            "Correct it, or list it under data.missing if it means no data."
        )
    return pd.Series(values, copy=False), _one_unit(stack, name, read, setting)


def read_time(stack: Sequence[Cells], names: Sequence[str], settings: FileSettings, series: np.ndarray) -> Stamps:
    """`series` has one code per row, shared by the readings that follow one another in time."""
    header = " ".join(stack[0].sheet.layout.names[stack[0].positions[name]] for name in names)
    try:
        return read_stamps([stacked(stack, name) for name in names], header, settings, file_codes(stack), series)
    except UnreadableStamp as error:
        raise InputError(f"data.time: {_cell_at(stack, names, error.position)} {error.cause}") from None
