"""Inputs that give the target away: a model that uses them scores well and is of no use."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray
from hvacbench.quantities import adds_up, known_unit, measured_by
from hvacbench.reading import name_key, name_words

SAMPLE_ROWS = 2000
MAX_COMPARED = 60
EXACT = 0.01
"""A relation is exact when it leaves this share of the target's spread, which allows for rounding."""
ROUNDED = 0.05
"""The same for shares, which are written with fewer digits."""
_EFFICIENCY_WORDS = {"cop", "eer", "scop", "seer", "iplv", "efficiency", "eui", "能效比"}
_EFFICIENCY_KEYS = ("kwton", "kwperton", "kwrt", "kwperrt", "kwtr")
_POWER_WORDS = {"power", "pow", "pwr", "kw", "demand", "功率"}
_NOT_PARTS = {"load", "cooling", "heating", "heat", "thermal", "capacity", "rated", "solar", "setpoint", "sp", "q"}
EARLIER_WORDS = {"lag", "lagged", "prev", "previous", "last", "prior", "yesterday", "baseline", "ago"}
_DAY_WORDS = {"day", "daily"}
_USE_WORDS = {"use", "usage", "consumption", "energy", "kwh", "therms"}
_COST_WORDS = {"cost", "charge", "charges"}
_ELECTRIC_POWER = ("W", "kW", "MW")
_PART = "it is in the same unit and never larger, so it looks like a part of the target"
_SCALED_PART = "it is a part of the target, on another scale"
_ALIKE = "it is in the same unit and moves with the target, so it looks like the same meter"
_COST = "it is a cost, which is worked out from the energy used"
_COPY = "it is the target over again, perhaps in another unit"
_TERM = "the target is the sum or difference of such columns"


def _is_per_day(name: str, values: FloatArray, target: str, goal: FloatArray) -> bool:
    """Whether the target is this times a bill's days, which need not be in the table."""
    days = (goal / values)[(goal != 0) & (values != 0)]
    if len(days) < 5 or not 5 < np.median(days) < 100:
        return False
    is_whole = (
        np.mean(np.abs(days - days.round()) < 0.15) > 0.9
        and np.ptp(np.quantile(days, [0.1, 0.9])) < np.median(days) / 2
    )
    words, of_use = name_words(name), _USE_WORDS | name_words(target) - _DAY_WORDS
    is_named = words & _DAY_WORDS and words & of_use and np.corrcoef(values, goal)[0, 1] > 0.8
    return bool(is_named or (is_whole and len(np.unique(days.round())) > 1))


def _by_name(name: str, values: FloatArray, target: str, goal: FloatArray, units: Mapping[str, str]) -> str | None:
    words, target_words = name_words(name), name_words(target)
    unit, target_unit = (known_unit(units.get(column, "")) or units.get(column) for column in (name, target))
    is_energy = target_unit in _ELECTRIC_POWER or adds_up(target_unit) or bool(target_words & {"energy", *_POWER_WORDS})
    if words & EARLIER_WORDS or values.min() == values.max():
        return None
    if words & _EFFICIENCY_WORDS or unit == "kW/ton" or any(key in name_key(name) for key in _EFFICIENCY_KEYS):
        is_measured = len(np.unique(values)) > len(values) / 20 and not words & _NOT_PARTS
        is_leak = is_measured and (is_energy or not target_unit)
        return "it is an efficiency, which is worked out from the energy used" if is_leak else None
    together = np.corrcoef(values, goal)[0, 1]
    if together > (0.7 if is_energy else 0.95) and (words & _COST_WORDS or measured_by(unit) == "money"):
        return _COST
    if _is_per_day(name, values, target, goal):
        return "it is the target per day"
    if is_energy and together > 0.95 and not unit and target_unit and target_unit.lower() in words:
        return "it is the same quantity over again"
    if is_energy and together > 0.98 and (unit in ("kVA", "kVAh", "A") or words & {"amps", "current"}):
        return "it is an electrical reading that moves with the target, so it looks like the same meter"
    if together > 0.95 and words == target_words and not words - {"y", "output", "target"}:
        return "it is named like another result, and moves with the target"
    is_alike = unit == target_unit if unit and target_unit else bool(words & target_words & _POWER_WORDS)
    if is_energy and is_alike and not words & _NOT_PARTS:
        if np.mean(values <= goal * 1.001) > 0.99 and values.min() >= 0:
            return _PART
        if together > 0.98:
            return _ALIKE
    return None


def is_multiple(values: FloatArray, of: FloatArray, tolerance: float = EXACT) -> bool:
    """Whether one series is the other times a constant, wherever both have a value."""
    both = np.isfinite(values + of)
    values, of = values[both], of[both]
    if len(values) < 10 or not np.ptp(values) or not of.any():
        return False
    return bool(np.sqrt(np.mean((values - of * (values @ of) / (of @ of)) ** 2)) < tolerance * values.std())


def _terms(columns: np.ndarray, goal: np.ndarray, tolerance: float) -> np.ndarray:
    """The columns whose plain sum or difference, times one factor, is the goal; or none."""
    centred, goal = columns - columns.mean(axis=0), goal - goal.mean()
    if len(goal) < 2 * columns.shape[1] + 5 or not columns.size:
        return np.zeros(0, int)
    weights = np.linalg.lstsq(centred, goal)[0]
    terms = np.flatnonzero(np.abs(weights) * centred.std(axis=0) > tolerance * goal.std())
    if len(terms) < 2:
        return terms[:0]
    signed = centred[:, terms] @ np.sign(weights[terms])
    left = goal - signed * (signed @ goal) / (signed @ signed)
    return terms if left.std() < tolerance * goal.std() else terms[:0]


