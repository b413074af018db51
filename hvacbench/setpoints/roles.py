"""The part that each input plays: set by the operator, following from a rule, or given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray
from hvacbench.common import InputError, located, suggest
from hvacbench.config import Control, SetpointsSettings
from hvacbench.dataset import Dataset, Expression, parse_derived
from hvacbench.reading import Headers, name_words

LOAD_WORDS = {"load", "tons", "tonnage", "rt"}
TIED_SHARE = 0.25
"""A given input is tied to the controls when they explain this share of what the condition leaves unexplained."""


@dataclass(frozen=True)
class Rule:
    """How one input follows from others. `reads` maps each name in the expression to its column."""

    expression: Expression
    reads: dict[str, str]

    def apply(self, columns: Mapping[str, FloatArray]) -> FloatArray:
        return self.expression.evaluate({written: columns[name] for written, name in self.reads.items()})


@dataclass(frozen=True)
class Roles:
    target: str
    controls: dict[str, Control]
    rules: dict[str, Rule]
    """Each comes after those that it reads."""
    given: tuple[str, ...]
    by: tuple[str, ...]
    """The given inputs that define an operating condition."""

    @property
    def after_power(self) -> list[str]:
        """The inputs that follow from the target, directly or through another rule."""
        found = [self.target]
        for name, rule in self.rules.items():
            if set(rule.reads.values()) & set(found):
                found.append(name)
        return found[1:]

    def followed(self, columns: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
        """The columns, with every following input as its rule gives it."""
        columns = dict(columns)
        for name, rule in self.rules.items():
            columns[name] = rule.apply(columns)
        return columns


def _column_named(written: str, names: Iterable[str], remedy: str = "") -> str:
    headers = Headers(names)
    if (position := headers.find(written)) is None:
        raise InputError(f'"{written}" is not in data.inputs. {suggest(written, headers.names)}{remedy}')
    return headers.names[position]


def _claim(written: Iterable[str], key: str, dataset: Dataset, taken: dict[str, str]) -> list[str]:
    """The inputs that one setting names. Each may have one part only."""
    with located(f"setpoints.{key}"):
        names = [_column_named(name, dataset.coding.inputs) for name in written]
        for name in names:
            if name in taken:
                raise InputError(f'"{name}" is already in setpoints.{taken[name]}. Keep it in one place.')
            if key != "by" and name in dataset.coding.levels:
                raise InputError(f'"{name}" is a category, and only numbers can be set or follow. Put it in `by`.')
            taken[name] = key
    return names


def _rules(texts: dict[str, str], dataset: Dataset, controls: Iterable[str]) -> dict[str, Rule]:
    numbers = [name for name in (*dataset.coding.inputs, dataset.settings.target) if name not in dataset.coding.levels]
    rules: dict[str, Rule] = {}
    moving = {*controls, dataset.settings.target}
    for name, expression in parse_derived(texts, "setpoints.follows").items():
        with located(f"setpoints.follows.{name}"):
            reads = {
                written: _column_named(written, numbers, " A rule reads numeric inputs and the target.")
                for written in expression.names
            }
            if early := [column for column in reads.values() if column in texts and column not in rules]:
                raise InputError(f'the rule reads "{early[0]}" before that is known. Write it from the other inputs.')
            if not moving & set(reads.values()):
                raise InputError("the rule reads no control, so this input would never move. Remove the rule.")
        rules[name] = Rule(expression, reads)
        moving.add(name)
    return rules


def _likely_load(dataset: Dataset, given: tuple[str, ...]) -> str:
    """The load of `data.roles`, or one so named, or else any given number: whichever goes closest with the target."""
    if (load := dataset.settings.roles.get("load")) in given:
        return load
    numbers = [name for name in given if name not in dataset.coding.levels]
    candidates = [name for name in numbers if name_words(name) & LOAD_WORDS] or numbers
    if not candidates:
        return given[0]
    with np.errstate(all="ignore"):
        return str(dataset.table[candidates].corrwith(dataset.target).abs().fillna(0).idxmax())


def assign_roles(dataset: Dataset, settings: SetpointsSettings) -> Roles:
    taken: dict[str, str] = {}
    controls = dict(zip(_claim(settings.controls, "controls", dataset, taken), settings.controls.values(), strict=True))
    texts = dict(zip(_claim(settings.follows, "follows", dataset, taken), settings.follows.values(), strict=True))
    given = tuple(name for name in dataset.coding.inputs if name not in taken)
    if not given:
        raise InputError("setpoints: every input is set or follows, so none holds the load. Add it to data.inputs.")
    by = _claim(settings.by, "by", dataset, taken) or [_likely_load(dataset, given)]
    for name, control in controls.items():
        low, high = dataset.table[name].min(), dataset.table[name].max()
        if control.max < low or control.min > high:
            raise InputError(
                f"setpoints.controls.{name}: the limits are {control.min:g} to {control.max:g}, but the log runs from "
                f"{low:.4g} to {high:.4g}. Give the limits in the log's unit."
            )
    return Roles(dataset.settings.target, controls, _rules(texts, dataset, controls), given, tuple(by))


def coded(dataset: Dataset, inputs: Iterable[str]) -> list[str]:
    """The model columns of these inputs."""
    wanted = set(inputs)
    return [column for column, source in dataset.coding.sources.items() if source in wanted]


def _unexplained(values: pd.DataFrame, by: pd.DataFrame) -> pd.DataFrame:
    values, by = values - values.mean(), by - by.mean()
    return values - by.to_numpy() @ np.linalg.lstsq(by, values)[0]


def tied_inputs(dataset: Dataset, roles: Roles) -> dict[str, str]:
    """Given inputs that move with the controls at the same condition, each with the control it goes with most."""
    features = dataset.features
    others = coded(dataset, set(roles.given) - set(roles.by))
    rest = _unexplained(features[[*others, *roles.controls]], features[coded(dataset, roles.by)])
    controls, before = rest[list(roles.controls)], rest[others].var()
    chance = len(roles.controls) / len(rest)
    share = 1 - _unexplained(rest[others], controls).var() / before - chance
    tied = share.index[(share > TIED_SHARE) & (before > 1e-9 * features[others].var())]
    with np.errstate(all="ignore"):
        closest = {column: str(controls.corrwith(rest[column]).abs().fillna(0).idxmax()) for column in tied}
    return {dataset.coding.sources[column]: control for column, control in closest.items()}
