"""The plots of a diagnosis: use at like conditions over time, machines side by side, and efficiency."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hvacbench.report.plotting import (
    COLOURS,
    INK,
    Look,
    cloud,
    day_numbers,
    label_inches,
    label_panels,
    legend_above,
    legend_inches,
    name_rows,
    panels,
    short,
    short_names,
    time_axis,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

    from hvacbench.dataset import Track

BINS, FEWEST_IN_BIN = 12, 5
STEP_COLOUR = COLOURS[4]


def draw_tracks(tracks: Sequence["Track"], looks: Mapping[str, Look], canvas: "Canvas") -> None:
    """A panel for each machine, all on one time axis."""
    grid = panels(canvas, (len(tracks), 1), gaps=(0, 0.3), bottom=0.55)
    first, last = min(track.levels.days[0] for track in tracks), max(track.levels.days[-1] for track in tracks)
    for axes, track, title in zip(grid, tracks, short_names([t.machine or "" for t in tracks], 80), strict=True):
        levels = track.levels
        cloud(axes, levels.days, 100 * levels.relative, looks[track.machine or ""])
        axes.plot(levels.days, 100 * levels.level, color=INK, drawstyle="steps-mid")
        for step in (change for change in track.changes if change.is_step):
            [day] = day_numbers(pd.Series([step.time]))
            is_late = day > (first + last) / 2
            axes.axvline(day, color=STEP_COLOUR, linewidth=0.9, linestyle="--")
            axes.annotate(
                f"{step.fraction:+.1%}\n{step.time:%Y-%m-%d}".replace("-", "−", step.fraction < 0),
                (day, 1),
                (-3 if is_late else 3, 0),
                xycoords=("data", "axes fraction"),
                textcoords="offset points",
                ha="right" if is_late else "left",
                va="top",
                color=STEP_COLOUR,
                fontsize=7.5,
            )
        low, high = axes.get_ylim()
        axes.set(title=title, xlim=(first - (last - first) / 50, last + (last - first) / 50))
        axes.set_ylim(low, high + 0.25 * (high - low))
        axes.grid(axis="y")
        time_axis(axes)
        if axes is not grid[-1]:
            axes.tick_params(axis="x", labelbottom=False)
            axes.xaxis.offsetText.set_visible(False)
    label_panels(canvas, up="Against the first level (%)")


def draw_machines(machines: pd.DataFrame, looks: Mapping[str, Look], canvas: "Canvas") -> None:
    """`machines` has name, fraction, lower and upper."""
    names = short_names(machines["name"])
    [axes] = panels(canvas, left=label_inches(names), top=0.1)
    axes.axvline(0, color=INK, linewidth=0.8)
    for place, row in enumerate(machines.itertuples()):
        look = looks.get(row.name, Look())
        axes.plot([100 * row.lower, 100 * row.upper], [place, place], color=look.colour, linewidth=1.6)
        axes.plot(100 * row.fraction, place, look.marker, color=look.colour, markersize=5.5)
    name_rows(axes, names, "Use against the machines' mean (%)")


def _legend(canvas: "Canvas", axes: "Axes", looks: Mapping[str, Look]) -> None:
    if len(looks) > 1:
        lines = [axes.plot([], [], color=look.colour, marker=look.marker)[0] for look in looks.values()]
        legend_above(canvas, lines, list(looks))


def _top(looks: Mapping[str, Look]) -> float:
    return legend_inches(len(looks)) + 0.08 if len(looks) > 1 else 0.1


def draw_curves(
    rows: pd.DataFrame, across: Mapping[str, str], up: str, looks: Mapping[str, Look], canvas: "Canvas"
) -> None:
    """A panel for each column in `across`, which gives its label. Lines join means. Outliers are left out."""
    grid = panels(canvas, (1, len(across)), top=_top(looks), gaps=(0.45, 0))
    low, high = rows["efficiency"].quantile([0.005, 0.995])
    rows = rows[rows["efficiency"].between(low - (high - low) / 4, high + (high - low) / 4)]
    for axes, (column, label) in zip(grid, across.items(), strict=True):
        cloud(axes, rows[column].to_numpy(), rows["efficiency"].to_numpy(), Look("#B5B5B5"))
        bins = (rows[column] - rows[column].min()) // (1.001 * np.ptp(rows[column]) / BINS or 1)
        for name, look in looks.items():
            binned = rows[rows["machine"] == name].groupby(bins)[[column, "efficiency"]]
            middles = binned.mean()[binned.size() >= FEWEST_IN_BIN]
            axes.plot(middles[column], middles["efficiency"], color=look.colour, marker=look.marker, zorder=3)
        axes.set_xlabel(short(label, 110 // len(across)), fontsize=8.5 if len(across) == 1 else 7.5)
    _legend(canvas, grid[0], looks)
    label_panels(canvas, up=up)


def draw_efficiency(values: pd.Series, up: str, looks: Mapping[str, Look], canvas: "Canvas") -> None:
    """`values` is indexed by machine and time."""
    [axes] = panels(canvas, top=_top(looks))
    for name, look in looks.items():
        cloud(axes, day_numbers(values[name].index.to_series()), values[name].to_numpy(), look)
    axes.grid(axis="y")
    time_axis(axes)
    _legend(canvas, axes, looks)
    label_panels(canvas, up=up)
