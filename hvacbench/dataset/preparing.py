"""The one path from a config to a dataset: read, join, derive, exclude, keep, resample and check."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray
from hvacbench.common import InputError, listing
from hvacbench.config import DataSettings, patterns_of
from hvacbench.dataset.findings import by_importance, time_findings, value_findings
from hvacbench.dataset.joining import one_table
from hvacbench.dataset.leaks import falling_with, giveaways
from hvacbench.dataset.missing_time import MEASURED_HOURS, MEASURED_SHARE
from hvacbench.dataset.own_past import JUDGED_STEPS, own_past
from hvacbench.dataset.recipe import Purpose, Recipe
from hvacbench.dataset.resampling import resample
from hvacbench.dataset.rows import (
    in_order,
    is_another_series,
    kept_rows,
    same_series,
    without_copies,
    without_missing,
    without_summaries,
)
from hvacbench.dataset.table import Dataset, coding_of
from hvacbench.quantities import is_metered
from hvacbench.reading import (
    DAY,
    HOUR,
    STAMP,
    TIMES,
    Audit,
    Finding,
    Precedent,
    Table,
    as_labels,
    name_words,
    read_sites,
    read_tables,
    shortest_step,
    step_length,
    step_name,
)


def _source_name(settings: DataSettings) -> str:
    return listing(pattern.replace("**/", "") for pattern in patterns_of(settings.paths))


def _refuse_empty(rows: int | np.integer, settings: DataSettings, audit: Audit) -> None:
    if not rows:
        causes = listing(f"{count:,} {rule}" for rule, count in (+audit.dropped).most_common())
        raise InputError(
            f"data: too few rows: none of the {audit.read:,} in {_source_name(settings)} is left ({causes}). "
            "Loosen that rule, or leave out that column."
        )


def _chosen(table: Table, recipe: Recipe, audit: Audit) -> tuple[Table, BoolArray]:
    """The rows of one series per group, in order and each once, and which of them the config keeps."""
    settings, group = recipe.settings, recipe.settings.group
    if settings.exclude and table.timing and not table.timing.has_year:
        raise InputError("data.year: data.exclude needs the year, which the stamps do not give. Set data.year.")
    frame = in_order(without_missing(table.frame, [group] if group else [], audit), group)
    table = replace(table, frame=without_copies(frame, group, audit) if table.timing else frame)
    kept = kept_rows(table, recipe.keep, settings.exclude, audit, in_doubt=recipe.purpose == "prediction")
    _refuse_empty(kept.sum(), settings, audit)
    is_kept = pd.Series(kept, table.frame.index)
    if is_another_series(table.frame, kept, group):
        table, kept = replace(table, frame=table.frame[kept]), kept[kept]
    if table.open_units:
        table = table.with_units_settled(kept, recipe.request, group)
        kept = is_kept[table.frame.index].to_numpy()
    return table, kept


def _with_use_settled(table: Table, name: str, settings: DataSettings) -> Table:
    """Savings are energy, so a target that could be either a rate or an amount is not guessed at."""
    column, step = table.columns[name], shortest_step(table.frame[STAMP])
    if column.kind == "total" and not settings.resample:
        raise InputError(
            f'data.target: "{name}" only rises, like a meter\'s running total. '
            "Set data.resample, as 1D, to take its differences.",
            "data.resample",
        )
    if column.kind not in (None, "state"):
        return table
    if step < 0.9 * DAY and abs(step - HOUR) > HOUR / 50:
        raise InputError(
            f'data.units: "{name}" has {f"the unknown unit {column.unit}" if column.unit else "no unit"}, and its rows '
            f"are {step_name(step)} apart, so its energy depends on whether it is a rate or the use in each interval. "
            f"Give its unit, as in units: {{{name}: kW}} or kWh, or set data.kinds."
        )
    return replace(table, columns=table.columns | {name: replace(column, kind="amount")})


def _logged(table: Table, recipe: Recipe) -> pd.DataFrame:
    """The rows in which an input that is the target's own past still shows as that."""
    settings = recipe.settings
    sources = recipe.after.sources(dict.fromkeys([*settings.inputs, settings.target], ""))
    return table.frame.iloc[:JUDGED_STEPS].filter(list(dict.fromkeys([STAMP, *sources, settings.group]))).copy()


def _hides_the_saving(name: str, why: str) -> InputError:
    return InputError(
        f'data.inputs: "{name}" {why}. It falls after a retrofit, so the baseline would fall with it and hide the '
        "saving. Remove it."
    )


def _refuse_own_past(table: Table, recipe: Recipe) -> None:
    ages = own_past(_logged(table, recipe), recipe.settings.target, recipe.settings.group, table.columns, False)
    for name, age in ages.items():
        raise _hides_the_saving(name, "is the target's own past" if age > 0 else "is made of the target's readings")


