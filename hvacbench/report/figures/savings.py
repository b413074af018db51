"""The plots of a savings estimate."""

from typing import TYPE_CHECKING

import pandas as pd

from hvacbench.report.plotting import (
    COLOURS,
    INK,
    Look,
    cloud,
    label_inches,
    label_panels,
    legend_above,
    panels,
    short,
    time_axis,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

MODEL, MEASURED, REPORTING = COLOURS[0], INK, COLOURS[4]


def _tick(value: float, _position: float = 0) -> str:
    return f"{value:z,.10g}".replace("-", "−")


def _axes(canvas: "Canvas", across: str, up: str, values: pd.DataFrame) -> "Axes":
    """With room for the longest tick and its sign, clear of the axis label."""
    largest = float(values.abs().max(axis=None))
    longest = _tick(-float(f"{1.2 * largest:.3g}"))
    [axes] = panels(canvas, left=0.2 + label_inches([longest.ljust(6)]), top=0.35)
    axes.set(xlabel=short(across, 70))
    axes.yaxis.set_major_formatter(_tick)
    label_panels(canvas, up=up)
    return axes


def _legend(canvas: "Canvas") -> None:
    legend_above(canvas, *canvas.axes[0].get_legend_handles_labels())


def draw_cumulative(running: pd.DataFrame, band: pd.DataFrame, label: str, canvas: "Canvas") -> None:
    """`running` has time and avoided; `band` has time, lower and upper."""
    axes = _axes(canvas, "", label, band[["lower", "upper"]])
    axes.plot(running["time"], running["avoided"], color=MODEL, label="Avoided so far")
    axes.fill_between(band["time"], band["lower"], band["upper"], color=MODEL, alpha=0.2, lw=0, label="90% band")
    axes.axhline(0, color=INK, linewidth=0.8)
    time_axis(axes)
    _legend(canvas)


def draw_history(periods: list[pd.DataFrame], label: str, canvas: "Canvas") -> None:
    """Each period has time, measured and predicted. The last is the reporting period."""
    axes = _axes(canvas, "", label, pd.concat(periods)[["measured", "predicted"]])
    for period, colour, name in zip(periods, (MEASURED, REPORTING), ("baseline", "reporting"), strict=True):
        axes.plot(period["time"], period["measured"], ".", color=colour, markersize=4, label=f"Measured, {name}")
        axes.plot(
            period["time"], period["predicted"], color=MODEL, lw=1.2, label="_" * (colour == MEASURED) + "Predicted"
        )
    time_axis(axes)
    _legend(canvas)


def draw_signature(periods: list[pd.DataFrame], across: str, up: str, canvas: "Canvas") -> None:
    """Each period has temperature and measured."""
    axes = _axes(canvas, across, up, pd.concat(periods)[["measured"]])
    for period, look, name in zip(
        periods, (Look(MEASURED), Look(REPORTING, "^")), ("Baseline", "Reporting"), strict=True
    ):
        cloud(axes, period["temperature"].to_numpy(), period["measured"].to_numpy(), look)
        axes.plot([], [], look.marker, color=look.colour, markersize=4, label=name)
    _legend(canvas)
