"""One row per interval: rates averaged, amounts summed, running totals differenced and states held."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hvacbench.common import InputError, counted, listing
from hvacbench.config import Kind, Resampling
from hvacbench.dataset.joining import COVERAGE, Clock, from_codes, is_covered, numeric_codes, series_rows
from hvacbench.dataset.kinds import catch_ups, differences
from hvacbench.reading import (
    DAY,
    HOUR,
    STAMP,
    STATE_HOLD,
    Audit,
    Cadence,
    cadence,
    in_zone,
    instants,
    regular_intervals,
    split_step,
    step_length,
    step_name,
    wall_clock,
)

MAX_INTERVALS = 20_000_000
_TREATMENTS = {"rate": "averaged", "amount": "summed", "total": "differenced", "state": "held"}
_A_MONDAY = 4 * DAY


def _edges(first: int, last: int, every: str, time: pd.Series) -> np.ndarray:
    """Interval boundaries from before `first` to after `last`, at round times of the local clock."""
    zone, length, (count, unit) = time.dt.tz, step_length(every), split_step(every)
    if (last - first) // length > MAX_INTERVALS:
        raise InputError(f"data.resample: that is over the limit of {MAX_INTERVALS:,} intervals. Use a longer step.")
    ends = np.array([first, last], "datetime64[us]")
    wall = ends if zone is None else wall_clock(in_zone(ends, zone))
    low, high = wall.view(np.int64)
    if unit == "month":
        months = wall.astype("datetime64[M]").view(np.int64) // count
        edges = (np.arange(months[0], months[1] + 2) * count).astype("datetime64[M]").astype("datetime64[us]")
    else:
        start = low - (low - (_A_MONDAY if unit == "W" else 0)) % length
        if length <= HOUR:  # Both passes through the autumn hour get their own intervals.
            return np.arange(start + first - low, last + length + 1, length)
        edges = np.arange(start, high + length + 1, length).astype("datetime64[us]")
    placed = pd.Series(edges).dt.tz_localize(zone, ambiguous=np.ones(len(edges), bool), nonexistent="shift_forward")
    return np.unique(instants(placed))


@dataclass(frozen=True)
class _Pieces:
    """The stretches of time that one series' readings stand for, each within one interval."""

    rows: np.ndarray
    bins: np.ndarray
    lengths: np.ndarray
    shares: np.ndarray
    """Each piece's share of its reading's whole stretch."""


def _pieces(starts: np.ndarray, lengths: np.ndarray, edges: np.ndarray, beat: Cadence) -> _Pieces:
    """A regular reading belongs wholly to the interval that it starts in. One logged on change is cut at the edges."""
    first = np.searchsorted(edges, starts + beat.slack, "right") - 1
    if not beat.on_change:
        return _Pieces(np.arange(len(starts)), first, lengths.astype(float), np.ones(len(starts)))
    counts = np.maximum(np.searchsorted(edges, starts + lengths) - first, 1)
    rows = np.repeat(np.arange(len(starts)), counts)
    bins = first[rows] + np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    cut = np.minimum((starts + lengths)[rows], edges[bins + 1]) - np.maximum(starts[rows], edges[bins])
    return _Pieces(rows, bins, cut.astype(float), cut / np.maximum(lengths[rows], 1))


