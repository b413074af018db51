"""`predict`: every row of a file with its prediction, its interval and whether the model is guessing."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from hvacbench.common import InputError, in_threads
from hvacbench.config import FileSource
from hvacbench.dataset import Dataset, RowBlock, unix_seconds
from hvacbench.deployment.forecasting import with_group, with_history_inputs
from hvacbench.experiment import files_read
from hvacbench.storage import (
    ModelSource,
    Overrides,
    load_model,
    prepared_rows,
    require_file_place,
    require_not_read,
    rows_as_written,
    settings_for,
)

ADDED = ["predicted", "lower", "upper", "extrapolated"]
BATCH_CELLS = 500_000
"""Rows are scored about this many cells at a time: enough to hide the cost of a call, however wide the rows."""
_OTHER_FORMATS = (".xlsx", ".xlsm", ".xls", ".parquet", ".yaml", ".yml")
_LONGEST_HEADER = 2**20


@dataclass
class Tally:
    rows: int = 0
    predicted: int = 0
    total: float = 0.0
    """The sum of the predictions."""
    not_kept: int = 0
    """Rows without a prediction, because they fail a rule that the training rows passed."""
    missing: dict[str, int] = field(default_factory=dict)
    """Other rows without a prediction, under the first input that they lack."""
    extrapolated: int = 0
    beyond: dict[str, int] = field(default_factory=dict)
    """Extrapolated rows, under the first input that is out of range or an unknown category."""
    combinations: int = 0
    """The other extrapolated rows."""
    notes: list[str] = field(default_factory=list)


def _count(counts: dict[str, int], names: pd.Index, positions: np.ndarray) -> dict[str, int]:
    found = np.bincount(positions, minlength=len(names)).tolist()
    return dict(Counter(counts) + Counter(dict(zip(names, found, strict=True))))


def _beside(rows: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """A column that already has one of the added names, as in an earlier output, is kept under another."""
    for name in set(ADDED) & set(rows.columns):
        free = f"earlier_{name}"
        while free in rows.columns:
            free = f"earlier_{free}"
        rows = rows.rename(columns={name: free})
    return pd.concat([rows, added.set_axis(rows.index)], axis=1)


def _batches(blocks: Iterable[RowBlock], model_columns: int) -> Iterator[RowBlock]:
    """The same rows, with small blocks joined and large ones cut."""
    waiting, cells = [], 0
    for block in blocks:
        width = block.written.shape[1] + model_columns
        step = BATCH_CELLS // width + 1
        for rows in (slice(first, first + step) for first in range(0, len(block.kept), step)):
            waiting.append((block.written.iloc[rows], block.inputs.iloc[rows], block.kept[rows], block.seconds[rows]))
            cells += width * len(waiting[-1][0])
            if cells >= BATCH_CELLS:
                yield _joined(waiting)
                waiting, cells = [], 0
    if waiting:
        yield _joined(waiting)


def _joined(parts: list[tuple[pd.DataFrame, pd.DataFrame, np.ndarray, np.ndarray]]) -> RowBlock:
    written, inputs, kept, seconds = zip(*parts, strict=True)
    frames = pd.concat(written, ignore_index=True), pd.concat(inputs, ignore_index=True)
    return RowBlock(*frames, np.concatenate(kept), np.concatenate(seconds))


def _is_earlier_prediction(path: Path) -> bool:
    """Or empty. One to which the user has added a column is theirs now."""
    with path.open("rb") as file:
        header = file.readline(_LONGEST_HEADER)
    return not header or header.rstrip().endswith(f",{','.join(ADDED)}".encode())


class Prediction:
    """One pass over a file. `tally` is complete once `chunks` has been read to its end.

    Its parameters are those of `predict`.
    """

    def __init__(self, model: ModelSource, file: FileSource, reading: Overrides = None, prepare: bool = False) -> None:
        self.model, self.prepare, self.tally = load_model(model), prepare, Tally()
        if not (prepare or isinstance(file, pd.DataFrame) or os.path.isfile(file)):  # noqa: PTH113  It never raises.
            raise InputError(f"{file}: no such file. Correct the path, or add --prepare for a folder or a glob.")
        self.settings = settings_for(self.model.card, file, reading)

    def require_output_place(self, out: Path, force: bool = False) -> None:
        """Refuse a path at which the predictions would destroy something, or be misread."""
        require_not_read(out, files_read(self.settings), "--out")
        require_file_place(out, "predicted.csv")
        if out.suffix.lower() in _OTHER_FORMATS:
            raise InputError(
                f"{out}: predictions are written as CSV. End --out with .csv; Excel opens that too.", "--out"
            )
        with suppress(OSError):
            if not (force or _is_earlier_prediction(out)):
                raise InputError(
                    f"{out}: this is no earlier prediction, so it is kept. Choose another --out, or add --force.",
                    "--out",
                )

    def _with_history(self, blocks: Iterable[RowBlock], dataset: Dataset) -> list[RowBlock]:
        rows = _joined([(block.written, block.inputs, block.kept, block.seconds) for block in blocks])
        rows, notes = with_history_inputs(self.model, rows, dataset)
        self.tally.notes += notes
        return [rows]

    def blocks(self, dated: bool = False) -> Iterable[RowBlock]:
        """The rows' inputs, with their times if these are asked for or the model needs them."""
        card = self.model.card
        settings = with_group(self.settings) if card.schedule else self.settings
        if not self.prepare:
            dated = dated or bool(card.schedule) or getattr(self.model.predictor, "takes_times", False)
            blocks, findings = rows_as_written(card, settings, dated)
            self.tally.notes += [finding.message for finding in findings]
            return (
                self._with_history(blocks, prepared_rows(card, self.settings, "prediction"))
                if card.schedule
                else blocks
            )
        dataset = prepared_rows(card, self.settings, "prediction")
        dropped = "; ".join(f"{rule} ({rows:,})" for rule, rows in dataset.account.dropped.items() if rows > 0)
        self.tally.notes += [f"Preparing {dataset.account.read:,} rows removed some: {dropped}."] * bool(dropped)
        self.tally.notes += [finding.message for finding in dataset.findings]
        table, rows = dataset.table, len(dataset.table)
        whole = [RowBlock(table, table[list(settings.inputs)], np.ones(rows, bool), unix_seconds(dataset.time, rows))]
        return self._with_history(whole, dataset) if card.schedule else whole

    def _estimated(self, block: RowBlock) -> tuple[RowBlock, pd.DataFrame]:
        usable = block.kept & ~block.inputs.isna().to_numpy().any(axis=1)
        return block, self.model.estimate(block.inputs[usable], block.seconds[usable])

    def _tallied(self, block: RowBlock, found: pd.DataFrame) -> pd.DataFrame:
        inputs, gaps, tally = block.inputs, block.inputs.isna().to_numpy(), self.tally
        whole = ~gaps.any(axis=1)
        beyond = found["beyond"].to_numpy()
        tally.rows += len(inputs)
        tally.predicted += len(found)
        tally.total += float(found["predicted"].sum())
        tally.not_kept += int((~block.kept).sum())
        tally.missing = _count(tally.missing, inputs.columns, gaps[~whole & block.kept].argmax(axis=1))
        tally.extrapolated += int(found["extrapolated"].sum())
        tally.beyond = _count(tally.beyond, inputs.columns, beyond[beyond >= 0])
        tally.combinations = tally.extrapolated - sum(tally.beyond.values())
        return found[ADDED].astype({"extrapolated": "boolean"}).reindex(inputs.index)

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The rows as written, in order, with the four added columns. Those are empty where there is no prediction."""
        done = 0
        for block, found in in_threads(self._estimated, _batches(self.blocks(), len(self.model.coding.sources))):
            rows = pd.RangeIndex(done, done := done + len(block.kept))
            yield _beside(block.written, self._tallied(block, found)).set_axis(rows)


def _as_numbers(column: pd.Series) -> pd.Series:
    """A code such as 007 stays text."""
    if column.dtype == "str" and not column.str.match(r"0\d").any():
        with suppress(ValueError):
            return pd.to_numeric(column)
    return column


def predict(model: ModelSource, rows: FileSource, reading: Overrides = None, *, prepare: bool = False) -> pd.DataFrame:
    """Predict each row of a file or a frame. No target is needed.

    Parameters
    ----------
    model : a saved model, or its file
    rows : a file or a DataFrame with the inputs, in their training units or any that convert to those
    reading : settings in place of those with which the training file was read, such as `sheet` or `date_order`
    prepare : first join, filter and resample the rows as the training rows were, all in memory. `rows` may then be a
        folder or a glob

    Returns
    -------
    DataFrame : the rows, with `predicted`, `lower` and `upper` (a 90% interval) in the target's unit, and
        `extrapolated`. They are empty where an input is missing or a `keep` rule fails. `attrs["tally"]` holds the
        counts and the warnings
    """
    prediction = Prediction(model, rows, reading, prepare)
    table = pd.concat(prediction.chunks(), ignore_index=True)
    is_row_for_row = isinstance(rows, pd.DataFrame) and not prepare and len(rows) == len(table)
    table = _beside(rows, table[ADDED]) if is_row_for_row else table.apply(_as_numbers)
    table.attrs["tally"] = vars(prediction.tally)
    return table
