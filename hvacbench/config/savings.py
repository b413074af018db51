"""The `savings` section: the two periods, the baseline model, and what the meter's values mean."""

from typing import Annotated, Any, Literal

from pydantic import field_validator

from hvacbench.config.data import DateRange
from hvacbench.config.model_list import ModelChoice, parse_model
from hvacbench.config.section import AnyCase, Section


class SavingsSettings(Section):
    baseline: DateRange
    reporting: DateRange
    model: str | dict[str, Any] | None = None
    """A label from `models`, a model's name, or a name with its settings. By default it follows the data's step."""
    days: str | None = None
    """The column that gives each bill's length."""
    quantity: Annotated[Literal["amount", "rate"], AnyCase] | None = None
    """Whether the target is use in the interval (kWh) or its mean rate (kW). By default its unit decides."""

    @field_validator("model", mode="before")
    @classmethod
    def _one_model(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            raise ValueError("name one model, such as towt.")
        if isinstance(given, dict):
            parse_model(given)
        return given

    def choice(self, listed: tuple[ModelChoice, ...]) -> ModelChoice | None:
        if self.model is None:
            return None
        return next((choice for choice in listed if choice.label == self.model), None) or parse_model(self.model)
