"""The running count of rows and findings while a table is read and prepared."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Finding:
    """Something about the data that its owner should know. `name` is stable; `message` is a sentence for people."""

    name: str
    message: str
    column: str | None = None
    rows: int = 0


@dataclass(frozen=True)
class Account:
    """Where every row went: `read` less the sum of `dropped` (rule -> rows) is `used`."""

    read: int
    dropped: dict[str, int]
    used: int


@dataclass
class Audit:
    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    findings: list[Finding] = field(default_factory=list)

    def note(self, name: str, message: str, column: str | None = None, rows: int | np.integer = 0) -> None:
        self.findings.append(Finding(name, message, column, int(rows)))

    def drop(self, frame: pd.DataFrame, unwanted: np.ndarray, rule: str) -> pd.DataFrame:
        """The frame without the unwanted rows, which are counted under `rule`."""
        self.dropped[rule] += int(unwanted.sum())
        return frame[~unwanted] if unwanted.any() else frame

    def account(self, used: int) -> Account:
        return Account(self.read, {rule: rows for rule, rows in self.dropped.items() if rows}, used)
