"""One row per interval: rates averaged, amounts summed, running totals differenced and states held."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.common import InputError, counted, listing
from hvacbench.config import Resampling
from hvacbench.dataset.joining import COVERAGE, from_codes, is_covered, numeric_codes, series_rows, time_columns
from hvacbench.dataset.meters import catch_ups, differences, false_readings, scheduled_resets
from hvacbench.dataset.missing_time import MEASURED_HOURS, MEASURED_SHARE, share_of_use
from hvacbench.quantities import Kind
from hvacbench.reading import (
    DAY,
    END,
    HOUR,
    STAMP,
    START,
    STATE_HOLD,
    Audit,
    Cadence,
    Table,
    Timing,
    cadence,
    in_zone,
    instants,
    row_intervals,
    split_step,
    step_length,
    step_name,
    wall_clock,
)

MAX_INTERVALS = 20_000_000
_TREATMENTS = {"rate": "averaged", "amount": "summed", "total": "differenced", "state": "held"}
_A_MONDAY = 4 * DAY
_FIRST_ROW = "<first row>"


def _edges(first: int, last: int, every: str, time: pd.Series) -> np.ndarray:
    """Interval boundaries from before `first` to after `last`, at round times of the local clock."""
    zone, length, (count, unit) = time.dt.tz, step_length(every), split_step(every)
    if (last - first) // length > MAX_INTERVALS:
        raise InputError(f"data.resample: that is over the limit of {MAX_INTERVALS:,} intervals. Use a longer step.")
    wall = wall_clock(in_zone(np.array([first, last]), zone))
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

    def __init__(self, rows: pd.DataFrame, kept: BoolArray, beat: Cadence, timing: Timing, rule: Resampling) -> None:
        self.time, self.times, self.kept, self.beat, self.rule = rows[STAMP], instants(rows[STAMP]), kept, beat, rule
        covers = row_intervals(rows, timing, beat)
        self.starts, self.lengths, self.ends = covers.starts, covers.lengths, bool((covers.starts < self.times).any())
        if beat.on_change and START not in rows:
            self.lengths[self.times == self.times[-1]] = min(self.lengths[-1], beat.step)  # The log ends here.
        self.edges = _edges(self.starts.min(), (self.starts + self.lengths).max() + beat.slack, rule.every, self.time)
        self.pieces = _pieces(self.starts, self.lengths, self.edges, beat)
        self.bins = np.unique(self.pieces.bins[kept[self.pieces.rows]])
        self.places = np.searchsorted(self.bins, self.pieces.bins)
        self.sizes = np.diff(self.edges)[self.bins]
        self.repeats = np.searchsorted(self.times, self.times, "right") - np.searchsorted(self.times, self.times)
        self.is_own_step = not beat.on_change and step_length(rule.every) < 1.1 * beat.step
        self.tolerance = min(beat.step, step_length(rule.every) // (10 if beat.on_change else 1))

    def intervals(self, ends: bool) -> dict[str, np.ndarray]:
        """Each interval's stamp is its start, or under a day its end if `ends`. At the file's own step they stay."""
        if self.is_own_step:
            first, after = (np.searchsorted(self.pieces.bins, self.bins, side) for side in ("left", "right"))
            return {STAMP: self.times[first], START: self.starts[first], END: (self.starts + self.lengths)[after - 1]}
        return {STAMP: self.edges[self.bins + ends], START: self.edges[self.bins], END: self.edges[self.bins + 1]}

    def _use(self, totals: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each row's use until the next reading, or since the last, and how many times its own stretch that lasts.

        Use across a gap counts only if the gap lies within one interval, since no one knows when in it the use was.
        """
        read, slack = np.flatnonzero(~np.isnan(totals)), self.beat.slack
        use, stretch = np.full(len(totals), np.nan), np.ones(len(totals))
        clock = (wall_clock(self.time).view(np.int64) + slack) % DAY
        at_midnight = (clock <= 2 * slack) & (self.beat.step < DAY)
        resets = scheduled_resets(totals[read], at_midnight[read])
        read = read[~false_readings(totals[read], resets)]
        if len(read) > 1:
            since, until = self.times[read[:-1]], self.times[read[1:]]
            rows = read[1:] if self.ends else read[:-1]
            found = differences(totals[read], until - since, at_midnight[read])
            is_inside = np.searchsorted(self.edges, since + slack, "right") >= np.searchsorted(
                self.edges, until - slack
            )
            use[rows] = np.where(is_inside | (until - since <= self.lengths[rows]), found, np.nan)
            stretch[rows] = (until - since) * self.repeats[rows] / np.maximum(self.lengths[rows], 1)
            is_daily = 2 * resets.sum() > at_midnight.sum()
            if self.ends and is_daily and abs(clock[read[0]] - slack - self.lengths[read[0]]) <= slack:
                use[read[0]] = totals[read[0]]  # The day's first reading, which has counted from zero.
        return use, stretch

    def readings(self, values: FloatArray, kind: Kind) -> tuple[FloatArray, FloatArray, int]:
        """Each kept row's value or use, the time that this stands for, and how many readings were suspect."""
        stretch: FloatArray = np.ones(len(values))
        readings = int((~np.isnan(values)).sum())
        if kind == "total":
            (values, stretch), readings = self._use(values), max(readings - 1, 0)
        elif kind == "amount":
            suspect = catch_ups(values, np.append(False, self.starts[1:] > (self.starts + self.lengths)[:-1]))
            values = np.where(suspect, np.nan, values)
        blanked = max(readings - int((~np.isnan(values)).sum()), 0)
        return np.where(self.kept, values, np.nan), stretch / self.repeats, blanked

    def combined(
        self, values: FloatArray, stretch: FloatArray, kind: Kind, share: float
    ) -> tuple[FloatArray, FloatArray]:
        """A value for each of `bins`, NaN where under `share` of it is covered; and the time that is covered."""
        pieces, good = self.pieces, ~np.isnan(values)[self.pieces.rows]
        rows, bins, size = pieces.rows[good], self.places[good], len(self.bins)
        weights = pieces.lengths[good] * stretch[rows]
        covered = np.bincount(bins, weights, size).astype(float)
        if kind == "state":
            found = _longest_held(bins, values[rows], weights, size)
        elif kind == "rate":
            found = np.bincount(bins, values[rows] * (weights / np.maximum(covered, 1)[bins]), size)
        else:
            found = np.bincount(bins, values[rows] * pieces.shares[good], size)
        return np.where(is_covered(covered, self.sizes, share, self.tolerance), found, np.nan), covered

    def measured_share(self, values: FloatArray, stretch: FloatArray, kind: Kind, covered: FloatArray) -> FloatArray:
        """The share of each interval's usual use that falls in the time that was measured."""
        is_whole = is_covered(covered, self.sizes, 1, self.tolerance) | self.is_own_step
        if is_whole.all() or step_length(self.rule.every) <= HOUR:
            return np.where(is_whole, 1.0, covered / self.sizes)
        rows = np.flatnonzero(~np.isnan(values))
        lengths = self.lengths[rows] * stretch[rows] * self.repeats[rows]
        starts = self.starts[rows].astype(float) - (lengths - self.lengths[rows]) * self.ends
        use = np.abs(values[rows]) * (lengths if kind == "rate" else 1)
        return np.where(is_whole, 1.0, share_of_use(starts, lengths, use, self.edges, self.time.dt.tz)[self.bins])

    def on_days_of(self, values: FloatArray) -> BoolArray:
        """The rows of the days on which any of these values was measured."""
        days = wall_clock(in_zone(self.starts + self.beat.slack, self.time.dt.tz)).astype("datetime64[D]")
        return np.isin(days, days[~np.isnan(values)])


