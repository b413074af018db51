"""Changing a saved model's inputs: what follows, and the effect by the log, by physics or by the model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

from hvacbench.arrays import FloatArray
from hvacbench.common import InputError, located, suggest
from hvacbench.dataset import Expression, parse_derived
from hvacbench.deployment.regimes import levelled
from hvacbench.experiment import STRETCHES, Physics, Response, learn_response, physics_of, standard_error
from hvacbench.models import PER_KELVIN
from hvacbench.reading import LARGEST, Headers
from hvacbench.storage import Card, SavedModel

LEVELS = np.array([0.5, 0.05, 0.95])
"""The estimate, and the ends of the band."""
PREDICTED = "<predicted>"
"""The column of each row's predicted target."""
MOST_KELVINS = 20
WIDER = 1.5
"""Than the prior of a fit. The band must span real machines, whose curves give from 0 to 5% a kelvin."""
MISFIT, MISFIT_OUTSIDE = 0.08, 0.5
"""The error of the response's shape, as a share of the effect: within the logged range, and beyond it."""
LEAST_ERROR_PER_KELVIN = 0.002
"""A load meter's error passes into the effect of a temperature that is reset with load."""
T_OVER_NORMAL = float(stdtrit(STRETCHES - 1, LEVELS[2]) / ndtri(LEVELS[2]))


@dataclass(frozen=True)
class Shift:
    """One input's part in a `WhatIf`.

    Attributes
    ----------
    column, delta, unit : the input, and its change in that unit
    fraction, lower, upper : new use over old, less 1, and its 90% band
    basis : what that rests on: the `log`, `physics`, or the `model` alone
    doubt : why the log cannot tell; empty if it can
    outside : the share of the rows that the change puts beyond the input's logged range
    follows : the inputs that change with it
    """

    column: str
    delta: float
    unit: str
    fraction: float
    lower: float
    upper: float
    basis: str
    doubt: str
    outside: float
    follows: tuple[str, ...]


def _derived(card: Card, physics: Physics) -> dict[str, Expression]:
    """The inputs that are worked out from other columns. The load is held, however it was found."""
    texts = {**card.data.derive, **(card.data.resample.derive if card.data.resample else {})}
    return {
        name: expression
        for name, expression in parse_derived(texts, "data.derive").items()
        if name not in (*expression.names, *card.levels, physics.roles.get("load")) and name in card.data.inputs
    }


def _named(shift: Mapping[str, float], card: Card, physics: Physics) -> dict[str, float]:
    """The shifts under the model's names, those of known sign last. A return that moves with its supply is dropped."""
    headers, deltas = Headers(card.data.inputs), dict[str, float]()
    if not shift:
        raise InputError("nothing is changed. Name an input and its change, as in chw_supply_c=1.")
    for written, delta in shift.items():
        if (at := headers.find(written)) is None:
            raise InputError(f'"{written}" is not an input of this model. {suggest(written, headers.names)}')
        if (name := headers.names[at]) in deltas:
            raise InputError(f'"{name}" is given twice. Keep one.')
        if name in card.levels:
            raise InputError(f'"{name}" is a category, and only numbers can be shifted. Name another input.')
        if not isinstance(delta, int | float | np.number) or not abs(delta) < LARGEST:
            raise InputError(f'the change of "{name}" should be a number under {LARGEST:g} in size.')
        if name in physics.signs and abs(delta) * physics.kelvins[name] > MOST_KELVINS:
            raise InputError(f'"{name}" would change by over {MOST_KELVINS} K. Give the change, not the new setting.')
        deltas[name] = float(delta)
    for back, supply in physics.returns.items():
        if back in deltas and deltas.pop(back) != deltas.get(supply):
            raise InputError(f'"{back}" follows "{supply}" at the same load. Shift that instead, or the load.')
    return dict(sorted(deltas.items(), key=lambda item: item[0] in physics.signs))


def _followers(name: str, physics: Physics, derived: Mapping[str, Expression]) -> list[str]:
    found = [back for back, supply in physics.returns.items() if name in (supply, physics.roles.get("load"))]
    for own, expression in derived.items():
        found += [own] * bool({name, *found} & set(expression.names) and own not in found)
    return found


def _shifted(
    rows: pd.DataFrame, name: str, delta: float, physics: Physics, derived: Mapping[str, Expression]
) -> pd.DataFrame:
    """A return keeps its distance from its supply, or widens it in step with the load."""
    after = rows.assign(**{name: rows[name] + delta})
    for own in _followers(name, physics, derived):
        if own in derived:
            values = derived[own].evaluate(after)
            after[own] = np.where(np.isfinite(values), values, rows[own])
        elif (supply := physics.returns[own]) == name:
            after[own] += delta * physics.kelvins.get(name, 1) / physics.kelvins.get(own, 1)
        elif physics.kelvins.get(own) == physics.kelvins.get(supply):
            after[own] += (rows[own] - rows[supply]) * (delta / rows[name].where(rows[name] > 0)).clip(-1, 1).fillna(0)
    return after


