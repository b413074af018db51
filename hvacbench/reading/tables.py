"""Described tables: one for files that are stacked, or one for each point of a long layout."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from hvacbench.common import InputError, listing
from hvacbench.config import FileSettings
from hvacbench.quantities import convertible, known_unit, unit_in_name
from hvacbench.reading.audit import Audit
from hvacbench.reading.cells import read_labels
from hvacbench.reading.columns import (
    FLAGS,
    Column,
    RowUnits,
    Succession,
    column_kind,
    converted,
    in_one_unit,
    is_one_quantity,
    read_column,
)
from hvacbench.reading.intervals import Timing
from hvacbench.reading.layouts import POINT, VALUE
from hvacbench.reading.names import as_operand, label_key, shown
from hvacbench.reading.sources import FILE_NAMES, UNIT, Request, Stack, file_labels, read_stacks
from hvacbench.reading.stacks import Cells, cell_at, file_codes, stacked, take_rows
from hvacbench.reading.timing import read_times


@dataclass(frozen=True)
class Table:
    """Rows that share their stamps.

    Attributes
    ----------
    name : its file, or its point, as messages call it
    frame : floats or labels under the names that were asked for, and any of STAMP, START and END
    columns : what each of those names is
    timing : what the stamps mean; None if there are none
    headers : the file's own name for each column
    simulated : whether it carries the label of the project's own simulators
    """

    name: str
    frame: pd.DataFrame
    columns: dict[str, Column]
    timing: Timing | None
    headers: dict[str, str]
    simulated: bool = False

    @property
    def open_units(self) -> dict[str, str]:
        """Columns whose rows are still in several units, each with the frame's column of those."""
        return {key.removeprefix(UNIT): key for key in self.frame if key.startswith(UNIT)}

    def with_units_settled(self, chosen: np.ndarray | slice, request: Request, group: str | None) -> "Table":
        """The table without the rows in another unit than the `chosen` rows, which must all share theirs."""
        table = self
        for name, key in self.open_units.items():
            labels = self.frame[key][chosen].dropna().unique()
            if len(units := list(dict.fromkeys(map(_unit_of, labels)))) > 1:
                raise InputError(
                    f"data.keep: the rows of {self.name} are in different units ({listing(units)}), which cannot be "
                    f'mixed. Choose one, as in keep: {as_operand(self.headers[key])} == "{labels[0]}"'
                )
            frame = table.frame[table.frame[key].isin(labels) | table.frame[key].isna()].drop(columns=key)
            written, succession = next(iter(units), None), Succession.of(frame, group)
            frame[name], column = _described(frame[name], written, self.headers[name], request, succession, self.name)
            table = replace(table, frame=frame, columns=table.columns | {name: column})
        return table


def _unit_of(label: str) -> str:
    return known_unit(label) or label


def _labels(files: Sequence[Cells], name: str) -> pd.Series | None:
    """Each row's text in a column, or its source file; None if the files have no such column."""
    if any(name in cells.columns for cells in files):
        return read_labels(stacked(files, name))
    return pd.Series(pd.array(file_labels(files), "str").take(file_codes(files))) if name in FILE_NAMES else None


def _described(
    values: pd.Series, written: str | None, header: str, request: Request, succession: Succession | None, source: str
) -> tuple[pd.Series, Column]:
    """The config overrules the file. A model's precedent overrules both, and the values are converted to its unit."""
    name = str(values.name)
    known = request.precedent.columns.get(name) if request.precedent else None
    unit = request.units.get(name) or written or unit_in_name(name) if values.dtype.kind == "f" else None
    if known and known.unit:
        unit, learned = known.unit, known_unit(known.unit)
        if learned and written and known_unit(written) not in (learned, known.written, None):
            if not convertible(written, learned):
                raise InputError(
                    f'{source}: "{name}" is in {written}, but the training rows are in {learned}. Convert it.'
                )
            values = pd.Series(converted(values.to_numpy(), name, written, learned), values.index, name=name)
    kind = request.kinds.get(name) or ("state" if request.read_as.get(name) == "category" else known and known.kind)
    return values, Column(unit, kind or column_kind(values, unit, succession, header), written)


