"""Names for the array types that pass between the parts, and the check of their shapes."""

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating]
IntArray = NDArray[np.integer]
BoolArray = NDArray[np.bool_]


def require_shapes(owner: object, **shapes: tuple[int, ...]) -> None:
    """For a predictor's __post_init__: each named field holds finite numbers in the given shape; () is one number."""
    for name, shape in shapes.items():
        value = getattr(owner, name)
        numeric = isinstance(value, np.ndarray if shape else int | float) and np.asarray(value).dtype.kind in "fiu"
        if not numeric or np.shape(value) != shape or not np.isfinite(value).all():
            raise ValueError(f"{type(owner).__name__}.{name} should hold finite numbers in the shape {shape}")
