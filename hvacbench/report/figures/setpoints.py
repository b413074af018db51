"""The reset schedule: each control, and the power, against the operating condition."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hvacbench.arrays import FloatArray
from hvacbench.report.plotting import (
    COLOURS,
    INK,
    Look,
    cloud,
    grid_shape,
    label_panels,
    legend_above,
    panels,
    short_names,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

COLUMNS = 3
LOGGED = Look("#AAAAAA")


@dataclass(frozen=True)
class Schedule:
    """One panel. `now` and `advised` have a value for each condition; `advised` is NaN where there is no advice."""

    title: str
    logged: FloatArray
    now: FloatArray
    advised: FloatArray
    uncertainty: FloatArray | None = None


@dataclass(frozen=True)
class Across:
    """The horizontal axis: each row's place on it, each condition's, and the levels' names if it is a category."""

    title: str
    logged: FloatArray
    conditions: FloatArray
    levels: tuple[str, ...]


def draw_schedules(across: Across, schedules: list[Schedule], joined: bool, canvas: "Canvas") -> None:
    shape = grid_shape(len(schedules), COLUMNS)
    grid = panels(canvas, shape, len(schedules), left=0.55, top=0.55, gaps=(0.5, 0.55))
    line: dict[str, Any] = {"linestyle": "-" if joined else "", "linewidth": 1.2, "markersize": 4, "zorder": 3}
    titles = short_names([schedule.title for schedule in schedules], 78 // shape[1])
    for axes, schedule, title in zip(grid, schedules, titles, strict=True):
        cloud(axes, across.logged, schedule.logged, LOGGED)
        [now] = axes.plot(across.conditions, schedule.now, color=INK, marker="o", markerfacecolor="white", **line)
        advised = axes.errorbar(
            across.conditions, schedule.advised, schedule.uncertainty, color=COLOURS[4], marker="s", **line
        )
        axes.set_title(title)
        if across.levels:
            axes.set_xticks(range(len(across.levels)), short_names(across.levels, 10))
    [logged] = axes.plot([], [], linestyle="", marker=LOGGED.marker, color=LOGGED.colour, markersize=3)
    legend_above(canvas, [logged, now, advised[0]], ["Logged rows", "Now", "Advised"])
    label_panels(canvas, across.title)
