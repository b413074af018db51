"""CSV files that keep every digit, open correctly in Excel and never hold a formula."""

import codecs
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.common import replacing

CHUNK_ROWS = 100_000
FORMULA = r"^(\s*[=+\-@]|[\t\r])"
NEEDS_QUOTES = r'[",;\t\r\n]'
SIGNED_NUMBER = r"^\s*[+-]+[\d.,\s]*([eE][+-]?\d+)?%?\s*$"


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write the frame without its index. A missing value is an empty cell."""
    write_csv_chunks([frame], path)


def write_csv_chunks(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    """Write frames with the same columns one under another, holding one at a time.

    Excel reads UTF-8 only after a byte-order mark, which other programs take for part of the first header. So the
    mark is written only when the file is not pure ASCII, and that is known only after the last chunk.
    """
    # The scratch file is opened first: on Windows, `tempfile` retries almost for ever where it may not write.
    with replacing(path) as scratch, scratch.open("wb") as file, tempfile.TemporaryFile(dir=scratch.parent) as body:
        is_ascii = True
        for lines in _all_lines(chunks):
            is_ascii &= lines.isascii()
            body.write(lines)
        body.seek(0)
        file.write(b"" if is_ascii else codecs.BOM_UTF8)
        shutil.copyfileobj(body, file)


def _all_lines(chunks: Iterable[pd.DataFrame]) -> Iterable[bytes]:
    for index, chunk in enumerate(chunks):
        if index == 0:
            yield (",".join(_as_text(pd.Series(chunk.columns)).to_pylist()) + "\n").encode()
        for start in range(0, len(chunk), CHUNK_ROWS):
            fields = [_fields(column) for _, column in chunk.iloc[start : start + CHUNK_ROWS].items()]
            lines = pc.binary_join_element_wise(*fields, ",", null_handling="replace")
            yield ("\n".join(lines.to_pylist()) + "\n").encode()


def _fields(column: pd.Series) -> pa.Array:
    """Arrow writes the shortest digits that read back as the same number, many times faster than pandas."""
    if column.dtype.kind in "iuf":
        return pa.array(column, from_pandas=True).cast(pa.string())
    if pd.api.types.is_datetime64_dtype(column):
        seconds = column.dt.as_unit("s")
        return pa.array(seconds if (seconds == column).sum() == column.count() else column).cast(pa.string())
    return _as_text(column)


def _as_text(column: pd.Series) -> pa.Array:
    """Quoted where CSV needs it, and behind an apostrophe where a spreadsheet would evaluate it."""
    text = pa.array(column.astype("str"), from_pandas=True).cast(pa.string())
    if not pc.any(pc.match_substring_regex(text, f"{FORMULA}|{NEEDS_QUOTES}")).as_py():
        return text
    formula = pc.and_not(pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, SIGNED_NUMBER))
    text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, NEEDS_QUOTES), quoted, text)
