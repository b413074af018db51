"""From the time columns of stacked files to each row's stamp, and to what is known of the interval that it covers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from hvacbench.common import InputError
from hvacbench.config import FileSettings
from hvacbench.reading.audit import Audit
from hvacbench.reading.columns import JUDGED_ROWS, Precedent, read_column
from hvacbench.reading.dates import UnreadableStamp
from hvacbench.reading.intervals import BILL_STEP, DAY, END, STAMP, START, Cadence, Timing, cadence, step_length
from hvacbench.reading.layouts import POINT
from hvacbench.reading.names import name_words
from hvacbench.reading.stacks import Cells, cell_at, chained, file_codes, refuse_formulas, stacked
from hvacbench.reading.stamps import Origin, Stamps, read_stamps, split_ranges
from hvacbench.reading.time_columns import DAYS, OTHER_SIDE, side_named
from hvacbench.reading.zones import days_later, instants, is_dated_only, zone_in_header

MOST_DAYS = 400
_READ_WORDS = {"read", "reading", "ablesung", "ablesedatum", "relevé"}


def _origin(cells: Cells, keys: Sequence[str]) -> Origin:
    sheet, in_header = cells.sheet, zone_in_header(" ".join(map(cells.header, keys)))
    return Origin(in_header or sheet.layout.zone, bool(sheet.grid.sheet), sheet.grid.days_from_1904)


def _stamps(
    files: Sequence[Cells],
    keys: Sequence[str],
    sides: Sequence[Sequence[pa.ChunkedArray]],
    settings: FileSettings,
    series: np.ndarray,
) -> Stamps:
    """Starts and ends are read as one column, so that both show the order of day and month."""
    columns = [chained([chunk for side in own for chunk in side.chunks]) for own in zip(*sides, strict=True)]
    origins = [_origin(cells, keys) for cells in files] * len(sides)
    codes = np.concatenate([file_codes(files) + side * len(files) for side in range(len(sides))])
    runs = np.concatenate([series * len(sides) + side for side in range(len(sides))])
    try:
        return read_stamps(columns, settings, origins, codes, runs)
    except UnreadableStamp as error:
        side, row = divmod(error.position, len(series))
        names = [OTHER_SIDE] if side and OTHER_SIDE in files[0].columns else keys
        raise InputError(f"data.time: {cell_at(files, names, row)} {error.cause}", error.setting) from None


def _exclusive(starts: pd.Series, ends: pd.Series) -> pd.Series:
    """An end may be written as the last day, minute or second of its interval, and not as the start of the next."""
    if is_dated_only(ends) and is_dated_only(starts):
        choices = [ends, days_later(ends, 1)]
    else:
        choices = [ends + pd.Timedelta(seconds=seconds) for seconds in (0, 1, 60)]
    return max(choices, key=lambda own: (own.isin(starts) & (own > starts)).sum() + (own > starts).all() / 2)


def _by_days(files: Sequence[Cells], time: pd.Series, ends: bool | None, settings: FileSettings) -> pd.DataFrame | None:
    """Bills as long as their column of days says. Which end a date marks shows in the date that it then meets.

    A column that was only found by its name must bear itself out in that way.
    """
    column, _ = read_column(files, DAYS, "either", "data.days", settings, Audit())
    days = pd.to_numeric(column, errors="coerce").to_numpy(float)
    is_wrong = ~((days >= 1) & (days <= MOST_DAYS)) & time.notna().to_numpy()
    if settings.days and is_wrong.any():
        raise InputError(
            f"data.days: {cell_at(files, [DAYS], int(is_wrong.argmax()))} is no length of a bill, which lasts 1 to "
            f"{MOST_DAYS} days. Correct it, or name another column."
        )
    days = np.where(is_wrong, np.nan, days)
    closes_month = bool(time.dt.is_month_end.all())
    edge = days_later(time, 1) if closes_month else time
    before, after = days_later(edge, -days), days_later(edge, days)
    meets = [other.dt.normalize().isin(edge.dt.normalize()).mean() for other in (before, after)]
    if (
        not settings.days
        and max(meets) < 0.5
        and not abs(np.nanmedian(days) / (cadence(np.unique(instants(time))).step / DAY) - 1) < 0.1
    ):
        return None
    if settings.stamps is None and (meets[0] != meets[1] or closes_month):
        ends = closes_month or meets[0] > meets[1]
    return pd.DataFrame({START: before, END: edge} if ends else {START: time, END: days_later(time, days)})


def _ends(
    header: str, time: pd.Series, beat: Cadence, stamps: Stamps, settings: FileSettings, is_main: bool
) -> bool | None:
    """A date with no clock time names its own day, unless the config says otherwise of the target's."""
    is_daily = 0.9 * DAY < beat.step < BILL_STEP and is_dated_only(time)
    if settings.stamps and (is_main or not is_dated_only(time)):
        return settings.stamps == "end"
    if stamps.ends or (beat.step >= BILL_STEP and time.dt.is_month_end.all()):
        return True
    if (side := side_named(header)) and not is_daily:
        return side == "end"
    return True if beat.step >= BILL_STEP and name_words(header) & _READ_WORDS else None