def _timing(
    times: np.ndarray, states: np.ndarray | None, overall: Cadence, timing: Timing, every: str
) -> tuple[Cadence, Timing]:
    """One series' step, which is the table's if it has few rows, and how long its readings are held."""
    beat = cadence(times, states)
    if len(times) <= 8 or not beat.step:
        beat = Cadence(overall.step or step_length(every), overall.on_change and bool(beat.step))
    if beat.on_change and states is not None:
        return beat, replace(timing, hold=timing.hold or STATE_HOLD)
    is_filled_in = bool(timing.hold) and step_length(every) < 0.9 * beat.step
    return Cadence(beat.step, beat.on_change or is_filled_in), timing


def _note_treatment(kinds: Mapping[str, Kind], suspects: Counter[str], every: str, audit: Audit) -> None:
    named = {kind: [name for name in kinds if kinds[name] == kind] for kind in _TREATMENTS}
    done = "; ".join(f"{_TREATMENTS[kind]} {listing(names, 12)}" for kind, names in named.items() if names)
    audit.note("resampled", f"Resampled to {every}: {done}. data.kinds changes how a column is treated.")
    for name, count in (+suspects).items():
        message = f'"{name}" was blanked over {counted(count, "interval")} with a reset, a gap or a catch-up reading.'
        audit.note("suspect_interval", message, name, count)


