"""How often a point is logged, and how long each of its readings stands. Times are microseconds, in order."""

import re
from dataclasses import dataclass

import numpy as np

from hvacbench.reading.zones import near_clock_change

SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86_400 * SECOND
_LENGTHS = {"s": SECOND, "min": MINUTE, "h": HOUR, "D": DAY, "W": 7 * DAY, "month": 2_629_800 * SECOND}
GAP_STEPS = 1.5
"""Readings further apart than this many steps have a gap between them."""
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


def regular_intervals(
    times: np.ndarray, beat: Cadence, ends: bool, hold: int | None = None, is_naive: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The start and the length of the time that each reading stands for. `ends`: stamps close their intervals."""
    lengths = spans(times, beat, hold, is_naive)
    if not ends or beat.on_change:
        return times, lengths
    before = np.searchsorted(times, times) - 1
    reaches = (before >= 0) & (times[before] + lengths[before] == times)
    lengths = np.where(reaches, lengths[before], beat.step)
    return times - lengths, lengths
