"""CSV files that keep every digit, open correctly in Excel and never hold a formula."""

import codecs
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.arrays import IntArray
from hvacbench.common import in_threads, replacing

CHUNK_ROWS = 100_000
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
NEEDS_QUOTES = '",;\t\r\n'
SIGNED_NUMBER = r"^\s*[+-]+[\d.,\s]*([eE][+-]?\d+)?%?\s*$"
_FORMULA_STARTS = np.isin(np.arange(256), list(b"=+-@ \f"))


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write the frame without its index. A missing value is an empty cell."""
    write_csv_chunks([frame], path)


def write_csv_chunks(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    """Write frames with the same columns one under another, holding a few at a time.

    Excel reads UTF-8 only after a byte-order mark, which other programs take for part of the first header. So the
    mark is written only when the file is not pure ASCII, and that is known only after the last chunk.
    """
    with replacing(path) as scratch:
        is_ascii = True
        with scratch.open("wb") as file:
            for lines in in_threads(_lines, _parts(chunks)):
                is_ascii &= lines.isascii()
                file.write(lines)
        if not is_ascii:
            with replacing(scratch) as marked, marked.open("wb") as file, scratch.open("rb") as body:
                file.write(codecs.BOM_UTF8)
                shutil.copyfileobj(body, file)


def _parts(chunks: Iterable[pd.DataFrame]) -> Iterator[list[pd.Series]]:
    """The columns of the header, and then of each stretch of rows."""
    for index, chunk in enumerate(chunks):
        if index == 0:
            yield [pd.Series([name], dtype="str") for name in chunk.columns.astype("str")]
        for start in range(0, len(chunk), CHUNK_ROWS):
            yield [column for _, column in chunk.iloc[start : start + CHUNK_ROWS].items()]


def _lines(columns: list[pd.Series]) -> bytes:
    *fields, last = map(_fields, columns)
    ended = pc.binary_join_element_wise(last, "", "\n", null_handling="replace")
    return _content(pc.binary_join_element_wise(*fields, ended, ",", null_handling="replace"))[0]


def _content(text: pa.StringArray) -> tuple[bytes, IntArray]:
    """All the cells' bytes, and where each cell starts among them."""
    _, offsets, cells = text.buffers()
    ends = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return cells[ends[0] : ends[-1]].to_pybytes(), ends[:-1] - ends[0]


def _as_strings(column: pd.Series) -> pa.StringArray:
    cells = pa.array(column, from_pandas=True).cast(pa.string())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _fields(column: pd.Series) -> pa.StringArray:
    """Arrow writes the shortest digits that read back as the same number, many times faster than pandas."""
    if column.dtype.kind in "iuf":
        return _as_strings(column)
    if column.dtype.kind == "b":
        return pc.if_else(pa.array(column), "True", "False")
    if pd.api.types.is_datetime64_dtype(column):
        seconds = column.dt.as_unit("s")
        return _as_strings(seconds if (seconds == column).sum() == column.count() else column)
    return _as_text(_as_strings(column.astype("str")))


def _formulas(text: pa.StringArray) -> pa.BooleanArray:
    return pc.and_not(pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, SIGNED_NUMBER))


def _is_plain(text: pa.StringArray) -> bool:
    """True of most columns, and ten times as quick to see in their bytes as by matching each cell."""
    content, starts = _content(text)
    if any(mark in content for mark in NEEDS_QUOTES.encode()):
        return False
    doubtful = _FORMULA_STARTS[np.frombuffer(content, np.uint8)[starts[starts < len(content)]]]
    return not (doubtful.any() and pc.any(_formulas(text.take(np.flatnonzero(doubtful)))).as_py())


def _as_text(text: pa.StringArray) -> pa.StringArray:
    """Quoted where CSV needs it, and behind an apostrophe where a spreadsheet would evaluate it."""
    if _is_plain(text):
        return text
    text = pc.if_else(_formulas(text), pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, f"[{NEEDS_QUOTES}]"), quoted, text)
