"""One table a block at a time, for files of any length."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice

import pandas as pd

from hvacbench.common import InputError
from hvacbench.config import FileSettings
from hvacbench.reading.audit import Audit
from hvacbench.reading.columns import Precedent
from hvacbench.reading.grids import Block
from hvacbench.reading.intervals import STAMP, Timing
from hvacbench.reading.sources import (
    FILE_NAMES,
    Request,
    column_positions,
    comes_from_time,
    companions,
    no_such_column,
    open_sheets,
    time_positions,
)
from hvacbench.reading.stacks import Cells
from hvacbench.reading.tables import Table, table_of
from hvacbench.reading.timing import read_times


class BlockReader:
    """The rows of one source in their own order, each as it was written and as it is read."""

    def __init__(self, settings: FileSettings, wanted: Collection[str]) -> None:
        self._sheet, *others = open_sheets(settings, wanted)
        if others:
            raise InputError(
                f"{others[-1].name}: there is a time column for each point, so the rows are not moments. "
                "Add --prepare to join them.",
                "--prepare",
            )
        if any(self._sheet.layout.position(name) is None for name in settings.time_columns):
            settings = settings.model_copy(update={"time": None})
        self._settings, self.name = settings, self._sheet.name

    def positions(self, names: Mapping[str, str]) -> dict[str, int]:
        """Where the source has those of these columns that it has."""
        return column_positions(self._sheet, names, self._settings)

    def first_stamps(self) -> pd.Series | None:
        """Those of the first block, if it has any, to tell the step by. An open date order is taken as dmy."""
        for order in (self._settings.date_order, "dmy"):
            with suppress(InputError):
                settings = self._settings.model_copy(update={"date_order": order})
                return self._times(islice(self._sheet.blocks(Counter()), 1), settings, None)[0][STAMP]
        return None

    def _times(
        self, blocks: Iterable[Block], settings: FileSettings, precedent: Precedent | None
    ) -> tuple[pd.DataFrame, Timing]:
        cells = Cells.of(self._sheet, time_positions(self._sheet, settings, [self._sheet], "a calendar input"), blocks)
        times = read_times([cells], settings, Audit(), precedent) if len(cells.lines) else None
        if times is None:
            raise InputError(f"{self.name} has a header but no rows of data. Export it again.")
        return times

    def blocks(self, request: Request) -> Iterator[tuple[pd.DataFrame, Table]]:
        """The time is read whole, if a wanted name comes from it, since one block may not show the date order."""
        sheet, settings, positions = self._sheet, self._settings, self.positions(request.names)
        absent = [name for name in request.names if name not in positions and name not in FILE_NAMES]
        for name in absent:
            if not comes_from_time(name, settings) and name not in request.optional:
                raise no_such_column(name, request.names[name], [sheet])
        timed, times, done = [name for name in absent if comes_from_time(name, settings)], None, 0
        try:
            times = self._times(sheet.blocks(Counter()), settings, request.precedent) if timed else None
        except InputError:
            if not set(timed) <= set(request.optional):
                raise
        positions |= companions(sheet, positions, request)
        for block in sheet.blocks(Counter()):
            rows = slice(done, done := done + len(block.lines))
            cells, own_times = Cells.of(sheet, positions, [block]), times and (times[0].iloc[rows], times[1])
            written = pd.DataFrame({at: column.to_pandas().array for at, column in enumerate(block.columns)})
            table = table_of(self.name, [cells], own_times, request, settings, Audit())
            yield written.set_axis(sheet.layout.names, axis=1), table
        if not done:
            raise InputError(f"{self.name} has a header but no rows of data. Export it again.")
