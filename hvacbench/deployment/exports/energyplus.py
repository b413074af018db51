"""A `doe2` model as EnergyPlus's Chiller:Electric:EIR, with its three curves."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hvacbench.common import InputError, printable
from hvacbench.models import MAX_PART_LOAD, Doe2Chiller
from hvacbench.plant import biquadratic
from hvacbench.storage import SavedModel

LONGEST_NAME = 60  # EnergyPlus allows 100 characters, and the nodes' names are longer than the chiller's.
USUAL_LOWER_LIMIT_C = 2.0
_TERMS = ("Constant", "x", "x**2", "y", "y**2", "x*y")


def _object(kind: str, fields: Mapping[str, Any]) -> str:
    values = [f"{value if isinstance(value, str) else float(value)}," for value in fields.values()]
    values[-1] = f"{values[-1][:-1]};"
    return "\n".join([f"{kind},", *(f"  {value:<26}  !- {name}" for name, value in zip(fields, values, strict=True))])


def _curve(kind: str, name: str, coefficients: Any, limits: Any) -> str:
    fields = {f"Coefficient{at + 1} {_TERMS[at]}": value for at, value in enumerate(coefficients)}
    for variable, (lowest, highest) in zip("xy", limits, strict=False):
        fields |= {f"Minimum Value of {variable}": lowest, f"Maximum Value of {variable}": highest}
    return _object(kind, {"Name": name} | fields)


def _highest_part_load(model: SavedModel) -> float:
    """EnergyPlus caps the cooling here. The fitted capacity is no rating, so the log may go above it."""
    chiller = model.predictor
    conditions, _, _ = chiller.sensors.running_rows(model.rows.features(model.coding).to_numpy(), model.rows.target)
    capft = biquadratic(chiller.capft, *map(np.clip, conditions[1:], *chiller.limits.T))
    seen = np.max(conditions.load / (chiller.capacity * capft), initial=1)
    return max(min(seen, MAX_PART_LOAD), chiller.min_unloading)


def chiller_notes(model: SavedModel) -> list[str]:
    """What the user must know to put the chiller into a building."""
    notes = [
        "Put the chiller on a plant loop by its node names, with a setpoint on its chilled water outlet.",
        f"EnergyPlus books all of {model.card.data.target} as the chiller's electricity. If that meter includes pumps "
        "or fans, do not model them again.",
    ]
    if not model.predictor.sensors.scales[1]:
        notes.append("The model has no chw_supply, so the curves do not respond to the chilled water's temperature.")
    return notes


def idf_bytes(model: SavedModel, notes: Sequence[str], closing: str) -> bytes:
    """The file's content, which ends with `closing`."""
    chiller: Doe2Chiller = model.predictor
    if not chiller.target_kw:
        raise InputError(
            "EnergyPlus needs a capacity in watts and a COP, but this doe2 model has no usable units of power for its "
            "load and its target. Give both in data.units, and fit it again.",
            "data.units",
        )
    stem = " ".join(re.findall(r"[A-Za-z0-9_.-]+", model.card.name))[:LONGEST_NAME]
    name, air_cooled = f"{stem} Chiller".strip(), chiller.sensors.air_cooled
    # A temperature that was not logged is a constant to the model, so its limits hold it there.
    logged, constants = chiller.sensors.scales[1:, None] != 0, chiller.sensors.offsets[1:, None]
    limits, most = np.where(logged, chiller.limits, constants), _highest_part_load(model)
    fields = {
        "Name": name,
        "Reference Capacity {W}": chiller.capacity * 1000,
        "Reference COP {W/W}": chiller.capacity / (chiller.power * chiller.target_kw),
        "Reference Leaving Chilled Water Temperature {C}": chiller.reference[0],
        "Reference Entering Condenser Fluid Temperature {C}": chiller.reference[1],
        "Reference Chilled Water Flow Rate {m3/s}": "Autosize",
        "Reference Condenser Fluid Flow Rate {m3/s}": "Autosize",
        "Cooling Capacity Function of Temperature Curve Name": f"{name} CAPFT",
        "Electric Input to Cooling Output Ratio Function of Temperature Curve Name": f"{name} EIRFT",
        "Electric Input to Cooling Output Ratio Function of Part Load Ratio Curve Name": f"{name} EIRFPLR",
        "Minimum Part Load Ratio": chiller.min_part_load,
        "Maximum Part Load Ratio": most,
        "Optimum Part Load Ratio": max(1, chiller.min_unloading),
        "Minimum Unloading Ratio": chiller.min_unloading,
        **{
            f"{side} {end} Node Name": f"{name} {side} {end}"
            for side in ("Chilled Water", "Condenser")
            for end in ("Inlet", "Outlet")
        },
        "Condenser Type": "AirCooled" if air_cooled else "WaterCooled",
        "Condenser Fan Power Ratio {W/W}": 0,
        "Fraction of Compressor Electric Consumption Rejected by Condenser": 1,
        "Leaving Chilled Water Lower Temperature Limit {C}": min(USUAL_LOWER_LIMIT_C, limits[0, 0]),
        # EnergyPlus reads CAPFT at the setpoint, so it agrees with the model only while the chiller holds that.
        "Chiller Flow Mode": "LeavingSetpointModulated",
    }
    comments = [line for note in notes for line in textwrap.wrap(printable(note), 116)]
    parts = [
        "\n".join(f"! {line}" for line in comments),
        _object("Chiller:Electric:EIR", fields),
        _curve("Curve:Biquadratic", f"{name} CAPFT", chiller.capft, limits),
        _curve("Curve:Biquadratic", f"{name} EIRFT", chiller.eirft, limits),
        _curve("Curve:Quadratic", f"{name} EIRFPLR", chiller.eirfplr, [(chiller.min_unloading, MAX_PART_LOAD)]),
        *[_object("OutdoorAir:Node", {"Name": f"{name} Condenser Inlet"})] * air_cooled,
        f"! {closing}",
    ]
    return "\n\n".join(parts).encode()
