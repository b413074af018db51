"""Which inputs matter: the reports of `sensitivity` and `grey-relation`, and their part in a run's report."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hvacbench.common import listed
from hvacbench.report.cells import SHORT_ROWS, frame_of
from hvacbench.report.document import Block, Document, Figure, Section, Table, Text
from hvacbench.report.figures.inputs import EFFECT_COLUMNS, Measure, draw_effects, draw_grades, draw_importance
from hvacbench.report.plotting import Look, grid_inches, list_inches, looks, readable, with_unit

if TYPE_CHECKING:
    from hvacbench.experiment import GreyRelation, Sensitivity

DRAWN_INPUTS = 30
NAMED_INPUTS = 3
SHUFFLING = (
    "Rise in RMSE is what shuffling one input costs on {rows} rows. Inputs that move together share their "
    "importance unevenly, and no figure here shows cause."
)
WEIGHTS = (
    "Weight share is the input's share of a network's connection weights (Garson's method; Zhu et al. 2022, Eq. 15). "
    "It changes with the seed and tends toward equal shares, so trust the rise in RMSE where the two disagree."
)
EFFECTS = (
    "An accumulated local effect (Apley and Zhu 2020) shows how the prediction moves with one input. Rows are moved "
    "only a short way, so inputs that go together are never set to values that do not occur together. It describes "
    "the model, and shows no cause."
)
EFFECTS_PER_FIGURE = 12
CHANCE = (
    "Lu et al. take a grade above 0.6 to matter, but pure noise usually passes that. Shuffled is the mean grade with "
    "the target's rows in random order, and only a grade above its 95th percentile shows a relation. A grade rewards "
    "moving in step, so an input that falls as the target rises scores low."
)
NO_DIVISOR = "A grade is undefined where a series' divisor is at or near zero. Range normalisation avoids that."


def _by_input(fits: pd.DataFrame, column: str) -> pd.DataFrame:
    return fits.pivot(index="input", columns="repeat", values=column)


def shuffling_measure(fits: pd.DataFrame, model: str, look: Look, unit: str) -> Measure:
    return Measure("Rise in RMSE", unit, model, look, _by_input(fits, "permutation"))


def weight_measure(fits: pd.DataFrame, model: str, look: Look) -> Measure:
    return Measure("Weight share", "%", model, look, 100 * _by_input(fits, "garson"))


def _ranked(measure: Measure) -> list[str]:
    return list(measure.values.mean(axis=1).sort_values(ascending=False).index)


def _first_of(inputs: int) -> str:
    return f" The first {DRAWN_INPUTS} of {inputs} inputs." if inputs > DRAWN_INPUTS else ""


def _labels(inputs: list[str], units: Mapping[str, str | None]) -> dict[str, str]:
    """The inputs that are drawn, with readable names. Two that would then read alike keep their own."""
    labels = {name: readable(name, units.get(name)) for name in inputs[:DRAWN_INPUTS]}
    counts = Counter(labels.values())
    return {name: label if counts[label] == 1 else name for name, label in labels.items()}


def importance_blocks(
    measures: list[Measure], units: Mapping[str, str], in_terminal: bool, held_out: bool = True
) -> list[Block]:
    """The shuffling measure comes first and sets the order; a network's weight shares may follow."""
    inputs, fits = _ranked(measures[0]), measures[0].values.shape[1]
    columns = [("Input", inputs)]
    for measure in measures:
        values = measure.values.loc[inputs]
        columns.append((with_unit(measure.title, measure.unit), values.mean(axis=1)))
        columns += [(f"SD of {measure.title[0].lower()}{measure.title[1:]}", values.std(axis=1))] * (fits > 1)
    whose = "; ".join(f"{measure.title}: {measure.model}" for measure in measures)
    note = f"{whose}. " + (f"Mean and standard deviation over {fits} fits." if fits > 1 else "One fit.")
    caption = f"Importance of each input. Bars are means and dots are single fits.{_first_of(len(inputs))}"
    labels = _labels(inputs, units)
    draw = partial(draw_importance, measures, labels)
    return [
        Text(" ".join([SHUFFLING.format(rows="held-out" if held_out else "training"), WEIGHTS][: len(measures)])),
        Figure("importance", caption, draw, list_inches(len(labels)), "Which inputs matter"),
        Table("importance", "Importance of each input", frame_of(columns), note, in_terminal=in_terminal),
    ]


def _effect_blocks(found: "Sensitivity", inputs: list[str], look: Look) -> Iterator[Block]:
    by_input = dict(list(found.effects.groupby("input")))
    panels = [(label, by_input[name]) for name, label in _labels(inputs, found.units).items() if name in by_input]
    caption = "Accumulated local effects, most important first. Faint lines are single fits, and dots are quantiles of "
    caption += f"the input, so they crowd where the rows do.{_first_of(len(inputs))}"
    yield Text(EFFECTS)
    for page, start in enumerate(range(0, len(panels), EFFECTS_PER_FIGURE), 1):
        drawn = panels[start : start + EFFECTS_PER_FIGURE]
        draw = partial(draw_effects, drawn, look, with_unit("Effect", found.unit))
        inches = grid_inches(len(drawn), EFFECT_COLUMNS, 1.7)
        yield Figure("effects" + f"-{page}" * (page > 1), caption, draw, inches, "Effect of each input")
    table = found.effect_table
    at = table["value"].astype(object).mask(table["value"].isna(), table["level"])
    columns = [("Input", table["input"]), ("Value", at), (with_unit("Effect", found.unit), table["effect"])]
    columns += [("SD", table["effect_sd"])] * (found.effects["repeat"].nunique() > 1)
    yield Table("effects", "Accumulated local effects", frame_of(columns))


