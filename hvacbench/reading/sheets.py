"""One table in one file, of any format, behind one interface."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from hvacbench.common import InputError, located, suggest
from hvacbench.config import FileSettings
from hvacbench.reading.cells import EMPTY, NUMBER, cell_kind, decimal_mark
from hvacbench.reading.data_rows import data_blocks
from hvacbench.reading.delimited import text_grid
from hvacbench.reading.grids import Block, Grid
from hvacbench.reading.headers import Layout, find_layout
from hvacbench.reading.metadata import with_metadata
from hvacbench.reading.names import Headers, column_letter, tidy
from hvacbench.reading.standard_files import epw_table, refuse_nem12
from hvacbench.reading.workbooks import decoding, xls_grids, xlsx_grids

MAX_FILE_BYTES = 2_000_000_000
MAX_PARQUET_CELLS = 500_000_000
FRAME_BLOCK_ROWS = 2**16


@dataclass(frozen=True)
class Sheet:
    name: str
    """The file, as messages call it."""
    grid: Grid
    layout: Layout
    typed: bool = False
    """Whether the format has types and names of its own, so that every row is data."""
    other_sheets: tuple[str, ...] = ()
    """Unread sheets of the workbook that have the same columns."""

    @property
    def stems(self) -> list[str]:
        """The names of its file and of its sheet, which may stand for its only point."""
        return [Path(self.name).stem, *filter(None, [self.grid.sheet])]

    def blocks(self, skipped: Counter[str], numeric: Collection[int] = ()) -> Iterator[Block]:
        """The rows of data. Others are counted in `skipped`. The `numeric` columns may come as floats."""
        with _reading(self.name):
            blocks = self.grid.blocks(numeric)
            yield from blocks if self.typed else data_blocks(blocks, self.layout, skipped, bool(self.grid.separator))

    @cached_property
    def decimal_mark(self) -> str | None:
        """The one that the first rows prove. A workbook's true numbers say nothing of those that it holds as text."""
        numeric = [at for at, kind in enumerate(self.layout.kinds) if kind == NUMBER]
        rows = self.layout.sample[:: len(self.layout.sample) // 40 + 1]
        cells = (row[at] for row in rows for at in numeric)
        return decimal_mark(cell for cell in cells if self.grid.separator or "," in cell)

    def place(self, line: int) -> str:
        sheet = f', sheet "{self.grid.sheet}"' if self.grid.sheet else ""
        return f"{self.name}{sheet}, {'line' if self.grid.separator else 'row'} {line}"


@contextmanager
def _reading(name: str) -> Iterator[None]:
    with located(f"data.path: {name}"):
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror}). Close any program that has it open.") from error


def _plain(column: pa.Array) -> pa.ChunkedArray:
    kind = column.type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
    try:
        return pa.chunked_array([column if is_number or pa.types.is_timestamp(kind) else column.cast(pa.string())])
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists and blobs are no readings.
        return pa.chunked_array([pa.nulls(len(column), pa.string())])


