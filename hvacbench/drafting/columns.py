"""A first `data` section for a file: its time, its group, and the columns that are fair inputs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.common import InputError
from hvacbench.config import DataSettings, FileSettings
from hvacbench.dataset import giveaways, guess_kind, in_order, joined, with_blanks_held
from hvacbench.reading import (
    DAY,
    STAMP,
    TIME,
    UNIT,
    Audit,
    Headers,
    Part,
    Request,
    Sheet,
    as_operand,
    cadence,
    calendar_name,
    column_letter,
    column_positions,
    find_points,
    find_time_columns,
    instants,
    name_words,
    no_such_column,
    open_sheets,
    read_stacks,
    step_name,
    typed_parts,
)

MAX_INPUTS = 40
MAX_LEVELS = 12
ROWS_KEPT = 0.7
"""Inputs with blanks are taken, the fullest first, while this share of the target's rows stays complete."""
_GROUP_WORDS = {"building", "site", "meter", "facility", "plant", "day", "test", "run", "id"}
_WEATHER_WORDS = {"temp", "temperature", "oat", "outdoor", "outside", "humidity", "rh"}
_PLANT_WORDS = {"load", "flow", "tons", "chw", "cw", "supply", "return"}
_BOOKKEEPING_WORDS = {"fold", "coverage", "quality"}


@dataclass
class DataDraft:
    settings: dict[str, Any]
    left_out: dict[str, str] = field(default_factory=dict)
    """Each column that is no input, with the reason."""
    remarks: dict[str, str] = field(default_factory=dict)
    """Why a setting was chosen."""


def _time_of(sheet: Sheet, settings: FileSettings) -> list[int]:
    named = [at for name in settings.time_columns if (at := sheet.layout.position(name)) is not None]
    return named or find_time_columns(sheet.layout)


def _wide_columns(sheets: list[Sheet], settings: FileSettings) -> Iterator[str]:
    """A name for each column of values: its header, or where that is not enough, its place."""
    for sheet in sheets:
        layout, timed = sheet.layout, _time_of(sheet, settings)
        for at, name in enumerate(layout.names):
            if at not in timed and layout.kinds[at] != TIME:
                is_unique = layout.headers.matches(name) == [at]
                yield name if is_unique else f"column {column_letter(at)}"


def _candidates(sheets: list[Sheet], target: str, settings: FileSettings) -> tuple[str, list[str]]:
    """The target as the file spells it, and all columns or points."""
    for sheet in sheets:
        if (at := column_positions(sheet, {target: "--target"}, settings).get(target)) is not None:
            by_stem = sheet.layout.position(target) is None
            usable = [other for other in sheets if other is sheet or _time_of(other, settings)]
            names = [Path(other.name).stem for other in usable] if by_stem else list(_wide_columns(usable, settings))
            own = sheet.layout.names[at]
            return own if own in names and not by_stem else target, list(dict.fromkeys(names))
    longs = [long for sheet in sheets if (long := find_points(sheet, [target], settings))]
    labels = list(dict.fromkeys(label for long in longs for label in long.labels))
    if (found := Headers(labels).find(target)) is None:
        raise no_such_column(target, "--target", sheets, labels)
    return labels[found], labels


def _all_columns(target: str, names: list[str], settings: FileSettings, draft: DataDraft) -> tuple[pd.DataFrame, Part]:
    """Every readable column on the rows that have a target, and the part that those rows come from."""
    others = [name for name in names if name != target]
    wanted = {target: "--target", **dict.fromkeys(others, "unreadable"), "file": ""}
    request, audit = Request(wanted, {target: "number"}, keys=[settings.group], unreadable=draft.left_out), Audit()
    parts = typed_parts(read_stacks(request, settings, audit), request, settings, audit)
    main = replace(parts[0], units={name: unit for part in parts for name, unit in part.units.items()})
    frame = main.frame
    if main.stamps:
        everything = DataSettings(**dict(settings), target=target, inputs=(STAMP,))
        frame, clock = joined(parts, everything, main.units, audit)
        frame = with_blanks_held(frame, everything, clock, main.units)
    frame = frame[frame[target].notna()]
    if frame.empty:
        raise InputError(f'--target: "{target}" has no values in {main.name}. Choose another column.')
    return frame, main


def _repeated_share(frame: pd.DataFrame, *keys: str) -> float:
    return float(frame.duplicated([STAMP, *keys]).mean())


def _group(frame: pd.DataFrame, target: str) -> str | None:
    """The column that tells rows with one stamp apart; or with no time, one that labels runs of rows."""
    named = [name for name in frame if name_words(name) & _GROUP_WORDS]
    labels = [name for name in frame if frame[name].dtype.kind == "O" or (name in named and name != target)]
    levels = {name: frame[name].nunique() for name in labels if name != UNIT}
    choices = [name for name in levels if 1 < levels[name] <= len(frame) / 2 and frame[name].notna().all()]
    choices.sort(key=lambda name: (name not in named, levels[name]))
    if STAMP in frame:
        is_panel = _repeated_share(frame) > 0.1
        return next((name for name in choices if is_panel and _repeated_share(frame, name) < 0.02), None)
    runs = {name: (frame[name] != frame[name].shift()).sum() for name in choices if frame[name].dtype.kind == "O"}
    return next(
        (name for name in runs if runs[name] == levels[name] and (name in named or runs[name] > MAX_LEVELS)), None
    )


