"""A network's settings: their limits, which of them apply, and the defaults that follow from others."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ValidationError, WrapValidator

from hvacbench.common import InputError
from hvacbench.models.settings import Count, NonNegative, Positive, PositiveShare, RandomState, Settings, Share, within
from hvacbench.network import Activation, Trainer

# What a setting left at None becomes: MATLAB's trainlm and trainbr, and Lu et al.'s back-propagation.
TRAINER_DEFAULTS: dict[str, dict[str, Any]] = {
    "lm": {"epochs": 1000, "goal": 0.0, "validation_fraction": 0.15, "damping": 0.001},
    "bayesian": {"epochs": 1000, "goal": 0.0, "validation_fraction": 0.0, "damping": 0.005},
    "sgd": {"epochs": 2000, "goal": 0.001, "validation_fraction": 0.0},
}
SCALINGS = {"tanh": (-1.0, 1.0), "sigmoid": (0.0, 1.0)}

# The settings that go to each optimiser, under the same names.
_BUDGET = ("population", "generations")
OPTIMISER_SETTINGS = {
    "de": (*_BUDGET, "scale_factor", "crossover_rate"),
    "jade": (*_BUDGET, "adaptation_rate", "elite_fraction", "archive"),
    "ga": (*_BUDGET, "crossover_rate", "mutation_rate", "mutation_shape", "gene_bits"),
}
_SEARCH = ("weight_range", "fitness", "fitness_rows")
_USED_BY: dict[str, dict[str, tuple[str, ...]]] = {
    "initialiser": {"uniform": ("weight_range",), "restarts": (*_BUDGET, "fitness_rows"), "a function": _SEARCH}
    | {name: (*own, *_SEARCH) for name, own in OPTIMISER_SETTINGS.items()},
    "trainer": dict.fromkeys(["lm", "bayesian"], ("damping", "min_gradient")) | {"sgd": ("learning_rate",)},
}
_ALIASES = {"trainlm": "lm", "levenberg-marquardt": "lm", "trainbr": "bayesian", "tansig": "tanh", "logsig": "sigmoid"}


def _rising_pair(given: Any, validate: Callable[[Any], tuple[float, float]]) -> tuple[float, float]:
    with suppress(ValidationError):
        low, high = validate(given)
        if high - low >= 1e-6:
            return low, high
    raise ValueError("should be [low, high]: two rising numbers between -1000 and 1000")


_End = Annotated[float, *within(ge=-1000, le=1000)]
_Span = Annotated[tuple[_End, _End], WrapValidator(_rising_pair)]
_Named = BeforeValidator(lambda name: _ALIASES.get(name.lower(), name.lower()) if isinstance(name, str) else name)
_Start = Annotated[Literal["nguyen-widrow", "uniform", "de", "jade", "ga", "restarts"], _Named]


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkSettings(Settings):
    hidden: Annotated[int, *within(ge=1, le=1000)] | Literal["auto"] = 15
    activation: Annotated[Activation, _Named] = "tanh"
    scaling: _Span | None = None

    trainer: Annotated[Trainer, _Named] = "lm"
    epochs: Annotated[int, *within(ge=0, le=10**6)] | None = None
    goal: NonNegative | None = None
    validation_fraction: Annotated[float, *within(ge=0, lt=1)] | None = None
    patience: Count = 6
    damping: Positive | None = None
    min_gradient: NonNegative = 1e-7
    learning_rate: Positive = 0.01
    max_rows: Count = 50_000

    initialiser: _Start | Callable[..., Any] = "nguyen-widrow"
    weight_range: _Span = (-1.0, 1.0)
    fitness: Literal["mse", "relative"] | None = None
    fitness_rows: Count = 10_000
    population: Annotated[int, *within(ge=4, le=5000)] = 50
    generations: Annotated[int, *within(ge=0, le=100_000)] = 100
    scale_factor: Annotated[float, *within(gt=0, le=2)] = 0.5
    crossover_rate: Share = 0.9
    adaptation_rate: Share = 0.05
    elite_fraction: PositiveShare = 0.1
    archive: bool = True
    mutation_rate: Share = 0.8
    mutation_shape: Positive = 2.0
    gene_bits: Annotated[int, *within(ge=1, le=32)] = 10

    random_state: RandomState = 0

    def checked(self) -> Self:
        """Also refuses a changed setting that the chosen initialiser or trainer would ignore."""
        model = super().checked()
        changed = [field.name for field in fields(model) if getattr(model, field.name) != field.default]
        for choice, used_by in _USED_BY.items():
            chosen = "a function" if callable(getattr(model, choice)) else getattr(model, choice)
            for name in changed:
                users = [user for user, used in used_by.items() if name in used]
                if users and chosen not in users:
                    raise InputError(
                        f"{name}: has no effect when the {choice} is {chosen}. "
                        f"Remove it, or set {choice} to {' or '.join(users)}."
                    )
        return model

    def _or_default(self, name: str) -> Any:
        value = getattr(self, name)
        return TRAINER_DEFAULTS[self.trainer].get(name) if value is None else value

    @property
    def _span(self) -> tuple[float, float]:
        return self.scaling or SCALINGS[self.activation]
