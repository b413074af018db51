"""A file as blocks of cells, before anything is known about headers or types."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from hvacbench.common import InputError

MAX_COLUMNS = 5000

HEAD_ROWS = 400
"""The first block is this small, since the header is looked for in it."""

BLOCK_ROWS = 10_000


@dataclass(frozen=True)
class Block:
    """Columns of cells, and each row's line in the file. A null is a cell that its line stops short of."""

    columns: list[pa.ChunkedArray]
    lines: np.ndarray

    def take(self, rows: np.ndarray) -> "Block":
        return Block([column.take(rows) for column in self.columns], self.lines[rows])

    def rows(self) -> list[tuple[str | None, ...]]:
        return list(zip(*(column.cast(pa.string()).to_pylist() for column in self.columns), strict=True))


@dataclass(frozen=True)
class Grid:
    """`blocks` starts from the top on each call. It may give floats for the columns whose positions it is passed."""

    blocks: Callable[[Collection[int]], Iterator[Block]]
    sheet: str | None = None
    separator: str = ""
    encoding: str = "utf-8"
    days_from_1904: bool = False
    """Whether a workbook counts its dates as Excel for Mac once did."""


def block_of(rows: Sequence[Sequence[str]], lines: Sequence[int], padding: str | None) -> Block:
    if (width := max(map(len, rows))) > MAX_COLUMNS:
        raise InputError(f"a row has {width:,} cells, and the limit is {MAX_COLUMNS:,}. Export fewer points.")
    columns = [pa.chunked_array([column], pa.string()) for column in zip_longest(*rows, fillvalue=padding)]
    return Block(columns or [pa.chunked_array([[""] * len(rows)])], np.array(lines))
