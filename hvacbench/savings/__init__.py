"""Measurement and verification: avoided energy, with a band that allows for errors that persist."""

from hvacbench.savings.estimate import Savings, estimate_savings

__all__ = ["Savings", "estimate_savings"]
