"""Reading a new file as a saved model's training file was read, and checking that its rows mean the same."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from hvacbench.common import InputError, located, suggest
from hvacbench.config import DataSettings, FileSettings, explain
from hvacbench.dataset import Dataset, Recipe, load_dataset, stream_rows
from hvacbench.quantities import known_unit, unit_in_name
from hvacbench.reading import Finding, spelt_as
from hvacbench.storage.saved_model import Card
from hvacbench.storage.steps import other_step, spoken

Overrides = Mapping[str, Any] | None
"""Settings for the new file, such as `sheet` or `date_order`, in place of those of the training file."""
Chunks = Iterator[tuple[pd.DataFrame, pd.DataFrame]]
_FILE_KEYS = [key for key in FileSettings.model_fields if key != "path"]


def settings_for(card: Card, file: str | os.PathLike[str], reading: Overrides) -> DataSettings:
    changes = {str(key).strip().casefold().removeprefix("data."): value for key, value in (reading or {}).items()}
    with located("--set"):
        if unknown := [key for key in changes if key not in _FILE_KEYS]:
            raise InputError(f'unknown key "{unknown[0]}". {suggest(unknown[0], _FILE_KEYS)}')
        try:
            settings = DataSettings.model_validate(card.data.model_dump(exclude_defaults=True) | changes)
        except ValidationError as error:
            raise explain(error) from None
    return settings.model_copy(update={"categorical": tuple(card.levels), "path": os.fspath(file)}).anchored(Path.cwd())


def _require_same_units(card: Card, units: Mapping[str, str | None], source: str) -> None:
    """A unit that is only the end of the column's name says nothing new."""
    for name, unit in units.items():
        learned = known_unit(card.units.get(name, ""))
        if learned and unit and known_unit(unit) not in (learned, unit_in_name(name), None):
            raise InputError(f'{source}: "{name}" is in {unit}, but the model learned it in {learned}. Convert it.')


def _step_findings(card: Card, time: pd.Series | None) -> list[Finding]:
    if card.step_seconds is None or (step := other_step(time, card.step_seconds)) is None:
        return []
    message = (
        f"These rows are {spoken(step)} apart, and the training rows were {spoken(card.step_seconds)} apart. "
        "That is harmless for rates such as kW, but amounts such as kWh are still per training step."
    )
    return [Finding("other_step", message)]


def _spelt_as_learned(card: Card, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: spelt_as(table[name], levels) for name, levels in card.levels.items()})


def _checked(card: Card, settings: DataSettings) -> Dataset:
    dataset = load_dataset(settings)
    _require_same_units(card, dataset.units, dataset.source)
    if texts := [name for name in dataset.coding.levels if name not in card.levels]:
        raise InputError(f'{dataset.source}: "{texts[0]}" holds text, but the model learned it as numbers. Correct it.')
    findings = (*dataset.findings, *_step_findings(card, dataset.time))
    return replace(dataset, table=_spelt_as_learned(card, dataset.table), findings=findings)


def measured_rows(card: Card, file: str | os.PathLike[str], reading: Overrides) -> Dataset:
    """Files with the target, after every step that prepared the training rows."""
    return _checked(card, settings_for(card, file, reading))


def prepared_rows(card: Card, settings: DataSettings) -> Dataset:
    """As `measured_rows`, but where the files have no target, an input stands in for it and the table has none."""
    with suppress(InputError):  # If the target is not the cause, the same error comes again below.
        return _checked(card, settings)
    recipe, resample = Recipe.parse(settings), settings.resample
    used = [*settings.inputs, settings.group or "", *(name for rule in recipe.keep for name in rule.names)]
    after = recipe.after.only(used)
    before = recipe.before.only(after.sources(dict.fromkeys(used, "")))
    if resample:
        derive = {name: resample.derive[name] for name in after.expressions}
        kinds = {name: kind for name, kind in resample.kinds.items() if name != settings.target}
        resample = resample.model_copy(update={"derive": derive, "kinds": kinds})
    stand_in = next((name for name in settings.inputs if name not in card.levels), settings.target)
    changes = {"target": stand_in, "inputs": tuple(name for name in settings.inputs if name != stand_in)}
    derived = {"derive": {name: settings.derive[name] for name in before.expressions}, "resample": resample}
    return _checked(card, settings.model_copy(update=changes | derived))


def _findings_as_written(card: Card, settings: DataSettings, time: pd.Series | None, path: Path) -> list[Finding]:
    if not settings.resample:
        return _step_findings(card, time)
    learned = f"the model learned from rows resampled to {settings.resample.every}"
    if step := other_step(time, card.step_seconds):
        raise InputError(f"{path.name}: these rows are {spoken(step)} apart, but {learned}. Add --prepare to resample.")
    message = f"These rows show no time step. Each is taken as one interval, since {learned}."
    return [Finding("unknown_step", message)] if time is None or time.nunique() < 2 else []


def rows_as_written(card: Card, settings: DataSettings, path: Path) -> tuple[Chunks, list[Finding]]:
    """A file's rows, each with its inputs, once its first block has shown them to be in the model's units and step."""
    stream = stream_rows(settings, path)
    first = next(stream)
    _require_same_units(card, stream.units, path.name)
    chunks = ((rows, _spelt_as_learned(card, inputs)) for rows, inputs in chain([first], stream))
    return chunks, _findings_as_written(card, settings, stream.first_times, path)
