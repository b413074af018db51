"""Stacks of cells as typed frames: one for stacked files, or one for each point of a long layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hvacbench.common import InputError, listing
from hvacbench.config import FileSettings
from hvacbench.quantities import known_unit
from hvacbench.reading.audit import STAMP, UNIT, Audit
from hvacbench.reading.cells import read_labels
from hvacbench.reading.columns import Cells, file_codes, read_column, read_time, stacked, take_rows
from hvacbench.reading.layouts import POINT, VALUE
from hvacbench.reading.names import as_operand, label_key, shown
from hvacbench.reading.sources import FILE_NAMES, Request, Stack, file_labels
from hvacbench.reading.stamps import Stamps


@dataclass(frozen=True)
class Part:
    """Rows that share their stamps."""

    name: str
    frame: pd.DataFrame
    units: dict[str, str]
    stamps: Stamps | None
    headers: dict[str, str]
    """The file's own name for each column."""

    def unit_of(self, rows: pd.DataFrame) -> str | None:
        """The unit that a column of units gives these rows, which must all share it."""
        written = list(rows[UNIT].dropna().unique()) if UNIT in rows else []
        units = list(dict.fromkeys(known_unit(unit) or unit for unit in written))
        if len(units) > 1:
            raise InputError(
                f"data.keep: the rows of {self.name} are in different units ({listing(units)}), which cannot be mixed. "
                f'Choose one, as in keep: {as_operand(self.headers[UNIT])} == "{written[0]}"'
            )
        return units[0] if units else None


def labels_of(files: Sequence[Cells], name: str) -> pd.Series | None:
    """Each row's text in a column, or its source file; None if the files have no such column."""
    if any(name in cells.columns for cells in files):
        return read_labels(stacked(files, name))
    return pd.Series(pd.array(file_labels(files), "str").take(file_codes(files))) if name in FILE_NAMES else None


def _part(name: str, files: Sequence[Cells], request: Request, settings: FileSettings, audit: Audit) -> Part:
    columns, units = {}, {}
    for column, setting in request.names.items():
        if any(column in cells.columns for cells in files):
            role = request.roles.get(column, "either")
            try:
                columns[column], units[column] = read_column(files, column, role, setting, settings, audit)
            except InputError as error:
                if request.unreadable is None or column == next(iter(request.names)):
                    raise
                request.unreadable[column] = str(error).removeprefix(f"{setting}: ").rstrip(".")
            for cells in files:
                cells.columns.pop(column, None)  # Free the text as soon as it is read.
        elif column in FILE_NAMES:
            columns[column] = labels_of(files, column)
    if (row_units := labels_of(files, UNIT)) is not None:
        columns[UNIT] = row_units
    headers = {key: cells.sheet.layout.names[at] for cells in files[::-1] for key, at in cells.positions.items()}
    return Part(name, pd.DataFrame(columns, copy=False), {key: u for key, u in units.items() if u}, None, headers)


def _stamps(files: Sequence[Cells], settings: FileSettings, audit: Audit) -> Stamps | None:
    keys = [[key for key in cells.positions if key.startswith(STAMP)] for cells in files]
    if any(own != keys[0] for own in keys):
        raise InputError("data.time: some files have date and time in one column, and some in two. Make them alike.")
    if not keys[0]:
        return None
    series = file_codes(files)
    for name in files[0].columns.keys() & {settings.group, POINT}:
        series = pd.factorize(series * len(series) + pd.factorize(stacked(files, name).to_pandas())[0])[0]
    stamps = read_time(files, keys[0], settings, series)
    audit.findings += stamps.findings
    return stamps


def _stack_parts(stack: Stack, request: Request, settings: FileSettings, audit: Audit) -> Iterator[Part]:
    """In a long layout, the file's other columns go with the first point."""
    stamps = _stamps(stack.files, settings, audit)

    def timed(part: Part, rows: np.ndarray | slice) -> Part:
        frame = part.frame.assign(**{STAMP: stamps.time.array[rows]}) if stamps else part.frame
        return replace(part, frame=frame, stamps=stamps)

    if not stack.points:
        yield timed(_part(stack.name, stack.files, request, settings, audit), slice(None))
        return
    labels = read_labels(stacked(stack.files, POINT))
    rows_of = {label_key(str(label)): rows for label, rows in labels.groupby(labels).indices.items()}
    audit.dropped["other points"] += len(labels)
    for index, (name, label) in enumerate(stack.points.items()):
        if (rows := rows_of.get(label_key(label))) is None:
            raise InputError(f"{request.names[name]}: these rows of {stack.name} have no point {shown(label)}.")
        audit.dropped["other points"] -= len(rows)
        files = []
        for cells in take_rows(stack.files, rows):
            kept = {key: column for key, column in cells.columns.items() if not index or key in (settings.group, UNIT)}
            positions = {**cells.positions, name: cells.positions[VALUE]}
            files.append(replace(cells, positions=positions, columns=kept | {name: cells.columns[VALUE]}))
        yield timed(_part(shown(label), files, request, settings, audit), rows)


def typed_parts(stacks: Sequence[Stack], request: Request, settings: FileSettings, audit: Audit) -> list[Part]:
    """The parts, starting with the one that holds the request's first column."""
    parts = [part for stack in stacks for part in _stack_parts(stack, request, settings, audit)]
    main = next((name for name in request.names if any(name in part.frame for part in parts)), None)
    return sorted(parts, key=lambda part: main not in part.frame)
