"""Bringing points that were logged at other times or steps onto the target's rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hvacbench.common import InputError, counted
from hvacbench.config import DataSettings
from hvacbench.dataset.missing_time import amount_until
from hvacbench.dataset.rows import in_order, without_copies, without_missing
from hvacbench.quantities import Kind
from hvacbench.reading import (
    BILL_STEP,
    FILE_NAMES,
    STAMP,
    START,
    STATE_HOLD,
    TIMES,
    Audit,
    Request,
    Table,
    Timing,
    cadence,
    instants,
    is_dated_only,
    on_clock,
    row_intervals,
    wall_clock,
)

COVERAGE: dict[Kind, float] = {"rate": 0.75, "state": 0.75, "amount": 1.0, "total": 1.0}
"""The share of an interval that its readings must cover. A sum with readings missing is simply too low."""
MOST_ROWS_AHEAD = 2_000_000


def time_columns(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.filter(TIMES)


def series_rows(frame: pd.DataFrame, group: str | None) -> Iterator[tuple[object, np.ndarray]]:
    """Each group with its row positions; or all rows as one."""
    if group is None or group not in frame:
        yield None, np.arange(len(frame))
    else:
        yield from frame.groupby(group, sort=False).indices.items()


def numeric_codes(column: pd.Series) -> tuple[np.ndarray, pd.Index | None]:
    """Numbers as they are; or for text, a code for each label (NaN where missing), and the labels."""
    if column.dtype.kind == "f":
        return column.to_numpy(), None
    codes, labels = pd.factorize(column)
    return np.where(codes < 0, np.nan, codes), labels


def from_codes(values: np.ndarray, labels: pd.Index | None) -> pd.Series:
    codes = None if labels is None else np.nan_to_num(values, nan=-1).astype(int)
    return pd.Series(values if labels is None else labels.array.take(codes, allow_fill=True))


def is_covered(covered: np.ndarray, lengths: np.ndarray, share: float, step: int) -> np.ndarray:
    """A quarter of a step is allowed for stamps that wander."""
    return (covered > 0) & (covered >= share * lengths - step / 4)


def _merged_repeats(times: np.ndarray, values: np.ndarray, kind: Kind) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One reading per stamp, and each original reading's place among them."""
    distinct, places, counts = np.unique(times, return_inverse=True, return_counts=True)
    if kind in ("state", "total"):
        return distinct, values[np.cumsum(counts) - 1], places
    return distinct, np.bincount(places, values) / (counts if kind == "rate" else 1), places


def _reached(first: np.ndarray, last: np.ndarray, size: int) -> np.ndarray:
    """Which of `size` readings lie in any of the ranges from `first` to `last`."""
    return np.cumsum(np.bincount(first, minlength=size + 1) - np.bincount(last + 1, minlength=size + 1))[:size] > 0


