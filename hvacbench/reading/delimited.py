"""CSV and its relatives as blocks of cells."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from hvacbench.common import InputError, encoding_of
from hvacbench.reading.cells import NUMBER, TIME, cell_kind
from hvacbench.reading.grids import BLOCK_ROWS, HEAD_ROWS, MAX_COLUMNS, Block, Grid, block_of

MAX_LINE_CHARACTERS = 1_000_000
BLOCK_CHARACTERS = 2_000_000
"""Two of Arrow's own blocks, which it can parse side by side. Larger ones only cost memory."""
SAMPLE_BYTES = 1 << 18
_NO_CELL_BREAK = re.compile(r"^[#%] +(?=[^\W\d])|(?<=\S) (?=[(\[]\D)", re.MULTILINE)
"""Where spaces part the cells: the comment mark that MATLAB or NumPy puts before a header, and the gap in `T (C)`."""


def _encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
    if len(sample) == SAMPLE_BYTES and b"\0" not in sample:  # End on a whole character. UTF-16 already does.
        sample = sample[: sample.rfind(b"\n") + 1]
    if (encoding := encoding_of(sample)) is None:
        raise InputError(
            "this is not text in a usual encoding. Set data.encoding, or save the file as CSV UTF-8.", "data.encoding"
        )
    return encoding


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError as error:
        raise InputError(
            f"the text is not {encoding}. Set data.encoding to the file's own, such as cp1252 or gb18030.",
            "data.encoding",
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
        cells = (cell for row in split for cell in row if "\t" not in cell.strip())
        return sum(cell_kind(cell) in (NUMBER, TIME) for cell in cells), len(split)

    best = max("\t;|,", key=values)
    return best if values(best)[0] or values(" ")[0] <= len(lines) else " "


def _regular_block(text: str, first_line: int, separator: str, numeric: Collection[int]) -> Block | None:
    """Arrow's parse of the text, if each line is one row and all have the same length.

    The `numeric` columns go straight to floats, which is much the quickest way, and must be blank or plain numbers.
    """
    if separator == " " or ('"' in text and f'{separator} "' in text):
        return None
    width = len(next(csv.reader([text[: text.find("\n")]], delimiter=separator), []))
    if not 1 < width <= MAX_COLUMNS:
        return None
    types = {str(at): pa.float64() if at in numeric else pa.string() for at in range(width)}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=list(types)),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if '"' in text and table.num_rows != text.count("\n") + (text[-1] != "\n"):
        return None
    return Block(table.columns, np.arange(table.num_rows) + first_line)


def _swallows_row(cell: str, separator: str) -> bool:
    """Whether a cell of several lines holds what looks like a row of readings."""
    rows = (line.split(separator) for line in cell.split("\n")[1:5])
    return any(sum(cell_kind(part) in (NUMBER, TIME) for part in row) >= max(2, len(row) / 2) for row in rows)


def _ragged_rows(text: str, first_line: int, separator: str) -> Iterator[tuple[list[str], int]]:
    text = _NO_CELL_BREAK.sub("", text) if separator == " " else text
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for row in reader:
            spanned = first_line + reader.line_num - line
            if spanned > 1 and any(_swallows_row(cell, separator) for cell in row):
                raise csv.Error
            yield row, line
            line += spanned
    except csv.Error:
        raise InputError(f"line {line}: a quote is opened and never closed. Remove it, or close it.") from None


def _text_blocks(path: Path, encoding: str, separator: str, numeric: Collection[int]) -> Iterator[Block]:
    with _opened(path, encoding) as file:
        text, line = _lines(file, HEAD_ROWS).removeprefix("\ufeff"), 1
        while text := _to_end_of_row(file, text):
            block = _regular_block(text, line, separator, numeric) if line > 1 else None
            if line > 1 and numeric and not block:
                block, numeric = _regular_block(text, line, separator, ()), ()
            if block:
                yield block
                line += len(block.lines)
            else:
                rows = _ragged_rows(text, line, separator)
                while some := list(islice(rows, BLOCK_ROWS)):
                    yield block_of([row for row, _ in some], [number for _, number in some], None)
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
