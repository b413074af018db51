"""What every figure shares: colours and markers, short labels, a quick layout and clouds of many points.

Nothing here imports matplotlib until it draws, so a document can be built and printed without it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from colorsys import hls_to_rgb
from dataclasses import dataclass
from hashlib import sha256
from itertools import takewhile
from math import ceil
from operator import eq
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len, chop_cells

from hvacbench.arrays import FloatArray
from hvacbench.common import printable
from hvacbench.quantities import known_unit, measured_by, unit_in_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Canvas

COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9"),  # Okabe and Ito's colour-blind-safe set
    *("#332288", "#999933", "#882255", "#44AA99", "#117733", "#777777"),  # Paul Tol's muted set
    *("#AA4499", "#CC6677", "#997700", "#6699CC", "#663333"),  # and five more of his
)
MARKERS = "os^DvPX<>ph*"
INK = "#222222"
WIDTH = 6.5
"""Inches: the text width of a letter or A4 page."""
MOST_MARKERS = 4000
"""More points than this are drawn as a density image, whose cost and file size do not grow with the rows."""
CHARACTER_INCHES = 0.068
LEGEND_COLUMNS = 4
YEAR_OR_DATE = ["", "%Y", "%Y", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d %H:%M"]
"""What stands under a time axis whose ticks are years, months, days, hours, minutes or seconds."""
TITLE_INCHES = 0.3
"""The strip at the top of every canvas that holds its title."""
TRADE_WORDS = {word.lower(): word for word in "AHU CHW CHWR CHWS COP CW CWR CWS HVAC HW IT OAT RH VAV".split()} | {  # noqa: SIM905
    "temp": "temperature"
}


@dataclass(frozen=True)
class Look:
    """How one model, or any other series, is drawn wherever it appears."""

    colour: str = COLOURS[0]
    marker: str = MARKERS[0]


_KNOWN_MODELS = (
    *("ensemble", "ann", "de-ann", "jade-ann", "ga-bp", "bp", "svm", "cart", "restart-ann", "gordon-ng", "doe2"),
    *("linear", "random-forest", "gradient-boosting", "change-point", "towt", "persistence"),
)
"""A model's place here gives its look, so new ones go at the end."""


def _look(label: str) -> Look:
    if label in _KNOWN_MODELS:
        place = _KNOWN_MODELS.index(label)
        return Look(COLOURS[place], MARKERS[place % len(MARKERS)])
    hue, shade, marker = sha256(label.encode(errors="replace")).digest()[:3]
    red, green, blue = (round(255 * part) for part in hls_to_rgb(hue / 256, 0.3 + shade / 1024, 0.65))
    return Look(f"#{red:02X}{green:02X}{blue:02X}", MARKERS[marker % len(MARKERS)])


def looks(labels: Iterable[str]) -> dict[str, Look]:
    """A look depends on the label alone, so a model keeps it from run to run."""
    return {label: _look(label) for label in labels}


def short(label: object, width: int = 28) -> str:
    """The label within `width` letters. The middle goes, since point names tend to differ at their ends."""
    text = printable(label)
    if cell_len(text) <= width:
        return text
    head = (width - 1) // 2
    return f"{chop_cells(text, head)[0]}…{chop_cells(text[::-1], width - 1 - head)[0][::-1]}"


def _telling_parts(text: str, alike: list[str], width: int) -> str:
    """The stretches of the text around the places where it first differs from each of the others."""
    forks = {len(list(takewhile(bool, map(eq, text, other)))) for other in alike}
    for reach in range(width, -1, -1):
        kept = (c if any(-reach / 2 <= at - fork <= reach for fork in forks) else "…" for at, c in enumerate(text))
        if cell_len(parts := re.sub("…+", "…", "".join(kept))) <= width:
            break
    return short(parts, width)


