"""The faults of meters: readings that catch up a silence, and registers that reset, stall or step back."""

import numpy as np

from hvacbench.arrays import BoolArray

CATCH_UP = 5
"""After a silence, an amount this many times the 90th percentile is taken to include the silence's use."""
STEP_BACK_READINGS, DROP_OUT_READINGS = 24, 1000
"""A register that fell has not been reset if it climbs back within the first, or jumps back within the second."""


def _usual_high(amounts: np.ndarray) -> float:
    positive = amounts[amounts > 0]
    return float(np.quantile(positive, 0.9, method="lower")) if len(positive) > 3 else np.inf


def catch_ups(amounts: np.ndarray, after_gap: np.ndarray) -> np.ndarray:
    """Which amounts follow a gap or a blank, and are too large to be one interval's."""
    after_silence = after_gap | np.isnan(np.append(0, amounts[:-1]))
    return after_silence & (amounts > CATCH_UP * _usual_high(amounts))


def scheduled_resets(totals: np.ndarray, at_midnight: BoolArray) -> BoolArray:
    """For each pair of readings, whether the register started again from zero, as it does each day or month."""
    use = np.diff(totals)
    found = (use < 0) & (at_midnight[:-1] | at_midnight[1:]) & (totals[1:] <= CATCH_UP * _usual_high(use))
    return found & (found.sum() > 1)


def false_readings(totals: np.ndarray, resets: BoolArray) -> BoolArray:
    """A register's lone spikes, and its readings below one that it has shown before and soon shows again."""
    use, found = np.diff(totals), np.zeros(len(totals), bool)
    jump = CATCH_UP * _usual_high(use)
    for fall in np.flatnonzero((use < 0) & ~resets):
        if found[fall]:
            continue
        if fall and use[fall - 1] > jump and totals[fall + 1] >= totals[fall - 1] and not found[fall - 1]:
            found[fall] = True
        elif len(back := np.flatnonzero(totals[fall + 1 : fall + DROP_OUT_READINGS] >= totals[fall])):
            last = fall + back[0]
            if (back[0] <= STEP_BACK_READINGS or use[last] > jump) and not resets[fall : last + 1].any():
                found[fall + 1 : last + 1] = True
    return found


def differences(totals: np.ndarray, lengths: np.ndarray, at_midnight: BoolArray) -> np.ndarray:
    """The use between each pair of readings, which are `lengths` apart.

    After a scheduled reset it is the new reading, unless that was taken as the register was cleared. It is NaN across
    any other reset, and where a meter stood still and then caught up in one jump.
    """
    use, resets = np.diff(totals), scheduled_resets(totals, at_midnight)
    if resets.any():
        is_cleared = ~at_midnight[:-1] & (totals[1:] <= np.median(use[~resets]) / 4)
        is_prompt = lengths <= 1.5 * np.median(lengths)
        use = np.where(resets & is_prompt & ~is_cleared, totals[1:], use)
    rates = use / np.maximum(lengths, 1)
    for jump in np.flatnonzero((rates > CATCH_UP * _usual_high(rates)) & (np.append(1, use[:-1]) <= 0)):
        first = jump
        while first and use[first - 1] == 0:
            first -= 1
        use[first : jump + 1] = np.nan
    return np.where(use < 0, np.nan, use)
