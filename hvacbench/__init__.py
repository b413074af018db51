"""From an HVAC trend log to an energy model you can defend.

Here and in each part, `__init__.pyi` lists the public names. They load on first use, so that importing the package,
and `hvacbench --help`, stay quick.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
