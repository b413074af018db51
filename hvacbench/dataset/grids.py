"""Text files and workbooks as blocks of cells, before anything is known about headers or types."""

import csv
import datetime as dt
import io
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from hvacbench.dataset.cells import NUMBER, TIME, cell_kind
from hvacbench.errors import InputError

MAX_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_COLUMNS = 5000
MAX_LINE_CHARACTERS = 1_000_000
HEAD_ROWS = 400
"""The first block is this small, since the header is looked for in it."""
BLOCK_CHARACTERS = 4_000_000
BLOCK_ROWS = 10_000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "gb18030", "cp1251", "cp932", "cp949", "big5"]


@dataclass(frozen=True)
class Block:
    """Columns of cells, and each row's line in the file. A null is a cell that its line stops short of."""

    columns: list[pa.Array]
    lines: np.ndarray

    def take(self, rows: np.ndarray) -> "Block":
        return Block([column.take(rows) for column in self.columns], self.lines[rows])

    def rows(self) -> list[tuple[str | None, ...]]:
        return list(zip(*(column.to_pylist() for column in self.columns), strict=True))


@dataclass(frozen=True)
class Grid:
    """`blocks` starts from the top each time that it is called."""

    blocks: Callable[[], Iterator[Block]]
    sheet: str | None = None
    separator: str = ""
    encoding: str = "utf-8"


def _block(rows: Sequence[Sequence[str]], lines: Sequence[int], padding: str | None) -> Block:
    if (width := max(map(len, rows))) > MAX_COLUMNS:
        raise InputError(f"a row has {width:,} cells, and the limit is {MAX_COLUMNS:,}. Export fewer points.")
    columns = [pa.array(column, pa.string()) for column in zip_longest(*rows, fillvalue=padding)]
    return Block(columns or [pa.array([""] * len(rows))], np.array(lines))


def _encoding_of(path: Path) -> str:
    from charset_normalizer import from_bytes

    with path.open("rb") as file:
        sample = file.read(1 << 18)
    whole_lines = sample[: sample.rfind(b"\n") + 1] if len(sample) == 1 << 18 and b"\0" not in sample else b""
    match = from_bytes(whole_lines or sample, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False).best()
    if match is None:
        raise InputError("this is not text in a usual encoding. Set data.encoding, or save the file as CSV UTF-8.")
    return match.encoding


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"the text is not {encoding}. Set data.encoding to the file's own, such as cp1252 or gb18030."
        ) from error


def _lines(file: TextIO, count: int) -> str:
    lines = []
    for line in islice(iter(partial(file.readline, MAX_LINE_CHARACTERS), ""), count):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters. Is this a table?")
        lines.append(line)
    return "".join(lines)


def _to_end_of_row(file: TextIO, text: str) -> str:
    """Read on while a quoted cell is open, but not far: a lone inch mark opens nothing."""
    if '"' in text and text.count('"') % 2:
        for _ in range(50):
            text += (line := _lines(file, 1))
            if line.count('"') % 2:
                break
    return text


def _separator_of(head: str) -> str:
    """The separator that gives the most numbers and dates. Commas come last, since they also mark decimals."""
    lines = [line[:5000] for line in head.split("\n") if line.strip()]
    lines = lines[:15] + lines[15:][-15:]

    def values(separator: str) -> tuple[int, int]:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
        split = [row for row in rows if len(row) > 1]
        return sum(cell_kind(cell) in (NUMBER, TIME) for row in split for cell in row), len(split)

    best = max("\t;|,", key=values)
    return best if values(best)[0] or values(" ")[0] <= len(lines) else " "


def _regular_block(text: str, first_line: int, separator: str) -> Block | None:
    """Arrow's parse of the text, if each line is one row and all have the same length."""
    if separator == " " or ('"' in text and f'{separator} "' in text):
        return None
    width = len(next(csv.reader([text[: text.find("\n")]], delimiter=separator), []))
    if not 1 < width <= MAX_COLUMNS:
        return None
    names, data = [str(position) for position in range(width)], text.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if '"' in text and table.num_rows != text.count("\n") + (text[-1] != "\n"):
        return None
    return Block([column.combine_chunks() for column in table.columns], np.arange(table.num_rows) + first_line)


def _ragged_rows(text: str, first_line: int, separator: str) -> Iterator[tuple[list[str], int]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for row in reader:
            spanned = first_line + reader.line_num - line
            if spanned > 1 and any(cell.count("\n") > 1 and cell.count(separator) >= spanned > 2 for cell in row[-1:]):
                raise csv.Error
            yield row, line
            line += spanned
    except csv.Error:
        raise InputError(f"line {line}: a quote is opened and never closed. Remove it, or close it.") from None


def _text_blocks(path: Path, encoding: str, separator: str) -> Iterator[Block]:
    with _opened(path, encoding) as file:
        text, line = _lines(file, HEAD_ROWS).removeprefix("\ufeff"), 1
        while text := _to_end_of_row(file, text):
            if line > 1 and (block := _regular_block(text, line, separator)):
                yield block
                line += len(block.lines)
            else:
                rows = _ragged_rows(text, line, separator)
                while some := list(islice(rows, BLOCK_ROWS)):
                    yield _block([row for row, _ in some], [number for _, number in some], None)
                line += text.count("\n")
            text = file.read(BLOCK_CHARACTERS) + _lines(file, 1)


def text_grid(path: Path, encoding: str | None) -> Grid:
    encoding = encoding or _encoding_of(path)
    with _opened(path, encoding) as file:
        head = _lines(file, HEAD_ROWS)
    if head.lstrip("\ufeff \n").lower().startswith(("<html", "<!doctype", "<?xml", "<table", "%pdf", '{"', "[{")):
        raise InputError("this is a web page or document, not a table. Open it and save it as CSV or xlsx.")
    separator = _separator_of(head)
    return Grid(partial(_text_blocks, path, encoding, separator), separator=separator, encoding=encoding)


def _cell_text(value: Any) -> str:
    """A workbook's value as ISO text. Excel keeps time as a fraction of a day, so it is rounded to the second."""
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date.min, value) - dt.datetime.min
    elif isinstance(value, dt.datetime) and value < dt.datetime(1900, 1, 3):
        value -= dt.datetime(1899, 12, 31)
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, dt.datetime):
        return (value + dt.timedelta(milliseconds=500)).isoformat(" ", "seconds")
    return "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)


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


def _sheet_blocks(read_rows: Callable[[], Iterable[Sequence[Any]]]) -> Iterator[Block]:
    rows, line, size = iter(read_rows()), 1, HEAD_ROWS
    while True:
        with decoding("a workbook"):
            cells = [[_cell_text(value) for value in row[:MAX_COLUMNS]] for row in islice(rows, size)]
        if not cells:
            return
        yield _block(cells, range(line, line + len(cells)), "")
        line, size = line + len(cells), BLOCK_ROWS


def xlsx_grids(path: Path) -> list[Grid]:
    import openpyxl

    with decoding("a workbook"):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"unpacks to over the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB. Save it as CSV.")
        sheets = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # Exporters often declare a wrong size.
    return [Grid(partial(_sheet_blocks, partial(sheet.iter_rows, values_only=True)), sheet.title) for sheet in sheets]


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

    return [Grid(partial(_sheet_blocks, partial(rows, sheet)), sheet.name) for sheet in book.sheets()]
