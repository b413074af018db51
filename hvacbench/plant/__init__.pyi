from .building import expected_kwh as expected_kwh
from .building import planned_building as planned_building
from .building import simulate_buildings as simulate_buildings
from .chiller_log import simulate_chiller as simulate_chiller
from .chiller_log import true_operation as true_operation
from .metered import simulate_meter as simulate_meter
from .water_system import PlantState as PlantState
from .water_system import plant_state as plant_state
