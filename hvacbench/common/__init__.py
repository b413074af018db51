"""Small helpers that every part may use: errors, safe writing, wording, parallel work and compiling."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
