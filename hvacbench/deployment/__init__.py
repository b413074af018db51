"""Putting a model to work: fit and save it, predict with it, and keep it up to date."""
