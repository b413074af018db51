"""How the target responds when some inputs are changed, and whether the log can tell. docs/what-if.md has the method.

A model that predicts well may have cause and effect backwards, so the response is learned apart from any model.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from hvacbench.analysis import sampled
from hvacbench.arrays import FloatArray, IntArray
from hvacbench.dataset import Described, known_roles, off_limit, temperature_scales
from hvacbench.experiment.surface import STRETCHES, Curve, drift_terms, fits_by_stretch, standard_error, unexplained
from hvacbench.quantities import Role, condenser_role, convert, measured_by
from hvacbench.reading import name_words

Columns = Mapping[str, FloatArray]

FEW_ROWS = "has too few rows to show its effect"
CONSTANT = "never changed"
SCATTERS = "only scatters around one setting"
FOLLOWS = "only moves with the other inputs"
DRIFTS = "only drifts over the log, as fouling would"
BACKWARDS = "goes with the power in a way that physics rules out"

MOST_CELLS, MOST_ROWS = 4_000_000, 15_000
MOST_GROUPS = 12
"""Up to so many groups, such as machines, each get a level of their own."""
CONDITION_KNOTS, MOVED_KNOTS = 6, 4
OWN_SHARE = 0.05
"""Of an input's variance, what the other inputs and the drift must leave for it to have moved on its own."""
PEAKED = 2.3
"""Kurtosis less squared skewness: 1 for two settings, 1.8 for any setting in a range, and 3 for normal scatter."""
PERSISTENT = 0.5
"""The correlation of neighbouring rows above which a reading stays where it is put."""
WANDER, JITTER = (0.5, 0.01), (1.0, 0.1)
"""The most that a held reading scatters, slowly or from row to row: in kelvin, or else as a share of its level."""
EFFICIENCIES = {"cop", "eer", "efficiency"}


@dataclass(frozen=True)
class Physics:
    """What is known of a plant before any fit.

    Attributes
    ----------
    roles : the input that plays each role, declared or recognised
    kelvins : the size of one unit of each temperature [K]
    signs : 1 for the temperature that raises a chiller's power, and -1 for the one that lowers it
    """

    roles: dict[Role, str]
    kelvins: dict[str, float]
    signs: dict[str, int]

    @property
    def returns(self) -> dict[str, str]:
        """Each return temperature, with the supply that it follows."""
        loops: list[tuple[Role, Role]] = [("chw_return", "chw_supply"), ("cw_return", "cw_supply")]
        return {self.roles[back]: self.roles[out] for back, out in loops if {back, out} <= self.roles.keys()}


def physics_of(described: Described, target: FloatArray) -> Physics:
    """Signs are known only where the target can be a chiller's power, and an input holds its load."""
    roles, units, name = known_roles(described, target), described.units, described.settings.target
    scales = {column: unit for column, unit in units.items() if measured_by(unit) == "temperature"}
    scales |= {
        roles[role]: own[0] for role, own in temperature_scales(roles, units, described.inputs).items() if len(own) == 1
    }
    kelvins = {column: float(convert(np.ones(1), unit, "°C", difference=True)[0]) for column, unit in scales.items()}
    is_power = measured_by(units.get(name)) in ("", "power", "energy") and not name_words(name) & EFFICIENCIES
    has_load = "load" in roles or {"chw_supply", "chw_return"} <= roles.keys()
    signs = {"chw_supply": -1, condenser_role(roles): 1} if is_power and has_load else {}
    return Physics(
        roles, kelvins, {own: signs[role] for role, own in roles.items() if role in signs and own in kelvins}
    )


