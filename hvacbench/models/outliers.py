"""Readings that no plant could have given, in the inputs and in the target."""

import numpy as np

from hvacbench.arrays import BoolArray, FloatArray

TAIL, WILD = 0.01, 10  # A wild value lies beyond the 1% or 99% quantile by ten times their distance apart.
ABSURD, SURELY_ABSURD = 3, 100
SET_ASIDE = "ensemble: set aside"


def clip_outliers(values: FloatArray) -> FloatArray:
    """Wild values, such as a sensor's -9999, pulled in to where they no longer set the column's scale."""
    low = np.quantile(values, TAIL, axis=0, method="higher")
    high = np.quantile(values, 1 - TAIL, axis=0, method="lower")
    room = np.where(high > low, WILD * (high - low), np.inf)
    return np.clip(values, low - room, high + room)


def absurd(values: FloatArray) -> BoolArray:
    """The few values that dwarf all the others. The more often they recur, the larger they must be.

    One value must be three times the next in size, two six times, and so on up to a hundred times; and they may be 1%
    of the values at most, or else two. In a long tail the gap must also exceed that from the median to the next value.
    """
    sizes = np.abs(values)
    ordered = np.sort(sizes[sizes > 0])[::-1]
    counts = np.arange(1, min(max(int(TAIL * len(values)), 2), len(ordered) // 10) + 1)
    if not len(counts):
        return np.zeros(len(values), bool)
    following = ordered[counts]
    gaps = np.minimum(np.maximum(ABSURD * counts, following / np.median(ordered)), SURELY_ABSURD)
    return sizes > following[ordered[counts - 1] > gaps * following].min(initial=np.inf)


def set_aside(x: FloatArray, y: FloatArray, meters: tuple[int, ...]) -> tuple[BoolArray, str]:
    """The readings of the target that the ensemble leaves out.

    Parameters
    ----------
    x, y : the inputs and the target
    meters : the 0/1 columns that tell the meters apart. Each meter is judged by itself

    Returns
    -------
    True for each absurd reading, and a note on their share of the energy, which is empty if there are none.
    """
    found = np.zeros(len(y), bool)
    for own in [x[:, column] != 0 for column in meters] or [~found]:
        found[own] = absurd(y[own])
    if not found.any():
        return found, ""
    return found, (
        f"{SET_ASIDE} {found.sum():,} of {len(y):,} readings of the target as absurd, the largest being "
        f"{max(y[found], key=abs):.6g}. They hold {np.abs(y[found]).sum() / np.abs(y).sum():.1%} of the energy as "
        "logged, which its totals leave out."
    )
