"""A file or a data frame to described columns: its text, header, layout, cells, stamps and units."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
