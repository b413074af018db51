"""The history inputs of the rows that a saved forecaster is asked about."""

from dataclasses import replace

import numpy as np

from hvacbench.analysis import HISTORY_INPUTS
from hvacbench.common import counted
from hvacbench.config import DataSettings
from hvacbench.dataset import Dataset, Readings, RowBlock, history_of
from hvacbench.reading import SECOND, as_labels, in_zone, spelt_as
from hvacbench.storage import SavedModel

NO_HISTORY = "a time with an earlier reading"
"""What a row lacks if it has no history inputs."""


def with_group(settings: DataSettings) -> DataSettings:
    """Settings under which rows that are read as written also say which meter they are of."""
    if not settings.group or settings.group in settings.inputs:
        return settings
    added = {"inputs": (*settings.inputs, settings.group), "categorical": (*settings.categorical, settings.group)}
    return settings.model_copy(update=added)


def _notes(asked: Readings, known: Readings, model: SavedModel) -> list[str]:
    schedule = model.card.schedule
    assert schedule
    next_slots = (asked + known).next_slots()[: len(asked.slots)]
    if not (late := int(np.sum(asked.slots >= next_slots + schedule.steps))):
        return []
    return [
        f"{counted(late, 'row')} came over {schedule.horizon} after the last measurement, which is further ahead than "
        "the model was tested. Include the latest measurements in the file, or use a longer forecast.horizon."
    ]


def with_history_inputs(model: SavedModel, rows: RowBlock, dataset: Dataset) -> tuple[RowBlock, list[str]]:
    """The rows with their history inputs, and any warnings. `dataset` is the same file, prepared."""
    card, schedule, coding = model.card, model.card.schedule, model.coding.given
    assert schedule and model.readings
    known, group = Readings.of(dataset, schedule, coding, model.readings), card.data.group
    assert dataset.time is not None and dataset.timing
    is_placed = ~np.isnan(rows.seconds) & (rows.inputs[group].notna().to_numpy() if group else True)
    inputs = rows.inputs[is_placed]
    time = in_zone(rows.seconds[is_placed].astype(np.int64) * SECOND, dataset.time.dt.tz)
    groups = spelt_as(as_labels(inputs[group]), known.meters) if group else None
    slots = schedule.slots(time, dataset.timing.ends)
    asked = Readings.at(slots, groups, np.full(len(slots), np.nan), coding.positions(inputs))
    history = history_of(asked + known, len(slots), schedule, coding, group, fresh=True)
    history = history.set_axis(inputs.index).reindex(rows.inputs.index)
    inputs = rows.inputs[list(coding.inputs)].assign(**{NO_HISTORY: history[HISTORY_INPUTS[0]]}).join(history)
    return replace(rows, inputs=inputs), _notes(asked, known, model)
