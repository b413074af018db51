"""Excel workbooks, new and old, as blocks of cells."""

import datetime as dt
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from hvacbench.common import InputError
from hvacbench.reading.cells import UNSAVED_FORMULA
from hvacbench.reading.grids import BLOCK_ROWS, HEAD_ROWS, Block, Grid, block_of

MAX_UNPACKED_BYTES = 1_000_000_000
_FORMULA = re.compile(rb'(?:t="(str)"[^<>]*)?><f[^<>]*>[^<]*</f>(?:<v>([^<]{0,2}))?')
"""Whether a formula's result is text, and the start of that result."""


def _cell_text(value: Any) -> str:
    """A workbook's value as ISO text. Excel keeps time as a fraction of a day, so it is rounded to the second."""
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date.min, value) - dt.datetime.min
    elif isinstance(value, dt.datetime) and value < dt.datetime(1904, 1, 4):  # A clock time of 24:00 or more.
        value -= dt.datetime(1904, 1, 1) if value.year == 1904 else dt.datetime(1899, 12, 31)
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, dt.datetime):
        return (value + dt.timedelta(milliseconds=500)).isoformat(" ", "seconds")
    if isinstance(value, float):  # A further 0 tells the number 1.234 from that text, which may mean 1234.
        text = str(value).removesuffix(".0")
        return text + "0" * (text[-4:-3] == ".")
    return "" if value is None else str(value)


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """The readers of binary formats raise almost anything on a damaged file, and warn about styles."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"cannot be read as {kind} ({error}). If it is damaged or has a password, save it again, or as CSV."
        ) from error


def _row_text(row: Sequence[Any]) -> list[str]:
    """Without the cells at its end that hold only formatting."""
    width = next((at for at in range(len(row), 0, -1) if row[at - 1] not in (None, "")), 0)
    return [_cell_text(value) for value in row[:width]]


def _sheet_blocks(read_rows: Callable[[], Iterable[Sequence[Any]]], _numeric: Collection[int]) -> Iterator[Block]:
    rows, line, size = iter(read_rows()), 1, HEAD_ROWS
    while True:
        with decoding("a workbook"):
            cells = [_row_text(row) for row in islice(rows, size)]
        if not cells:
            return
        yield block_of(cells, range(line, line + len(cells)), "")
        line, size = line + len(cells), BLOCK_ROWS


def _unsaved_values(archive: zipfile.ZipFile) -> tuple[object, ...]:
    """What formulas read as if a program wrote them and no spreadsheet has worked them out: nothing, or all 0."""
    sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/sheet"))
    saved = {match for sheet in sheets if b"</f>" in sheet for match in _FORMULA.findall(sheet)}
    if saved == {(b"", b"0")} and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml"):
        return (0,)
    return (None,) if (b"", b"") in saved else ()


def _with_formulas_marked(values: Any, formulas: Any, unsaved: tuple[object, ...]) -> Iterator[list[Any]]:
    for row, written in zip(values.iter_rows(values_only=True), formulas.iter_rows(values_only=True), strict=True):
        pairs = zip(row, written, strict=True)
        yield [UNSAVED_FORMULA if value in unsaved and text != value else value for value, text in pairs]


def xlsx_grids(path: Path) -> list[Grid]:
    import openpyxl

    def sheets(data_only: bool) -> list[Any]:
        found = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=data_only).worksheets
        for sheet in found:
            sheet.reset_dimensions()  # Exporters often declare a wrong size.
        return found

    with decoding("a workbook"):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"unpacks to over the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB. Save it as CSV.")
            unsaved = _unsaved_values(archive)
        values = sheets(data_only=True)
        readers: list[Any] = [partial(sheet.iter_rows, values_only=True) for sheet in values]
        if unsaved:
            readers = [
                partial(_with_formulas_marked, *both, unsaved) for both in zip(values, sheets(False), strict=True)
            ]
    return [
        Grid(partial(_sheet_blocks, rows), sheet.title, days_from_1904=sheet.parent.epoch.year == 1904)
        for sheet, rows in zip(values, readers, strict=True)
    ]


def xls_grids(path: Path) -> list[Grid]:
    import xlrd

    with decoding("a workbook"):
        book = xlrd.open_workbook(file_contents=path.read_bytes(), logfile=io.StringIO())

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return dt.timedelta(cell.value) if cell.value < 2 else xlrd.xldate_as_datetime(cell.value, book.datemode)
        return xlrd.error_text_from_code[cell.value] if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def rows(sheet: Any) -> Iterator[list[Any]]:
        return ([value(cell) for cell in row] for row in sheet.get_rows())

    return [
        Grid(partial(_sheet_blocks, partial(rows, sheet)), sheet.name, days_from_1904=bool(book.datemode))
        for sheet in book.sheets()
    ]
