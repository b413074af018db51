"""From a dataset to a meter: how long each row lasts, how much of it was measured, and the energy in that."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray
from hvacbench.common import InputError
from hvacbench.config import SavingsSettings
from hvacbench.dataset import MEASURED_HOURS, MEASURED_SHARE, ODD_SHARE, Dataset, is_even, within
from hvacbench.quantities import known_unit, times_hours
from hvacbench.reading import (
    BILL_STEP,
    DAY,
    STAMP,
    START,
    Cadence,
    Timing,
    in_zone,
    instants,
    row_intervals,
    shortest_step,
    step_name,
    wall_clock,
)
from hvacbench.savings.meter import Meter


def _chosen_rows(time: pd.Series, settings: SavingsSettings) -> BoolArray:
    wall, chosen = wall_clock(time), np.zeros(len(time), bool)
    for name, period in (("baseline", settings.baseline), ("reporting", settings.reporting)):
        if not (inside := within(wall, period)).any():
            raise InputError(
                f"savings.{name}: there are no usable rows from {period.first} to {period.last}. "
                f"The data run from {time.min():%Y-%m-%d} to {time.max():%Y-%m-%d}."
            )
        chosen |= inside
    return chosen


def _even_step(time: pd.Series) -> int:
    """The step in microseconds. Rows of several meters, or at several steps, cannot be summed as they are."""
    steps, step = np.diff(instants(time)), shortest_step(time)
    if (repeated := steps == 0).mean() > ODD_SHARE * (step < BILL_STEP):
        raise InputError(
            f"data: {time.iloc[repeated.argmax()]:%Y-%m-%d %H:%M} has more than one row, and savings are of one meter. "
            "Choose a meter with data.keep, or remove the repeats.",
            "data.keep",
        )
    if step < BILL_STEP and not is_even(steps[~repeated] / step):
        raise InputError(
            "data: the rows do not all last equally long. Set data.resample, as 1h or 1D.", "data.resample"
        )
    return step


def _billed(
    dataset: Dataset, rows: pd.DataFrame, timing: Timing, step: int, notes: list[str]
) -> tuple[Meter, BoolArray]:
    """The bills, and which of them have a known length."""
    bills = row_intervals(rows, replace(timing, hold=None), Cadence(step, False))
    inputs = dataset.features.loc[rows.index]
    days, stamps = (bills.lengths / DAY).round(), pd.DatetimeIndex(wall_clock(rows[STAMP]))
    notes.append(f"Bills are modelled as use per day, weighted by their days. {bills.rule}")
    inputs = inputs.loc[:, [not (np.abs(inputs[name] - days) <= 1).all() for name in inputs]]
    if inputs.empty:
        raise InputError("data.inputs: a bill's length is allowed for already. Add an input such as the temperature.")
    for name in (name for name in inputs if name in dataset.columns and dataset.columns[name].kind == "amount"):
        inputs[name] /= days
        notes.append(f'"{name}" is taken to be a total over the bill, and is also modelled per day.')
    if not bills.known.all():
        notes.append(
            f"Left out, because a neighbouring bill seems to be missing and so the length is unknown: "
            f"{', '.join(stamps[~bills.known].strftime('%Y-%m-%d'))}."
        )
    starts = pd.DatetimeIndex(wall_clock(in_zone(bills.starts, rows[STAMP].dt.tz)))
    return Meter("billing", stamps, starts, days, np.ones(len(days)), np.zeros(len(days)), inputs), bills.known


def _stepped(dataset: Dataset, rows: pd.DataFrame, timing: Timing, step: int) -> Meter:
    """Daily stamps often move by an hour with summer time, which must not move them to another day."""
    starts, whole = pd.DatetimeIndex(wall_clock(rows.get(START, rows[STAMP]))), np.ones(len(rows))
    starts -= pd.Timedelta(microseconds=step * bool(timing.ends and START not in rows))
    if step < 0.9 * DAY:
        return Meter("hourly", starts, starts, whole * step / DAY, whole, whole, dataset.features.loc[rows.index])
    is_early = (starts.hour == 23) & (starts.hour == 0).any()
    starts = starts.normalize() + pd.to_timedelta(is_early.astype(int), "D")
    return Meter("daily", starts, starts, whole, whole, whole, dataset.features.loc[rows.index])


def meter_of(dataset: Dataset, settings: SavingsSettings) -> tuple[Meter, str, list[str]]:
    """The meter, the unit of its energy, and notes on what was taken for granted."""
    assert dataset.intervals is not None and dataset.timing
    rows, target, notes = dataset.intervals.sort_values(STAMP, kind="stable"), dataset.settings.target, list[str]()
    step, known = _even_step(rows[STAMP][_chosen_rows(rows[STAMP], settings)]), np.ones(len(rows), bool)
    if step >= BILL_STEP:
        meter, known = _billed(dataset, rows, dataset.timing, step, notes)
    elif dataset.settings.days:
        raise InputError(f"savings.days: it is for bills, and these rows are {step_name(step)} apart. Remove it.")
    else:
        meter = _stepped(dataset, rows, dataset.timing, step)
    column, energy = dataset.columns[target], dataset.target.to_numpy()[rows.index]
    unit = known_unit(column.unit or "") or column.unit or ""
    if column.kind == "rate":
        unit, per_hour = times_hours(unit or target)
        energy = energy * np.asarray(rows.get(MEASURED_HOURS, meter.days * 24)) * per_hour
        notes.append(f'"{target}" is a rate, so each value is multiplied by the length of its interval.')
    elif not known_unit(unit) and target not in dataset.settings.declared_kinds:
        notes.append(
            f'"{target}" has no unit, and is taken to be the use in each interval. '
            f"If it is a rate, say so with data.units: {{{target}: kW}}."
        )
    shares = np.asarray(rows.get(MEASURED_SHARE, meter.shares))
    if partial := int((shares < 1).sum()):
        notes.append(
            f"{partial:,} intervals were measured only in part. Each is compared with that part of the baseline's "
            "prediction, by the usual use at each hour of the week, and nothing is claimed for the rest."
        )
    roles = dataset.described.context(list(meter.inputs)).roles
    return replace(meter, shares=shares, energy=energy, roles=roles).where(known & (shares > 0)), unit, notes
