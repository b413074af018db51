"""What changed and when, which machine uses more, and how efficiently the plant runs."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
