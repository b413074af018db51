"""Kinds of setting, and the check of a model's settings against the annotations of its constructor."""

import reprlib
from functools import cache
from typing import Annotated, Any, get_type_hints

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from hvacbench.common import InputError


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


def within(**limits: float) -> Any:
    """For `Annotated[int, *within(ge=1)]`: pydantic's limits, and a refusal to read true as 1."""
    return Field(**limits), BeforeValidator(_not_a_switch)  # type: ignore[call-overload]


Count = Annotated[int, *within(ge=1, le=10**9)]
AtLeastTwo = Annotated[int, *within(ge=2, le=10**9)]
TreeCount = Annotated[int, *within(ge=1, le=10_000)]
Positive = Annotated[float, *within(gt=0, le=1e12)]
NonNegative = Annotated[float, *within(ge=0, le=1e12)]
Share = Annotated[float, *within(ge=0, le=1)]
PositiveShare = Annotated[float, *within(gt=0, le=1)]
RandomState = Annotated[int, *within(ge=0, lt=2**128)] | None


def seeds(random_state: int | None, count: int) -> list[int]:
    """Independent seeds, one per purpose, so that one purpose's draws never shift another's."""
    return np.random.SeedSequence(random_state).generate_state(count).tolist()


@cache
def _checkers(kind: type) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(kind.__init__, include_extras=True)  # type: ignore[misc]
    config = ConfigDict(allow_inf_nan=False)
    return {name: TypeAdapter(hint, config=config) for name, hint in hints.items() if name != "return"}


def checked_settings(kind: type, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings as their declared types, so that YAML's text "1e-3" becomes a number."""
    checked = {}
    for name, value in settings.items():
        try:
            checked[name] = _checkers(kind)[name].validate_python(value)
        except ValidationError as error:
            wishes = (found["msg"].removeprefix("Value error, ").removeprefix("Input ") for found in error.errors())
            wanted = " or ".join(dict.fromkeys(wishes)).replace(" or should be ", " or ")
            raise InputError(f"{name}: {wanted[0].lower()}{wanted[1:]}, not {reprlib.repr(value)}.") from None
    return checked
