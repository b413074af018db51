"""The checked table that every workflow starts from, and how its inputs become numbers."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from hvacbench.analysis import HISTORY_INPUTS
from hvacbench.arrays import BoolArray, FloatArray, IntArray
from hvacbench.common import InputError
from hvacbench.config import DataSettings
from hvacbench.dataset.context import Described
from hvacbench.dataset.joining import in_zone_of
from hvacbench.reading import (
    SECOND,
    STAMP,
    Account,
    Column,
    Finding,
    Precedent,
    Timing,
    as_labels,
    instants,
    label_key,
    shown,
    spelt_as,
)

if TYPE_CHECKING:
    from hvacbench.dataset.forecasting import Readings
    from hvacbench.dataset.schedule import Schedule

MAX_LEVELS = 100
MAX_DECLARED_LEVELS = 1000


@dataclass(frozen=True)
class InputCoding:
    """How inputs become numbers: as they are, or one 0/1 column named `input=level` for each level of a category."""

    inputs: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    history: int = 0
    """How many of the last inputs a forecast has added."""

    @property
    def given(self) -> "InputCoding":
        """Of the config's own inputs."""
        return InputCoding(self.inputs[: len(self.inputs) - self.history], self.levels)

    def with_history(self) -> "InputCoding":
        return InputCoding(self.inputs + HISTORY_INPUTS, self.levels, len(HISTORY_INPUTS))

    def positions(self, table: pd.DataFrame) -> FloatArray:
        """One column for each input. A category is its position among the levels, or -1."""
        columns = [
            pd.Index(self.levels[name]).get_indexer(table[name]) if name in self.levels else table[name]
            for name in self.inputs
        ]
        return np.column_stack(columns).astype(float)

    @property
    def sources(self) -> dict[str, str]:
        """Each model column, in order, with the input that it comes from."""
        return {
            column: name
            for name in self.inputs
            for column in ([f"{name}={level}" for level in self.levels[name]] if name in self.levels else [name])
        }

    def features(self, table: pd.DataFrame) -> pd.DataFrame:
        """The float64 columns that models see. An unknown level is 0 in every column of its category."""
        columns: dict[str, pd.Series] = {}
        for name in self.inputs:
            if name in self.levels:
                columns |= {f"{name}={level}": table[name] == level for level in self.levels[name]}
            else:
                columns[name] = table[name]
        return pd.DataFrame({name: column.astype(float) for name, column in columns.items()}, copy=False)


def coding_of(table: pd.DataFrame, settings: DataSettings) -> InputCoding:
    levels = {}
    for name in settings.inputs:
        if table[name].dtype.kind == "M":
            raise InputError(f'data.inputs: "{name}" is the time itself. Use calendar inputs such as hour and month.')
        if table[name].dtype.kind != "f":
            found = table[name].unique()
            most = MAX_DECLARED_LEVELS if name in settings.categorical else min(MAX_LEVELS, max(12, len(table) / 2))
            if len(found) > most:
                raise InputError(
                    f'data.inputs: "{name}" has {len(found):,} different values, such as {shown(found[0])}: too many '
                    f"for a category. Remove it, or list it in data.categorical (up to {MAX_DECLARED_LEVELS:,} values)."
                )
            levels[name] = tuple(sorted(found, key=lambda level: (len(level) * level.isdecimal(), label_key(level))))
    return InputCoding(settings.inputs, levels)


