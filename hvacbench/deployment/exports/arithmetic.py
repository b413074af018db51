"""From a model's inputs to its prediction, as terms."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from hvacbench.arrays import FloatArray
from hvacbench.deployment.exports.terms import Term, category_input, largest, leaf_sum, number_input, parameter, step
from hvacbench.models import (
    CURVE_TERMS,
    MAX_PART_LOAD,
    RANK_SHARE,
    Blend,
    Committee,
    Conditions,
    Doe2Chiller,
    Forecast,
    GordonNgChiller,
    Perceptron,
    PhysicalBlend,
    Plane,
    Process,
    gordon_ng_kw,
    matern,
)
from hvacbench.network import forward
from hvacbench.plant import biquadratic
from hvacbench.storage import SavedModel


def _plane(plane: Plane, x: Any, columns: Sequence[str]) -> Any:
    return x @ parameter(plane.coefficients, "coefficient", columns=columns) + parameter(plane.intercept, "intercept")


def _network(network: Perceptron, x: Any, columns: Sequence[str]) -> Any:
    inputs, target = network.input_scaling, network.target_scaling
    units = [f"hidden unit {number + 1}" for number in range(len(network.hidden_biases))]
    origins = parameter(inputs.origin, "input origin", columns=columns)
    gains = parameter(1 / np.where(inputs.unit, inputs.unit, np.inf), "input gain", columns=columns)
    scaled = step((x - origins) * gains, *(f"scaled {column}" for column in columns))
    sums = scaled @ parameter(network.input_weights, *(f"weight into {unit}" for unit in units), columns=columns)
    sums += parameter(network.hidden_biases, "hidden bias", columns=units)
    hidden = step(np.tanh(sums) if network.activation == "tanh" else 0.5 + 0.5 * np.tanh(sums / 2), *units)
    output = hidden @ parameter(network.output_weights, "output weight", columns=units)
    output += parameter(network.output_bias, "output bias")
    if network.skip_weights.any():
        output += scaled @ parameter(network.skip_weights, "direct weight", columns=columns)
    return parameter(target.origin, "target origin") + output * parameter(target.unit, "target scale")


def _conditions(chiller: GordonNgChiller | Doe2Chiller, x: Any, load_unit: str) -> Conditions:
    condenser = "outdoor air" if chiller.sensors.air_cooled else "condenser water"
    return Conditions(
        *map(step, chiller.sensors.read(x), [f"load [{load_unit}]", "chilled water [°C]", f"{condenser} [°C]"])
    )


def _gordon_ng(chiller: GordonNgChiller, x: Any, columns: Sequence[str]) -> Any:
    unit = "kW" if chiller.units_known else "load units"
    conditions = _conditions(chiller, x, unit)
    losses = [parameter(loss.value, f"{loss.name} [{loss.unit}]") for loss in chiller.physical_parameters()]
    power = step(gordon_ng_kw(conditions, *losses), f"power while running [{unit}]")
    if chiller.cycles_below > 0:
        least = parameter(chiller.cycles_below, f"cycles below [{unit}]")
        power *= step(np.minimum(conditions.load / least, 1), "share of time running")
    return power / parameter(chiller.target_kw, f"{unit} per unit of the target")


def _doe2(chiller: Doe2Chiller, x: Any, columns: Sequence[str]) -> Any:
    unit = "kW" if chiller.target_kw else "load units"
    load, *temperatures = _conditions(chiller, x, unit)
    held = [
        step(
            np.clip(values, *parameter(limits, f"limits of {name} [°C]", columns=["lowest", "highest"]).T),
            f"{name} [°C]",
        )
        for name, values, limits in zip("xy", temperatures, chiller.limits, strict=True)
    ]
    capft, eirft = (
        step(biquadratic(parameter(curve, name, columns=CURVE_TERMS).T, *held), name)
        for name, curve in [("CAPFT", chiller.capft), ("EIRFT", chiller.eirft)]
    )
    part_load = step(load / parameter(chiller.capacity, f"reference capacity [{unit}]") / capft, "part load")
    least = parameter(chiller.min_unloading, "minimum unloading ratio")
    ratio = step(np.clip(part_load, least, MAX_PART_LOAD), "unloading ratio")
    constant, linear, square = parameter(chiller.eirfplr, "EIRFPLR", columns=["constant", "ratio", "ratio²"]).T
    eirfplr = step(constant + linear * ratio + square * ratio**2, "EIRFPLR")
    running = np.minimum(part_load / parameter(chiller.min_part_load, "minimum part load"), 1)
    power = parameter(chiller.power, "reference power [target units]")
    return power * capft * eirft * eirfplr * step(running, "share of time running")


def _interpolated(values: Any, knots: FloatArray, heights: FloatArray) -> Any:
    """As np.interp: a sum of ramps, one from each knot to the next."""
    knots, firsts = np.unique(knots, return_index=True)
    if len(knots) == 1:
        return heights[0]
    gaps = np.diff(knots)
    return heights[0] + np.clip(values - knots[:-1], 0, gaps) @ (np.diff(heights[firsts]) / gaps)


def _process(process: Process, views: Any) -> Any:
    z = views[0]
    spaced = [
        (1 - RANK_SHARE) * values + RANK_SHARE * _interpolated(values, knots, ranks)
        for values, knots, ranks in zip(z.T, process.knots, process.ranks, strict=True)
    ]
    ones, anchors = np.ones(process.inputs), process.anchors
    curves = np.column_stack(list(map(_interpolated, spaced, process.grids, process.curves))) @ ones
    places = np.column_stack(spaced) * process.stretch
    squares = np.square(places) @ ones - places @ (2 * anchors.T) + np.square(anchors) @ ones
    return process.constant + z @ process.plane + matern(np.sqrt(np.maximum(squares, 0))) @ process.heights + curves


def _committee(committee: Committee, views: Any) -> Any:
    members = [forward(committee.layout.split(own), "tanh", views[at % 2]) for at, own in enumerate(committee.vectors)]
    quarter = len(members) // 4
    middle = largest(np.column_stack(members), len(members) - quarter)[:, quarter:]
    return middle @ np.full(middle.width, 1 / middle.width)


class _BlendOfTerms(Blend):
    """Only the members need other arithmetic. The rest of an ensemble's own code runs on terms as it is."""

    def __post_init__(self) -> None:
        """The members are stand-ins, which a blend's checks would refuse."""

    @classmethod
    def of(cls, blend: Blend) -> Blend:
        smooth: Any = _process if isinstance(blend.smooth, Process) else _committee
        members: dict[str, Any] = {
            "smooth": SimpleNamespace(predict=partial(smooth, blend.smooth)),
            "trees": blend.trees and SimpleNamespace(predict=partial(leaf_sum, forest=blend.trees)),
        }
        return cls(**vars(blend) | members)

    def learned(self, x: Any) -> Any:
        return self.learned_at_once(x)


