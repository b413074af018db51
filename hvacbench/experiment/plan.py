"""From a config to a plan: the table, and every split that the models will face."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from hvacbench.analysis import NEAR_COPY_CORRELATION, neighbour_correlation
from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import InputError, listed, located
from hvacbench.config import MAX_FOLDS, Config, DataSettings, FileSettings, FixedHoldout, ValidationSettings
from hvacbench.dataset import Dataset, Schedule, append_rows, load_dataset, with_history
from hvacbench.experiment import protocols
from hvacbench.experiment.protocols import Split
from hvacbench.quantities import condenser_role, describes_a_chiller
from hvacbench.reading import data_files

MIN_TRAIN_ROWS = 5
MANY_ROWS = 20_000
"""Past this, one shuffle scores like any other, so the default is one repeat and not three."""


class TooFewRows(InputError):
    """The table is sound, but too short for the splits."""


@dataclass(frozen=True)
class Scheme:
    """A protocol as applied to one table. It is `fixed` when its repeats share their rows and differ only in seed."""

    description: str
    splits: Sequence[Split]
    fixed: bool = True


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    schemes: dict[str, Scheme]
    notes: tuple[str, ...]

    @property
    def splits(self) -> list[Split]:
        return [split for scheme in self.schemes.values() for split in scheme.splits]

    @property
    def summary(self) -> pd.DataFrame:
        """One row per protocol: what it does, its number of splits, and their mean training and test rows."""
        return pd.DataFrame(
            [
                {
                    "protocol": protocol,
                    "description": scheme.description,
                    "splits": len(scheme.splits),
                    "train_rows": round(np.mean([np.sum(split.roles == protocols.TRAIN) for split in scheme.splits])),
                    "test_rows": round(np.mean([np.sum(split.roles == protocols.TEST) for split in scheme.splits])),
                }
                for protocol, scheme in self.schemes.items()
            ]
        )


@dataclass(frozen=True)
class _Planner:
    dataset: Dataset
    settings: ValidationSettings
    rows: int
    """How many rows, from the top, may be trained on. Any below them come from a separate test file."""

    def values(self, rows: IntArray) -> FloatArray:
        part = self.dataset.table.iloc[rows]
        return np.column_stack([self.dataset.coding.features(part), part[self.dataset.settings.target]])

    @cached_property
    def moments(self) -> IntArray:
        """Each row's place in time, or in the file when there is no time."""
        time = self.dataset.time
        if time is None or (self.settings.block_by == "rows" and not self.dataset.schedule):
            return np.arange(self.rows)
        return protocols.ranks(time[: self.rows])

    @property
    def repeats(self) -> range:
        return range(self.settings.repeats or (3 if self.rows <= MANY_ROWS else 1))

    @property
    def blocks(self) -> int:
        given = [count for count in (self.settings.blocks, self.settings.folds) if isinstance(count, int)]
        return given[0] if given else ValidationSettings().folds  # type: ignore[return-value]

    def natural_blocks(self) -> str | None:
        """What rows are tied together by, if anything. A model that is told the group is not for unseen groups."""
        groups, time, settings = self.dataset.groups, self.dataset.time, self.dataset.settings
        is_told = settings.group in settings.inputs and time is not None and self.moments.any()
        if groups is not None and groups[: self.rows].nunique() > 1 and not is_told:
            return "group"
        if time is not None and self.moments.any():
            return "time"
        return "rows" if neighbour_correlation(self.values, self.rows) > NEAR_COPY_CORRELATION else None

    def column_folds(self, key: str, column: str) -> IntArray:
        folds = protocols.ranks(self.dataset.table[column][: self.rows])
        if not 2 <= folds.max() + 1 <= MAX_FOLDS:
            raise InputError(
                f'validation.{key}: "{column}" has {folds.max() + 1:,} distinct values. '
                f"A column of fold numbers needs 2 to {MAX_FOLDS}."
            )
        return folds

    def kfold(self) -> Scheme:
        folds, seed = self.settings.folds, self.settings.seed
        if isinstance(folds, str):
            given = self.column_folds("folds", folds)
            splits = [split for repeat in self.repeats for split in protocols.by_fold("kfold", repeat, given)]
            return Scheme(f'the {given.max() + 1} folds of column "{folds}"', splits)
        if self.rows < folds:
            raise TooFewRows(
                f"validation.folds: too few rows: {folds} folds need {folds} rows, and {self.dataset.source} "
                f"has {self.rows} usable. Add rows, or lower validation.folds."
            )
        splits = [split for repeat in self.repeats for split in protocols.kfold(self.rows, folds, repeat, seed)]
        return Scheme(f"{folds} shuffled folds", splits, fixed=False)

    def holdout(self) -> Scheme:
        wanted, everything = self.settings.holdout, np.arange(len(self.dataset.table))
        if not wanted:
            raise InputError("validation.holdout: it is 0, but the holdout protocol is needed. Give a share, as 0.2.")
        if not isinstance(wanted, FixedHoldout):
            size = wanted if isinstance(wanted, int) else max(int(wanted * self.rows + 0.5), 1)
            if not self.dataset.schedule:
                splits = [protocols.random_holdout(self.rows, size, own, self.settings.seed) for own in self.repeats]
                return Scheme(f"a random hold-out of {size:,} rows", splits, fixed=False)
            wanted = FixedHoldout(last=size)
        if wanted.last:
            test = np.isin(everything, np.argsort(self.moments, kind="stable")[-wanted.last :])
            description = f"the last {wanted.last:,} rows"
        else:
            test, description = everything >= self.rows, f"the {len(everything) - self.rows:,} separate test rows"
        return Scheme(description, [protocols.fixed_holdout(test, repeat) for repeat in self.repeats])

    def blocked(self) -> Scheme:
        settings, groups = self.settings, self.dataset.groups
        if isinstance(settings.blocks, str):
            given = self.column_folds("blocks", settings.blocks)
            description = f'the {given.max() + 1} blocks of column "{settings.blocks}"'
            return Scheme(description, list(protocols.by_fold("blocked", 0, given)))
        by = settings.block_by or self.natural_blocks() or "rows"
        if (by == "group" and groups is None) or (by == "time" and self.dataset.time is None):
            raise InputError(f"validation.block_by: blocking by {by} needs a column. Set data.{by}.")
        units = protocols.ranks(groups[: self.rows], False) if by == "group" and groups is not None else self.moments
        blocks = min(self.blocks, units.max() + 1)
        if blocks < 2:
            raise InputError(f"validation.block_by: every row has the same {by}. Block by something that varies.")
        if by == "group":
            splits = list(protocols.by_fold("blocked", 0, protocols.contiguous_folds(units, blocks)))
            return Scheme(f"unseen groups, in {blocks} folds", splits)
        splits = list(protocols.stretches(units, blocks, settings.gap, self.values))
        return Scheme(f"{blocks} unseen stretches of {by}", splits)

    def forward(self) -> Scheme:
        moments = (
            protocols.ranks(pd.Series(self.dataset.issues[: self.rows])) if self.dataset.schedule else self.moments
        )
        steps = min(self.blocks, moments.max())
        if steps < 1:
            raise InputError("validation.protocols: forward needs rows at two or more times. Check data.time.")
        return Scheme(f"{steps} later stretches, trained on the past", list(protocols.forward(moments, steps)))

    @cached_property
    def extremes(self) -> list[Split]:
        roles = self.dataset.settings.roles
        names = roles.get("load"), roles.get(condenser_role(roles) or "outdoor")
        load, temperature = (self.dataset.table[name].to_numpy()[: self.rows] if name else None for name in names)
        return list(protocols.beyond(load, temperature))

    def beyond(self) -> Scheme:
        if not self.extremes:
            raise InputError(
                "validation.protocols: beyond needs a load, cw_supply or outdoor that varies. Name it in data.roles.",
                "data.roles",
            )
        return Scheme(listed([protocols.EXTREMES[split.fold] for split in self.extremes]), self.extremes)

    def default_protocols(self) -> list[str]:
        settings = self.settings
        blocked = settings.blocks or settings.block_by or self.natural_blocks()
        beyond = describes_a_chiller(self.dataset.settings.roles) and self.extremes
        return [
            "kfold",
            *["holdout"] * bool(settings.holdout),
            *["blocked"] * bool(blocked),
            *["beyond"] * bool(beyond),
        ]

    def scheme(self, protocol: str) -> Scheme:
        scheme: Scheme = getattr(self, protocol)()
        if self.dataset.schedule:
            issues = self.dataset.issues
            scheme = replace(scheme, splits=[protocols.before_issue(split, issues) for split in scheme.splits])
        fewest = min(np.sum(split.roles == protocols.TRAIN) for split in scheme.splits)
        if fewest < MIN_TRAIN_ROWS:
            raise TooFewRows(
                f"validation: too few rows: with {scheme.description}, only {fewest} of the {self.rows} usable rows of "
                f"{self.dataset.source} are left to train on, and {MIN_TRAIN_ROWS} are needed. Add rows, or test fewer."
            )
        everything = len(self.dataset.table)
        return replace(scheme, splits=[_padded(split, everything) for split in scheme.splits])