def short_names(labels: Iterable[object], width: int = 28) -> list[str]:
    """Each label within `width` letters. Different labels stay different: by where they differ, or else by a number."""
    texts = [printable(label) for label in labels]
    names = {text: short(text, width) for text in texts}
    alike = {text: [other for other in names if other != text and names[other] == names[text]] for text in names}
    names |= {text: _telling_parts(text, others, width) for text, others in alike.items() if others}
    counts = Counter(names.values())
    for place, (text, name) in enumerate(list(names.items()), start=1):
        if counts[name] > 1:
            names[text] = f"{short(name, max(width - len(str(place)) - 1, 5))}#{place}"
    return [names[text] for text in texts]


def readable(name: str, unit: str | None = None) -> str:
    """A column as an axis names it: `chw_supply_c` in °C is CHW supply (°C). Any other style of name is kept."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
        return name if unit and unit_in_name(name) == unit else with_unit(name, unit)
    words, symbol = name.split("_"), known_unit(unit or "")
    if symbol and unit_in_name(name) == symbol:
        words = next((words[:at] for at in range(len(words)) if known_unit(" ".join(words[at:])) == symbol), words)
        words += [measured_by(symbol).replace("other", "value")] * (words in ([], ["total"]))
    text = " ".join(TRADE_WORDS.get(word, word) for word in words)
    return with_unit(text[0].upper() + text[1:], unit)


def with_unit(label: str, unit: str | None) -> str:
    """`label (unit)`, unless there is no unit or the label already ends with it in brackets."""
    return label if not unit or label.endswith((f"({unit})", f"[{unit}]", f"（{unit}）")) else f"{label} ({unit})"


def grid_shape(count: int, most_columns: int = 3) -> tuple[int, int]:
    """Rows and columns for `count` panels, with the fewest rows and then the fewest empty places."""
    rows = ceil(count / most_columns)
    return rows, ceil(count / rows)


def label_inches(labels: Iterable[str]) -> float:
    """The left margin that these tick labels need."""
    return 0.2 + CHARACTER_INCHES * 1.1 * max(map(cell_len, labels), default=0)


def panels(
    canvas: "Canvas",
    shape: tuple[int, int] = (1, 1),
    count: int | None = None,
    *,
    left: float = 0.75,
    top: float = 0.28,
    bottom: float = 0.5,
    gaps: tuple[float, float] = (0.6, 0.5),
) -> list["Axes"]:
    """The first `count` axes of a grid whose margins and gaps (across, down) are given in inches.

    Fixed margins spare matplotlib's layout pass, which costs as much as drawing the figure twice.
    """
    canvas.set_layout_engine(None)
    (rows, columns), (width, height) = shape, canvas.get_size_inches()
    top += TITLE_INCHES
    across = (width - left - 0.2 - gaps[0] * (columns - 1)) / columns
    down = (height - top - bottom - gaps[1] * (rows - 1)) / rows
    places = (divmod(index, columns) for index in range(count or rows * columns))
    grid = [
        canvas.add_axes(
            (
                (left + column * (across + gaps[0])) / width,
                1 - (top + down + row * (down + gaps[1])) / height,
                across / width,
                down / height,
            )
        )
        for row, column in places
    ]
    for axes in grid:  # Each tick costs time, and so does measuring the ticks to place a label.
        axes.locator_params(nbins=5)
        axes.xaxis.set_label_coords(0.5, -0.24 / down)
        axes.yaxis.set_label_coords(-0.55 / across, 0.5)
    return grid


def label_panels(canvas: "Canvas", across: str = "", up: str = "") -> None:
    """Axis labels that all the panels share."""
    width, height = canvas.get_size_inches()
    canvas.text(0.54, 0.06 / height, short(across, 90), ha="center", va="bottom")
    height -= TITLE_INCHES
    up = short(up, int(height / CHARACTER_INCHES))
    canvas.text(0.06 / width, 0.5 * height / (height + TITLE_INCHES), up, ha="left", va="center", rotation=90)


def name_rows(axes: "Axes", names: Sequence[str], across: str) -> None:
    """Make the axes a list, with a name for each row from the top down."""
    shown = names if any(names) else []
    axes.set_yticks(range(len(shown)), shown)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=across)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def log_scale(axes: "Axes") -> None:
    """Make the y axis logarithmic, and say so."""
    axes.set_yscale("log")
    axes.text(0.99, 0.99, "log scale", transform=axes.transAxes, ha="right", va="top", fontsize=7, color="#666666")


def legend_inches(entries: int) -> float:
    """The top margin that `legend_above` needs."""
    return 0.12 + 0.17 * ceil(entries / LEGEND_COLUMNS)


def legend_above(canvas: "Canvas", handles: Sequence[Any], labels: Sequence[str]) -> None:
    """A legend in the top margin, where it hides no data."""
    columns = len(labels) if len(labels) <= LEGEND_COLUMNS + 1 else LEGEND_COLUMNS
    under_title = 0.5, 1 - TITLE_INCHES / canvas.get_figheight()
    names = short_names(labels, 72 // columns)
    canvas.legend(handles, names, loc="upper center", bbox_to_anchor=under_title, ncols=columns)


def time_axis(axes: "Axes", ticks: int = 7) -> None:
    """Label the x axis, which holds datetime64 values or `day_numbers`, with short dates."""
    from matplotlib import dates

    locator = dates.AutoDateLocator(minticks=3, maxticks=max(ticks, 6))
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, offset_formats=YEAR_OR_DATE))


def day_numbers(times: Any) -> FloatArray:
    """A series of times as matplotlib counts them: days since 1970, on the local clock."""
    return (times.dt.tz_localize(None).to_numpy() - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def cloud(axes: "Axes", x: FloatArray, y: FloatArray, look: Look) -> None:
    """Plot every point: as markers, or beyond `MOST_MARKERS` as cells that are darker where more rows fall."""
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[finite], y[finite]
    if len(x) > MOST_MARKERS:
        _density(axes, x, y, look.colour)
    else:
        size, alpha = (4, 0.85) if len(x) <= 100 else (2, 0.5)
        axes.plot(x, y, linestyle="", marker=look.marker, color=look.colour, markersize=size, alpha=alpha, mew=0.3)


def _density(axes: "Axes", x: FloatArray, y: FloatArray, colour: str) -> None:
    """A lone outlier keeps a visible cell, which sampling the rows would lose."""
    from matplotlib.colors import to_rgb

    across, down = np.ceil(np.divide(axes.bbox.size, axes.figure.dpi) * 50).astype(int)
    (columns, x_limits), (rows, y_limits) = _binned(x, across), _binned(y, down)
    counts = np.bincount(rows * across + columns, minlength=down * across).reshape(down, across)
    image = np.empty((down, across, 4))
    image[..., :3] = to_rgb(colour)
    image[..., 3] = np.where(counts, 0.3 + 0.7 * np.log(np.maximum(counts, 1)) / np.log(counts.max() + 1), 0)
    axes.use_sticky_edges = False
    extent = (*x_limits, *y_limits)
    axes.imshow(image, extent=extent, origin="lower", aspect="auto", interpolation="none", zorder=2)
    axes.autoscale()


def _binned(values: FloatArray, bins: int) -> tuple[Any, tuple[float, float]]:
    low, high = float(values.min()), float(values.max())
    if low == high:
        low, high = low - 0.5, high + 0.5
    return np.minimum(((values - low) / (high - low) * bins).astype(np.intp), bins - 1), (low, high)


def list_inches(rows: int) -> tuple[float, float]:
    """The size of a figure with one line for each model or input."""
    return WIDTH, 0.95 + 0.24 * max(rows, 2)


def grid_inches(count: int, most_columns: int, row_inches: float) -> tuple[float, float]:
    """The size of a figure of `count` panels. One row alone is taller, to leave room for its axis label."""
    return WIDTH, max(0.6 + row_inches * grid_shape(count, most_columns)[0], 2.8)
