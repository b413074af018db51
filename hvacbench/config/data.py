"""The `data` section: which files to read and how to prepare them."""

import codecs
import datetime as dt
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from hvacbench.common import suggest
from hvacbench.config.section import AnyCase, Section, folded
from hvacbench.config.sources import (
    FileSource,
    Source,
    Sources,
    anchored_source,
    matching_files,
    patterns_of,
    sources_of,
)
from hvacbench.quantities import ROLES, Kind, Role

_STEP_UNITS = {
    "s": ("s", "sec", "secs", "second", "seconds", "secondly"),
    "min": ("m", "t", "min", "mins", "minute", "minutes"),
    "h": ("h", "hr", "hrs", "hour", "hours", "hourly"),
    "D": ("d", "day", "days", "daily"),
    "W": ("w", "week", "weeks", "weekly"),
    "month": ("me", "mo", "month", "months", "monthly"),
}
_KIND_WORDS = {
    "rate": ("mean", "average"),
    "amount": ("sum",),
    "total": ("running total", "running_total", "running-total", "cumulative", "counter"),
    "state": ("status", "hold"),
}


def _listed(value: Any) -> Any:
    """Let one item, or nothing, stand for a list."""
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


def _step(value: Any) -> str:
    """A length of time in one spelling, such as 15min, 1h, 1D, 1W or 1month."""
    text = re.sub(r"(?<![A-Za-z])MS?$", "month", str(value).strip())  # As in pandas, M is a month and m a minute.
    if match := re.fullmatch(r"(\d{0,5})\s*([a-z]+)", text.lower()):
        count = int(match[1] or 1)
        for unit, words in _STEP_UNITS.items():
            if match[2] in words and 0 < count <= (1000 if unit in ("D", "W", "month") else 99999):
                return f"{count}{unit}"
    raise ValueError(f'"{value}" is not a length of time. Write it like 15min, 1h, 1D, 1W or 1month.')


def _kind(value: Any) -> Any:
    word = folded(value)
    return next((kind for kind, words in _KIND_WORDS.items() if word in words), word)


def _moment(value: Any) -> str:
    """A month, a day or a moment on the local clock, as ISO text."""
    text = str(value).strip()
    try:
        moment = dt.datetime.fromisoformat(f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text)
    except ValueError:
        raise ValueError(f'"{text}" is not a date. Write it like 2020-01-31 or 2020-01-31 18:00.') from None
    if moment.tzinfo or not re.match(r"\d{4}-\d\d(-\d\d|$)", text):
        raise ValueError(f'write "{text}" like 2020-01-31 or 2020-01-31 18:00, on the local clock.')
    return text


def _zone(name: str) -> str:
    zones = {zone.lower(): zone for zone in available_timezones() - {"localtime"}}
    if name.strip().lower() in zones:
        return zones[name.strip().lower()]
    if re.fullmatch(r"(UTC|GMT)?[+-](0?\d|1[0-4])(:?[0-5]\d)?", name):
        return name
    raise ValueError(f'"{name}" is not a zone name like America/Chicago or UTC+08:00. {suggest(name, zones.values())}')


def _encoding(name: str) -> str:
    try:
        "".encode(codecs.lookup(name).name)
    except (LookupError, UnicodeError):
        raise ValueError(f'"{name}" is not an encoding. Usual ones are utf-8, cp1252, gb18030 and shift_jis.') from None
    return name


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Step = Annotated[str, BeforeValidator(_step)]
Moment = Annotated[str, BeforeValidator(_moment)]
Kinds = dict[str, Annotated[Kind, BeforeValidator(_kind)]]


class DateRange(Section):
    """From `first` to `last`, both included. Also written `[first, last]`, `{from, to}` or as a single date."""

    first: Moment
    last: Moment

    @model_validator(mode="before")
    @classmethod
    def _spellings(cls, value: Any) -> Any:
        if isinstance(value, dict):
            keys = {"from": "first", "start": "first", "to": "last", "end": "last"}
            return {keys.get(key, key): item for key, item in value.items()}
        items = _listed(value)
        if len(items) > len(cls.model_fields):
            raise ValueError(f"write [{', '.join(cls.model_fields)}].")
        return dict(zip(cls.model_fields, items * 2 if len(items) == 1 else items, strict=False))

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.last.replace("T", " ") < self.first.replace("T", " ")[: len(self.last)]:
            raise ValueError(f"{self.last} comes before {self.first}. Swap them.")
        return self


class Exclusion(DateRange):
    reason: str = Field(min_length=1)


class Resampling(Section):
    """Also written as the step alone: `resample: 15min`."""

    every: Step
    kinds: Kinds = Field(default_factory=dict)
    coverage: float | None = Field(None, ge=0, le=1)
    derive: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _spellings(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"every": value}
        return {"every" if key in ("step", "interval", "rule", "freq") else key: item for key, item in value.items()}


class LongLayout(Section):
    """The columns of a table that has one row per point and time."""

    point: str
    value: str


