"""The config's derived columns and filters, parsed, and the file columns that they need."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hvacbench.common import InputError, located
from hvacbench.config import DataSettings, Kind
from hvacbench.dataset.calendar import calendar_input, needs_year
from hvacbench.dataset.expressions import Expression, parse_derived
from hvacbench.dataset.kinds import guess_kind
from hvacbench.quantities import unit_in_name
from hvacbench.reading import LARGEST, STAMP, Request, Role, calendar_name, too_large


@dataclass(frozen=True)
class Stage:
    """Derived columns that are worked out together, each after those that it reads."""

    setting: str
    expressions: Mapping[str, Expression]

    @classmethod
    def parse(cls, texts: Mapping[str, str], setting: str) -> "Stage":
        return cls(setting, parse_derived(texts, setting))

    def sources(self, names: Mapping[str, str]) -> dict[str, str]:
        """The columns that must exist before this stage to give `names`, each with the setting that asks for it."""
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

    def only(self, names: Iterable[str], given: Collection[str] = ()) -> "Stage":
        """The part of this stage that `names` depend on, when the `given` columns need no working out."""
        needed = set(names)
        for name in reversed(list(self.expressions)):
            if name in needed and name not in given:
                needed.update(self.expressions[name].names)
        return Stage(self.setting, {n: e for n, e in self.expressions.items() if n in needed and n not in given})

    def apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy(deep=False)
        for name, expression in self.expressions.items():
            with located(f"{self.setting}.{name}"):
                values = np.broadcast_to(expression.evaluate(frame), len(frame))
                if values.dtype.kind == "f" and (row := too_large(values)) is not None:
                    raise InputError(
                        f"it comes to {values[row]:g}, which is over the limit of {LARGEST:g} in size. "
                        "Correct the expression, or bound it with clip()."
                    )
            frame[name] = values.copy()
        return frame


@dataclass(frozen=True)
class Recipe:
    settings: DataSettings
    extra: Sequence[str]
    before: Stage
    keep: Sequence[Expression]
    after: Stage
    """Worked out after resampling."""

    @classmethod
    def parse(cls, settings: DataSettings, extra: Sequence[str] = ()) -> "Recipe":
        with located("data.keep"):
            keep = [Expression(text) for text in settings.keep]
        later = settings.resample.derive if settings.resample else {}
        if settings.group in later:
            raise InputError(f'data.group: resampling needs "{settings.group}". Move it to data.derive.')
        before, after = Stage.parse(settings.derive, "data.derive"), Stage.parse(later, "data.resample.derive")
        return cls(settings, extra, before, keep, after)

    @property
    def derived(self) -> list[str]:
        return [*self.before.expressions, *self.after.expressions]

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
    def wanted(self) -> dict[str, str]:
        """The outputs, and any other column that is derived last."""
        return self.outputs | {name: "" for name in self.after.expressions if name not in self.outputs}

    def sources(self, names: Mapping[str, str]) -> dict[str, str]:
        return self.before.sources(self.after.sources(names))

    @cached_property
    def request(self) -> Request:
        settings, names = self.settings, self.sources(self.wanted)
        filtered = {name: "data.keep" for rule in self.keep for name in rule.names}
        computed = self.before.sources(filtered | dict.fromkeys(self.before.expressions, ""))
        names |= {name: setting for name, setting in computed.items() if name not in names}
        roles: dict[str, Role] = dict.fromkeys(settings.categorical, "category")
        if settings.group and settings.group not in {*settings.inputs, *computed}:
            roles[settings.group] = "label"
        timed = [f"data.{key}" for key in ("resample", "exclude", "hold", "timezone") if getattr(settings, key)]
        described = {"data.units": list(settings.units), "data.resample.kinds": list(settings.kinds)}
        unread = {name: key for key, own in described.items() for name in own if name not in [*names, *self.derived]}
        return Request(
            names, roles | {settings.target: "number"}, next(iter(timed), None), [settings.group], mentioned=unread
        )

    def kinds(self, frame: pd.DataFrame, names: Sequence[str], units: Mapping[str, str]) -> dict[str, Kind]:
        """A derived column with no unit in its name is an amount, or a running total, if all its sources are."""
        declared = self.settings.kinds

        def kind_of(name: str) -> Kind:
            is_category = name in self.settings.categorical
            return declared.get(name) or ("state" if is_category else guess_kind(name, frame[name], units.get(name)))

        kinds = {name: kind_of(name) for name in names}
        for name in (kinds.keys() & self.before.expressions.keys()) - declared.keys():
            inherited = {kind_of(source) for source in self.before.sources({name: ""})}
            if inherited in ({"amount"}, {"total"}) and not (units.get(name) or unit_in_name(name)):
                kinds[name] = inherited.pop()
        return kinds


def with_calendar(
    frame: pd.DataFrame, names: Iterable[str], settings: DataSettings, has_year: bool, period: int | str | None = None
) -> pd.DataFrame:
    """The frame with those of `names` that come from its stamps: calendar inputs, and the time column itself."""
    columns = {}
    for name in names:
        if not calendar_name(name):
            columns[name] = frame[STAMP]
        elif needs_year(name) and not has_year:
            raise InputError(f'data.year: "{name}" depends on the year, which the stamps do not give. Set data.year.')
        else:
            columns[name] = calendar_input(name, frame[STAMP], settings.vacations, period)
    return frame.assign(**columns)
