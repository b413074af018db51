"""What a config asks of the rows: which columns to read, which to work out, and by which rules to keep rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from hvacbench.common import InputError, located
from hvacbench.config import DataSettings
from hvacbench.dataset.calendar import calendar_input
from hvacbench.dataset.expressions import Expression, parse_derived
from hvacbench.quantities import Kind, unit_in_name
from hvacbench.reading import (
    LARGEST,
    STAMP,
    Column,
    Precedent,
    ReadAs,
    Request,
    Succession,
    Table,
    calendar_name,
    column_kind,
    comes_from_time,
    too_large,
)

Purpose = Literal["training", "prediction", "savings", "diagnose"]
"""For prediction the target is optional. For savings it must be settled as an amount or a rate."""


@dataclass(frozen=True)
class Derivation:
    """Derived columns that are worked out together, each after those that it reads."""

    setting: str
    expressions: Mapping[str, Expression]

    def sources(self, names: Mapping[str, str]) -> dict[str, str]:
        """The columns that must exist beforehand to give `names`, each with the setting that asks for it."""
        found: dict[str, str] = {}
        opened: set[str] = set()
        waiting = [(name, setting, "") for name, setting in reversed(list(names.items()))]
        while waiting:
            name, setting, reader = waiting.pop()
            if name not in self.expressions or name == reader:
                found.setdefault(name, setting)
            elif name not in opened:
                opened.add(name)
                waiting += [(used, f"{self.setting}.{name}", name) for used in reversed(self.expressions[name].names)]
        return found

    def only(self, names: Iterable[str], given: Collection[str] = ()) -> "Derivation":
        """The part of this derivation that `names` depend on, when the `given` columns need no working out."""
        needed = set(names)
        for name in reversed(list(self.expressions)):
            if name in needed and name not in given:
                needed.update(self.expressions[name].names)
        return Derivation(self.setting, {n: e for n, e in self.expressions.items() if n in needed and n not in given})

    def values(self, name: str, frame: pd.DataFrame) -> np.ndarray:
        with located(f"{self.setting}.{name}"):
            values = np.broadcast_to(self.expressions[name].evaluate(frame), len(frame))
            if values.dtype.kind == "f" and (row := too_large(values)) is not None:
                raise InputError(
                    f"it comes to {values[row]:g}, which is over the limit of {LARGEST:g} in size. "
                    "Correct the expression, or bound it with clip()."
                )
        return values.copy()

    def possible_with(self, columns: Collection[str]) -> "Derivation":
        """Without what reads a column that is neither there nor derived."""
        possible: dict[str, Expression] = {}
        for name, expression in self.expressions.items():
            if all(
                used in possible if used in self.expressions and used != name else used in columns
                for used in expression.names
            ):
                possible[name] = expression
        return Derivation(self.setting, possible)


@dataclass(frozen=True)
class Recipe:
    """A config's `data` section, parsed. `extra` names further columns to carry, and `after` follows resampling."""

    settings: DataSettings
    extra: Sequence[str]
    before: Derivation
    keep: Sequence[Expression]
    after: Derivation
    purpose: Purpose
    precedent: Precedent | None

    @classmethod
    def parse(
        cls,
        settings: DataSettings,
        extra: Sequence[str] = (),
        purpose: Purpose = "training",
        precedent: Precedent | None = None,
    ) -> Self:
        with located("data.keep"):
            keep = [Expression(text) for text in settings.keep]
        later = settings.resample.derive if settings.resample else {}
        if settings.group in later:
            raise InputError(f'data.group: resampling needs "{settings.group}". Move it to data.derive.')
        before, after = (
            Derivation(setting, parse_derived(texts, setting))
            for texts, setting in ((settings.derive, "data.derive"), (later, "data.resample.derive"))
        )
        return cls(settings, extra, before, keep, after, purpose, precedent)

    @cached_property
    def outputs(self) -> dict[str, str]:
        """The table's columns, the target first, each with the setting that names it."""
        settings = self.settings
        outputs = {settings.target: "data.target"} | dict.fromkeys(settings.inputs, "data.inputs")
        for name, setting in [(settings.group, "data.group"), *((name, "data") for name in self.extra)]:
            if name:
                outputs.setdefault(name, setting)
        return outputs

    @property
    def needed(self) -> dict[str, str]:
        """The outputs without which a row is of no use."""
        is_optional = self.purpose == "prediction"
        return {name: own for name, own in self.outputs.items() if not (is_optional and name == self.settings.target)}

    @property
    def wanted(self) -> dict[str, str]:
        """The outputs, and any other column that is derived last."""
        return self.outputs | {name: "" for name in self.after.expressions if name not in self.outputs}

    def sources(self, names: Mapping[str, str]) -> dict[str, str]:
        return self.before.sources(self.after.sources(names))

    def is_made_of_target(self, name: str) -> bool:
        """Whether a column is derived from all that the target comes from."""
        return set() < set(self.sources({self.settings.target: ""})) <= set(self.sources({name: ""}))

    @cached_property
    def filtered(self) -> dict[str, str]:
        return {name: "data.keep" for rule in self.keep for name in rule.names}

    @cached_property
    def request(self) -> Request:
        settings, names = self.settings, self.sources(self.wanted)
        computed = self.before.sources(self.filtered | dict.fromkeys(self.before.expressions, ""))
        names |= {name: setting for name, setting in computed.items() if name not in names}
        read_as: dict[str, ReadAs] = dict.fromkeys(settings.categorical, "category")
        if settings.group and settings.group not in {*settings.inputs, *computed}:
            read_as[settings.group] = "label"
        derived = {*self.before.expressions, *self.after.expressions}
        numbers = [settings.target]
        if self.precedent:  # A model knows which of its inputs are categories.
            numbers += [name for name in settings.inputs if name not in {*settings.categorical, *derived}]
        timed = [f"data.{key}" for key in ("resample", "exclude", "hold", "timezone") if getattr(settings, key)]
        described: dict[str, Iterable[str]] = {"data.units": settings.units, "data.kinds": settings.kinds}
        described |= {"data.resample.kinds": settings.resample.kinds} if settings.resample else {}
        unread = {name: key for key, own in described.items() for name in own if name not in {*names, *derived}}
        return Request(
            names=names,
            read_as=read_as | dict.fromkeys(numbers, "number"),
            needs_time=self.purpose if self.purpose in ("savings", "diagnose") else next(iter(timed), None),
            keys=[settings.group],
            optional=names.keys() - self.sources(self.needed) if self.purpose == "prediction" else (),
            filtered=self.before.sources(self.filtered),
            units={name: unit for name, unit in settings.units.items() if name not in derived},
            kinds=settings.declared_kinds,
            precedent=self.precedent,
            mentioned={} if self.precedent else unread,
        )

    def from_time(self, table: Table, request: Request) -> list[str]:
        """The requested names that are no column of the table, but come from its stamps."""
        absent = (name for name in request.names if name not in table.frame and table.timing)
        return [name for name in absent if comes_from_time(name, self.settings)]

    def possible_with(self, columns: Collection[str]) -> Self:
        """Without the derived columns and the rules that read an optional column which is not among these."""
        before = self.before.possible_with(columns)
        present = {*columns, *before.expressions}
        keep = [rule for rule in self.keep if present.issuperset(rule.names)]
        return replace(self, before=before, keep=keep, after=self.after.possible_with(present))

    def _derived_column(self, name: str, expression: Expression, table: Table) -> Column:
        """Unless it has a unit of its own, a sum has that of its terms, and a multiple of amounts is an amount."""
        terms = [table.columns.get(used, Column()) for used in expression.names]
        unit = self.settings.units.get(name) or unit_in_name(name)
        known = self.precedent.columns.get(name) if self.precedent and name not in expression.names else None
        kind: Kind | None = self.settings.declared_kinds.get(name) or (known.kind if known else None)
        if name in self.settings.categorical:
            kind = kind or "state"
        if not unit and len({term.kind for term in terms}) == 1 and not expression.is_ratio_or_condition:
            is_sum = expression.is_sum and len({term.unit for term in terms}) == 1
            unit = terms[0].unit if is_sum else None
            kind = kind or (terms[0].kind if terms[0].kind in ("amount", "total") or (is_sum and unit) else None)
        return Column(
            unit, kind or column_kind(table.frame[name], unit, Succession.of(table.frame, self.settings.group))
        )

    def worked_out(self, table: Table, from_time: Iterable[str], derivation: Derivation) -> Table:
        """The table with these calendar inputs, or the time itself, and then with these derived columns."""
        table, timing = replace(table, frame=table.frame.copy(deep=False), columns=dict(table.columns)), table.timing
        frame = rows = table.frame
        if timing and self.precedent and self.precedent.calendar_on_stamps:
            rows, timing = frame[[STAMP]], replace(timing, ends=False)
        for name in from_time:
            assert timing
            frame[name] = (
                calendar_input(name, rows, timing, self.settings.vacations) if calendar_name(name) else frame[STAMP]
            )
            table.columns[name] = Column(kind=column_kind(frame[name], None, None))
        for name, expression in derivation.expressions.items():
            frame[name] = derivation.values(name, frame)
            table.columns[name] = self._derived_column(name, expression, table)
        return table
