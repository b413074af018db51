"""Which file holds which column. Files that hold the same columns are stacked."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hvacbench.common import InputError, listing, located, suggest
from hvacbench.config import FileSettings, matching_files, split_pattern
from hvacbench.quantities import known_unit
from hvacbench.reading.audit import STAMP, UNIT, Audit
from hvacbench.reading.cells import NUMBER, TEXT, TIME, expects_points
from hvacbench.reading.columns import Cells, Role, read_cells
from hvacbench.reading.layouts import POINT, VALUE, find_points, tables_in
from hvacbench.reading.names import calendar_name, name_key
from hvacbench.reading.sheets import Sheet, open_sheet
from hvacbench.reading.time_columns import find_time_columns, largest_first

FILE_NAMES = ("file", "source_file")
"""What a config calls each row's source file."""
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".parquet"}


@dataclass(frozen=True)
class Request:
    """The columns wanted from the files, each with the setting that names it. The first is the main one."""

    names: Mapping[str, str]
    roles: Mapping[str, Role] = field(default_factory=dict)
    needs_time: str | None = None
    """What needs a time column, if anything."""
    keys: Collection[str | None] = ()
    """Columns that files may share without being stacked, such as the group."""
    unreadable: dict[str, str] | None = None
    """If given, a column other than the main one that cannot be read is put here, with why, and is no error."""
    mentioned: Mapping[str, str] = field(default_factory=dict)
    """Names that are not read but must exist: a misspelt one would leave the real column to be guessed at."""


@dataclass(frozen=True)
class Stack:
    """Cells from files with the same columns. In a long layout, `points` gives the label of each wanted name."""

    files: list[Cells]
    points: Mapping[str, str]

    @property
    def name(self) -> str:
        return listing((cells.sheet.name for cells in self.files), 1)


def _files_at(path: str) -> list[Path]:
    if Path(path).is_dir():
        found = [file for file in Path(path).rglob("*") if file.suffix.lower() in _TABLE_SUFFIXES and file.is_file()]
    else:
        found = matching_files(path)
    if found := [file for file in found if file == Path(path) or not file.name.startswith((".", "~$"))]:
        return sorted(found, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix()))
    folder, pattern = split_pattern(path)
    beside = [file.name for file in folder.iterdir() if file.is_file()] if folder.is_dir() else []
    hint = suggest(pattern, beside)
    remedy = hint if hint.startswith("Did") else "Correct the path, or point at a copy with --data PATH."
    raise InputError(f"data.path: no file at {path}. {remedy}")


def data_files(settings: FileSettings) -> dict[str, Path]:
    """The files, each under the part of its path that tells it from the others."""
    try:
        files = list(dict.fromkeys(file for path in settings.paths for file in _files_at(path)))
    except OSError as error:
        raise InputError(f"data.path: cannot look in {error.filename} ({error.strerror}). Correct the path.") from error
    try:
        root = Path(os.path.commonpath([file.parent for file in files]))
    except ValueError:  # They are on different drives.
        return {file.as_posix(): file for file in files}
    return {file.relative_to(root).as_posix(): file for file in files}


def open_sheets(settings: FileSettings, wanted: Collection[str]) -> list[Sheet]:
    wanted = [*wanted, *settings.time_columns]
    sheets = (open_sheet(path, name, settings, wanted) for name, path in data_files(settings).items())
    return [table for sheet in sheets for table in tables_in(sheet)]


def file_labels(files: Sequence[Cells]) -> list[str]:
    """Each file's path; or where all have one name, its folder alone."""
    paths = [Path(cells.sheet.name) for cells in files]
    by_folder = len(paths) > 1 and len({path.name for path in paths}) == 1
    return [(path.parent if by_folder else path).as_posix() for path in paths]


def comes_from_time(name: str, settings: FileSettings) -> bool:
    """Whether a name that is no column of values stands for the stamps, or for something worked out from them."""
    return bool(calendar_name(name)) or name == settings.time


