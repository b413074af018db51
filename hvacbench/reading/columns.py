"""The one description of a column: its values, its unit and its kind. Nothing above this part looks at a name again."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import InputError, counted
from hvacbench.config import FileSettings
from hvacbench.quantities import Changes, Kind, adds_up, convert, convertible, kind_of, known_unit, unit_in_name
from hvacbench.reading.audit import Audit
from hvacbench.reading.cells import Numbers, has_packed_codes, read_labels, read_numbers
from hvacbench.reading.intervals import DAY, STAMP
from hvacbench.reading.names import calendar_name, label_key, name_words
from hvacbench.reading.quality import LARGEST, too_large, without_codes, without_flagged
from hvacbench.reading.stacks import Cells, cell_at, refuse_formulas, stacked
from hvacbench.reading.zones import instants, wall_clock

ReadAs = Literal["number", "label", "category", "either"]
"""A category is read as numbers only if every cell is one; `either` is whatever most of its cells are."""
RowUnits = dict[str, IntArray | slice]
"""Each unit that a column is written in, with its rows."""
FLAGS = "<flags>"
"""Before a column's name, this names the status column that speaks for it."""
JUDGED_ROWS = 50_000
_DIFFERENCE = re.compile(r"Δ|δ|delta|diff|(?<![a-z])(dt|range|approach|lift|rise|drop)(?![a-z])|superheat|subcool|温差")
_COLDEST_KELVIN = 150


@dataclass(frozen=True)
class Column:
    """What a column's numbers are. Its bad readings are NaN, and its table's `Timing` gives each row's interval.

    Attributes
    ----------
    unit : that of its values, or a mere label such as `people`
    kind : rate, amount, total or state; None if nothing settles it
    written : the unit that the file gives it, which `data.units` may overrule
    """

    unit: str | None = None
    kind: Kind | None = None
    written: str | None = None


@dataclass(frozen=True)
class Precedent:
    """How a model's training rows were described, so that later rows come to mean the same.

    Attributes
    ----------
    columns : those that were read or derived
    ends, step : as in `Timing`, for rows that do not show their own
    zone : the name of the stamps' zone; empty if they had none, and None if that was not recorded
    calendar_on_stamps : whether calendar inputs come from the stamp, even where it closes its interval
    """

    columns: Mapping[str, Column]
    ends: bool | None = None
    step: int = 0
    zone: str | None = None
    calendar_on_stamps: bool = False


@dataclass(frozen=True)
class Succession:
    """A table's first rows in time order, and the series of each. Rows that share a stamp are in different series."""

    rows: IntArray
    series: IntArray
    days: FloatArray
    """The local time of each, in days."""

    @classmethod
    def of(cls, frame: pd.DataFrame, group: str | None) -> "Succession | None":
        if STAMP not in frame:
            return None
        head = frame.iloc[:JUDGED_ROWS]
        times = instants(head[STAMP])
        series = pd.factorize(head[group])[0] + 1 if group in head else np.zeros(len(head), int)
        if not (np.diff(times) > 0).all():
            series = series * len(head) + pd.Series(times).groupby([series, times]).cumcount().to_numpy()
        rows = np.lexsort((times, series))
        return cls(rows, series[rows], wall_clock(head[STAMP]).view(np.int64)[rows] / DAY)

    def changes(self, values: FloatArray) -> Changes:
        present = ~np.isnan(ordered := values[self.rows])
        readings, days, follows = ordered[present], self.days[present], np.diff(self.series[present]) == 0
        return Changes(readings[:-1][follows], readings[1:][follows], (np.ceil(days[:-1]) <= days[1:])[follows])


def column_kind(column: pd.Series, unit: str | None, succession: Succession | None, header: str = "") -> Kind | None:
    if column.dtype.kind != "f":
        return "state"
    name, values = str(column.name), column.to_numpy()
    changes = succession.changes(values) if succession and not calendar_name(name) else None
    return kind_of(name_words(f"{name} {header}"), unit, values, changes)


def converted(values: FloatArray, name: str, unit: str, to: str) -> FloatArray:
    """A difference of temperatures is known by its name, or in kelvin by its size."""
    is_small = known_unit(unit) == "K" and np.fmax.reduce(values, initial=0) < _COLDEST_KELVIN
    return convert(values, unit, to, difference=is_small or bool(_DIFFERENCE.search(name.casefold())))


def is_one_quantity(units: RowUnits, frame: pd.DataFrame, group: str | None) -> bool:
    """Whether rows in several units can be converted to one: not if they are different meters, such as gas and power.

    Those share stamps, or are amounts over the same period in units that differ by more than a prefix.
    """
    first, *others = units
    if not all(convertible(first, unit) for unit in others):
        return False
    if STAMP not in frame:
        return True
    keys = frame.filter([STAMP, group])
    if pd.concat([keys.iloc[rows].drop_duplicates() for rows in units.values()]).duplicated().mean() > 0.01:
        return False
    periods = sorted((keys[STAMP].iloc[rows].min(), keys[STAMP].iloc[rows].max()) for rows in units.values())
    overlap = any(later[0] < earlier[1] for earlier, later in pairwise(periods))
    return not (overlap and adds_up(first) and len({unit.lstrip("kMG") for unit in units}) > 1)


