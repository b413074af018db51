"""Simulators whose true answer is known: a chiller plant, campus buildings and a meter. See data/README.md."""

from hvacbench.plant.building import expected_kwh, planned_building, simulate_buildings
from hvacbench.plant.chiller_log import simulate_chiller, true_operation
from hvacbench.plant.metered import simulate_meter
from hvacbench.plant.water_system import PlantState, plant_state

__all__ = [
    "PlantState",
    "expected_kwh",
    "planned_building",
    "plant_state",
    "simulate_buildings",
    "simulate_chiller",
    "simulate_meter",
    "true_operation",
]
