"""Which file holds which column. Files that hold the same columns are stacked."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hvacbench.common import InputError, listing, located, suggest
from hvacbench.config import Download, FileSettings, InMemory, download_names, matching_files, split_pattern
from hvacbench.quantities import Kind, known_unit
from hvacbench.reading.audit import Audit
from hvacbench.reading.cells import NUMBER, TEXT, TIME, expects_points
from hvacbench.reading.columns import FLAGS, Precedent, ReadAs
from hvacbench.reading.downloads import fetched
from hvacbench.reading.headers import Layout
from hvacbench.reading.intervals import STAMP
from hvacbench.reading.layouts import POINT, VALUE, find_points, tables_in
from hvacbench.reading.names import VALUE_WORDS, calendar_name, name_key, name_words, shown
from hvacbench.reading.quality import status_columns
from hvacbench.reading.sheets import Sheet, frame_sheet, sheets_in
from hvacbench.reading.stacks import Cells, read_cells
from hvacbench.reading.time_columns import DAYS, OTHER_SIDE, days_column, find_time_columns, largest_first, other_side

FILE_NAMES = ("file", "source_file")
"""What a config calls each row's source file."""
UNIT = "<unit>"
"""Before a column's name, this names the column that gives its unit row by row."""
_TABLE_SUFFIXES = {".epw", ".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".parquet"}


@dataclass(frozen=True)
class Request:
    """The columns wanted from the files, each with the setting that names it. The first is the main one."""

    names: Mapping[str, str]
    read_as: Mapping[str, ReadAs] = field(default_factory=dict)
    needs_time: str | None = None
    """What needs a time column, if anything."""
    keys: Collection[str | None] = ()
    """Columns that files may share without being stacked, such as the group."""
    optional: Collection[str] = ()
    """Columns that the files need not have."""
    filtered: Collection[str] = ()
    """Columns by which rows are yet to be chosen."""
    units: Mapping[str, str] = field(default_factory=dict)
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    """Like `units`, what the config says, which overrules the file."""
    precedent: Precedent | None = None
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
    """The local files, each under the part of its path that tells it from the others."""
    try:
        files = list(
            dict.fromkeys(file for path in settings.paths if isinstance(path, str) for file in _files_at(path))
        )
    except OSError as error:
        raise InputError(f"data.path: cannot look in {error.filename} ({error.strerror}). Correct the path.") from error
    try:
        root = Path(os.path.commonpath([file.parent for file in files]))
    except ValueError:  # They are on different drives, or there are none.
        return {file.as_posix(): file for file in files}
    return {file.relative_to(root).as_posix(): file for file in files}


def _readings(layout: Layout) -> list[int]:
    others = {*find_time_columns(layout), *status_columns(layout)}
    return [at for at, kind in enumerate(layout.kinds) if kind == NUMBER and at not in others]


def only_point(sheet: Sheet) -> int | None:
    """A table's one column of readings, which its file or its sheet may be named after."""
    return numbers[0] if len(numbers := _readings(sheet.layout)) == 1 else None


def _is_named_after(sheet: Sheet, name: str) -> bool:
    return name_key(name) in map(name_key, sheet.stems) and only_point(sheet) is not None


def _chosen_sheets(
    sheets: list[Sheet], wanted: Collection[str], settings: FileSettings, all_points: bool
) -> list[Sheet]:
    """Of a workbook: the sheet with most of the wanted columns, and those that have a time and add further ones."""

    def held(sheet: Sheet) -> set[str]:
        return {name for name in wanted if sheet.layout.headers.matches(name) or _is_named_after(sheet, name)}

    def points(sheet: Sheet) -> set[str]:
        numbers = {sheet.layout.names[at] for at in _readings(sheet.layout)}
        return {str(sheet.grid.sheet)} if len(numbers) == 1 and name_words(min(numbers)) & VALUE_WORDS else numbers

    if len(sheets) == 1:
        return sheets
    best, *others = sorted(sheets, key=lambda sheet: (len(held(sheet)), len(sheet.layout.sample) > 5), reverse=True)
    chosen, is_by_title = [best], any(name_key(name) == name_key(str(best.grid.sheet)) for name in wanted)
    for sheet in (sheet for sheet in others if find_time_columns(sheet.layout) and find_time_columns(best.layout)):
        adds = {name for name in held(sheet).difference(*map(held, chosen)) if not comes_from_time(name, settings)}
        is_new = not any(points(sheet) & points(own) for own in chosen) and (
            is_by_title or not held(sheet) & {*list(wanted)[:1]}
        )
        if adds or (all_points and is_new and len(sheet.layout.sample) > 5):
            chosen.append(sheet)
    unread = [sheet for sheet in others if not any(sheet is own for own in chosen)]
    alike = tuple(str(sheet.grid.sheet) for sheet in unread if sheet.layout.names == best.layout.names)
    return [replace(best, other_sheets=alike), *chosen[1:]]


def open_sheets(settings: FileSettings, wanted: Collection[str], all_points: bool = False) -> list[Sheet]:
    """Every table of every source. With `all_points`, also a workbook's sheets of points that are not `wanted`."""
    wanted = [*wanted, *settings.time_columns]
    downloads = [source for source in settings.paths if isinstance(source, Download)]
    files = [*data_files(settings).items(), *zip(download_names(downloads), map(fetched, downloads), strict=True)]
    books = (sheets_in(path, name, settings, wanted) for name, path in files)
    sheets = [sheet for book in books for sheet in _chosen_sheets(book, wanted, settings, all_points)]
    frames = [source for source in settings.paths if isinstance(source, InMemory)]
    sheets += [
        frame_sheet(own.frame, f"{own} {at}" if len(frames) > 1 else str(own)) for at, own in enumerate(frames, 1)
    ]
    return [table for sheet in sheets for table in tables_in(sheet, wanted)]


def file_labels(files: Sequence[Cells]) -> list[str]:
    """Each file's path; or where all have one name, its folder alone."""
    paths = [Path(cells.sheet.name) for cells in files]
    by_folder = len(paths) > 1 and len({path.name for path in paths}) == 1
    return [(path.parent if by_folder else path).as_posix() for path in paths]


def comes_from_time(name: str, settings: FileSettings) -> bool:
    """Whether a name that is no column of values stands for the stamps, or for something worked out from them."""
    return bool(calendar_name(name)) or name in (settings.time, STAMP)


def _column_position(sheet: Sheet, name: str, settings: FileSettings) -> int | None:
    """A column is also known as `stem.column`, and a table's only point by the name of its file or sheet."""
    layout = sheet.layout
    at = layout.position(name)
    for stem in sheet.stems:
        if at is None and name.lower().startswith(f"{stem.lower()}."):
            at = layout.position(name[len(stem) + 1 :])
    if at is None and _is_named_after(sheet, name):
        at = only_point(sheet)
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
    encoding = sheets[0].grid.encoding
    if may_be_garbled := not encoding.startswith("utf") and not "".join([name, *headers]).isascii():
        read = f" The headers were read as: {listing(headers, 30)}." if remedy.startswith("Did") else ""
        remedy += f"{read} If they look garbled, set data.encoding, such as shift_jis or cp1251, not {encoding}."
    where = listing(dict.fromkeys(sheet.name for sheet in sheets), 3)
    return InputError(
        f'{setting}: no column "{name}" in {where}. {remedy}', "data.encoding" if may_be_garbled else None
    )


def time_positions(sheet: Sheet, settings: FileSettings, sheets: Sequence[Sheet], why: str | None) -> dict[str, int]:
    """The named time columns, or else those found in the sheet, under the keys `<time>0`, `<time>1` and so on.

    With them come the columns that tell how long each row lasts.
    """
    with located(f"data.time: {sheet.name}"):
        named = [sheet.layout.position(name) for name in settings.time_columns]
        absent = [name for name in settings.time_columns if all(s.layout.position(name) is None for s in sheets)]
    if absent:
        raise no_such_column(absent[0], "data.time", sheets)
    if not named and not why:
        return {}
    found = [at for at in named if at is not None] if named and None not in named else find_time_columns(sheet.layout)
    if len(sheets) > 1 and named and [sheet.layout.names[at] for at in found] == ["A"]:
        found = find_time_columns(sheet.layout) or found  # A place in one file says nothing of another.
    if not found:
        raise InputError(f"data.time: {why or 'every file'} needs a time column, and {sheet.name} shows none. Name it.")
    positions = {f"{STAMP}{index}": at for index, at in enumerate(largest_first(sheet.layout, found))}
    with located(f"data.days: {sheet.name}"):
        days = sheet.layout.position(settings.days) if settings.days else days_column(sheet.layout)
    lengths = {DAYS: days, OTHER_SIDE: other_side(sheet.layout, found[0]) if len(found) == 1 else None}
    return positions | {key: at for key, at in lengths.items() if at is not None}


def _unit_column(layout: Layout, at: int) -> int | None:
    """The column that gives this one's unit row by row: the next one, or the one before if that serves no other."""
    for other in (
        other for other in (at + 1, at - 1) if 0 <= other < len(layout.kinds) and layout.kinds[other] == TEXT
    ):
        cells = {row[other].strip() for row in layout.sample} - {""}
        known = [cell for cell in cells if known_unit(cell)]
        is_units = len(known) == len(cells) or name_words(layout.names[other]) & {"unit", "units", "uom"}
        is_taken = (
            0 < other < at and layout.kinds[other - 1] == NUMBER and not name_words(layout.names[at]) & VALUE_WORDS
        )
        if is_units and max(map(len, known), default=0) > 1 and not is_taken:
            return other
    return None


def companions(sheet: Sheet, positions: Mapping[str, int], request: Request) -> dict[str, int]:
    """The columns that give the wanted ones their units, and that flag their bad readings."""
    layout, found = sheet.layout, dict[str, int | None]()
    categories = {at for name, at in positions.items() if request.read_as.get(name) in ("category", "label")}
    flags = {at: flag for flag, own in status_columns(layout).items() if flag not in categories for at in own}
    for name, at in positions.items():
        if layout.kinds[at] == NUMBER and at not in categories:
            found |= {FLAGS + name: flags.get(at), UNIT + name: _unit_column(layout, at)}
    return {key: at for key, at in found.items() if at is not None}


def _refuse_namesakes(name: str, sheets: Sequence[Sheet], positions: Sequence[int]) -> None:
    """Two reports may each have a Point_1, which their legends explain differently."""
    points = {
        sheet.layout.names[at]: sheet.name
        for sheet, at in zip(sheets, positions, strict=True)
        if name_key(name) in map(name_key, sheet.layout.aliases)
    }
    if len(points) > 1:
        meanings = " but ".join(f"{shown(point)} in {file}" for point, file in list(points.items())[:2])
        raise InputError(f'data.path: "{name}" is {meanings}, by their legends. Use those names in the config.')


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
    for name in request.names:
        holders = [at for at, own in enumerate(positions) if name in own]
        _refuse_namesakes(name, [sheets[at] for at in holders], [positions[at][name] for at in holders])
    if (
        settings.days
        and not request.precedent
        and all(sheet.layout.position(settings.days) is None for sheet in sheets)
    ):
        raise no_such_column(settings.days, "data.days", sheets)
    absent = [name for name in request.names if not any(name in own for own in positions) and name not in FILE_NAMES]
    sought = [name for name in absent if not comes_from_time(name, settings)]
    longs = [find_points(sheet, sought, settings) if sought else None for sheet in sheets]
    points = [long.matching(sought) if long else {} for long in longs]
    for name in sought:
        if name not in request.optional and not any(name in own for own in points):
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
        sheet, long = sheets[at], longs[at]
        values = positions[at] | ({VALUE: long.value} if long and points[at] else {})
        texts = time_positions(sheet, settings, sheets, why) | companions(sheet, values, request)
        texts |= {POINT: long.point} if long and points[at] else {}
        as_text = [name for name in values if name in (*request.keys, VALUE) or request.read_as.get(name) == "category"]
        numeric = {place for place in values.values() if sheet.layout.kinds[place] == NUMBER}
        numeric -= {*texts.values(), *(values[name] for name in as_text)}
        is_plain = expects_points(settings.decimal or sheet.decimal_mark, sheet.grid.separator)
        return read_cells(sheet, values | texts, audit, numeric if is_plain and not sheet.typed else ())

    stacks = []
    for numbers in numbered:
        labels = {name: points[at][name] for name in request.names for at in numbers if name in points[at]}
        stacks.append(Stack([cells(at) for at in numbers], labels))
        if not any(len(file.lines) for file in stacks[-1].files):
            raise InputError(f"data.path: {stacks[-1].name} has a header but no rows of data. Export it again.")
    return stacks
