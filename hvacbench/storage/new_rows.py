"""Reading new rows as a saved model's training file was read, and checking that they mean the same."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from hvacbench.common import InputError, located, suggest
from hvacbench.config import DataSettings, FileSettings, FileSource, explain, sources_of
from hvacbench.dataset import Dataset, Purpose, RowBlock, RowStream, load_dataset, with_history
from hvacbench.reading import SECOND, Finding, other_step, spelt_as, step_name
from hvacbench.storage.saved_model import Card, SavedModel

Overrides = Mapping[str, Any] | None
"""Settings for the new file, such as `sheet` or `date_order`, in place of those of the training file."""
READING_KEYS = [key for key in FileSettings.model_fields if key != "path"]


def settings_for(card: Card, file: FileSource, reading: Overrides) -> DataSettings:
    changes = {str(key).strip().casefold().removeprefix("data."): value for key, value in (reading or {}).items()}
    with located("--set"):
        if unknown := [key for key in changes if key not in READING_KEYS]:
            raise InputError(f'unknown key "{unknown[0]}". {suggest(unknown[0], READING_KEYS)}')
        try:
            settings = DataSettings.model_validate(card.data.model_dump(exclude_defaults=True) | changes)
        except ValidationError as error:
            raise explain(error) from None
    return settings.model_copy(update={"categorical": tuple(card.levels), "path": sources_of(file)}).anchored(
        Path.cwd()
    )


def _other_step(card: Card, time: pd.Series | None) -> str | None:
    step = other_step(time, round(card.step_seconds * SECOND)) if card.step_seconds and time is not None else None
    return step_name(step) if step else None


def _step_findings(card: Card, time: pd.Series | None) -> list[Finding]:
    if not card.step_seconds or (step := _other_step(card, time)) is None:
        return []
    message = (
        f"These rows are {step} apart, and the training rows were {step_name(round(card.step_seconds * SECOND))} "
        "apart. That is harmless for rates such as kW, but amounts such as kWh are still per training step."
    )
    return [Finding("other_step", message)]


def _spelt_as_learned(card: Card, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: spelt_as(table[name], levels) for name, levels in card.levels.items()})


def prepared_rows(card: Card, settings: DataSettings, purpose: Purpose) -> Dataset:
    """Files after every step that prepared the training rows."""
    dataset = load_dataset(settings, purpose=purpose, precedent=card.precedent)
    if texts := [name for name in dataset.coding.levels if name not in card.levels]:
        raise InputError(f'{dataset.source}: "{texts[0]}" holds text, but the model learned it as numbers. Correct it.')
    return replace(
        dataset,
        table=_spelt_as_learned(card, dataset.table),
        groups=None if dataset.groups is None else spelt_as(dataset.groups, card.groups),
        findings=(*dataset.findings, *_step_findings(card, dataset.time)),
    )


def measured_rows(card: Card, file: FileSource, reading: Overrides) -> Dataset:
    return prepared_rows(card, settings_for(card, file, reading), "training")


def with_own_history(model: SavedModel, card: Card, dataset: Dataset) -> Dataset:
    """Measured rows with their history inputs, if the model forecasts. `card` is the model's, or has more levels."""
    return with_history(dataset, card.schedule, card.coding.given, model.readings)[0] if card.schedule else dataset


def rows_as_written(card: Card, settings: DataSettings, dated: bool) -> tuple[Iterator[RowBlock], list[Finding]]:
    """A file's rows, each with its inputs, once its first block has shown them to be at the model's step."""
    stream = RowStream(settings, card.precedent, dated)
    blocks = (replace(block, inputs=_spelt_as_learned(card, block.inputs)) for block in stream)
    time = stream.reader.first_stamps()
    if not settings.resample:
        return blocks, _step_findings(card, time)
    learned = f"the model learned from rows resampled to {settings.resample.every}"
    if step := _other_step(card, time):
        raise InputError(
            f"{stream.reader.name}: these rows are {step} apart, but {learned}. Add --prepare to resample.", "--prepare"
        )
    message = f"These rows show no time step. Each is taken as one interval, since {learned}."
    return blocks, [Finding("unknown_step", message)] if time is None or time.nunique() < 2 else []