def sensitivity_document(found: "Sensitivity") -> Document:
    look = looks([found.model])[found.model]
    measures = [shuffling_measure(found.fits, found.model, look, found.unit)]
    inputs = _ranked(measures[0])
    order = ", in that order" * (len(inputs) > 1)
    findings = [f"Shuffling costs {found.model} most for {listed(inputs[:NAMED_INPUTS])}{order}."]
    if found.fits["garson"].notna().any():
        measures.append(weight_measure(found.fits, found.model, look))
        leaders = measures[1].values.dropna(axis=1).idxmax()
        first = _ranked(measures[1])[0]
        findings.append(
            f"By the network's weights (Zhu et al. 2022, Eq. 15), {first} has the largest share on average, "
            f"and comes first in {(leaders == first).sum()} of {len(leaders)} fits."
        )
    else:
        findings.append("It is not a single network, so it has no weight shares (Zhu et al. 2022, Eq. 15).")
    blocks = [
        Text(" ".join(findings), "lead"),
        Text(found.method, "lead"),
        *importance_blocks(measures, found.units, True, found.held_out),
        *_effect_blocks(found, inputs, look),
    ]
    return Document(f"{found.name}: what drives {found.target}", [Section("Sensitivity", blocks)], found.simulated)


def _grade_table(name: str, title: str, grades: pd.DataFrame, keys: list[str], in_terminal: bool) -> Table:
    above = np.where(grades["grade"] > grades["shuffled_95"], "yes", "no")
    figures = {"Grade": grades["grade"], "Shuffled": grades["shuffled"], "95th percentile": grades["shuffled_95"]}
    columns = [(key.capitalize(), grades[key]) for key in keys]
    columns += [*figures.items(), ("Above chance", np.where(grades["grade"].isna(), "", above))]
    note = NO_DIVISOR if grades["grade"].isna().any() else ""
    return Table(name, title, frame_of(columns), note, dict.fromkeys(figures, ".3f"), in_terminal)


def grey_blocks(
    grades: pd.DataFrame, normalisation: str, units: Mapping[str, str | None], in_terminal: bool
) -> list[Block]:
    """Grades over all rows under each normalisation there is, then within each group under the chosen one."""
    chosen = grades[grades["normalisation"] == normalisation]
    inputs = list(chosen[chosen["group"].isna()].sort_values("grade", ascending=False)["input"])
    overall = grades[grades["group"].isna()].set_index(["normalisation", "input"])
    methods = list(dict.fromkeys([normalisation, *grades["normalisation"]]))
    overall = overall.loc[[(method, name) for method in methods for name in inputs]].reset_index()
    drawn = {
        method: rows.head(DRAWN_INPUTS)
        for method, rows in overall.groupby("normalisation", sort=False)
        if rows["grade"].notna().any()
    }
    blocks: list[Block] = [Text(CHANCE)]
    if drawn:
        labels = list(_labels(inputs, units).values())
        caption = "Grey relational grades, by normalisation. The grey band runs from the shuffled mean to its 95th "
        caption += f"percentile.{_first_of(len(inputs))}"
        draw = partial(draw_grades, drawn, labels)
        blocks.append(Figure("grey-grades", caption, draw, list_inches(len(labels) + 1), "Grey relational grades"))
    keys = ["normalisation", "input"] if len(methods) > 1 else ["input"]
    how = "" if len(methods) > 1 else f", {normalisation} normalisation"
    title = f"Grey relational grades{how} (as Lu et al., Table 1)"
    blocks.append(_grade_table("grey-grades", title, overall, keys, in_terminal))
    if len(groups := chosen.dropna(subset="group")):
        title = f"Grades within each group, {normalisation} normalisation"
        blocks.append(
            _grade_table("grey-groups", title, groups, ["group", "input"], in_terminal and len(groups) <= SHORT_ROWS)
        )
    return blocks


def grey_document(found: "GreyRelation") -> Document:
    table = found.table
    overall = table[table["group"].isna() & (table["normalisation"] == found.normalisation)]
    overall = overall.sort_values("grade", ascending=False)
    related, first = list(overall.loc[overall["grade"] > overall["shuffled_95"], "input"]), overall.iloc[0]
    finding = (
        f"With {found.normalisation} normalisation and resolution {found.resolution:g}, {first['input']} has the "
        f"highest grade ({first['grade']:.3f}). "
    ) + (f"Above what shuffled rows would earn: {listed(related)}." if related else "No grade is above chance.")
    blocks = [Text(finding, "lead"), *(Text(note, "warning") for note in found.notes)]
    sections = [
        Section("Grey relation", [*blocks, *grey_blocks(table, found.normalisation, found.units, in_terminal=True)])
    ]
    return Document(f"{found.name}: what moves with {found.target}", sections, found.simulated)
