"""Prepared rows as a dataset, with its categories, units and findings."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import pandas as pd

from hvacbench.common import InputError, listing
from hvacbench.config import DataSettings, split_pattern
from hvacbench.dataset.findings import value_findings
from hvacbench.dataset.joining import in_zone_of
from hvacbench.dataset.leaks import giveaways
from hvacbench.dataset.preparing import same_series
from hvacbench.dataset.recipe import Recipe
from hvacbench.dataset.table import Dataset, InputCoding
from hvacbench.quantities import unit_in_name
from hvacbench.reading import STAMP, Account, Audit, Finding, as_labels, label_key, shown, spelt_as

MAX_LEVELS = 100
MAX_DECLARED_LEVELS = 1000


def source_name(settings: DataSettings) -> str:
    return listing(split_pattern(path)[1] for path in settings.paths)


def _coding(table: pd.DataFrame, settings: DataSettings) -> InputCoding:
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


def _leaks(inputs: pd.DataFrame, target: pd.Series, recipe: Recipe, units: Mapping[str, str]) -> Iterator[Finding]:
    reasons = giveaways(inputs, target, units)
    made_from = set(recipe.sources({recipe.settings.target: ""}))
    for name in inputs:
        sources = set(recipe.sources({name: ""}))
        if made_from and made_from <= sources:
            reasons[name] = "it is derived from the target"
        elif sources and sources <= made_from:
            reasons[name] = "the target is derived from it"
    for name, reason in reasons.items():
        message = f'"{name}" gives the target away: {reason}. That flatters every score; remove it from data.inputs.'
        yield Finding("leak", message, name, len(target))


def _units(table: pd.DataFrame, read: Mapping[str, str], recipe: Recipe) -> dict[str, str]:
    """A derived column does not keep the unit of the file's column of that name."""
    given = {name: unit for name, unit in read.items() if name not in recipe.derived} | recipe.settings.units
    numeric = (name for name in table if table[name].dtype.kind == "f")
    return {name: unit for name in numeric if (unit := given.get(name) or unit_in_name(name))}


def assembled(
    frame: pd.DataFrame,
    time_name: str | None,
    calendar: Collection[str],
    units: Mapping[str, str],
    recipe: Recipe,
    audit: Audit,
) -> Dataset:
    """`calendar` names the columns that come from the stamps, which no sensor measured."""
    settings = recipe.settings
    target, group = settings.target, settings.group
    if frame[target].dtype.kind != "f":
        raise InputError(f'data.target: "{target}" is not a number. Choose a numeric column.')
    names = dict.fromkeys([*([group] if group else []), *settings.inputs, target, *recipe.outputs])
    columns = {name: as_labels(frame[name]) if name in settings.categorical else frame[name] for name in names}
    time = None
    if time_name:
        time = frame[STAMP].rename(next(name for name in (time_name, "time", "timestamp", STAMP) if name not in names))
        columns = {time.name: time} | columns
    table = pd.DataFrame(columns, copy=False)
    coding, units = _coding(table, settings), _units(table, units, recipe)
    measured = [name for name in settings.inputs if name not in coding.levels and name not in calendar]
    findings = (
        *audit.findings,
        *_leaks(table[measured], table[target], recipe, units),
        *value_findings(table[[*measured, target]], target, units, time, same_series(table, group)),
    )
    groups = as_labels(table[group]) if group else None
    account = audit.account(len(table))
    return Dataset(settings, table, coding, time, groups, units, account, findings, source_name(settings))


def _like(column: pd.Series, model: pd.Series) -> pd.Series:
    """The column on the other's clock, or with its labels spelt the other's way."""
    if model.dtype.kind == "M":
        zone = model.dt.tz
        return column.dt.tz_localize(None) if zone is None else in_zone_of(column, model).dt.tz_convert(zone)
    return column if model.dtype.kind == "f" else spelt_as(as_labels(column), model.unique())


def append_rows(train: Dataset, test: Dataset) -> Dataset:
    """The rows of `train` and then those of `test`, with one coding and one account."""
    later = (
        test.table
        if test.time is None or train.time is None
        else test.table.assign(**{str(train.time.name): test.time})
    )
    for name in train.table:
        if name not in later or (train.table[name].dtype.kind == "f") > (later[name].dtype.kind == "f"):
            raise InputError(f'data: "{name}" is not the same kind of column in {train.source} and {test.source}.')
        if (units := (train.units.get(name), test.units.get(name))).count(None) == 0 and units[0] != units[1]:
            raise InputError(f'data: "{name}" is in {units[0]} in {train.source}, but {units[1]} in {test.source}.')
    later = pd.DataFrame({name: _like(later[name], train.table[name]) for name in train.table})
    table, group = pd.concat([train.table, later], ignore_index=True), train.settings.group
    dropped = Counter(train.account.dropped)
    dropped.update(test.account.dropped)
    return replace(
        train,
        table=table,
        coding=_coding(table, train.settings),
        time=None if train.time is None else table[train.time.name],
        groups=as_labels(table[group]) if group else None,
        account=Account(train.account.read + test.account.read, dict(dropped), len(table)),
        findings=(*train.findings, *(replace(f, message=f"In the test rows: {f.message}") for f in test.findings)),
    )
