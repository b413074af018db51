"""Model files of earlier formats, brought to the current one as they are opened."""

from dataclasses import asdict
from typing import Any

import numpy as np

from hvacbench.quantities import kind_of, unit_in_name
from hvacbench.reading import SECOND, Column, name_words

_SUMMED_UNITS = "kWh MWh Wh kVAh kvarh kJ MJ GJ Btu kBtu MMBtu therm ton-h m³ ft³ Mcf Ccf gal kgal L $ € £ ¥"
_SUMMED_WORDS = "kwh mwh energy consumption usage volume therms 电量 用电量 能耗"
_COUNTER_WORDS = "meter cumulative counter register totalizer totaliser total reading"
"""By these alone, format 1 summed or differenced a column."""


def _column(name: str, unit: str | None, values: np.ndarray) -> Column:
    """What format 1 averaged is averaged still, whatever it would be taken for now."""
    words = name_words(name)
    was_summed = unit in _SUMMED_UNITS.split() if unit else words & {*_SUMMED_WORDS.split(), *_COUNTER_WORDS.split()}
    is_state = not unit and kind_of(words, None, values) == "state"
    return Column(unit, None if was_summed or is_state else "rate", unit_in_name(name))


def upgrade_format_1(tree: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Add what format 2 records: how the columns were described, and each row's group where that is an input."""
    card, inputs = tree["card"], arrays["rows/inputs"]
    data, levels = card["data"], card["levels"]
    values = dict(zip(data["inputs"], inputs.T, strict=True)) | {data["target"]: arrays["rows/target"]}
    read = [name for name in values if name not in levels and name not in data.get("derive", {})]
    columns = {name: _column(name, card["units"].get(name), values[name]) for name in read}
    step = round((card["step_seconds"] or 0) * SECOND)
    card["precedent"] = {
        "columns": {name: asdict(own) for name, own in columns.items()},
        "step": step,
        "calendar_on_stamps": True,
    }
    group = data.get("group")
    card |= {"groups": levels.get(group, []), "floors_lower": False}
    arrays["rows/groups"] = (values[group] if group in levels else np.full(len(inputs), -1 if group else 0)).astype(int)
    tree["rows"]["fields"]["groups"] = {"type": "array"}
