"""A table with the history inputs that a forecast adds: for each meter, from its readings before each issue time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from hvacbench.analysis import HISTORY_INPUTS, history_inputs
from hvacbench.arrays import BoolArray, FloatArray, IntArray, require_shapes
from hvacbench.common import InputError
from hvacbench.dataset.calendar import NON_VACATION_SHARE
from hvacbench.dataset.context import PANEL_SHARE
from hvacbench.dataset.own_past import own_past
from hvacbench.dataset.recipe import Recipe
from hvacbench.dataset.schedule import Schedule
from hvacbench.dataset.table import Dataset, InputCoding
from hvacbench.reading import HOUR, STAMP, Column, as_labels, calendar_name, spelt_as, step_name

MOST_SLOTS = 1_200_000
"""From a meter's first row to its last: over two years of minutes."""


@dataclass(frozen=True, eq=False)
class Readings:
    """Rows by their slot, and their position in `meters`. `inputs` are as `InputCoding.positions` gives them.

    Any value may be NaN. Of several rows in one slot, the first that has a value counts.
    """

    meters: tuple[str, ...]
    groups: IntArray
    slots: IntArray
    target: FloatArray
    inputs: FloatArray

    def __post_init__(self) -> None:
        rows = (np.size(self.target),)
        require_shapes(self, groups=rows, slots=rows)
        if self.inputs.shape[:-1] != rows or self.target.shape != rows or self.slots.dtype.kind != "i":
            raise ValueError("the readings' parts should have the same rows")
        if self.groups.dtype.kind != "i" or not ((self.groups >= 0) & (self.groups < len(self.meters))).all():
            raise ValueError("each reading should belong to a meter")

    @classmethod
    def at(cls, slots: IntArray, groups: pd.Series | None, target: FloatArray, inputs: FloatArray) -> Self:
        codes, meters = (np.zeros(len(slots), np.int64), [""]) if groups is None else pd.factorize(groups)
        return cls(tuple(map(str, meters)), codes, slots, target, inputs)

    @classmethod
    def of(cls, dataset: Dataset, schedule: Schedule, coding: InputCoding, earlier: Self | None = None) -> "Readings":
        """The dataset's rows in order, then those that it left out for lack of an input, then the `earlier` ones."""
        if dataset.time is None or dataset.timing is None:
            raise InputError(f"{dataset.source}: a forecast needs each row's time. Add the column of time stamps.")
        name, group, ends = dataset.settings.target, dataset.settings.group, dataset.timing.ends

        def part(rows: pd.DataFrame, time: pd.Series, groups: pd.Series | None, inputs: FloatArray) -> Readings:
            target = rows[name].to_numpy(float) if name in rows else np.nan
            return cls.at(
                schedule.slots(time, ends), groups, np.where(schedule.repeated(time, ends), np.nan, target), inputs
            )

        readings = part(dataset.table, dataset.time, dataset.groups, coding.positions(dataset.table))
        for rows in dataset.incomplete:
            groups = spelt_as(as_labels(rows[group]), readings.meters) if group else None
            readings += part(rows, rows[STAMP], groups, np.full((len(rows), len(coding.inputs)), np.nan))
        _require_step(readings, dataset, schedule)
        return readings + earlier if earlier else readings

    def __add__(self, other: Self) -> Self:
        meters = tuple(dict.fromkeys(self.meters + other.meters))
        groups = np.append(self.groups, pd.Index(meters).get_indexer(pd.Index(other.meters))[other.groups])
        arrays = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in ("slots", "target", "inputs"))
        return type(self)(meters, groups, *arrays)

    def distinct(self) -> Self:
        """The same readings with one row for each slot, in order."""
        rows = pd.DataFrame(np.column_stack([self.target, self.inputs])).groupby([self.groups, self.slots]).first()
        groups, slots = (rows.index.get_level_values(level).to_numpy() for level in (0, 1))
        return type(self)(self.meters, groups, slots, rows[0].to_numpy(), rows.to_numpy()[:, 1:])

    def next_slots(self) -> FloatArray:
        """For each row, the slot after its meter's last reading; NaN if there is none."""
        measured = pd.Series(np.where(np.isnan(self.target), np.nan, self.slots + 1))
        return measured.groupby(self.groups).transform("max").to_numpy()


def _known_inputs(inputs: FloatArray, coding: InputCoding, group: str | None) -> Iterator[FloatArray]:
    """The numbers, and then each level of a category. The regression has the calendar and the meter already."""
    columns = {name: own for name, own in zip(coding.inputs, inputs.T, strict=True) if name != group}
    columns = {name: own for name, own in columns.items() if calendar_name(name) in ("", NON_VACATION_SHARE)}
    yield from (values for name, values in columns.items() if name not in coding.levels)
    for name in (name for name in columns if name in coding.levels):
        levels = range(len(coding.levels[name]))
        yield from (np.where(np.isnan(columns[name]), np.nan, columns[name] == level) for level in levels)