def _column_position(sheet: Sheet, name: str, settings: FileSettings) -> int | None:
    """A column is also known as `stem.column`, and a file's only column of numbers by the file's stem."""
    layout, stem = sheet.layout, Path(sheet.name).stem
    at = layout.position(name)
    if at is None and name.lower().startswith(f"{stem.lower()}."):
        at = layout.position(name[len(stem) + 1 :])
    if at is None and name_key(name) == name_key(stem) and layout.kinds.count(NUMBER) == 1:
        at = layout.kinds.index(NUMBER)
    if at is not None and comes_from_time(name, settings) and name != settings.group:
        return None if layout.kinds[at] == TIME or name == settings.time else at
    return at


def column_positions(sheet: Sheet, names: Mapping[str, str], settings: FileSettings) -> dict[str, int]:
    positions = {}
    for name, setting in names.items():
        with located(f"{setting}: {sheet.name}"):
            if (at := _column_position(sheet, name, settings)) is not None:
                positions[name] = at
    return positions


def no_such_column(name: str, setting: str, sheets: Sequence[Sheet], points: Iterable[str] = ()) -> InputError:
    headers = list(dict.fromkeys(header for sheet in sheets for header in sheet.layout.names))
    remedy = suggest(name, [*headers, *points])
    if not all(sheet.layout.header_line for sheet in sheets):
        remedy = f"No header was found, so name columns by position (A or 1), or set data.header to its line. {remedy}"
    if not (encoding := sheets[0].grid.encoding).startswith("utf") and not "".join([name, *headers]).isascii():
        read = f" The headers were read as: {listing(headers, 30)}." if remedy.startswith("Did") else ""
        remedy += f"{read} If they look garbled, set data.encoding, such as shift_jis or cp1251, not {encoding}."
    return InputError(f'{setting}: no column "{name}" in {listing((sheet.name for sheet in sheets), 3)}. {remedy}')


def time_positions(sheet: Sheet, settings: FileSettings, sheets: Sequence[Sheet], why: str | None) -> dict[str, int]:
    """The named time columns, or else those found in the sheet, under the keys `<time>0`, `<time>1` and so on."""
    with located(f"data.time: {sheet.name}"):
        named = [sheet.layout.position(name) for name in settings.time_columns]
        absent = [name for name in settings.time_columns if all(s.layout.position(name) is None for s in sheets)]
    if absent:
        raise no_such_column(absent[0], "data.time", sheets)
    if not named and not why:
        return {}
    found = [at for at in named if at is not None] if named and None not in named else find_time_columns(sheet.layout)
    if not found:
        raise InputError(f"data.time: {why or 'every file'} needs a time column, and {sheet.name} shows none. Name it.")
    return {f"{STAMP}{index}": at for index, at in enumerate(largest_first(sheet.layout, found))}


def unit_column(sheet: Sheet, used: Collection[int]) -> int | None:
    """A column that gives each row's unit, beside a used column of numbers."""
    layout = sheet.layout
    beside = {at + side for at in used if layout.kinds[at] == NUMBER for side in (-1, 1)}
    for at, kind in enumerate(layout.kinds):
        if kind == TEXT and at in beside:
            cells = {row[at].strip() for row in layout.sample} - {""}
            if all(map(known_unit, cells)) and max(map(len, cells), default=0) > 1:
                return at
    return None


def _stackable(holdings: Mapping[int, set[str]], sheets: Sequence[Sheet]) -> list[list[int]]:
    """Sheets, by number, that hold the same wanted columns or some of them."""
    stacks: dict[int, list[int]] = {}
    for number in sorted(holdings, key=lambda number: -len(holdings[number])):
        first = next((first for first in stacks if holdings[first] & holdings[number]), number)
        if not holdings[number] <= holdings[first]:
            name, both = min(holdings[first] & holdings[number]), (sheets[first].name, sheets[number].name)
            raise InputError(
                f'data.path: "{name}" is in both {both[0]} and {both[1]}, whose other columns differ. '
                f'Say which is meant, as in "{Path(both[0]).stem}.{name}".'
            )
        stacks.setdefault(first, []).append(number)
    return [sorted(numbers) for numbers in stacks.values()]


