"""The time step of a log, and the interval that each of its rows covers. Times are microseconds, in order."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray, IntArray
from hvacbench.reading.zones import days_later, instants, near_clock_change, on_clock, wall_clock

STAMP, START, END = TIMES = "<time>", "<start>", "<end>"
"""The columns of each row's moment, and of its interval where the file gives that. No config's name can clash."""

SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
_LENGTHS = {"s": SECOND, "min": MINUTE, "h": HOUR, "D": DAY, "W": 7 * DAY, "month": 2_629_800 * SECOND}
GAP_STEPS = 1.5
"""Readings further apart than this many steps have a gap between them."""
BILL_STEP = 3 * DAY // 2
"""Rows this far apart are bills."""
SKIPPED_BILL = 1.7
"""Bills this many usual lengths apart may have a missing one between them."""
SAME_STEP = 1.2
"""Steps within this factor are the same: months differ by a ninth, and loggers jitter."""
STATE_HOLD = 4 * DAY
"""How long a state that is logged on change is believed: a long weekend."""


def split_step(step: str) -> tuple[int, str]:
    """15 and `min` for `15min`."""
    count, unit = re.split(r"(?<=\d)(?=\D)", step)
    return int(count), unit


def step_length(step: str) -> int:
    count, unit = split_step(step)
    return count * _LENGTHS[unit]


def step_name(length: int) -> str:
    """The nearest round step, as a config spells it."""
    for unit, size in reversed(_LENGTHS.items()):
        count = round(length / size)
        if count and abs(length - count * size) <= (0.08 * size if unit == "month" else 0.01 * length):
            return f"{count}{unit}"
    return f"{max(1, round(length / SECOND))}s"


@dataclass(frozen=True)
class Cadence:
    step: int
    """The usual time between readings; 0 if there is only one."""
    on_change: bool
    """Whether readings come when the value changes, and not at a step."""

    @property
    def slack(self) -> int:
        """How early or late a logger's stamp may be and still mean the round time."""
        return 0 if self.on_change else min(self.step // 50, MINUTE)


def cadence(times: np.ndarray, states: np.ndarray | None = None) -> Cadence:
    """`times` may be several series end to end. A state that flips on most rows is logged on change."""
    gaps = np.diff(times)
    later = gaps > 0
    if not later.any():
        return Cadence(0, False)
    step = int(np.quantile(gaps[later][:: later.sum() // 50_000 + 1], 0.5, method="lower"))
    steps = gaps[later][:100_000] / step
    is_regular = (np.abs(steps - np.maximum(1, np.round(steps))) < 0.15) & (steps < 4.5)
    flips = states is not None and (states[1:] != states[:-1])[later].mean() > 0.8 and steps.max() > 1.1
    return Cadence(step, bool(is_regular.mean() < 0.6 or flips))


def _gaps(time: pd.Series) -> IntArray:
    return np.diff(np.unique(instants(time.dropna())))


def shortest_step(time: pd.Series) -> int:
    """The step of the rows that follow each other directly, however many are missing; 0 with only one moment."""
    gaps = _gaps(time)
    return int(np.median(gaps[gaps <= GAP_STEPS * np.quantile(gaps, 0.1)])) if len(gaps) else 0


def other_step(time: pd.Series, step: int) -> int | None:
    """The rows' usual step, if it is not `step`. Rows that are missing here and there do not make it another."""
    gaps = _gaps(time)
    is_other = len(gaps) and (np.median(gaps) * SAME_STEP < step or gaps.min() > step * SAME_STEP)
    return int(np.median(gaps)) if is_other else None


def spans(times: np.ndarray, beat: Cadence, hold: int | None = None, is_naive: bool = False) -> np.ndarray:
    """How long each reading stands: until the next, unless a gap follows. Repeats of a stamp each get its span."""
    distinct = times[np.diff(times, prepend=times[0] - 1) > 0]
    gaps = np.diff(distinct, append=np.iinfo(np.int64).max // 2)
    if hold:
        lengths = np.minimum(gaps, max(hold, beat.step * (not beat.on_change)))
    elif beat.on_change:
        lengths = np.minimum(gaps, min(3 * int(np.quantile(gaps[:-1], 0.9)), max(DAY, 3 * beat.step)))
    else:
        is_new_step = (gaps == np.roll(gaps, 1)) & (gaps == np.roll(gaps, -1)) & (gaps <= 12 * beat.step)
        is_whole = (gaps <= GAP_STEPS * beat.step) | is_new_step
        if is_naive and len(skips := np.flatnonzero(gaps == beat.step + HOUR)):
            is_whole[skips] |= near_clock_change(distinct[skips].astype("datetime64[us]"))
        lengths = np.where(is_whole, gaps, beat.step)
    return lengths if len(distinct) == len(times) else lengths[np.searchsorted(distinct, times)]


@dataclass(frozen=True)
class Timing:
    """What a table's stamps mean.

    Attributes
    ----------
    step : the usual time between rows [µs]; 0 if there is only one
    ends : whether a stamp closes its row's interval. None, if neither the file nor the config says, counts as no
    hold : how long a reading stands when no other follows [µs], if the config says
    has_year : whether the year is the real one
    open_zone : an abbreviation, such as CST, that was given one of its several meanings
    dated_by : what gave the columns START and END, in words; empty if there are none
    """

    step: int = 0
    ends: bool | None = None
    hold: int | None = None
    has_year: bool = True
    open_zone: str = ""
    dated_by: str = ""


@dataclass(frozen=True)
class RowIntervals:
    """Each row's start and length [µs], whether that length is `known`, and for bills the `rule` that gave it."""

    starts: IntArray
    lengths: IntArray
    known: BoolArray
    rule: str = ""


def _readings(times: IntArray, beat: Cadence, timing: Timing, is_naive: bool) -> RowIntervals:
    starts, lengths = times, spans(times, beat, timing.hold, is_naive)
    if timing.ends and not beat.on_change:
        before = np.searchsorted(times, times) - 1
        reaches = (before >= 0) & (times[before] + lengths[before] == times)
        lengths = np.where(reaches, lengths[before], beat.step)
        starts = times - lengths
    return RowIntervals(starts, lengths, np.ones(len(times), bool))


def _whole_months(time: pd.Series, ends: bool) -> RowIntervals | None:
    """If every stamp is the first of a month, or every one is the last."""
    days = wall_clock(time).astype("datetime64[D]")
    for shift in (0, 1):
        months = (days + np.timedelta64(shift, "D")).astype("datetime64[M]")
        if (months == days + np.timedelta64(shift, "D")).all() and len(distinct := np.unique(months)) > 1:
            count = np.diff(distinct).min()
            first = months - count if ends or shift else months
            starts, stops = (instants(on_clock(edge, time.dt.tz)) for edge in (first, first + count))
            rule = f"Each row is taken to cover {'a calendar month' if count.astype(int) == 1 else 'whole months'}."
            return RowIntervals(starts, stops - starts, np.ones(len(days), bool), rule)
    return None


def _between_bills(times: IntArray, ends: bool) -> RowIntervals:
    distinct, places = np.unique(times, return_inverse=True)
    gaps = np.diff(distinct)
    usual = round(np.median(gaps) / DAY) * DAY
    lengths = (np.append(usual, gaps) if ends else np.append(gaps, usual))[places]
    known = lengths < SKIPPED_BILL * usual
    lengths = np.where(known, lengths, usual)
    reach, odd_one = ("from the previous date", "first") if ends else ("to the next date", "last")
    rule = (
        f"Each bill is taken to run {reach}, and the {odd_one} to last the usual {usual // DAY} days. "
        "A column of lengths (data.days) is safer, and data.stamps says whether dates open or close the bills."
    )
    return RowIntervals(times - lengths * ends, lengths, known, rule)


def row_intervals(rows: pd.DataFrame, timing: Timing, beat: Cadence | None = None) -> RowIntervals:
    """The time that each row of one series stands for: its own dates if it has them, or else what the stamps show."""
    time, times = rows[STAMP], instants(rows[STAMP])
    beat = beat or cadence(times)
    if beat.step >= BILL_STEP and not timing.hold and times[0] < times[-1]:
        found = _whole_months(time, bool(timing.ends)) or _between_bills(times, bool(timing.ends))
    else:
        found = _readings(times, beat, timing, time.dt.tz is None)
    if START not in rows:
        return found
    is_own, starts = (rows[START] < rows[END]).to_numpy(), instants(rows[START])
    lengths = np.where(is_own, instants(rows[END]) - starts, found.lengths)
    rule = f"Each lasts as long as {timing.dated_by}."
    return RowIntervals(np.where(is_own, starts, found.starts), lengths, is_own | found.known, rule)


def calendar_time(rows: pd.DataFrame, timing: Timing) -> pd.Series:
    """The moment that gives each row its hour and its day: its interval's start. A bill goes by its own date."""
    if not timing.ends or timing.step >= BILL_STEP:
        return rows[STAMP]
    if timing.step > 0.9 * DAY:  # Which may have 23 or 25 hours.
        starts = days_later(rows[STAMP], -1)
    else:
        starts = rows[STAMP] - np.timedelta64(max(timing.step - Cadence(timing.step, False).slack, 1), "us")
    return rows[START].fillna(starts) if START in rows else starts
