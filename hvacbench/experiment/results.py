"""What an experiment measured. A run folder stores exactly this; scores and the verdict are derived from it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Results:
    """The outcome of `hvacbench.run`, as data frames in the target's own units."""

    manifest: dict[str, Any]
    data: pd.DataFrame
    predictions: pd.DataFrame
    fits: pd.DataFrame
    curves: pd.DataFrame
    importance: pd.DataFrame
    grey: pd.DataFrame