def _is_plain_series(own: pd.DataFrame, beat: Cadence) -> bool:
    """Whether rows simply last one step, so that their ends say nothing new."""
    lengths = (own[END] - own[START]) / pd.Timedelta(microseconds=beat.step or 1)
    return beat.step < BILL_STEP and not beat.on_change and lengths.between(0.9, 1.1).mean() > 0.5


def read_times(
    files: Sequence[Cells], settings: FileSettings, audit: Audit, precedent: Precedent | None, is_main: bool = True
) -> tuple[pd.DataFrame, Timing] | None:
    """The column STAMP, with START and END if the rows have dates of their own; None if no time was asked for."""
    keys, *others = ([key for key in cells.positions if key.startswith(STAMP)] for cells in files)
    if any(own != keys for own in others):
        raise InputError("data.time: some files have date and time in one column, and some in two. Make them alike.")
    if not keys:
        return None
    series = file_codes(files)
    for name in files[0].columns.keys() & {settings.group, POINT}:
        series = pd.factorize(series * len(series) + pd.factorize(stacked(files, name).to_pandas())[0])[0]
    for key in keys:
        refuse_formulas(files, key, "data.time")
    header, sides = " ".join(map(files[0].header, keys)), [[stacked(files, key) for key in keys]]
    if all(OTHER_SIDE in cells.columns for cells in files):
        sides.append([stacked(files, OTHER_SIDE)])
    elif len(keys) == 1 and len(halves := split_ranges(sides[0][0])) == 2:
        header, sides = "start", [[half] for half in halves]
    stamps = _stamps(files, keys, sides, settings, series)
    audit.findings += stamps.findings
    time = stamps.time.iloc[: len(series)]
    head = instants(time.iloc[:JUDGED_ROWS].dropna())
    beat = cadence(head[np.lexsort((head, series[:JUDGED_ROWS][time.iloc[:JUDGED_ROWS].notna()]))])
    if not beat.step:  # Each file or group has one row.
        beat = cadence(np.unique(head))
    ends = _ends(header, time, beat, stamps, settings, is_main)
    hold = step_length(settings.hold) if settings.hold else None
    timing, own = Timing(beat.step, ends, hold, stamps.has_year, stamps.open_zone), None
    if DAYS in files[0].columns and beat.step >= BILL_STEP and (settings.days or len(sides) == 1):
        own = _by_days(files, time, ends, settings)
        dated_by = "the table's column of days says, and its date {} it"
    elif len(sides) == 2:
        first, last = time, stamps.time.iloc[len(series) :].set_axis(time.index)
        first, last = (last, first) if side_named(header) == "end" else (first, last)
        own, dated_by = pd.DataFrame({START: first, END: _exclusive(first, last)}), "its own start and end dates say"
    frame = pd.DataFrame({STAMP: time}, copy=False)
    if own is not None:
        ends = bool((own[START] < time).any())
        timing = replace(timing, ends=ends)
        if ends or not _is_plain_series(own, beat):
            frame, timing = frame.join(own), replace(timing, dated_by=dated_by.format("closes" if ends else "opens"))
    if precedent and is_main:
        step = min(filter(None, [timing.step, precedent.step]), default=0)
        timing = replace(timing, ends=precedent.ends if timing.ends is None else timing.ends, step=step)
    return frame, timing
