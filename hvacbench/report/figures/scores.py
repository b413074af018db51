"""How the models score, and how far apart they are."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hvacbench.report.plotting import (
    INK,
    Look,
    label_inches,
    legend_above,
    legend_inches,
    log_scale,
    name_rows,
    panels,
    short,
    short_names,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

WIDE_RANGE = 20
"""Errors that span more than this factor get a logarithmic axis, or one wild model would flatten the rest."""
LINEAR_CHANGE = 60
LOWEST_R2 = -1
"""A short, steady fold can have an R² far below zero, which would flatten every other fold."""
PROTOCOL_MARKS = {"kfold": "o", "holdout": "D", "forward": ">", "beyond": "^"}


def _is_wide(values: pd.DataFrame) -> bool:
    return bool(values.max(axis=None) > WIDE_RANGE * values.min(axis=None) > 0)


def draw_ranking(errors: pd.DataFrame, looks: Mapping[str, Look], across: str, canvas: "Canvas") -> None:
    """`errors` has a row per model and a column per protocol. The first column gets bars, and the others marks."""
    names = short_names(errors.index)
    (axes,) = panels(canvas, left=label_inches(names), top=0.35)
    places, trusted = np.arange(len(errors)), errors.columns[0]
    axes.barh(places, errors[trusted], height=0.62, color=[looks[model].colour for model in errors.index])
    handles = axes.plot([], [], "s", color="#999999", markersize=7)
    for protocol in errors.columns[1:]:
        handles += axes.plot(errors[protocol], places, PROTOCOL_MARKS[protocol], color=INK, mfc="white", mew=0.8)
    axes.locator_params("x", nbins=7)
    if _is_wide(errors):
        axes.set_xscale("log")
        across += ", log scale"
    name_rows(axes, names, across)
    legend_above(canvas, handles, [f"{trusted} (bars)", *errors.columns[1:]])


def draw_changes(changes: Mapping[str, pd.DataFrame], looks: Mapping[str, Look], canvas: "Canvas") -> None:
    """A panel for each title. Its frame has change, lower, upper, outcome and perhaps a remark, a row per model."""
    names = short_names(next(iter(changes.values())).index)
    grid = panels(canvas, (1, len(changes)), left=label_inches(names), bottom=0.64, gaps=(0.3, 0))
    for axes, (title, rows) in zip(grid, changes.items(), strict=True):
        axes.axvline(0, color=INK, linewidth=0.8)
        for place, (model, row) in enumerate(rows.iterrows()):
            if np.isfinite(row["change"]):
                _interval(axes, place, row, looks[model])
        name_rows(axes, names if axes is grid[0] else [""] * len(names), "Change in RMSE per fold (%)")
        _stretch_near_zero(axes)
        axes.set_title(title)


def _interval(axes: "Axes", place: int, row: pd.Series, look: Look) -> None:
    axes.plot([row["lower"], row["upper"]], [place, place], color=look.colour, linewidth=1.6, solid_capstyle="butt")
    face = look.colour if row["outcome"] in ("better", "worse") else "white"
    axes.plot(row["change"], place, look.marker, color=look.colour, markerfacecolor=face, markersize=5.5)
    if remark := row.get("remark"):
        axes.annotate(remark, (row["upper"], place), (3, 0), textcoords="offset points", va="center", fontsize=7)


def _stretch_near_zero(axes: "Axes") -> None:
    """Beside a model that is several times worse, a linear axis would hide the close contests that matter."""
    low, high = axes.dataLim.intervalx
    if high > LINEAR_CHANGE:
        axes.set_xscale("asinh", linear_width=10)
        axes.set_xlim(min(low, -5) * 1.3, high * 1.3)
        ticks = [-100, -10, 0, 10, *10.0 ** np.arange(2, 7)] if high > 1500 else [-50, -10, 0, 10, 50, 200, 1000]
        ticks = [tick for tick in ticks if min(low, -5) * 1.3 <= tick <= high * 1.3]
        axes.set_xticks(ticks, [f"{tick:g}".replace("-", "−") for tick in ticks])
        axes.set_xticks([], minor=True)
        axes.set_xlabel(f"{axes.get_xlabel()}\n(axis stretched near zero)")


def draw_folds(scores: Mapping[str, Mapping[str, pd.DataFrame]], looks: Mapping[str, Look], canvas: "Canvas") -> None:
    """`scores[metric][protocol]` has a row per fold and a column per model. Metrics go down, protocols across."""
    shape = len(scores), len(next(iter(scores.values())))
    grid = iter(panels(canvas, shape, top=legend_inches(len(looks)) + 0.22, gaps=(0.55, 0.3)))
    for row, (metric, by_protocol) in enumerate(scores.items()):
        for column, (protocol, folds) in enumerate(by_protocol.items()):
            axes, size = next(grid), 3.5 if len(folds) <= 30 else 0
            lines = [
                axes.plot(folds.index, folds[model], color=look.colour, marker=look.marker, ms=size, lw=0.8)[0]
                for model, look in looks.items()
            ]
            if metric != "R²" and _is_wide(folds):
                log_scale(axes)
            if metric == "R²" and folds.min(axis=None) < LOWEST_R2 < folds.max(axis=None):
                axes.set_ylim(LOWEST_R2, 1.05)
            axes.locator_params("x", integer=True, nbins=10 // shape[1] + 1)
            axes.grid(axis="y")
            axes.set(
                title=protocol if row == 0 else "",
                xlabel="Fold" if row == shape[0] - 1 else "",
                ylabel=short(metric, 22) if column == 0 else "",
            )
    legend_above(canvas, lines, list(looks))