def _note_reading(sheets: Sequence[Sheet], used: Collection[int], settings: FileSettings, audit: Audit) -> None:
    if unused := [sheet.name for at, sheet in enumerate(sheets) if at not in used]:
        audit.note("unused_file", f"Not read, for having none of the config's columns: {listing(unused)}.")
    for sheet in sheets[:3]:
        if not sheet.grid.encoding.startswith("utf") and not settings.encoding:
            message = f"{sheet.name} is not in UTF-8, and was read as {sheet.grid.encoding}."
            audit.note("encoding", f"{message} If any name or label looks garbled, set data.encoding.")
        if sheet.other_sheets:
            message = f'Only sheet "{sheet.grid.sheet}" of {sheet.name} was read, not {listing(sheet.other_sheets)}.'
            audit.note("other_sheets", f"{message} data.sheet chooses another.")


def read_stacks(request: Request, settings: FileSettings, audit: Audit) -> list[Stack]:
    """The cells of the wanted columns, from whichever files have them."""
    sheets = open_sheets(settings, request.names)
    positions = [column_positions(sheet, request.names, settings) for sheet in sheets]
    absent = [name for name in request.names if not any(name in own for own in positions) and name not in FILE_NAMES]
    sought = [name for name in absent if not comes_from_time(name, settings)]
    longs = [find_points(sheet, sought, settings) if sought else None for sheet in sheets]
    points = [long.matching(sought) if long else {} for long in longs]
    for name in sought:
        if not any(name in own for own in points):
            raise no_such_column(name, request.names[name], sheets, (p for long in longs if long for p in long.labels))

    for name, setting in request.mentioned.items():
        known = [*request.names, *(label for long in longs if long for label in long.labels)]
        spellings = [own for own in request.names if name_key(own) == name_key(name)]
        if spellings or not (name in known or any(sheet.layout.headers.matches(name) for sheet in sheets)):
            raise InputError(f'{setting}: the config has no column "{name}". {suggest(name, request.names)}')

    holdings = {at: {*positions[at], *points[at]}.difference(request.keys) for at in range(len(sheets))}
    numbered = _stackable({at: names for at, names in holdings.items() if names}, sheets) or [list(holdings)]
    _note_reading(sheets, {at for numbers in numbered for at in numbers}, settings, audit)
    calendar = next((f'the calendar input "{name}"' for name in absent if name not in sought), None)
    why = request.needs_time or calendar or ("joining the columns" if len(numbered) > 1 or any(points) else None)

    def cells(at: int) -> Cells:
        wanted, long = positions[at] | time_positions(sheets[at], settings, sheets, why), longs[at]
        if long and points[at]:
            wanted |= {POINT: long.point, VALUE: long.value}
        sheet, unit = sheets[at], unit_column(sheets[at], wanted.values())
        wanted |= {} if unit is None else {UNIT: unit}
        texts = (
            name
            for name in wanted
            if name not in positions[at] or name in request.keys or request.roles.get(name) == "category"
        )
        numeric = {place for place in wanted.values() if sheet.layout.kinds[place] == NUMBER} - {
            wanted[name] for name in texts
        }
        is_plain = expects_points(settings.decimal or sheet.decimal_mark, sheet.grid.separator)
        return read_cells(sheet, wanted, audit, numeric if is_plain and not sheet.typed else ())

    stacks = []
    for numbers in numbered:
        labels = {name: points[at][name] for name in request.names for at in numbers if name in points[at]}
        stacks.append(Stack([cells(at) for at in numbers], labels))
        if not any(len(file.lines) for file in stacks[-1].files):
            raise InputError(f"data.path: {stacks[-1].name} has a header but no rows of data. Export it again.")
    return stacks