@dataclass(frozen=True, eq=False)
class Response:
    """The target's response to the inputs that are moved, with all others held.

    Attributes
    ----------
    physics : what was known beforehand
    doubts : for each moved input whose effect the log cannot tell, why not. Changing it changes nothing here
    curves : of the other moved inputs
    partners : the conditions with which their effects may vary
    fits : the coefficients of `terms`, from all rows and then without each stretch
    relative : whether effects are shares of the target, or else amounts
    """

    physics: Physics
    doubts: dict[str, str]
    curves: dict[str, Curve]
    partners: dict[str, Curve]
    fits: FloatArray
    relative: bool

    def _moved_terms(self, columns: Columns) -> FloatArray:
        """The line of each moved input, then their bends, then the products of their lines."""
        shapes = [curve.terms(columns[name]) for name, curve in self.curves.items()]
        lines, bends = [shape[:, :1] for shape in shapes], [shape[:, 1:] for shape in shapes]
        return np.hstack([*lines, *bends, *(one * other for one, other in combinations(lines, 2))])

    def terms(self, columns: Columns, before: Columns | None = None) -> FloatArray:
        """Or their change since `before`, where the partners were the same. A fit may do without all but the lines."""
        own, count = self._moved_terms(columns) - (self._moved_terms(before) if before else 0), len(self.curves)
        lines, shapes = own[:, :count], own[:, : own.shape[1] - comb(count, 2)]
        partners = (np.clip(curve.line(columns[name]), -2, 2)[:, None] for name, curve in self.partners.items())
        return np.hstack([own, *(term for one in partners for term in (shapes * one, lines * one**2))])

    def change(self, before: Columns, after: Columns, power: FloatArray) -> FloatArray:
        """The change in each row's `power`, by each of the fits [the target's unit]."""
        if not self.curves:
            return np.zeros((len(power), STRETCHES + 1))
        effects = self.terms(after, before) @ self.fits
        return power[:, None] * np.expm1(np.minimum(effects, 5)) if self.relative else effects


def _scatters(own: FloatArray, limits: tuple[float, float], is_timed: bool) -> bool:
    """Whether this movement is small, and bell-shaped as errors are. Settings are flat, or come in steps."""
    own = np.clip(own, *np.quantile(own, [0.002, 0.998]))
    standard = (own - own.mean()) / (own.std() or 1)
    jitters = is_timed and np.mean(standard[1:] * standard[:-1]) < PERSISTENT
    return bool(own.std() < limits[int(jitters)] and np.mean(standard**4) - np.mean(standard**3) ** 2 > PEAKED)


def _doubt(name: str, values: FloatArray, held: FloatArray, drift: FloatArray, physics: Physics, is_timed: bool) -> str:
    """Why this input's movement is no evidence of its effect; empty if it is. `held` are the conditions' terms."""
    if not np.ptp(values):
        return CONSTANT
    if len(values) < max(2 * STRETCHES, 2 * held.shape[1]):
        return FEW_ROWS
    level, values = abs(float(np.median(values))), values - values.mean()
    kelvins = physics.kelvins.get(name)
    wander, jitter = (kelvin / kelvins if kelvins else share * level for kelvin, share in (WANDER, JITTER))
    own, steady = unexplained(values, held), unexplained(values, np.hstack([held, drift]))
    if own.var() < OWN_SHARE * values.var():
        return FOLLOWS
    if steady.var() < OWN_SHARE * own.var():
        return DRIFTS
    if name in (physics.roles.get("load"), physics.roles.get("outdoor")):  # These have no setting to scatter around.
        return ""
    if _scatters(own, (wander, jitter), is_timed):
        return SCATTERS
    return DRIFTS if _scatters(steady, (wander / 2, jitter), is_timed) else ""


def _held_terms(held: pd.DataFrame, lead: str | None) -> FloatArray:
    """A curve in each number, its product with the leading one, and a level for each category."""
    terms: list[FloatArray] = [np.ones((len(held), 1))]
    leading = Curve.of(held[lead].to_numpy(), 2).line(held[lead].to_numpy())[:, None] if lead else None
    for name, column in held.items():
        if column.dtype.kind != "f":
            terms.append(pd.get_dummies(column, drop_first=True).to_numpy(float))
            continue
        terms.append(shape := Curve.of(column.to_numpy(), CONDITION_KNOTS).terms(column.to_numpy()))
        if leading is not None and name != lead:
            terms.append(shape[:, :1] * leading)
    return np.hstack(terms)


def _conditions(described: Described, physics: Physics, left_out: Collection[str]) -> pd.DataFrame:
    """Return temperatures follow, so they are not held. Without a load, the chilled water's rise stands for it."""
    inputs = described.inputs
    held = inputs[[name for name in described.settings.inputs if name not in {*left_out, *physics.returns}]]
    back = physics.roles.get("chw_return")
    if back in physics.returns and back not in left_out and "load" not in physics.roles:
        supply = physics.returns[back]
        return held.assign(
            **{back: inputs[back] * physics.kelvins.get(back, 1) - inputs[supply] * physics.kelvins.get(supply, 1)}
        )
    return held


