"""COP or kW/ton in each running row, beside its load and its lift."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.dataset import Dataset, running_rows
from hvacbench.quantities import condenser_role, convert, convertible, known_unit, measured_by

TONS = ("ton", "RT", "ton-h")
"""Only a cooling load is counted in these."""


@dataclass(frozen=True)
class Efficiency:
    """How efficiently the plant ran.

    Attributes
    ----------
    measure : kW/ton if the load is in tons, and else COP
    rows : `machine`, `load` [its own unit] and `efficiency` of each running row; `time` and `lift`, if they are known
    load : the load's column
    lift, lift_unit : what `lift` holds, in words, and its unit; empty if there is none
    """

    measure: str
    rows: pd.DataFrame
    load: str
    lift: str
    lift_unit: str

    def overall(self, by: list[str | pd.Series]) -> pd.Series:
        """Total cooling over total power, or the reverse, for each group of rows."""
        rows, is_cop = self.rows, self.measure == "COP"
        power = rows["load"] / rows["efficiency"] if is_cop else rows["load"] * rows["efficiency"]
        sums = rows.assign(power=power).groupby(by)[["load", "power"]].sum()
        return sums["load"] / sums["power"] if is_cop else sums["power"] / sums["load"]


def running_by(machines: pd.Series | None, use: FloatArray) -> BoolArray:
    """The rows in which their own machine is on."""
    if machines is None:
        return running_rows(use)
    running = np.zeros(len(use), bool)
    for own in machines.groupby(machines).indices.values():
        running[own] = running_rows(use[own])
    return running


def _load_column(dataset: Dataset) -> str | None:
    in_tons = [name for name in dataset.settings.inputs if known_unit(dataset.units.get(name, "")) in TONS]
    return dataset.settings.roles.get("load") or (in_tons[0] if len(in_tons) == 1 else None)


def _lift(dataset: Dataset) -> tuple[FloatArray | None, str, str]:
    """What cools the condenser less the chilled water's supply, or the former alone if the latter is not logged."""
    roles = dataset.settings.roles
    if (condenser := condenser_role(roles)) is None:
        return None, "", ""
    scales, hot = dataset.described.conversions(), dataset.table[roles[condenser]].to_numpy()
    is_fahrenheit = scales[condenser][0] < 0.9
    words = "Entering condenser water" if condenser == "cw_supply" else "Outdoor air"
    if "chw_supply" not in roles:
        return hot, words, "°F" if is_fahrenheit else "K" if scales[condenser][1] < -200 else "°C"
    cold_c = np.polyval(scales["chw_supply"], dataset.table[roles["chw_supply"]].to_numpy())
    lift = hot - (cold_c - scales[condenser][1]) / scales[condenser][0]
    return lift, f"Lift: {words.lower()} less chilled water", "°F" if is_fahrenheit else "K"


def efficiency_of(dataset: Dataset, machines: pd.Series | None) -> Efficiency | str:
    """The efficiency, or a sentence on why there is none. No unit is guessed."""
    if (name := _load_column(dataset)) is None:
        return "There is no COP or kW/ton, because no input is known to be the cooling load. Name it in data.roles."
    target = dataset.settings.target
    load_unit, unit = (dataset.units.get(column, "") for column in (name, target))
    if measured_by(unit) not in ("power", "energy") or not convertible(unit, load_unit):
        return (
            f'There is no COP or kW/ton, because "{name}" and "{target}" are not known to be both powers or both '
            "energies. Give their units in data.units."
        )
    load, use = dataset.table[name].to_numpy(), dataset.target.to_numpy()
    running, in_tons = running_by(machines, use) & running_by(machines, load), known_unit(load_unit) in TONS
    if not running.any():
        return f'There is no COP or kW/ton, because "{name}" and "{target}" are never both above zero.'
    lift, *lift_words = _lift(dataset)
    columns = {"machine": "" if machines is None else machines, "time": dataset.time, "load": load, "lift": lift}
    rows = pd.DataFrame({key: column for key, column in columns.items() if column is not None})[running]
    use = convert(use[running], unit, ("kW" if measured_by(unit) == "power" else "kWh") if in_tons else load_unit)
    rows["efficiency"] = use / load[running] if in_tons else load[running] / use
    return Efficiency("kW/ton" if in_tons else "COP", rows, name, *lift_words)
