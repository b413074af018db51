"""From a config's data to a meter: what the target measures, and for how long each row stands."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.common import InputError
from hvacbench.config import DataSettings, SavingsSettings
from hvacbench.dataset import Dataset, guess_kind, load_dataset, within
from hvacbench.reading import DAY, instants, name_words, step_name, wall_clock
from hvacbench.savings import bills
from hvacbench.savings.meter import Meter

# For each unit of rate: the unit of its integral, and how much of that one hour makes.
_INTEGRALS = {
    **{unit: (f"{unit}h", 1) for unit in ("W", "kW", "MW", "VA", "kVA", "var", "kvar")},
    **{unit: (unit.removesuffix("/h"), 1) for unit in ("Btu/h", "kBtu/h", "m³/h", "L/h", "kg/h", "t/h")},
    **{unit: (unit.removesuffix("/s"), 3600) for unit in ("m³/s", "L/s", "kg/s")},
    **{"ton": ("ton-h", 1), "RT": ("ton-h", 1), "MBH": ("kBtu", 1), "hp": ("hp-h", 1)},
    **{"gpm": ("gal", 60), "cfm": ("ft³", 60), "L/min": ("L", 60)},
}
BILL_STEP = 1.5 * DAY
HABIT_STEPS = 7
ODD_SHARE = 0.02
"""More than this share of repeated stamps, or of rows at another step, means that the rows are not one even series."""


@dataclass(frozen=True)
class Reading:
    """`unit` is that of the meter's energy, and `notes` say what was taken for granted."""

    dataset: Dataset
    meter: Meter
    unit: str
    notes: tuple[str, ...]


def _is_rate(dataset: Dataset) -> bool:
    target = dataset.settings.target
    if declared := dataset.settings.kinds.get(target):
        return declared == "rate"
    unit = dataset.units.get(target)
    return unit in _INTEGRALS if unit else bool(name_words(target) & {"power", "demand"})


def _loaded(data: DataSettings, extra: list[str]) -> Dataset:
    """The dataset, with a target that is use per interval or a rate, and was resampled as what it is."""
    if not data.time:
        raise InputError("data.time: savings compare two periods, so they need the time. Name its column.")
    dataset, target = load_dataset(data, extra), data.target
    kind = data.kinds.get(target) or guess_kind(target, dataset.target, dataset.units.get(target))
    if kind == "total" and not data.resample:
        raise InputError(
            f'data.target: "{target}" only rises, like a meter\'s running total. '
            "Set data.resample, as 1D, to take its differences."
        )
    if data.resample and kind == "rate" and not _is_rate(dataset):
        summed = data.resample.model_copy(update={"kinds": data.kinds | {target: "amount"}})
        return load_dataset(data.model_copy(update={"resample": summed}), extra)
    return dataset


def _in_time_order(dataset: Dataset) -> Dataset:
    assert dataset.time is not None
    if dataset.time.is_monotonic_increasing:
        return dataset
    table = dataset.table.iloc[dataset.time.argsort(kind="stable")].reset_index(drop=True)
    return replace(dataset, table=table, time=table[dataset.time.name])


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


def _is_even(steps: FloatArray) -> bool:
    """Whether steps, as multiples of the usual one, are whole, and longer only for gaps and not for a new habit."""
    firsts = np.flatnonzero(np.append(True, np.abs(np.diff(steps)) > 0.1))
    runs = np.diff(firsts, append=len(steps))
    is_habit = np.repeat(runs >= HABIT_STEPS, runs) & (steps > 1.5)
    is_broken = np.abs(steps - np.maximum(steps.round(), 1)) > 0.2
    return bool(steps[is_habit].sum() + is_broken.sum() <= ODD_SHARE * len(steps))


def _even_step(time: pd.Series) -> int:
    """The step in microseconds. Rows of several meters, or at several steps, cannot be summed as they are."""
    steps = np.diff(instants(time))
    repeated, steps = steps == 0, steps[steps > 0]
    step = int(np.median(steps[steps <= 1.5 * np.quantile(steps, 0.1)]))  # However many gaps there are.
    if repeated.mean() > ODD_SHARE * (step < BILL_STEP):
        raise InputError(
            f"data: {time.iloc[repeated.argmax()]:%Y-%m-%d %H:%M} has more than one row, and savings are of one meter. "
            "Choose a meter with data.keep, or remove the repeats."
        )
    if step < BILL_STEP and not _is_even(steps / step):
        raise InputError("data: the rows do not all last equally long. Set data.resample, as 1h or 1D.")
    return step


