"""The same preparation, a block at a time and without joining or resampling, for predicting files of any length."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.config import DataSettings
from hvacbench.dataset.recipe import Derivation, Recipe
from hvacbench.dataset.resampling import resampled_timing
from hvacbench.dataset.rows import kept_rows
from hvacbench.reading import SECOND, STAMP, Audit, BlockReader, Precedent, as_labels, instants


@dataclass(frozen=True)
class RowBlock:
    """Rows as they were `written`, their `inputs` (NaN where missing), and which pass the rules of `data.keep`.

    `seconds` is each row's Unix time, or NaN where that is not known or was not asked for.
    """

    written: pd.DataFrame
    inputs: pd.DataFrame
    kept: BoolArray
    seconds: FloatArray


def unix_seconds(time: pd.Series | None, rows: int) -> FloatArray:
    return np.full(rows, np.nan) if time is None else np.where(time.isna(), np.nan, instants(time) // SECOND)


class RowStream:
    """Every row of one source, in its own order. Inputs in `settings.categorical` are text, and all others numbers."""

    def __init__(self, settings: DataSettings, precedent: Precedent, dated: bool = False) -> None:
        recipe = Recipe.parse(settings, (), "prediction", precedent)
        inputs = dict.fromkeys(settings.inputs, "data.inputs")
        self.reader = BlockReader(settings, [*inputs, *recipe.sources(inputs)])
        after = self._still_to_derive(recipe.after, inputs)
        before = self._still_to_derive(recipe.before, after.sources(inputs) | recipe.filtered)
        needed = before.sources(after.sources(inputs))
        names = before.sources(recipe.filtered) | needed
        names |= {STAMP: "data.time"} if dated else {}
        self._request = replace(recipe.request, names=needed | names, optional=names.keys() - needed)
        self._recipe = replace(recipe, before=before, after=after)

    def _still_to_derive(self, derivation: Derivation, names: Mapping[str, str]) -> Derivation:
        """A derived column that the file holds is taken as it is, unless that column is one of its own sources."""
        held = self.reader.positions(dict.fromkeys(derivation.expressions, derivation.setting))
        sources = {name: self.reader.positions(derivation.sources({name: ""})).values() for name in held}
        return derivation.only(names, [name for name, at in held.items() if at not in sources[name]])

    def __iter__(self) -> Iterator[RowBlock]:
        settings = self._recipe.settings
        for written, table in self.reader.blocks(self._request):
            if table.timing and settings.resample:  # These rows stand for resampled ones.
                step = self._recipe.precedent.step if self._recipe.precedent else 0
                table = replace(table, timing=resampled_timing(replace(table.timing, step=step), settings.resample))
            from_time = self._recipe.from_time(table, self._request)
            recipe = self._recipe.possible_with({*table.frame, *from_time})
            table = recipe.worked_out(table, from_time, recipe.before)
            kept = kept_rows(table, recipe.keep, (), Audit(), in_doubt=True)
            frame = table.with_units_settled(kept, self._request, None).frame.reindex(table.frame.index)
            inputs = recipe.worked_out(replace(table, frame=frame), (), recipe.after).frame[list(settings.inputs)]
            inputs = inputs.assign(**{name: as_labels(inputs[name]) for name in settings.categorical})
            yield RowBlock(written, inputs, kept, unix_seconds(table.frame.get(STAMP), len(kept)))