def _families(inputs: pd.DataFrame, goal: FloatArray) -> list[str]:
    """Columns that differ only by a number, such as the intervals of a day, and that add up to the target."""
    families = defaultdict(list)
    for name in inputs:
        families[re.sub(r"[\d\W_]+|\b[ap]m\b", "", name.casefold())].append(name)
    summing = (
        names
        for names in families.values()
        if len(names) > 1 and is_multiple(goal, inputs[names].sum(axis=1).to_numpy())
    )
    return [name for names in summing for name in names]


def _with_shares(inputs: pd.DataFrame, goal: FloatArray) -> list[str]:
    """A part of the target, on any scale, and the shares of all its other parts: together they give it exactly."""
    values = inputs.to_numpy()
    is_share = (values.min(axis=0) >= 0) & (values.max(axis=0) <= 100)
    if not goal.all() or not 0 < is_share.sum() < len(goal) / 2:
        return []
    shares, ratios = values[:, is_share], values / goal[:, None]
    effects = (
        np.linalg.lstsq(shares - shares.mean(axis=0), ratios)[0] * shares.std(axis=0)[:, None] / ratios.std(axis=0)
    )
    for part, ratio, is_term in zip(inputs, ratios.T, (effects < -ROUNDED).T, strict=True):
        terms = list(inputs.columns[is_share][is_term])
        if terms and any(is_multiple(ratio, whole - shares @ is_term, ROUNDED) for whole in (1, 100)):
            return [part, *terms]
    return []


def _forms_of_parts(
    inputs: pd.DataFrame, goal: FloatArray, parts: Collection[str], units: Mapping[str, str]
) -> dict[str, str]:
    """A load can be nearly in proportion to the power that meets it, so what has a unit of power must be exactly so."""
    reasons = {}
    for name in (name for name in inputs if name not in parts):
        for part in (inputs[part].to_numpy() for part in list(parts)[:MAX_COMPARED]):
            if is_multiple(
                inputs[name].to_numpy(), part, EXACT if measured_by(units.get(name)) == "power" else ROUNDED
            ):
                reasons[name] = _SCALED_PART
            elif is_multiple(inputs[name].to_numpy(), part / goal, ROUNDED):
                reasons[name] = "it is a part's share of the target"
    return reasons


def _by_values(
    inputs: pd.DataFrame, goal: FloatArray, known: Mapping[str, str], units: Mapping[str, str]
) -> dict[str, str]:
    closeness = {name: abs(np.corrcoef(inputs[name], goal)[0, 1]) for name in inputs}
    copies = [name for name in inputs if closeness[name] > np.sqrt(1 - EXACT**2)]
    reasons = dict.fromkeys(copies, _COPY)
    reasons |= dict.fromkeys(_families(inputs.drop(columns=copies), goal), _TERM)
    names = sorted((name for name in inputs if name not in reasons), key=lambda name: -closeness[name])[:MAX_COMPARED]
    reasons |= {names[at]: _TERM for at in _terms(inputs[names].to_numpy(), goal, EXACT)}
    parts = [name for name, why in (dict(known) | reasons).items() if why in (_PART, _TERM)]
    reasons = _forms_of_parts(inputs, goal, parts, units) | reasons
    names = [name for name in names if name not in reasons]
    reasons |= dict.fromkeys(
        _with_shares(inputs[names], goal), "it is one of a part and shares that add up to the target"
    )
    logs, log_goal = np.log(inputs[names].to_numpy()), np.log(goal)
    for first, second in combinations(range(len(names)), 2):
        if names[first] in known or names[second] in known:
            continue
        for sign in (1, -1):
            left = log_goal - logs[:, first] - sign * logs[:, second]
            rows = np.isfinite(left)
            if rows.sum() > max(10, len(goal) / 4) and left[rows].std() < EXACT * log_goal[rows].std():
                reasons[names[second]] = f'the target is "{names[first]}" {"times" if sign > 0 else "over"} this input'
    return reasons


def giveaways(inputs: pd.DataFrame, target: pd.Series, units: Mapping[str, str]) -> dict[str, str]:
    """Each numeric input that gives the target away, with the reason. No value may be missing."""
    rows = slice(None, None, len(target) // SAMPLE_ROWS + 1)
    inputs, goal = inputs.iloc[rows], target.to_numpy()[rows]
    if len(goal) < 3 or goal.min() == goal.max():
        return {}
    inputs = inputs.loc[:, inputs.min() < inputs.max()]
    with np.errstate(all="ignore"):
        found = {name: _by_name(name, inputs[name].to_numpy(), str(target.name), goal, units) for name in inputs}
        named = {name: reason for name, reason in found.items() if reason}
        return named | (_by_values(inputs, goal, named, units) if len(goal) >= 10 else {})


def falling_with(
    found: Mapping[str, str], inputs: pd.DataFrame, target: pd.Series, units: Mapping[str, str]
) -> dict[str, str]:
    """Of what `giveaways` has found, the inputs that would fall whenever the target did.

    A retrofit need not touch a part, or a like building's meter. A load can be a line in the weather, and money
    that is not called a cost may be a shop's sales.
    """
    reasons: dict[str, str | None] = dict(found)
    goal = target.to_numpy()
    for name, reason in reasons.items():
        if reason == _COPY and not is_multiple(values := inputs[name].to_numpy(), goal):
            with np.errstate(all="ignore"):
                reasons[name] = _by_name(name, values, str(target.name), goal, units)
        elif reason == _COST and not name_words(name) & _COST_WORDS:
            reasons[name] = None
    return {name: why for name, why in reasons.items() if why and why not in (_PART, _SCALED_PART, _ALIKE)}
