"""The report of `diagnose`: what changed, which machine uses more, and how efficiently they run."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from hvacbench.common import counted, number
from hvacbench.dataset import change_sentences
from hvacbench.reading import wall_clock
from hvacbench.report.cells import SHORT_ROWS, SIGNIFICANT
from hvacbench.report.data_account import account_section
from hvacbench.report.document import Block, Document, Figure, Section, Table, Text
from hvacbench.report.figures.diagnosis import draw_curves, draw_efficiency, draw_machines, draw_tracks
from hvacbench.report.plotting import WIDTH, Look, list_inches, looks, readable, with_unit

if TYPE_CHECKING:
    from hvacbench.dataset import Change
    from hvacbench.diagnosis import Diagnosis, Efficiency

MOST_TOLD, MOST_DRAWN, MOST_LISTED = 8, 6, 40
READING_STEPS = (
    "Like conditions are the same inputs and time of week. A step in one machine points to that machine or its own "
    "sensors, and a gradual rise to fouling or wear. The log shows that use changed, not why."
)


def _in_percent(frame: pd.DataFrame, fraction: str) -> pd.DataFrame:
    names = {"fraction": f"{fraction} (%)", "lower": "Lower (%)", "upper": "Upper (%)"}
    return frame.assign(**{key: 100 * frame[key] for key in names}).rename(columns=names).rename(columns=str.capitalize)


def _signed(table: pd.DataFrame) -> dict[str, str]:
    return {name: "+z.1f" for name in table if name.endswith("(%)")}


def changes_table(changes: Sequence["Change"]) -> Table:
    frame = pd.DataFrame(map(asdict, changes)).drop(columns=["time", "shared"])
    frame = frame.drop(columns=[] if frame["machine"].any() else ["machine"])
    note = "A step falls between its start and its end. The interval is 90%; an event has none."
    table = _in_percent(frame, "Change")
    return Table("changes", "Changes in use at like conditions", table, note, _signed(table))


def _first_of(shown: int, count: int) -> str:
    return f" Of {count:,} machines, {shown} are drawn." if count > shown else ""


def _change_blocks(found: "Diagnosis", colours: dict[str, Look]) -> Iterator[Block]:
    if not found.tracks:
        return
    if not found.changes:
        yield Text("No lasting step in use at like conditions was found.", "lead")
    sentences = change_sentences(found.changes) + change_sentences(found.other_changes)
    yield from (Text(sentence, "lead") for sentence in sentences[:MOST_TOLD])
    if len(sentences) > MOST_TOLD:
        yield Text(f"The report's table has {counted(len(sentences) - MOST_TOLD, 'further change')}.", "lead")
    tracks = sorted(found.tracks, key=lambda track: not any(c.is_step for c in track.changes))[:MOST_DRAWN]
    caption = "Each point is a day, or part of one in a short log, with the inputs' effect taken out. The line is the "
    caption += f"fitted level.{_first_of(len(tracks), len(found.tracks))}"
    target = readable(found.dataset.settings.target, found.dataset.units.get(found.dataset.settings.target))
    draw, inches = partial(draw_tracks, tracks, colours), (WIDTH, 1.5 + 1.3 * len(tracks))
    yield Figure("like-conditions", caption, draw, inches, f"{target} at like conditions")
    if sentences:
        yield changes_table(sorted(found.changes + found.other_changes, key=lambda change: change.time))
    yield Text(READING_STEPS)


def _machine_blocks(found: "Diagnosis", colours: dict[str, Look]) -> Iterator[Block]:
    compared = found.machines.dropna().sort_values("fraction", ascending=False)
    if compared.empty:
        return
    most, least = compared.iloc[0], compared.iloc[-1]
    if most["lower"] > least["upper"]:
        more = (1 + most["fraction"]) / (1 + least["fraction"]) - 1
        words = f'At like conditions, "{most["name"]}" uses the most: {more:.1%} more than "{least["name"]}".'
    else:
        words = "At like conditions, there is no clear difference between the machines."
    yield Text(words, "lead")
    note = (
        "Each machine's use against their mean, over the whole log. The 90% interval leaves out any bias of its meters."
    )
    table = _in_percent(found.machines, "Against the mean").rename(columns={"Name": "Machine", "Rows": "Rows compared"})
    yield Table("machines", "Machines at like conditions", table, note, _signed(table), len(table) <= SHORT_ROWS)
    drawn = compared.head(MOST_LISTED)
    caption = f"Use at like conditions, with its 90% interval.{_first_of(len(drawn), len(compared))}"
    yield Figure(
        "machines", caption, partial(draw_machines, drawn, colours), list_inches(len(drawn)), "Machines compared"
    )
    named = [with_unit(name, found.dataset.units.get(name)) for name in found.shared_range["input"]]
    ranges, formats = found.shared_range.assign(input=named), dict.fromkeys(["Lowest", "Highest"], SIGNIFICANT)
    if named:
        yield Table("shared-range", "The range that they share", ranges.rename(columns=str.capitalize), "", formats)


def _efficiency_blocks(found: "Diagnosis", efficiency: "Efficiency", colours: dict[str, Look]) -> Iterator[Block]:
    measure, overall = efficiency.measure, efficiency.overall(["machine"])
    drawn = {name: colours[name] for name in overall.index[:MOST_DRAWN]}
    values = ", ".join(number(overall[name], 3) + f' for "{name}"' * bool(name) for name in drawn)
    yield Text(f"Over all running rows, {measure} is {values}.", "lead")
    up, some = f"{measure} ({'higher' if measure == 'COP' else 'lower'} is better)", _first_of(len(drawn), len(overall))
    across = {"load": with_unit("Cooling load", found.dataset.units.get(efficiency.load))}
    across |= {"lift": with_unit(efficiency.lift, efficiency.lift_unit)} if efficiency.lift else {}
    rows = efficiency.rows[efficiency.rows["machine"].isin(list(drawn))]
    caption = f'Each running row, and local means. All of "{found.dataset.settings.target}" counts as power.{some}'
    second = " and lift" if efficiency.lift.startswith("Lift") else " and temperature" * bool(efficiency.lift)
    draw = partial(draw_curves, rows, across, up, drawn)
    yield Figure("efficiency", caption, draw, (WIDTH, 3.2), f"{measure} against load{second}")
    if found.tracks:
        days = pd.Series(wall_clock(efficiency.rows["time"]), efficiency.rows.index).dt.floor("D")
        draw = partial(draw_efficiency, efficiency.overall(["machine", days]), up, drawn)
        caption = f"Each day's {measure} as it was, so load and weather move it too.{some}"
        yield Figure("efficiency-time", caption, draw, (WIDTH, 2.8), f"{measure} over time")


def diagnosis_document(found: "Diagnosis") -> Document:
    dataset, efficiency = found.dataset, found.efficiency
    colours = {"": Look()} | looks(found.machines["name"])
    sections = [
        Section("What changed", list(_change_blocks(found, colours))),
        Section("Which machine", list(_machine_blocks(found, colours))),
        Section("Efficiency", list(_efficiency_blocks(found, efficiency, colours)) if efficiency else []),
        Section("Limits of this diagnosis", [Text(note, "warning") for note in found.notes]),
        account_section(dataset.account, dataset.findings),
    ]
    return Document(f"Diagnosis: {found.name}", [one for one in sections if one.blocks], dataset.settings.simulated)