def in_one_unit(
    values: FloatArray, name: str, units: RowUnits, preferred: Sequence[str | None]
) -> tuple[FloatArray, str]:
    """The values in the first of the `preferred` units that they convert to, or else in the first of their own."""
    first = next(iter(units))
    unit, values = next((unit for unit in preferred if unit and convertible(first, unit)), first), values.copy()
    for own, rows in units.items():
        values[rows] = converted(values[rows], name, own, unit)
    return values, unit


def _is_text(
    stack: Sequence[Cells], name: str, read_as: ReadAs, values: np.ndarray, stray: np.ndarray, blanks: Collection[str]
) -> bool:
    """Whether numbers are the exception, both among the column's cells and among its distinct values."""
    if not stray.any():  # Alone, these words are a category's levels and not failed readings.
        return bool({"unknown", "none"} & set(map(label_key, blanks))) and bool(np.isnan(values).all())
    cells, numbers = stacked(stack, name), values[~np.isnan(values)]
    if read_as == "category" or not pc.any(pc.match_substring_regex(cells.filter(~stray), r"\d")).as_py():
        return True
    return 4 * len(numbers) < stray.sum() and len(np.unique(numbers)) <= max(2, len(pc.unique(cells.filter(stray))))


def _header_unit(cells: Cells, name: str) -> str | None:
    if (at := cells.positions.get(name)) is None or not len(cells.lines):
        return None
    return cells.sheet.layout.units[at] or unit_in_name(cells.header(name))


def _row_units(stack: Sequence[Cells], name: str, read: Sequence[Numbers]) -> RowUnits:
    """A cell's own unit comes before its header's. Among several, the readings that have none go under ``."""
    headers = [_header_unit(cells, name) for cells in stack]
    units = {unit for header, numbers in zip(headers, read, strict=True) for unit in numbers.units or [header] if unit}
    if len(units) < 2:
        return dict.fromkeys(units, slice(None))
    labels = []
    for header, numbers in zip(headers, read, strict=True):
        labels.append(
            np.full(len(numbers.values), next(iter(numbers.units)) if len(numbers.units) == 1 else header or "", object)
        )
        for unit, rows in numbers.units.items():
            labels[-1][rows] = unit
        labels[-1][np.isnan(numbers.values)] = None
    written = pd.Series(np.concatenate(labels))
    return dict(written.groupby(written, sort=False).indices)


def _refuse_doubts(stack: Sequence[Cells], name: str, setting: str, read: Sequence[Numbers]) -> None:
    for cells, numbers in zip(stack, read, strict=True):
        if numbers.in_doubt is not None:
            raise InputError(
                f"{setting}: {cell_at([cells], [name], numbers.in_doubt)} could have a decimal mark or a thousands "
                'mark. Set data.decimal to "," or "." to say which is the decimal mark.',
                "data.decimal",
            )


def _refuse_packed_codes(stack: Sequence[Cells], name: str, setting: str) -> None:
    for cells in (cells for cells in stack if cells.sheet.grid.separator == "," and name in cells.positions):
        if has_packed_codes(row[cells.positions[name]] for row in cells.sheet.layout.sample) and len(cells.lines):
            raise InputError(
                f"{setting}: {cell_at([cells], [name], 0)} looks like a scaled reading, then a quality code, as in "
                "NOAA's global hourly files. Use a file of plain values, such as NOAA's local climatological data. "
                'If the comma is a decimal mark, set data.decimal to ",".',
                "data.decimal",
            )


def read_column(
    stack: Sequence[Cells], name: str, read_as: ReadAs, setting: str, settings: FileSettings, audit: Audit
) -> tuple[pd.Series, RowUnits]:
    """The column as labels, or as floats with NaN for each bad reading. `setting` is the one that asked for it."""
    refuse_formulas(stack, name, setting)
    if read_as == "label":
        return read_labels(stacked(stack, name), settings.missing), {}
    read = [
        read_numbers(c.column(name), c.sheet.decimal_mark, c.sheet.grid.separator, settings.decimal, settings.missing)
        for c in stack
    ]
    values = np.concatenate([numbers.values for numbers in read]) if len(read) > 1 else read[0].values
    stray = np.concatenate([numbers.stray for numbers in read])
    blanks = sum((numbers.blanks for numbers in read), Counter[str]())
    if not settings.decimal:
        _refuse_packed_codes(stack, name, setting)
    if read_as != "number" and _is_text(stack, name, read_as, values, stray, blanks):
        return read_labels(stacked(stack, name), settings.missing), {}
    if stray.any():
        category = " If it is a category, list the column in data.categorical." * (setting == "data.inputs")
        others = f" Nor are {counted(stray.sum() - 1, 'other cell')}." if stray.sum() > 1 else ""
        raise InputError(
            f"{setting}: {cell_at(stack, [name], int(stray.argmax()))} is not a number.{others} "
            f"Correct it, or list it under data.missing if it means no data.{category}",
            "data.missing",
        )
    _refuse_doubts(stack, name, setting, read)
    if flagged := next((cells for cells in stack if FLAGS + name in cells.columns), None):
        values = without_flagged(values, stacked(stack, FLAGS + name), name, flagged.header(FLAGS + name), audit)
    values = without_codes(values, blanks, name, settings, audit)
    if (row := too_large(values)) is not None:
        raise InputError(
            f"{setting}: {cell_at(stack, [name], row)} is over the limit of {LARGEST:g} in size. "
            "Correct it, or list it under data.missing if it means no data.",
            "data.missing",
        )
    return pd.Series(values, copy=False), _row_units(stack, name, read)
