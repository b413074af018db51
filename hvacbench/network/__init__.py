"""Networks with one hidden layer and one linear output, on scaled arrays."""

from hvacbench.network.layout import Layout
from hvacbench.network.problem import Problem
from hvacbench.network.solver import levenberg_marquardt
from hvacbench.network.training import Schedule, Trained, train

__all__ = ["Layout", "Problem", "Schedule", "Trained", "levenberg_marquardt", "train"]
