"""One chiller and its two pumps in steady state: the ground truth behind the simulated log.

The total is that of Zhu et al. 2022, Eq. 1, which leaves out the fans that cool the condenser water.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hvacbench.arrays import FloatArray
from hvacbench.plant.curves import CW_SUPPLY_RANGE_C, RATED_CHW_SUPPLY_C, Quantity, doe2_kw

WATER_KWH_PER_M3_K = 4.186 / 3.6
ZERO_C_IN_K = 273.15

RATED_KW = 230.0  # Meets Zhu's largest load with their warmest condenser water.
RATED_COP = 7.4  # Set by Zhu's mean power; the stock machine has 5.5.


@dataclass(frozen=True)
class Loop:
    """A closed water loop through one of the chiller's heat exchangers, described at its design flow."""

    flow_m3_h: float
    design_pump_kw: float
    transfer_units: float

    def pump_kw(self, flow_m3_h: FloatArray) -> FloatArray:
        """The affinity law of a variable-speed pump with no static head."""
        return self.design_pump_kw * (flow_m3_h / self.flow_m3_h) ** 3

    def approach_k(self, heat_kw: Quantity, flow_m3_h: Quantity) -> Quantity:
        """Gap between the leaving water and the refrigerant. Conductance grows as flow^0.8 (Dittus-Boelter)."""
        transfer_units = self.transfer_units * (flow_m3_h / self.flow_m3_h) ** -0.2
        return water_rise_k(heat_kw, flow_m3_h) / np.expm1(transfer_units)


# Zhu's mean flows. Each exchanger's approach is under 2 K at the rated load.
CHILLED = Loop(flow_m3_h=30.6, design_pump_kw=1.1, transfer_units=1.6)
CONDENSER = Loop(flow_m3_h=45.3, design_pump_kw=1.2, transfer_units=1.4)


@dataclass(frozen=True)
class PlantState:
    """What follows from a load and four setpoints.

    Attributes
    ----------
    chw_return_c, cw_return_c : water entering the evaporator, and leaving the condenser [°C]
    chiller_kw, chw_pump_kw, cw_pump_kw, total_kw : electric power [kW]
    """

    chw_return_c: FloatArray
    cw_return_c: FloatArray
    chiller_kw: FloatArray
    chw_pump_kw: FloatArray
    cw_pump_kw: FloatArray

    @property
    def total_kw(self) -> FloatArray:
        return self.chiller_kw + self.chw_pump_kw + self.cw_pump_kw


def plant_state(
    load_kw: ArrayLike,
    chw_supply_c: ArrayLike,
    chw_flow_m3_h: ArrayLike,
    cw_supply_c: ArrayLike,
    cw_flow_m3_h: ArrayLike,
) -> PlantState:
    """The simulated plant's true state, free of noise. The arguments broadcast against each other.

    Parameters
    ----------
    load_kw : cooling delivered [kW]
    chw_supply_c, cw_supply_c : water leaving the evaporator, and entering the condenser [°C]
    chw_flow_m3_h, cw_flow_m3_h : the flows of chilled and of condenser water [m³/h]

    Returns
    -------
    Powers and return temperatures. Power is NaN where the plant cannot run: a load above its capacity, a flow that is
    not positive, or condenser water no warmer than the chilled water.
    """
    arguments = (load_kw, chw_supply_c, chw_flow_m3_h, cw_supply_c, cw_flow_m3_h)
    load, chw_supply, chw_flow, cw_supply, cw_flow = np.broadcast_arrays(*(np.asarray(a, float) for a in arguments))
    chw_flow, cw_flow = (np.where(flow > 0, flow, np.nan) for flow in (chw_flow, cw_flow))
    chiller_kw = _chiller_kw(load, chw_supply, chw_flow, cw_supply, cw_flow)
    return PlantState(
        chw_return_c=chw_supply + water_rise_k(load, chw_flow),
        cw_return_c=cw_supply + water_rise_k(load + chiller_kw, cw_flow),
        chiller_kw=chiller_kw,
        chw_pump_kw=CHILLED.pump_kw(chw_flow),
        cw_pump_kw=CONDENSER.pump_kw(cw_flow),
    )


def water_rise_k(heat_kw: Quantity, flow_m3_h: Quantity) -> Quantity:
    """The heat balance of a stream of water."""
    return heat_kw / (WATER_KWH_PER_M3_K * flow_m3_h)


def _chiller_kw(
    load_kw: FloatArray, chw_supply_c: FloatArray, chw_flow: FloatArray, cw_supply_c: FloatArray, cw_flow: FloatArray
) -> FloatArray:
    """Read the curves where they hold, then move to the real conditions at the same share of Carnot's efficiency.

    The curves know nothing of flow, and at Zhu's 11.7 °C they would have warmer chilled water cost more power.
    """
    curve_cw_c = np.clip(cw_supply_c, *CW_SUPPLY_RANGE_C)
    curve_kw = doe2_kw(load_kw, RATED_CHW_SUPPLY_C, curve_cw_c, rated_kw=RATED_KW, rated_cop=RATED_COP)

    def carnot_work(chw_c: Quantity, chw_m3_h: Quantity, cw_c: Quantity, cw_m3_h: Quantity) -> Quantity:
        rejected_kw = load_kw + curve_kw
        evaporating_c = chw_c - CHILLED.approach_k(load_kw, chw_m3_h)
        condensing_c = cw_c + water_rise_k(rejected_kw, cw_m3_h) + CONDENSER.approach_k(rejected_kw, cw_m3_h)
        return (condensing_c - evaporating_c) / (evaporating_c + ZERO_C_IN_K)

    here = carnot_work(chw_supply_c, chw_flow, cw_supply_c, cw_flow)
    on_curve = carnot_work(RATED_CHW_SUPPLY_C, CHILLED.flow_m3_h, curve_cw_c, CONDENSER.flow_m3_h)
    return np.where(cw_supply_c > chw_supply_c, curve_kw * here / on_curve, np.nan)
