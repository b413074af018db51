"""Measurement and verification: avoided energy, with a band that allows for errors that persist."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
