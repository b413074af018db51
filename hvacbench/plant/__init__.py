"""Simulators whose true answer is known: a chiller plant, campus buildings and a meter. See data/README.md."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