def _evidence(described: Described, target: FloatArray, physics: Physics) -> tuple[IntArray, bool]:
    """The rows to learn from, and whether effects are relative, as they are unless the meter often reads zero."""
    running = target > off_limit(target)
    relative = bool(running.any() and (physics.signs or running.mean() > 0.95))
    rows = np.flatnonzero(running | (not relative))
    width = sum(
        described.inputs[name].nunique() if name in described.categories else CONDITION_KNOTS
        for name in described.settings.inputs
    )
    most = int(np.clip(MOST_CELLS // width, 10 * width, max(MOST_ROWS, 10 * width)))
    return sampled(rows, most, 0), relative


def learn_response(
    described: Described,
    target: FloatArray,
    moved: Sequence[str],
    following: Collection[str] = (),
    alongside: Sequence[str] = (),
    groups: IntArray | None = None,
) -> Response:
    """Learn what changing some inputs does, at like conditions and allowing for drift.

    Parameters
    ----------
    described, target : the logged rows, in time order within each group
    moved : the numeric inputs that are to change
    following : inputs that change with them by a rule, and so are not held. Return temperatures never are
    alongside : held inputs with which the effects may vary, besides the load
    groups : each row's group, as a number

    Returns
    -------
    Response
    """
    physics = physics_of(described, target)
    rows, relative = _evidence(described, target, physics)
    y = np.log(target[rows]) if relative else target[rows]
    held = _conditions(described, physics, {*moved, *following}).iloc[rows]
    if groups is not None and len(np.unique(groups)) <= MOST_GROUPS:
        held = held.assign(**{"<group>": pd.Categorical(groups[rows])})
    numbers = held.select_dtypes(float).loc[:, lambda frame: frame.std() > 0]
    with np.errstate(all="ignore"):
        closest = numbers.corrwith(pd.Series(y, held.index)).abs().fillna(0).nlargest(1).index
    lead = next((name for name in (physics.roles.get("load"), *closest) if name in numbers), None)

    is_timed = described.seconds is not None
    order = np.argsort(rows if described.seconds is None else described.seconds[rows], kind="stable")
    terms, drift = _held_terms(held, lead), drift_terms(np.argsort(order) / max(len(rows) - 1, 1))
    kinds = [name for name in alongside if name in described.categories]
    levels = {
        f"{name}={level}": (held[name] == level).to_numpy(float) for name in kinds for level in held[name].unique()
    }
    columns = {str(name): values.to_numpy(float) for name, values in numbers.items()} | levels
    columns |= {name: described.inputs[name].to_numpy(float)[rows] for name in moved}
    partners = [name for name in (lead, *alongside) if name and name in numbers and name not in physics.returns]
    doubts = {name: _doubt(name, columns[name], terms, drift, physics, is_timed) for name in moved}

    def fitted() -> Response:
        curves = {name: Curve.of(columns[name], MOVED_KNOTS) for name in moved if not doubts[name]}
        beside = {str(name): Curve.of(columns[name], 2) for name in (*partners, *levels)}
        reasons = {name: doubt for name, doubt in doubts.items() if doubt}
        response = Response(physics, reasons, curves, beside, np.empty(0), relative)
        if not curves:
            return response
        own = response.terms(columns)
        doubted = [Curve.of(columns[name], 2).terms(columns[name]) for name in reasons]
        design, count = np.hstack([own, terms, drift, *doubted])[order], own.shape[1]
        fits = fits_by_stretch(design, (y - y.mean())[order], slice(len(curves), count), relative)
        return replace(response, fits=fits[:count])

    response = fitted()
    backwards = [name for name in physics.signs if name in response.curves and _is_backwards(response, name, columns)]
    doubts |= dict.fromkeys(backwards, BACKWARDS)
    return fitted() if backwards else response


def _is_backwards(response: Response, name: str, columns: Columns) -> bool:
    """Whether the log shows the wrong sign, by over two standard errors. Then something unlogged moves both."""
    nudged = {**columns, name: columns[name] + response.physics.signs[name] * response.curves[name].spread / 10}
    rise = response.change(columns, nudged, np.ones(len(columns[name]))).mean(axis=0)
    return bool(rise[0] < -2 * standard_error(rise))
