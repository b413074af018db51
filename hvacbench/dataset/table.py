"""The checked table that every workflow starts from, and the account of how it was made."""

from dataclasses import dataclass

import pandas as pd

from hvacbench.config import DataSettings
from hvacbench.reading import Account, Finding


@dataclass(frozen=True)
class InputCoding:
    """How inputs become numbers: as they are, or one 0/1 column named `input=level` for each level of a category."""

    inputs: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]

    @property
    def sources(self) -> dict[str, str]:
        """Each model column, in order, with the input that it comes from."""
        return {
            column: name
            for name in self.inputs
            for column in ([f"{name}={level}" for level in self.levels[name]] if name in self.levels else [name])
        }

    def features(self, table: pd.DataFrame) -> pd.DataFrame:
        """The float64 columns that models see. An unknown level is 0 in every column of its category."""
        columns: dict[str, pd.Series] = {}
        for name in self.inputs:
            if name in self.levels:
                columns |= {f"{name}={level}": table[name] == level for level in self.levels[name]}
            else:
                columns[name] = table[name]
        return pd.DataFrame({name: column.astype(float) for name, column in columns.items()}, copy=False)


@dataclass(frozen=True)
class Dataset:
    """The used rows, numbered from 0: in time order within each group, and otherwise in the file's order."""

    settings: DataSettings
    table: pd.DataFrame
    """Time, group, inputs, target and any extra columns asked for, under the config's names. No value is missing."""
    coding: InputCoding
    time: pd.Series | None
    groups: pd.Series | None
    units: dict[str, str]
    account: Account
    findings: tuple[Finding, ...]
    source: str
    """The file's name or pattern, without its folder."""

    @property
    def features(self) -> pd.DataFrame:
        return self.coding.features(self.table)

    @property
    def target(self) -> pd.Series:
        return self.table[self.settings.target]
