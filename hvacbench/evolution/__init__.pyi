from .differential import differential_evolution as differential_evolution
from .differential import jade as jade
from .genetic import genetic_algorithm as genetic_algorithm
from .population import BatchObjective as BatchObjective
from .population import Optimum as Optimum
