"""The rows that a saved model learned from, which `update` learns from again."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray, FloatArray, IntArray
from hvacbench.dataset.table import Dataset, InputCoding
from hvacbench.models.base import require_shapes


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """`inputs` has one column per input; a category is its level's position. `seconds` is Unix time, or all 0."""

    inputs: FloatArray
    target: FloatArray
    seconds: IntArray

    def __post_init__(self) -> None:
        rows = np.size(self.target)
        require_shapes(self, inputs=(rows, np.shape(self.inputs)[-1]), target=(rows,), seconds=(rows,))

    @classmethod
    def of(cls, dataset: Dataset, coding: InputCoding) -> Self:
        table, time = dataset.table, dataset.time
        columns = [
            pd.Index(coding.levels[name]).get_indexer(table[name]) if name in coding.levels else table[name]
            for name in coding.inputs
        ]
        seconds = np.zeros(len(table), np.int64) if time is None else time.dt.as_unit("s").astype("int64").to_numpy()
        return cls(np.column_stack(columns).astype(float), dataset.target.to_numpy(float), seconds)

    def __len__(self) -> int:
        return len(self.target)

    def __getitem__(self, chosen: slice | IntArray | BoolArray) -> Self:
        return type(self)(self.inputs[chosen], self.target[chosen], self.seconds[chosen])

    def __add__(self, later: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True)))

    def table(self, coding: InputCoding) -> pd.DataFrame:
        """The inputs under their names, with categories spelt out."""
        table = pd.DataFrame(self.inputs, columns=list(coding.inputs))
        for name, levels in coding.levels.items():
            table[name] = pd.Categorical.from_codes(table[name].astype(int), levels)
        return table

    def features(self, coding: InputCoding) -> pd.DataFrame:
        return coding.features(self.table(coding))

    def among(self, others: Self) -> BoolArray:
        """Which of these rows are also in `others`: the same time, and the same values to about seven digits."""
        return self._fingerprints().isin(others._fingerprints()).to_numpy()

    def _fingerprints(self) -> pd.Series:
        values = pd.DataFrame(np.column_stack([self.inputs, self.target]).astype(np.float32), self.seconds)
        return pd.util.hash_pandas_object(values)
