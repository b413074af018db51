"""Evolutionary minimisers over a box. Each is called as `optimiser(objective, lower, upper, rng, **settings)`."""

from hvacbench.evolution.differential import differential_evolution, jade
from hvacbench.evolution.genetic import genetic_algorithm
from hvacbench.evolution.population import BatchObjective, Objective, Optimum

__all__ = ["BatchObjective", "Objective", "Optimum", "differential_evolution", "genetic_algorithm", "jade"]