def _written_unit(
    frame: pd.DataFrame, name: str, units: RowUnits, files: Sequence[Cells], request: Request, group: str | None
) -> str | None:
    """The column's one unit, to which its values in `frame` are converted. Or none yet, if a filter may choose it."""
    if (labels := _labels(files, UNIT + name)) is not None:
        by_row = labels.map({label: _unit_of(label) for label in labels.dropna().unique()})
        units = dict(by_row.groupby(by_row, sort=False).indices) or units
    if len(units) < 2:
        return next(iter(units), None)
    is_filtered = any(
        cells.positions.get(UNIT + name, -1) == cells.positions.get(own) for cells in files for own in request.filtered
    )
    if not is_filtered and is_one_quantity(units, frame, group):
        known = request.precedent.columns.get(name) if request.precedent else None
        preferred = [known.unit if known else None, request.units.get(name), unit_in_name(name)]
        frame[name], unit = in_one_unit(frame[name].to_numpy(), name, units, preferred)
        return known_unit(unit)
    if labels is not None:
        frame[UNIT + name] = labels
        return None
    first, second, *_ = sorted(units, key=lambda unit: np.arange(len(frame))[units[unit]][0])
    place = cell_at(files, [name], np.arange(len(frame))[units[second]][0])
    raise InputError(
        f"{request.names[name]}: {place} is in {second or 'no unit'}, but earlier values are in {first or 'no unit'}. "
        "Use one unit; if each row is a different point, name the points themselves as columns."
    )


def _is_simulated(cells: Cells) -> bool:
    layout = cells.sheet.layout
    return any(
        label_key(row[at]) == "simulated" for at in layout.headers.matches("source")[:1] for row in layout.sample
    )


def table_of(
    name: str,
    files: Sequence[Cells],
    times: tuple[pd.DataFrame, Timing] | None,
    request: Request,
    settings: FileSettings,
    audit: Audit,
) -> Table:
    """The wanted columns that these files have, read and described."""
    headers = {key: cells.header(key) for cells in files[::-1] for key in cells.positions}
    values, units = {}, dict[str, RowUnits]()

    def give_up_on(column: str, error: InputError) -> None:
        if request.unreadable is None or column == next(iter(request.names)):
            raise error
        request.unreadable[column] = str(error).removeprefix(f"{request.names[column]}: ").rstrip(".")

    for column, setting in request.names.items():
        if any(column in cells.columns for cells in files):
            try:
                read_as = request.read_as.get(column, "either")
                values[column], units[column] = read_column(files, column, read_as, setting, settings, audit)
            except InputError as error:
                give_up_on(column, error)
            for cells in files if len(units.get(column, ())) < 2 else ():
                cells.columns.pop(column, None)  # Free the text as soon as it is read.
        elif column in FILE_NAMES:
            values[column], units[column] = _labels(files, column), {}
    rows = pd.RangeIndex(sum(len(cells.lines) for cells in files))
    frame = pd.DataFrame(
        values | ({key: own.array for key, own in times[0].items()} if times else {}), rows, copy=False
    )
    succession, columns = Succession.of(frame, settings.group), {}
    for column in values:
        try:
            written = _written_unit(frame, column, units[column], files, request, settings.group)
        except InputError as error:
            give_up_on(column, error)
            del frame[column]
            continue
        read = frame[column]
        described, columns[column] = _described(read, written, headers.get(column, ""), request, succession, name)
        if described is not read:
            frame[column] = described
    return Table(name, frame, columns, times[1] if times else None, headers, any(map(_is_simulated, files)))


def _point_cells(cells: Cells, name: str, label: str, with_others: bool, group: str | None) -> Cells:
    """One point's rows, as if its values had a column of their own, headed by its label."""
    keys = {key + VALUE: key + name for key in ("", FLAGS, UNIT) if key + VALUE in cells.columns}
    kept = {key: column for key, column in cells.columns.items() if with_others or key == group}
    layout, at = cells.sheet.layout, cells.positions[VALUE]
    units = [*layout.units[:at], layout.units[at] or unit_in_name(label), *layout.units[at + 1 :]]
    return replace(
        cells,
        sheet=replace(cells.sheet, layout=replace(layout, units=units)),
        positions={**cells.positions, **{own: cells.positions[key] for key, own in keys.items()}},
        columns=kept | {own: cells.columns[key] for key, own in keys.items()},
    )


