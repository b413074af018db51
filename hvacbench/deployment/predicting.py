"""`predict`: every row of a file with its prediction, its interval and whether the model is guessing."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from hvacbench.common import InputError
from hvacbench.reading import data_files
from hvacbench.storage import (
    Chunks,
    ModelSource,
    Overrides,
    is_model_file,
    load_model,
    prepared_rows,
    rows_as_written,
    settings_for,
)

ADDED = ["predicted", "lower", "upper", "extrapolated"]
BATCH_CELLS = 500_000
"""Rows are scored about this many cells at a time: enough to hide the cost of a call, however wide the rows."""
_OTHER_FORMATS = (".xlsx", ".xlsm", ".xls", ".parquet", ".yaml", ".yml")


@dataclass
class Tally:
    rows: int = 0
    predicted: int = 0
    total: float = 0.0
    """The sum of the predictions."""
    missing: dict[str, int] = field(default_factory=dict)
    """Rows without a prediction, under the first input that they lack."""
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


def _batches(chunks: Chunks, model_columns: int) -> Chunks:
    """The same rows, with small chunks joined and large ones cut."""
    waiting, cells = [], 0
    for rows, inputs in chunks:
        width = rows.shape[1] + model_columns
        step = BATCH_CELLS // width + 1
        for first in range(0, len(rows), step):
            waiting.append((rows.iloc[first : first + step], inputs.iloc[first : first + step]))
            cells += width * len(waiting[-1][0])
            if cells >= BATCH_CELLS:
                yield _joined(waiting)
                waiting, cells = [], 0
    if waiting:
        yield _joined(waiting)


def _joined(chunks: list[tuple[pd.DataFrame, pd.DataFrame]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    return pd.concat([rows for rows, _ in chunks]), pd.concat([inputs for _, inputs in chunks])


class Prediction:
    """One pass over a file. `tally` is complete once `chunks` has been read to its end.

    With `prepare`, the rows are first joined, filtered and resampled as the training rows were, all in memory.
    """

    def __init__(
        self, model: ModelSource, file: str | os.PathLike[str], reading: Overrides = None, prepare: bool = False
    ) -> None:
        self.model, self.file, self.prepare, self.tally = load_model(model), Path(file), prepare, Tally()
        if not (prepare or os.path.isfile(file)):  # noqa: PTH113  Unlike Path's, this never raises.
            raise InputError(f"{file}: no such file. Correct the path, or add --prepare for a folder or a glob.")
        self.settings = settings_for(self.model.card, file, reading)

    def require_output_place(self, out: Path) -> None:
        """Refuse a path at which the predictions would destroy their own sources, or be misread."""
        with suppress(OSError):
            if out.exists() and not out.is_file():
                raise InputError(f"{out}: this is a folder or a device. Give --out a file name, such as predicted.csv.")
            if any(out.samefile(source) for source in data_files(self.settings).values()):
                raise InputError(f"{out}: this is the input, which is left as it is. Choose another --out.")
        if is_model_file(out):
            raise InputError(f"{out}: this is a saved model, which is left as it is. Choose another --out.")
        if out.suffix.lower() in _OTHER_FORMATS:
            raise InputError(f"{out}: predictions are written as CSV. End --out with .csv; Excel opens that too.")

    def _rows(self) -> Chunks:
        card = self.model.card
        if not self.prepare:
            chunks, findings = rows_as_written(card, self.settings, self.file)
            self.tally.notes += [finding.message for finding in findings]
            return chunks
        dataset = prepared_rows(card, self.settings)
        dropped = "; ".join(f"{rule} ({rows:,})" for rule, rows in dataset.account.dropped.items())
        self.tally.notes += [f"Preparing {dataset.account.read:,} rows removed some: {dropped}."] * bool(dropped)
        self.tally.notes += [finding.message for finding in dataset.findings if finding.name != "leak"]
        return iter([(dataset.table, dataset.table[list(card.data.inputs)])])

    def _scored(self, inputs: pd.DataFrame) -> pd.DataFrame:
        gaps, tally = inputs.isna().to_numpy(), self.tally
        whole = ~gaps.any(axis=1)
        found = self.model.estimate(inputs[whole])
        beyond = found["beyond"].to_numpy()
        tally.rows += len(inputs)
        tally.predicted += len(found)
        tally.total += float(found["predicted"].sum())
        tally.missing = _count(tally.missing, inputs.columns, gaps[~whole].argmax(axis=1))
        tally.extrapolated += int(found["extrapolated"].sum())
        tally.beyond = _count(tally.beyond, inputs.columns, beyond[beyond >= 0])
        tally.combinations = tally.extrapolated - sum(tally.beyond.values())
        return found[ADDED].astype({"extrapolated": "boolean"}).reindex(inputs.index)

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The rows as written, in order, with the four added columns. Those are empty where an input is missing."""
        for rows, inputs in _batches(self._rows(), len(self.model.coding.sources)):
            yield _beside(rows, self._scored(inputs))


def _as_numbers(column: pd.Series) -> pd.Series:
    """A code such as 007 stays text."""
    if column.dtype == "str" and not column.str.match(r"0\d").any():
        with suppress(ValueError):
            return pd.to_numeric(column)
    return column


def predict(
    model: ModelSource, rows: str | os.PathLike[str] | pd.DataFrame, reading: Overrides = None, *, prepare: bool = False
) -> pd.DataFrame:
    """The rows of a file or a frame, with `predicted`, `lower`, `upper` and `extrapolated` added.

    `attrs["tally"]` holds the counts and the warnings. `reading` overrides the settings with which the training file
    was read, such as `sheet` or `date_order`. For `prepare`, see `Prediction`.
    """
    if not isinstance(rows, pd.DataFrame):
        prediction = Prediction(model, rows, reading, prepare)
        table = pd.concat(prediction.chunks(), ignore_index=True).apply(_as_numbers)
        table.attrs["tally"] = vars(prediction.tally)
        return table
    if rows.columns.has_duplicates:
        raise InputError(f'the frame has two columns named "{rows.columns[rows.columns.duplicated()][0]}". Keep one.')
    # By way of a file, so that a frame's names, dates and derived columns are treated exactly as a file's are.
    with tempfile.TemporaryDirectory() as folder:
        is_timed = isinstance(rows.index, pd.DatetimeIndex) and rows.index.name not in rows.columns
        plain = (rows.reset_index() if is_timed else rows).rename(columns=str)
        plain = plain.astype({name: "str" for name, kind in plain.dtypes.items() if kind.kind == "O"})
        plain.to_parquet(file := Path(folder, "frame"), index=False)
        table = predict(model, file, reading, prepare=prepare)
    scored = table if prepare else _beside(rows, table[ADDED])
    scored.attrs = table.attrs
    return scored
