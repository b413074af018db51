"""The steps from settings to a dataset, in order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from hvacbench.common import InputError, listing
from hvacbench.config import DataSettings
from hvacbench.dataset import preparing
from hvacbench.dataset.assembling import assembled, source_name
from hvacbench.dataset.findings import time_findings
from hvacbench.dataset.joining import Clock
from hvacbench.dataset.recipe import Recipe, with_calendar
from hvacbench.dataset.resampling import resample
from hvacbench.dataset.table import Dataset
from hvacbench.reading import (
    STAMP,
    UNIT,
    Audit,
    Sheet,
    Stack,
    label_key,
    labels_of,
    read_stacks,
    take_rows,
    typed_parts,
)


def _is_simulated(sheet: Sheet) -> bool:
    """Whether the table carries the label of the project's own simulators."""
    found = sheet.layout.headers.matches("source")
    return bool(found) and any(label_key(row[found[0]]) == "simulated" for row in sheet.layout.sample)


def _refuse_empty(rows: int | np.integer, settings: DataSettings, audit: Audit) -> None:
    if not rows:
        causes = listing(f"{count:,} {rule}" for rule, count in (+audit.dropped).most_common())
        raise InputError(
            f"data: too few rows: none of the {audit.read:,} in {source_name(settings)} is left ({causes}). "
            "Loosen that rule, or leave out that column."
        )


def _prepared(stacks: Sequence[Stack], recipe: Recipe, audit: Audit) -> Dataset:
    settings, group = recipe.settings, recipe.settings.group
    if any(_is_simulated(cells.sheet) for stack in stacks for cells in stack.files):
        recipe = replace(recipe, settings=settings.model_copy(update={"simulated": True}))
    parts = typed_parts(stacks, recipe.request, settings, audit)
    units = {name: unit for part in parts for name, unit in part.units.items()} | settings.units
    frame, clock = parts[0].frame, Clock(ends=False, hold=None, is_naive=True)
    if parts[0].stamps:
        frame, clock = preparing.joined(parts, settings, units, audit)
        frame = preparing.with_blanks_held(frame, settings, clock, units)
    else:
        frame = preparing.without_summaries(frame, next(iter(recipe.request.names)), audit)
    main = replace(parts[0], frame=frame.iloc[:0].copy())
    del parts

    has_year = main.stamps is None or main.stamps.has_year
    if settings.exclude and not has_year:
        raise InputError("data.year: data.exclude needs the year, which the stamps do not give. Set data.year.")
    from_time = [name for name in recipe.request.names if name not in frame]
    frame = recipe.before.apply(with_calendar(frame, from_time, settings, has_year))
    frame = preparing.in_order(preparing.without_missing(frame, [group] if group else [], audit), group)
    if main.stamps:
        frame = preparing.without_copies(frame, group, audit)
    kept = preparing.kept_rows(frame, recipe.keep, settings, audit)
    _refuse_empty(kept.sum(), settings, audit)
    if UNIT in frame:  # Rows in another unit are another series, not repeats or gaps of this one.
        is_own = frame[UNIT].isin(frame[UNIT][kept].unique()).to_numpy()
        frame, kept = frame[is_own], kept[is_own]
        if unit := main.unit_of(frame):
            units.setdefault(next(iter(recipe.request.names)), unit)
    if main.stamps:
        audit.findings += time_findings(frame[STAMP], preparing.same_series(frame, group))

    if settings.resample:
        carried = [name for name in recipe.after.sources(recipe.wanted) if name != group]
        redone = [name for name in carried if name in from_time and name not in settings.derive]
        kinds = recipe.kinds(frame, [name for name in carried if name not in redone], units)
        frame = resample(frame, kept, kinds, settings.resample, clock, group, audit)
        frame = recipe.after.apply(with_calendar(frame, redone, settings, has_year))
    elif not kept.all():
        frame = frame[kept]
    frame = preparing.without_missing(frame, recipe.outputs, audit).reset_index(drop=True)
    _refuse_empty(len(frame), settings, audit)
    time_name = next(iter(settings.time_columns), main.headers.get(f"{STAMP}0"))
    return assembled(frame, time_name, from_time, units, recipe, audit)


def load_dataset(settings: DataSettings, extra: Sequence[str] = ()) -> Dataset:
    """Read, join, derive, filter and resample. `extra` names further columns to carry in the table."""
    recipe, audit = Recipe.parse(settings, extra), Audit()
    return _prepared(read_stacks(recipe.request, settings, audit), recipe, audit)


def _load_site(
    site: str, stacks: Sequence[Stack], rows: Sequence[dict[str, np.ndarray] | None], recipe: Recipe
) -> Dataset:
    own = []
    for stack, by_site in zip(stacks, rows, strict=True):
        everything = np.arange(sum(len(cells.lines) for cells in stack.files) if by_site is None else 0)
        chosen = everything if by_site is None else by_site.get(label_key(site), everything)
        if not len(chosen):
            raise InputError(f'data.path: {stack.name} has no rows of "{site}". Add them.')
        own.append(replace(stack, files=take_rows(stack.files, chosen)))
    return _prepared(own, recipe, Audit(sum(len(cells.lines) for stack in own for cells in stack.files)))


def load_sites(settings: DataSettings, column: str, extra: Sequence[str] = ()) -> dict[str, Callable[[], Dataset]]:
    """For each value of `column`, a function that prepares its rows alone. The files are read once.

    One site's bad cell fails only that site. Files without the column, such as the weather, serve every site.
    """
    recipe = Recipe.parse(settings, extra)
    request = replace(
        recipe.request, names={**recipe.request.names, column: "--split-by"}, keys=(settings.group, column)
    )
    stacks, sites = read_stacks(request, settings, Audit()), dict[str, str]()
    rows: list[dict[str, np.ndarray] | None] = []
    main = next(iter(request.names))
    for stack in stacks:
        is_main = main in stack.points or any(main in cells.columns for cells in stack.files)
        labels = labels_of(stack.files, column) if is_main or column in stack.files[0].columns else None
        found = {} if labels is None else pd.Series(labels).groupby(labels, sort=False).indices
        rows.append(None if labels is None else {label_key(str(site)): own for site, own in found.items()})
        sites |= {label_key(str(site)): str(site) for site in found if is_main}
    if not sites:
        raise InputError(f'--split-by: "{column}" names no site on the rows of the target. Choose a column that does.')
    return {site: partial(_load_site, site, stacks, rows, recipe) for site in sites.values()}
