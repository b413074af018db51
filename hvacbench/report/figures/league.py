"""How the models compare across sites."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING

import pandas as pd

from hvacbench.report.plotting import INK, WIDTH, label_inches, looks, name_rows, panels, short_names

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

LINE_INCHES = 0.2
BAR_LINES = 0.45


def draw_ratios(ratios: pd.DataFrame, canvas: "Canvas") -> None:
    names = short_names(ratios.columns)
    [axes] = panels(canvas, left=label_inches(names), top=0.15)
    for row, (model, look) in enumerate(looks(ratios.columns).items()):
        axes.plot(ratios[model], [row] * len(ratios), linestyle="", marker=look.marker, color=look.colour, alpha=0.5)
    name_rows(axes, names, "RMSE as a multiple of the site's best (log scale)")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")


def alike_spans(ranks: Sequence[float], critical: float) -> list[tuple[float, float]]:
    """The ends of each longest run of rising `ranks` that spans less than the critical difference."""
    starts: dict[float, float] = {}
    for at, rank in enumerate(ranks):
        if len(run := [other for other in ranks[at:] if other - rank < critical]) > 1:
            starts.setdefault(run[-1], rank)
    return [(start, end) for end, start in starts.items()]


def _lines(ranks: pd.Series, critical: float) -> float:
    return BAR_LINES * len(alike_spans(list(ranks), critical)) + ceil(len(ranks) / 2) + 0.6


def critical_difference_inches(ranks: pd.Series, critical: float) -> tuple[float, float]:
    return WIDTH, 0.95 + LINE_INCHES * _lines(ranks, critical)


def draw_critical_difference(ranks: pd.Series, critical: float, canvas: "Canvas") -> None:
    """Demšar's diagram. `ranks` holds each model's mean rank, the lowest first."""
    count, spans = len(ranks), alike_spans(list(ranks), critical)
    names = [f"{name} ({rank:.2f})" for name, rank in zip(short_names(ranks.index, 18), ranks, strict=True)]
    [axes] = panels(canvas, left=label_inches(names), top=0.85, bottom=0.1)
    box = axes.get_position()
    axes.set_position((box.x0, box.y0, 1 - 2 * box.x0, box.height))
    axes.set(xlim=(1, count), ylim=(_lines(ranks, critical), 0), yticks=[])
    axes.set_xticks(range(1, count + 1, ceil(count / 16)))
    axes.xaxis.tick_top()
    for side, spine in axes.spines.items():
        spine.set_visible(side == "top")
    for at, ((model, look), name) in enumerate(zip(looks(ranks.index).items(), names, strict=True)):
        rank, left = ranks[model], at < count / 2
        depth, edge = BAR_LINES * len(spans) + 1 + (at if left else count - 1 - at), 1 if left else count
        axes.plot([rank, rank, edge], [0, depth, depth], color=look.colour, linewidth=1.2, clip_on=False)
        offset, side = (-4, "right") if left else (4, "left")
        axes.annotate(name, (edge, depth), (offset, 0), textcoords="offset points", ha=side, va="center")
    for line, span in enumerate(spans, 1):
        axes.plot(span, [BAR_LINES * line] * 2, color=INK, linewidth=3, solid_capstyle="projecting", clip_on=False)
    ruler, fits = -0.42 / LINE_INCHES, critical <= count - 1
    if fits:
        axes.plot([1, 1 + critical], [ruler] * 2, "|-", color=INK, linewidth=1, clip_on=False)
    words = f"Mean rank; critical difference {critical:.2f}" + ", wider than the scale" * (not fits)
    axes.text(1, ruler - 0.5, words, va="bottom")
