"""The `setpoints` section: what an operator can set, within which limits, and what follows from it."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from hvacbench.config.section import OneOrMore, Section, Whole

MAX_CONTROLS = 20
FINEST_STEP = 1e-9


class Control(Section):
    """Also written `[min, max]`. `step` is the finest change that an operator can make."""

    min: float
    max: float
    step: float | None = Field(None, ge=FINEST_STEP)

    @model_validator(mode="before")
    @classmethod
    def _spellings(cls, given: Any) -> Any:
        if isinstance(given, list | tuple) and len(given) == 2:
            return {"min": given[0], "max": given[1]}
        if not isinstance(given, dict | Control):
            raise ValueError("give its limits, as in [6, 12] or {min: 6, max: 12, step: 0.5}.")
        return given

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"the lower limit, {self.min:g}, is above the upper, {self.max:g}. Swap them.")
        return self


class SetpointsSettings(Section):
    controls: dict[str, Control]
    follows: Annotated[dict[str, str], BeforeValidator(lambda given: given or {})] = Field(default_factory=dict)
    by: Annotated[tuple[str, ...], OneOrMore] = ()
    bins: Whole = Field(6, ge=1, le=50)
    model: str = "ensemble"

    @field_validator("controls", mode="before")
    @classmethod
    def _with_limits(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not given:
            raise ValueError("name each controllable input with its limits, as in `chw_supply_c: [6, 12]`.")
        if len(given) > MAX_CONTROLS:
            raise ValueError(f"{len(given)} controls are over the limit of {MAX_CONTROLS}. Name fewer.")
        return given
