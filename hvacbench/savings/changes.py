"""Steps and one-off events within the two periods, which the estimate would count with the retrofit."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from hvacbench.dataset import Change, Track, conditions_named, off_limit, running_rows
from hvacbench.savings.meter import DAY, Meter

SETTLING = 21 * DAY
"""A step this near to the time between the periods, or within a bill of it, is the retrofit itself."""
NOTABLE_SHARE = 0.005
"""An event is named if it moves its period's use by this share."""
MOST_TOLD = 4


def _by_day(meter: Meter) -> pd.DataFrame:
    """Mean use and inputs on each day or bill, so that hourly and daily data have the same changes."""
    frame = meter.inputs[conditions_named(meter.inputs)].set_axis(meter.starts)
    frame = frame.set_axis(range(frame.shape[1]), axis=1).assign(use=meter.energy / meter.shares / meter.days)
    days = frame.groupby(meter.starts.normalize())
    return days.mean()[days.size() >= 0.75 * days.size().median()]


def find_changes(before: Meter, after: Meter, load_known: bool) -> tuple[Change, ...]:
    """Lasting steps and notable events, apart from the step between the periods."""
    first, second = sorted((before, after), key=lambda meter: meter.starts[0])
    table = pd.concat([_by_day(first), _by_day(second)])
    use = table.pop("use").to_numpy()
    if not running_rows(use).any():
        return ()
    use = np.maximum(use, off_limit(use))
    track = Track.of(None, table.index.to_series(), table, use, load_known, [second.starts[0].normalize()])
    slack = max(SETTLING, 1.5 * float(np.median(second.days)) * DAY)

    def matters(change: Change) -> bool:
        if change.kind == "step":
            return not first.ends[-1] - slack <= change.time <= second.starts[0] + slack
        period = second if change.time >= first.ends[-1] else first
        days = (change.end - change.start) / DAY + np.median(period.days)
        return change.kind == "event" and abs(change.fraction) * days >= NOTABLE_SHARE * period.days.sum()

    return tuple(filter(matters, track.changes if track else ()))


def change_warnings(changes: Sequence[Change], before: Meter) -> Iterator[str]:
    """The steps and the largest events, each with what to do about it."""
    ranked = sorted(changes, key=lambda c: (c.kind != "step", -abs(c.fraction) * ((c.end - c.start) / DAY + 1)))
    for change in sorted(ranked[:MOST_TOLD], key=lambda change: change.time):
        if change.kind == "event":
            dates = f"[{change.start:%Y-%m-%d}, {change.end:%Y-%m-%d}, one-off]"
            advice = f"If that will not recur, add {dates} to data.exclude."
        elif before.starts[0] <= change.time <= before.ends[-1]:
            advice = "The baseline blends both sides of it: start the baseline after it, or add an input that marks it."
        else:
            advice = "Unless it is part of the retrofit, end the reporting period before it."
        yield f"{change.sentence} {advice}"
