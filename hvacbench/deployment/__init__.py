"""Putting a model to work: fit and save it, predict with it, and keep it up to date."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
