"""Tables with one row per point and time, in which a config's columns are the names of points."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hvacbench.config.data import FileSettings
from hvacbench.dataset.cells import EMPTY, NUMBER, TEXT, read_labels
from hvacbench.dataset.names import Headers, name_words, shown
from hvacbench.dataset.sheets import Sheet
from hvacbench.dataset.time_columns import find_time_columns
from hvacbench.errors import InputError, located, suggest

POINT, VALUE = "<point>", "<value>"
MAX_POINTS = 20_000
_VALUE_WORDS = {"value", "val", "reading", "measurement", "volume", "wert", "valeur", "valor", "waarde", "值", "数值"}


@dataclass(frozen=True)
class LongTable:
    point: int
    value: int
    labels: list[str]

    def matching(self, names: Collection[str]) -> dict[str, str]:
        """The label of each of these names that is a point."""
        headers = Headers(self.labels)
        found = {name: headers.matches(name) for name in names}
        for name, matches in found.items():
            if len(matches) > 1:
                both = " and ".join(shown(self.labels[at]) for at in matches[:2])
                raise InputError(f'data: "{name}" could be the points {both}. Write the name in full.')
        return {name: self.labels[matches[0]] for name, matches in found.items() if matches}


def _named_columns(sheet: Sheet, settings: FileSettings) -> tuple[list[int], list[int]]:
    """The columns that may hold the points' names, and those that may hold their values."""
    layout = sheet.layout
    if settings.long:
        with located("data.long"):
            point, value = layout.position(settings.long.point), layout.position(settings.long.value)
        if (point is None) != (value is None):
            name = settings.long.point if point is None else settings.long.value
            raise InputError(f'data.long: no column "{name}" in {sheet.name}. {suggest(name, layout.names)}')
        return ([], []) if point is None or value is None else ([point], [value])
    if not (timed := find_time_columns(layout)):
        return [], []
    others = [at for at, kind in enumerate(layout.kinds) if at not in timed and kind != EMPTY]
    by_name = [at for at in others if name_words(layout.names[at]) & _VALUE_WORDS]
    numeric = [at for at in others if layout.kinds[at] == NUMBER]
    values = [at for at in by_name if at in numeric] or by_name or numeric
    return [at for at in others if layout.kinds[at] == TEXT and at not in values], values if len(values) == 1 else []


def find_points(sheet: Sheet, names: Collection[str], settings: FileSettings) -> LongTable | None:
    """The sheet as a long table, by the column whose cells hold the most of `names`."""
    points, values = _named_columns(sheet, settings)
    if not points or not values:
        return None
    seen: dict[int, list[pa.Array]] = {at: [] for at in points}
    for block in sheet.blocks(Counter()):
        for at in points:
            seen[at].append(pc.unique(block.columns[at]).cast(pa.string()))
    distinct = {at: pc.unique(pa.chunked_array(found, pa.string())) for at, found in seen.items()}
    tables = [
        LongTable(at, values[0], read_labels(pa.chunked_array([found])).dropna().unique().tolist())
        for at, found in distinct.items()
        if len(found) <= MAX_POINTS
    ]
    return max(tables, key=lambda table: (len(table.matching(names)), len(table.labels)), default=None)
