"""The `savings` section: the two periods and the baseline model."""

from typing import Any, Self

from pydantic import field_validator, model_validator

from hvacbench.config.data import DateRange
from hvacbench.config.forecast import CONTROL
from hvacbench.config.model_list import ModelChoice, parse_model
from hvacbench.config.section import Section


def _moment(text: str) -> str:
    """ISO text that sorts in time order."""
    return (f"{text}-01" if len(text) == len("2020-01") else text).replace("T", " ")


class SavingsSettings(Section):
    baseline: DateRange
    reporting: DateRange
    model: str | dict[str, Any] | None = None
    """A label from `models`, a model's name, or a name with its settings."""
    days: str | None = None
    """Another place for `data.days`, the column that gives each bill's length."""
    time_of_week: bool = True
    """Whether every model is given the hour and the weekday, and not only `towt`."""

    @field_validator("model", mode="before")
    @classmethod
    def _one_model(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            raise ValueError("name one model, such as towt.")
        if isinstance(given, dict):
            parse_model(given)
        return given

    @model_validator(mode="after")
    def _apart(self) -> Self:
        earlier, later = sorted((self.baseline, self.reporting), key=lambda period: _moment(period.first))
        if _moment(later.first)[: len(earlier.last)] <= earlier.last.replace("T", " "):
            raise ValueError(
                f"baseline and reporting overlap: one lasts to the end of {earlier.last}, and the other starts on "
                f"{later.first}. Let one end before the other starts."
            )
        return self

    def choice(self, listed: tuple[ModelChoice, ...]) -> ModelChoice | None:
        """The model named here, or else the config's only model; None leaves the choice to the data's step."""
        if self.model is None:
            baselines = [choice for choice in listed if choice.name != CONTROL]
            return baselines[0] if len(baselines) == 1 else None
        return next((choice for choice in listed if choice.label == self.model), None) or parse_model(self.model)
