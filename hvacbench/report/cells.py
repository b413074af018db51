"""Numbers, names and whole tables as the plain text that every format then escapes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.common import DIGITS, HUGE, UNDEFINED, decimals_for, number, printable
from hvacbench.report.document import Table

SIGNIFICANT = "significant"
"""In `Table.formats`, for a column of unlike quantities: each number gets its own decimals."""
WHOLE_ROWS = 120
"""A page shows a table of up to this many rows whole, and `PREVIEW_ROWS` of a longer one."""
PREVIEW_ROWS = 15
SHORT_ROWS = 50
"""A table whose length depends on the data is printed in the terminal up to this many rows."""


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _shared_decimals(values: list[Any]) -> int:
    """Decimals that suit a column's typical number, so that its points line up."""
    sizes = [abs(value) for value in values if is_number(value) and math.isfinite(value) and value]
    if all(size == round(size) for size in sizes):
        return 0
    return min(decimals_for(float(np.median(sizes))), DIGITS + 1)


def _cell(value: Any, spec: str | None, decimals: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not is_number(value):
        return UNDEFINED if pd.isna(value) is True else printable(value)
    if not math.isfinite(value):
        return UNDEFINED
    if spec == SIGNIFICANT or (spec and abs(value) >= HUGE):
        return number(value)
    if spec:
        return format(round(value) if spec.endswith("d") else value, spec)
    loses_digits = 0 < abs(value) < 10 ** (1 - decimals) and value != round(value, decimals)
    return number(value, 3) if loses_digits or abs(value) >= HUGE else f"{value:z,.{decimals}f}"


def _times(column: pd.Series) -> list[str]:
    """Local clock times, no finer than the column needs."""
    known = column.dropna().dt
    needs = {"%Y-%m-%d %H:%M:%S": known.second, "%Y-%m-%d %H:%M": known.hour + known.minute, "%Y-%m-%d": known.day - 1}
    spec = next((spec for spec, parts in needs.items() if parts.any()), "%Y-%m" if column.nunique() > 1 else "%Y-%m-%d")
    return column.dt.strftime(spec).fillna(UNDEFINED).tolist()


@dataclass(frozen=True)
class Column:
    header: str
    cells: list[str]
    numeric: bool


def _column(name: str, column: pd.Series, spec: str | None) -> Column:
    if pd.api.types.is_datetime64_any_dtype(column):
        return Column(printable(name), _times(column), numeric=False)
    values = column.tolist()
    if pd.api.types.is_integer_dtype(column):
        spec = spec or (",d" if (column.abs() >= 10_000).any() else "d")  # A year takes no comma.
    decimals = _shared_decimals(values)
    numeric = any(is_number(value) and value == value for value in values) or pd.api.types.is_float_dtype(column)
    return Column(printable(name), [_cell(value, spec, decimals) for value in values], numeric)


@dataclass(frozen=True)
class Cells:
    """A table as people read it. `note` also says when rows were left out."""

    title: str
    columns: list[Column]
    note: str

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def note_for(table: Table, shown: int) -> str:
    """The table's note, and where to find the rest if only its first `shown` rows are given."""
    rows = len(table.frame)
    cut = f"The first {shown:,} of {rows:,} rows; all are in {table.csv_path}." if shown < rows else ""
    return printable(f"{table.note} {cut}".strip())


def cells_of(table: Table) -> Cells:
    frame = table.frame if len(table.frame) <= WHOLE_ROWS else table.frame.head(PREVIEW_ROWS)
    columns = [_column(name, column, table.formats.get(name)) for name, column in frame.items()]
    return Cells(printable(table.title), columns, note_for(table, len(frame)))


def frame_of(columns: Iterable[tuple[str, Any]]) -> pd.DataFrame:
    """A frame from headers and their values, by position. A user's column may share a header with one of ours."""
    return pd.concat([pd.Series(values, name=header).reset_index(drop=True) for header, values in columns], axis=1)