def _blend(blend: Blend, x: Any, columns: Sequence[str]) -> Any:
    return _BlendOfTerms.of(blend).predict(x)


def _physical_blend(blend: PhysicalBlend, x: Any, columns: Sequence[str]) -> Any:
    return replace(blend, plain=_BlendOfTerms.of(blend.plain), ratio=_BlendOfTerms.of(blend.ratio)).predict(x)


_Arithmetic = Callable[[Any, Any, Sequence[str]], Any]
FORMULAS: dict[type, _Arithmetic] = {
    Plane: _plane,
    Perceptron: _network,
    GordonNgChiller: _gordon_ng,
    Doe2Chiller: _doe2,
}
"""The predictors whose every step a spreadsheet can do."""
ARITHMETIC: dict[type, _Arithmetic] = FORMULAS | {Blend: _blend, PhysicalBlend: _physical_blend}


def _predicted(predictor: Any, x: Any, columns: Sequence[str]) -> Any:
    if not isinstance(predictor, Forecast):
        return ARITHMETIC[type(predictor)](predictor, x, columns)

    def departure(relative: Any) -> Any:
        names = [f"{column} (as the model sees it)" for column in columns[: relative.width]]
        return _predicted(predictor.model, step(relative, *names), columns[: relative.width])

    return replace(predictor, model=SimpleNamespace(predict=departure)).predict(x)


def traced(model: SavedModel) -> tuple[Term, Term]:
    """The columns that the predictor sees, and the prediction of `SavedModel.estimate` for rows without a time."""
    coding, columns = model.coding, list(model.coding.sources)
    levels = coding.levels
    x: Any = np.column_stack(
        [category_input(name, levels[name]) if name in levels else number_input(name) for name in coding.inputs]
    )
    if levels:
        x = step(x, *(f"{column} (as a number)" for column in columns))
    predicted: Any = model.rows.floored(_predicted(model.predictor, x, columns))
    return x, predicted