def _longest_held(bins: np.ndarray, values: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    held = pd.Series(weights).groupby([bins, values], sort=False).sum().sort_values(ascending=False, kind="stable")
    longest = held.index[~held.index.get_level_values(0).duplicated()]
    states = np.full(size, np.nan)
    states[longest.get_level_values(0)] = longest.get_level_values(1)
    return states


class _Series:
    """The rows of one group, in time order, laid over the intervals."""

    def __init__(self, time: pd.Series, kept: np.ndarray, beat: Cadence, clock: Clock, rule: Resampling) -> None:
        self.times, self.kept, self.beat, self.clock, self.rule = instants(time), kept, beat, clock, rule
        self.starts, self.lengths = regular_intervals(self.times, beat, clock.ends, clock.hold, clock.is_naive)
        if beat.on_change:
            self.lengths[self.times == self.times[-1]] = min(self.lengths[-1], beat.step)  # The log ends here.
        self.edges = _edges(self.starts[0], self.starts[-1] + self.lengths[-1] + beat.slack, rule.every, time)
        self.pieces = _pieces(self.starts, self.lengths, self.edges, beat)
        self.bins = np.unique(self.pieces.bins[kept[self.pieces.rows]])
        self.repeats = np.searchsorted(self.times, self.times, "right") - np.searchsorted(self.times, self.times)

    def stamps(self) -> np.ndarray:
        """An interval's start, or its end where the file's stamps are ends. At the file's own step they stay."""
        length = step_length(self.rule.every)
        if not self.beat.on_change and length < 1.1 * self.beat.step:
            return self.times[np.searchsorted(self.pieces.bins, self.bins)]
        return self.edges[self.bins + (self.clock.ends and length < DAY)]

    def _use(self, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's use until the next reading, and how many times its own stretch that lasts.

        Use across a gap counts only if the gap lies within one interval, since no one knows when in it the use was.
        """
        read = np.flatnonzero(~np.isnan(totals))
        use, stretch = np.full(len(totals), np.nan), np.ones(len(totals))
        if len(read) > 1:
            since, until = self.times[read[:-1]], self.times[read[1:]]
            rows = read[1:] if self.clock.ends and not self.beat.on_change else read[:-1]
            found = differences(totals[read], until - since)
            slack = self.beat.slack
            is_inside = np.searchsorted(self.edges, since + slack, "right") >= np.searchsorted(
                self.edges, until - slack
            )
            use[rows] = np.where(is_inside | (until - since <= self.lengths[rows]), found, np.nan)
            stretch[rows] = (until - since) * self.repeats[rows] / np.maximum(self.lengths[rows], 1)
        return use, stretch

    def combined(self, values: np.ndarray, kind: Kind) -> tuple[np.ndarray, int]:
        """A value for each of `bins`, NaN where too little of it is covered; and how many readings were suspect."""
        pieces, stretch, readings = self.pieces, np.ones(len(values)), int((~np.isnan(values)).sum())
        if kind == "total":
            (values, stretch), readings = self._use(values), max(readings - 1, 0)
        elif kind == "amount":
            suspect = catch_ups(values, np.append(False, self.starts[1:] > (self.starts + self.lengths)[:-1]))
            values = np.where(suspect, np.nan, values)
        good = (self.kept & ~np.isnan(values))[pieces.rows]
        rows, bins, size = pieces.rows[good], np.searchsorted(self.bins, pieces.bins[good]), len(self.bins)
        weights = pieces.lengths[good] * stretch[rows] / self.repeats[rows]
        covered = np.bincount(bins, weights, size)
        if kind == "state":
            found = _longest_held(bins, values[rows], weights, size)
        elif kind == "rate":
            found = np.bincount(bins, values[rows] * (weights / np.maximum(covered, 1)[bins]), size)
        else:
            found = np.bincount(bins, values[rows] * pieces.shares[good], size)
        share = COVERAGE[kind] if self.rule.coverage is None else self.rule.coverage
        lengths = np.diff(self.edges)[self.bins]
        tolerance = min(self.beat.step, step_length(self.rule.every) // (10 if self.beat.on_change else 1))
        blanked = readings - int((~np.isnan(values)).sum())
        return np.where(is_covered(covered, lengths, share, tolerance), found, np.nan), blanked


def _timing(
    times: np.ndarray, states: np.ndarray | None, overall: Cadence, clock: Clock, every: str
) -> tuple[Cadence, Clock]:
    """One series' step, which is the table's if it has few rows, and how long its readings are held."""
    beat = cadence(times, states)
    if len(times) <= 8 or not beat.step:
        beat = Cadence(overall.step or step_length(every), overall.on_change and bool(beat.step))
    if beat.on_change and states is not None:
        return beat, replace(clock, hold=clock.hold or STATE_HOLD)
    is_filled_in = bool(clock.hold) and step_length(every) < 0.9 * beat.step
    return Cadence(beat.step, beat.on_change or is_filled_in), clock


def _note_treatment(kinds: Mapping[str, Kind], suspects: Counter[str], every: str, audit: Audit) -> None:
    named = {kind: [name for name in kinds if kinds[name] == kind] for kind in _TREATMENTS}
    done = "; ".join(f"{_TREATMENTS[kind]} {listing(names, 12)}" for kind, names in named.items() if names)
    audit.note("resampled", f"Resampled to {every}: {done}. data.resample.kinds changes how a column is treated.")
    for name, count in (+suspects).items():
        message = f'"{name}" was blanked over {counted(count, "interval")} with a reset, a gap or a catch-up reading.'
        audit.note("suspect_interval", message, name, count)


def resample(
    frame: pd.DataFrame,
    kept: np.ndarray,
    kinds: Mapping[str, Kind],
    rule: Resampling,
    clock: Clock,
    group: str | None,
    audit: Audit,
) -> pd.DataFrame:
    """The columns in `kinds`, from the `kept` rows. The others still show the step and where a meter stood."""
    overall = cadence(instants(frame[STAMP]))
    if not overall.on_change and not clock.hold and step_length(rule.every) < 0.9 * overall.step:
        raise InputError(
            f"data.resample: {rule.every} is shorter than the data's own step of {step_name(overall.step)}. "
            "Use that step or a longer one."
        )
    columns = {name: numeric_codes(frame[name]) for name in kinds}
    if text := [name for name, kind in kinds.items() if columns[name][1] is not None and kind != "state"]:
        raise InputError(f'data.resample.kinds: "{text[0]}" is text, so it can only be a state.')
    states = next(iter(columns.values()))[0] if set(kinds.values()) == {"state"} else None
    found: dict[str, list[np.ndarray]] = {name: [] for name in kinds}
    stamps, firsts, suspects = [], [], Counter[str]()
    for _, rows in series_rows(frame, group):
        time = frame[STAMP].iloc[rows]
        beat, own = _timing(instants(time), None if states is None else states[rows], overall, clock, rule.every)
        series = _Series(time, kept[rows], beat, own, rule)
        for name, kind in kinds.items():
            values, suspect = series.combined(columns[name][0][rows], kind)
            found[name].append(values)
            suspects[name] += suspect
        stamps.append(series.stamps())
        firsts.append(np.full(len(series.bins), rows[0]))

    table = pd.DataFrame({name: from_codes(np.concatenate(found[name]), columns[name][1]) for name in kinds})
    moments, zone = np.concatenate(stamps).astype("datetime64[us]"), frame[STAMP].dt.tz
    table[STAMP] = moments if zone is None else in_zone(moments, zone)
    if group:
        table[group] = frame[group].array.take(np.concatenate(firsts))
    _note_treatment(kinds, suspects, rule.every, audit)
    merged = int(kept.sum()) - len(table)
    audit.dropped[f"merged into {rule.every} intervals" if merged >= 0 else "intervals filled by holding"] += merged
    return audit.drop(table, table[list(kinds)].isna().any(axis=1).to_numpy(), "interval with too little coverage")
