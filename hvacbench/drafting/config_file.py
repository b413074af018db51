"""The drafted config, as a commented file."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import wrap
from typing import Any

import pandas as pd
import yaml
from pydantic import ValidationError

from hvacbench.common import InputError, printable, replacing
from hvacbench.config import DataSettings, FileSettings, FileSource, Source, ValidationSettings, explain
from hvacbench.dataset import Dataset, known_roles, load_dataset
from hvacbench.drafting.columns import DataDraft, draft_data
from hvacbench.experiment import Checked, TooFewRows, plan_splits
from hvacbench.quantities import describes_a_chiller
from hvacbench.reading import data_files, tidy

_YAML_WORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_FURTHER_SETTINGS = """\
  # To prepare the rows (names with spaces or signs go in `backticks`):
  # derive: {total_kw: chiller_kw + pump_kw}
  # keep: [chiller_on == 1]
  # resample: 1h
  # exclude: [{first: 2020-01-01, last: 2020-06-30, reason: closed}]
# models: [ann, svm, cart, jade-ann, ensemble]
"""


@dataclass(frozen=True)
class Draft:
    """A drafted config.

    Attributes
    ----------
    path, text : where it was written, and what
    left_out : each column that is no input, with the reason
    checked : what `check` makes of it
    """

    path: Path
    text: str
    left_out: dict[str, str]
    checked: Checked

    @property
    def reasons(self) -> dict[str, list[str]]:
        """Each reason once, with the columns that it left out."""
        return _by_reason(self.left_out)


def _by_reason(left_out: Mapping[str, str]) -> dict[str, list[str]]:
    return {why: [name for name in left_out if left_out[name] == why] for why in dict.fromkeys(left_out.values())}


def _yaml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"(\.\./|/)*[^\W\d][\w./-]*", value) and value.lower() not in _YAML_WORDS:
        return value
    quote = "'" if '"' in value and value.isprintable() else '"'
    return yaml.safe_dump(value, default_style=quote, allow_unicode=True, width=sys.maxsize).strip()


def _comment(text: str) -> str:
    return f"  # {printable(tidy(text))}" if text else ""


def _lines(name: str, draft: DataDraft, dataset: Dataset, validation: Mapping[str, Any]) -> Iterator[str]:
    yield "# Drafted by `hvacbench init`. After any edit, `hvacbench check` shows where every row goes."
    yield from [f"name: {_yaml(name)}", "data:"]
    for key, value in draft.settings.items():
        if key != "inputs":
            yield f"  {key}: {_yaml(value)}{_comment(draft.remarks.get(key, ''))}"
    yield "  inputs:" + _comment("Calendar inputs may be added: hour, weekday, month." * (dataset.time is not None))
    for column in dataset.coding.inputs:
        levels = dataset.coding.levels.get(column)
        remark = f"{len(levels)} categories" if levels else dataset.units.get(column, "")
        yield f"    - {_yaml(column)}{_comment(remark)}"
    for why, columns in _by_reason(draft.left_out).items():
        yield from map(_comment, wrap(f"Left out, because {why}: {', '.join(columns)}.", 116, break_long_words=False))
    yield _FURTHER_SETTINGS.rstrip()
    if validation:
        yield f"validation: {_yaml(validation)}{_comment('There are too few rows for the usual splits.')}"


def _splits(name: str, dataset: Dataset) -> tuple[dict[str, Any], Checked]:
    """The validation settings that the table is large enough for, and the splits that they give."""
    for validation in ({}, {"folds": max(2, min(10, len(dataset.table))), "protocols": ["kfold"]}):
        try:
            plan = plan_splits(dataset, ValidationSettings.model_validate(validation))
        except TooFewRows as error:
            refusal = error
        else:
            return validation, Checked(name, dataset, plan.summary, plan.notes)
    return {}, Checked(name, dataset, pd.DataFrame(), (f"This cannot be run yet. {refusal}",))


def _from_folder(path: Source, folder: Path) -> str:
    """Relative where the two can move together, with forward slashes on any system."""
    if not isinstance(path, str):
        return str(path)
    try:
        return Path(
            os.path.relpath(path, folder) if len(Path(os.path.commonpath([path, folder])).parts) > 1 else path
        ).as_posix()
    except ValueError:  # They are on different drives.
        return Path(path).as_posix()


def init(
    file: FileSource | Sequence[FileSource], target: str, out: str | os.PathLike[str] | None = None, **reading: Any
) -> Draft:
    """Draft a config that runs as it is, and write it.

    Parameters
    ----------
    file : a file, folder, glob or DataFrame, or a list of them. Give a frame again to use the config, as in
        `load_config(draft.path, data=frame)`
    target : the column, or the point of a long table, to predict
    out : where to write, which must not exist; by default the file's name with `.yaml`
    reading : settings of the `data` section that say how to read a file, such as `sheet` and `date_order`

    Returns
    -------
    Draft : the config, and why each other column is no input
    """
    try:
        settings = FileSettings.model_validate({"path": file, **reading}).anchored(Path.cwd())
    except ValidationError as error:
        raise explain(error) from None
    files = list(data_files(settings).values())
    name = files[0].stem if len(files) == 1 else Path(os.path.commonpath(files or [Path()])).name
    name = name[:100] or "experiment"
    path = Path(out or f"{name}.yaml")
    if os.path.lexists(path):
        raise InputError(f"{path}: already exists, and init never overwrites. Delete it, or choose another --out.")
    draft = draft_data(settings, target)
    dataset = load_dataset(DataSettings.model_validate(draft.settings | {"path": settings.path}))
    if describes_a_chiller(roles := known_roles(dataset.described, dataset.target.to_numpy(float))):
        draft.settings["roles"], draft.remarks["roles"] = roles, "For the physical models. Check them."
        dataset = replace(dataset, settings=dataset.settings.model_copy(update={"roles": roles}))
    validation, checked = _splits(name, dataset)
    paths = [_from_folder(own, path.resolve().parent) for own in settings.paths]
    draft.settings["path"] = paths if len(paths) > 1 else paths[0]
    if dataset.settings.simulated:
        draft.settings["simulated"] = True
    text = "\n".join(_lines(name, draft, dataset, validation)) + "\n"
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return Draft(path, text, draft.left_out, checked)