def _refuse_giveaways(falling: Mapping[str, str], recipe: Recipe) -> None:
    for name in filter(recipe.is_made_of_target, recipe.settings.inputs):
        raise _hides_the_saving(name, "is derived from the target")
    for name, reason in falling.items():
        raise _hides_the_saving(name, f"gives the target away: {reason}")


def _is_open_meter(name: str, table: Table) -> bool:
    return name in table.columns and not table.columns[name].kind and is_metered(name_words(name))


def _open_kind(name: str, change: str) -> InputError:
    """A meter's readings are not averaged on a guess, as the target or as a part of it."""
    return InputError(
        f'data.units: "{name}" has no known unit, so it is open whether {change} should average it or sum it. Give '
        f"its unit, as in units: {{{name}: kW}} or kWh, or set data.kinds, as in kinds: {{{name}: rate}} for the mean "
        "or amount for the sum."
    )


def _joined(tables: Sequence[Table], recipe: Recipe, audit: Audit) -> Table:
    main, *others = tables
    parts = [name for name in recipe.sources({recipe.settings.target: ""}) if name not in main.columns]
    for other, name in product(() if recipe.precedent else others, parts):
        step, own_step = (table.timing.step if table.timing else 0 for table in (main, other))
        if step and own_step and not 0.8 < own_step / step < 1.25 and _is_open_meter(name, other):
            raise _open_kind(name, f"joining it to {main.name}")
    return one_table(tables, recipe.request, recipe.settings, audit)


def _refuse_open_resampling(table: Table, recipe: Recipe) -> None:
    rule = recipe.settings.resample
    assert rule and table.timing
    if step_length(rule.every) < 1.1 * table.timing.step and not table.timing.hold:
        return
    for name in recipe.after.sources({recipe.settings.target: ""}):
        is_open = name in table.columns and not table.columns[name].kind
        if is_open and any(_is_open_meter(own, table) for own in {name, *recipe.before.sources({name: ""})}):
            raise _open_kind(name, f"resampling to {rule.every}")


def _resampled(table: Table, kept: BoolArray, from_time: Collection[str], recipe: Recipe, audit: Audit) -> Table:
    settings = recipe.settings
    assert settings.resample
    carried = [name for name in recipe.after.sources(recipe.wanted) if name != settings.group and name in table.frame]
    redone = [name for name in carried if name in from_time and name not in settings.derive]
    names = [name for name in carried if name not in redone]
    metered = settings.target if recipe.purpose == "savings" and settings.target in names else None
    table = resample(table, kept, names, settings.resample, settings.group, metered, audit)
    needed = recipe.after.sources(recipe.needed) if recipe.purpose == "prediction" else names
    thin = table.frame[[name for name in names if name in needed]].isna()
    rule = "interval with too little coverage" + "".join(f" of {name}" for name in thin.columns[thin.all()][:1])
    table = replace(table, frame=audit.drop(table.frame, thin.any(axis=1).to_numpy(), rule))
    return recipe.worked_out(table, redone, recipe.after)


def _leaks(inputs: pd.DataFrame, target: pd.Series, recipe: Recipe, units: Mapping[str, str]) -> Iterator[Finding]:
    reasons = giveaways(inputs, target, units)
    if recipe.purpose == "savings":
        _refuse_giveaways(falling_with(reasons, inputs, target, units), recipe)
    made_from = set(recipe.sources({recipe.settings.target: ""}))
    for name in inputs:
        sources = set(recipe.sources({name: ""}))
        if recipe.is_made_of_target(name):
            reasons[name] = "it is derived from the target"
        elif sources and sources <= made_from:
            reasons[name] = "the target is derived from it"
    for name, reason in reasons.items():
        message = f'"{name}" gives the target away: {reason}. That flatters every score; remove it from data.inputs.'
        yield Finding("leak", message, name, len(target))


