"""Which inputs matter, by fitted models and by grey relational grade."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hvacbench.report.plotting import (
    COLOURS,
    INK,
    Look,
    grid_shape,
    label_inches,
    label_panels,
    legend_above,
    name_rows,
    panels,
    short,
    short_names,
    with_unit,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

LU_THRESHOLD = 0.6
EFFECT_COLUMNS = 3
LABEL_LETTERS = 78
"""What fits across a figure."""


@dataclass(frozen=True)
class Measure:
    """One way of measuring importance, applied to one model. `values` has a row per input and a column per fit."""

    title: str
    unit: str
    model: str
    look: Look
    values: pd.DataFrame


def draw_importance(measures: list[Measure], labels: Mapping[str, str], canvas: "Canvas") -> None:
    """`labels` has the inputs to draw, from the top down, each with its name on the axis."""
    names, places = short_names(labels.values()), np.arange(len(labels))
    grid = panels(canvas, (1, len(measures)), left=label_inches(names), gaps=(0.35, 0))
    for axes, measure in zip(grid, measures, strict=True):
        values = measure.values.loc[list(labels)]
        axes.barh(places, values.mean(axis=1), height=0.62, color=measure.look.colour)
        axes.plot(values.to_numpy().ravel(), places.repeat(values.shape[1]), ".", color=INK, markersize=3)
        across = with_unit(measure.title, measure.unit)
        name_rows(axes, names if axes is grid[0] else [""] * len(names), short(across, 34))
        axes.locator_params("x", nbins=4)
        axes.set_title(short(measure.model))


def draw_effects(effects: list[tuple[str, pd.DataFrame]], look: Look, up: str, canvas: "Canvas") -> None:
    """A panel for each axis label, all on one scale. Its frame has repeat, value, level and effect."""
    shape, (labels, frames) = grid_shape(len(effects), EFFECT_COLUMNS), zip(*effects, strict=True)
    grid = panels(canvas, shape, len(effects), top=0.15, gaps=(0.2, 0.58))
    reach = pd.concat(frames)["effect"]
    margin, names = 0.06 * (reach.max() - reach.min()) or 1, short_names(labels, LABEL_LETTERS // shape[1])
    for index, (axes, name, rows) in enumerate(zip(grid, names, frames, strict=True)):
        is_numeric = rows["value"].notna().any()
        fits = rows.pivot(index="value" if is_numeric else "level", columns="repeat", values="effect")
        x, line = (fits.index, "-") if is_numeric else (np.arange(len(fits)), "")
        axes.axhline(0, color="#999999", linewidth=0.7)
        axes.plot(x, fits, line or "_", color=look.colour, alpha=0.35, linewidth=0.6)
        axes.plot(x, fits.mean(axis=1), f".{line}", color=look.colour, linewidth=1.6, markersize=4 if line else 8)
        axes.locator_params("x", nbins=4)
        if not is_numeric:
            room = LABEL_LETTERS // shape[1] // len(x)
            named = short_names(fits.index, room) if room >= 3 else []
            axes.set_xticks(range(len(named)), named)
            axes.set_xlim(-0.5, len(x) - 0.5)
        axes.set(xlabel=name, ylim=(reach.min() - margin, reach.max() + margin))
        axes.tick_params(axis="y", labelleft=index % shape[1] == 0)
    label_panels(canvas, up=up)


def draw_grades(grades: Mapping[str, pd.DataFrame], labels: list[str], canvas: "Canvas") -> None:
    """A panel per normalisation. Its frame has grade, shuffled and shuffled_95, in a row for each label."""
    names, places = short_names(labels), np.arange(len(labels))
    grid = panels(canvas, (1, len(grades)), left=label_inches(names), top=0.55, gaps=(0.25, 0))
    for axes, (normalisation, rows) in zip(grid, grades.items(), strict=True):
        rule = axes.axvline(LU_THRESHOLD, color="#999999", linestyle=":", linewidth=1)
        axes.hlines(places, rows["shuffled"], rows["shuffled_95"], color="#bbbbbb", linewidth=7)
        (chance,) = axes.plot(rows["shuffled_95"], places, "|", color=INK, markersize=10, mew=1.2)
        (grade,) = axes.plot(rows["grade"], places, "o", color=COLOURS[0], markersize=5.5)
        name_rows(axes, names if axes is grid[0] else [""] * len(names), "Grade")
        axes.locator_params("x", nbins=4)
        axes.set(title=normalisation.capitalize(), xmargin=0.1)
    legend_above(canvas, [grade, chance, rule], ["Grade", "95th percentile", "The 0.6 rule"])
