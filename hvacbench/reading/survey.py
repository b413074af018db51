"""Which columns some files offer, before a config has named any but the target."""

from collections.abc import Iterator
from dataclasses import dataclass

from hvacbench.config import FileSettings
from hvacbench.reading.cells import TIME
from hvacbench.reading.layouts import find_points
from hvacbench.reading.names import VALUE_WORDS, Headers, column_letter, name_words
from hvacbench.reading.quality import status_columns
from hvacbench.reading.sheets import Sheet
from hvacbench.reading.sources import column_positions, no_such_column, only_point, open_sheets
from hvacbench.reading.time_columns import find_time_columns


@dataclass(frozen=True)
class Survey:
    """The `target` as the files spell it, the other `names`, the `time` columns and the one `sheet`, if it is one."""

    target: str
    names: list[str]
    left_out: dict[str, str]
    """Columns that cannot be inputs, each with the reason."""
    time: list[str]
    sheet: str | None


def _time_of(sheet: Sheet, settings: FileSettings) -> list[int]:
    named = [at for name in settings.time_columns if (at := sheet.layout.position(name)) is not None]
    return named or find_time_columns(sheet.layout)


def _names(sheet: Sheet, stem: str, settings: FileSettings) -> Iterator[tuple[int, str]]:
    """A name for each column of values: its header; or where that is not enough, its place, or else the `stem`."""
    layout, timed, point = sheet.layout, _time_of(sheet, settings), only_point(sheet) if stem else None
    for at, name in enumerate(layout.names):
        if at == point:
            yield at, stem
        elif at not in timed and layout.kinds[at] != TIME and point is None:
            yield at, name if layout.headers.matches(name) == [at] else f"column {column_letter(at)}"


def _wide(
    sheets: list[Sheet], target: str, main: Sheet, at: int, settings: FileSettings
) -> tuple[str, list[str], dict[str, str]]:
    header, is_by_stem = main.layout.names[at], main.layout.position(target) is None and only_point(main) == at
    offers, left_out = [], dict[str, str]()
    for sheet in (
        sheet for sheet in sheets if sheet is main or _time_of(sheet, settings) or header in sheet.layout.names
    ):
        own = "" if (point := only_point(sheet)) is None else sheet.layout.names[point]
        is_nameless = is_by_stem if own == header else bool(name_words(own) & VALUE_WORDS) and len(sheets) > 1
        shares_file = sum(other.name == sheet.name for other in sheets) > 1
        names = dict(_names(sheet, sheet.stems[-shares_file] if is_nameless else "", settings))
        flags = {names[flag] for flag in status_columns(sheet.layout) if flag in names}
        left_out |= dict.fromkeys(sorted(flags), "it tells of the readings' quality, not of the plant or building")
        offers.append([name for name in names.values() if name not in flags])
        target = names.get(at, target) if sheet is main else target
    stacked = [set(names) for names in offers if target in names]
    if stacked and not all(own <= max(stacked, key=len) for own in stacked):  # As with one file for each machine.
        uneven = set.union(*stacked) - set.intersection(*stacked)
        left_out |= dict.fromkeys(sorted(uneven), "only some of the target's files have it")
    return target, [name for names in offers for name in names], left_out


def offered_columns(settings: FileSettings, target: str) -> Survey:
    sheets, left_out = open_sheets(settings, [target], all_points=True), dict[str, str]()
    main = sheets[0]
    for sheet in sheets:
        if (at := column_positions(sheet, {target: "--target"}, settings).get(target)) is not None:
            main, (target, names, left_out) = sheet, _wide(sheets, target, sheet, at, settings)
            break
    else:
        longs = [long for sheet in sheets if (long := find_points(sheet, [target], settings))]
        names = list(dict.fromkeys(label for long in longs for label in long.labels))
        if (found := Headers(names).find(target)) is None:
            raise no_such_column(target, "--target", sheets, names)
        target = names[found]
    others = [name for name in dict.fromkeys(names) if name != target and name not in left_out]
    time = [main.layout.names[at] for at in find_time_columns(main.layout)]
    return Survey(target, others, left_out, time, main.grid.sheet if len(sheets) == 1 else None)