def resampled_timing(timing: Timing, rule: Resampling) -> Timing:
    """What the stamps mean after resampling."""
    step = step_length(rule.every)
    ends = timing.ends and (step < DAY or step < 1.1 * timing.step)
    return replace(timing, step=step, ends=ends, hold=None, dated_by="the interval that it was resampled to")


def _resampled_series(
    series: _Series,
    columns: Mapping[str, FloatArray],
    kinds: Mapping[str, Kind],
    metered: str | None,
    suspects: Counter[str],
) -> dict[str, np.ndarray]:
    """The `metered` column is taken as far as it was measured, and the others are matched to it.

    They leave out the days on which it was not measured at all, and their amounts stand for the whole interval.
    """
    found, rule, is_matched = {}, series.rule, None
    for name in sorted(kinds, key=lambda name: name != metered):
        kind = kinds[name]
        values, stretch, blanked = series.readings(columns[name], kind)
        suspects[name] += blanked
        share = COVERAGE["rate" if metered else kind] if rule.coverage is None else rule.coverage
        values = values if is_matched is None else np.where(is_matched, values, np.nan)
        found[name], covered = series.combined(values, stretch, kind, share)
        if name == metered:
            found |= {
                MEASURED_HOURS: covered / HOUR,
                MEASURED_SHARE: series.measured_share(values, stretch, kind, covered),
            }
            is_matched = series.on_days_of(values) if step_length(rule.every) > DAY and kind != "total" else None
        elif metered and kind in ("amount", "total") and not series.is_own_step:
            found[name] *= series.sizes / np.maximum(covered, 1)
    return found


def resample(
    table: Table,
    kept: BoolArray,
    names: Sequence[str],
    rule: Resampling,
    group: str | None,
    metered: str | None,
    audit: Audit,
) -> Table:
    """These columns, from the `kept` rows. The others still show the step and where a meter stood.

    A column of unsettled kind is averaged. An interval that is too thinly covered has NaN.
    """
    assert table.timing
    frame, overall = table.frame, cadence(instants(table.frame[STAMP]))
    if not overall.on_change and not table.timing.hold and step_length(rule.every) < 0.9 * overall.step:
        raise InputError(
            f"data.resample: {rule.every} is shorter than the data's own step of {step_name(overall.step)}. "
            "Use that step or a longer one."
        )
    kinds: dict[str, Kind] = {name: table.columns[name].kind or "rate" for name in names}
    coded = {name: numeric_codes(frame[name]) for name in names}
    if text := [name for name, kind in kinds.items() if coded[name][1] is not None and kind != "state"]:
        raise InputError(f'data.kinds: "{text[0]}" is text, so it can only be a state.')
    states = coded[names[0]][0] if set(kinds.values()) == {"state"} else None
    timing, parts, suspects = resampled_timing(replace(table.timing, step=overall.step), rule), [], Counter[str]()
    for rows in (slice(own[0], own[-1] + 1) for _, own in series_rows(frame, group)):  # Each group is in one piece.
        own = time_columns(frame).iloc[rows]
        timed = _timing(
            instants(own[STAMP]), None if states is None else states[rows], overall, table.timing, rule.every
        )
        series = _Series(own, kept[rows], *timed, rule)
        found = _resampled_series(series, {name: coded[name][0][rows] for name in names}, kinds, metered, suspects)
        parts.append(found | series.intervals(bool(timing.ends)) | {_FIRST_ROW: np.full(len(series.bins), rows.start)})

    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    firsts = columns.pop(_FIRST_ROW)
    result = pd.DataFrame(columns | {name: from_codes(columns[name], coded[name][1]) for name in names})
    result = result.assign(**{name: in_zone(columns[name], frame[STAMP].dt.tz) for name in (STAMP, START, END)})
    if group:
        result[group] = frame[group].array.take(firsts)
    _note_treatment(kinds, suspects, rule.every, audit)
    merged = int(kept.sum()) - len(result)
    audit.dropped[f"merged into {rule.every} intervals" if merged >= 0 else "intervals filled by holding"] += merged
    used = {name: replace(own, kind="amount") if own.kind == "total" else own for name, own in table.columns.items()}
    return replace(table, frame=result, columns=used, timing=timing)
