"""The models, by name. Each is a scikit-learn regressor that takes and gives original units."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
