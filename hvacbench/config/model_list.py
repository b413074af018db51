"""The `models` section: each entry is a name, or a name with its settings and an optional `label`."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any, Self

import numpy as np
from pydantic import Field, ValidationError

from hvacbench.common import InputError, gist, located
from hvacbench.config.section import Section, explain
from hvacbench.models import PAIR_SETTINGS, check_model, is_built_in, make_model, model_name

DEFAULT_MODELS = ("linear", "ann", "svm", "cart", "de-ann", "jade-ann", "bp", "ga-bp", "restart-ann", "ensemble")
MAX_CANDIDATES = 256


def _is_searched(setting: str, value: Any) -> bool:
    """A list is, unless it is the one value of a setting that takes a pair."""
    if not isinstance(value, list | tuple):
        return False
    return setting not in PAIR_SETTINGS or any(isinstance(item, list | tuple) for item in value)


class ModelChoice(Section):
    name: str
    label: str = Field(min_length=1, max_length=60)
    settings: dict[str, Any] = Field(default_factory=dict)

    @property
    def searched(self) -> dict[str, list[Any]]:
        """The settings that list several values to choose from."""
        lists = {key: list(value) for key, value in sorted(self.settings.items()) if _is_searched(key, value)}
        return {key: values for key, values in lists.items() if len(values) != 1}

    @property
    def grid(self) -> list[dict[str, Any]]:
        """Every combination of the searched values. With none, it has one that is empty."""
        searched = self.searched
        return [dict(zip(searched, values, strict=True)) for values in product(*searched.values())]

    def at(self, place: int) -> Self:
        """This model with one combination of `grid`. A value that would be taken for a search stays in a list."""
        chosen = {key: [value] if _is_searched(key, value) else value for key, value in self.grid[place].items()}
        return self.model_copy(update={"settings": self.settings | chosen})

    def best_place(self, error: Callable[[Self], float]) -> int:
        """The place in `grid` with the lowest error. A combination that fails is passed over, unless all do."""
        errors, failure = {}, None
        for place in range(len(self.grid)):
            try:
                errors[place] = np.nan_to_num(error(self.at(place)), nan=np.inf)
            except (ArithmeticError, ValueError) as raised:
                failure = failure or raised
        if failure and not errors:
            raise failure
        return min(errors, key=errors.__getitem__)

    def search_note(self, place: int, rows: str) -> str:
        chosen = ", ".join(f"{key}: {value}" for key, value in self.grid[place].items())
        return f"Of {len(self.grid)} combinations of settings, a search inside {rows} chose {{{chosen}}}."

    def _single_settings(self) -> dict[str, Any]:
        for key in self.searched:
            raise InputError(f"{key}: only run, fit, sensitivity and savings search a list. Give one value.")
        return {key: value[0] if _is_searched(key, value) else value for key, value in self.settings.items()}

    def build(self) -> Any:
        """A new, unfitted regressor."""
        return make_model(self.name, **self._single_settings())

    def require_built_in(self) -> None:
        if not is_built_in(self.name):
            raise InputError(
                f"{self.label}: a model from another package works only in run and sensitivity. Name a built-in one."
            )

    @contextmanager
    def fitting(self) -> Iterator[None]:
        """Around a fit that no other model can stand in for: a numerical failure becomes one message."""
        self.require_built_in()
        try:
            with located(self.label):
                yield
        except InputError:
            raise
        except (ArithmeticError, ValueError, MemoryError) as error:
            raise InputError(
                f"{self.label} failed ({gist(error)}). Check its settings, or try another model."
            ) from error

    def as_entry(self) -> dict[str, dict[str, Any]]:
        return {self.name: {"label": self.label, **self.settings}}


def _check_grid(choice: ModelChoice) -> None:
    for key, values in choice.searched.items():
        if not values:
            raise InputError(f"{key}: the list is empty. Give a value, or several to search.")
    if (count := math.prod(map(len, choice.searched.values()))) > MAX_CANDIDATES:
        raise InputError(
            f"its lists make {count:,} combinations, and the limit is {MAX_CANDIDATES}. List fewer values."
        )
    for place in range(count):
        check_model(choice.name, choice.at(place)._single_settings())


def parse_model(entry: Any) -> ModelChoice:
    if isinstance(entry, ModelChoice):
        return entry
    if isinstance(entry, str):
        entry = {entry: None}
    if not isinstance(entry, dict) or len(entry) != 1:
        raise ValueError(f"cannot read {entry!r:.80}. Write `- ann`, or `- ann: {{hidden: 10}}` with settings.")
    [(written, given)] = entry.items()
    name = model_name(written)
    if not isinstance(given, dict | None):
        raise ValueError(f"{name}: settings go in braces, as in `- ann: {{hidden: 10}}`.")
    settings = {
        str(key): np.asarray(value).tolist() if isinstance(value, np.ndarray | range) else value
        for key, value in (given or {}).items()
    }
    try:
        choice = ModelChoice(name=name, label=settings.pop("label", name), settings=settings)
    except ValidationError as error:
        check_model(name, {})  # An unknown name is the better complaint.
        raise explain(error) from None
    with located(choice.label if choice.settings else None):
        _check_grid(choice)
    return choice


def parse_models(entries: Any) -> tuple[ModelChoice, ...]:
    if isinstance(entries, dict):
        entries = [{name: settings} for name, settings in entries.items()]
    if not isinstance(entries, list | tuple):
        raise ValueError("write a list, such as [ann, svm].")
    choices = tuple(map(parse_model, entries))
    labels = [choice.label for choice in choices]
    for choice in choices:
        if labels.count(choice.label) > 1:
            raise ValueError(
                f'"{choice.label}" is listed twice. Give one a label, as in `- {choice.name}: {{label: other}}`.'
            )
    return choices
