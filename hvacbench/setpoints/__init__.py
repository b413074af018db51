"""The settings with the least predicted power at each operating condition. docs/setpoints.md gives the method."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