def _unzoned(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """To spell a zone's times, Arrow needs the system's zone database, which older Windows lacks."""
    return column.cast(pa.timestamp(column.type.unit)) if pa.types.is_timestamp(column.type) else column


def _typed_sheet(name: str, batches: Callable[[], Iterator[pa.RecordBatch]]) -> Sheet:
    def blocks(_numeric: Collection[int] = ()) -> Iterator[Block]:
        line = 1
        for batch in batches():
            yield Block(list(map(_plain, batch.columns)), np.arange(line, line := line + batch.num_rows))

    if (head := next(batches(), None)) is None or not head.num_rows:
        raise InputError("has no rows. Export it again.")
    columns = [_unzoned(_plain(column[:100])).cast(pa.string()).fill_null("").to_pylist() for column in head.columns]
    commonest = [Counter(cell_kind(cell) for cell in column if cell).most_common(1) for column in columns]
    names, kinds = list(map(tidy, head.schema.names)), [kind[0][0] if kind else NUMBER for kind in commonest]
    layout = Layout(names, [None] * len(names), kinds, 1, 1, list(zip(*columns, strict=True)))
    return Sheet(name, Grid(blocks), layout, typed=True)


def _parquet_batches(path: Path) -> Iterator[pa.RecordBatch]:
    import pyarrow.parquet

    with decoding("Parquet"), pyarrow.parquet.ParquetFile(path) as file:
        if file.metadata.num_rows * file.metadata.num_columns > MAX_PARQUET_CELLS:
            raise InputError(f"has over the limit of {MAX_PARQUET_CELLS:,} cells. Export fewer points or days.")
        yield from file.iter_batches()


def frame_sheet(frame: pd.DataFrame, name: str) -> Sheet:
    """An index that has a name, or holds times, counts among the columns."""
    with _reading(name):
        if frame.columns.has_duplicates:
            raise InputError(f'has two columns named "{frame.columns[frame.columns.duplicated()][0]}". Keep one.')
        index = frame.index
        is_meant = any(index.names) or isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)
        if is_meant and not set(index.names) & set(frame.columns):
            frame = frame.reset_index()
        columns = [own if own.dtype.kind in "biufM" else own.astype("str") for _, own in frame.items()]
        table = pa.table([pa.array(own, from_pandas=True) for own in columns], list(map(str, frame.columns)))
        return _typed_sheet(name, lambda: iter(table.to_batches(FRAME_BLOCK_ROWS)))


def _named_grid(found: list[Grid], sheet: str) -> Grid:
    names = [grid.sheet or "" for grid in found]
    at = Headers(names).find(sheet)
    if at is None and sheet.isdecimal() and 0 < int(sheet) <= len(found):
        at = int(sheet) - 1
    if at is None:
        raise InputError(f'no sheet "{sheet}" for data.sheet. {suggest(sheet, names)}', "data.sheet")
    return found[at]


def _refuse_spaced_names(grid: Grid, layout: Layout) -> None:
    """Where spaces part the cells, a name with a space in it would move every later name onto the wrong column."""
    unfilled = [at for at, kind in enumerate(layout.kinds) if kind == EMPTY and layout.names[at] != column_letter(at)]
    if grid.separator == " " and layout.sample and unfilled and not any(row[unfilled[-1]] for row in layout.sample):
        raise InputError(
            f"line {layout.header_line} has more names than the rows have values. Put quotes around any name with a "
            "space in it, or save the file with commas or tabs."
        )


def _table_in(grid: Grid, head: Block, settings: FileSettings, wanted: Collection[str]) -> tuple[Grid, Layout]:
    refuse_nem12(head)
    if epw := epw_table(grid, head, settings.year):
        return epw
    layout = find_layout(head, settings.header, wanted, grid.separator)
    _refuse_spaced_names(grid, layout)
    return grid, with_metadata(layout)


def sheets_in(path: Path, name: str, settings: FileSettings, wanted: Collection[str]) -> list[Sheet]:
    """The tables in a file, whose first bytes tell its format: one, or one for each sheet of a workbook."""
    with _reading(name):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"is over the limit of {MAX_FILE_BYTES / 1e9:g} GB. Export fewer points or days.")
        with path.open("rb") as file:
            signature = file.read(4)
        if signature == b"PAR1":
            return [_typed_sheet(name, partial(_parquet_batches, path))]
        if workbook := {b"PK\x03\x04": xlsx_grids, b"\xd0\xcf\x11\xe0": xls_grids}.get(signature):
            found = workbook(path)
            found = [_named_grid(found, settings.sheet)] if settings.sheet else found
        else:
            found = [text_grid(path, settings.encoding)]
        heads = [(grid, head) for grid in found if (head := next(grid.blocks(()), None))]
        if not heads:
            raise InputError("is empty. Export it again.")
        return [Sheet(name, *_table_in(grid, head, settings, wanted)) for grid, head in heads]
