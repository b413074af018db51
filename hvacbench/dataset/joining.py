"""Bringing points that were logged at other times or steps onto the target's rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hvacbench.common import counted
from hvacbench.config import FileSettings, Kind
from hvacbench.reading import (
    DAY,
    STAMP,
    STATE_HOLD,
    Audit,
    cadence,
    instants,
    localised,
    regular_intervals,
    step_length,
    wall_clock,
)

COVERAGE: dict[Kind, float] = {"rate": 0.75, "state": 0.75, "amount": 1.0, "total": 1.0}
"""The share of an interval that its readings must cover. A sum with readings missing is simply too low."""


@dataclass(frozen=True)
class Clock:
    """What is known of a table's stamps besides their values."""

    ends: bool
    hold: int | None
    is_naive: bool

    @classmethod
    def of(cls, time: pd.Series, settings: FileSettings, ends_at_24: bool) -> "Clock":
        ends = settings.stamps == "end" if settings.stamps else ends_at_24
        return cls(ends, step_length(settings.hold) if settings.hold else None, time.dt.tz is None)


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


def aligned(
    onto: np.ndarray, clock: Clock, times: np.ndarray, values: np.ndarray, kind: Kind, own: Clock
) -> tuple[np.ndarray, np.ndarray]:
    """A point's values at the distinct stamps `onto`, and which of its readings were used.

    At the same step the nearest reading is taken. Otherwise a state is the one in force, a rate is averaged over the
    row's interval, and an amount is shared out by time.
    """
    times, values, places = _merged_repeats(times, values, kind)
    base, beat = cadence(onto), cadence(times, values if kind == "state" else None)
    step = beat.step or base.step
    is_alike = not beat.on_change and not own.hold and (not base.step or 0.8 < step / base.step < 1.25)
    if is_alike or (kind == "total" and step < base.step):
        first = last = np.searchsorted((times[1:] + times[:-1]) // 2, onto)
        found, is_found = values[first], 2 * np.abs(times[first] - onto) <= step
    else:
        hold = own.hold or (STATE_HOLD if kind == "state" and beat.on_change else None)
        starts, lengths = regular_intervals(times, beat, own.ends, hold, own.is_naive)
        row_starts, row_lengths = regular_intervals(onto, base, clock.ends, None, clock.is_naive)
        at = onto if beat.on_change else row_starts + base.slack
        first = last = np.maximum(np.searchsorted(starts, at, "right") - 1, 0)
        found, is_found = values[first], (starts[first] <= at) & (at < starts[first] + lengths[first])
        if kind == "amount" or (kind == "rate" and base.step and (step < base.step or beat.on_change)):

            def integral(weights: np.ndarray) -> np.ndarray:
                edges, running = np.column_stack([starts, starts + lengths]).ravel(), np.cumsum(weights)
                heights = np.column_stack([running - weights, running]).ravel()
                return np.interp(row_starts + row_lengths, edges, heights) - np.interp(row_starts, edges, heights)

            covered = integral(lengths.astype(float))
            is_found = is_covered(covered, row_lengths, COVERAGE[kind], min(step, base.step))
            found = integral(values) if kind == "amount" else integral(values * lengths) / np.maximum(covered, 1)
            last = np.maximum(np.searchsorted(starts, row_starts + row_lengths) - 1, first)
    return np.where(is_found, found, np.nan), _reached(first[is_found], last[is_found], len(times))[places]


def column_onto(
    rows: pd.DataFrame, clock: Clock, other: pd.DataFrame, own: Clock, name: str, kind: Kind, group: str | None
) -> tuple[pd.Series, np.ndarray]:
    """A column of `other` on `rows`, within each group if both have them, and which rows of `other` were used."""
    column, labels = numeric_codes(other[name])
    onto, times = instants(rows[STAMP]), instants(other[STAMP])
    values, used = np.full(len(rows), np.nan), np.zeros(len(other), bool)
    group = group if group in rows and group in other else None
    sources = dict(series_rows(other, group))
    for key, targets in series_rows(rows, group):
        mine = sources.get(key, np.zeros(0, int))
        if np.array_equal(onto[targets], times[mine]) and not np.isnan(column[mine]).any():
            values[targets], used[mine] = column[mine], True
        elif len(mine := mine[~np.isnan(column[mine])]):
            mine = mine[np.argsort(times[mine], kind="stable")]
            distinct, places = np.unique(onto[targets], return_inverse=True)
            found, used[mine] = aligned(distinct, clock, times[mine], column[mine], kind, own)
            values[targets] = found[places]
    return from_codes(values, labels).set_axis(rows.index), used


def in_zone_of(time: pd.Series, other: pd.Series) -> pd.Series:
    """Stamps with no zone are taken to be on the same clock as those that have one."""
    if time.dt.tz is not None or other.dt.tz is None:
        return time
    return localised(wall_clock(time), other.dt.tz).set_axis(time.index)


def is_dated_only(time: pd.Series) -> bool:
    return not (wall_clock(time).view(np.int64) % DAY).any()


def join(
    rows: pd.DataFrame,
    clock: Clock,
    other: pd.DataFrame,
    own: Clock,
    source: str,
    kinds: Mapping[str, Kind],
    group: str | None,
    audit: Audit,
) -> pd.DataFrame:
    """`rows` with the columns in `kinds` from `other`, whose rows are all accounted for here."""
    rows = rows.assign(**{STAMP: in_zone_of(rows[STAMP], other[STAMP])})
    other = other.assign(**{STAMP: in_zone_of(other[STAMP], rows[STAMP])})
    used, matched = np.zeros(len(other), bool), np.zeros(len(rows), bool)
    for name, kind in kinds.items():
        rows[name], in_use = column_onto(rows, clock, other, own, name, kind, group)
        used, matched = used | in_use, matched | rows[name].notna().to_numpy()
    audit.dropped["joined onto the target's rows"] += int(used.sum())
    audit.dropped["unmatched in the join"] += int((~used).sum())
    repeats = other.duplicated([STAMP, *([group] if group in other else [])]).sum()
    if repeats or not (used.all() and matched.all()):
        message = (
            f"Joining {source} on time matched {matched.sum():,} of the target's rows and left {(~matched).sum():,} "
            f"unmatched. Of its own {counted(len(other), 'row')}, {(~used).sum():,} matched nothing"
        )
        ending = f", and {counted(repeats, 'repeated stamp')} became one reading each." if repeats else "."
        audit.note("unmatched_rows", message + ending, rows=(~matched).sum())
    return rows
