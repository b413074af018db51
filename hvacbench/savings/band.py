"""The band on avoided energy: the noise of both periods, and the drift of an ordinary building from year to year."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import InputError
from hvacbench.savings.baseline import Baseline
from hvacbench.savings.meter import DAY, MONTH_DAYS, Meter
from hvacbench.savings.noise import Evidence, half_widths

BLOCKS = 53
"""The baseline is cut into at most about this many blocks of whole days: weeks, when it is a year."""
LEAST_LEVEL = 0.2  # Noise does not vanish where use does.
ROUNDING = 1e-6
LEAST_DRIFT, DRIFT_PER_SCATTER = 0.04, 2.25
"""On the wide side of what real buildings need. benchmarks/bands.py tests them site by site."""
YEAR_MONTHS = 12


def monthly_scatter(baseline: Baseline, before: Meter) -> float:
    """The RMS of the baseline's errors by month, as a share of use. Hours, days and bills give much the same.

    A baseline of under a year is cut into twelfths.
    """
    middles = ((before.starts - before.starts[0]) / DAY).to_numpy() + before.days / 2
    span = middles[-1] + before.days[-1] / 2
    month = np.unique(middles * max(round(span / MONTH_DAYS), YEAR_MONTHS) // span, return_inverse=True)[1]
    sizes, errors = np.bincount(month, before.sizes), np.bincount(month, before.energy - baseline.fitted * before.sizes)
    usual = np.average(np.abs(baseline.fitted), weights=before.sizes)
    return float(np.sqrt(np.average((errors / sizes) ** 2, weights=sizes)) / usual) if usual else 0.0


def drift_share(scatter: float) -> float:
    """How far use may move between two years with no retrofit, as a share of it, given the `monthly_scatter`.

    One year cannot show this, so it is taken from real buildings: those that wander within a year drift most.
    """
    return LEAST_DRIFT + DRIFT_PER_SCATTER * scatter


def _on_days(meter: Meter, origin: pd.Timestamp, days: int) -> csr_array:
    """Days by intervals: the share of each interval that falls on each day."""
    rows, day, shares = meter.by_day(origin)
    return csr_array((shares, (day, rows)), (days, len(meter.days)))


def _blocks(meter: Meter, count: int) -> csr_array:
    """Blocks by intervals: weights that give each block's mean."""
    day = ((meter.starts - meter.starts[0].normalize()) // DAY).to_numpy()
    block = np.unique(day // -(-(day[-1] + 1) // count), return_inverse=True)[1]
    return csr_array((meter.sizes / np.bincount(block, meter.sizes)[block], (block, np.arange(len(day)))))


def _contrasts(block_tangents: FloatArray) -> FloatArray:
    """Orthonormal combinations of block means that no parameter moves. At least a third of the blocks' worth remain."""
    count = len(block_tangents)
    directions, sizes, _ = np.linalg.svd(block_tangents - block_tangents.mean(axis=0), full_matrices=False)
    absorbed = directions[:, sizes > ROUNDING][:, : max(2 * count // 3 - 1, 0)]
    return np.linalg.qr(np.column_stack([np.ones(count), absorbed]), mode="complete")[0][:, absorbed.shape[1] + 1 :]


def _standardised(before: FloatArray, after: FloatArray, sizes: FloatArray) -> None:
    """Centre and scale both in place, by the baseline's weighted mean and range."""
    mean, spans = sizes @ before / sizes.sum(), np.ptp(before, axis=0)
    for tangents in (before, after):
        tangents -= mean
        tangents /= np.where(spans > 0, spans, np.inf)


def running_half_widths(
    baseline: Baseline, before: Meter, after: Meter, predicted: FloatArray, cuts: IntArray, confidence: float
) -> FloatArray:
    """Half the band on the energy avoided in the first `cuts` intervals of `after`, whose `predicted` use is given."""
    blocks = _blocks(before, BLOCKS)
    if blocks.shape[0] < 4:
        raise InputError("savings.baseline: it has data on fewer than four days. Lengthen it, best to a year.")
    old, new = baseline.tangents(before.inputs, baseline.fitted), baseline.tangents(after.inputs, predicted)
    _standardised(old, new, before.sizes)
    origin = min(before.starts[0], after.starts[0]).normalize()
    days = (max(before.ends.max(), after.ends.max()) - origin) // DAY + 2
    old_days, new_days = _on_days(before, origin, days), _on_days(after, origin, days)

    # A least-squares prediction of a total is a weighted sum of the baseline's use, and so of the baseline's noise.
    pieces = np.searchsorted(cuts, np.arange(len(after.days)), side="right")
    totals = csr_array((after.sizes, (pieces, np.arange(len(pieces)))))
    normal = np.linalg.pinv((old.T * before.sizes) @ old, ROUNDING**2, hermitian=True)
    weighted = old_days * before.sizes
    carried = (weighted @ old) @ normal @ (totals @ new).T
    carried += np.outer(weighted.sum(axis=1), totals.sum(axis=1)) / before.sizes.sum()
    sums = (carried - (new_days @ totals.T).toarray()).cumsum(axis=1)

    contrasts = _contrasts(blocks @ old)
    shares = old_days.sum(axis=1) + new_days.sum(axis=1)
    level = np.abs(old_days @ baseline.fitted + new_days @ predicted) / np.where(shares > 0, shares, 1)
    evidence = Evidence(
        contrasts=(old_days @ blocks.T) @ contrasts,
        observed=blocks @ (before.use - baseline.fitted) @ contrasts,
        sums=sums,
        level=np.maximum(level / (np.abs(baseline.fitted).mean() or 1), LEAST_LEVEL),
    )
    return half_widths(evidence, confidence)
