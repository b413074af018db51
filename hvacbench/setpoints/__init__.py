"""The settings with the least predicted power at each operating condition. docs/setpoints.md gives the method."""

from hvacbench.setpoints.advice import Setpoints, advise_setpoints

__all__ = ["Setpoints", "advise_setpoints"]
