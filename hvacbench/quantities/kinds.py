"""What kind of quantity a column is, which decides how its readings combine."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.quantities.units import adds_up, measured_by

Kind = Literal["rate", "amount", "total", "state"]
"""A rate or a level, such as a temperature, is averaged; an amount summed; a total differenced; a state held."""

_AMOUNT_WORDS = {"energy", "consumption", "usage", "use", "volume", "verbrauch", "电量", "用电量", "能耗", "hdd", "cdd"}
_RATE_WORDS = {"power", "demand", "leistung", "功率"}
LEVEL_WORDS = {"temp", "temperature", "oat", "humidity", "rh", "pressure", "setpoint", "speed", "area"}
_STATE_WORDS = {"status", "state", "mode", "stage", "on", "enable", "command", "cmd"}
_PER_TIME_WORDS = {"per", "rate", "flow"}
_METERED_WORDS = {"elec", "electric", "electricity", "eload", "gas", "steam", "fuel", "meter", "strom"}


def _named_kind(words: Set[str]) -> Kind | None:
    """None where the words say nothing, or say both, as in `power_consumption`."""
    is_amount = bool(words & _AMOUNT_WORDS) or {"degree", "days"} <= words
    if is_amount:
        return None if words & (_RATE_WORDS | _PER_TIME_WORDS) else "amount"
    return "rate" if words & (_RATE_WORDS | LEVEL_WORDS) else None


def is_metered(words: Set[str]) -> bool:
    """Whether a name that settles no kind still shows a meter, as `elec` and `power_consumption` do."""
    return bool(words & (_METERED_WORDS | _AMOUNT_WORDS)) and not words & _PER_TIME_WORDS


@dataclass(frozen=True)
class Changes:
    """Readings, the next reading of the same series, and whether midnight lies at or between the two."""

    before: FloatArray
    after: FloatArray
    at_midnight: BoolArray | bool = False


def _counts_up(pairs: Changes, is_amount: bool) -> bool:
    """Whether readings rise as a meter's do: they seldom fall, unless back to about zero at midnight.

    With no unit or name to support that, it takes more of them, and uneven rises, which a row counter lacks.
    """
    changes = pairs.after - pairs.before
    rises, falls = changes[changes > 0], changes < 0
    slips = (falls & ~((pairs.after < pairs.before / 5) & pairs.at_midnight)).sum()
    if len(changes) < 8 or slips > max(1, len(changes) / 20) or len(rises) <= 6 * falls.sum() + 2:
        return False
    if is_amount:
        return True
    is_uneven = not np.allclose(np.quantile(rises, [0.1, 0.9]), np.median(rises))
    return len(rises) >= max(11, len(changes) / 10) and is_uneven and pairs.before.min() >= 0


def _are_states(values: FloatArray, is_named: bool) -> bool:
    present = values[~np.isnan(values)]
    return not (present % 1).any() if is_named else bool(((present == 0) | (present == 1)).all())


def kind_of(words: Set[str], unit: str | None, values: FloatArray, changes: Changes | None = None) -> Kind | None:
    """A column's kind, or None if nothing settles it.

    Parameters
    ----------
    words : those of its name, in lower case; they count only where the unit says nothing
    unit : its unit or label, if any
    values : its readings, with NaN for none
    changes : from reading to reading; None if the rows have no time, and so may be
        sorted by anything: then only a known amount can be a running total
    """
    by_unit: Kind | None = "amount" if adds_up(unit) else None if measured_by(unit) in ("", "time") else "rate"
    kind = by_unit or _named_kind(words)
    if changes is None and kind == "amount":
        present = values[:50_000][~np.isnan(values[:50_000])]
        changes = Changes(present[:-1], present[1:]) if len(present) > 24 else None
    if kind != "rate" and changes and _counts_up(changes, kind == "amount"):
        return "total"
    if by_unit or kind == "amount":
        return kind
    is_named = bool(words & _STATE_WORDS)
    return (
        "state" if _are_states(values[:: len(values) // 1000 + 1], is_named) and _are_states(values, is_named) else kind
    )
