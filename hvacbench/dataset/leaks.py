"""Inputs that give the target away: a model that uses them scores well and is of no use."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from hvacbench.quantities import AMOUNT_UNITS, CURRENCIES, unit_in_name
from hvacbench.reading import name_key, name_words

SAMPLE_ROWS = 2000
MAX_COMPARED = 60
EXACT = 0.01
"""A relation is exact when it leaves this share of the target's spread, which allows for rounding."""
_EFFICIENCY_WORDS = {"cop", "eer", "scop", "seer", "iplv", "efficiency", "eui", "能效比"}
_EFFICIENCY_KEYS = ("kwton", "kwperton", "kwrt", "kwperrt", "kwtr")
_POWER_WORDS = {"power", "kw", "demand", "功率"}
_NOT_PARTS = {"load", "cooling", "heating", "heat", "thermal", "capacity", "rated", "solar", "setpoint", "sp", "q"}
_EARLIER = {"lag", "lagged", "prev", "previous", "last", "prior", "yesterday", "baseline"}
_COST_WORDS = {"cost", "charge", "charges"}


def _by_name(name: str, values: np.ndarray, target: str, goal: np.ndarray, units: Mapping[str, str]) -> str | None:
    words, target_words = name_words(name), name_words(target)
    unit, target_unit = (units.get(column) or unit_in_name(column) for column in (name, target))
    is_energy = target_unit in ("kW", "W", "MW", *AMOUNT_UNITS) or bool(target_words & {"energy", *_POWER_WORDS})
    if words & _EARLIER or values.min() == values.max():
        return None
    if words & _EFFICIENCY_WORDS or unit == "kW/ton" or any(key in name_key(name) for key in _EFFICIENCY_KEYS):
        is_measured = len(np.unique(values)) > len(values) / 20 and not words & _NOT_PARTS
        return "it is an efficiency, which is worked out from the energy used" if is_measured and is_energy else None
    together = np.corrcoef(values, goal)[0, 1]
    if is_energy and together > 0.7 and (words & _COST_WORDS or unit in CURRENCIES):
        return "it is a cost, which is worked out from the energy used"
    if is_energy and together > 0.95 and not unit and target_unit and target_unit.lower() in words:
        return "it is the same quantity over again"
    if is_energy and together > 0.98 and (unit in ("kVA", "A") or words & {"amps", "current"}):
        return "it is an electrical reading that moves with the target, so it looks like the same meter"
    if together > 0.95 and words == target_words and not words - {"y", "output", "target"}:
        return "it is named like another result, and moves with the target"
    is_alike = unit == target_unit if unit and target_unit else bool(words & target_words & _POWER_WORDS)
    if is_energy and is_alike and not words & _NOT_PARTS and together > 0:
        if np.mean(values <= goal * 1.001) > 0.99 and values.min() >= 0:
            return "it is in the same unit and never larger, so it looks like a part of the target"
        if together > 0.98:
            return "it is in the same unit and moves with the target, so it looks like the same meter"
    return None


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


def _by_values(inputs: pd.DataFrame, goal: np.ndarray, known: Mapping[str, str]) -> dict[str, str]:
    reasons = {}
    closeness = {name: abs(np.corrcoef(inputs[name], goal)[0, 1]) for name in inputs}
    for name in inputs:
        if closeness[name] > np.sqrt(1 - EXACT**2):
            reasons[name] = "it is the target over again, perhaps in another unit"
    names = sorted((name for name in inputs if name not in reasons), key=lambda name: -closeness[name])[:MAX_COMPARED]
    parts = [names[at] for at in _terms(inputs[names].to_numpy(), goal, EXACT)]
    reasons |= dict.fromkeys(parts, f"the target is the sum or difference of {', '.join(parts)}")
    names = [name for name in names if name not in parts]
    with np.errstate(all="ignore"):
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
        return named | (_by_values(inputs, goal, named) if len(goal) >= 10 else {})