def _holds(stack: Stack, name: str) -> bool:
    return name in stack.points or any(name in cells.columns for cells in stack.files)


def _stack_tables(
    stack: Stack, is_main: bool, request: Request, settings: FileSettings, audit: Audit
) -> Iterator[Table]:
    """In a long layout, the file's other columns go with the first point."""
    times = read_times(stack.files, settings, audit, request.precedent, is_main)
    if not stack.points:
        yield table_of(stack.name, stack.files, times, request, settings, audit)
        return
    labels = read_labels(stacked(stack.files, POINT))
    rows_of = {label_key(str(label)): rows for label, rows in labels.groupby(labels).indices.items()}
    audit.dropped["other points"] += len(labels)
    for index, (name, label) in enumerate(stack.points.items()):
        if (rows := rows_of.get(label_key(label))) is None:
            raise InputError(f"{request.names[name]}: these rows of {stack.name} have no point {shown(label)}.")
        audit.dropped["other points"] -= len(rows)
        files = [_point_cells(cells, name, label, not index, settings.group) for cells in take_rows(stack.files, rows)]
        yield table_of(shown(label), files, times and (times[0].iloc[rows], times[1]), request, settings, audit)


def _tables(stacks: Sequence[Stack], request: Request, settings: FileSettings, audit: Audit) -> list[Table]:
    main = next((name for name in request.names if any(_holds(stack, name) for stack in stacks)), "")
    stacks = sorted(stacks, key=lambda stack: not _holds(stack, main))
    tables = [
        table for at, stack in enumerate(stacks) for table in _stack_tables(stack, not at, request, settings, audit)
    ]
    return sorted(tables, key=lambda table: main not in table.frame)


def read_tables(request: Request, settings: FileSettings, audit: Audit) -> list[Table]:
    """The tables that hold the wanted columns, starting with the one that holds the first."""
    return _tables(read_stacks(request, settings, audit), request, settings, audit)


def _site_tables(
    site: str,
    stacks: Sequence[tuple[Stack, dict[str, np.ndarray] | None]],
    request: Request,
    settings: FileSettings,
    audit: Audit,
) -> list[Table]:
    own = []
    for stack, by_site in stacks:
        everything = np.arange(sum(len(cells.lines) for cells in stack.files) if by_site is None else 0)
        chosen = everything if by_site is None else by_site.get(label_key(site), everything)
        if not len(chosen):
            raise InputError(f'data.path: {stack.name} has no rows of "{site}". Add them.')
        own.append(replace(stack, files=take_rows(stack.files, chosen)))
        audit.read += len(chosen)
    return _tables(own, request, settings, audit)


def read_sites(request: Request, settings: FileSettings, column: str) -> dict[str, Callable[[Audit], list[Table]]]:
    """For each value of `column`, a function that gives the tables of its rows alone. The files are read once.

    One site's bad cell fails only that site. Files without the column, such as the weather, serve every site.
    """
    wider = replace(request, names={**request.names, column: "--split-by"}, keys=(settings.group, column))
    stacks, sites = [], dict[str, str]()
    for stack in read_stacks(wider, settings, Audit()):
        is_main = _holds(stack, next(iter(request.names)))
        labels = _labels(stack.files, column) if is_main or column in stack.files[0].columns else None
        found = {} if labels is None else pd.Series(labels).groupby(labels, sort=False).indices
        stacks.append((stack, None if labels is None else {label_key(str(site)): own for site, own in found.items()}))
        sites |= {label_key(str(site)): str(site) for site in found if is_main}
    if not sites:
        raise InputError(f'--split-by: "{column}" names no site on the rows of the target. Choose a column that does.')
    return {site: partial(_site_tables, site, stacks, request, settings) for site in sites.values()}
