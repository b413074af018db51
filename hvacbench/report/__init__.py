"""Results as documents, and documents as a terminal summary or a folder of pages, figures and tables."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
