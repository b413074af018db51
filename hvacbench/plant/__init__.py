"""Simulators whose true answer is known: a chiller plant and campus buildings. data/README.md documents them."""

from hvacbench.plant.building import expected_kwh, planned_building, simulate_buildings
from hvacbench.plant.chiller_log import simulate_chiller, true_operation
from hvacbench.plant.water_system import PlantState, plant_state

__all__ = [
    "PlantState",
    "expected_kwh",
    "planned_building",
    "plant_state",
    "simulate_buildings",
    "simulate_chiller",
    "true_operation",
]
