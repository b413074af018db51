"""How much of an interval's use was measured. A missing afternoon is a larger share of a day than a missing night."""

import datetime as dt

import numpy as np

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.reading import DAY, HOUR, in_zone, wall_clock

MEASURED_HOURS, MEASURED_SHARE = "<measured hours>", "<measured share>"
"""For savings, the columns of each resampled row's measured time, and of the share of its usual use in that time."""
WEEK_HOURS = 168


def amount_until(times: IntArray, starts: np.ndarray, lengths: np.ndarray, amounts: np.ndarray) -> FloatArray:
    """How much has accrued by each time, of amounts that are spread evenly over intervals in time order."""
    ends = np.minimum(starts + lengths, np.append(starts[1:], np.inf))
    running = np.cumsum(amounts, dtype=float)
    heights = np.column_stack([running - amounts, running]).ravel()
    return np.interp(times, np.column_stack([starts, ends]).ravel(), heights)


def share_of_use(
    starts: FloatArray, lengths: FloatArray, use: FloatArray, edges: IntArray, zone: dt.tzinfo | None
) -> FloatArray:
    """For each interval between `edges`, the share of its usual use that falls within the measured stretches.

    What is usual for an hour of the week comes from the whole days, where one has that hour. Other days would make the
    hours that they lack look like the seasons, or the side of a retrofit, in which those hours were measured.

    Parameters
    ----------
    starts, lengths : of the measured stretches, in time order [µs]
    use : the size of the use in each
    edges : of the intervals [µs]
    zone : that of the local clock
    """
    if not len(starts):
        return np.zeros(len(edges) - 1)
    hours = np.arange(edges[0], edges[-1] + HOUR, HOUR)
    measured = np.minimum(np.diff(amount_until(hours, starts, lengths, lengths)) / HOUR, 1)
    amounts = np.diff(amount_until(hours, starts, lengths, use))
    clock = wall_clock(in_zone(hours[:-1], zone)).view(np.int64)
    slot, day = clock // HOUR % WEEK_HOURS, clock // DAY - clock[0] // DAY
    is_whole = (np.bincount(day, 1 - measured) < 0.25)[day]
    usual = np.zeros(WEEK_HOURS)
    for chosen in (measured > 0, is_whole):
        time = np.bincount(slot[chosen], measured[chosen], WEEK_HOURS)
        usual = np.divide(np.bincount(slot[chosen], amounts[chosen], WEEK_HOURS), time, out=usual, where=time > 0.5)
    weights = usual[slot] + 1e-9 * (usual.mean() or 1)
    seen, whole = (
        np.diff(np.interp(edges, hours, np.cumsum(np.append(0, own)))) for own in (weights * measured, weights)
    )
    return seen / whole
