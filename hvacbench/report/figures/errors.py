"""Predictions beside measurements, and where the errors fall."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from rich.cells import chop_cells

from hvacbench.analysis import r2, rmse
from hvacbench.arrays import FloatArray
from hvacbench.common import number
from hvacbench.report.plotting import (
    CHARACTER_INCHES,
    INK,
    Look,
    cloud,
    day_numbers,
    grid_shape,
    label_panels,
    legend_above,
    panels,
    short_names,
    time_axis,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

COLUMNS = 4
TREND_BINS = 20
FEWEST_IN_BIN = 4
NAMED_LEVELS = 6
GAP_STEPS = 4


def _limits(low: float, high: float) -> tuple[float, float]:
    margin = 0.05 * (high - low) or 0.05 * abs(high) or 1
    return low - margin, high + margin


def _model_clouds(
    canvas: "Canvas", x: FloatArray, values: pd.DataFrame, looks: Mapping[str, Look], limits: tuple[float, float]
) -> list["Axes"]:
    """A panel per column of `values`, all on one scale. Points beyond `limits` are counted in the panel."""
    shape = grid_shape(values.shape[1], COLUMNS)
    grid = panels(canvas, shape, values.shape[1], gaps=(0.16, 0.3))
    titles = short_names(values.columns, 76 // shape[1])
    for index, (axes, (model, column)) in enumerate(zip(grid, values.items(), strict=True)):
        inside = column.between(*limits).to_numpy()
        cloud(axes, x[inside], column.to_numpy()[inside], looks[model])
        if not inside.all():
            axes.text(0.98, 0.02, f"{(~inside).sum():,} off scale", transform=axes.transAxes, ha="right", fontsize=7)
        axes.set(title=titles[index], xlim=_limits(x.min(), x.max()), ylim=limits)
        axes.locator_params("x", nbins=3 if shape[1] > 2 else 5, integer=True)
        if index % shape[1]:
            axes.set_yticks([])
        if index + shape[1] < len(grid):
            axes.set_xticks([])
    return grid


def draw_agreement(
    measured: FloatArray, predicted: pd.DataFrame, looks: Mapping[str, Look], target: str, canvas: "Canvas"
) -> None:
    """The scale reaches at most half the measured range beyond it, so that one wild prediction hides nothing."""
    low, high = measured.min(), measured.max()
    reach = (high - low) / 2
    low, high = np.clip([predicted.min(axis=None), predicted.max(axis=None)], [low - reach, high], [low, high + reach])
    limits = _limits(low, high)
    grid = _model_clouds(canvas, measured, predicted, looks, limits)
    for axes, values in zip(grid, predicted.to_numpy().T, strict=True):
        scores = f"R² {number(r2(measured, values), 3)}\nRMSE {number(rmse(measured, values), 3)}"
        axes.text(0.04, 0.98, scores, transform=axes.transAxes, va="top", fontsize=7)
        axes.plot(limits, limits, color=INK, linewidth=0.7)
        axes.set_xlim(limits)
    label_panels(canvas, f"Measured: {target}", f"Predicted: {target}")


def draw_sample_errors(errors: pd.DataFrame, looks: Mapping[str, Look], up: str, canvas: "Canvas") -> None:
    largest = errors.abs().max()
    reach = min(largest.max(), 5 * largest.median())
    for axes in _model_clouds(canvas, np.arange(1.0, len(errors) + 1), errors, looks, _limits(-reach, reach)):
        axes.axhline(0, color=INK, linewidth=0.7)
    label_panels(canvas, "Test sample", up)


def draw_samples(
    measured: FloatArray, predicted: pd.DataFrame, looks: Mapping[str, Look], target: str, canvas: "Canvas"
) -> None:
    (axes,) = panels(canvas, top=0.35)
    samples, size = np.arange(1, len(measured) + 1), 6 if len(measured) <= 30 else 3.5
    lines = axes.plot(samples, measured, ".-", color=INK, linewidth=0.9, markersize=size)
    for model, values in predicted.items():
        look = looks[model]
        lines += axes.plot(samples, values, look.marker, color=look.colour, markersize=size, markerfacecolor="none")
    axes.locator_params("x", integer=True, nbins=10)
    axes.grid(axis="y")
    label_panels(canvas, "Test sample", target)
    legend_above(canvas, lines, ["Measured", *predicted.columns])


def draw_over_time(rows: pd.DataFrame, model: str, look: Look, target: str, canvas: "Canvas") -> None:
    """`rows` has day, measured and predicted, in time order. No line is drawn across a gap."""
    (axes,) = panels(canvas, top=0.35)
    steps = rows["day"].diff()
    gaps = np.flatnonzero(steps > GAP_STEPS * steps.median())
    day, measured, predicted = np.insert(rows.to_numpy(), gaps, np.nan, axis=0).T
    lines = axes.plot(day, measured, ".-", color=INK, linewidth=0.7, markersize=2)
    lines += axes.plot(day, predicted, ".-", color=look.colour, linewidth=0.9, markersize=2, alpha=0.85)
    axes.grid(axis="y")
    time_axis(axes)
    label_panels(canvas, up=target)
    legend_above(canvas, lines, ["Measured", f"Predicted by {model}"])


def _fewer_ticks(axes: "Axes") -> None:
    """As many round numbers as the panel has room for, and at least two."""
    low, high = axes.get_xlim()
    for bins in range(7 if axes.get_position().width > 0.5 else 4, 0, -1):
        axes.locator_params("x", nbins=bins, steps=[1, 2, 2.5, 5, 10])
        ticks = [tick for tick in axes.get_xticks() if low <= tick <= high]
        letters = sum(len(f"{tick:g}") + 2 for tick in ticks)
        if letters * CHARACTER_INCHES < axes.bbox.width / axes.figure.dpi:
            return
    axes.set_xticks([ticks[0], ticks[-1]])


def _residuals(axes: "Axes", against: pd.Series, residuals: FloatArray, look: Look) -> None:
    """The residuals against a time, a number or a category, with their mean in bins of equal width."""
    if pd.api.types.is_datetime64_any_dtype(against):
        x = day_numbers(against)
        time_axis(axes)
    elif pd.api.types.is_numeric_dtype(against):
        x = against.to_numpy(float)
    else:
        codes, levels = pd.factorize(against, sort=True)
        x, named = codes.astype(float), levels if len(levels) <= NAMED_LEVELS else []
        axes.set_xticks(range(len(named)), short_names(named, max(18 // max(len(named), 1), 5)))
    axes.axhline(0, color="#999999", linewidth=0.7)
    cloud(axes, x, residuals, look)
    if pd.api.types.is_numeric_dtype(against):
        _fewer_ticks(axes)
    count = min(TREND_BINS, int(np.sqrt(len(x))))
    bins = np.minimum((x - x.min()) / (np.ptp(x) or 1) * count, count - 1).astype(np.intp)
    counts = np.bincount(bins)
    enough = np.where(counts >= FEWEST_IN_BIN, counts, np.nan)
    axes.plot(np.bincount(bins, x) / enough, np.bincount(bins, residuals) / enough, ".-", color=INK, lw=1, ms=2.5)


def draw_residuals(against: pd.DataFrame, residuals: FloatArray, look: Look, up: str, canvas: "Canvas") -> None:
    """A panel per column of `against`, whose headers are the axis labels."""
    shape = grid_shape(against.shape[1], COLUMNS)
    grid = panels(canvas, shape, against.shape[1], top=0.15, bottom=0.68, gaps=(0.16, 0.62))
    letters = 84 // shape[1]
    names = short_names(against.columns, 2 * letters - 1)
    for index, (axes, name, (_, column)) in enumerate(zip(grid, names, against.items(), strict=True)):
        _residuals(axes, column, residuals, look)
        axes.set_ylim(_limits(min(residuals.min(), 0), max(residuals.max(), 0)))
        axes.set_xlabel("\n".join(chop_cells(name, letters)), fontsize=8.5 if shape[1] < 3 else 7.5)
        if index % shape[1]:
            axes.set_yticks([])
    label_panels(canvas, up=up)