class FileSettings(Section):
    """How to read the files, which is all that `init` knows before it has drafted a config."""

    path: Sources
    sheet: str | None = None
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    header: int | None = Field(None, ge=0, le=1000)
    decimal: Literal[".", ","] | None = None
    missing: Names = ()
    sentinels: bool = True
    long: LongLayout | None = None
    time: str | tuple[str, ...] | None = None
    timezone: Annotated[str, AfterValidator(_zone)] | None = None
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, AnyCase] = None
    year: int | None = Field(None, ge=1900, le=2200)
    stamps: Literal["start", "end"] | None = None
    days: str | None = None
    hold: Step | None = None
    group: str | None = None

    @field_validator("time", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        items = _listed(value)
        if value is not None and not (items and all(isinstance(item, str | int) and item for item in items)):
            raise ValueError("give a name, or a list of names.")
        return tuple(map(str, items)) if len(items) > 1 else str(items[0]) if items else None

    @property
    def paths(self) -> tuple[Source, ...]:
        return _listed(self.path)

    @property
    def time_columns(self) -> tuple[str, ...]:
        return _listed(self.time)

    def _with_paths(self, paths: Sequence[Source]) -> Self:
        return self.model_copy(update={"path": paths[0] if len(paths) == 1 else tuple(paths)})

    def anchored(self, folder: Path | str) -> Self:
        """These settings with every path absolute, taking relative ones from `folder`."""
        return self._with_paths([anchored_source(Path(folder), path) for path in self.paths])

    def at(self, other: FileSource) -> Self:
        """These settings on another copy of the data: a frame, a file, a glob, or a folder with the same files."""
        elsewhere = self.model_copy(update={"path": sources_of(other)}).anchored(Path.cwd())
        if not isinstance(place := elsewhere.path, str) or not Path(place).is_dir():
            return elsewhere
        moved = [str(Path(place, pattern)) for pattern in patterns_of(self.paths)]
        return self._with_paths(moved if any(matching_files(pattern) for pattern in moved) else [place])


class DataSettings(FileSettings):
    target: str
    inputs: Names = Field(min_length=1)
    derive: dict[str, str] = Field(default_factory=dict)
    keep: Names = ()
    exclude: Annotated[tuple[Exclusion, ...], BeforeValidator(_listed)] = ()
    vacations: Annotated[tuple[DateRange, ...], BeforeValidator(_listed)] = ()
    resample: Resampling | None = None
    categorical: Names = ()
    units: dict[str, str] = Field(default_factory=dict)
    kinds: Kinds = Field(default_factory=dict)
    roles: dict[Role, str] = Field(default_factory=dict)
    simulated: bool = False

    @field_validator("roles", mode="before")
    @classmethod
    def _known_roles(cls, given: dict[Any, Any]) -> Any:
        roles = {folded(role): name for role, name in given.items()}
        for role in roles:
            if role not in ROLES:
                raise ValueError(f'unknown role "{role}". {suggest(role, ROLES)}')
        return roles

    @field_validator("derive", "units", "kinds", "roles", mode="before")
    @classmethod
    def _one_mapping(cls, value: Any) -> Any:
        """It may be left empty, or have a dash before each entry."""
        if not all(isinstance(item, dict) for item in _listed(value)):
            raise ValueError("write each entry as name: value.")
        entries = [entry for item in _listed(value) for entry in item.items()]
        if len(dict(entries)) < len(entries):
            raise ValueError("a name is given twice. Remove one.")
        return dict(entries)

    @field_validator("keep", mode="before")
    @classmethod
    def _conditions(cls, value: Any) -> Any:
        if any(isinstance(item, dict) for item in _listed(value)):
            raise ValueError("write each rule as a condition, such as chiller_on == 1.")
        return value

    @field_validator("vacations", mode="before")
    @classmethod
    def _no_bare_pair(cls, value: Any) -> Any:
        if len(items := _listed(value)) == 2 and all(isinstance(item, str | dt.date) for item in items):
            raise ValueError("write [[first, last]] for one range, or [[day], [day]] for two single days.")
        return value

    @property
    def declared_kinds(self) -> dict[str, Kind]:
        return self.kinds | (self.resample.kinds if self.resample else {})

    @model_validator(mode="after")
    def _distinct_roles(self) -> Self:
        if self.target in self.inputs:
            raise ValueError(f'"{self.target}" is both the target and an input. Remove it from inputs.')
        if len(set(self.inputs)) < len(self.inputs):
            repeated = next(name for name in self.inputs if self.inputs.count(name) > 1)
            raise ValueError(f'"{repeated}" is in inputs twice. Remove one.')
        if stray := [name for name in self.categorical if name not in self.inputs]:
            raise ValueError(f'"{stray[0]}" is in categorical but not in inputs. {suggest(stray[0], self.inputs)}')
        for role, name in self.roles.items():
            if name not in self.inputs:
                raise ValueError(f'"{name}" has the role {role}, but is not in inputs. {suggest(name, self.inputs)}')
            if list(self.roles.values()).count(name) > 1:
                raise ValueError(f'"{name}" has two roles. Keep one.')
        return self
