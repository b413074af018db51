"""Arrays in, arrays out: metrics, splits, tests, importance, intervals, steps in use and a meter's history."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
