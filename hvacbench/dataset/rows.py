"""Ordering rows, and dropping those that are incomplete, repeated or unwanted. Each rule accounts for its rows."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray
from hvacbench.common import InputError, counted, located
from hvacbench.config import Exclusion
from hvacbench.dataset.calendar import within
from hvacbench.dataset.expressions import Expression
from hvacbench.reading import (
    DAY,
    FILE_NAMES,
    STAMP,
    Audit,
    Table,
    cadence,
    calendar_time,
    instants,
    near_clock_change,
    wall_clock,
)

MEAN_ROUNDING = 0.002
"""How far a written mean may be from the true one, as a share of the column's standard deviation."""


def without_missing(frame: pd.DataFrame, names: Iterable[str], audit: Audit) -> pd.DataFrame:
    """A row is counted under the first of `names` that it lacks."""
    gone = np.zeros(len(frame), bool)
    for name in names:
        if (missing := frame[name].isna().to_numpy()).any():
            audit.dropped[f"missing {'time' if name == STAMP else name}"] += int((missing & ~gone).sum())
            gone |= missing
    return frame[~gone] if gone.any() else frame


def _sums_up(row: pd.Series, above: pd.DataFrame) -> bool:
    """Whether a row has the sum of the first column, or the mean of every column that varies."""
    main = above.iloc[:, 0]
    if row.iloc[0] > 2 * main.abs().max() and np.isclose(main.sum(), row.iloc[0], rtol=1e-4):
        return True
    spread = above.std()
    is_mean = (row - above.mean()).abs() <= MEAN_ROUNDING * spread
    return len(above) >= 10 and (spread > 0).sum() > 1 and bool(is_mean[spread > 0].all())


def without_summaries(frame: pd.DataFrame, name: str, audit: Audit) -> pd.DataFrame:
    """Drop unlabelled sums and means from the foot. With a time column they would have no stamp."""
    if name not in frame or frame[name].dtype.kind != "f":
        return frame
    numbers = frame[list(dict.fromkeys([name, *frame.select_dtypes(float)]))[:5]]
    for size in range(max(len(frame) - 2, 1), len(frame)):
        if all(_sums_up(row, numbers.iloc[:size]) for _, row in numbers.iloc[size:].iterrows()):
            return audit.drop(frame, np.arange(len(frame)) >= size, "summary row")
    return frame


def same_series(frame: pd.DataFrame, group: str | None) -> np.ndarray:
    """For each row but the first, whether it is in the same group as the one before."""
    return np.diff(pd.factorize(frame[group])[0]) == 0 if group else np.ones(max(len(frame) - 1, 0), bool)


def in_order(frame: pd.DataFrame, group: str | None) -> pd.DataFrame:
    """In time order within each group, and groups as they first appear. With no time, as in the file."""
    if STAMP not in frame or frame.empty:
        return frame
    times = instants(frame[STAMP])
    groups = np.zeros(len(frame), int)
    if group in frame:  # The index is still each row's place in the files.
        groups = frame.index.to_series().groupby(pd.factorize(frame[group])[0]).transform("min").to_numpy()
    if ((np.diff(groups) > 0) | ((np.diff(groups) == 0) & (np.diff(times) >= 0))).all():
        return frame
    return frame.iloc[np.lexsort((times, groups))]


def without_copies(frame: pd.DataFrame, group: str | None, audit: Audit) -> pd.DataFrame:
    """Drop rows that were exported twice, which would count energy twice and put a row on both sides of a split.

    Equal rows stay where they may be different readings: in an autumn hour of unknown zone, and in a table whose
    rows often share a stamp without being equal. The frame must be in order.
    """
    repeats = np.diff(instants(frame[STAMP])) == 0
    if not repeats.any():
        return frame
    rows = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats))
    shared = frame.iloc[rows]
    is_copy = shared.duplicated([name for name in frame if name not in FILE_NAMES or name == group]).to_numpy()
    is_repeat = shared.filter([STAMP, group]).duplicated().to_numpy()
    if (is_repeat & ~is_copy).sum() > max(1, len(frame) / 10):
        return frame
    if frame[STAMP].dt.tz is None and cadence(instants(frame[STAMP])).step < DAY:
        is_copy = is_copy & ~(near_clock_change(wall_clock(shared[STAMP])) & _is_lone_hour(shared[STAMP]))
    copies = np.zeros(len(frame), bool)
    copies[rows[is_copy]] = True
    if copies.any():
        message = (
            f"{counted(copies.sum(), 'row')} repeated another's time stamp and values, first at "
            f"{frame[STAMP].iloc[copies.argmax()]:%Y-%m-%d %H:%M}. Each reading is used once."
        )
        audit.note("repeated_stamps", message, rows=copies.sum())
    return audit.drop(frame, copies, "exact repeat of another row")


def _is_lone_hour(repeated: pd.Series) -> np.ndarray:
    """Whether all of a day's repeated stamps lie within an hour."""
    by_day = repeated.groupby(repeated.dt.normalize())
    return (by_day.transform("max") - by_day.transform("min") <= pd.Timedelta(hours=1)).to_numpy()


def kept_rows(
    table: Table, rules: Sequence[Expression], periods: Sequence[Exclusion], audit: Audit, in_doubt: bool
) -> BoolArray:
    """Which rows pass the exclusions and the filters. A row is counted under the first that it fails.

    `in_doubt` says whether to keep a row that lacks a value that a filter reads.
    """
    frame, kept = table.frame, np.ones(len(table.frame), bool)

    def refuse(failing: np.ndarray, rule: str) -> None:
        audit.dropped[rule] += int((kept & failing).sum())
        kept[failing] = False

    for period in periods:
        assert table.timing
        dates = period.first if period.first == period.last else f"{period.first} to {period.last}"
        refuse(within(wall_clock(calendar_time(frame, table.timing)), period), f"excluded, {dates}: {period.reason}")
    for rule in rules:
        with located("data.keep"):
            verdict = np.broadcast_to(rule.evaluate(frame), len(frame))
            if verdict.dtype.kind != "f" or not np.isin(verdict[~np.isnan(verdict)], (0, 1)).all():
                raise InputError(
                    f'"{rule.text}" is not a condition. Compare it with something, as in "{rule.text} > 0".'
                )
        refuse(verdict == 0, f"fails keep: {rule.text}")
        refuse(np.isnan(verdict) & (not in_doubt), f"missing a value for keep: {rule.text}")
    return kept


def is_another_series(frame: pd.DataFrame, kept: BoolArray, group: str | None) -> bool:
    """Whether the rows that are not kept often share their stamps with those that are, as export does with import."""
    if kept.all() or STAMP not in frame:
        return False
    shared = (np.diff(instants(frame[STAMP])) == 0) & same_series(frame, group) & (kept[1:] != kept[:-1])
    return bool(shared.sum() > kept.sum() / 10)
