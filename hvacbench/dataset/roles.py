"""Recognising the load and the temperatures of a chiller, where the names and the values agree."""

import re

import numpy as np
import pandas as pd

from hvacbench.arrays import FloatArray
from hvacbench.dataset.context import Described, temperature_scales
from hvacbench.quantities import ROLES, Role, convert, known_unit, measured_by, possible_scales
from hvacbench.reading import name_words

LEAST_CORRELATION = 0.3
"""Of a load with the target."""
_COOLING = r"\b(tons?|tonnage|rt|tr|cooling|chw|chilled|evap\w*)\b|冷量|冷负荷"
_LOAD = r"\b(load|tons?|tonnage|cooling|q)\b|冷量|负荷"
_OTHER_LOAD = r"\b(plug|equipment|light\w*|elec\w*|heat\w*|hot|steam|boiler|tower|fan|pump|per|percent|pct|part)\b"
_NO_READING = (
    r"\b(flow|gpm|sp|stpt|set\w*|press\w*|dp|dt|delta|diff\w*|pump|valve|speed|approach|refrig\w*|sat\w*|wet\w*|wb|dew\w*"
    r"|rh|hum\w*|enthalpy)\b|流量|设定|湿"
)
_CHILLED, _CONDENSER = r"\b([el]?chw[sr]?t?|chilled|evap\w*)\b|冷冻", r"\b([el]?cd?w[sr]?t?|cond\w*)\b|冷却"
_OUTDOOR = r"\b(outdoor|outside|ambient|oat?|osa|tamb|drybulb|dry)\b|室外"
_SUPPLY, _RETURN = r"\b(supply|sup|c[hd]?wst?)\b|供水", r"\b(return|ret|c[hd]?wrt?)\b|回水"
_ENTERS, _LEAVES = r"\b(in|inlet|enter\w*|ent|ec[hd]?wt?)\b|进水", r"\b(out|outlet|leav\w*|lvg|lc[hd]?wt?)\b|出水"


def _named_temperature(words: str) -> Role | None:
    """Chilled water is supplied as it leaves the machine, and condenser water as it enters."""
    if re.search(_NO_READING, words):
        return None
    if re.search(_CHILLED, words):
        is_supply, is_return = re.search(f"{_SUPPLY}|{_LEAVES}", words), re.search(f"{_RETURN}|{_ENTERS}", words)
        return None if bool(is_supply) == bool(is_return) else "chw_supply" if is_supply else "chw_return"
    if re.search(_CONDENSER, words):
        return "cw_return" if re.search(f"{_RETURN}|{_LEAVES}", words) else "cw_supply"
    return "outdoor" if re.search(_OUTDOOR, words) else None


def _temperatures(described: Described, words: dict[str, str]) -> dict[Role, str]:
    """Each role that just one column's name claims, if its values suit it and no return is colder than its supply."""
    table, units, claims = described.inputs, described.units, dict[Role, list[str]]()
    named = {name: _named_temperature(own) for name, own in words.items()}
    chilled = [name for name, own in words.items() if re.search(_CHILLED, own) and not re.search(_NO_READING, own)]
    stated_chilled = [name for name in chilled if measured_by(units.get(name)) == "temperature"]
    if len(stated_chilled) == 1 and not {"chw_supply", "chw_return"} & {*named.values()}:
        named[stated_chilled[0]] = "chw_supply"  # The only chilled temperature, which names no side.
    for name, role in named.items():
        if role and measured_by(units.get(name)) in ("", "temperature"):
            scales, stated = possible_scales(role, table[name].to_numpy()), known_unit(units.get(name, ""))
            claims.setdefault(role, []).extend([name] * (stated in scales if stated else bool(scales)))
    if [] in (claims.get("chw_supply"), claims.get("cw_supply")):  # Then the other names may be wrong too.
        return {}
    roles = {role: names[0] for role, names in claims.items() if len(names) == 1}
    celsius = {
        role: np.median(convert(table[roles[role]].to_numpy(), scales[0], "°C"))
        for role, scales in temperature_scales(roles, units, table).items()
        if len(scales) == 1
    }
    pairs: list[tuple[Role, Role]] = [
        ("chw_supply", "chw_return"),
        ("cw_supply", "cw_return"),
        ("chw_supply", "cw_supply"),
    ]
    crossed = {role for pair in pairs if celsius.get(pair[0], -np.inf) > celsius.get(pair[1], np.inf) for role in pair}
    return {role: roles[role] for role in celsius if role not in crossed}


def known_roles(described: Described, target: FloatArray) -> dict[Role, str]:
    """Those of `data.roles`, and any others that the inputs show. A load must be one that the target follows."""
    declared, units = described.settings.roles, described.units
    numeric = [name for name in described.settings.inputs if name not in described.categories]
    words = {name: " ".join(sorted(name_words(name))) for name in numeric if name not in declared.values()}
    roles = _temperatures(described, words) | declared
    loads = [
        name
        for name, own in words.items()
        if re.search(_LOAD, own)
        and not re.search(f"{_OTHER_LOAD}|{_NO_READING}", own)
        and measured_by(units.get(name)) in ("", "power", "energy")
        and name not in roles.values()
        and (roles.keys() - {"outdoor"} or re.search(_COOLING, own))
    ]
    if len(loads) == 1:
        load = described.inputs[loads[0]]
        if load.rank().corr(pd.Series(target, load.index).rank()) > LEAST_CORRELATION:
            roles.setdefault("load", loads[0])
    return {role: roles[role] for role in ROLES if role in roles}