def _padded(split: Split, rows: int) -> Split:
    """Keep a separate test file's rows out of a split that does not mention them."""
    return replace(split, roles=np.pad(split.roles, (0, rows - len(split.roles)), constant_values=protocols.UNUSED))


def _notes(planner: _Planner, schemes: dict[str, Scheme]) -> tuple[str, ...]:
    notes, settings = [], planner.settings
    blocked = schemes.get("blocked")
    if blocked and not (settings.blocks or settings.block_by) and planner.natural_blocks() == "rows":
        notes.append("Neighbouring rows are near-copies, which flatters shuffled scores, so rows are blocked too.")
    if blocked and (gap := max(np.sum(s.roles[: planner.rows] == protocols.UNUSED) for s in blocked.splits)):
        notes.append(
            f"Up to {gap:,} rows beside each blocked stretch are left out of its training, "
            "so that no model can copy a drifting target from its neighbours (validation.gap)."
        )
    return tuple(notes)


def plan_splits(dataset: Dataset, settings: ValidationSettings, training_rows: int | None = None) -> Plan:
    """Apply the protocols to a table. Rows past `training_rows` are a separate test set."""
    planner = _Planner(dataset, settings, training_rows or len(dataset.table))
    wanted = settings.protocols or planner.default_protocols()
    schemes = {protocol: planner.scheme(protocol) for protocol in protocols.PROTOCOLS if protocol in wanted}
    return Plan(dataset, schemes, _notes(planner, schemes))


