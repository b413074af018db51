"""What a saved model says about itself: where it came from, how its rows are prepared and how well it did."""

from typing import Any

from pydantic import BaseModel, ConfigDict, field_serializer

from hvacbench.config.data import DataSettings
from hvacbench.config.model_list import ModelChoice


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Revision(_Record):
    """One update that was kept: its file's name, its new rows, and the RMSE of both models on the last of them."""

    source: str
    rows: int
    rmse_before: float
    rmse_after: float


class Card(_Record):
    name: str
    version: str
    """The hvacbench that fitted it."""
    model: ModelChoice
    seed: int
    data: DataSettings
    """How rows are read and prepared. Its path is a file name, with no folder."""
    levels: dict[str, tuple[str, ...]]
    units: dict[str, str]
    step_seconds: float | None
    """The usual time from one training row to the next."""
    protocol: str
    """The most trusted of the protocols in `scores`. The intervals come from its errors."""
    tested_on: dict[str, str]
    scores: dict[str, dict[str, float | None]]
    """Protocol, then metric, as measured by `fit`. None is undefined."""
    notes: tuple[str, ...]
    revisions: tuple[Revision, ...] = ()

    @field_serializer("data")
    def _as_written(self, data: DataSettings) -> dict[str, Any]:
        return data.model_dump(mode="json", exclude_defaults=True)