@dataclass(frozen=True)
class Dataset:
    """The used rows, numbered from 0: in time order within each group, and otherwise in the file's order.

    Attributes
    ----------
    settings : the config's `data` section
    table : time, group, inputs, target and any extra columns, under the config's names. No value is missing, except
        in the target of rows to be predicted
    coding : how the inputs become numbers
    time, groups : those columns of `table`, or None; the groups as text
    columns : the unit and the kind of each column
    intervals : each row's stamp and whatever else is known of its interval, or None without time
    timing : what those stamps mean, or None
    precedent : how the files' own columns were described, by which later files are read
    account : where every row went
    findings : what the data's owner should know
    source : the file's name or pattern, without its folder
    incomplete : the stamp, group and target of rows that were left out for lack of an input
    logged : the first rows of the table's sources, if `keep`, `exclude` or `resample` has changed them since
    schedule, readings : for a forecast, when it is issued, and what the table's history inputs were made from
    """

    settings: DataSettings
    table: pd.DataFrame
    coding: InputCoding
    time: pd.Series | None
    groups: pd.Series | None
    columns: dict[str, Column]
    intervals: pd.DataFrame | None
    timing: Timing | None
    precedent: Precedent
    account: Account
    findings: tuple[Finding, ...]
    source: str
    incomplete: tuple[pd.DataFrame, ...] = ()
    logged: pd.DataFrame | None = None
    schedule: "Schedule | None" = None
    readings: "Readings | None" = None

    @property
    def features(self) -> pd.DataFrame:
        """The columns that models see."""
        return self.coding.features(self.table)

    @property
    def target(self) -> pd.Series:
        """The measured target, in its own unit."""
        return self.table[self.settings.target]

    @property
    def units(self) -> dict[str, str]:
        """The unit of each column of numbers that has one."""
        numeric = (name for name in self.table if name in self.columns and self.table[name].dtype.kind == "f")
        return {name: unit for name in numeric if (unit := self.columns[name].unit)}

    @property
    def described(self) -> Described:
        """What models may be told about these rows."""
        seconds = None if self.time is None else instants(self.time) // SECOND
        step = self.timing.step / SECOND if self.timing and self.timing.step else None
        return Described(
            self.settings, self.units, self.table, list(self.coding.levels), seconds, step, bool(self.schedule)
        )

    @property
    def issues(self) -> IntArray:
        """For a forecast, the slot in which each row's is issued."""
        assert self.schedule and self.timing
        return self.schedule.issues(self.schedule.slots(self.time, self.timing.ends))

    def without(self, dropped: BoolArray, reason: str) -> Self:
        """Leave out some rows.

        Parameters
        ----------
        dropped : True for each row to leave out
        reason : under which the account lists them

        Returns
        -------
        Dataset : the other rows
        """
        if not dropped.any():
            return self
        whole = {name: getattr(self, name) for name in ("table", "time", "groups", "intervals")}
        kept = {name: rows[~dropped].reset_index(drop=True) for name, rows in whole.items() if rows is not None}
        before, count = self.account, int(dropped.sum())
        return replace(
            self, **kept, account=Account(before.read, before.dropped | {reason: count}, before.used - count)
        )


def _like(column: pd.Series, model: pd.Series) -> pd.Series:
    """The column on the other's clock, or with its labels spelt the other's way."""
    if model.dtype.kind == "M":
        return in_zone_of(column, model, always=True)
    return column if model.dtype.kind == "f" else spelt_as(as_labels(column), model.unique())


def append_rows(train: Dataset, test: Dataset) -> Dataset:
    """The rows of `train` and then those of `test`, with one coding and one account."""
    later = test.table
    if test.time is not None and train.time is not None:
        later = later.assign(**{str(train.time.name): test.time})
    for name in train.table:
        if name not in later or (train.table[name].dtype.kind == "f") > (later[name].dtype.kind == "f"):
            raise InputError(f'data: "{name}" is not the same kind of column in {train.source} and {test.source}.')
    later = pd.DataFrame({name: _like(later[name], train.table[name]) for name in train.table})
    table, group = pd.concat([train.table, later], ignore_index=True), train.settings.group
    time = None if train.time is None else table[train.time.name]
    dropped = Counter(train.account.dropped)
    dropped.update(test.account.dropped)
    return replace(
        train,
        table=table,
        coding=coding_of(table, train.settings),
        incomplete=train.incomplete + test.incomplete,
        time=time,
        groups=as_labels(table[group]) if group else None,
        intervals=None if time is None else time.to_frame(STAMP),
        account=Account(train.account.read + test.account.read, dict(dropped), len(table)),
        findings=(*train.findings, *(replace(f, message=f"In the test rows: {f.message}") for f in test.findings)),
    )
