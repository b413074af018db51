"""One table in one file, of any format, behind one interface."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from hvacbench.common import InputError, located, suggest
from hvacbench.config import FileSettings
from hvacbench.reading.cells import EMPTY, NUMBER, cell_kind, decimal_mark
from hvacbench.reading.data_rows import data_blocks
from hvacbench.reading.delimited import text_grid
from hvacbench.reading.grids import Block, Grid
from hvacbench.reading.headers import Layout, find_layout
from hvacbench.reading.names import Headers, column_letter, tidy
from hvacbench.reading.workbooks import decoding, xls_grids, xlsx_grids

MAX_FILE_BYTES = 2_000_000_000
MAX_PARQUET_CELLS = 500_000_000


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


def _parquet_sheet(path: Path, name: str) -> Sheet:
    import pyarrow.parquet

    def plain(column: pa.Array) -> pa.Array:
        kind = column.type
        is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
        if is_number or pa.types.is_timestamp(kind):
            return column
        try:
            return column.cast(pa.string())
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists and blobs are no readings.
            return pa.nulls(len(column), pa.string())

    def blocks(_numeric: Collection[int] = ()) -> Iterator[Block]:
        with decoding("Parquet"), pyarrow.parquet.ParquetFile(path) as file:
            if file.metadata.num_rows * file.metadata.num_columns > MAX_PARQUET_CELLS:
                raise InputError(f"has over the limit of {MAX_PARQUET_CELLS:,} cells. Export fewer points or days.")
            line = 1
            for batch in file.iter_batches():
                yield Block(
                    [pa.chunked_array([plain(column)]) for column in batch.columns], np.arange(batch.num_rows) + line
                )
                line += batch.num_rows

    with decoding("Parquet"):
        names = [tidy(column) for column in pyarrow.parquet.read_schema(path).names]
    if (head := next(blocks(), None)) is None:
        raise InputError("has no rows. Export it again.")
    columns = [column[:100].cast(pa.string()).fill_null("").to_pylist() for column in head.columns]
    kinds = [Counter(cell_kind(cell) for cell in column if cell).most_common(1) for column in columns]
    sample = list(zip(*columns, strict=True))
    layout = Layout(names, [None] * len(names), [kind[0][0] if kind else NUMBER for kind in kinds], 1, 1, list(sample))
    return Sheet(name, Grid(blocks), layout, typed=True)


def _named_grid(found: list[Grid], sheet: str) -> Grid:
    names = [grid.sheet or "" for grid in found]
    at = Headers(names).find(sheet)
    if at is None and sheet.isdecimal() and 0 < int(sheet) <= len(found):
        at = int(sheet) - 1
    if at is None:
        raise InputError(f'no sheet "{sheet}" for data.sheet. {suggest(sheet, names)}')
    return found[at]


def _refuse_spaced_names(grid: Grid, layout: Layout) -> None:
    """Where spaces part the cells, a name with a space in it would move every later name onto the wrong column."""
    unfilled = [at for at, kind in enumerate(layout.kinds) if kind == EMPTY and layout.names[at] != column_letter(at)]
    if grid.separator == " " and layout.sample and unfilled and not any(row[unfilled[-1]] for row in layout.sample):
        raise InputError(
            f"line {layout.header_line} has more names than the rows have values. Put quotes around any name with a "
            "space in it, or save the file with commas or tabs."
        )


def open_sheet(path: Path, name: str, settings: FileSettings, wanted: Collection[str]) -> Sheet:
    """The table in a file, whose first bytes tell its format. Of several sheets, the one with most of `wanted`."""
    with _reading(name):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"is over the limit of {MAX_FILE_BYTES / 1e9:g} GB. Export fewer points or days.")
        with path.open("rb") as file:
            signature = file.read(4)
        if signature == b"PAR1":
            return _parquet_sheet(path, name)
        if workbook := {b"PK\x03\x04": xlsx_grids, b"\xd0\xcf\x11\xe0": xls_grids}.get(signature):
            found = workbook(path)
            found = [_named_grid(found, settings.sheet)] if settings.sheet else found
        else:
            found = [text_grid(path, settings.encoding)]
        heads = [(grid, head) for grid in found if (head := next(grid.blocks(()), None))]
        tables = [(grid, find_layout(head, settings.header, wanted)) for grid, head in heads]
        if not tables:
            raise InputError("is empty. Export it again.")
        _refuse_spaced_names(*tables[0])

    def merit(table: tuple[Grid, Layout]) -> tuple[int, bool]:
        layout = table[1]
        return sum(bool(layout.headers.matches(column)) for column in wanted), len(layout.sample) > 5

    grid, layout = max(tables, key=merit)
    others = tuple(str(other.sheet) for other, same in tables if other is not grid and same.names == layout.names)
    return Sheet(name, grid, layout, other_sheets=others)