def _is_counter(values: np.ndarray) -> bool:
    """Whole numbers that go up, or down, by one from row to row; or that number the rows in any order."""
    steps = np.diff(values)
    if len(values) < (3 if values.min() in (0, 1) else 10) or (values % 1).any():
        return False
    return bool(np.mean(np.abs(steps) == 1) > 0.9 and abs(np.sign(steps).mean()) > 0.95) or (
        len(values) > 20 and np.ptp(values) == len(values) - 1 == len(np.unique(values)) - 1
    )


def _objection(name: str, column: pd.Series, has_group: bool, unit: str | None) -> str | None:
    """Why the column, taken alone, is no input."""
    present = column.dropna()
    if present.empty:
        return "it has no values"
    if (present == present.iloc[0]).all():
        return "it never changes"
    if name_words(name) & _BOOKKEEPING_WORDS:
        return "it describes the rows, not the plant or building"
    if column.dtype.kind != "f":
        if present.nunique() > min(MAX_LEVELS, len(present) / 2):
            return f"it is text with {present.nunique():,} different values"
        return "it only names the group again" if has_group and name_words(name) & {"name", "id", "code"} else None
    if not unit and not calendar_name(name) and _is_counter(present.to_numpy()):
        return "it is a row counter, which tells a model only where a row is in the file"
    if guess_kind(name, column, unit) == "total":
        return "it is a meter's running total, which tells a model only the date"
    return None


def _fair_inputs(
    frame: pd.DataFrame, target: str, group: str | None, units: Mapping[str, str], draft: DataDraft
) -> list[str]:
    names = [name for name in frame if name not in (target, group, STAMP, UNIT, "file")]
    draft.left_out |= {
        name: why for name in names if (why := _objection(name, frame[name], bool(group), units.get(name)))
    }
    complete = np.ones(len(frame), bool)
    for name in sorted((name for name in names if name not in draft.left_out), key=lambda name: -frame[name].count()):
        present = frame[name].notna().to_numpy()
        if (complete & present).mean() >= ROWS_KEPT:
            complete &= present
        else:
            draft.left_out[name] = f"it is blank in {1 - present.mean():.0%} of the rows, which would all be dropped"
    rows = frame[complete]
    numeric = [name for name in names if name not in draft.left_out and frame[name].dtype.kind == "f"]
    found = giveaways(rows[numeric], rows[target], units)
    draft.left_out |= {name: f"it gives the target away: {why}" for name, why in found.items()}
    inputs = [name for name in names if name not in draft.left_out]
    draft.left_out |= dict.fromkeys(inputs[MAX_INPUTS:], f"a draft takes only the first {MAX_INPUTS} inputs")
    return inputs[:MAX_INPUTS]


def _calendar_inputs(time: pd.Series, step: int, has_year: bool) -> list[str]:
    """Those whose cycle the data goes through more than once."""
    days = (time.max() - time.min()) / pd.Timedelta(days=1)
    fitting = {"hour": step < DAY and days > 1, "weekday": step < 2 * DAY and days >= 13 and has_year}
    return [name for name, fits in fitting.items() if fits] or (["month"] if step >= DAY and days > 360 else [])


def draft_data(settings: FileSettings, target: str) -> DataDraft:
    """`settings` holds what the user has said about the files, which the draft repeats."""
    sheets = open_sheets(settings, [target])
    target, names = _candidates(sheets, target, settings)
    layout = next((sheet for sheet in sheets if sheet.layout.headers.matches(target)), sheets[0]).layout
    if not settings.time and (timed := [layout.names[at] for at in find_time_columns(layout)]):
        settings = settings.model_copy(update={"time": timed[0] if len(timed) == 1 else tuple(timed)})
    draft = DataDraft(settings.model_dump(mode="json", exclude_defaults=True))
    if len(sheets) == 1 and sheets[0].grid.sheet:
        draft.settings["sheet"] = sheets[0].grid.sheet
    frame, main = _all_columns(target, [*names, *([settings.group] if settings.group else [])], settings, draft)
    if UNIT in frame and frame[UNIT].nunique() > 1:
        unit = frame[UNIT].dropna().iloc[0]
        frame = frame[frame[UNIT] == unit]
        draft.settings["keep"] = [f'{as_operand(main.headers[UNIT])} == "{unit}"']
        draft.remarks["keep"] = "The rows come in several units, which cannot be mixed."
    if group := settings.group or _group(frame, target):
        draft.settings["group"] = group
        draft.remarks["group"] = "Its rows stay together in the blocked split."
    frame = in_order(frame, group)
    step = cadence(instants(frame[STAMP])).step if main.stamps else 0
    if step and guess_kind(target, frame[target], main.units.get(target)) == "total":
        draft.settings["resample"] = {"every": step_name(step), "kinds": {target: "total"}}
        draft.remarks["resample"] = "The target is a running total, so the use in each interval is modelled."
    inputs = _fair_inputs(frame, target, group, main.units, draft)
    words = {word for name in inputs for word in name_words(name)}
    follows_occupants = step < 2 * DAY and words & _WEATHER_WORDS and not words & _PLANT_WORDS
    if main.stamps and (len(inputs) < 3 or follows_occupants):
        inputs += [name for name in _calendar_inputs(frame[STAMP], step, main.stamps.has_year) if name not in inputs]
        inputs = inputs or ["hour" if step < DAY else "month"]
    if not inputs:
        reasons = "".join(f' "{name}": {why}.' for name, why in list(draft.left_out.items())[:5])
        raise InputError(f'{main.name} has no column to predict "{target}" from.{reasons} Add inputs or a time column.')
    draft.settings |= {"target": target, "inputs": inputs}
    return draft
