"""What happened inside the fits: evolution, training and the search for a hidden size."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from hvacbench.report.plotting import (
    INK,
    Look,
    grid_shape,
    label_panels,
    legend_above,
    legend_inches,
    log_scale,
    panels,
    short_names,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

COLUMNS = 3


def draw_convergence(curves: Mapping[str, pd.DataFrame], looks: Mapping[str, Look], canvas: "Canvas") -> None:
    """A panel for each kind of fitness. Its frame has a row per generation and a column per model."""
    count = sum(frame.shape[1] for frame in curves.values())
    grid = panels(canvas, (1, len(curves)), top=legend_inches(count) + 0.08, gaps=(0.85, 0))
    lines = {}
    for axes, (fitness, frame) in zip(grid, curves.items(), strict=True):
        for model, values in frame.items():
            look, every = looks[model], max(len(values) // 8, 1)
            (lines[model],) = axes.plot(values.index, values, color=look.colour, marker=look.marker, markevery=every)
        axes.locator_params("x", integer=True)
        axes.set(xlabel="Generation", ylabel=fitness)
        if frame.min(axis=None) > 0:
            log_scale(axes)
        axes.grid(axis="y")
    legend_above(canvas, list(lines.values()), list(lines))


def draw_training(curves: Mapping[str, pd.DataFrame], looks: Mapping[str, Look], canvas: "Canvas") -> None:
    """A panel per model. Its frame has a row per epoch, and the columns training and perhaps validation."""
    shape = grid_shape(len(curves), COLUMNS)
    values = pd.concat(curves.values())
    low, high = values[values > 0].min(axis=None), values.max(axis=None)
    grid = panels(canvas, shape, len(curves), gaps=(0.2, 0.5))
    for index, (axes, (model, frame)) in enumerate(zip(grid, curves.items(), strict=True)):
        axes.plot(frame.index, frame["training"], color=looks[model].colour, linewidth=1.6)
        if "validation" in frame:
            axes.plot(frame.index, frame["validation"], "--", color=INK, linewidth=0.9)
        axes.locator_params("x", integer=True, nbins=4)
        if low > 0:
            log_scale(axes)
            axes.set_ylim(low / 1.3, high * 1.3)
        axes.set_title(short_names(curves, 76 // shape[1])[index])
        axes.grid(axis="y")
        axes.tick_params(axis="y", labelleft=index % shape[1] == 0)
    label_panels(canvas, "Epoch", "Mean squared error (scaled target)")


def draw_hidden_search(errors: pd.DataFrame, looks: Mapping[str, Look], canvas: "Canvas") -> None:
    """`errors` has a row per hidden size and a column per model."""
    (axes,) = panels(canvas, top=legend_inches(errors.shape[1]) + 0.08)
    lines = []
    for model, values in errors.items():
        lines += axes.plot(values.index, values, color=looks[model].colour, marker=looks[model].marker)
        lowest = values.nsmallest(1)
        axes.plot(lowest.index, lowest, "o", markersize=11, markerfacecolor="none", color=INK)
    axes.locator_params("x", integer=True, nbins=12)
    axes.set(xlabel="Hidden units", ylabel="Mean relative error (%)", ymargin=0.1)
    axes.grid(axis="y")
    legend_above(canvas, lines, list(errors.columns))
