"""A file's rows and their inputs, a chunk at a time, for scoring files of any length."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from hvacbench.config.data import DataSettings
from hvacbench.dataset.calendar import row_period
from hvacbench.dataset.cells import as_labels
from hvacbench.dataset.columns import Cells, Role, read_cells, read_column, read_time
from hvacbench.dataset.grids import Block
from hvacbench.dataset.ledger import STAMP, Ledger
from hvacbench.dataset.recipe import Recipe, Stage, with_calendar
from hvacbench.dataset.sheets import open_sheet
from hvacbench.dataset.sources import FILE_NAMES, column_positions, comes_from_time, no_such_column, time_positions
from hvacbench.dataset.stamps import Stamps
from hvacbench.dataset.time_columns import find_time_columns
from hvacbench.errors import InputError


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
    def time(self) -> pd.Series | None:
        """Every row's moment, if the file has a time column."""
        return self._stamps.time if self._names_time or find_time_columns(self._sheet.layout) else None

    @property
    def _names_time(self) -> bool:
        found = [self._sheet.layout.position(name) for name in self._settings.time_columns]
        return bool(found) and None not in found

    @cached_property
    def _stamps(self) -> Stamps:
        """The whole time column at once, since one chunk may not show the order of day and month."""
        settings = self._settings if self._names_time else self._settings.model_copy(update={"time": None})
        why = f"working out {', '.join(self._from_time)}"
        cells = read_cells(self._sheet, time_positions(self._sheet, settings, [self._sheet], why), Ledger())
        return read_time([cells], list(cells.positions), settings, np.zeros(len(cells.lines), int))

    def _still_to_derive(self, stage: Stage, names: Mapping[str, str]) -> Stage:
        """A derived column that the file holds is taken as it is, unless that column is one of its own sources."""

        def positions(wanted: Mapping[str, str]) -> dict[str, int]:
            return column_positions(self._sheet, wanted, self._settings)

        held = positions(dict.fromkeys(stage.expressions, stage.setting))
        return stage.only(names, [n for n, at in held.items() if at not in positions(stage.sources({n: ""})).values()])

    def _columns(self, block: Block, index: pd.Index) -> pd.DataFrame:
        settings, chosen = self._settings, Block([block.columns[at] for at in self._positions.values()], block.lines)
        cells = Cells.of(self._sheet, self._positions, [chosen])
        columns = {name: self._sheet.name for name in self._needed if name in FILE_NAMES}
        for name in self._positions:
            is_input = name in settings.inputs and name not in self._before.expressions
            role: Role = "category" if name in settings.categorical else "number" if is_input else "either"
            values, unit = read_column([cells], name, role, self._needed[name], settings, Ledger())
            columns[name] = values.array
            if unit and is_input:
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