def _with_bill_lengths(dataset: Dataset, data: DataSettings, column: str | None) -> tuple[Dataset, bills.Lengths]:
    """Lengths from the column that was named, else from one with a usual name, else from the stamps."""
    column = column or bills.days_input(data.inputs)
    for name in () if column or data.resample else bills.DAYS_COLUMNS:
        with suppress(InputError):
            dataset, column = _in_time_order(_loaded(data, [name])), name
            break
    stamps = pd.DatetimeIndex(wall_clock(dataset.time))
    ends = False if data.resample else None if data.stamps is None else data.stamps == "end"
    if column:
        return dataset, bills.from_column(stamps, dataset.table[column], ends)
    return dataset, bills.from_stamps(stamps, ends)


def _billed(dataset: Dataset, lengths: bills.Lengths, days_column: str | None) -> tuple[Meter, list[str]]:
    stamps, inputs = pd.DatetimeIndex(wall_clock(dataset.time)), dataset.features
    notes = [f"Bills are modelled as use per day, weighted by their days. {lengths.explanation}"]
    inputs = inputs.drop(columns=[name for name in inputs if name in (days_column, bills.days_input([name]))])
    if inputs.empty:
        raise InputError("data.inputs: a bill's length is allowed for already. Add an input such as the temperature.")
    for name in filter(bills.is_degree_days, inputs):
        inputs[name] /= lengths.days
        notes.append(f'"{name}" is taken to be a total over the bill, and is also modelled per day.')
    known = ~np.isnan(lengths.days)
    if not known.all():
        notes.append(
            f"Left out, because a neighbouring bill seems to be missing and so the length is unknown: "
            f"{', '.join(stamps[~known].strftime('%Y-%m-%d'))}."
        )
    closes_month = stamps.is_month_end.all() and lengths.ends
    starts = stamps - pd.to_timedelta(lengths.days * lengths.ends - closes_month, "D")
    return Meter("billing", stamps, starts, lengths.days, dataset.target.to_numpy(), inputs).where(known), notes


def _stepped(dataset: Dataset, step: int) -> Meter:
    """Daily stamps often move by an hour with summer time, which must not move them to another day."""
    stamps, inputs, use = pd.DatetimeIndex(wall_clock(dataset.time)), dataset.features, dataset.target.to_numpy()
    if step < 0.9 * DAY:
        starts = stamps - pd.Timedelta(microseconds=step * (dataset.settings.stamps == "end"))
        return Meter("hourly", starts, starts, np.full(len(use), step / DAY), use, inputs)
    is_early = (stamps.hour == 23) & (stamps.hour == 0).any()
    starts = stamps.normalize() + pd.to_timedelta(is_early.astype(int), "D")
    return Meter("daily", starts, starts, np.ones(len(use)), use, inputs)


def read_meter(data: DataSettings, settings: SavingsSettings) -> Reading:
    dataset = _in_time_order(_loaded(data, [settings.days] if settings.days else []))
    assert dataset.time is not None
    step = _even_step(dataset.time[_chosen_rows(dataset.time, settings)])
    if step >= BILL_STEP:
        dataset, lengths = _with_bill_lengths(dataset, data, settings.days)
        meter, notes = _billed(dataset, lengths, settings.days)
    elif settings.days:
        raise InputError(f"savings.days: it is for bills, and these rows are {step_name(step)} apart. Remove it.")
    else:
        meter, notes = _stepped(dataset, step), []
    target, unit = data.target, dataset.units.get(data.target, "")
    if _is_rate(dataset):
        unit, per_hour = _INTEGRALS.get(unit, (f"{unit or target} × h", 1))
        meter = replace(meter, energy=meter.energy * meter.days * 24 * per_hour)
        notes.append(f'"{target}" is a rate, so each value is multiplied by the length of its interval.')
    elif not unit and target not in data.kinds:
        notes.append(
            f'"{target}" has no unit, and is taken to be the use in each interval. '
            f"If it is a rate, say so with data.units: {{{target}: kW}}."
        )
    return Reading(dataset, meter, unit, tuple(notes))
