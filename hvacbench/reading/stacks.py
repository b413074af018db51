"""The cells of the wanted columns of stacked files, each with its file and line."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.common import InputError
from hvacbench.reading.audit import Audit
from hvacbench.reading.cells import UNSAVED_FORMULA, plain_floats
from hvacbench.reading.grids import Block
from hvacbench.reading.names import shown
from hvacbench.reading.sheets import Sheet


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

    def header(self, name: str) -> str:
        return self.sheet.layout.names[self.positions[name]]

    def column(self, name: str) -> pa.ChunkedArray:
        return self.columns[name] if name in self.columns else chained([pa.nulls(len(self.lines), pa.string())])


def chained(chunks: Sequence[pa.Array]) -> pa.ChunkedArray:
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
        return chained([*floats, *self.chunks])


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
    return chained([chunk for cells in stack for chunk in cells.column(name).chunks])


def cell_at(stack: Sequence[Cells], names: Sequence[str], row: int) -> str:
    """The place and the text of a cell, as the start of a sentence."""
    for cells in stack:
        if row < len(cells.lines):
            break
        row -= len(cells.lines)
    header = " and ".join(shown(cells.header(name)) for name in names)
    text = " ".join(str(cells.columns[name][row]) for name in names)
    return f"{cells.sheet.place(cells.lines[row])}, column {header}: {shown(text)}"


def refuse_formulas(stack: Sequence[Cells], name: str, setting: str) -> None:
    for cells in stack:
        is_text = cells.sheet.grid.sheet and pa.types.is_string((column := cells.column(name)).type)
        if is_text and (row := pc.index(column, UNSAVED_FORMULA).as_py()) >= 0:
            raise InputError(
                f"{setting}: {cells.sheet.place(cells.lines[row])}, column {shown(cells.header(name))} holds a "
                "formula with no saved value. Open the workbook in a spreadsheet, and save it again."
            )