def _of_meter(
    schedule: Schedule, slots: IntArray, target: FloatArray, inputs: list[FloatArray], issue: int = 0
) -> FloatArray:
    """A row of history inputs for each of the slots; NaN where no reading precedes the issue time."""
    if np.ptp(slots) > MOST_SLOTS:
        raise InputError(
            f"forecast: a meter's rows span {np.ptp(slots):,} steps, and the limit is {MOST_SLOTS:,}. "
            "Set data.resample, or look for a wrong time stamp."
        )
    grid = schedule.grid(slots.min(), slots.max(), issue)
    places = slots - grid.days[0] * grid.slots

    def gridded(values: FloatArray) -> FloatArray:
        cells, rows = np.full(grid.leads.size, np.nan), np.flatnonzero(~np.isnan(values))
        filled, firsts = np.unique(places[rows], return_index=True)
        cells[filled] = values[rows[firsts]]
        return cells.reshape(grid.leads.shape)

    history = history_inputs(grid, gridded(target), list(map(gridded, inputs)))
    leads, (day, slot) = grid.leads.ravel()[places], np.divmod(slots, grid.slots)
    clock = [(leads + 1) * schedule.length / HOUR, slot * 24 / grid.slots, day % grid.week]
    found = np.column_stack([*clock, *(values.ravel()[places] for values in history)])
    found[slots - leads <= slots[~np.isnan(target)].min()] = np.nan
    return found


def history_of(
    readings: Readings, rows: int, schedule: Schedule, coding: InputCoding, group: str | None, fresh: bool = False
) -> pd.DataFrame:
    """The history inputs of the first `rows` readings; NaN where no reading precedes the issue time.

    With `fresh`, a horizon of several days starts anew after a meter's last reading, and does not wait for its turn.
    """
    found, next_slots = np.full((len(readings.slots), len(HISTORY_INPUTS)), np.nan), readings.next_slots()
    for own in pd.Series(readings.groups).groupby(readings.groups).indices.values():
        if own[0] >= rows or np.isnan(next_slot := next_slots[own[0]]):
            continue
        slots, target = readings.slots[own], readings.target[own]
        inputs = list(_known_inputs(readings.inputs[own], coding, group))
        found[own] = _of_meter(schedule, slots, target, inputs)
        today, is_ahead = int(next_slot) // schedule.per_day, slots >= next_slot
        if fresh and today * schedule.per_day % schedule.steps and is_ahead.any():
            found[own[is_ahead]] = _of_meter(schedule, slots, target, inputs, today)[is_ahead]
    return pd.DataFrame(found[:rows], columns=list(HISTORY_INPUTS))


def _require_step(readings: Readings, dataset: Dataset, schedule: Schedule) -> None:
    measured = pd.DataFrame({"meter": readings.groups, "slot": readings.slots})[~np.isnan(readings.target)]
    if len(measured) and any(finding.name == "other_step" for finding in dataset.findings):
        raise InputError(
            f"{dataset.source}: these readings are not {step_name(schedule.step)} apart, as the model's history is. "
            "Give them at that step."
        )
    shared, repeated_hour = measured.duplicated(), HOUR / schedule.step * len(readings.meters)
    if shared.sum() > max(PANEL_SHARE * len(shared), repeated_hour):
        raise InputError(
            f"forecast: {shared.sum():,} rows share their {step_name(schedule.step)} step with another. If they are "
            "of several meters, name that column in data.group. If the step is irregular, set data.resample."
        )


def _refuse_unknown_past(dataset: Dataset, schedule: Schedule) -> None:
    """The inputs count as known, so none may hold a reading of the target from the issue time or later."""
    settings, recipe = dataset.settings, Recipe.parse(dataset.settings)
    assert dataset.timing
    slots = schedule.slots(dataset.time, dataset.timing.ends)
    reach = round((np.max(slots - schedule.issues(slots)) + 1) * schedule.length)
    rows = dataset.logged
    if rows is None or settings.target not in rows:
        names = dict.fromkeys(filter(None, [*settings.inputs, settings.target, settings.group]))
        rows = dataset.table[list(names)].assign(**{STAMP: dataset.time})
    ages = own_past(rows, settings.target, settings.group, dataset.columns | dict(dataset.precedent.columns), True)
    for name, age in (ages | dict.fromkeys(filter(recipe.is_made_of_target, settings.inputs), 0)).items():
        if age < reach:
            what = f"the target's own past, of {step_name(age)} before" if age > 0 else "made of the target's readings"
            raise InputError(
                f'data.inputs: "{name}" is {what}, which a forecast for the next {schedule.horizon} would not know at '
                f"its issue time. Remove it, since a forecast builds its own history, or lag it by {step_name(reach)}."
            )


def with_history(
    dataset: Dataset, schedule: Schedule, coding: InputCoding, earlier: Readings | None = None
) -> tuple[Dataset, BoolArray]:
    """Add the history inputs, and leave out the rows that have no reading before their issue time.

    Parameters
    ----------
    dataset : measured rows
    schedule : when forecasts are issued
    coding : of the config's own inputs
    earlier : a saved model's readings. The dataset's take their place where both have one

    Returns
    -------
    Dataset : with its `schedule`, and all the `readings`
    array : which of the rows it has kept
    """
    if taken := [name for name in HISTORY_INPUTS if name in dataset.table]:
        raise InputError(f'forecast: it adds a column "{taken[0]}", and the config uses that name. Rename the column.')
    readings = Readings.of(dataset, schedule, coding, earlier)
    if earlier is None:
        _refuse_unknown_past(dataset, schedule)
    history = history_of(readings, len(dataset.table), schedule, coding, dataset.settings.group)
    target = dataset.columns[dataset.settings.target]
    columns = {name: target if name.startswith("history_") else Column() for name in HISTORY_INPUTS}
    dataset = replace(
        dataset,
        table=pd.concat([dataset.table, history], axis=1),
        coding=dataset.coding.with_history(),
        columns=dataset.columns | columns,
        logged=None,
        schedule=schedule,
        readings=readings.distinct(),
    )
    kept = history.notna().all(axis=1).to_numpy()
    return dataset.without(~kept, "no reading before its issue time"), kept
