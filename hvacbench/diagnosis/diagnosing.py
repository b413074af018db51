"""The `diagnose` workflow: from a config to dated changes, a comparison of machines and their efficiency."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from hvacbench.analysis import compare_machines
from hvacbench.arrays import FloatArray
from hvacbench.common import InputError, listing, located, one_thread
from hvacbench.config import Config, ConfigSource, FileSource, load_config
from hvacbench.dataset import (
    Change,
    Dataset,
    Track,
    conditions_named,
    knows_load,
    load_dataset,
    machines_of,
    track_dataset,
)
from hvacbench.diagnosis.efficiency import Efficiency, efficiency_of, running_by

MOST_MACHINES = 500
COMPARED = ("fraction", "lower", "upper", "rows")


@dataclass(frozen=True)
class Diagnosis:
    """What changed in a plant or a building, and how its machines compare.

    Attributes
    ----------
    name : the config's name
    changes : each lasting step in use at like conditions, in time order
    other_changes : gradual changes, one-off events, and steps too recent to call lasting
    machines : a row for each value of `data.group`: `name`; `fraction`, its use over the machines' mean at like
        conditions, less 1; `lower` and `upper`, the 90% interval; and the `rows` compared. NaN if it shares no range
    shared_range : `input`, `lowest` and `highest` [the input's unit] of the range in which they are compared
    efficiency : COP or kW/ton, row by row; None without a known load
    tracks : each machine's use at like conditions over time
    notes : what could not be judged, and why
    dataset : the prepared rows, with their account
    """

    name: str
    changes: tuple[Change, ...]
    other_changes: tuple[Change, ...]
    machines: pd.DataFrame
    shared_range: pd.DataFrame
    efficiency: Efficiency | None
    tracks: tuple[Track, ...]
    notes: tuple[str, ...]
    dataset: Dataset

    def summary(self) -> dict[str, Any]:
        """The findings, without the rows.

        Returns
        -------
        dict : what `--json` prints
        """
        efficiency, overall = self.efficiency, None
        if efficiency:
            values = [{"name": name or None, "value": value} for name, value in efficiency.overall(["machine"]).items()]
            overall = {"measure": efficiency.measure, "machines": values}
        return {
            "changes": list(map(asdict, self.changes)),
            "other_changes": list(map(asdict, self.other_changes)),
            "machines": self.machines.to_dict("records"),
            "shared_range": self.shared_range.to_dict("records"),
            "efficiency": overall,
            "notes": list(self.notes),
            "simulated": self.dataset.settings.simulated,
        }


def _without_shared_steps(dataset: Dataset, groups: pd.Series, changes: list[Change]) -> FloatArray:
    """Use as if the metering had not stepped, or a machine that ran mostly on one side of the step would stand out."""
    use, shared = dataset.target.to_numpy(float, copy=True), [change for change in changes if change.shared]
    rows = groups.groupby(groups).indices
    for change in shared:
        own, size = rows[change.machine], np.median([other.fraction for other in shared if change.is_like(other)])
        use[own[cast(pd.Series, dataset.time).iloc[own] >= change.time]] /= 1 + size
    return use


def _compared(dataset: Dataset, groups: pd.Series | None, changes: list[Change]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """An input that is fixed for each machine, such as its capacity, only names it, and is no condition."""
    if groups is None:
        return pd.DataFrame(columns=["name", *COMPARED]), pd.DataFrame(columns=["input", "lowest", "highest"])
    (machine, names), use = pd.factorize(groups, sort=True), _without_shared_steps(dataset, groups, changes)
    conditions, running = dataset.table[conditions_named(dataset.settings.inputs, groups)], running_by(groups, use)
    conditions = conditions.loc[:, [conditions[name].groupby(machine).nunique().max() > 1 for name in conditions]]
    x = pd.get_dummies(conditions) if conditions.size else conditions
    with one_thread():
        found = compare_machines(machine[running], x.to_numpy(float)[running], use[running], len(names))
    table = pd.DataFrame({"name": names} | {key: getattr(found, key) for key in COMPARED})
    ranges = pd.DataFrame({"input": x.columns, "lowest": found.lowest, "highest": found.highest})
    return table, ranges[ranges["input"].isin(list(conditions))].dropna()


def _notes(dataset: Dataset, machines: pd.Series | None, tracks: list[Track], table: pd.DataFrame) -> Iterator[str]:
    if dataset.time is None or not (dataset.timing and dataset.timing.has_year):
        yield "No change was looked for, because the rows have no dates. Set data.time, and data.year if they lack one."
    elif not tracks:
        yield "No change was looked for: that needs use above zero over two days of a log, or in 16 days or bills."
    elif machines is not None and (short := sorted({*machines.unique()} - {track.machine for track in tracks})):
        yield f"No change was looked for in {listing(short)}: too few running rows."
    if tracks and not knows_load(dataset.described, dataset.target.to_numpy(float)):
        yield "No input carries the load, so only a step that outlasts holidays and seasons is called lasting."
    if apart := list(table["name"][table["fraction"].isna()]) * (len(table) > 1):
        yield f"Not compared, for too few rows at conditions that the other machines share: {listing(apart)}."


def _loaded(config: Config) -> Dataset:
    """With the time, if the file has one."""
    settings = config.data.model_copy(update={"inputs": config.listed_inputs})
    try:
        return load_dataset(settings, purpose="diagnose")
    except InputError as error:
        if error.setting != "data.time" or settings.time:
            raise
    return load_dataset(settings)


def diagnose(config: ConfigSource, data: FileSource | None = None) -> Diagnosis:
    """Date each change in use at like conditions, compare the machines, and work out their efficiency.

    Parameters
    ----------
    config : a path, a dictionary or a `Config`. Only its `data` section is used; `data.group` names the machine
    data : a file, folder, glob or DataFrame to read in place of `data.path`

    Returns
    -------
    Diagnosis : the findings. What the data cannot show is left out, with a note
    """
    config = load_config(config, data)
    with located(config.origin):
        dataset = _loaded(config)
        machines = machines_of(dataset.described, dataset.groups)
        groups = machines if dataset.groups is None else dataset.groups
        if groups is not None and (count := groups.nunique()) > MOST_MACHINES:
            if machines is not None:
                raise InputError(
                    f"data.group: {count:,} machines are more than the {MOST_MACHINES} that can be compared. "
                    "Choose some with data.keep."
                )
            groups = None
        tracks, efficiency = track_dataset(dataset), efficiency_of(dataset, machines)
    changes = sorted((change for track in tracks for change in track.changes), key=lambda change: change.time)
    table, ranges = _compared(dataset, groups, changes)
    return Diagnosis(
        name=config.name,
        changes=tuple(change for change in changes if change.kind == "step"),
        other_changes=tuple(change for change in changes if change.kind != "step"),
        machines=table,
        shared_range=ranges,
        efficiency=None if isinstance(efficiency, str) else efficiency,
        tracks=tuple(tracks),
        notes=(*_notes(dataset, machines, tracks, table), *([efficiency] if isinstance(efficiency, str) else [])),
        dataset=dataset,
    )
