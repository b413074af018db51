"""How a forecast's error grows with the time from its issue."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hvacbench.report.cells import frame_of
from hvacbench.report.document import Block, Figure, Section, Table, Text
from hvacbench.report.experiment.run import Run
from hvacbench.report.plotting import WIDTH, Look, legend_above, legend_inches, panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MOST_ROWS = 8
LEAD_TITLE = "Lead time (h)"


def _draw(errors: pd.DataFrame, looks: Mapping[str, Look], upward: str, canvas: "Canvas") -> None:
    (axes,) = panels(canvas, top=legend_inches(len(looks)))
    size = 3.5 if len(errors) <= 48 else 0
    lines = [
        axes.plot(errors.index, errors[model], color=look.colour, marker=look.marker, ms=size, lw=0.9)[0]
        for model, look in looks.items()
    ]
    axes.grid(axis="y")
    axes.set(xlabel=LEAD_TITLE, ylabel=upward, ylim=(0, None))
    legend_above(canvas, lines, list(looks))


def _table(run: Run, errors: pd.DataFrame, rows: pd.Series) -> Table:
    """Neighbouring lead times are pooled, to keep it short."""
    bands = np.array_split(errors.index.to_numpy(), min(len(errors), MOST_ROWS))
    names = [" to ".join(dict.fromkeys(f"{lead:.4g}" for lead in band[[0, -1]])) for band in bands]
    pooled = pd.DataFrame(
        [np.average(errors.loc[band] ** 2, 0, rows[band]) ** 0.5 for band in bands], None, errors.columns
    )
    title = f"{run.metric_title('rmse')} by lead time, on {run.described(run.trusted)}"
    note = "Lead time runs from the issue time to the end of the row's interval."
    return Table("lead-times", title, frame_of([(LEAD_TITLE, names), *pooled.items()]), note, in_terminal=True)


def forecast_section(run: Run) -> Section:
    if not (run.manifest.get("forecast") and run.ranked):
        return Section("Forecasts", [])
    scores = run.results.lead_times[lambda table: table["protocol"] == run.trusted]
    errors = scores.pivot(index="lead_hours", columns="model", values="rmse")[list(run.looks)]
    caption = "Error by lead time. Where forecasts are issued once a day, that is also the time of day."
    draw = partial(_draw, errors, run.looks, run.metric_title("rmse"))
    blocks: list[Block] = [
        Text(run.manifest["forecast"], "lead"),
        _table(run, errors, scores.groupby("lead_hours")["rows"].first()),
    ]
    if len(errors) > 1:
        blocks.append(Figure("lead-times", caption, draw, (WIDTH, 3.2)))
    return Section("Forecasts", blocks)
