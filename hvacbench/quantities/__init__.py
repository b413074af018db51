"""What a number is: its unit, and whether it is a rate, an amount, a running total or a state."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
