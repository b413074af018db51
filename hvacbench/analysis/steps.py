"""The step detector: when use changed at like conditions, and whether that was abrupt and has lasted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from hvacbench.analysis.conditions import Blocks, block_numbers, robust_sd, sample_of, surface_terms
from hvacbench.analysis.segments import Segmentation, Term, running_median
from hvacbench.arrays import BoolArray, FloatArray

FEWEST_BLOCKS = 16
Z90 = 1.645
YEAR, SEASON = 364.0, 42.0
"""In days, and whole weeks."""
EVENT_SD, EVENT_SIZE, EVENT_DAYS, EVENT_SLIP = 3.5, 0.15, 3, 7
"""An event strays by so many standard deviations and so much, for so many days. A holiday may move by a week."""
STRAYING, APART = 0.2, 1 / 3
"""A step lasts if all but this share of the time on each side is apart from the other by this share of the step."""
STRETCHES, SENSOR_DRIFT = 6, 0.005
"""The fit's errors over so many parts of the record show how far the level wanders, as sensors do by at least
this share. Both widen each interval."""


@dataclass(frozen=True)
class _Rules:
    """What counts as a lasting step."""

    smallest: float
    """A smaller change in log use is within the error of the surface and the sensors, or ordinary drift."""
    window: float
    """The days on each side that must be apart, or `window_share` of the record if that is less."""
    window_share: float
    stood: float
    """The days from each end of the record, or `stood_share` of it if that is less. A later step is recent."""
    stood_share: float
    youngest: float
    """The share of those days that even a recent step must have stood."""


PLANT, BUILDING = _Rules(0.03, 21, 1 / 6, 7, 0.1, 0), _Rules(0.07, 330, 1, 70, 0.25, 0.3)
"""A building's step must outlast a holiday, a term and a heating season."""


@dataclass(frozen=True)
class Shift:
    """A change in use at like conditions.

    Attributes
    ----------
    kind : a lasting `step`; a `recent` one, too young to call lasting; a `gradual` change; or an `event` that ended
    start, end : when it began and was over [days]. For a step, the last row judged before it and the first after
    fraction, lower, upper : new use over old, less 1, and its 90% interval. An event has no interval
    """

    kind: Literal["step", "recent", "gradual", "event"]
    start: float
    end: float
    fraction: float
    lower: float = np.nan
    upper: float = np.nan


@dataclass(frozen=True)
class Levels:
    """Use at like conditions over time.

    Attributes
    ----------
    shifts : in time order
    days : the middle of each block of rows [days]
    relative, level : each block's use at like conditions, and its fitted level, over the level at the start, less 1
    """

    shifts: tuple[Shift, ...]
    days: FloatArray
    relative: FloatArray
    level: FloatArray