def _nearest(times: np.ndarray, onto: np.ndarray, step: int) -> tuple[np.ndarray, np.ndarray]:
    nearest = np.searchsorted((times[1:] + times[:-1]) // 2, onto)
    return nearest, 2 * np.abs(times[nearest] - onto) <= step


def _aligned(
    rows: pd.DataFrame, timing: Timing, readings: pd.DataFrame, own: Timing, values: np.ndarray, kind: Kind
) -> tuple[np.ndarray, np.ndarray]:
    """A point's values on one series of rows, and which of its readings were used.

    At the same step the nearest reading is taken. Otherwise a state is the one in force, a rate is averaged over the
    row's interval, and an amount is shared out by time.
    """
    onto = instants(rows[STAMP])
    times, values, places = _merged_repeats(instants(readings[STAMP]), values, kind)
    base, beat = cadence(onto), cadence(times, values if kind == "state" else None)
    step, are_bills = beat.step or base.step, START in rows and START in readings
    is_alike = not beat.on_change and not own.hold and (not base.step or 0.8 < step / base.step < 1.25)
    is_alike &= not (are_bills or (base.step >= BILL_STEP and (START in rows or timing.ends != own.ends)))
    if is_alike or (kind == "total" and step < base.step):
        # A level such as a temperature is as near to either end of an interval. What is measured over one is not.
        is_shifted = is_alike and bool(own.ends) != bool(timing.ends) and (own.ends or kind == "amount")
        first, is_found = _nearest(times, onto + (step if own.ends else -step) * bool(is_shifted), step)
        found, last = values[first], first
    else:
        if beat.on_change and kind == "state":
            own = replace(own, hold=own.hold or STATE_HOLD)
        stands = row_intervals(readings.iloc[np.flatnonzero(np.diff(places, prepend=-1))], own, beat)
        covers = row_intervals(rows, replace(timing, hold=None), base)
        starts, row_starts, row_lengths = stands.starts, covers.starts, covers.lengths
        lengths = np.minimum(stands.lengths, np.diff(starts, append=np.iinfo(np.int64).max // 2))
        at = onto if beat.on_change else row_starts + base.slack
        first = last = np.maximum(np.searchsorted(starts, at, "right") - 1, 0)
        found, is_found = values[first], (starts[first] <= at) & (at < starts[first] + lengths[first])
        is_finer = step < base.step or beat.on_change or step >= BILL_STEP <= base.step
        if kind == "amount" or (kind == "rate" and row_lengths.any() and (is_finer or START in rows)):
            edges = np.array([row_starts, row_starts + row_lengths])
            covered, found = (
                np.diff(amount_until(edges, starts, lengths, own), axis=0)[0]
                for own in (lengths, values if kind == "amount" else values * lengths)
            )
            is_found = is_covered(covered, row_lengths, COVERAGE[kind], min(step, base.step))
            found = found if kind == "amount" else found / np.maximum(covered, 1)
            last = np.maximum(np.searchsorted(starts, row_starts + row_lengths) - 1, first)
    return np.where(is_found, found, np.nan), _reached(first[is_found], last[is_found], len(times))[places]


def _column_onto(main: Table, other: Table, name: str, group: str | None) -> tuple[pd.Series, np.ndarray]:
    """A column of `other` on the main rows, within each group if both have them, and which of its rows were used."""
    assert main.timing and other.timing
    rows, readings = time_columns(main.frame), time_columns(other.frame)
    column, labels = numeric_codes(other.frame[name])
    onto, times, kind = instants(rows[STAMP]), instants(readings[STAMP]), other.columns[name].kind or "rate"
    values, used = np.full(len(rows), np.nan), np.zeros(len(readings), bool)
    sources = dict(series_rows(other.frame, group if group in main.frame else None))
    for key, targets in series_rows(main.frame, group):
        mine = sources.get(None, sources.get(key, np.zeros(0, int)))
        if np.array_equal(onto[targets], times[mine]) and not np.isnan(column[mine]).any():
            values[targets], used[mine] = column[mine], True
        elif len(mine := mine[~np.isnan(column[mine])]):
            mine, targets = (own[np.argsort(at[own], kind="stable")] for own, at in ((mine, times), (targets, onto)))
            found = _aligned(rows.iloc[targets], main.timing, readings.iloc[mine], other.timing, column[mine], kind)
            values[targets], used[mine] = found[0], used[mine] | found[1]
    return from_codes(values, labels).set_axis(rows.index), used


def in_zone_of(time: pd.Series, other: pd.Series, always: bool = False) -> pd.Series:
    """Stamps with no zone are taken to be on the clock of `other`. Those with one are moved to it only if `always`."""
    if time.dt.tz is None:
        return on_clock(wall_clock(time), other.dt.tz).set_axis(time.index)
    return time if not always else time.dt.tz_convert(other.dt.tz) if other.dt.tz else time.dt.tz_localize(None)


def _refuse_open_clocks(first: Table, second: Table) -> None:
    """Two tables that would be joined hours apart, unless a guess about a zone happens to be right."""
    for table, other in ((first, second), (second, first)):
        zone, other_zone = (own.frame[STAMP].dt.tz for own in (table, other))
        if table.timing and table.timing.open_zone and other_zone and str(zone) != str(other_zone):
            cause = f"{table.timing.open_zone}, in {table.name}, names several zones"
        elif zone is None and str(other_zone) == "UTC" and not is_dated_only(table.frame[STAMP]):
            cause = f"{other.name} is in UTC, and {table.name} gives no zone"
        else:
            continue
        raise InputError(
            f"data.timezone: {cause}, so the files could be joined hours apart. Set data.timezone to the site's, "
            "such as America/Chicago, Asia/Shanghai or UTC."
        )


def _on_clock_of(table: Table, other: Table) -> Table:
    times = {name: in_zone_of(own, other.frame[STAMP]) for name, own in time_columns(table.frame).items()}
    return replace(table, frame=table.frame.assign(**times))


def _join(main: Table, other: Table, group: str | None, audit: Audit) -> Table:
    """The main table with the further columns of `other`, whose rows are all accounted for here."""
    _refuse_open_clocks(main, other)
    main, other = _on_clock_of(main, other), _on_clock_of(other, main)
    used, matched, added = np.zeros(len(other.frame), bool), np.zeros(len(main.frame), bool), {}
    for name in (name for name in other.columns if name not in main.columns):
        added[name], in_use = _column_onto(main, other, name, group)
        used, matched = used | in_use, matched | added[name].notna().to_numpy()
    audit.dropped["joined onto the target's rows"] += int(used.sum())
    audit.dropped["unmatched in the join"] += int((~used).sum())
    repeats = other.frame.filter([STAMP, group]).duplicated().sum()
    if repeats or not (used.all() and matched.all()):
        message = (
            f"Joining {other.name} on time matched {matched.sum():,} of the target's rows and left "
            f"{(~matched).sum():,} unmatched. Of its own {counted(len(used), 'row')}, {(~used).sum():,} matched nothing"
        )
        ending = f", and {counted(repeats, 'repeated stamp')} became one reading each." if repeats else "."
        audit.note("unmatched_rows", message + ending, rows=(~matched).sum())
    return replace(
        main,
        frame=main.frame.assign(**added),
        columns=other.columns | main.columns,
        simulated=main.simulated or other.simulated,
    )


def _in_time_order(table: Table, group: str | None, audit: Audit) -> Table:
    frame = in_order(without_missing(table.frame, [STAMP], audit), group)
    if frame.empty:
        raise InputError(f"data.time: no row of {table.name} has a time. Name another column, or remove data.time.")
    return replace(table, frame=frame)


def _with_rows_ahead(main: Table, others: Sequence[Table], group: str | None, audit: Audit) -> Table:
    """Rows at the main table's own step, from its last one for as long as the other tables go on."""
    frame, step = main.frame, main.timing.step if main.timing else 0
    if not 0 < step < BILL_STEP or START in frame:
        return main
    until = min(wall_clock(in_zone_of(own.frame[STAMP], frame[STAMP], True)).max() for own in others)
    gap, parts = np.timedelta64(step, "us"), [frame]
    for _, rows in series_rows(frame, group):
        last = wall_clock(frame[STAMP].iloc[rows]).max()
        wall = np.arange(last + gap, min(until, last + MOST_ROWS_AHEAD * gap) + np.timedelta64(1, "us"), gap)
        ahead = frame.filter([STAMP, group]).iloc[np.full(len(wall), rows[-1])].reset_index(drop=True)
        parts.append(ahead.assign(**{STAMP: on_clock(wall, frame[STAMP].dt.tz)}))
        audit.dropped["rows yet to be measured"] -= len(wall)
    return replace(main, frame=in_order(pd.concat(parts, ignore_index=True), group))


def _with_blanks_held(table: Table, settings: DataSettings) -> Table:
    """Fill the blanks of a point that shares a file with points logged more often, as if it had a file of its own."""
    frame, filled = table.frame, {}
    for name, column in table.columns.items():
        blanks = np.count_nonzero(pd.isna(frame[name].array))
        if blanks and name != settings.group and (settings.hold or blanks >= 0.45 * len(frame)):
            is_held_input = (column.kind == "state" or settings.hold) and name != settings.target
            if column.kind != "total" and (settings.resample or is_held_input):
                held, _ = _column_onto(table, table, name, settings.group)
                filled[name] = held if column.kind == "amount" else frame[name].fillna(held)
    return replace(table, frame=frame.assign(**filled))


def one_table(tables: Sequence[Table], request: Request, settings: DataSettings, audit: Audit) -> Table:
    """The first table's rows, in order, with the columns of all.

    If the first holds only optional columns, such as a target that is yet to be measured, its rows are continued.
    """
    if tables[0].timing is None:
        return tables[0]
    main, *others = (_in_time_order(table, settings.group, audit) for table in tables)
    if others and set(main.columns) - {settings.group} <= set(request.optional):
        main = _with_rows_ahead(main, others, settings.group, audit)
    for other in others:
        other = replace(other, frame=without_copies(other.frame, settings.group, audit))
        other = other.with_units_settled(slice(None), request, settings.group)
        main = _join(main, other, None if settings.group in FILE_NAMES else settings.group, audit)
    return _with_blanks_held(main, settings)
