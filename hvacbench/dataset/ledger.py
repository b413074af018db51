"""The running count of rows and findings while a table is read and prepared."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hvacbench.dataset.table import Account, Finding

STAMP = "<time>"
"""The column that carries each row's moment. Like UNIT, it is named so that no config's column can clash."""
UNIT = "<unit>"


@dataclass
class Ledger:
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


def counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(items: Iterable[str], most: int = 5) -> str:
    names = list(items)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
