"""Single readings of the target that no model could explain, such as a meter's dropout or spike."""

import numpy as np
from scipy.ndimage import median_filter

from hvacbench.arrays import BoolArray, FloatArray

NEIGHBOURHOOD = 5  # Rows. An error that lasts for three of them is a way of running, and not a glitch.
LEAST_MEDIANS = 15  # Median absolute residuals, which is ten standard deviations of normal ones.
LEAST_SIZE = 0.5  # Standard deviations of the target.
MOST_SHARE = 0.06  # If there are more, spikes are how this target behaves.


def glitches(residuals: FloatArray) -> BoolArray:
    """The rows whose residual, of the standardised target, is huge and unlike its neighbours'."""
    sizes = np.abs(residuals)
    departures = np.abs(residuals - median_filter(residuals, NEIGHBOURHOOD, mode="mirror"))
    found = np.minimum(sizes, departures) > max(LEAST_MEDIANS * np.median(sizes), LEAST_SIZE)
    return found & (found.mean() <= MOST_SHARE)
