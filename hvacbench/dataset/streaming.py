"""A file's rows and their inputs, a chunk at a time, for scoring files of any length."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from hvacbench.common import InputError
from hvacbench.config import DataSettings
from hvacbench.dataset.calendar import row_period
from hvacbench.dataset.recipe import Recipe, Stage, with_calendar
from hvacbench.reading import (
    FILE_NAMES,
    STAMP,
    Audit,
    Block,
    Cells,
    Role,
    Stamps,
    as_labels,
    column_positions,
    comes_from_time,
    no_such_column,
    open_sheet,
    read_column,
    read_time,
    tables_in,
    time_positions,
)


class RowStream(Iterator[tuple[pd.DataFrame, pd.DataFrame]]):
    """Chunks of a file's rows as they were written, each with the same rows' inputs (NaN where missing).

    No row of data is filtered, joined or resampled. Both frames are indexed by the row's number, from 0. Inputs in
    `settings.categorical` are text, and all others numbers.
    """

    def __init__(self, settings: DataSettings, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"no file at {path}. Correct the path.")
        recipe, inputs = Recipe.parse(settings), dict.fromkeys(settings.inputs, "data.inputs")
        self._settings = settings
        self._sheet = open_sheet(path, path.name, settings, [*inputs, *recipe.sources(inputs)])
        if len(tables_in(self._sheet)) > 1:
            raise InputError(
                f"{path.name} has a time column for each point, so its rows are not moments. "
                "Join them first, with hvacbench check CONFIG --data FILE --export FILE.csv."
            )
        self._after = self._still_to_derive(recipe.after, inputs)
        self._before = self._still_to_derive(recipe.before, self._after.sources(inputs))
        self._needed = self._before.sources(self._after.sources(inputs))
        self._positions = column_positions(self._sheet, self._needed, settings)
        self._from_time = [name for name in self._needed if name not in self._positions and name not in FILE_NAMES]
        for name in self._from_time:
            if not comes_from_time(name, settings):
                raise no_such_column(name, self._needed[name], [self._sheet])
        self.units: dict[str, str] = {}
        """The units that the file gives the inputs, known once a chunk has been read."""
        self._chunks = self._read()

    def __next__(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return next(self._chunks)

    @property
    def first_times(self) -> pd.Series | None:
        """The first chunk's moments, if it has any, to tell the file's step by. An open date order is taken as dmy."""
        for order in (self._settings.date_order, "dmy"):
            with suppress(InputError):
                settings = self._settings.model_copy(update={"date_order": order})
                return self._read_stamps(islice(self._sheet.blocks(Counter()), 1), settings).time
        return None

    @cached_property
    def _stamps(self) -> Stamps:
        """The whole time column at once, since one chunk may not show the order of day and month."""
        return self._read_stamps(self._sheet.blocks(Counter()), self._settings)

    def _read_stamps(self, blocks: Iterable[Block], settings: DataSettings) -> Stamps:
        sheet = self._sheet
        if any(sheet.layout.position(name) is None for name in settings.time_columns):
            settings = settings.model_copy(update={"time": None})
        cells = Cells.of(sheet, time_positions(sheet, settings, [sheet], "a calendar input"), blocks)
        return read_time([cells], list(cells.positions), settings, np.zeros(len(cells.lines), int))

    def _still_to_derive(self, stage: Stage, names: Mapping[str, str]) -> Stage:
        """A derived column that the file holds is taken as it is, unless that column is one of its own sources."""

        def positions(wanted: Mapping[str, str]) -> dict[str, int]:
            return column_positions(self._sheet, wanted, self._settings)

        held = positions(dict.fromkeys(stage.expressions, stage.setting))
        return stage.only(names, [n for n, at in held.items() if at not in positions(stage.sources({n: ""})).values()])

    def _columns(self, block: Block, index: pd.Index) -> pd.DataFrame:
        settings = self._settings
        roles: dict[str, Role] = {name: "number" for name in settings.inputs if name not in self._before.expressions}
        is_input = set(roles)
        roles |= dict.fromkeys(settings.categorical, "category")
        cells = Cells.of(self._sheet, self._positions, [block])
        columns = {name: self._sheet.name for name in self._needed if name in FILE_NAMES}
        for name in self._positions:
            values, unit = read_column([cells], name, roles.get(name, "either"), self._needed[name], settings, Audit())
            columns[name] = values.array
            if unit and name in is_input:
                self.units.setdefault(name, unit)
        return pd.DataFrame(columns, index, copy=False)

    def _read(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        settings, done = self._settings, 0
        period = row_period(self._stamps.time) if self._from_time and settings.vacations else None
        for block in self._sheet.blocks(Counter()):
            index = pd.RangeIndex(done, done := done + len(block.lines))
            frame = self._columns(block, index)
            if self._from_time:
                frame[STAMP] = self._stamps.time.iloc[index]
                frame = with_calendar(frame, self._from_time, settings, self._stamps.has_year, period)
            inputs = self._after.apply(self._before.apply(frame))[list(settings.inputs)]
            written = pd.DataFrame({at: cells.to_pandas().array for at, cells in enumerate(block.columns)}, index)
            labelled = inputs.assign(**{name: as_labels(inputs[name]) for name in settings.categorical})
            yield written.set_axis(self._sheet.layout.names, axis=1), labelled
        if not done:
            raise InputError(f"{self._sheet.name} has a header but no rows of data. Export it again.")


def stream_rows(settings: DataSettings, path: Path | str) -> RowStream:
    return RowStream(settings, Path(path))
