"""A first `data` section for a file: its time, its group, and the columns that are fair inputs."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from hvacbench.common import InputError
from hvacbench.config import DataSettings, FileSettings
from hvacbench.dataset import PANEL_SHARE, giveaways, in_order, one_table
from hvacbench.reading import (
    DAY,
    STAMP,
    Audit,
    Column,
    Request,
    Table,
    as_operand,
    cadence,
    calendar_name,
    instants,
    name_words,
    offered_columns,
    read_tables,
    step_name,
)

MAX_INPUTS = 40
FEWEST_RANKED, RANKED_CELLS = 5, 200_000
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


def _all_columns(target: str, names: list[str], settings: FileSettings, draft: DataDraft) -> tuple[Table, Request]:
    """Every readable column, on the rows that have a target."""
    wanted = {target: "--target", **dict.fromkeys(names, "unreadable"), "file": ""}
    request, audit = Request(wanted, {target: "number"}, keys=[settings.group], unreadable=draft.left_out), Audit()
    everything = DataSettings(**dict(settings), target=target, inputs=(STAMP,))
    table = one_table(read_tables(request, settings, audit), request, everything, audit)
    if table.frame[target].isna().all():
        raise InputError(f'--target: "{target}" has no values in {table.name}. Choose another column.')
    return replace(table, frame=table.frame[table.frame[target].notna()]), request


def _repeated_share(frame: pd.DataFrame, *keys: str) -> float:
    return float(frame.duplicated([STAMP, *keys]).mean())


def _group(frame: pd.DataFrame, target: str) -> str | None:
    """The column that tells rows with one stamp apart; or with no time, one that labels runs of rows."""
    named = [name for name in frame if name_words(name) & _GROUP_WORDS]
    labels = [name for name in frame if frame[name].dtype.kind == "O" or (name in named and name != target)]
    levels = {name: frame[name].nunique() for name in labels}
    choices = [name for name in levels if 1 < levels[name] <= len(frame) / 2 and frame[name].notna().all()]
    choices.sort(key=lambda name: (name not in named, levels[name]))
    if STAMP in frame:
        is_panel = _repeated_share(frame) > PANEL_SHARE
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


def _objection(name: str, column: pd.Series, described: Column, has_group: bool) -> str | None:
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
            return "it is text with too many different values"
        return "it only names the group again" if has_group and name_words(name) & {"name", "id", "code"} else None
    if not described.unit and not calendar_name(name) and _is_counter(present.to_numpy()):
        return "it is a row counter, which tells a model only where a row is in the file"
    return "it is a meter's running total, which tells a model only the date" if described.kind == "total" else None


def _that_matter(inputs: pd.DataFrame, target: pd.Series) -> list[str]:
    """The inputs that trees lean on more than on any shuffled copy of one; at most MAX_INPUTS, in the file's order."""
    from sklearn.ensemble import ExtraTreesRegressor

    rng = np.random.default_rng(0)
    rows = rng.permutation(len(target))[: max(RANKED_CELLS // inputs.shape[1], 200)]
    x = np.column_stack(
        [own if own.dtype.kind == "f" else pd.factorize(own)[0] for _, own in inputs.iloc[rows].items()]
    )
    trees = ExtraTreesRegressor(60, min_samples_leaf=3, max_features=0.5, random_state=0)
    trees.fit(np.hstack([x, rng.permuted(x, axis=0)]), target.iloc[rows].rank())
    own, shuffled = np.split(trees.feature_importances_, 2)
    count = np.clip((own > shuffled.max()).sum(), FEWEST_RANKED, MAX_INPUTS)
    return list(inputs.columns[np.sort(np.argsort(-own, kind="stable")[:count])])


def _fair_inputs(table: Table, target: str, group: str | None, draft: DataDraft) -> list[str]:
    frame, left_out = table.frame, draft.left_out
    names = [name for name in frame if name in table.columns and name not in (target, group, "file")]
    left_out |= {
        name: why for name in names if (why := _objection(name, frame[name], table.columns[name], bool(group)))
    }
    complete = np.ones(len(frame), bool)
    for name in sorted((name for name in names if name not in left_out), key=lambda name: -frame[name].count()):
        present = frame[name].notna().to_numpy()
        if (complete & present).mean() >= ROWS_KEPT:
            complete &= present
        else:
            left_out[name] = f"its blanks would cost over {1 - ROWS_KEPT:.0%} of the rows"
    rows, units = frame[complete], {name: column.unit for name, column in table.columns.items() if column.unit}
    numeric = [name for name in names if name not in left_out and frame[name].dtype.kind == "f"]
    left_out |= {
        name: f"it gives the target away: {why}" for name, why in giveaways(rows[numeric], rows[target], units).items()
    }
    inputs = [name for name in names if name not in left_out]
    if len(inputs) <= MAX_INPUTS:
        return inputs
    chosen = _that_matter(rows[inputs], rows[target])
    left_out |= {name: "it tells less of the target than the chosen inputs" for name in inputs if name not in chosen}
    return chosen


def _calendar_inputs(time: pd.Series, step: int, has_year: bool) -> list[str]:
    """Those whose cycle the data goes through more than once."""
    days = (time.max() - time.min()) / pd.Timedelta(days=1)
    fitting = {"hour": step < DAY and days > 1, "weekday": step < 2 * DAY and days >= 13 and has_year}
    return [name for name, fits in fitting.items() if fits] or (["month"] if step >= DAY and days > 360 else [])


def _in_one_unit(table: Table, target: str, request: Request, draft: DataDraft) -> Table:
    if key := table.open_units.get(target):
        unit = table.frame[key].dropna().iloc[0]
        draft.settings["keep"] = [f'{as_operand(table.headers[key])} == "{unit}"']
        draft.remarks["keep"] = "The rows come in several units, which cannot be mixed."
        table = replace(table, frame=table.frame[table.frame[key] == unit])
    mixed = [name for name, key in table.open_units.items() if table.frame[key].nunique() > 1]
    draft.left_out |= dict.fromkeys(mixed, "its rows are in several units")
    frame = table.frame.drop(columns=[*mixed, *(table.open_units[name] for name in mixed)])
    return replace(table, frame=frame).with_units_settled(slice(None), request, None)


def draft_data(settings: FileSettings, target: str) -> DataDraft:
    """`settings` holds what the user has said about the files, which the draft repeats."""
    found = offered_columns(settings, target)
    if not settings.time and found.time:
        settings = settings.model_copy(update={"time": found.time[0] if len(found.time) == 1 else tuple(found.time)})
    target, draft = found.target, DataDraft(settings.model_dump(mode="json", exclude_defaults=True), found.left_out)
    draft.settings |= {"sheet": found.sheet} if found.sheet else {}
    table, request = _all_columns(target, [*found.names, *filter(None, [settings.group])], settings, draft)
    table = _in_one_unit(table, target, request, draft)
    if group := settings.group or _group(table.frame, target):
        draft.settings["group"] = group
        draft.remarks["group"] = "Its rows stay together in the blocked split."
    table = replace(table, frame=in_order(table.frame, group))
    frame, step = table.frame, cadence(instants(table.frame[STAMP])).step if table.timing else 0
    if step and table.columns[target].kind == "total":
        draft.settings["resample"] = {"every": step_name(step), "kinds": {target: "total"}}
        draft.remarks["resample"] = "The target is a running total, so the use in each interval is modelled."
    inputs = _fair_inputs(table, target, group, draft)
    words = {word for name in inputs for word in name_words(name)}
    follows_occupants = step < 2 * DAY and words & _WEATHER_WORDS and not words & _PLANT_WORDS
    if table.timing and (len(inputs) < 3 or follows_occupants):
        inputs += [name for name in _calendar_inputs(frame[STAMP], step, table.timing.has_year) if name not in inputs]
        inputs = inputs or ["hour" if step < DAY else "month"]
    if not inputs:
        reasons = "".join(f' "{name}": {why}.' for name, why in list(draft.left_out.items())[:5])
        raise InputError(
            f'{table.name} has no column to predict "{target}" from.{reasons} Add inputs or a time column.'
        )
    if group == "file" and table.timing and table.timing.has_year and frame[group].nunique() <= MAX_LEVELS:
        inputs.append(group)
        draft.remarks["group"] = "Each file is one machine or meter. As an input too, it is validated over time."
    draft.settings |= {"target": target, "inputs": inputs}
    return draft
