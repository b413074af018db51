"""What an engineer would want pointed out in a trend log. Nothing here changes the table."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray
from hvacbench.common import counted, listing
from hvacbench.dataset.table import Dataset
from hvacbench.reading import (
    DAY,
    Finding,
    as_operand,
    cadence,
    instants,
    near_clock_change,
    spans,
    step_name,
    wall_clock,
)

STUCK_ROWS = 12
SPIKE_JUMPS = 6
"""A spike leaves both its neighbours by this many times the 90th percentile of the change between rows."""
SPIKE_RANGES = 4
"""So does any value this many times the middle 90% of the column away from that range."""
OFF_SHARE = 0.05
"""A plant is off when it draws under this share of the 95th percentile of its readings other than zero."""
FROZEN_RUNS = 20
"""A run of one value that is this many times the column's other long runs is no chance, however often it repeats."""
_IMPORTANCE = """leak running_total stuck_sensor swapped_dates bad_readings plant_off repeated_stamps constant spikes
    sentinel suspect_interval unmatched_rows gaps estimated_readings no_data"""
"""What makes a score wrong comes before what makes a model worse, and that before how the files were read."""


def _when(time: pd.Series | None, row: int | np.integer) -> str:
    if time is None:
        return f"used row {row + 1:,}"
    return f"{time.iloc[row]:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def _sample(values: np.ndarray) -> np.ndarray:
    return values[:: len(values) // 20_000 + 1]


def _swapped_throughout(time: pd.Series) -> Iterator[Finding]:
    """Excel swaps every date of a foreign log that ends by the 12th, which leaves no text to prove it by."""
    if (days := time.dt.day).min() == days.max() <= 12 and time.dt.year.nunique() == 1:
        message = (
            f"Every reading is on day {days.iloc[0]} of a month. If the log is of days in a row, Excel has swapped "
            "day and month: use the export as it was before Excel opened it."
        )
        yield Finding("swapped_dates", message, rows=len(time))


def time_findings(time: pd.Series, same_series: np.ndarray) -> Iterator[Finding]:
    """Repeated stamps and gaps. `same_series` tells, for each row but the first, if it continues the one before."""
    times = instants(time)
    steps, beat = np.diff(times), cadence(times)
    if len(repeats := np.flatnonzero((steps == 0) & same_series)):
        is_autumn = time.dt.tz is None and beat.step < DAY and near_clock_change(wall_clock(time.iloc[repeats])).all()
        advice = (
            "That looks like the end of daylight saving; data.timezone tells the two hours apart."
            if is_autumn
            else "If the rows are different meters or buildings, name that column in data.group."
        )
        stamps = listing(dict.fromkeys(_when(time, row) for row in repeats[:3]))
        message = f"{counted(len(repeats), 'repeated time stamp')}, starting with {stamps}. The rows are kept. {advice}"
        yield Finding("repeated_stamps", message, rows=len(repeats))
    if beat.step:
        shifted = times if same_series.all() else np.cumsum(np.append(times[0], np.where(same_series, steps, 0)))
        hold = 10 * beat.step if beat.on_change else None
        lengths = spans(shifted, beat, hold, time.dt.tz is None and bool(same_series.all()))
        if len(gaps := np.flatnonzero((steps > lengths[:-1]) & same_series)):
            longest = gaps[np.argsort(-steps[gaps], kind="stable")[:3]]
            missing = int(np.round(steps[gaps] / beat.step - 1).sum())
            between = listing(f"{_when(time, row)} to {_when(time, row + 1)}" for row in longest)
            message = (
                f"{counted(len(gaps), 'gap')} in time, with room for {counted(missing, 'row')} at the usual step of "
                f"{step_name(beat.step)}. The longest: {between}."
            )
            yield Finding("gaps", message, rows=missing)
            if beat.step < DAY and 2 <= len(gaps) < 12:
                yield from _swapped_throughout(time)


def _stuck(name: str, values: np.ndarray, changes: np.ndarray, time: pd.Series | None) -> Iterator[Finding]:
    """Runs of one value, other than zero, that are too long to be chance in a column that usually moves."""
    same = np.flatnonzero(changes == 0)
    firsts = np.flatnonzero(np.diff(same, prepend=-2) > 1)
    starts, lengths, readings = same[firsts], np.diff(firsts, append=len(same)) + 1, len(values) - len(same)
    staying = len(starts) / readings
    is_stuck = (lengths >= STUCK_ROWS) & (values[starts] != 0) & (readings * staying ** (lengths / 2) < 0.01)
    is_stuck &= staying < 0.5
    if len(lengths) and readings > STUCK_ROWS:
        usual = np.quantile(np.append(lengths, np.ones(max(readings - len(lengths), 0))), 0.9)
        is_stuck |= (lengths >= max(STUCK_ROWS, FROZEN_RUNS * usual, len(values) / 10)) & (values[starts] != 0)
    if readings > STUCK_ROWS and is_stuck.any():
        longest = np.argmax(lengths * is_stuck)
        message = (
            f'"{name}" may be a stuck sensor: it stays at {values[starts[longest]]:g} for {lengths[longest]:,} rows '
            f"from {_when(time, starts[longest])} ({counted(is_stuck.sum(), 'such run')}). data.exclude drops a period."
        )
        yield Finding("stuck_sensor", message, name, int(lengths[is_stuck].sum()))


def _spikes(name: str, values: np.ndarray, changes: np.ndarray, time: pd.Series | None) -> Iterator[Finding]:
    low, high = np.quantile(_sample(values), [0.05, 0.95], method="nearest")
    if low == high or len(values) < 20:
        return
    limit = max(SPIKE_JUMPS * np.quantile(np.nan_to_num(np.abs(_sample(changes))), 0.9), high - low)
    floor, ceiling = low - SPIKE_RANGES * (high - low), high + SPIKE_RANGES * (high - low)
    if floor <= values.min() and values.max() <= ceiling and np.fmax.reduce(changes) <= limit:
        return  # A spike rises on one side or the other.
    jumps = np.flatnonzero((changes[:-1] > limit) | (changes[:-1] < -limit))
    alone = jumps[(np.abs(changes[jumps + 1]) > limit) & (changes[jumps] * changes[jumps + 1] < 0)] + 1
    far = np.flatnonzero((values > ceiling) | (values < floor))
    if len(rows := np.union1d(alone, far if len(far) <= max(3, len(values) / 200) else alone)):
        worst = rows[np.argmax(np.abs(values[rows] - (low + high) / 2))]
        message = (
            f'"{name}" has {counted(len(rows), "spike")}, such as {values[worst]:g} at {_when(time, worst)}; most '
            f"values are from {low:.4g} to {high:.4g}. A rule in data.keep drops any that are not real."
        )
        yield Finding("spikes", message, name, len(rows))


def off_limit(power: FloatArray) -> float:
    """The power at or below which a plant counts as off."""
    running = np.abs(_sample(power[power != 0]))
    return OFF_SHARE * float(np.quantile(running, 0.95)) if len(running) else 0.0


def _plant_off(name: str, values: np.ndarray, time: pd.Series | None) -> Iterator[Finding]:
    """Among days, months or buildings a small value is just small, so there only zero counts."""
    is_trend = time is None or 0 < cadence(instants(time.iloc[:5000])).step < DAY
    limit = off_limit(values) * is_trend
    off = int((np.abs(values) <= limit).sum())
    if max(1, 0.01 * len(values)) <= off < len(values) and (values < -limit).mean() < 0.01:
        message = (
            f'Plant-off rows: "{name}" is zero or nearly in {counted(off, "row")} ({off / len(values):.0%}). '
            f"Such rows inflate R². To model running rows only, add to data.keep: {as_operand(name)} > {limit:.3g}"
        )
        yield Finding("plant_off", message, name, off)


def value_findings(
    dataset: Dataset, inputs: Sequence[str], with_target: bool, same_series: np.ndarray
) -> Iterator[Finding]:
    """Findings on these measured inputs of the used rows, and on the target."""
    numbers, target, time = dataset.table, dataset.settings.target, dataset.time
    breaks = np.flatnonzero(~same_series)
    for name in [*inputs, *[target] * with_target]:
        values = numbers[name].to_numpy()
        if values.min() == values.max():
            yield Finding("constant", f'"{name}" is {values[0]:g} in every used row.', name, len(values))
            continue
        changes = np.diff(values)
        changes[breaks] = np.nan
        yield from _stuck(name, values, changes, time)
        yield from _spikes(name, values, changes, time)
    if not with_target:
        return
    if dataset.columns[target].kind == "total":
        message = (
            f'"{target}" only rises, like a meter\'s running total. To model the use in each interval, set '
            "data.resample, which takes its differences."
        )
        yield Finding("running_total", message, target, len(numbers))
    yield from _plant_off(target, numbers[target].to_numpy(), time)


def by_importance(findings: Iterable[Finding], target: str) -> tuple[Finding, ...]:
    """Among findings of one kind, the target's come first, and then those of most rows."""
    ranks = {name: rank for rank, name in enumerate(_IMPORTANCE.split())}
    return tuple(sorted(findings, key=lambda own: (ranks.get(own.name, len(ranks)), own.column != target, -own.rows)))