def _dataset(table: Table, from_time: Collection[str], precedent: Precedent, recipe: Recipe, audit: Audit) -> Dataset:
    settings, frame = recipe.settings, table.frame
    target, group = settings.target, settings.group
    if target in frame and frame[target].dtype.kind != "f":
        raise InputError(f'data.target: "{target}" is not a number. Choose a numeric column.')
    names = [
        name for name in dict.fromkeys([*filter(None, [group]), *settings.inputs, *recipe.outputs]) if name in frame
    ]
    columns = {name: as_labels(frame[name]) if name in settings.categorical else frame[name] for name in names}
    time = intervals = None
    if table.timing:
        written = next(iter(settings.time_columns), table.headers[f"{STAMP}0"])
        time = frame[STAMP].rename(next(name for name in (written, "time", "timestamp", STAMP) if name not in names))
        intervals = frame.filter([*TIMES, MEASURED_HOURS, MEASURED_SHARE])
        columns = {time.name: time} | columns
    rows = pd.DataFrame(columns, copy=False)
    dataset = Dataset(
        settings=settings.model_copy(update={"simulated": True}) if table.simulated else settings,
        table=rows,
        coding=coding_of(rows, settings),
        time=time,
        groups=as_labels(rows[group]) if group else None,
        columns={name: table.columns[name] for name in names},
        intervals=intervals,
        timing=table.timing,
        precedent=precedent,
        account=audit.account(len(rows)),
        findings=(),
        source=_source_name(settings),
    )
    if settings.roles and not recipe.precedent:
        dataset.described.conversions()  # So that `check` refuses a role that no model could use.
    measured = [name for name in settings.inputs if name not in dataset.coding.levels and name not in from_time]
    findings = [
        *audit.findings,
        *value_findings(dataset, measured, recipe.purpose != "prediction", same_series(rows, group)),
    ]
    if recipe.purpose != "prediction":
        findings += _leaks(rows[measured], dataset.target, recipe, dataset.units)
    return replace(dataset, findings=by_importance(findings, target))


def _incomplete(rows: pd.DataFrame, complete: pd.DataFrame, settings: DataSettings) -> tuple[pd.DataFrame, ...]:
    """The readings of rows that lack an input. A forecast's history still has a use for them."""
    names = [STAMP, settings.target, *filter(None, [settings.group])]
    if len(rows) == len(complete) or not set(names) <= set(rows):
        return ()
    return (rows.loc[~rows.index.isin(complete.index), names].dropna(),)


def _prepared(read: Callable[[Audit], list[Table]], recipe: Recipe) -> Dataset:
    settings, audit = recipe.settings, Audit()
    table = _joined(read(audit), recipe, audit)
    if not table.timing:
        table = replace(table, frame=without_summaries(table.frame, next(iter(recipe.request.names)), audit))
    from_time, as_read = recipe.from_time(table, recipe.request), table.columns
    recipe = recipe.possible_with({*table.frame, *from_time}) if recipe.request.optional else recipe
    table, kept = _chosen(recipe.worked_out(table, from_time, recipe.before), recipe, audit)
    precedent = Precedent(table.columns | {name: as_read[name] for name in settings.derive if name in as_read}, zone="")
    if table.timing:
        audit.findings += time_findings(table.frame[STAMP], same_series(table.frame, settings.group))
        zone = str(table.frame[STAMP].dt.tz or "")
        precedent = replace(precedent, ends=table.timing.ends, step=table.timing.step, zone=zone)
    if recipe.purpose == "savings" and settings.target not in recipe.after.expressions:
        table = _with_use_settled(table, settings.target, settings)
        _refuse_own_past(table, recipe)
    is_new, logged = recipe.purpose == "training" and not recipe.precedent, None
    if is_new and table.timing and (settings.resample or not kept.all()):
        logged = _logged(table, recipe)
    if is_new and settings.resample:
        _refuse_open_resampling(table, recipe)
    if settings.resample:
        table = _resampled(table, kept, from_time, recipe, audit)
    elif not kept.all():
        table = replace(table, frame=table.frame[kept])
    complete = without_missing(table.frame, recipe.needed, audit)
    incomplete = _incomplete(table.frame, complete, settings)
    table = replace(table, frame=complete.reset_index(drop=True))
    _refuse_empty(len(table.frame), settings, audit)
    if recipe.purpose == "savings":
        table = _with_use_settled(table, settings.target, settings)
    return replace(_dataset(table, from_time, precedent, recipe, audit), incomplete=incomplete, logged=logged)


def load_dataset(
    settings: DataSettings, extra: Sequence[str] = (), purpose: Purpose = "training", precedent: Precedent | None = None
) -> Dataset:
    """Read and prepare a config's data.

    Parameters
    ----------
    settings : the config's `data` section
    extra : further columns to carry in the table
    purpose : for prediction, rows without a target are kept. For savings, the target is settled as an amount or a
        rate, and a resampled row says how much of it was measured. For savings and to diagnose, the time is found
    precedent : the description of a model's training rows, to whose units and kinds these are brought
    """
    recipe = Recipe.parse(settings, extra, purpose, precedent)
    return _prepared(partial(read_tables, recipe.request, settings), recipe)


def load_sites(settings: DataSettings, column: str, extra: Sequence[str] = ()) -> dict[str, Callable[[], Dataset]]:
    """For each value of `column`, a function that prepares its rows alone. The files are read once."""
    recipe = Recipe.parse(settings, extra)
    return {
        site: partial(_prepared, read, recipe) for site, read in read_sites(recipe.request, settings, column).items()
    }