def plan_table(dataset: Dataset, config: Config, test_rows: Dataset | None = None) -> Plan:
    """The splits of a config's table and its separate test rows, with the history inputs if it forecasts."""
    rows, whole = len(dataset.table), append_rows(dataset, test_rows) if test_rows else dataset
    if config.forecast:
        schedule = Schedule.of(config.forecast.horizon, dataset.time, dataset.timing)
        if test_rows and whole.time is not None and whole.time[rows:].min() <= whole.time[:rows].min():
            raise InputError("validation.holdout: a forecast's test rows must come after its training rows. Swap them.")
        whole, kept = with_history(whole, schedule, whole.coding)
        rows = int(kept[:rows].sum())
        if not rows or len(np.unique(whole.issues[:rows])) < 2:
            raise TooFewRows(
                f"forecast: too few rows: {dataset.source} must span three horizons of {config.forecast.horizon}, to "
                "look back on, to train on and to test. Add rows, or shorten forecast.horizon."
            )
    return plan_splits(whole, config.validation, rows)


def _test_data(config: Config, holdout: FixedHoldout) -> DataSettings:
    return config.data.model_copy(update={"path": holdout.path or config.data.path, "sheet": holdout.sheet})


def files_read(source: Config | FileSettings) -> list[Path]:
    """A config's own file, its data and its hold-out file; or just some data. What is missing is left to the reader."""
    if not isinstance(source, Config):
        with suppress(InputError):
            return list(data_files(source).values())
        return []
    files, holdout = [Path(source.origin)] if source.origin else [], source.validation.holdout
    if isinstance(holdout, FixedHoldout) and holdout.path:
        files += files_read(_test_data(source, holdout))
    return files + files_read(source.data)


def plan_experiment(config: Config) -> Plan:
    """Read the config's data, and its separate test rows if it has any, and lay out the splits."""
    settings, holdout = config.validation, config.validation.holdout
    with located(config.origin):
        for column in settings.fold_columns:
            if column in (config.data.target, *config.data.inputs):
                raise InputError(
                    f'validation: the fold column "{column}" is also modelled. Take it out of data.inputs.'
                )
        dataset = load_dataset(config.data, settings.fold_columns)
        if not isinstance(holdout, FixedHoldout) or holdout.last:
            return plan_table(dataset, config)
        categories = {"categorical": tuple(dataset.coding.levels)}
        with located("validation.holdout"):
            test_rows = load_dataset(
                _test_data(config, holdout).model_copy(update=categories), precedent=dataset.precedent
            )
            if test_rows.table.equals(dataset.table):
                raise InputError("these are the training rows again. Name another file or sheet.")
        return plan_table(dataset, config, test_rows)
