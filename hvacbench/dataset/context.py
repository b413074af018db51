"""What models are told about a table: its roles in kW and °C, its meters and its times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hvacbench.arrays import IntArray
from hvacbench.common import InputError, listed
from hvacbench.config import DataSettings
from hvacbench.models import Context, Sensor
from hvacbench.quantities import Role, convert, convertible, known_unit, measured_by, possible_scales

PANEL_SHARE = 0.1
"""Where more rows than this share their time, a category among the inputs may tell the meters apart."""


def _kilowatts(unit: str | None, step_seconds: float | None) -> float | None:
    """The power that one of this unit stands for. An energy is spread over the time step."""
    to, per = ("kWh", step_seconds and 3600 / step_seconds) if measured_by(unit) == "energy" else ("kW", 1.0)
    if not (unit and per and known_unit(unit) and (known_unit(unit) == to or convertible(unit, to))):
        return None
    return float(convert(np.ones(1), unit, to)[0]) * per


def temperature_scales(
    roles: Mapping[Role, str], units: Mapping[str, str], table: pd.DataFrame
) -> dict[Role, list[str]]:
    """For each temperature, its stated unit, or else every scale that its values allow.

    Air that could be in either scale is in °C if the water is: in °F it would be too cold to call for cooling.
    """
    scales: dict[Role, list[str]] = {
        role: [units[name]] if known_unit(units.get(name, "")) else possible_scales(role, table[name].to_numpy())
        for role, name in roles.items()
        if role != "load"
    }
    if "°C" in scales.get("outdoor", ()) and any(own == ["°C"] for own in scales.values()):
        scales["outdoor"] = ["°C"]
    return scales


@dataclass(frozen=True)
class Described:
    """Prepared rows, whether just read or kept in a model file.

    Attributes
    ----------
    settings, units : the config's `data` section, and the unit of each column that has one
    inputs : one column for each input
    categories : the inputs that are categories
    seconds, step_seconds : each row's Unix time, and the usual time from one row to the next; None without time
    history : whether the inputs end with those of a forecast
    """

    settings: DataSettings
    units: Mapping[str, str]
    inputs: pd.DataFrame
    categories: Sequence[str]
    seconds: IntArray | None
    step_seconds: float | None
    history: bool = False

    def conversions(self) -> dict[Role, tuple[float, float]]:
        """The scale and the offset that bring each role to kW or °C. A load of unknown unit is left as it is."""
        roles, found = self.settings.roles, dict[Role, tuple[float, float]]()
        for role, name in roles.items():
            unit = self.units.get(name)
            if name in self.categories:
                raise InputError(f'data.roles.{role}: "{name}" is a category. Name a column of numbers.', "data.roles")
            if measured_by(unit) and (measured_by(unit) == "temperature") == (role == "load"):
                raise InputError(
                    f'data.roles.{role}: "{name}" is in {unit}, which is no unit of '
                    f"{'load' if role == 'load' else 'temperature'}. Name another column, or correct data.units.",
                    "data.roles",
                )
        if "load" in roles:
            found["load"] = _kilowatts(self.units.get(roles["load"]), self.step_seconds) or 1.0, 0.0
        for role, scales in temperature_scales(roles, self.units, self.inputs).items():
            if len(scales) != 1:
                doubt = f"could be in {listed(scales).replace(' and ', ' or ')}" if scales else "fit no usual scale"
                raise InputError(
                    f'data.units: "{roles[role]}" is the {role} temperature, but has no known unit, and its values '
                    f"{doubt}. Give its unit, as in `units: {{{roles[role]}: °F}}`.",
                    "data.units",
                )
            zero, one = convert(np.array([0.0, 1.0]), scales[0], "°C").tolist()
            found[role] = one - zero, zero
        return found

    def meter(self) -> str | None:
        """The input that names each row's meter: the group, or else the category that parts rows of one time."""
        if self.settings.group in self.categories:
            return self.settings.group
        if self.seconds is None or not self.categories or pd.Series(self.seconds).duplicated().mean() <= PANEL_SHARE:
            return None
        shared = {
            name: pd.DataFrame({"time": self.seconds, "level": self.inputs[name].array}).duplicated().mean()
            for name in self.categories
        }
        return min((name for name in shared if shared[name] <= PANEL_SHARE), key=shared.__getitem__, default=None)

    def context(self, columns: Sequence[str]) -> Context:
        """For a model that sees these columns: all of the coded inputs, or some of them."""
        names, place, meter = self.settings.roles, {name: at for at, name in enumerate(columns)}, self.meter()
        roles: dict[str, Sensor] = {
            role: Sensor(place[names[role]], *to) for role, to in self.conversions().items() if names[role] in place
        }
        target_kw = None
        if "load" in names and _kilowatts(self.units.get(names["load"]), self.step_seconds):
            target_kw = _kilowatts(self.units.get(self.settings.target), self.step_seconds)
        meters = tuple(at for name, at in place.items() if meter and name.startswith(f"{meter}="))
        return Context(roles, target_kw, meters, None if self.seconds is None else self.seconds * 1.0, self.history)
