"""The `forecast` section, and what it means for validation."""

from typing import Any

from hvacbench.config.data import Step
from hvacbench.config.section import Section
from hvacbench.config.validation import ValidationSettings

CONTROL = "persistence"
FORWARD_BLOCKS = 5


class ForecastSettings(Section):
    horizon: Step = "24h"


def forward_in_time(settings: ValidationSettings) -> ValidationSettings:
    """The settings with a forecast's defaults. A protocol that trains on later rows is refused."""
    given = settings.model_fields_set
    for protocol in set(settings.protocols or ()) - {"forward", "holdout"}:
        raise ValueError(
            f"validation.protocols: {protocol} trains on rows that come after its test rows, which no forecast can. "
            "Use forward or holdout."
        )
    defaults: dict[str, Any] = {
        "protocols": settings.protocols or ("forward", *["holdout"] * bool("holdout" in given and settings.holdout)),
        "repeats": settings.repeats or 1,
        "blocks": settings.blocks or (None if "folds" in given else FORWARD_BLOCKS),
    }
    return settings.model_copy(update=defaults)