class _Record:
    """A segmented series, and what is to be said of its terms."""

    def __init__(self, rows: FloatArray, blocks: Blocks, found: Segmentation, rules: _Rules) -> None:
        self.rows, self.blocks, self.found, self.rules, self.days = rows, blocks, found, rules, blocks.days
        self.relative = blocks.y - blocks.terms @ found.fit.slopes
        self.parts = found.fit.sizes[:, None] * found.columns
        self.usual = float(np.median(np.diff(self.days)))
        self.is_step = np.array([term.is_step for term in found.terms] + [False] * len(found.known), bool)
        self.reach = max(round(min(rules.window / self.usual, rules.window_share * len(self.days))), 3)

    def _sides(self, at: int) -> tuple[slice, slice]:
        return slice(max(at - self.reach, 0), at), slice(at, at + self.reach)

    def _recurs(self, values: FloatArray, day: float, size: float) -> bool:
        """Whether half as large a step shows on the same date of the year before or after."""
        for since in (self.days - day - YEAR, self.days - day + YEAR):
            before, after = (values[(side > 0) & (side < max(SEASON, 2 * self.usual))] for side in (-since, since))
            if len(before) and len(after) and (np.median(after) - np.median(before)) / size > 0.5:
                return True
        return False

    def _lasts(self, index: int) -> bool:
        term, size = self.found.terms[index], self.found.fit.sizes[index]
        values = self.relative - self.parts[len(self.found.terms) :].sum(axis=0)
        if term == (0, len(values) - 1):
            first, _, last = np.array_split(values / size, 3)
            return self.found.has_trend and bool(np.median(last) - np.median(first) > APART)
        smooth = running_median(values, self.reach // 12) / size
        before, after = smooth[self._sides(term.before + 1)[0]], smooth[self._sides(term.after)[1]]
        net = min(float(np.median(after) - np.median(before)), 1)
        is_apart = np.quantile(after, STRAYING) - np.quantile(before, 1 - STRAYING) > APART * max(net, 0.5)
        return bool(is_apart) and not self._recurs(values, self.days[list(term)].mean(), size * net)

    def _rows_around(self, term: Term, size: float) -> tuple[float, float]:
        """The two rows between which the step falls, from the blocks on each side of it."""
        first, last = np.searchsorted(self.blocks.block, [term.before, term.after + 1])
        block = self.blocks.block[first:last]
        errors = self.blocks.errors[first:last] + (self.relative - self.blocks.y)[block]
        old = np.median((self.relative - self.parts.sum(axis=0))[max(term.before - 5, 0) : term.after + 5])
        newness = np.clip((errors - old - self.parts[:, term.before].sum()) / size, 0, 1) - 0.5
        at = first + 1 + int(newness.cumsum()[:-1].argmin())
        return float(self.rows[at - 1]), float(self.rows[at])

    def _net(self, index: int, passing: BoolArray) -> FloatArray:
        """Weights on the terms for a step's size: its own, and those of passing steps that stay in force with it."""
        weights = np.eye(len(passing))[index]
        level = self.parts[passing].sum(axis=0) + self.parts[index]
        before, after = (
            side.start + np.argsort(level[side])[len(level[side]) // 2]
            for side in self._sides(self.found.terms[index].after)
        )
        return weights + passing * (self.found.columns[:, after] - self.found.columns[:, before])

    def changes(self) -> tuple[list[Shift], FloatArray]:
        """The steps and gradual changes, and the level that they make."""
        found, shifts, span = self.found, [], len(self.days) * self.usual
        stood = min(self.rules.stood, self.rules.stood_share * span)
        errors = np.clip(errors := self.relative - self.parts.sum(axis=0), *np.quantile(errors, [0.1, 0.9]))
        wander = np.var([part.mean() for part in np.array_split(errors, STRETCHES)], ddof=1) + SENSOR_DRIFT**2
        lasts = [term.after * self.usual >= stood and self._lasts(at) for at, term in enumerate(found.terms)]
        passing = self.is_step & ~np.array(lasts + [True] * len(found.known), bool)
        level = self.parts[len(found.terms) :].sum(axis=0)
        for index, term in enumerate(found.terms):
            weights = self._net(index, passing) if term.is_step else np.eye(len(passing))[index]
            size, half = weights @ found.fit.sizes, Z90 * np.sqrt(weights @ found.fit.covariance @ weights + wander)
            age = (len(self.days) - 1 - term.before) * self.usual
            is_clear = size * np.sign(found.fit.sizes[index]) > max(self.rules.smallest, half)
            if not (lasts[index] and is_clear) or age < self.rules.youngest * stood:
                continue
            level = level + size * found.columns[index]
            fractions = np.expm1([size, size - half, size + half]).tolist()
            if term.is_step:
                shifts.append(
                    Shift("recent" if age < stood else "step", *self._rows_around(term, float(size)), *fractions)
                )
            else:
                shifts.append(Shift("gradual", *self.days[list(term)].tolist(), *fractions))
        return shifts, level

    def events(self, strays: FloatArray) -> Iterator[Shift]:
        """Runs of blocks far from the level, which may have lone ordinary ones among them, and not seen a year away."""
        limit = max(EVENT_SD * robust_sd(strays), EVENT_SIZE)
        for sign in (1, -1):
            far = np.flatnonzero(sign * strays > limit)
            for run in np.split(far, np.flatnonzero(np.diff(far) > max(3 / self.usual, 1)) + 1):
                if len(run) * self.usual < EVENT_DAYS - 0.5:
                    continue
                first, last = np.searchsorted(self.blocks.block, [run[0], run[-1] + 1])
                start, end, size = self.rows[first], self.rows[last - 1], strays[run[0] : run[-1] + 1]
                away = np.abs(np.abs(self.days - (start + end) / 2) - YEAR) <= (end - start) / 2 + EVENT_SLIP
                if np.count_nonzero(sign * strays[away] > limit / 2) < len(run) / 2:
                    yield Shift("event", float(start), float(end), float(np.expm1(size).mean()))


def find_steps(
    days: FloatArray, x: ArrayLike, use: FloatArray, *, load_known: bool = False, known: Sequence[float] = ()
) -> Levels | None:
    """Find where use changed at like conditions.

    Parameters
    ----------
    days : each row's time on the local clock, in days since 1970, in order
    x : the conditions, a column for each. The time of week is added here. None of them may tell the date
    use : power or energy, above zero
    load_known : whether a load is among the conditions. If not, use may follow terms and holidays, and a step must
        outlast those
    known : times of steps that are allowed for and not reported, such as a retrofit [days]

    Returns
    -------
    Levels : or None if the record is too short to judge
    """
    rows = sample_of(days)
    days, y = days[rows], np.log(use[rows])
    x = np.asarray(np.take(x, rows, axis=0), float)  # Only now, since a category's flags take an eighth of the memory.
    if len(days) < FEWEST_BLOCKS or (block := block_numbers(days))[-1] + 1 < FEWEST_BLOCKS:
        return None
    blocks = Blocks.of(days, block, surface_terms(days, x, y), y)
    found = Segmentation(blocks, known)
    record = _Record(days, blocks, found, PLANT if load_known else BUILDING)
    shifts, level = record.changes()
    relative = record.relative - np.median(record.relative - level)
    shifts += record.events(relative - level)
    return Levels(tuple(sorted(shifts, key=lambda shift: shift.end)), blocks.days, np.expm1(relative), np.expm1(level))
