"""How the models score, and how far apart they are."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hvacbench.report.plotting import INK, Look, label_inches, legend_above, legend_inches, name_rows, panels, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

WIDE_RANGE = 20
"""Errors that span more than this factor get a logarithmic axis, or one wild model would flatten the rest."""
LARGEST_CHANGE = 150
PROTOCOL_MARKS = {"kfold": "|", "holdout": "x", "forward": "1"}


def _is_wide(values: pd.DataFrame) -> bool:
    return bool(values.max(axis=None) > WIDE_RANGE * values.min(axis=None) > 0)


def draw_ranking(errors: pd.DataFrame, looks: Mapping[str, Look], across: str, canvas: "Canvas") -> None:
    """`errors` has a row per model and a column per protocol. The first column gets bars, and the others marks."""
    names = [short(model) for model in errors.index]
    (axes,) = panels(canvas, left=label_inches(names), top=0.35)
    places, trusted = np.arange(len(errors)), errors.columns[0]
    axes.barh(places, errors[trusted], height=0.62, color=[looks[model].colour for model in errors.index])
    handles = axes.plot([], [], "s", color="#999999", markersize=7)
    for protocol in errors.columns[1:]:
        handles += axes.plot(errors[protocol], places, PROTOCOL_MARKS[protocol], color=INK, markersize=6, mew=1.1)
    if _is_wide(errors):
        axes.set_xscale("log")
    name_rows(axes, names, across)
    legend_above(canvas, handles, [f"{trusted} (bars)", *errors.columns[1:]])


def draw_changes(changes: Mapping[str, pd.DataFrame], looks: Mapping[str, Look], canvas: "Canvas") -> None:
    """A panel for each model compared against. Its frame has change, lower, upper and outcome, a row per model."""
    names = [short(model) for model in next(iter(changes.values())).index]
    grid = panels(canvas, (1, len(changes)), left=label_inches(names), gaps=(0.3, 0))
    for axes, (against, rows) in zip(grid, changes.items(), strict=True):
        axes.axvline(0, color=INK, linewidth=0.8)
        for place, (model, row) in enumerate(rows.iterrows()):
            if np.isfinite(row["change"]):
                _interval(axes, place, row, looks[model])
        name_rows(axes, names if axes is grid[0] else [""] * len(names), "Change in RMSE per fold (%)")
        axes.set_title(f"Against {short(against)}")


def _interval(axes: "Axes", place: int, row: pd.Series, look: Look) -> None:
    lower, change, upper = np.minimum(row[["lower", "change", "upper"]].to_numpy(float), LARGEST_CHANGE)
    axes.plot([lower, upper], [place, place], color=look.colour, linewidth=1.6, solid_capstyle="butt")
    face = look.colour if row["outcome"] in ("better", "worse") else "white"
    axes.plot(change, place, look.marker, color=look.colour, markerfacecolor=face, markersize=6)
    if row["upper"] > LARGEST_CHANGE or row["change"] > LARGEST_CHANGE:
        words = f"{row['change']:+,.0f}% →" if row["change"] > LARGEST_CHANGE else "→"
        axes.text(LARGEST_CHANGE, place - 0.14, words, ha="right", va="bottom", fontsize=7)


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
            if _is_wide(folds) and metric != "R²":
                axes.set_yscale("log")
            axes.locator_params("x", integer=True, nbins=10 // shape[1] + 1)
            axes.grid(axis="y")
            axes.set(
                title=protocol if row == 0 else "",
                xlabel="Fold" if row == shape[0] - 1 else "",
                ylabel=short(metric, 22) if column == 0 else "",
            )
    legend_above(canvas, lines, list(looks))
