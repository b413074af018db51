"""What was avoided, in words, in a plot and interval by interval."""

from functools import partial

import numpy as np
import pandas as pd

from hvacbench.common import DIGITS, amount, number
from hvacbench.report.diagnosis import changes_table
from hvacbench.report.document import Block, Figure, Section, Table, Text
from hvacbench.report.figures.savings import draw_cumulative
from hvacbench.report.plotting import with_unit
from hvacbench.savings import Period, Savings

BAND_POINTS, LINE_POINTS = 26, 1500
AMOUNTS = ["predicted", "measured", "avoided"]
_VERDICTS = {
    "saving": "Use fell by more than noise and ordinary drift explain.",
    "increase": "Use rose by more than noise and ordinary drift explain.",
    "no clear change": "No clear change: the band includes zero.",
    "unsupported": "No saving can be confirmed, because the baseline does not cover the reporting period's conditions. "
    "The band is widened to include zero. Use a baseline of a whole year.",
}
ATTRIBUTION = (
    "A meter shows that use changed, not why. Changes in occupancy, hours or equipment are counted with the retrofit, "
    "and the band allows only for ordinary drift from one year to the next. Check for such changes on site."
)


def _headline(savings: Savings) -> str:
    share = f", or {savings.fraction:z.1%} of predicted use" if np.isfinite(savings.fraction) else ""
    band = f"90% band: {number(savings.lower)} to {amount(savings.upper, savings.unit, DIGITS)}"
    avoided = amount(savings.avoided, savings.unit, DIGITS)
    return f"Avoided: {avoided}{share} ({band}). {_VERDICTS[savings.verdict]}"


def _cuts(rows: int, most: int) -> np.ndarray:
    return np.unique(np.ceil(np.linspace(0, rows, most + 1)[1:]).astype(int))


def _cumulative_figure(savings: Savings) -> Figure:
    found, cumulative = savings.assessment, np.append(0, savings.intervals["cumulative"])
    times = found.after.ends.insert(0, found.after.starts[0])
    drawn, cuts = np.append(0, _cuts(len(found.predicted), LINE_POINTS)), _cuts(len(found.predicted), BAND_POINTS)
    half, cuts = np.append(0, np.sum(found.band_parts(cuts), axis=0)), np.append(0, cuts)
    running = pd.DataFrame({"time": times[drawn], "avoided": cumulative[drawn]})
    band = pd.DataFrame({"time": times[cuts], "lower": cumulative[cuts] - half, "upper": cumulative[cuts] + half})
    caption = "Avoided energy, added up. A sharp bend may mark a change in the building."
    draw = partial(draw_cumulative, running, band, with_unit("Avoided", savings.unit))
    return Figure("cumulative", caption, draw, title="Avoided energy to date")


def _period_row(name: str, period: Period, predicted: float) -> tuple[object, ...]:
    dates = (f"{moment:%Y-%m-%d}" for moment in (period.start, period.end - pd.Timedelta(seconds=1)))
    return name, *dates, period.intervals, period.missing, predicted, period.measured


def _periods_table(savings: Savings) -> Table:
    found = savings.assessment
    rows = [
        _period_row("Baseline", savings.baseline, float(found.baseline.fitted @ found.before.sizes)),
        _period_row("Reporting", savings.reporting, found.predicted.sum()),
    ]
    totals = [with_unit(name, savings.unit) for name in ("Predicted", "Measured")]
    frame = pd.DataFrame(rows, columns=["Period", "From", "To", "Intervals", "Missing", *totals])
    note = " ".join(["Predicted and measured use are summed over the same intervals.", *savings.notes])
    return Table("periods", "The two periods", frame, note, in_terminal=True)


def finding_section(savings: Savings) -> Section:
    blocks: list[Block] = [Text(_headline(savings), "lead")]
    blocks += [Text(text, "warning") for text in savings.warnings]
    blocks += [_periods_table(savings), _cumulative_figure(savings), Text(ATTRIBUTION)]
    return Section("Savings", blocks + ([changes_table(savings.changes)] if savings.changes else []))


def intervals_section(savings: Savings) -> Section:
    intervals, unit = savings.intervals, f", in {savings.unit}" if savings.unit else ""
    note = "Avoided is predicted less measured, and adds up to the headline."
    tables = [Table("intervals", f"Every interval of the reporting period{unit}", intervals, note)]
    if savings.assessment.after.cadence != "billing":
        months = intervals.groupby(intervals["start"].dt.to_period("M").rename("month"))[AMOUNTS].sum().reset_index()
        tables.insert(0, Table("months", f"By month{unit}", months.astype({"month": str}), note))
    return Section("Interval by interval", tables)
