"""The parts that columns play in a chiller plant, and the temperatures at which each can be."""

from collections.abc import Collection
from typing import Literal, get_args

import numpy as np

from hvacbench.arrays import FloatArray

Role = Literal["load", "chw_supply", "chw_return", "cw_supply", "cw_return", "outdoor"]
ROLES: tuple[Role, ...] = get_args(Role)
ROLES_NEEDED = (
    "data.roles: a physical model needs the load, and cw_supply or outdoor. "
    "Name them, as in `roles: {load: tons, chw_supply: CHWS, cw_supply: CWS}`."
)

# The range of each temperature while a plant runs, in each scale: °C, °F and K.
_CHILLED = {"°C": (-8, 25), "°F": (18, 77), "K": (265, 298)}
_RETURNING = {"°C": (-4, 30), "°F": (25, 86), "K": (269, 303)}
_CONDENSER = {"°C": (8, 55), "°F": (46, 131), "K": (281, 328)}
_AIR = {"°C": (-25, 55), "°F": (-13, 131), "K": (248, 328)}
_RANGES = dict(zip(ROLES[1:], [_CHILLED, _RETURNING, _CONDENSER, _CONDENSER, _AIR], strict=True))


def condenser_role(roles: Collection[str]) -> Role | None:
    """What cools the condenser: its entering water if that is logged, else the outdoor air."""
    return "cw_supply" if "cw_supply" in roles else "outdoor" if "outdoor" in roles else None


def describes_a_chiller(roles: Collection[str]) -> bool:
    """Whether these roles are enough for a physical model."""
    return "load" in roles and condenser_role(roles) is not None


def possible_scales(role: Role, readings: FloatArray) -> list[str]:
    """Those of °C, °F and K in which a temperature's readings suit its role. The extremes may be stops or faults."""
    low, high = np.quantile(readings, [0.25, 0.9])
    return [scale for scale, (least, most) in _RANGES[role].items() if least <= low and high <= most]
