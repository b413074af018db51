"""The `models` section: each entry is a name, or a name with its settings and an optional `label`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import Field, ValidationError

from hvacbench.common import InputError, gist, located
from hvacbench.config.section import Section, explain
from hvacbench.models import make_model

DEFAULT_MODELS = ("linear", "ann", "svm", "cart", "de-ann", "jade-ann", "bp", "ga-bp", "restart-ann", "ensemble")


class ModelChoice(Section):
    name: str
    label: str = Field(min_length=1, max_length=60)
    settings: dict[str, Any] = Field(default_factory=dict)

    def build(self) -> Any:
        """A new, unfitted regressor."""
        return make_model(self.name, **self.settings)

    @contextmanager
    def fitting(self) -> Iterator[None]:
        """Around a fit that no other model can stand in for: a numerical failure becomes one message."""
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


def parse_model(entry: Any) -> ModelChoice:
    if isinstance(entry, ModelChoice):
        return entry
    if isinstance(entry, str):
        entry = {entry: None}
    if not isinstance(entry, dict) or len(entry) != 1:
        raise ValueError(f"cannot read {entry!r:.80}. Write `- ann`, or `- ann: {{hidden: 10}}` with settings.")
    [(written, given)] = entry.items()
    name = str(written).strip().casefold().replace("_", "-")
    if not isinstance(given, dict | None):
        raise ValueError(f"{name}: settings go in braces, as in `- ann: {{hidden: 10}}`.")
    settings = {str(key): value for key, value in (given or {}).items()}
    try:
        choice = ModelChoice(name=name, label=settings.pop("label", name), settings=settings)
    except ValidationError as error:
        make_model(name)  # An unknown name is the better complaint.
        raise explain(error) from None
    with located(choice.label if settings else None):
        choice.build()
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
