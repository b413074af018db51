"""The models' settings and their limits. They stand apart, so that a config is checked without scikit-learn."""

import reprlib
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self, cast, get_type_hints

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


def _checked(kind: type, name: str, value: Any) -> Any:
    try:
        return _checkers(kind)[name].validate_python(value)
    except ValidationError as error:
        wishes = (found["msg"].removeprefix("Value error, ").removeprefix("Input ") for found in error.errors())
        wanted = " or ".join(dict.fromkeys(wishes)).replace(" or should be ", " or ")
        raise InputError(f"{name}: {wanted[0].lower()}{wanted[1:]}, not {reprlib.repr(value)}.") from None


class Settings:
    """A model's settings are the annotated arguments of its constructor. Its regressor inherits and describes them."""

    @classmethod
    def setting_names(cls) -> list[str]:
        """In alphabetical order."""
        return sorted(_checkers(cast(type, cls)))

    def checked(self) -> Self:
        """An unfitted copy with each setting as its declared type, so that YAML's text "1e-3" becomes a number.

        Raises InputError, which starts with the setting's name.
        """
        return type(self)(**{name: _checked(type(self), name, getattr(self, name)) for name in self.setting_names()})


@dataclass(eq=False, repr=False, kw_only=True)
class EnsembleSettings(Settings):
    random_state: RandomState = 0


@dataclass(eq=False, repr=False, kw_only=True)
class SvmSettings(Settings):
    C: Positive = 1.0
    gamma: Positive | None = None
    epsilon: NonNegative = 0.1
    sample_rows: Count = 10_000
    random_state: RandomState = 0


@dataclass(eq=False, repr=False, kw_only=True)
class TreeSettings(Settings):
    min_samples_split: AtLeastTwo = 10
    min_samples_leaf: Count = 1
    max_depth: Count | None = None
    max_rows: Count = 1_000_000
    random_state: RandomState = 0


@dataclass(eq=False, repr=False, kw_only=True)
class ForestSettings(Settings):
    n_estimators: TreeCount = 100
    max_features: PositiveShare = 1.0
    min_samples_leaf: Count = 1
    max_depth: Count | None = None
    max_rows: Count = 10_000
    random_state: RandomState = 0


@dataclass(eq=False, repr=False, kw_only=True)
class BoostingSettings(Settings):
    n_estimators: TreeCount = 100
    learning_rate: PositiveShare = 0.1
    max_leaf_nodes: AtLeastTwo = 31
    min_samples_leaf: Count = 20
    max_depth: Count | None = None
    random_state: RandomState = 0


@dataclass(eq=False, repr=False, kw_only=True)
class BaselineSettings(Settings):
    temperature: Annotated[int, *within(ge=0)] | str | None = None


def _upper_case(value: Any) -> Any:
    return value.strip().upper().replace("AUTO", "auto") if isinstance(value, str) else value


@dataclass(eq=False, repr=False, kw_only=True)
class ChangePointSettings(BaselineSettings):
    form: Annotated[Literal["auto", "2P", "3P", "3PC", "3PH", "4P", "5P"], BeforeValidator(_upper_case)] = "auto"


@dataclass(eq=False, repr=False, kw_only=True)
class TowtSettings(BaselineSettings):
    segments: Annotated[int, *within(ge=1, le=50)] = 6
