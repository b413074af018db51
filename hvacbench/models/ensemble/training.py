"""From rows to a `Blend` that keeps their total."""

from dataclasses import replace

import numpy as np

from hvacbench.arrays import BoolArray, FloatArray
from hvacbench.models.ensemble.blend import Blend
from hvacbench.models.ensemble.committee import ROUNDS, Committee
from hvacbench.models.ensemble.frame import Frame
from hvacbench.models.ensemble.narrowing import WIDE, narrowed
from hvacbench.models.ensemble.process import Process
from hvacbench.models.ensemble.series import Series
from hvacbench.models.ensemble.trees import Effort, stacked
from hvacbench.models.outliers import absurd
from hvacbench.models.scaling import Scaling
from hvacbench.models.settings import seeds

SMALL_TABLE = 400  # Rows, up to which a Gaussian process is the whole model.
FULL = Effort(correcting=40, direct=24, boosting=True)
BRIEF = Effort(correcting=20, direct=8, boosting=False)
BRIEF_ROUNDS, BRIEF_STEPS = 4, 3
NOISY_ROUNDS = 2
MOST_GROWTH = 4  # With this many times the rows of the last full fit, an update is a full fit.
STEADY_METERS = 0.5  # Meters whose logarithms vary less than this are learned as logarithms.
CLOSE_FIT = 0.2  # With relative errors this small, the geometric mean is within 2% of the mean.


def _gamma_deviance(y: FloatArray, predicted: FloatArray) -> float:
    """A score that the mean minimises, and in which small and large readings count alike."""
    ratios = y / np.maximum(predicted, y.min())
    return float(np.mean(ratios - np.log(ratios) - 1))


def _process(series: Series, x: FloatArray, y: FloatArray, logarithmic: bool) -> tuple[Blend, FloatArray]:
    target = np.log(y) if logarithmic else y
    frame = Frame.around(x, target)
    process, leave_one_out = Process.trained(frame.views(x)[0], frame.target_scaling.apply(target))
    return Blend(series, frame, process, 1.0, None, logarithmic, len(y)), leave_one_out


def _logarithm_pays(y: FloatArray, leave_one_out: FloatArray) -> bool:
    logs = np.log(y)
    residuals = leave_one_out @ (logs - logs.mean())
    by_logs = np.exp(logs - residuals)
    plainly = y - leave_one_out @ (y - y.mean())
    by_logs *= y.sum() / by_logs.sum()
    return bool(residuals.std() < CLOSE_FIT) or _gamma_deviance(y, by_logs) <= _gamma_deviance(y, plainly)


def _with_process(series: Series, x: FloatArray, y: FloatArray) -> Blend:
    """Of a positive target's logarithm, if that predicts left-out rows better. Dropouts do not shape it."""
    blend, leave_one_out = _process(series, x, y, bool(y.min() > 0))
    logarithmic = blend.logarithmic and _logarithm_pays(y, leave_one_out)
    residuals = leave_one_out @ blend.frame.target_scaling.apply(np.log(y) if blend.logarithmic else y)
    kept = ~_dropouts(residuals)
    if logarithmic == blend.logarithmic and kept.all():
        return blend
    return _process(series, x[kept], y[kept], logarithmic)[0]


def _dropouts(residuals: FloatArray) -> BoolArray:
    """The odd reading that lies absurdly far below the fit. It shapes no member, but still counts in the total."""
    return absurd(np.minimum(residuals - np.median(residuals), 0))


def _can_continue(previous: Blend, x: FloatArray, y: FloatArray) -> bool:
    """Whether the old networks and coordinates suit: one meter, no logarithm, no constant that has moved."""
    if len(previous.series.columns) or previous.logarithmic:
        return False
    constant = np.append(previous.frame.input_scaling.unit, previous.frame.target_scaling.unit) == 0
    return len(y) < MOST_GROWTH * previous.rows and not np.any(constant & (np.append(np.ptp(x, axis=0), np.ptp(y)) > 0))


def trained(
    x: FloatArray, y: FloatArray, meters: tuple[int, ...], seed: int, previous: Blend | None, rows: int, brief: bool
) -> Blend:
    """The members for these rows. Those of `previous` are trained a little further, if they suit.

    `rows` is the size of the table from which these rows were drawn. `brief` is for a target that is mostly noise.
    """
    series = Series.measured(meters, x, y)
    x, y = series.coded(x), y / series.size(x)
    if x.shape[1] <= WIDE:
        return _members(series, x, y, seed, previous, rows, brief)
    narrowing, x = narrowed(x, y, seed)
    return replace(_members(series, x, y, seed, None, rows, brief), narrowing=narrowing)


def _members(
    series: Series, x: FloatArray, y: FloatArray, seed: int, previous: Blend | None, rows: int, brief: bool
) -> Blend:
    meters, (starting, growing) = len(series.columns), seeds(seed, 2)
    if len(y) <= SMALL_TABLE:
        return _with_process(series, x, y)
    logarithmic = bool(meters and y.min() > 0 and np.log(y).std() < STEADY_METERS)
    y = np.log(y) if logarithmic else y
    if previous and isinstance(previous.smooth, Committee) and not meters and _can_continue(previous, x, y):
        frame, effort, rows = previous.frame.widened(x), BRIEF, previous.rows
        views, target = frame.views(x), frame.target_scaling.apply(y)
        networks = previous.smooth.trained_on(views, target, BRIEF_ROUNDS, BRIEF_STEPS)
    else:
        frame, effort = Frame.around(x, y), BRIEF if brief else FULL
        views, target = frame.views(x), frame.target_scaling.apply(y)
        networks = Committee.trained(views, target, np.random.default_rng(starting), NOISY_ROUNDS if brief else ROUNDS)
    smooth = networks.predict(views)
    share, trees = stacked(views, smooth, np.where(_dropouts(target - smooth), smooth, target), effort, growing)
    return Blend(series, frame, networks, share, trees, logarithmic, rows)


def balanced(blend: Blend, x: FloatArray, y: FloatArray, times: FloatArray | None, weights: FloatArray) -> Blend:
    """With each meter at its own level, and shifted until the weighted total of its predictions is that of y."""
    learned, sizes = blend.learned(x), blend.series.size(x)
    if len(blend.series.columns):
        relative = np.maximum(y / sizes, np.exp(learned) / 100) if blend.logarithmic else y / sizes
        residuals = (np.log(relative) if blend.logarithmic else relative) - learned
        blend = replace(blend, series=blend.series.levelled(x, residuals, times))
    blend, shift = replace(blend, never_negative=bool(y.min() >= 0)), 0.0
    for _ in range(4):  # The floor at zero makes one step too few.
        predicted = blend.finished(learned + shift, x, times)
        slopes = predicted if blend.logarithmic else sizes * ((predicted > 0) | (not blend.never_negative))
        shift += float(weights @ (y - predicted) / (weights @ slopes or np.inf))
    scaling = blend.frame.target_scaling
    return replace(blend, frame=replace(blend.frame, target_scaling=Scaling(scaling.origin + shift, scaling.unit)))
