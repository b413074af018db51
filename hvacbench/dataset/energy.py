"""From rows to energy: how long each lasts, and what its value comes to."""

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray
from hvacbench.quantities import adds_up, known_unit, measured_by, times_hours
from hvacbench.reading import BILL_STEP, HOUR, STAMP, Cadence, Column, Timing, instants, row_intervals, shortest_step

HABIT_STEPS = 7
ODD_SHARE = 0.02
"""More than this share of repeated stamps, or of rows at another step, means that the rows are not one even series."""


def is_even(steps: FloatArray) -> bool:
    """Whether steps, as multiples of the usual one, are whole, and longer only for gaps and not for a new habit."""
    firsts = np.flatnonzero(np.append(True, np.abs(np.diff(steps)) > 0.1))
    runs = np.diff(firsts, append=len(steps))
    is_habit = np.repeat(runs >= HABIT_STEPS, runs) & (steps > 1.5)
    is_broken = np.abs(steps - np.maximum(steps.round(), 1)) > 0.2
    return bool(steps[is_habit].sum() + is_broken.sum() <= ODD_SHARE * len(steps))


def row_hours(time: pd.Series, timing: Timing) -> FloatArray | None:
    """The hours that each row of one series stands for, gaps left out. None if they are uneven, and no `hold` says."""
    stamps = time.sort_values(kind="stable")
    step = shortest_step(stamps) or timing.step
    if not step or not (timing.hold or step >= BILL_STEP or _has_one_step(stamps, step)):
        return None
    lengths = row_intervals(stamps.to_frame(STAMP), timing, None if timing.hold else Cadence(step, False)).lengths
    return pd.Series(lengths / HOUR, stamps.index)[time.index].to_numpy()


def _has_one_step(stamps: pd.Series, step: int) -> bool:
    gaps = np.diff(np.unique(instants(stamps)))
    return not len(gaps) or is_even(gaps / step)


def summed_as(name: str, column: Column, is_rate: bool) -> tuple[str, float | None] | None:
    """The unit of a column's sum over time, and for a rate what one of it comes to in an hour.

    None for a level such as a temperature, and for a column with no known unit or kind, unless it `is_rate`.
    """
    unit = known_unit(column.unit or column.written or "") or column.unit or ""
    if column.kind == "amount" or (adds_up(unit) and column.kind is None):
        return unit, None
    if measured_by(unit) in ("power", "flow") or (is_rate and (adds_up(unit) or not measured_by(unit))):
        return times_hours(unit or name)
    return None