def _by_physics(logged: FloatArray | None, kelvins: float, misfit: float) -> FloatArray:
    """The LEVELS of the fraction, for so many kelvins more lift. The log, if it tells, is weighed against the prior."""
    slope, spread = PER_KELVIN[0], PER_KELVIN[1] * WIDER
    if logged is not None and kelvins:
        slopes = np.log1p(logged) / kelvins
        error = math.hypot(T_OVER_NORMAL * standard_error(slopes), LEAST_ERROR_PER_KELVIN)
        weight = spread**2 / (spread**2 + error**2)
        slope += weight * (slopes[0] - slope)
        spread = math.hypot(error * math.sqrt(weight), misfit * max(slope, PER_KELVIN[0]))
    score = max(slope / spread, -5)
    slopes = spread * (score - ndtri(ndtr(score) * (1 - LEVELS)))  # Of the normal curve's part above zero.
    return np.expm1(kelvins * slopes)


def _by_model(logged: FloatArray | None, modelled: float, misfit: float) -> FloatArray:
    """The model's own answer, as far as the log bears it out. The band holds both."""
    if logged is None:
        return modelled * np.array([1.0, -1.0, 3.0])
    reach = ndtri(LEVELS[2]) * math.hypot(T_OVER_NORMAL * standard_error(logged), misfit * logged[0])
    lower, upper = logged[0] - reach, logged[0] + reach
    return np.array([np.clip(modelled, lower, upper), min(lower, modelled), max(upper, modelled)])


def _numbers(model: SavedModel, rows: pd.DataFrame) -> dict[str, FloatArray]:
    return {name: rows[name].to_numpy(float) for name in model.card.data.inputs if name not in model.card.levels}


def _part(
    model: SavedModel, response: Response, name: str, delta: float, states: list[pd.DataFrame], weights: FloatArray
) -> tuple[FloatArray, str, float]:
    """The LEVELS of one shift, its basis, and the share of rows that it puts out of range."""
    (before, after), physics = states, response.physics
    seen = model.rows.inputs[:, model.card.data.inputs.index(name)]
    outside = float(1 - after[name].between(seen.min(), seen.max()).mean())
    power, misfit = before[PREDICTED].to_numpy(), MISFIT + MISFIT_OUTSIDE * outside
    logged = None
    if name not in response.doubts:
        logged = weights @ response.change(_numbers(model, before), _numbers(model, after), power) / (weights @ power)
    if name in physics.signs:
        levels = _by_physics(logged, physics.signs[name] * physics.kelvins[name] * delta, misfit)
        return levels, "physics" if logged is None else "log", outside
    modelled = weights @ after[PREDICTED].to_numpy() / (weights @ power) - 1
    if logged is None and delta and (abs(modelled) < 1e-12 or not np.ptp(seen)):
        raise InputError(
            f'--shift: neither the model nor the log shows the effect of "{name}", which {response.doubts[name]}. '
            "Fit on a log in which it was changed."
        )
    levels = _by_model(logged, modelled, misfit)
    return levels, "model" if logged is None else "log", outside


def effects_of(
    model: SavedModel, shift: Mapping[str, float], rows: pd.DataFrame, seconds: FloatArray, weights: FloatArray
) -> list[Shift]:
    """One after another, each from the rows as the earlier ones left them. `weights` turn the target into energy."""
    card, training, found = model.card, levelled(model.card, model.rows), []
    described = training.described(card)
    physics = physics_of(described, training.target)
    worked_out = _derived(card, physics)
    derived = {name: own for name, own in worked_out.items() if set(own.names) <= set(card.data.inputs)}
    with located("--shift"):
        deltas = _named(shift, card, physics)
    for name, delta in deltas.items():
        follows = _followers(name, physics, derived)
        response = learn_response(described, training.target, [name], {*follows} & {*derived}, groups=training.groups)
        if stuck := [own for own in worked_out if name in worked_out[own].names and own not in derived]:
            doubt = f'is part of "{stuck[0]}", an input that cannot be worked out again from the others'
            response = replace(response, doubts={name: doubt})
        after = _shifted(rows, name, delta, physics, derived)
        if name not in physics.signs:
            after[PREDICTED] = model.estimate(after, seconds)["predicted"]
        levels, basis, outside = _part(model, response, name, delta, [rows, after], weights)
        if not np.isfinite(levels).all():
            raise InputError(f'--shift: the model gives no usable number for this change of "{name}". Make it smaller.')
        fraction, *band = np.maximum(levels, -1 if training.target.min() >= 0 else -np.inf).tolist()
        doubt, unit = response.doubts.get(name, ""), card.units.get(name, "")
        found.append(Shift(name, delta, unit, fraction, min(band), max(band), basis, doubt, outside, tuple(follows)))
        rows = after
    return found


def combined(shifts: list[Shift]) -> tuple[float, float, float]:
    """The fraction of all the shifts together, and its band. Their errors are taken to be independent."""
    fractions, lowers, uppers = np.array([(own.fraction, own.lower, own.upper) for own in shifts]).T
    others = [np.delete(1 + fractions, at).prod() for at in range(len(shifts))]
    below, above = np.linalg.norm(np.array([fractions - lowers, uppers - fractions]) * others, axis=1).tolist()
    fraction = float((1 + fractions).prod() - 1)
    return fraction, fraction - below, fraction + above
